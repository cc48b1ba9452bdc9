package phases

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// QueryOptions are what the coordinator adds to a request for one shard.
type QueryOptions struct {
	After     *search.Hit      // the shard's last hit on earlier pages of a scroll
	Continued bool             // this is a later page of a scroll, which neither counts nor aggregates
	PreFilter bool             // check first whether the shard can match at all
	Memory    *memory.Account  // pays for aggregations, and for their result until it is settled
	Threshold *SharedThreshold // shared with the search's other shards on this node; may be nil

	outOfTime bool // give an empty result that says it has timed out
}

// queryPhase is the state that the steps of Query share. It holds the result and
// the engine's request by value, so that the phase makes one allocation for all.
type queryPhase struct {
	shardPhase
	options QueryOptions
	plan    search.Request
	window  search.Query // the compiled Window, or nil
	result  ShardResult

	watch     stopwatch
	compiling time.Duration
	rescoring time.Duration
}

// querySteps are the steps of the query phase, in order. Each does nothing if the
// request does not ask for it, and the first error ends the phase.
var querySteps = []func(*queryPhase) error{
	(*queryPhase).checkLimits,
	(*queryPhase).planBounds,
	(*queryPhase).planQuery,
	(*queryPhase).planOrder,
	(*queryPhase).preFilter,
	(*queryPhase).search,
	(*queryPhase).rescore,
	(*queryPhase).suggest,
	(*queryPhase).profile,
}

// Query finds a shard's best From+Size hits, counts its matches and aggregates them.
func Query(ctx context.Context, q *searchrequest.Request, s *reading.Shard, options QueryOptions) (*ShardResult, error) {
	rankingTimedOut, err := rankAlone(ctx, q, s, options.Memory)
	if err != nil {
		return nil, err
	}
	p := &queryPhase{shardPhase: begin(ctx, q, s), options: options, watch: startWatch(q.Profile)}
	for _, step := range querySteps {
		err := step(p)
		if err == nil {
			continue
		}
		if q.Timeout > 0 && errors.Is(p.session.Scripts().Err(), perdoc.ErrOutOfTime) {
			// A script was stopped halfway, so what the shard has found cannot be trusted.
			options.outOfTime = true
			return Query(ctx, q, s, options)
		}
		return nil, err
	}
	p.result.TimedOut = p.result.TimedOut || options.outOfTime || rankingTimedOut
	options.Threshold.add(q, &p.result.Result)
	q.ShiftShardDocs(p.result.Hits, s.Ordinal)
	return &p.result, nil
}

func (p *queryPhase) checkLimits() error {
	index := p.session.Settings
	window, maxWindow := p.From+p.Size, settings.MaxResultWindow.Get(index)
	maxRescored := maxWindow
	if settings.MaxRescoreWindow.IsSet(index) {
		maxRescored = settings.MaxRescoreWindow.Get(index)
	}
	switch {
	case p.Purpose == searchrequest.RankNearest:
	case window > maxWindow && p.Scroll:
		return hits.Exceeds(settings.MaxResultWindow,
			"Batch size is too large, size must be less than or equal to: [%d] but was [%d].", maxWindow, window)
	case window > maxWindow:
		return hits.Exceeds(settings.MaxResultWindow,
			"Result window is too large, from + size must be less than or equal to: [%d] but was [%d]. "+
				"See the scroll api for a more efficient way to request large data sets.", maxWindow, window)
	case p.RescoreWindow() > maxRescored:
		return hits.Exceeds(settings.MaxRescoreWindow, "Rescore window [%d] is too large. It must be less than [%d]. "+
			"This prevents allocating massive heaps for storing the results to be rescored.", p.RescoreWindow(), maxRescored)
	case p.Slice != nil && p.Slice.Max > settings.MaxSlicesPerScroll.Get(index):
		return hits.Exceeds(settings.MaxSlicesPerScroll, "The number of slices [%d] is too large. It must be less than [%d].",
			p.Slice.Max, settings.MaxSlicesPerScroll.Get(index))
	}
	return nil
}

// scriptGrace is how long scripts may run past a timeout, to finish the block of
// documents that they are in. If they have to be stopped, the shard's hits are lost.
const scriptGrace = 100 * time.Millisecond

// planBounds sets how many hits the engine finds, how far it counts, and for how long.
func (p *queryPhase) planBounds() error {
	p.plan = p.session.Request(nil)
	p.plan.Memory, p.plan.Paging = p.options.Memory, p.Scroll
	p.plan.After, p.plan.TerminateAfter = p.options.After, int64(p.TerminateAfter)
	if p.Size > 0 {
		p.plan.Size = min(max(p.From+p.Size, p.RescoreWindow()), p.session.Reader.DocCount())
	}
	if !p.options.Continued && p.CountUpTo != searchrequest.CountOff {
		p.plan.CountUpTo = max(p.CountUpTo, 1) // even a limit of 0 must tell whether there is more
	}
	if p.options.outOfTime {
		p.plan.Deadline = time.Now()
	} else if p.Timeout > 0 {
		p.plan.Deadline = time.Now().Add(p.Timeout)
		p.session.Scripts().Deadline = p.plan.Deadline.Add(scriptGrace)
	}
	return nil
}

// planQuery compiles the query, the window and the post_filter.
func (p *queryPhase) planQuery() (err error) {
	p.plan.Query, err = p.compile()
	if err == nil && p.Window != nil {
		p.window, err = p.compileAsMain(p.Window)
	}
	if err != nil || p.PostFilter == nil {
		return err
	}
	filter, err := p.session.Compile(p.PostFilter, nil)
	p.plan.PostFilter = filter.Query
	return err
}

// planOrder binds collapse, search_after and sort, and notes their types in the result.
func (p *queryPhase) planOrder() (err error) {
	if p.Collapse != nil {
		p.plan.Collapse, p.result.GroupKind, err = bindCollapse(p.Collapse, p.session.Shard)
		if err != nil {
			return err
		}
	}
	if p.SearchAfter != nil {
		p.plan.After, err = p.After(&p.session, p.SearchAfter)
		if err != nil {
			return err
		}
	}
	// The default sort of an index mode is there to save space, and is not worth slowing every search with ties for.
	if m := p.session.Mapping; p.TerminateAfter > 0 || len(m.Settings().Sort.Fields) > 0 && !p.AnyOrder {
		p.plan.Order = m.IndexSortKeys()
	}
	p.result.SortKinds, err = p.BindSort(&p.session, nil, &p.plan)
	return err
}

// preFilter drops the query if the shard cannot match it. The later steps still
// run, because aggregations must report their empty results.
func (p *queryPhase) preFilter() error {
	p.result.Skipped = p.options.PreFilter && p.Suggest == nil && p.session.CannotMatch(p.plan.Query)
	if p.result.Skipped || p.options.outOfTime {
		p.plan.Query, p.window = search.None{}, nil
	}
	return nil
}

// search runs the engine, which feeds the aggregations in the same pass.
func (p *queryPhase) search() (err error) {
	p.options.Threshold.narrow(p.Request, &p.plan)
	p.compiling = p.watch.lap()
	if p.window == nil {
		return p.searchAndAggregate()
	}
	inWindow := p.plan
	inWindow.Query, inWindow.CountUpTo = p.window, 0
	found, err := p.session.Search(&inWindow)
	if err != nil || p.Aggs == nil && p.CountUpTo == searchrequest.CountOff {
		p.result.Result = found
		return err
	}
	p.plan.Size = 0
	err = p.searchAndAggregate()
	p.result.Hits, p.result.MaxScore = found.Hits, found.MaxScore
	return err
}

func (p *queryPhase) searchAndAggregate() (err error) {
	if p.Aggs == nil || p.options.Continued {
		p.result.Result, err = p.session.Search(&p.plan)
		return err
	}
	matched := sync.OnceValues(func() (reading.Compiled, error) { return p.session.Compile(p.Query, nil) })
	p.result.Result, p.result.Aggs, err = p.Aggs.Search(&p.session, matched, &p.plan, p.options.Memory)
	return err
}

func (p *queryPhase) suggest() (err error) {
	if p.Suggest == nil || p.Group != nil || p.options.Continued {
		return nil
	}
	p.result.Suggest, err = p.Suggest.Run(&p.session, func(found []search.Hit) ([][]byte, error) {
		return p.Unsorted().Fetch(&p.session, reading.Compiled{}, found)
	})
	return err
}
