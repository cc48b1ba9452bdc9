package searcher

import (
	"cmp"
	"context"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/phases"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/parallel"
)

// searchedShard adds the request cache, the statistics and the slow log to an open shard.
type searchedShard struct{ coordinate.OpenShard }

// openShard opens this node's copy of a shard. The caller must Close it.
func (s *Service) openShard(ctx context.Context, id state.ShardID, stateVersion uint64) (searchedShard, error) {
	local, err := s.node.Shards.Readable(ctx, id, stateVersion)
	if err != nil {
		return searchedShard{}, err
	}
	opened, err := coordinate.Open(ctx, s.node, local)
	return searchedShard{OpenShard: opened}, err
}

func (s *Service) serveQuery(ctx context.Context, r *queryRequest) (_ *nodeReply, err error) {
	if r.parsed == nil && r.Input != nil {
		parsed := memory.Account{Pool: &s.node.Memory.Requests, Label: "parsed request"}
		defer parsed.ReleaseAll()
		if err := parsed.Ensure(parse.Footprint(r.Input.Body)); err != nil {
			return nil, err
		}
		if r.parsed, err = searchrequest.Parse(*r.Input); err != nil {
			return nil, err
		}
	}
	if err := s.admission.enter(ctx); err != nil {
		return nil, err
	}
	defer s.admission.leave()
	if !r.local {
		r.account = s.node.Memory.Requests.Open(resultsLabel)
		defer r.account.ReleaseAll() // the results have been encoded by then
	}
	if len(r.Shards) > 1 {
		r.threshold = new(phases.SharedThreshold)
	}
	reply, inputs := &nodeReply{Shards: make([]shardReply, len(r.Shards))}, make([]*searchrequest.Input, len(r.Shards))
	parallel.For(len(r.Shards), 1, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			var err error
			inputs[i], err = s.queryShard(ctx, r, r.Shards[i], &reply.Shards[i])
			reply.Shards[i].Err = coordinate.WireError(err)
		}
	})
	if ctx.Err() != nil && r.RequestID != 0 { // the answer will not be sent
		s.contexts.abandon(r.RequestID)
		return nil, ctx.Err()
	}
	for _, input := range inputs {
		if input != nil && r.Step == nextPage {
			reply.Input = input
		}
	}
	return reply, nil
}

// queryShard runs a step on one shard, and fills in its reply. It keeps the shard's
// context if a later step needs it, and returns the request that the context is for.
func (s *Service) queryShard(ctx context.Context, r *queryRequest, ref shardRef, a *shardReply) (*searchrequest.Input, error) {
	c, err := s.contextFor(ctx, r, ref)
	if err != nil {
		return nil, err
	}
	var keepFor time.Duration
	defer func() { a.Context = s.contexts.finish(c, keepFor) }()
	if r.KeepAlive > 0 && ref.Pinned == 0 {
		c.keepAlive = r.KeepAlive
	}
	if r.Statistics != nil {
		c.Statistics = r.Statistics
	}
	if ref.Ranked != nil {
		c.Ranked = ref.Ranked
	}
	canMatch := false
	err = c.Copy.Read(func() (err error) {
		switch r.Step {
		case collectStatistics:
			a.Statistics, err = phases.Statistics(ctx, c.request, &c.Shard)
		case rank:
			err = c.rank(ctx, r, a)
		case pinShard:
			canMatch, err = phases.CanMatch(ctx, c.request, &c.Shard)
		case explain, describe:
			err = c.inspect(ctx, r, a)
		default:
			err = c.query(ctx, r, a)
		}
		return err
	})
	switch {
	case err != nil && r.Step != nextPage: // a failure ends the context, except that a scroll's page can be retried
	case r.Step == queryAndFetch && !c.awaitsFetch(a) || canMatch:
		keepFor = c.keepAlive
	case c.request.Scroll || r.Step == collectStatistics || r.Step == rank || len(c.hits) > 0:
		keepFor = s.untilNextPhase(c)
	}
	return c.input, err
}

// contextFor resumes or opens a shard's context. On success the caller must call finish.
func (s *Service) contextFor(ctx context.Context, r *queryRequest, ref shardRef) (_ *searchContext, err error) {
	user := transport.CallerOf(ctx).User
	if err := s.contexts.checkIndex(cmp.Or(ref.Context, ref.Pinned), ref.ID.Index); err != nil {
		return nil, err
	}
	if ref.Context != 0 {
		return s.contexts.resume(ctx, ref.Context, false)
	}
	c := &searchContext{requestID: r.RequestID, input: r.Input, request: r.parsed, pinned: r.Step == pinShard, owner: user}
	if ref.Pinned == 0 {
		c.searchedShard, err = s.openShard(ctx, ref.ID, r.StateVersion)
	} else {
		c.searchedShard, err = s.contexts.borrow(ctx, ref.Pinned, r.KeepAlive)
	}
	if err != nil {
		return nil, err
	}
	if ref.Pinned != 0 {
		// A point in time keeps the filters of the aliases that it was opened through.
		ref.Resolved = withDocuments(ref.Resolved, c.Documents)
		ref.Resolved.AliasFilters = c.AliasFilters
		c.RefuseExpensive = !settings.AllowExpensiveQueries.Get(s.node.Master.Settings())
	}
	c.Resolved = withDocuments(ref.Resolved, r.Documents)
	if c.request.Scroll {
		// A scroll keeps its request, of which this node's shards share one copy.
		c.kept.Pool, c.kept.Label = &s.node.Memory.Scrolls, "scroll"
		if err := c.kept.Ensure((len(c.input.Body) + parse.Footprint(c.input.Body)) / len(r.Shards)); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, s.contexts.open(c, settings.MaxOpenScrollContexts.Get(s.node.Master.Settings()))
}

// untilNextPhase returns how long a context is kept for a coordinator that has more to ask.
func (s *Service) untilNextPhase(c *searchContext) time.Duration {
	return max(c.keepAlive, settings.DefaultKeepAlive.Get(s.node.Master.Settings()))
}

func (s *Service) serveFetch(ctx context.Context, r *fetchRequest) (*nodeReply, error) {
	accounts := make([]memory.Account, len(r.Shards))
	defer func() {
		for i := range accounts {
			accounts[i].ReleaseAll()
		}
	}()
	reply := &nodeReply{Shards: make([]shardReply, len(r.Shards))}
	parallel.For(len(r.Shards), 1, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			err := s.fetchShard(ctx, r.Shards[i], &accounts[i], &reply.Shards[i])
			reply.Shards[i].Err = coordinate.WireError(err)
		}
	})
	return reply, nil
}

func (s *Service) fetchShard(ctx context.Context, w fetchList, account *memory.Account, a *shardReply) error {
	c, err := s.contexts.resume(ctx, w.Context, false)
	if err != nil {
		return err
	}
	defer func() {
		keepFor := c.keepAlive
		if c.awaitsFetch(a) {
			keepFor = s.untilNextPhase(c)
		}
		a.Context = s.contexts.finish(c, keepFor)
	}()
	if w.Rewind {
		c.cursor, c.hits = c.pageStart, nil
		return nil
	}
	wanted, err := c.find(w)
	if err != nil {
		return err
	}
	account.Pool, account.Label, account.Committed = c.Memory, "hits", w.Committed
	return c.Copy.Read(func() error { return c.fetch(ctx, wanted, hits.Batch{MaxBytes: w.MaxBytes, Account: account}, a) })
}

func (s *Service) serveFree(ctx context.Context, r *freeRequest) (*freeResponse, error) {
	ids := r.Contexts
	if r.AllScrolls {
		ids = s.contexts.ids(true)
	}
	return &freeResponse{s.contexts.free(s.contexts.owned(transport.CallerOf(ctx).User, ids))}, nil
}

func (s *Service) serveAbandon(_ context.Context, r *abandonRequest) (*transport.None, error) {
	s.contexts.abandon(r.RequestID)
	return nil, nil
}
