package search

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-msgpack/v2/codec"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/aggs"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/dsl/suggest"
	engine "github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/search"
)

// Shard is one shard as a search sees it.
type Shard = hits.Shard

// Hit is a document of a Shard.
type Hit = hits.Hit

// Account is a request's share of the memory for aggregations. One that has none needs no Account.
type Account = engine.Account

// QueryOptions are what the coordinator adds to a Request for one shard.
type QueryOptions struct {
	After     *Hit     // the shard's last hit on earlier pages of a scroll
	Continued bool     // a later page of a scroll, which neither counts nor aggregates
	PreFilter bool     // see first whether the shard can match at all
	Memory    *Account // pays for aggregations, and for their result until it is settled
	Rivals    *Rivals  // shared with other shards of the search; may be nil

	outOfTime bool // asks for an empty result that has timed out
}

// ShardResult is the outcome of the query phase on one shard.
type ShardResult struct {
	search.Result
	Skipped   bool
	SortKinds []mapping.Kind
	GroupKind mapping.Kind
	Aggs      *aggs.Result
	Profile   *ShardProfile
	Suggest   suggest.Result
}

// wireResult is ShardResult without its methods, which the codec would call again.
type wireResult ShardResult

// wireFormat writes each struct as a map by field name, so a release can add fields.
var wireFormat = &codec.MsgpackHandle{WriteExt: true}

// MarshalBinary encodes the result for another node.
func (r *ShardResult) MarshalBinary() (data []byte, err error) {
	err = codec.NewEncoderBytes(&data, wireFormat).Encode((*wireResult)(r))
	return data, err
}

// DecodeResult reverses MarshalBinary. The Account may be nil.
func DecodeResult(data []byte, memory *Account) (*ShardResult, error) {
	const growth = 4 // about how much larger aggregations are when decoded
	if memory != nil {
		if err := memory.Reserve(growth * len(data)); err != nil {
			return nil, aggs.MemoryError(err)
		}
	}
	r := new(ShardResult)
	return r, codec.NewDecoderBytes(data, wireFormat).Decode((*wireResult)(r))
}

// run is a Request on one shard, during one phase.
type run struct {
	*Request
	scope hits.Scope
}

func (q *Request) on(ctx context.Context, s *Shard) *run { return &run{q, q.scopeOn(ctx, s)} }

func (q *Request) scopeOn(ctx context.Context, s *Shard) hits.Scope {
	if len(q.runtime) > 0 {
		s = new(*s)
		s.Mapping = s.Mapping.With(q.runtime)
	}
	return hits.Scope{Shard: s, Context: ctx, Clock: q.clock, Style: q.style}
}

// narrowed returns the main query with the shard's boost, over the documents that the request may see.
func (r *run) narrowed(q search.Query) (search.Query, error) {
	visible, err := r.scope.Visible()
	var filters []search.Query
	if visible != nil {
		filters = append(filters, visible)
	}
	if r.slice != nil {
		filters = append(filters, *r.slice)
	}
	if r.group != nil {
		filters = append(filters, r.group.members(r.scope.Mapping))
	}
	if r.scope.Boost != nil {
		q = search.Boost{Query: q, Factor: *r.scope.Boost}
	}
	if filters != nil {
		q = search.Bool{Must: []search.Query{q}, Filter: filters}
	}
	return q, err
}

// compile returns the query that finds and scores the hits.
func (r *run) compile() (search.Query, error) {
	compiled, err := r.scope.Compile(r.query, nil)
	if err == nil && compiled.InnerHits != nil {
		err = hits.CheckInnerHits(&r.scope, compiled.InnerHits)
	}
	if err != nil {
		return nil, err
	}
	q, err := r.narrowed(compiled.Query)
	if r.minScore != nil {
		q = search.MinScore{Query: q, Min: *r.minScore}
	}
	return q, err
}

// Statistics returns a shard's share of what scoring needs to be the same on every shard.
func (q *Request) Statistics(ctx context.Context, s *Shard) (*search.Statistics, error) {
	r := q.on(ctx, s)
	main, err := r.compile()
	if err != nil {
		return nil, err
	}
	others, err := r.compileRescorers()
	if err != nil {
		return nil, err
	}
	return search.CollectStatistics(s.Reader, search.DisMax{Queries: append(others, main)}), nil
}

// Query finds a shard's best From+Size hits, counts and aggregates.
func (q *Request) Query(ctx context.Context, s *Shard, options QueryOptions) (_ *ShardResult, err error) {
	if err := q.checkLimits(s.Settings); err != nil {
		return nil, err
	}
	all := &struct { // one allocation
		run
		ShardResult
		search.Request
	}{run: run{q, q.scopeOn(ctx, s)}}
	r, result, request, watch := &all.run, &all.ShardResult, &all.Request, q.startWatch()
	if *request, err = r.plan(options, result); err != nil {
		return nil, err
	}
	result.Skipped = options.PreFilter && q.suggest == nil && r.scope.CannotMatch(request.Query)
	if result.Skipped || options.outOfTime {
		request.Query = search.None{}
	}
	options.Rivals.narrow(q, request)
	compiling := watch.lap()
	if q.aggs == nil || options.Continued {
		result.Result, err = r.scope.Search(request)
	} else {
		err = r.aggregate(request, result, options.Memory)
	}
	watch.lap()
	if err == nil && q.rescorers != nil {
		err = r.rescore(&result.Result)
	}
	if err == nil && q.suggest != nil && q.group == nil && !options.Continued {
		result.Suggest, err = q.suggest.Run(&r.scope, func(found []Hit) ([][]byte, error) {
			return q.Unsorted().Fetch(&r.scope, hits.Compiled{}, found)
		})
	}
	if err == nil && q.Profile {
		result.Profile, err = r.profile(request, result, compiling, watch.lap())
	}
	if err != nil && q.Timeout > 0 && errors.Is(r.scope.Scripts().Err(), perdoc.ErrOutOfTime) {
		options.outOfTime = true
		return q.Query(ctx, s, options)
	} else if err != nil {
		return nil, err
	}
	result.TimedOut = result.TimedOut || options.outOfTime
	options.Rivals.add(q, &result.Result)
	q.ShiftShardDocs(result.Hits, s.Ordinal)
	return result, nil
}

// scriptGrace lets scripts finish the block of documents that a timeout finds them
// in. Stopping them sooner spoils what the shard has found, so all of it is dropped.
const scriptGrace = 100 * time.Millisecond

// plan returns the engine's request, and notes in the result how to read its hits.
func (r *run) plan(options QueryOptions, result *ShardResult) (request search.Request, err error) {
	request = r.scope.Request(nil)
	request.After, request.TerminateAfter = options.After, int64(r.terminateAfter)
	if r.Size > 0 {
		request.Size = min(max(r.From+r.Size, r.widestWindow()), r.scope.Reader.DocCount())
	}
	if !options.Continued && r.countUpTo != countOff {
		request.CountUpTo = max(r.countUpTo, 1) // even a limit of 0 must tell whether there is more
	}
	if options.outOfTime {
		request.Deadline = time.Now()
	} else if r.Timeout > 0 {
		request.Deadline = time.Now().Add(r.Timeout)
		r.scope.Scripts().Deadline = request.Deadline.Add(scriptGrace)
	}
	if request.Query, err = r.compile(); err != nil {
		return request, err
	}
	if r.postFilter != nil {
		filter, err := r.scope.Compile(r.postFilter, nil)
		request.PostFilter = filter.Query
		if err != nil {
			return request, err
		}
	}
	if r.collapse != nil {
		if request.Collapse, result.GroupKind, err = r.collapse.bind(r.scope.Shard); err != nil {
			return request, err
		}
	}
	if r.searchAfter != nil {
		if request.After, err = r.After(&r.scope, r.searchAfter); err != nil {
			return request, err
		}
	}
	result.SortKinds, err = r.BindSort(&r.scope, nil, &request)
	return request, err
}

func (r *run) aggregate(request *search.Request, into *ShardResult, memory *Account) error {
	matched := sync.OnceValues(func() (hits.Compiled, error) { return r.scope.Compile(r.query, nil) })
	var err error
	into.Result, into.Aggs, err = r.aggs.Search(&r.scope, matched, request, memory)
	return err
}

func (q *Request) checkLimits(index settings.Values) error {
	window, maxWindow := q.From+q.Size, settings.MaxResultWindow.Get(index)
	maxRescored := maxWindow
	if settings.MaxRescoreWindow.IsSet(index) {
		maxRescored = settings.MaxRescoreWindow.Get(index)
	}
	switch {
	case window > maxWindow && q.Scroll:
		return hits.Exceeds(settings.MaxResultWindow, "Batch size is too large, size must be less than or equal to: [%d] but was [%d].",
			maxWindow, window)
	case window > maxWindow:
		return hits.Exceeds(settings.MaxResultWindow,
			"Result window is too large, from + size must be less than or equal to: [%d] but was [%d]. "+
				"See the scroll api for a more efficient way to request large data sets.", maxWindow, window)
	case q.widestWindow() > maxRescored:
		return hits.Exceeds(settings.MaxRescoreWindow, "Rescore window [%d] is too large. It must be less than [%d]. "+
			"This prevents allocating massive heaps for storing the results to be rescored.", q.widestWindow(), maxRescored)
	case q.slice != nil && q.slice.Max > settings.MaxSlicesPerScroll.Get(index):
		return hits.Exceeds(settings.MaxSlicesPerScroll, "The number of slices [%d] is too large. It must be less than [%d].",
			q.slice.Max, settings.MaxSlicesPerScroll.Get(index))
	}
	return nil
}

// Fetch returns the JSON of each of a shard's hits.
func (q *Request) Fetch(ctx context.Context, s *Shard, winners []Hit) ([][]byte, error) {
	r := q.on(ctx, s)
	matched, err := r.matched()
	if err != nil {
		return nil, err
	}
	return q.Options.Fetch(&r.scope, matched, winners)
}

// matched compiles the request's queries again, if they have anything to add to its hits.
func (r *run) matched() (matched hits.Compiled, err error) {
	others := slices.DeleteFunc(r.secondaryQueries(), func(q query.Query) bool { return !query.Annotates(q) })
	if !r.Explain && !r.Highlights() && !query.Annotates(r.query) && len(others) == 0 {
		return matched, nil
	}
	if matched, err = r.scope.Compile(r.query, nil); err != nil {
		return matched, err
	}
	for _, q := range others {
		other, err := r.scope.Compile(q, nil)
		if err != nil {
			return matched, err
		}
		for _, named := range other.Named {
			matched.Named = append(slices.DeleteFunc(matched.Named, func(n query.Named) bool { return n.Name == named.Name }), named)
		}
		matched.InnerHits = append(matched.InnerHits, other.InnerHits...)
	}
	if r.Explain {
		matched.Explain, err = r.explainer(matched.Query)
	}
	return matched, err
}
