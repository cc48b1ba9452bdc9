// Package search is the logic of _search, _count and scrolls, without their I/O.
//
// A Request runs in phases. Query finds a shard's best hits and its partial
// aggregations, Merge picks a Page from those of all shards, and Fetch loads
// the winners. What passes between phases is plain data, so the caller may run
// them on any node.
package search

import (
	"slices"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/aggs"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/suggest"
	"github.com/taut-search/taut/engine/search"
)

const (
	defaultSize      = 10
	defaultCountUpTo = 10_000

	countUnset = -2
	countOff   = -1
)

// Purpose is the API that a request came through.
type Purpose uint8

// A request to Inspect holds only a query, and is not run.
const (
	Search Purpose = iota
	Count
	Inspect
)

// Input is a request as it arrived, with what must be the same on every node.
type Input struct {
	Body       []byte
	Params     map[string]string // of the URL
	Now        time.Time
	MaxBuckets int
	Timeout    time.Duration `json:",omitempty"` // unless the request names its own
	Purpose    Purpose
	Group      *Group `json:",omitempty"` // makes it the search for one group's inner hits
}

// Request is a parsed Input, whose Body it may alias. It is immutable.
type Request struct {
	hits.Options
	Scroll      bool
	Timeout     time.Duration // 0 for none
	PointInTime *PointInTime
	Boosts      []IndexBoost
	Profile     bool
	Labels      []string // under which statistics count it

	clock          *mapping.Clock
	purpose        Purpose
	style          hits.Style
	query          query.Query
	runtime        mapping.RuntimeMappings
	postFilter     query.Query
	minScore       *float32
	terminateAfter int
	aggs           *aggs.Request
	suggest        *suggest.Request
	typedKeys      bool
	rescorers      []rescorer
	collapse       *collapse
	group          *Group
	searchAfter    []parse.Scalar
	slice          *search.Slice
	countUpTo      int64
	lookups        []query.Lookup
}

// PointInTime names the snapshots that a search reads.
type PointInTime struct {
	ID        string
	KeepAlive time.Duration // 0 keeps the last one
}

// IndexBoost multiplies the scores of the indices that an expression names.
type IndexBoost struct {
	Indices string
	Factor  float32
}

// Parse reads a request. URL parameters win over the body.
func Parse(in Input) (*Request, error) {
	q := &Request{
		Options: hits.Options{Size: defaultSize}, Timeout: in.Timeout, clock: mapping.NewClock(in.Now), purpose: in.Purpose,
		query: query.MatchAll, countUpTo: countUnset,
	}
	if !parse.IsBlank(in.Body) {
		if err := parse.Read(in.Body, func(r *parse.Reader) error { return q.parseBody(r, &in) }); err != nil {
			return nil, err
		}
	}
	if err := q.parseParams(in.Params); err != nil {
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
	if q.style.TotalAsInt && q.countUpTo >= 0 && q.countUpTo != search.CountAll {
		return compat.IllegalArgument("[rest_total_hits_as_int] cannot be used if the tracking of total hits is not accurate, got %d",
			q.countUpTo)
	}
	var problems compat.Problems
	problems.AddIf(q.Scroll && q.countUpTo != countUnset && q.countUpTo != search.CountAll,
		"disabling [track_total_hits] is not allowed in a scroll context")
	problems.AddIf(q.Scroll && q.From > 0, "using [from] is not allowed in a scroll context")
	problems.AddIf(q.Scroll && q.Size == 0, "[size] cannot be [0] in a scroll context")
	problems.AddIf(q.Scroll && q.searchAfter != nil, "[search_after] cannot be used in a scroll context")
	problems.AddIf(q.Scroll && q.rescorers != nil, "using [rescore] is not allowed in a scroll context")
	problems.AddIf(q.Scroll && q.collapse != nil, "cannot use `collapse` in a scroll context")
	problems.AddIf(q.Scroll && q.PointInTime != nil, "using [point in time] is not allowed in a scroll context")
	problems.AddIf(q.searchAfter != nil && q.From > 0, "[from] parameter must be set to 0 when [search_after] is used")
	problems.AddIf(q.searchAfter != nil && q.collapse != nil && (q.SortKeys() != 1 || q.SortsFirstBy() != q.collapse.field),
		"Cannot use [collapse] in conjunction with [search_after] unless the search is sorted on the same field. Multiple sort fields "+
			"are not allowed.")
	problems.AddIf(q.slice != nil && !q.Scroll && q.PointInTime == nil,
		"[slice] can only be used with [scroll] or [point-in-time] requests")
	problems.AddIf(q.PointInTime == nil && q.SortsByShardDoc(), "[_shard_doc] sort field cannot be used without [point in time]")
	problems.AddIf(q.rescorers != nil && q.SortKeys() > 0, "Cannot use [sort] option in conjunction with [rescore].")
	return problems.Err()
}

func (q *Request) fillDefaults() {
	if q.aggs != nil {
		q.aggs.Inherit(&q.Options)
	}
	if q.suggest != nil && q.query == query.MatchAll && q.aggs == nil { // it asks only for suggestions
		q.query = query.MatchNone
	}
	switch {
	case q.purpose == Count:
		q.Size, q.countUpTo = 0, search.CountAll
	case q.countUpTo != countUnset:
	case q.Scroll || q.style.TotalAsInt:
		q.countUpTo = search.CountAll
	default:
		q.countUpTo = defaultCountUpTo
	}
	if q.collapse != nil {
		q.ShowDocValues(q.collapse.field)
		q.Grouped = len(q.collapse.inner) > 0
	} else if q.PointInTime != nil && q.group == nil && len(q.searchAfter) != q.SortKeys() {
		q.BreakTies()
	}
}

// queries returns all that the request holds beside its main one.
func (q *Request) queries() []query.Query {
	queries := append(q.Queries(), q.secondaryQueries()...)
	if q.aggs != nil {
		queries = append(queries, q.aggs.Queries()...)
	}
	return queries
}

// secondaryQueries returns those that narrow or score the hits after the main one.
func (q *Request) secondaryQueries() (queries []query.Query) {
	if q.postFilter != nil {
		queries = append(queries, q.postFilter)
	}
	for _, r := range q.rescorers {
		queries = append(queries, r.query)
	}
	return queries
}

func (q *Request) findLookups() error {
	q.lookups = slices.Clip(query.Lookups(q.query))
	pending, err := hits.InnerQueries(q.query)
	for pending = append(pending, q.queries()...); len(pending) > 0 && err == nil; pending = pending[1:] {
		var inner []query.Query
		inner, err = hits.InnerQueries(pending[0])
		q.lookups, pending = append(q.lookups, query.Lookups(pending[0])...), append(pending, inner...)
	}
	return err
}

// Lookups returns the documents that each shard's View must hold. Some may repeat.
func (q *Request) Lookups() []query.Lookup { return q.lookups }

// Aggregates reports whether the request has aggregations.
func (q *Request) Aggregates() bool { return q.aggs != nil }

// DependsOnTime reports whether anything so far has asked what time it is.
func (q *Request) DependsOnTime() bool { return q.clock.Asked() }

// Suggests reports whether the request has suggesters.
func (q *Request) Suggests() bool { return q.suggest != nil }
