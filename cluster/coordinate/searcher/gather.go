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
	"github.com/taut-search/taut/engine/search"
)

// freeTimeout bounds the wait for a node to drop contexts, which expire anyway.
const freeTimeout = 10 * time.Second

// gather is the coordinator's side of one page of a search.
type gather struct {
	service  *Service
	request  *Request
	targets  []coordinate.Target
	parts    []part   // of each target
	pinned   []uint64 // the context of each target, in a point in time
	page     *phases.Page
	lostCopy bool // a copy that held a context became unreachable
}

// part is what one shard has contributed so far.
type part struct {
	answer
	input *searchrequest.Input
}

// firstPage runs a search on the copies of a plan or, if that is nil, on the pinned ones.
func (g *gather) firstPage(ctx context.Context, plan *coordinate.Plan) error {
	r := g.request
	ask := queryRequest{Step: queryOnly, KeepAlive: r.KeepAlive, PreFilter: g.preFilters()}
	if len(g.targets) == 1 {
		ask.Step = queryAndFetch
	} else if r.DFS {
		ask.Step = collectStatistics
	}
	g.start(ctx, plan, ask)
	if ask.Step == collectStatistics {
		ask := queryRequest{Step: queryOnly, KeepAlive: r.KeepAlive, Statistics: g.sumStatistics()}
		g.eachHolder(func(node string, positions []int) { g.query(ctx, node, positions, ask) })
	}
	if err := g.mergeAndFetch(ctx, ask.Step != queryAndFetch); err != nil {
		return err
	}
	return g.expand(ctx)
}

// preFilters reports whether shards are asked if they can match, as Elasticsearch would.
// Those that cannot do next to no work either way.
func (g *gather) preFilters() bool {
	threshold := 128
	if g.request.parsed.SortsFirstBy() != "" {
		threshold = 1
	}
	return len(g.targets) > cmp.Or(g.request.PreFilter, threshold)
}

// start sends the request itself, with the first step.
func (g *gather) start(ctx context.Context, plan *coordinate.Plan, ask queryRequest) {
	r := g.request
	ask.Input, ask.Documents, ask.parsed = &r.Input, r.documents, r.parsed
	if plan != nil {
		plan.Scatter(ctx, func(node string, positions []int) {
			ask := ask
			ask.StateVersion = plan.State.Version
			g.query(ctx, node, positions, ask)
		})
		return
	}
	all := make([]int, len(g.targets))
	for i := range all {
		all[i] = i
	}
	coordinate.ByNode(all, func(i int) string { return g.targets[i].Node }, func(node string, positions []int) {
		ask := ask
		ask.KeepAlive = r.parsed.PointInTime.KeepAlive
		g.query(ctx, node, positions, ask)
	})
}

func (g *gather) sumStatistics() (sum *search.Statistics) {
	for _, p := range g.parts {
		if sum == nil {
			sum = p.Statistics
		} else if p.Statistics != nil {
			sum.Add(p.Statistics)
		}
	}
	return sum
}

// eachHolder calls ask for each node whose shards hold a context and have not failed.
func (g *gather) eachHolder(ask func(node string, positions []int)) {
	var holders []int
	for i := range g.parts {
		if g.parts[i].Context != 0 && g.targets[i].Err == nil {
			holders = append(holders, i)
		}
	}
	coordinate.ByNode(holders, func(i int) string { return g.targets[i].Node }, ask)
	g.lostCopy = g.lostCopy || slices.ContainsFunc(holders, func(i int) bool { return shard.IsRetryable(g.targets[i].Err) })
}

func (g *gather) query(ctx context.Context, node string, positions []int, ask queryRequest) {
	ask.local, ask.account = node == g.service.node.Self.ID, g.request.account
	ask.Shards = make([]shardRef, len(positions))
	for i, at := range positions {
		ref := &ask.Shards[i]
		ref.ID, ref.Context = g.targets[at].ID, g.parts[at].Context
		if ref.Context == 0 {
			ref.View = g.request.views[ref.ID.Index]
		}
		if g.pinned != nil {
			ref.Pinned, ref.View.Ordinal = g.pinned[at], at
		}
	}
	opens := ask.Input != nil
	if opens && !ask.local {
		ask.Ticket = max(rand.Uint64(), 1)
	}
	reply, err := queryAction.Call(ctx, g.service.node.Transport, node, &ask)
	if err != nil && ask.Ticket != 0 {
		go g.service.abandon(context.WithoutCancel(ctx), node, ask.Ticket)
	}
	var unusable []heldContext
	for i, at := range positions {
		g.targets[at].Err = err
		if err != nil {
			continue
		}
		p := &g.parts[at]
		*p = part{answer: reply.Shards[i], input: reply.Input}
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
func (s *Service) abandon(ctx context.Context, node string, ticket uint64) {
	ctx, cancel := context.WithTimeout(ctx, freeTimeout)
	defer cancel()
	_, _ = abandonAction.Call(ctx, s.node.Transport, node, &abandonRequest{Ticket: ticket}) // failing that, they expire
}

func (g *gather) mergeAndFetch(ctx context.Context, fetch bool) (err error) {
	if err := g.verdict(); err != nil {
		return err
	}
	results := make([]*phases.ShardResult, len(g.parts))
	for i := range results {
		if g.targets[i].Err == nil {
			results[i] = g.parts[i].result
		}
	}
	if g.page, err = phases.Merge(ctx, g.request.parsed, results, g.request.account, g.service.storedScript); err != nil {
		return err
	} else if g.page.TimedOut && !*g.request.AllowPartial {
		return timeExceeded()
	}
	if fetch {
		g.eachHolder(func(node string, positions []int) { g.fetch(ctx, node, positions) })
	}
	for i := range g.parts {
		if g.targets[i].Err == nil && len(g.parts[i].docs) > 0 {
			g.page.SetFetched(i, g.parts[i].docs)
			g.page.SetFetchTime(i, g.parts[i].FetchTime)
		}
	}
	return g.verdict()
}

// fetch also goes to shards without winners, which ends their contexts.
func (g *gather) fetch(ctx context.Context, node string, positions []int) {
	ask := fetchRequest{Shards: make([]winners, len(positions))}
	for i, at := range positions {
		hits := g.page.Hits(at)
		ask.Shards[i] = (winners{Context: g.parts[at].Context, Count: len(hits)})
		if len(hits) > 0 {
			ask.Shards[i].FirstDoc = hits[0].Doc
		}
		for j := 0; j < len(hits) && g.request.parsed.Collapse != nil; j++ {
			ask.Shards[i].Docs = append(ask.Shards[i].Docs, hits[j].Doc)
		}
	}
	reply, err := fetchAction.Call(ctx, g.service.node.Transport, node, &ask)
	for i, at := range positions {
		g.targets[at].Err = err
		if err == nil {
			g.parts[at].answer = reply.Shards[i]
			g.targets[at].Err = reply.Shards[i].decode(nil)
		}
	}
}

func (g *gather) shards() (shards coordinate.Shards) {
	for i := range g.targets {
		shards.Count(&g.targets[i])
	}
	return shards
}

// verdict fails the search if too many of its shards have failed.
func (g *gather) verdict() error {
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
	return g.page.AppendJSON(ctx, dst, phases.Envelope{Start: g.request.Input.Now, Shards: shards.AppendJSON(nil, true), ScrollID: scrollID})
}

// free ends the contexts that are still held, without making the client wait.
func (g *gather) free(ctx context.Context) {
	var held []heldContext
	for i, p := range g.parts {
		if p.Context != 0 {
			held = append(held, heldContext{Node: g.targets[i].Node, Context: p.Context})
		}
	}
	if len(held) > 0 {
		go g.service.free(context.WithoutCancel(ctx), held)
	}
}

// phaseError takes the status of its first failure, unless another is the server's fault.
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
