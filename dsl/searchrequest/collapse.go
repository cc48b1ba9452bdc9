package searchrequest

import (
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

// Collapse keeps the first hit for each value of a field. The hits that share a value are a group.
type Collapse struct {
	Field       string
	Inner       []GroupHits
	Concurrency int // max_concurrent_group_searches; 0 if it was not given
}

// GroupHits asks for more of each group's hits, which may be collapsed in turn.
type GroupHits struct {
	hits.Inner
	collapse *Collapse
}

func (q *Request) parseCollapse(r *parse.Reader) error {
	c := new(Collapse)
	q.Collapse = c
	err := r.Options("collapse", parse.Options{
		parse.Var("field", r.String, &c.Field),
		parse.Var("max_concurrent_group_searches", r.Int, &c.Concurrency),
		parse.Func("inner_hits", func() error { return r.OneOrMany(func() error { return c.parseInner(r) }) }),
	})
	if err == nil && (c.Field == "" || c.Concurrency < 0) {
		return compat.IllegalArgument("[collapse] requires a [field], and [max_concurrent_group_searches] must be positive")
	}
	return err
}

func (c *Collapse) parseInner(r *parse.Reader) (err error) {
	var g GroupHits
	g.Inner, err = hits.ParseInner(r, parse.Options{parse.Func("collapse", func() error {
		g.collapse = new(Collapse)
		return r.Options("inner collapse", parse.Options{parse.Var("field", r.String, &g.collapse.Field)})
	})})
	switch {
	case err != nil:
		return err
	case g.Name == "":
		return compat.ValidationFailed("Field collapsing requires [inner_hits] to have a [name]")
	case slices.ContainsFunc(c.Inner, func(other GroupHits) bool { return other.Name == g.Name }):
		return compat.IllegalArgument("[inner_hits] already contains an entry for key [%s]", g.Name)
	}
	c.Inner = append(c.Inner, g)
	return nil
}

// Group selects one of the inner_hits of one collapsed hit.
type Group struct {
	Inner int // an index into Collapse.Inner
	Field string
	Value search.Value
}

// narrowTo turns the request into the search for a group's inner hits.
func (q *Request) narrowTo(g *Group) {
	inner := q.Collapse.Inner[g.Inner]
	*q = Request{
		Options: *inner.Options, Collapse: inner.collapse, Group: g, CountUpTo: search.CountAll,
		Timeout: q.Timeout, PointInTime: q.PointInTime, Boosts: q.Boosts, Clock: q.Clock, Style: q.Style,
		Query: q.Query, PostFilter: q.PostFilter, Runtime: q.Runtime,
		Rankings: q.Rankings, OnlyKNN: q.OnlyKNN, GlobalScores: q.GlobalScores,
	}
	for _, ranking := range q.Rankings {
		if ranking.Search != nil {
			ranking.Search.Explain = q.Explain
		}
	}
}
