package engine

import (
	"sync/atomic"
	"time"
)

// Stats describes an engine now, and what it has done since it was opened.
type Stats struct {
	Docs, DeletedDocs int64 // in segments; tombstones are neither
	Segments          int
	StoreBytes        int64 // of the segments in use
	BufferBytes       int64

	Indexed, Deleted int64
	// Indexing counts batches. Stalls counts those that waited for merges.
	Indexing, Stalls, Refreshes, Flushes, Merges Activity

	TranslogOps, TranslogBytes       int64
	UncommittedOps, UncommittedBytes int64
}

// Activity is how often something ran, and for how long in all.
type Activity struct {
	Count int64
	Time  time.Duration
}

type counters struct {
	indexed, deleted                             atomic.Int64
	indexing, stalls, refreshes, flushes, merges stopwatch
}

func (c *counters) countOp(op *Op) {
	if op.Delete {
		c.deleted.Add(1)
	} else {
		c.indexed.Add(1)
	}
}

type stopwatch struct{ count, nanoseconds atomic.Int64 }

func (s *stopwatch) since(start time.Time, now func() time.Time) {
	s.count.Add(1)
	s.nanoseconds.Add(int64(now().Sub(start)))
}

func (s *stopwatch) read() Activity {
	return Activity{s.count.Load(), time.Duration(s.nanoseconds.Load())}
}

// Stats returns the present figures.
func (e *Engine) Stats() Stats {
	c, committed := &e.counters, e.store.committed.Load()
	e.store.mu.Lock()
	oldest := e.store.commits[0].seqNo()
	e.store.mu.Unlock()
	stats := Stats{
		BufferBytes: int64(e.config.Budget.of(e)), Indexed: c.indexed.Load(), Deleted: c.deleted.Load(),
		Indexing: c.indexing.read(), Stalls: c.stalls.read(), Refreshes: c.refreshes.read(), Flushes: c.flushes.read(), Merges: c.merges.read(),
		TranslogBytes: e.log.Size(oldest + 1), UncommittedBytes: e.log.Size(committed + 1),
	}
	e.mu.RLock()
	defer e.mu.RUnlock()
	stats.TranslogOps, stats.UncommittedOps = e.history.MaxSeqNo-oldest, e.history.MaxSeqNo-committed
	stats.Docs, stats.Segments = int64(e.current.LiveDocs()), len(e.current.Leaves)
	for _, leaf := range e.current.Leaves {
		stats.StoreBytes += leaf.Segment.Size()
		stats.DeletedDocs += int64(leaf.Deletes.Count())
		if t := leaf.Segment.Tombstones(); t != nil {
			stats.DeletedDocs -= int64(t.Len())
		}
	}
	return stats
}
