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

// gate bounds the searches that run on a node at once, and so their memory.
type gate struct {
	running                     chan struct{}
	maxQueued                   int64
	queued, rejected, completed atomic.Int64
}

func newGate(maxQueued int) *gate {
	return &gate{running: make(chan struct{}, searchesPerCore*runtime.GOMAXPROCS(0)), maxQueued: int64(maxQueued)}
}

func (g *gate) enter(ctx context.Context) error {
	select {
	case g.running <- struct{}{}:
		return nil
	default:
	}
	defer g.queued.Add(-1)
	if g.queued.Add(1) > g.maxQueued {
		g.rejected.Add(1)
		return compat.Rejected("rejected execution of a search: [%d] are already waiting on this node", g.maxQueued)
	}
	select {
	case g.running <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// isFull lets a caller that has another way find out without counting as refused.
func (g *gate) isFull() bool {
	return len(g.running) == cap(g.running) && g.queued.Load() >= g.maxQueued
}

func (g *gate) leave() {
	g.completed.Add(1)
	<-g.running
}

func (g *gate) load() meter.Pool {
	return meter.Pool{
		Size: int64(cap(g.running)), QueueSize: g.maxQueued,
		Active: int64(len(g.running)), Queued: g.queued.Load(), Rejected: g.rejected.Load(), Completed: g.completed.Load(),
	}
}
