package table

import (
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// pushed is the stages of a shard, once its index has taken over what it can.
type pushed struct {
	stages  []stage
	filters []search.Query
	// matched has, for each filter, the column if the filter is all of that column's Query.
	matched []*Column
}

// pushDown asks the index to find the rows that the filters keep. A filter stays unless the index finds exactly those.
func (s *scan) pushDown(stages []stage) (p pushed) {
	if filter := s.shard.Filter(); filter != nil {
		p.filters, p.matched = append(p.filters, filter), append(p.matched, nil)
	}
	if after := s.run.options.After; after != nil && s.run.inDocumentOrder() {
		p.filters, p.matched = append(p.filters, after.remaining(s.shard.Ordinal())), append(p.matched, nil)
	}
	n := narrower{scan: s, evaluated: map[*Column]Expr{}, expanded: map[*Column]*Column{}}
	for _, next := range stages {
		switch next := next.(type) {
		case *evalStage:
			n.evaluated[next.column] = next.expr
		case *expandStage:
			n.expanded[next.column] = next.from
		case *filterStage:
			n.steps = 0
			found := n.narrow(next.condition, true)
			if _, all := found.query.(search.All); !all {
				column, _ := next.condition.(*Column)
				p.filters, p.matched = append(p.filters, found.query), append(p.matched, column)
			}
			if found.exact {
				continue
			}
		}
		p.stages = append(p.stages, next)
	}
	return p
}

// query returns the query for the rows. It scores by the queries of the given columns.
func (p *pushed) query(scored map[*Column]search.Query) search.Query {
	var q search.Bool
	for i, filter := range p.filters {
		if scored[p.matched[i]] != nil {
			q.Must = append(q.Must, filter)
			delete(scored, p.matched[i])
		} else {
			q.Filter = append(q.Filter, filter)
		}
	}
	optional := columnSet{}
	for c := range scored {
		optional[c] = true
	}
	for _, c := range optional.sorted() {
		q.Should = append(q.Should, scored[c])
	}
	if len(p.filters) == 0 {
		if len(q.Should) == 0 {
			return search.All{}
		}
		q.Filter = []search.Query{search.All{}}
	}
	return q
}

// mostPushedRows bounds the hits of a sort by the index, which are not accounted for.
const mostPushedRows = 1 << 14

// sortRequest returns the search that finds the first rows of a sort, or nil if the index cannot.
// The sort's last key is the position, by which a search breaks ties anyway.
func (s *scan) sortRequest(sort *sortStage, p pushed) *search.Request {
	if sort.limit > mostPushedRows || s.run.inDocumentOrder() {
		return nil
	}
	request := &search.Request{Size: sort.limit, Memory: &s.kept.account}
	scored := map[*Column]search.Query{}
	for _, key := range sort.keys[:len(sort.keys)-1] {
		b := s.binding(key.column)
		k := search.SortKey{By: search.ByValue, Descending: key.descending, NullsFirst: key.nullsFirst, Missing: search.Value{Null: true}}
		switch {
		case b.Scores != nil && len(scored) == 0:
			k.By = search.ByScore
			for _, c := range b.Scores {
				scored[c] = s.binding(c).Query
			}
		case b.Values != nil && b.Values.Stored():
			k.Source = b.Values.AsStored()
			if key.descending {
				k.Mode = values.Max
			}
		case b.isConstant() && key.column != s.run.plan.position:
			continue
		default:
			return nil
		}
		request.Sort = append(request.Sort, k)
	}
	if len(request.Sort) == 0 {
		request.Sort = []search.SortKey{{By: search.ByDoc}}
	}
	if s.run.options.After != nil && !s.resume(request, sort) {
		return nil
	}
	request.Query = p.query(scored)
	return request
}
