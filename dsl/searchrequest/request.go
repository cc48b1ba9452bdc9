// Package searchrequest parses the body and URL parameters of _search, _count and
// their relatives into a Request. It reads no shard: package phases runs a Request.
package searchrequest

import (
	"slices"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/aggs"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/suggest"
	"github.com/taut-search/taut/engine/search"
)

const (
	defaultSize      = 10
	defaultCountUpTo = 10_000

	// CountOff is the Request.CountUpTo of "track_total_hits": false.
	CountOff   = -1
	countUnset = -2
)

// Purpose is the API that a request came through.
type Purpose uint8

// A request to Inspect holds only a query, which is compiled but not searched for.
// That serves _explain, _validate/query and the opening of a point in time.
const (
	Search Purpose = iota
	Count
	Inspect
	KNNSearch   // the endpoint _knn_search
	Rank        // the search of a Ranking
	RankNearest // the same for a knn search, whose k no setting of the index bounds
)

// IsRanking reports whether the request is the search of a Ranking.
func (p Purpose) IsRanking() bool { return p == Rank || p == RankNearest }

// Input is a request as it arrived, with the values that must be the same on every
// node. It is what travels between nodes, each of which parses it again.
type Input struct {
	Body       []byte
	Params     map[string]string // of the URL
	Now        time.Time
	MaxBuckets int
	Timeout    time.Duration `json:",omitempty"` // applies unless the request names its own
	Purpose    Purpose
	Group      *Group `json:",omitempty"` // turns the request into the search for one group's inner hits
	AnyOrder   bool   `json:",omitempty"` // see hits.Options
}

// Request is a parsed Input, and may point into its Body. Nothing changes it after
// Parse, so all shards of a node share one.
type Request struct {
	hits.Options
	Purpose Purpose
	Clock   *mapping.Clock // gives "now", and remembers whether it was asked
	Style   reading.Style

	Query          query.Query
	Runtime        mapping.RuntimeMappings
	PostFilter     query.Query // may be nil, as may all pointers below
	MinScore       *float32
	TerminateAfter int
	CountUpTo      int64 // track_total_hits: a number, search.CountAll or CountOff
	Boosts         []IndexBoost
	Rescorers      []Rescorer
	Collapse       *Collapse
	Group          *Group
	SearchAfter    []parse.Scalar
	Aggs           *aggs.Request
	Suggest        *suggest.Request
	TypedKeys      bool

	// Rankings are made before the search, each after those that it needs.
	Rankings []Ranking
	// Window, if not nil, finds the hits in place of Query, whose matches are then only counted and aggregated.
	Window query.Query
	// OnlyKNN is set if each ranking holds all matches of a knn query, which a lone shard can run in its place.
	OnlyKNN bool
	// GlobalScores asks for dfs_query_then_fetch, so that the scores of all shards weigh the same against knn's.
	GlobalScores bool
	hybrid       hybrid

	Scroll      bool
	Slice       *search.Slice
	SliceField  string // empty for _id
	PointInTime *PointInTime
	Timeout     time.Duration // 0 for none
	Profile     bool
	Labels      []string // the groups under which statistics count the search

	// Lookups are the documents that the coordinator must fetch for the queries. Some may repeat.
	Lookups []query.Lookup
}

// PointInTime names the readers that a search uses.
type PointInTime struct {
	ID        string
	KeepAlive time.Duration // 0 keeps the previous one
}

// IndexBoost multiplies the scores of the indices that an expression names.
type IndexBoost struct {
	Indices string
	Factor  float32
}

// Parse reads a request. URL parameters win over the body.
func Parse(in Input) (*Request, error) {
	q := &Request{
		Options: hits.Options{Size: defaultSize, AnyOrder: in.AnyOrder}, Timeout: in.Timeout, Clock: mapping.NewClock(in.Now),
		Purpose: in.Purpose, Query: query.MatchAll, CountUpTo: countUnset,
	}
	if !parse.IsBlank(in.Body) {
		if err := parse.Read(in.Body, func(r *parse.Reader) error { return q.parseBody(r, &in) }); err != nil {
			return nil, err
		}
	}
	if err := q.parseParams(in.Params); err != nil {
		return nil, err
	}
	if err := q.planHybrid(in.Params); err != nil {
		return nil, err
	}
	if in.Group != nil {
		q.narrowTo(in.Group)
	}
	if err := q.Finish(); err != nil {
		return nil, err
	}
	if err := q.validate(); err != nil {
		return nil, err
	}
	q.fillDefaults()
	return q, q.findLookups()
}

func (q *Request) validate() error {
	if q.Style.TotalAsInt && q.CountUpTo >= 0 && q.CountUpTo != search.CountAll {
		return compat.IllegalArgument(
			"[rest_total_hits_as_int] cannot be used if the tracking of total hits is not accurate, got %d", q.CountUpTo)
	}
	var problems compat.Problems
	if q.Scroll {
		problems.AddIf(q.CountUpTo != countUnset && q.CountUpTo != search.CountAll,
			"disabling [track_total_hits] is not allowed in a scroll context")
		problems.AddIf(q.From > 0, "using [from] is not allowed in a scroll context")
		problems.AddIf(q.Size == 0, "[size] cannot be [0] in a scroll context")
		problems.AddIf(q.SearchAfter != nil, "[search_after] cannot be used in a scroll context")
		problems.AddIf(q.Rescorers != nil, "using [rescore] is not allowed in a scroll context")
		problems.AddIf(q.Collapse != nil, "cannot use `collapse` in a scroll context")
		problems.AddIf(q.PointInTime != nil, "using [point in time] is not allowed in a scroll context")
	}
	if q.SearchAfter != nil {
		problems.AddIf(q.From > 0, "[from] parameter must be set to 0 when [search_after] is used")
		problems.AddIf(q.Collapse != nil && (q.SortKeys() != 1 || q.SortsFirstBy() != q.Collapse.Field),
			"Cannot use [collapse] in conjunction with [search_after] unless the search is sorted on the same field. "+
				"Multiple sort fields are not allowed.")
	}
	problems.AddIf(q.Slice != nil && !q.Scroll && q.PointInTime == nil,
		"[slice] can only be used with [scroll] or [point-in-time] requests")
	problems.AddIf(q.PointInTime == nil && q.SortsByShardDoc(), "[_shard_doc] sort field cannot be used without [point in time]")
	problems.AddIf(q.Rescorers != nil && q.SortKeys() > 0, "Cannot use [sort] option in conjunction with [rescore].")
	return problems.Err()
}

func (q *Request) fillDefaults() {
	if q.Aggs != nil {
		q.Aggs.Inherit(&q.Options)
	}
	if q.Suggest != nil && !q.HasQuery() && q.Aggs == nil { // it asks only for suggestions
		q.Query = query.MatchNone
	}
	switch {
	case q.Purpose == Count:
		q.Size, q.CountUpTo = 0, search.CountAll
	case q.CountUpTo != countUnset:
	case q.Scroll || q.Style.TotalAsInt:
		q.CountUpTo = search.CountAll
	default:
		q.CountUpTo = defaultCountUpTo
	}
	if q.Collapse != nil {
		q.ShowDocValues(q.Collapse.Field)
		q.Grouped = len(q.Collapse.Inner) > 0
	} else if q.PointInTime != nil && q.Group == nil && len(q.SearchAfter) != q.SortKeys() {
		q.BreakTies()
	}
}

// HasQuery reports whether the request gave a query.
func (q *Request) HasQuery() bool { return q.Query != query.MatchAll }

// otherQueries returns all queries of the request except the main one.
func (q *Request) otherQueries() []query.Query {
	queries := append(q.Queries(), q.SecondaryQueries()...)
	if q.Aggs != nil {
		queries = append(queries, q.Aggs.Queries()...)
	}
	return queries
}

// SecondaryQueries returns the queries that filter or score the hits of the main one.
func (q *Request) SecondaryQueries() (queries []query.Query) {
	if q.PostFilter != nil {
		queries = append(queries, q.PostFilter)
	}
	for _, r := range q.Rescorers {
		queries = append(queries, r.Query)
	}
	return queries
}

// findLookups walks all queries, including those in the options of inner hits.
func (q *Request) findLookups() error {
	q.Lookups = slices.Clip(query.Lookups(q.Query))
	pending, err := hits.InnerQueries(q.Query)
	if err != nil {
		return err
	}
	pending = slices.Concat(pending, q.otherQueries(), q.rankingQueries())
	for len(pending) > 0 {
		inner, err := hits.InnerQueries(pending[0])
		if err != nil {
			return err
		}
		q.Lookups = append(q.Lookups, query.Lookups(pending[0])...)
		pending = append(pending[1:], inner...)
	}
	return nil
}
