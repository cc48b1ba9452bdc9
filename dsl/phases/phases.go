// Package phases runs a parsed search, without any I/O. The phases are, in order:
//
//	Statistics       on each shard    counts terms; only for dfs_query_then_fetch
//	Rank             on each shard    finds the candidates for one round of the request's rankings, if it has any
//	Ranker.Merge     once             lists the best of them, for the next round or for Query
//	Query            on each shard    finds the best hits and aggregates, by the list querySteps
//	Merge            once             picks a Page of hits and reduces the aggregations
//	Fetch            on each shard    renders that shard's hits of the Page
//	Page.Expand      for each group   adds the inner hits of a collapsed hit
//	Page.AppendJSON  once             writes the response
//
// What passes between phases is plain data, so the caller may run each on any node.
package phases

import (
	"context"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/search"
)

// shardPhase is a request on one shard, during one phase.
type shardPhase struct {
	*searchrequest.Request
	session reading.Session
}

func begin(ctx context.Context, q *searchrequest.Request, s *reading.Shard) shardPhase {
	return shardPhase{Request: q, session: s.WithRuntimeFields(q.Runtime).BeginSearch(ctx, q.Clock, q.Style, q.Size)}
}

// compile returns the query that finds and scores the hits: the request's own, with
// the index's boost, the filters that the request implies, and min_score.
func (p *shardPhase) compile() (search.Query, error) { return p.compileAsMain(p.Query) }

func (p *shardPhase) compileAsMain(main query.Query) (search.Query, error) {
	compiled, err := p.session.Compile(main, nil)
	if err == nil && compiled.InnerHits != nil {
		err = hits.CheckInnerHits(&p.session, compiled.InnerHits)
	}
	if err != nil {
		return nil, err
	}
	filters, err := p.impliedFilters()
	if err != nil {
		return nil, err
	}
	q := p.boosted(compiled.Query)
	if filters != nil {
		q = search.Bool{Must: []search.Query{q}, Filter: filters}
	}
	if p.MinScore != nil {
		q = search.MinScore{Query: q, Min: *p.MinScore}
	}
	return q, nil
}

func (p *shardPhase) boosted(q search.Query) search.Query {
	if p.session.Boost == nil || p.Purpose.IsRanking() {
		return q
	}
	return search.Boost{Query: q, Factor: *p.session.Boost}
}

// impliedFilters returns the filters of the request's aliases, its slice and its group.
func (p *shardPhase) impliedFilters() (filters []search.Query, err error) {
	aliases, err := p.session.AliasFilter()
	if err != nil {
		return nil, err
	}
	if aliases != nil {
		filters = append(filters, aliases)
	}
	if p.Slice != nil {
		slice, err := p.sliceFilter()
		if err != nil {
			return nil, err
		}
		filters = append(filters, slice)
	}
	if p.Group != nil {
		filters = append(filters, groupMembers(p.Group, p.session.Mapping))
	}
	return filters, nil
}

func (p *shardPhase) sliceFilter() (search.Query, error) {
	if p.SliceField == "" || p.SliceField == mapping.IDField {
		return *p.Slice, nil
	}
	f := p.session.Mapping.Field(p.SliceField)
	if f == nil {
		return nil, compat.IllegalArgument("field %s not found", p.SliceField)
	}
	if column, err := f.Column(); err != nil || column.Kind.HasTerms() {
		return nil, compat.IllegalArgument("cannot load numeric doc values on %s", p.SliceField)
	}
	return p.Slice.By(p.session.Scripts().ForQuery().Values(f)), nil
}

// Statistics returns a shard's counts of the terms that the request scores. Their
// sum over all shards makes every shard score alike.
func Statistics(ctx context.Context, q *searchrequest.Request, s *reading.Shard) (*search.Statistics, error) {
	if q.Rankings != nil {
		unranked := *s
		unranked.Ranked = NewRanker(q).ListsOf(0)
		s = &unranked
	}
	searches := []*searchrequest.Request{q}
	for _, ranking := range q.Rankings {
		if ranking.Search != nil && ranking.Search.Purpose != searchrequest.RankNearest {
			searches = append(searches, ranking.Search)
		}
	}
	var all search.DisMax
	for _, request := range searches {
		p := begin(ctx, request, s)
		main, err := p.compile()
		if err != nil {
			return nil, err
		}
		others, err := p.compileRescorers()
		if err != nil {
			return nil, err
		}
		all.Queries = append(append(all.Queries, others...), main)
	}
	return search.CollectStatistics(s.Reader, all), nil
}
