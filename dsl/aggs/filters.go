package aggs

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/aggs"
)

type namedQuery struct {
	name  string
	query query.Query
}

// namedQueries is by name, if they came as an object.
type namedQueries []namedQuery

func (p *parser) namedQueries(all *namedQueries) error {
	add := func(name string) error {
		if limit := p.request.options.MaxBuckets; len(*all) >= limit {
			return tooManyBuckets(limit)
		}
		q, err := p.query()
		*all = append(*all, namedQuery{name, q})
		return err
	}
	if p.Kind() == parse.Array {
		return p.Array(func() error { return add(strconv.Itoa(len(*all))) })
	}
	err := p.Object(add)
	slices.SortFunc(*all, func(a, b namedQuery) int { return strings.Compare(a.name, b.name) })
	return err
}

func (all namedQueries) plan(p *planner, plan *aggs.Filters) (aggs.Plan, error) {
	for _, namedNumber := range all {
		q, err := p.compile(namedNumber.query)
		if err != nil {
			return nil, err
		}
		plan.Queries = append(plan.Queries, q)
	}
	return plan, nil
}

type filters struct {
	queries                   namedQueries
	namedNumber, keyed, other bool
	otherName                 string
}

func parseFilters(p *parser) (aggregation, error) {
	f, otherGiven := &filters{keyed: true}, false
	err := p.fields(parse.Options{
		parse.Var("keyed", p.Bool, &f.keyed),
		parse.Var("other_bucket_key", p.String, &f.otherName),
		parse.Func("other_bucket", func() error { otherGiven = true; return p.Bool(&f.other) }),
		parse.Func("filters", func() error { f.namedNumber = p.Kind() != parse.Array; return p.namedQueries(&f.queries) }),
	})
	f.other, f.otherName = f.other || !otherGiven && f.otherName != "", cmp.Or(f.otherName, "_other_")
	if err == nil && len(f.queries) == 0 {
		err = compat.IllegalArgument("[filters] cannot be empty.")
	}
	return f, err
}

func (f *filters) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	return f.queries.plan(p, &aggs.Filters{Other: f.other, Children: children})
}

func (f *filters) merge(r *reducer, res *result) error {
	count := len(f.queries)
	if f.other {
		count++
	}
	groups, err := r.numbered(res, count)
	if err != nil {
		return err
	}
	return r.show(res, groups)
}

func (f *filters) label(_ *reducer, _ *result, b *bucket) string {
	if i := int(b.Key.Number); i < len(f.queries) {
		return f.queries[i].name
	}
	return f.otherName
}

func (f *filters) write(r *reducer, res *result) {
	r.writeBuckets(res, f.namedNumber && f.keyed, func(b *bucket) {
		if f.namedNumber && !f.keyed {
			r.string("key", f.label(r, res, b))
		}
		r.integer("doc_count", b.Docs)
	})
}

type adjacencyMatrix struct {
	queries   namedQueries
	separator string
}

func parseAdjacencyMatrix(p *parser) (aggregation, error) {
	const mostFilters = 1024
	m := &adjacencyMatrix{separator: "&"}
	err := p.fields(parse.Options{
		parse.Var("filters", p.namedQueries, &m.queries),
		parse.Var("separator", p.String, &m.separator),
	})
	if n := len(m.queries); err == nil && (n == 0 || n > mostFilters) {
		err = compat.IllegalArgument("The number of [filters] in [%s] must be from 1 to [%d] but was [%d]", p.name, mostFilters, n)
	}
	return m, err
}

func (m *adjacencyMatrix) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	return m.queries.plan(p, &aggs.Filters{Pairs: true, Children: children})
}

func (m *adjacencyMatrix) name(key aggs.Key) string {
	first, second := int(key.Number)/len(m.queries)-1, m.queries[int(key.Number)%len(m.queries)].name
	if first < 0 {
		return second
	}
	return m.queries[first].name + m.separator + second
}

func (m *adjacencyMatrix) merge(r *reducer, res *result) error {
	groups, err := r.groups(res, 1)
	if err != nil {
		return err
	}
	slices.SortFunc(groups, func(a, b aggs.Group) int { return strings.Compare(m.name(a.Key), m.name(b.Key)) })
	return r.show(res, groups)
}

func (m *adjacencyMatrix) label(_ *reducer, _ *result, b *bucket) string { return m.name(b.Key) }

func (m *adjacencyMatrix) write(r *reducer, res *result) {
	r.writeBuckets(res, false, func(b *bucket) {
		r.string("key", m.name(b.Key))
		r.integer("doc_count", b.Docs)
	})
}
