package mapping

import (
	"cmp"
	"fmt"
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

var (
	sparseIndexOptions = &parameter{name: "index_options", fallback: "null", read: readSparseOptions, mayChange: freely}

	sparseVectorType = &fieldType{
		name: "sparse_vector", parameters: []*parameter{store, sparseIndexOptions, meta}, build: buildSparseVector,
	}
)

// DefaultPruning is how a query's tokens are pruned unless it or its field says otherwise.
var DefaultPruning = search.Pruning{FreqRatio: 5, WeightRatio: 0.4}

// SparseVectors is the Values of a sparse_vector field. Each token is a term, with its weight in its postings.
type SparseVectors struct {
	opaque
	// Prune and Pruning are the defaults of the queries on the field.
	Prune   bool
	Pruning search.Pruning
}

func buildSparseVector(d *definition, f *Field, _ *Mapping) (Values, error) {
	f.takesObjects, f.DocValues = true, false
	f.engine.Postings, f.engine.Weighted = document.Freqs, true
	text := d.value(sparseIndexOptions)
	if text == sparseIndexOptions.fallback {
		return &SparseVectors{Prune: true, Pruning: DefaultPruning}, nil
	}
	var o sparseOptions
	err := parse.Read([]byte(text), o.read)
	return &SparseVectors{Prune: o.prune != nil && *o.prune, Pruning: *cmp.Or(o.pruning, &DefaultPruning)}, err
}

// Term returns the token.
func (*SparseVectors) Term(value parse.Scalar) ([]byte, error) { return []byte(value.Text), nil }

func (*SparseVectors) add(w *writer, f *Field, value parse.Scalar) error {
	if value.Kind != parse.Object {
		return compat.IllegalArgument("[sparse_vector] fields must be json objects, expected a START_OBJECT but got: %s", value.Kind)
	}
	w.doc.Begin(&f.engine)
	return readJSON(value, func(r *parse.Reader) error {
		return r.Members(func(token []byte) error {
			if kind := r.Kind(); kind != parse.Number && kind != parse.String && kind != parse.Null {
				return compat.IllegalArgument(
					"[sparse_vector] fields take hashes that map a feature to a strictly positive float, but got unexpected token %s", kind)
			}
			var number parse.Scalar
			if err := r.Borrow(&number); err != nil || !number.Given() {
				return err
			}
			weight, err := compat.ParseFloat(number.Text, 32)
			switch {
			case err != nil:
				return err
			case !(weight >= document.MinWeight && weight <= math.MaxFloat32):
				return compat.IllegalArgument("featureValue must be a positive normal float, got: %s for feature %s on field %s",
					number.Text, token, f.Name)
			case len(token) > document.MaxTermLength:
				return compat.IllegalArgument("A token of [%s] is longer than [%d] bytes", f.Name, document.MaxTermLength)
			}
			w.doc.AddWeightedTerm(token, float32(weight))
			return nil
		})
	})
}

// sparseOptions are a field's index_options. Each is nil if it was not given.
type sparseOptions struct {
	prune   *bool
	pruning *search.Pruning
}

func (o *sparseOptions) read(r *parse.Reader) error {
	err := r.Options("index_options", parse.Options{parse.Optional("prune", r.Bool, &o.prune), PruningOption(r, &o.pruning)})
	if err == nil && o.pruning != nil && (o.prune == nil || !*o.prune) {
		return compat.IllegalArgument("[index_options] field [pruning_config] should only be set if [prune] is set to true")
	}
	return err
}

func readSparseOptions(r *parse.Reader) (string, error) {
	var o sparseOptions
	switch err := o.read(r); {
	case err != nil:
		return "", err
	case o.prune == nil:
		return "{}", nil
	case o.pruning == nil:
		return fmt.Sprintf(`{"prune":%t}`, *o.prune), nil
	}
	config := fmt.Sprintf(`"tokens_freq_ratio_threshold":%s,"tokens_weight_threshold":%s`,
		compat.AppendFloat(nil, o.pruning.FreqRatio), compat.AppendFloat(nil, o.pruning.WeightRatio))
	if o.pruning.OnlyPruned {
		config += `,"only_score_pruned_tokens":true`
	}
	return `{"prune":true,"pruning_config":{` + config + "}}", nil
}

// PruningOption reads the pruning_config of a mapping or a query.
func PruningOption(r *parse.Reader, into **search.Pruning) parse.Option {
	const maxFreqRatio = 100
	return parse.Optional("pruning_config", func(p *search.Pruning) error {
		*p = DefaultPruning
		err := r.Options("pruning_config", parse.Options{
			parse.Var("tokens_freq_ratio_threshold", r.Float32, &p.FreqRatio),
			parse.Var("tokens_weight_threshold", r.Float32, &p.WeightRatio),
			parse.Var("only_score_pruned_tokens", r.Bool, &p.OnlyPruned),
		})
		switch {
		case err != nil:
			return err
		case !(p.FreqRatio >= 1 && p.FreqRatio <= maxFreqRatio):
			return compat.IllegalArgument("[tokens_freq_ratio_threshold] must be between [1] and [%d], got %v", maxFreqRatio, p.FreqRatio)
		case !(p.WeightRatio >= 0 && p.WeightRatio <= 1):
			return compat.IllegalArgument("[tokens_weight_threshold] must be between 0 and 1")
		}
		return nil
	}, into)
}
