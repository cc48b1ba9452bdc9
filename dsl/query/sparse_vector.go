package query

import (
	"cmp"
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

// sparseVector is a sparse_vector query, or its older spelling weighted_tokens.
type sparseVector struct {
	common
	field   string
	tokens  []search.WeightedToken // not nil if given
	prune   *bool                  // nil for the field's default, as is pruning
	pruning *search.Pruning
	// onFeatures lets the field be a rank_features field too.
	onFeatures bool
}

func parseSparseVector(p *parser) (Query, error) {
	q := &sparseVector{common: plain}
	needsModel := func(key string) parse.Option {
		return parse.Func(key, func() error { return compat.Unsupported("[%s] of a [sparse_vector] query, which needs a model,", key) })
	}
	err := p.fields(&q.common, parse.Options{
		parse.Var("field", p.String, &q.field),
		parse.Var("query_vector", p.weightedTokens, &q.tokens),
		parse.Optional("prune", p.Bool, &q.prune),
		mapping.PruningOption(p.Reader, &q.pruning),
		needsModel("inference_id"),
		needsModel("query"),
	})
	if err == nil && q.tokens == nil {
		err = compat.IllegalArgument("[sparse_vector] requires one of [query_vector] or [inference_id]")
	}
	return q, p.requires(err, q.field != "", "field")
}

func parseWeightedTokens(p *parser) (Query, error) {
	q := &sparseVector{common: plain, onFeatures: true}
	err := p.fieldOptions(&q.common, &q.field, nil, parse.Options{
		parse.Var("tokens", p.weightedTokens, &q.tokens),
		mapping.PruningOption(p.Reader, &q.pruning),
	})
	if err == nil && len(q.tokens) == 0 {
		err = compat.IllegalArgument("[weighted_tokens] requires at least one token")
	}
	q.prune = new(q.pruning != nil)
	return q, err
}

// weightedTokens reads an object of tokens and their weights, or a list of such objects.
func (p *parser) weightedTokens(into *[]search.WeightedToken) error {
	*into = []search.WeightedToken{}
	return p.OneOrMany(func() error {
		return p.Object(func(token string) error {
			t := search.WeightedToken{Token: []byte(token)}
			if err := p.Float32(&t.Weight); err != nil {
				return err
			}
			if !(t.Weight >= 0 && t.Weight <= math.MaxFloat32) {
				return compat.IllegalArgument("[%s] requires finite weights that are not negative, but [%s] has [%v]",
					p.kind, token, t.Weight)
			}
			*into = append(*into, t)
			return nil
		})
	})
}

func (q *sparseVector) compile(c *Compiler) (search.Query, error) {
	f := c.Mapping.Field(q.field)
	if f == nil {
		return search.None{}, nil
	}
	if err := c.count(len(q.tokens)); err != nil {
		return nil, err
	}
	vectors, isSparse := f.Values.(*mapping.SparseVectors)
	switch {
	case q.onFeatures && f.Type == "rank_features":
		return q.compileFeatures(c, f)
	case !isSparse:
		return nil, compat.IllegalArgument("field [%s] must be type [sparse_vector] but is type [%s]", q.field, f.Type)
	}
	compiled := search.SparseVector{Field: f.Name, Tokens: q.tokens}
	if *cmp.Or(q.prune, &vectors.Prune) {
		compiled.Pruning = cmp.Or(q.pruning, &vectors.Pruning)
	}
	return compiled, nil
}

// compileFeatures sums a linear rank_feature query for each token.
func (q *sparseVector) compileFeatures(c *Compiler, f *mapping.Field) (search.Query, error) {
	if q.pruning != nil {
		return nil, compat.Unsupported("[pruning_config] on the [rank_features] field [%s]", f.Name)
	}
	var sum search.Bool
	for _, t := range q.tokens {
		feature, err := (&rankFeature{field: f.Name + "." + string(t.Token), function: "linear"}).compile(c)
		if err != nil {
			return nil, err
		}
		sum.Should = append(sum.Should, boosted(feature, t.Weight))
	}
	return sum, nil
}
