package mapping

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/vector"
)

// Of a vector field's index_options, only the type changes anything: whether a search compares every vector. The
// others tune a graph and its quantization, which taut does not have. They are checked, stored and shown.
var vectorIndexOptions = &parameter{name: "index_options", fallback: "null", read: readIndexOptions, mayChange: mayChangeIndexOptions}

const defaultIndexOptions = `{"type":"int8_hnsw","m":16,"ef_construction":100}`

// indexTypes are in the order in which an update may move through them.
var indexTypes = strings.Fields("flat int8_flat int4_flat bbq_flat hnsw int8_hnsw int4_hnsw bbq_hnsw")

type indexOptions struct {
	Type           string          `json:"type"`
	M              int             `json:"m,omitempty"`
	EfConstruction int             `json:"ef_construction,omitempty"`
	Confidence     json.RawMessage `json:"confidence_interval,omitempty"`
	Rescore        *rescoreVector  `json:"rescore_vector,omitempty"`
}

type rescoreVector struct {
	Oversample json.RawMessage `json:"oversample"`
}

// indexOptionsOf takes what readIndexOptions wrote, or null.
func indexOptionsOf(text string) (o indexOptions) {
	_ = json.Unmarshal([]byte(text), &o) // both are valid
	return o
}

func readIndexOptions(r *parse.Reader) (string, error) {
	var (
		o          indexOptions
		confidence *float32
	)
	positive := func(key string, target *int) parse.Option {
		return r.AtLeast(key, 1, target, func() error { return compat.IllegalArgument("[%s] must be positive, got [%d]", key, *target) })
	}
	err := r.Options("index_options", parse.Options{
		parse.Var("type", r.String, &o.Type),
		positive("m", &o.M),
		positive("ef_construction", &o.EfConstruction),
		parse.Optional("confidence_interval", r.Float32, &confidence).NullIsAbsent(),
		parse.Func("rescore_vector", func() error {
			oversample, err := ReadRescoreVector(r)
			o.Rescore = &rescoreVector{compat.AppendFloat(nil, oversample)}
			return err
		}).NullIsAbsent(),
	})
	if err == nil {
		err = o.complete(confidence)
	}
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(o)
	return string(text), err
}

// complete refuses the options that the type lacks, and fills in its defaults.
func (o *indexOptions) complete(confidence *float32) error {
	quantization, structure, isQuantized := strings.Cut(o.Type, "_")
	isGraph := cmp.Or(structure, quantization) == "hnsw"
	switch {
	case o.Type == "":
		return compat.IllegalArgument("[index_options] requires field [type] to be configured")
	case !slices.Contains(indexTypes, o.Type):
		return compat.IllegalArgument("Unknown vector index options type [%s]", o.Type)
	case !isGraph && o.M+o.EfConstruction > 0:
		return compat.IllegalArgument("index_options of type [%s] do not take [m] or [ef_construction]", o.Type)
	case !isQuantized && o.Rescore != nil:
		return compat.IllegalArgument("index_options of type [%s] do not take [rescore_vector]", o.Type)
	case confidence != nil && !strings.HasPrefix(o.Type, "int"):
		return compat.IllegalArgument("index_options of type [%s] do not take [confidence_interval]", o.Type)
	case confidence != nil && *confidence != 0 && !(0.9 <= *confidence && *confidence <= 1):
		return compat.IllegalArgument("confidenceInterval must be between 0.9 and 1.0 or 0; confidenceInterval=%v", *confidence)
	}
	if isGraph {
		o.M, o.EfConstruction = cmp.Or(o.M, 16), cmp.Or(o.EfConstruction, 100)
	}
	if quantization == "int4" {
		confidence = cmp.Or(confidence, new(float32))
	}
	if confidence != nil {
		o.Confidence = compat.AppendFloat(nil, *confidence)
	}
	if quantization == "bbq" && o.Rescore == nil {
		o.Rescore = &rescoreVector{json.RawMessage("3.0")}
	}
	return nil
}

// ReadRescoreVector reads the rescore_vector of a mapping or a search.
func ReadRescoreVector(r *parse.Reader) (oversample float32, err error) {
	const most = 10
	var given *float32
	err = r.Options("rescore_vector", parse.Options{parse.Optional("oversample", r.Float32, &given)})
	switch {
	case err != nil:
		return 0, err
	case given == nil:
		return 0, compat.IllegalArgument("Invalid rescore_vector value. Missing required field oversample")
	case *given != 0 && !(1 <= *given && *given <= most):
		return 0, compat.IllegalArgument("[oversample] must be 0, or between 1 and %d, but was [%v]", most, *given)
	}
	return *given, nil
}

// check refuses a space that the type could not quantize in Elasticsearch. Its Dims may be zero.
func (o *indexOptions) check(s vector.Space) error {
	const leastBinaryDims = 64
	switch quantization, _, isQuantized := strings.Cut(o.Type, "_"); {
	case isQuantized && s.Element != vector.Float:
		return compat.IllegalArgument("[element_type] cannot be [%s] when using index type [%s]", elementNames[s.Element], o.Type)
	case quantization == "int4" && s.Dims%2 != 0:
		return compat.IllegalArgument("%s only supports even dimensions; provided=%d", o.Type, s.Dims)
	case quantization == "bbq" && s.Dims > 0 && s.Dims < leastBinaryDims:
		return compat.IllegalArgument("%s does not support dimensions fewer than %d; provided=%d", o.Type, leastBinaryDims, s.Dims)
	}
	return nil
}

func mayChangeIndexOptions(from, to string) bool {
	before, after := indexOptionsOf(from), indexOptionsOf(to)
	return from == "null" || slices.Index(indexTypes, before.Type) <= slices.Index(indexTypes, after.Type) && before.M <= after.M
}
