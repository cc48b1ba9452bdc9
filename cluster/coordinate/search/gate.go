package search

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/taut-search/taut/cluster/meter"
	"github.com/taut-search/taut/compat"
)

const (
	// searchesPerCore leaves room for cheap searches beside a few slow ones.
	searchesPerCore = 8
	// maxQueued is the length of Elasticsearch's search queue.
	maxQueued = 1000
)

// gate bounds the searches that run on a node at once, and so their memory.
type gate struct {
	running                     chan struct{}
	queued, rejected, completed atomic.Int64
}

func newGate() *gate {
	return &gate{running: make(chan struct{}, searchesPerCore*runtime.GOMAXPROCS(0))}
}

func (g *gate) enter(ctx context.Context) error {
	select {
	case g.running <- struct{}{}:
		return nil
	default:
	}
	defer g.queued.Add(-1)
	if g.queued.Add(1) > maxQueued {
		g.rejected.Add(1)
		return compat.Rejected("rejected execution of a search: [%d] are already waiting on this node", maxQueued)
	}
	select {
	case g.running <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *gate) leave() {
	g.completed.Add(1)
	<-g.running
}

func (g *gate) load() meter.Pool {
	return meter.Pool{
		Size: int64(cap(g.running)), QueueSize: maxQueued,
		Active: int64(len(g.running)), Queued: g.queued.Load(), Rejected: g.rejected.Load(), Completed: g.completed.Load(),
	}
}
