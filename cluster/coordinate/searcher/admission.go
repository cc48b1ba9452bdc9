package searcher

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/taut-search/taut/cluster/meter"
	"github.com/taut-search/taut/compat"
)

// searchesPerCore leaves room for cheap searches beside a few slow ones.
const searchesPerCore = 8

// admission bounds the searches that run on a node at once, and so their memory.
// A search holds a slot in running from enter until leave. It must not wait for another
// search meanwhile, or all slots could be held by searches that wait for each other.
type admission struct {
	running                     chan struct{}
	maxQueued                   int64
	queued, rejected, completed atomic.Int64
}

func newAdmission(maxQueued int) *admission {
	return &admission{running: make(chan struct{}, searchesPerCore*runtime.GOMAXPROCS(0)), maxQueued: int64(maxQueued)}
}

func (a *admission) enter(ctx context.Context) error {
	select {
	case a.running <- struct{}{}:
		return nil
	default:
	}
	defer a.queued.Add(-1)
	if a.queued.Add(1) > a.maxQueued {
		a.rejected.Add(1)
		return compat.Rejected("rejected execution of a search: [%d] are already waiting on this node", a.maxQueued)
	}
	select {
	case a.running <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// isFull reports whether enter would refuse. Asking does not count as a rejection in the statistics.
func (a *admission) isFull() bool {
	return len(a.running) == cap(a.running) && a.queued.Load() >= a.maxQueued
}

func (a *admission) leave() {
	a.completed.Add(1)
	<-a.running
}

func (a *admission) load() meter.Pool {
	return meter.Pool{
		Size: int64(cap(a.running)), QueueSize: a.maxQueued,
		Active: int64(len(a.running)), Queued: a.queued.Load(), Rejected: a.rejected.Load(), Completed: a.completed.Load(),
	}
}
