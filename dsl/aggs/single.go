package aggs

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/search"
)

// single is what aggregations with one bucket share.
type single struct{}

func (single) merge(r *reducer, res *result) error {
	groups, err := r.groups(res, 0)
	res.buckets = make([]bucket, 1)
	if len(groups) > 0 {
		res.buckets[0].Group = groups[0]
	}
	return err
}

func (single) write(r *reducer, res *result) {
	r.integer("doc_count", res.buckets[0].Docs)
	r.children(&res.buckets[0])
}

// noBuckets is the plan for a shard that lacks what is aggregated.
var noBuckets = new(aggs.Filters)

func matching(q search.Query, children []aggs.Plan) aggs.Plan {
	return &aggs.Filters{Queries: []search.Query{q}, Children: children}
}

type filter struct {
	single
	query query.Query
}

func parseFilter(p *parser) (aggregation, error) {
	q, err := p.query()
	return &filter{query: q}, err
}

func (f *filter) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	q, err := p.compile(f.query)
	return matching(q, children), err
}

type global struct{ single }

func parseGlobal(p *parser) (aggregation, error) { return global{}, p.fields(nil) }

func (global) link(n *node) error {
	if n.top() {
		return nil
	}
	return compat.IllegalArgument("Aggregation [%s] cannot have a global sub-aggregation [%s]. "+
		"Global aggregations can only be defined as top level aggregations", n.parent.name, n.name)
}

func (global) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	q, err := p.everything()
	return &aggs.Global{Query: q, Children: children}, err
}

type missing struct {
	single
	*valueSpec
}

func parseMissing(p *parser) (aggregation, error) {
	v, err := p.values(nil)
	return &missing{valueSpec: v}, err
}

func (m *missing) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	c, err := m.resolveAny(p)
	return &aggs.MissingValue{Source: c.source, Children: children}, err
}
