package aggs

import (
	"math"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

// rareTerms is exact, unlike Elasticsearch's. Shards send their common terms too, so a term
// that is rare on only some shards is left out.
type rareTerms struct {
	byValue
	filters termFilters
	maxDocs int
}

var smallestFirst = aggs.Order{{By: aggs.ByDocs}}

func parseRareTerms(p *parser) (_ aggregation, err error) {
	const mostDocs, finestPrecision = 100, 0.00001
	t, precision := &rareTerms{maxDocs: 1}, finestPrecision
	t.byValue, err = p.keyValues(t.filters.options(p).With(parse.Options{
		p.atLeast("max_doc_count", 1, &t.maxDocs),
		parse.Var("precision", p.Float64, &precision),
	}))
	switch {
	case err != nil:
	case t.maxDocs > mostDocs:
		err = compat.IllegalArgument("[max_doc_count] must be smaller than %d in [%s]", mostDocs, p.name)
	case precision < finestPrecision:
		err = compat.IllegalArgument("[precision] must be greater than 0.00001")
	}
	return t, err
}

func (t *rareTerms) plan(n *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	c, err := t.resolve(p, discrete)
	if err != nil {
		return nil, err
	}
	plan := &aggs.Terms{Source: c.source, RareUpTo: int64(t.maxDocs), Children: children}
	plan.Ranking = aggs.Ranking{Order: aggs.Order{{By: aggs.ByKey}}, Size: math.MaxInt32}
	plan.Accept, err = t.filters.acceptor(n, c.format)
	return plan, err
}

func (t *rareTerms) merge(r *reducer, res *result) error {
	groups, err := r.groups(res, 1)
	groups = slices.DeleteFunc(groups, func(g aggs.Group) bool { return g.Docs > int64(t.maxDocs) })
	if err != nil {
		return err
	}
	return r.show(res, smallestFirst.Best(groups, len(groups)))
}

func (t *rareTerms) typeName(s *schema) string { return t.typeLetter(s) + "rareterms" }

func (t *rareTerms) write(r *reducer, res *result) {
	r.writeBuckets(res, false, func(b *bucket) {
		r.termKey(b.Key, r.formatOf(t.valueSpec))
		r.integer("doc_count", b.Docs)
	})
}
