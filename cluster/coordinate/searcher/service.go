// Package searcher scatters searches, counts and scrolls over shards and gathers
// their results. What a search means is the business of dsl/phases; this package
// chooses copies, moves bytes, holds readers between phases and reports failures.
package searcher

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/get"
	"github.com/taut-search/taut/cluster/meter"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/phases"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/memory"
)

// Service coordinates searches, and runs them on this node's copies.
type Service struct {
	node      *cluster.Node
	reads     coordinate.Reads
	gets      *get.Service
	contexts  *contexts
	admission *admission
	stop      context.CancelFunc

	aggregations aggregationUsage
}

// New returns the node's Service and has it answer other nodes.
func New(node *cluster.Node, gets *get.Service) *Service {
	s := &Service{node: node, gets: gets, reads: coordinate.Reads{Node: node}, contexts: newContexts(node.Master.State)}
	s.admission = newAdmission(settings.SearchQueueSize.Get(node.Master.Settings()))
	s.aggregations = newAggregationUsage()
	queryAction.Handle(node.Transport, s.serveQuery)
	fetchAction.Handle(node.Transport, s.serveFetch)
	freeAction.Handle(node.Transport, s.serveFree)
	abandonAction.Handle(node.Transport, s.serveAbandon)
	var running context.Context
	running, s.stop = context.WithCancel(context.Background())
	go s.freeDeleted(running)
	return s
}

// freeDeleted ends the scrolls and points in time of deleted indices, whose files they keep on disk.
func (s *Service) freeDeleted(ctx context.Context) {
	for seen, err := s.node.Master.State(), error(nil); err == nil; {
		s.contexts.free(s.contexts.deletedIn(s.node.Master.State()))
		seen, err = s.node.Master.Await(ctx, func(now *state.State) bool { return now.Version > seen.Version })
	}
}

// Close releases the readers that scrolls and points in time still hold.
func (s *Service) Close() {
	s.stop()
	s.contexts.free(s.contexts.ids(false))
}

// Load returns the searches that run and wait on this node.
func (s *Service) Load() meter.Pool { return s.admission.load() }

// Request is a search or a count, and where to run it.
type Request struct {
	Input        searchrequest.Input // Now, MaxBuckets and Timeout are filled in
	Indices      coordinate.Selector
	Routing      []string
	Preference   coordinate.Preference
	DFS          bool          // score with the statistics of all shards
	AllowPartial *bool         // nil for the cluster's default
	KeepAlive    time.Duration // of a scroll, or of a new point in time
	PreFilter    int           // the number of shards above which those that cannot match are skipped; 0 for the default
	// Output bounds the memory of the response, which it may pass on in parts. What a search returns is
	// then only the rest. With none, the response is whole, and is reserved until the search returns.
	Output *memory.Output
	// ParseErr is set if this entry of a multi-search could not be parsed.
	ParseErr error
	// FailsAlone makes a ParseErr the response of this entry, and lets the other entries run.
	FailsAlone bool

	parsed  *searchrequest.Request
	account *memory.Account // for aggregations and sort values
	only    *int            // the one shard of each index to visit
	resolved
}

// Search runs a request and appends its response.
func (s *Service) Search(ctx context.Context, dst []byte, r *Request) ([]byte, error) {
	if err := s.parse(r); err != nil {
		return dst, err
	}
	return s.search(ctx, dst, r)
}

// Check refuses a request that cannot be read.
func (s *Service) Check(r *Request) error { return s.parse(r) }

func (s *Service) parse(r *Request) (err error) {
	clusterSettings := s.node.Master.Settings()
	r.Input.Now, r.Input.MaxBuckets = time.Now(), settings.MaxBuckets.Get(clusterSettings)
	if r.AllowPartial == nil {
		r.AllowPartial = new(settings.DefaultAllowPartialResults.Get(clusterSettings))
	}
	if _, scroll := r.Input.Params["scroll"]; scroll {
		if err := s.CheckKeepAlive(r.KeepAlive); err != nil {
			return err
		}
		// A scroll outlives the memory of the request that opened it.
		r.Input.Body, r.Input.Params = slices.Clone(r.Input.Body), maps.Clone(r.Input.Params)
		r.KeepAlive = max(r.KeepAlive, time.Nanosecond)
	} else if r.Input.Purpose == searchrequest.Search || r.Input.Purpose == searchrequest.KNNSearch {
		r.Input.Timeout = max(settings.DefaultSearchTimeout.Get(clusterSettings), 0)
	}
	r.parsed, err = searchrequest.Parse(r.Input)
	if err != nil {
		return err
	}
	s.aggregations.count(r.parsed.Aggs)
	switch {
	case r.parsed.Scroll && r.Input.Params["request_cache"] == "true":
		return compat.ValidationFailed("[request_cache] cannot be used in a scroll context")
	case r.parsed.PointInTime != nil:
		return r.checkPinned()
	}
	return nil
}

const resultsLabel = "aggregations and sort values"

func (s *Service) search(ctx context.Context, dst []byte, r *Request) ([]byte, error) {
	current, err := coordinate.CurrentState(ctx, s.node.Master)
	if err != nil {
		return dst, err
	}
	if r.Output == nil {
		r.Output = &memory.Output{Account: memory.Account{Pool: &s.node.Memory.Requests, Label: "response"}}
		defer r.Output.ReleaseAll()
	}
	r.account = s.node.Memory.Requests.Open(resultsLabel)
	defer r.account.ReleaseAll()
	if r.parsed.PointInTime != nil {
		return s.searchPinned(ctx, dst, r, current)
	}
	for attempt := 0; ; attempt++ {
		plan, err := s.plan(ctx, current, r)
		if err != nil {
			return dst, err
		}
		if len(plan.Targets) == 1 && plan.Targets[0].Node == s.node.Self.ID && !r.parsed.Scroll && !r.parsed.Grouped && !r.parsed.Profile {
			if out, done, err := s.searchLone(ctx, dst, r, plan); done {
				return out, err
			}
		}
		g := &gather{service: s, request: r, targets: plan.Targets, progress: make([]shardProgress, len(plan.Targets))}
		err = g.firstPage(ctx, plan)
		if g.lostCopy && attempt == 0 { // no other copy has the lost context, so the search starts again
			g.free(ctx)
			current = s.node.Master.State()
			continue
		}
		if err == nil {
			dst, err = g.appendPage(ctx, dst, g.scrollID())
		}
		if err != nil || !r.parsed.Scroll || ctx.Err() != nil {
			g.free(ctx)
		}
		return dst, err
	}
}

var loneShardSucceeded = (&coordinate.Shards{Total: 1, Successful: 1}).AppendJSON(nil, true)

// searchLone serves the commonest search, of one shard on this node, with no context
// and no message: hits go straight from the shard into the response. If the copy fails
// in a way that another might not, done is false, and the caller takes the general path.
func (s *Service) searchLone(ctx context.Context, dst []byte, r *Request, plan *coordinate.Plan) (_ []byte, done bool, err error) {
	target := &plan.Targets[0]
	if s.admission.isFull() || s.admission.enter(ctx) != nil {
		return dst, false, nil
	}
	admitted := true
	defer func() {
		if admitted {
			s.admission.leave()
		}
	}()
	opened, err := s.openShard(ctx, target.ID, plan.State.Version)
	if err != nil {
		return dst, false, nil
	}
	defer opened.Close()
	opened.Resolved = withDocuments(r.byIndex[opened.Index], r.documents)
	var result *phases.ShardResult
	target.Err = opened.Copy.Read(func() (err error) {
		result, err = opened.query(ctx, &r.Input, r.parsed, phases.QueryOptions{Memory: r.account})
		return err
	})
	if target.Err != nil {
		return dst, !coordinate.MayRetry(target.Err), phaseError("all shards failed", plan.Targets)
	}
	page, err := phases.Merge(ctx, r.parsed, []*phases.ShardResult{result}, r.account, s.node.StoredScripts)
	if err != nil {
		return dst, true, err
	} else if page.TimedOut && !*r.AllowPartial {
		return dst, true, timeExceeded()
	}
	// As on the general path, the fetch takes no slot. It may have to wait for a slow client.
	admitted = false
	s.admission.leave()
	if len(page.Hits(0)) > 0 {
		defer opened.endFetch(ctx, opened.Copy.Meters.Fetches.Begin(), &r.Input, r.parsed)
	}
	var response []byte
	err = opened.Copy.Read(func() (err error) {
		envelope := phases.Envelope{Start: r.Input.Now, Shards: loneShardSucceeded, Lone: &opened.Shard, Output: r.Output}
		response, err = page.AppendJSON(ctx, dst, envelope)
		return err
	})
	if err != nil {
		return dst, r.Output.Started() || !shard.IsRetryable(err), err
	}
	return response, true, nil
}

// CheckBody refuses the body of a scroll that could not be read.
func CheckBody(body []byte) error {
	_, err := searchrequest.Parse(searchrequest.Input{Body: body, Params: map[string]string{"scroll": "1m"}, Now: time.Now()})
	return err
}
