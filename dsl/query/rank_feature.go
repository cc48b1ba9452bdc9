package query

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/scoring"
	"github.com/taut-search/taut/engine/search"
)

type rankFeature struct {
	common
	field, function          string
	pivot, exponent, scaling float32
}

func parseRankFeature(p *parser) (Query, error) {
	q := &rankFeature{common: plain}
	table := parse.Options{parse.Var("field", p.String, &q.field)}
	for name, parameters := range map[string]parse.Options{
		"saturation": {parse.Var("pivot", p.Float32, &q.pivot)},
		"log":        {parse.Var("scaling_factor", p.Float32, &q.scaling)},
		"sigmoid":    {parse.Var("pivot", p.Float32, &q.pivot), parse.Var("exponent", p.Float32, &q.exponent)},
		"linear":     {},
	} {
		table = append(table, parse.Func(name, func() error {
			if q.function != "" {
				return compat.IllegalArgument("Can only specify one of [log], [saturation], [sigmoid] and [linear]")
			}
			q.function = name
			return p.fields(nil, parameters)
		}))
	}
	err := p.fields(&q.common, table)
	if err == nil && (q.pivot < 0 || q.function == "log" && q.scaling < 1 || q.function == "sigmoid" && (q.pivot == 0 || q.exponent <= 0)) {
		err = compat.IllegalArgument("[rank_feature] needs a positive [pivot] and [exponent], and a [scaling_factor] of at least 1")
	}
	return q, p.requires(err, q.field != "", "field")
}

func (q *rankFeature) compile(c *Compiler) (search.Query, error) {
	f := c.Mapping.Field(q.field)
	if f == nil {
		return search.None{}, nil
	}
	feature, ok := f.Values.(mapping.Feature)
	switch {
	case !ok:
		return nil, compat.IllegalArgument(
			"[rank_feature] query only works on [rank_feature] fields and features of [rank_features] fields, not [%s]", f.Type)
	case q.function == "log" && !feature.Positive:
		return nil, compat.IllegalArgument(
			"Cannot use the [log] function with a field that has a negative score impact as it would trigger negative scores")
	}
	scored := scoring.RankFeature{
		Field: f.Name, Function: featureFunctions[q.function], Pivot: q.pivot, Exponent: q.exponent, Scaling: q.scaling,
	}
	if scored.Pivot == 0 && scored.Function == scoring.Saturation {
		scored.Pivot = scoring.DefaultPivot(c.Reader, f.Name)
	}
	return scored.Build(), nil
}

var featureFunctions = map[string]scoring.FeatureFunction{
	"": scoring.Saturation, "saturation": scoring.Saturation,
	"log": scoring.Logarithm, "sigmoid": scoring.Sigmoid, "linear": scoring.Identity,
}
