package aggs

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/search"
)

// MaxBytes is the most memory that one request's aggregations take on one shard.
const MaxBytes = 256 << 20

// Shard is where aggregations run.
type Shard struct {
	Index   string
	Mapping *mapping.Mapping
	Reader  *search.Reader
}

// Result is one shard's answer. It is plain data.
type Result struct {
	Columns  []mapping.Column // what each aggregation read, by node
	Partials []aggs.Partial
}

type planner struct {
	Shard
	options Options
	columns []mapping.Column
}

// Run is a Request under way on one shard.
type Run struct {
	*aggs.Run
	planner planner
}

// Start plans the aggregations for a search with the given query. Give the
// search the Run's NewCollector.
func (q *Request) Start(shard Shard, query search.Query) (*Run, error) {
	run := &Run{planner: planner{shard, q.options, make([]mapping.Column, len(q.nodes))}}
	plans, err := run.planner.planAll(q.roots)
	if err != nil {
		return nil, err
	}
	_, matchesAll := query.(search.All)
	run.Run = aggs.NewRun(shard.Reader, plans, aggs.Options{MaxBytes: MaxBytes, MatchesAll: matchesAll})
	return run, nil
}

func (p *planner) planAll(nodes []*node) ([]aggs.Plan, error) {
	plans := make([]aggs.Plan, len(nodes))
	for i, n := range nodes {
		children, err := p.planAll(n.children)
		if err != nil {
			return nil, err
		}
		if plans[i], err = n.plan(n, p, children); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

// Result takes the error of the search that has ended, and returns the shard's
// answer or that error in Elasticsearch's terms.
func (r *Run) Result(err error) (*Result, error) {
	result := &Result{Columns: r.planner.columns}
	if err == nil {
		result.Partials, err = r.Finish()
	}
	if e, ok := errors.AsType[*aggs.MemoryError](err); ok {
		return nil, compat.Errorf(http.StatusTooManyRequests, "circuit_breaking_exception",
			"[request] Data too large, data for [aggregations] would be [%d], which is larger than the limit of [%d]", e.Wanted, e.Limit).
			WithJSON("bytes_wanted", strconv.AppendInt(nil, e.Wanted, 10)).
			WithJSON("bytes_limit", strconv.AppendInt(nil, e.Limit, 10)).
			With("durability", "TRANSIENT")
	}
	if errors.Is(err, aggs.ErrTooManyBuckets) {
		return nil, tooManyBuckets(r.planner.options.MaxBuckets)
	}
	return result, err
}

func tooManyBuckets(limit int) error {
	return compat.Errorf(http.StatusBadRequest, "too_many_buckets_exception",
		"Trying to create too many buckets. Must be less than or equal to: [%d] but this number of buckets was exceeded. "+
			"This limit can be set by changing the [search.max_buckets] cluster level setting.", limit).
		WithJSON("max_buckets", strconv.AppendInt(nil, int64(limit), 10))
}
