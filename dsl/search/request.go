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
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/search"
)

const (
	defaultSize      = 10
	defaultCountUpTo = 10_000

	countUnset = -2
	countOff   = -1
)

// Input is a request as it arrived, with what must be the same on every node.
type Input struct {
	Body       []byte
	Params     map[string]string // of the URL
	Now        time.Time
	MaxBuckets int
	Count      bool // it is a _count
}

// Request is a parsed Input, whose Body it may alias. It is immutable.
type Request struct {
	From, Size int
	Scroll     bool
	Timeout    time.Duration // 0 for none

	now         time.Time
	count       bool
	query       query.Query
	aggs        *aggs.Request
	sort        []sortField
	searchAfter []parse.Scalar
	slice       *search.Slice
	countUpTo   int64
	totalAsInt  bool
	trackScores bool

	source       *source.Filter // nil until the request or finish sets it
	storedFields []string       // not nil if given
	noStored     bool           // stored_fields is _none_
	version      bool
	seqNo        bool
}

// Parse reads a search or count request. URL parameters win over the body.
func Parse(in Input) (*Request, error) {
	q := &Request{Size: defaultSize, now: in.Now, count: in.Count, query: query.MatchAll, countUpTo: countUnset}
	if !parse.IsBlank(in.Body) {
		if err := parse.Read(in.Body, func(r *parse.Reader) error { return q.parseBody(r, &in) }); err != nil {
			return nil, err
		}
	}
	if err := q.parseParams(in.Params); err != nil {
		return nil, err
	}
	if err := q.validate(); err != nil {
		return nil, err
	}
	q.finish()
	return q, nil
}

func (q *Request) validate() error {
	switch {
	case q.From < 0:
		return compat.IllegalArgument("[from] parameter cannot be negative but was [%d]", q.From)
	case q.Size < 0:
		return compat.IllegalArgument("[size] parameter cannot be negative, found [%d]", q.Size)
	case q.totalAsInt && q.countUpTo >= 0 && q.countUpTo != search.CountAll:
		return compat.IllegalArgument("[rest_total_hits_as_int] cannot be used if the tracking of total hits is not accurate, got %d", q.countUpTo)
	}
	var problems []string
	check := func(wrong bool, problem string) {
		if wrong {
			problems = append(problems, problem)
		}
	}
	check(q.Scroll && q.countUpTo != countUnset && q.countUpTo != search.CountAll, "disabling [track_total_hits] is not allowed in a scroll context")
	check(q.Scroll && q.From > 0, "using [from] is not allowed in a scroll context")
	check(q.Scroll && q.Size == 0, "[size] cannot be [0] in a scroll context")
	check(q.Scroll && q.searchAfter != nil, "[search_after] cannot be used in a scroll context")
	check(q.searchAfter != nil && q.From > 0, "[from] parameter must be set to 0 when [search_after] is used")
	check(q.slice != nil && !q.Scroll, "[slice] can only be used with [scroll] or [point-in-time] requests")
	check(q.noStored && q.source != nil && !q.source.Disabled, "[stored_fields] cannot be disabled if [_source] is requested")
	if problems != nil {
		return compat.ValidationFailed(problems...)
	}
	return nil
}

// finish fills in the defaults that depend on other options.
func (q *Request) finish() {
	switch {
	case q.count:
		q.Size, q.countUpTo = 0, search.CountAll
	case q.countUpTo != countUnset:
	case q.Scroll || q.totalAsInt:
		q.countUpTo = search.CountAll
	default:
		q.countUpTo = defaultCountUpTo
	}
	if len(q.sort) == 1 && q.sort[0].name == scoreField && q.sort[0].descending {
		q.sort = nil // that is the default, whose hits carry no sort values
	}
	if q.source == nil {
		q.source = &source.Filter{Disabled: q.storedFields != nil && !slices.Contains(q.storedFields, "_source")}
	}
}
