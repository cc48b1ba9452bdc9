package aggs

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// Result is one shard's answer. It is plain data.
type Result struct {
	Columns  []mapping.Column // by values
	Sorts    [][]mapping.Kind // by sort
	Partials []aggs.Partial
}

// Size returns about how much memory the result takes.
func (r *Result) Size() int { return aggs.SizeOf(r.Partials) }

// Matched returns the search's query, for what it says about hits.
type Matched func() (reading.Compiled, error)

// planner turns a Request into the engine's plans for one shard.
type planner struct {
	*reading.Session
	schema
	options Options
	matched Matched
	sorts   [][]mapping.Kind
	within  *mapping.Nested // the level of the documents that are being aggregated
}

// Search runs a search of a shard, and aggregates its matches. The result's
// memory stays on the account.
func (q *Request) Search(
	s *reading.Session, matched Matched, request *search.Request, account *memory.Account,
) (search.Result, *Result, error) {
	p := &planner{Session: s, schema: q.newSchema(), options: q.options, matched: matched, sorts: make([][]mapping.Kind, len(q.sorts))}
	plans, err := p.planAll(q.root.children)
	if err != nil {
		return search.Result{}, nil, err
	}
	run := aggs.NewRun(s.Context, s.Reader, plans, aggs.Options{Memory: account, Search: request, Weights: mapping.DocCountField})
	request.NewCollector = run.NewCollector
	found, err := s.Search(request)
	result := &Result{Sorts: p.sorts}
	if result.Partials, err = run.Finish(err); err != nil || s.Scripts().Err() != nil {
		return found, nil, q.translate(query.RunError(cmp.Or(s.Scripts().Err(), err)))
	}
	for _, f := range p.formats {
		result.Columns = append(result.Columns, f.Column)
	}
	return found, result, nil
}

func (q *Request) newSchema() schema {
	return schema{make([]format, len(q.values)), make([]hits.Order, len(q.sorts))}
}

func (p *planner) planAll(nodes []*node) ([]aggs.Plan, error) {
	plans, outer := make([]aggs.Plan, len(nodes)), p.within
	for i, n := range nodes {
		if level, ok := n.aggregation.(*nested); ok {
			p.within = p.Mapping.Nested(level.path)
		}
		children, err := p.planAll(n.children)
		p.within = outer
		if err != nil {
			return nil, err
		}
		if plans[i], err = n.aggregation.(collector).plan(n, p, children); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

func (p *planner) compile(q query.Query) (search.Query, error) {
	compiled, err := p.Compile(q, p.within)
	return compiled.Query, err
}

// everything matches all documents that the request may see.
func (p *planner) everything() (search.Query, error) {
	visible, err := p.AliasFilter()
	if visible == nil {
		visible = search.All{}
	}
	return visible, err
}

// translate puts an error of the engine's aggregations in Elasticsearch's terms.
func (q *Request) translate(err error) error {
	if e, ok := errors.AsType[aggs.ValueError](err); ok {
		return compat.IllegalArgument("%s", e)
	} else if errors.Is(err, sketch.ErrNegative) {
		return compat.IllegalArgument("Negative values are not supported by HDRHistogram percentiles aggregation")
	} else if errors.Is(err, aggs.ErrTooManyBuckets) {
		return tooManyBuckets(q.options.MaxBuckets)
	}
	return MemoryError(err)
}

// MemoryError puts the refusal of an account in Elasticsearch's terms, and leaves other errors alone.
func MemoryError(err error) error {
	if _, refused := errors.AsType[*memory.LimitError](err); refused {
		return compat.AsError(err)
	}
	return err
}

func tooManyBuckets(limit int) error {
	return compat.Errorf(http.StatusBadRequest, "too_many_buckets_exception",
		"Trying to create too many buckets. Must be less than or equal to: [%d] but this number of buckets was exceeded. "+
			"This limit can be set by changing the [search.max_buckets] cluster level setting.", limit).
		WithJSON("max_buckets", strconv.AppendInt(nil, int64(limit), 10))
}
