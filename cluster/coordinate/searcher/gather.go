package searcher

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/phases"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// freeTimeout bounds the wait for a node to drop contexts, which expire anyway.
const freeTimeout = 10 * time.Second

// gather is the coordinator's side of one page of a search.
//
// targets, progress and pinned have one element for each shard, in the same order. Within
// a phase, one goroutine for each node writes the elements of that node's shards and no
// others. A phase ends only when all have returned, so no lock is needed. A shard whose
// progress has a Context holds a reader on its node, until a fetch or free releases it.
type gather struct {
	service  *Service
	request  *Request
	targets  []coordinate.Target
	progress []shardProgress // of each target
	pinned   []uint64        // the context of each target, in a point in time
	ranker   *phases.Ranker  // nil unless several shards make rankings
	page     *phases.Page
	pageHits int  // of all shards
	lostCopy bool // a copy that held a context became unreachable
}

// shardProgress is what one shard has contributed so far.
type shardProgress struct {
	shardReply
	input *searchrequest.Input
}

// firstPage runs a search on the copies of a plan or, if that is nil, on the pinned ones.
func (g *gather) firstPage(ctx context.Context, plan *coordinate.Plan) error {
	r := g.request
	message := queryRequest{Step: queryOnly, KeepAlive: r.KeepAlive}
	switch {
	case len(g.targets) == 1:
		message.Step, message.MaxBytes, message.PreFilter = queryAndFetch, g.batchBytes(), g.preFilters()
		g.start(ctx, plan, message)
	case r.DFS || r.parsed.Rankings != nil:
		if err := g.queryInRounds(ctx, plan); err != nil {
			return err
		}
	default:
		message.PreFilter = g.preFilters()
		g.start(ctx, plan, message)
	}
	if err := g.mergeAndFetch(ctx, message.Step != queryAndFetch); err != nil {
		return err
	}
	return g.expand(ctx)
}

// queryInRounds runs the query phase after the steps that need an answer from every shard: the
// statistics and the rankings. The first step opens the contexts, so all see the same readers.
func (g *gather) queryInRounds(ctx context.Context, plan *coordinate.Plan) error {
	r, started := g.request, false
	var statistics *search.Statistics
	send := func(message queryRequest) {
		message.KeepAlive, message.Statistics = r.KeepAlive, statistics
		if started {
			g.eachContextNode(func(node string, positions []int) { g.query(ctx, node, positions, message) })
		} else {
			g.start(ctx, plan, message)
		}
		started = true
	}
	if r.DFS || r.parsed.GlobalScores {
		send(queryRequest{Step: collectStatistics})
		statistics = g.sumStatistics()
	}
	if r.parsed.Rankings != nil {
		g.ranker = phases.NewRanker(r.parsed)
	}
	for round := range r.parsed.Rounds() {
		send(queryRequest{Step: rank, Round: round})
		if err := cmp.Or(g.checkFailures(), g.ranker.Merge(round, g.results())); err != nil {
			return err
		}
	}
	send(queryRequest{Step: queryOnly})
	return nil
}

// preFilters reports whether shards first check that they can match, and are counted as
// skipped if not. The thresholds are the documented defaults of pre_filter_shard_size.
func (g *gather) preFilters() bool {
	threshold := 128
	if g.request.parsed.SortsFirstBy() != "" {
		threshold = 1
	}
	return len(g.targets) > cmp.Or(g.request.PreFilter, threshold)
}

// start sends the first step to every shard, together with the request itself.
func (g *gather) start(ctx context.Context, plan *coordinate.Plan, message queryRequest) {
	r := g.request
	message.Input, message.Documents, message.parsed = &r.Input, r.documents, r.parsed
	if plan != nil {
		plan.Scatter(ctx, func(node string, positions []int) {
			message := message
			message.StateVersion = plan.State.Version
			g.query(ctx, node, positions, message)
		})
		return
	}
	all := make([]int, len(g.targets))
	for i := range all {
		all[i] = i
	}
	coordinate.ByNode(all, func(i int) string { return g.targets[i].Node }, func(node string, positions []int) {
		message := message
		message.KeepAlive = r.parsed.PointInTime.KeepAlive
		g.query(ctx, node, positions, message)
	})
}

func (g *gather) sumStatistics() (sum *search.Statistics) {
	for _, p := range g.progress {
		if sum == nil {
			sum = p.Statistics
		} else if p.Statistics != nil {
			sum.Add(p.Statistics)
		}
	}
	return sum
}

// eachContextNode calls send for each node whose shards hold a context and have not failed.
func (g *gather) eachContextNode(send func(node string, positions []int)) {
	var withContext []int
	for i := range g.progress {
		if g.progress[i].Context != 0 && g.targets[i].Err == nil {
			withContext = append(withContext, i)
		}
	}
	coordinate.ByNode(withContext, func(i int) string { return g.targets[i].Node }, send)
	g.lostCopy = g.lostCopy || slices.ContainsFunc(withContext, func(i int) bool { return shard.IsRetryable(g.targets[i].Err) })
}

func (g *gather) query(ctx context.Context, node string, positions []int, message queryRequest) {
	message.local, message.account = node == g.service.node.Self.ID, g.request.account
	message.Shards = make([]shardRef, len(positions))
	for i, at := range positions {
		ref := &message.Shards[i]
		ref.ID, ref.Context = g.targets[at].ID, g.progress[at].Context
		if ref.Context == 0 {
			ref.Resolved = g.request.byIndex[ref.ID.Index]
		}
		if g.ranker != nil {
			ref.Ranked = g.ranker.ListsOf(at)
		}
		if g.pinned != nil {
			ref.Pinned, ref.Resolved.Ordinal = g.pinned[at], at
		}
	}
	opens := message.Input != nil
	if opens && !message.local {
		message.RequestID = max(rand.Uint64(), 1)
	}
	reply, err := queryAction.Call(ctx, g.service.node.Transport, node, &message)
	if err != nil && message.RequestID != 0 {
		go g.service.abandon(context.WithoutCancel(ctx), node, message.RequestID)
	}
	var unusable []heldContext
	for i, at := range positions {
		g.targets[at].Err = err
		if err != nil {
			continue
		}
		p := &g.progress[at]
		*p = shardProgress{shardReply: reply.Shards[i], input: reply.Input}
		g.targets[at].Err = p.decode(g.request.account)
		if opens && g.targets[at].Err != nil && p.Context != 0 { // another copy may be asked in its place
			unusable = append(unusable, heldContext{Node: node, Context: p.Context})
			p.Context = 0
		}
	}
	if unusable != nil {
		go g.service.free(context.WithoutCancel(ctx), unusable)
	}
}

// abandon frees what a request may have opened on a node whose answer did not arrive.
func (s *Service) abandon(ctx context.Context, node string, requestID uint64) {
	ctx, cancel := context.WithTimeout(ctx, freeTimeout)
	defer cancel()
	_, _ = abandonAction.Call(ctx, s.node.Transport, node, &abandonRequest{RequestID: requestID}) // failing that, they expire
}

func (g *gather) mergeAndFetch(ctx context.Context, fetch bool) (err error) {
	if err := g.checkFailures(); err != nil {
		return err
	}
	if g.page, err = phases.Merge(ctx, g.request.parsed, g.results(), g.request.account, g.service.node.StoredScripts); err != nil {
		return err
	}
	g.page.TimedOut = g.page.TimedOut || g.ranker != nil && g.ranker.TimedOut
	if g.page.TimedOut && !*g.request.AllowPartial {
		return timeExceeded()
	}
	for i := range g.progress {
		g.pageHits += len(g.page.Hits(i))
	}
	if fetch {
		if err := g.fetchFirstBatches(ctx); err != nil {
			return err
		}
	}
	for i := range g.progress {
		if g.targets[i].Err == nil && len(g.progress[i].docs) > 0 {
			g.page.SetFetched(i, g.progress[i].docs)
			g.page.SetFetchTime(i, g.progress[i].FetchTime)
		}
	}
	return g.checkFailures()
}

// results returns what each shard gave in the last step, or nil for one that has failed.
func (g *gather) results() []*phases.ShardResult {
	results := make([]*phases.ShardResult, len(g.progress))
	for i := range results {
		if g.targets[i].Err == nil {
			results[i] = g.progress[i].result
		}
	}
	return results
}

func (g *gather) shards() (shards coordinate.Shards) {
	for i := range g.targets {
		shards.Count(&g.targets[i])
	}
	return shards
}

// checkFailures fails the search if too many of its shards have failed.
func (g *gather) checkFailures() error {
	switch shards := g.shards(); {
	case len(shards.Failures) == 0:
		return nil
	case shards.Successful == 0:
		return phaseError("all shards failed", shards.DistinctFailures())
	case !*g.request.AllowPartial:
		return phaseError("Partial shards failure", shards.DistinctFailures())
	default:
		return nil
	}
}

func (g *gather) appendPage(ctx context.Context, dst []byte, scrollID string) ([]byte, error) {
	shards := g.shards()
	shards.Skipped = g.page.Skipped
	if shards.Total == 0 {
		g.page.MaxScore = 0 // as Elasticsearch has it
	}
	envelope := phases.Envelope{Start: g.request.Input.Now, Shards: shards.AppendJSON(nil, true), ScrollID: scrollID}
	envelope.Output = g.request.Output
	envelope.FetchMore = func(at int, remaining []search.Hit) ([][]byte, error) { return g.fetchMore(ctx, at, remaining) }
	held := memory.Account{Pool: &g.service.node.Memory.Requests, Label: "hits"}
	defer held.ReleaseAll()
	if err := held.Ensure(g.fetchedBytes()); err != nil { // Later batches take the place of these.
		return dst, err
	}
	dst, err := g.page.AppendJSON(ctx, dst, envelope)
	for i := range g.progress {
		g.progress[i].dropDocs()
	}
	return dst, err
}

// free ends the contexts that are still held, without making the client wait.
func (g *gather) free(ctx context.Context) {
	var held []heldContext
	for i, p := range g.progress {
		if p.Context != 0 {
			held = append(held, heldContext{Node: g.targets[i].Node, Context: p.Context})
		}
	}
	if len(held) > 0 {
		go g.service.free(context.WithoutCancel(ctx), held)
	}
}

// phaseError returns the error of a search whose shards failed. It has the status of the
// first failure, unless another failure is the server's fault.
func phaseError(reason string, failures []coordinate.Target) error {
	first := coordinate.WireError(failures[0].Err)
	err := compat.Errorf(first.Status, "search_phase_execution_exception", "%s", reason).With("phase", "query").
		WithJSON("grouped", []byte("true")).WithJSON("failed_shards", coordinate.AppendFailures(nil, failures)).CausedBy(first)
	for _, failure := range failures {
		cause := coordinate.WireError(failure.Err)
		err.Roots = append(err.Roots, cause.RootCauses()...)
		if cause.Status >= http.StatusInternalServerError {
			err.Status = cause.Status
		}
	}
	return err
}

func timeExceeded() error {
	return compat.Errorf(http.StatusGatewayTimeout, "search_timeout_exception", "Time exceeded")
}
