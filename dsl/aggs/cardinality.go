package aggs

import (
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/aggs/sketch"
)

type cardinality struct {
	*valueSpec
	precision sketch.Precision
}

func parseCardinality(p *parser) (aggregation, error) {
	threshold := 3000
	v, err := p.values(parse.Options{
		p.atLeastAs("precision_threshold", "precisionThreshold", 0, &threshold),
		parse.Var("rehash", p.Bool, new(bool)), // accepted and ignored, as in Elasticsearch
		p.hint("execution_hint", "global_ordinals", "segment_ordinals", "direct", "save_memory_heuristic",
			"save_time_heuristic"),
	})
	return &cardinality{v, sketch.PrecisionFor(int64(threshold))}, err
}

func (c *cardinality) plan(_ *node, p *planner, _ []aggs.Plan) (aggs.Plan, error) {
	column, err := c.resolveAny(p)
	return &aggs.Cardinality{Source: column.source, Precision: c.precision}, err
}

func (c *cardinality) value(_ *schema, res *result, key string) (float64, error) {
	return singleValue(res, key, float64(aggs.MergeDistinct(res.parts, c.precision).Count()))
}

func (c *cardinality) write(r *reducer, res *result) {
	r.integer("value", aggs.MergeDistinct(res.parts, c.precision).Count())
}
