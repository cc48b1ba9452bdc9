package shard

import (
	"context"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

var drainAction = transport.NewAction[drainRequest, transport.None]("shard/drain")

type drainRequest struct {
	Shard        state.ShardID
	StateVersion uint64 // the version of a state in which the index takes no writes
}

// Drain returns once the writes that began before an index was closed or blocked
// have ended, and the primary has committed them.
func (s *Service) Drain(ctx context.Context, id state.ShardID) error {
	return s.withPrimary(ctx, id, func(st *state.State, node string) error {
		_, err := drainAction.Call(ctx, s.transport, node, &drainRequest{id, st.Version})
		return err
	})
}

// withPrimary runs call with the node of a shard's primary, and retries while the primary is absent
// or changing.
func (s *Service) withPrimary(ctx context.Context, id state.ShardID, call func(st *state.State, node string) error) error {
	for {
		st, err := s.master.Await(ctx, func(st *state.State) bool { return st.Shard(id) == nil || st.Shard(id).HasActive(1) })
		if err != nil || ctx.Err() != nil {
			return unavailable(id, "the primary is not active")
		}
		if st.Shard(id) == nil {
			return compat.IndexNotFound(id.Index)
		}
		if err := call(st, st.Shard(id).Primary().Node); !IsRetryable(err) {
			return err
		}
		sleep(ctx, retryInterval)
	}
}

func (s *Service) handleDrain(ctx context.Context, request *drainRequest) (*transport.None, error) {
	_, err := s.drained(ctx, request)
	return nil, err
}

// readyPrimary returns this node's primary, once no operation of an earlier term can still be
// applied to it.
func (s *Service) readyPrimary(ctx context.Context, id state.ShardID, stateVersion uint64) (*Copy, *primary, error) {
	if _, err := s.master.Await(ctx, func(st *state.State) bool { return st.Version >= stateVersion }); err != nil {
		return nil, nil, err
	}
	c, err := s.Primary(ctx, id, stateVersion)
	if err != nil {
		return nil, nil, err
	}
	p := c.primary.Load()
	if p == nil {
		return nil, nil, unavailable(c.id, "the copy is not the primary")
	}
	return c, p, p.awaitReady(ctx)
}

// drained waits for the writes in progress on a blocked primary and flushes it, so that its newest
// commit holds every write that it will ever acknowledge.
func (s *Service) drained(ctx context.Context, request *drainRequest) (*Copy, error) {
	c, p, err := s.readyPrimary(ctx, request.Shard, request.StateVersion)
	if err != nil {
		return nil, err
	}
	if err := p.drain(ctx); err != nil {
		return nil, err
	}
	if c.Index().TakesWrites() {
		return nil, compat.IllegalArgument("index [%s] takes writes again", c.id.Index)
	}
	return c, c.Error(c.Engine().Flush())
}

func (p *primary) drain(ctx context.Context) error {
	count := func(change int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.draining += change
	}
	count(+1)
	defer count(-1)
	return p.await(ctx, func() bool { return p.writing == 0 || p.copy.Index().TakesWrites() })
}
