package shard

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/engine"
)

// A translog can be far larger than the segments that replace it, and a small disk
// fills long before any reaches its flush threshold. So copies also flush whenever
// their translogs together are large beside the free space.
const (
	// Uncommitted translogs may take up to the free space divided by translogShare.
	translogShare = 4
	// diskFlushInterval is how often that is checked under writes, unless the free space falls fast.
	diskFlushInterval = time.Second
	// diskFlushTimeout bounds how long writes wait for the flushes on a disk that is nearly full.
	diskFlushTimeout = 5 * time.Second
)

// diskFlusher tracks the flushes that free disk space. At most one round runs at a time, in its own
// goroutine. mu guards running, started and free.
type diskFlusher struct {
	// translogTooLarge is set if the disk has no room to keep translog for an absent replica.
	translogTooLarge atomic.Bool

	mu      sync.Mutex
	running chan struct{} // closed when the round under way ends; nil if there is none
	started time.Time     // when the last round began
	free    int64         // the free bytes when that round started or ended
}

// FlushForDiskSpace starts flushing copies if their translogs are too large for the free space. It
// does not wait.
func (s *Service) FlushForDiskSpace() { s.startDiskFlush() }

// awaitDiskFlush is FlushForDiskSpace for a write. On a nearly full disk it waits for the flushes,
// so that writes cannot fill the disk faster than flushes free it.
func (s *Service) awaitDiskFlush() {
	if ended, deadline := s.startDiskFlush(); ended != nil {
		select {
		case <-ended:
		case <-time.After(time.Until(deadline)):
		}
	}
}

// startDiskFlush starts a round of flushes if one is due. If writes should wait for the round, it
// returns a channel that closes when the round ends, and a deadline for the wait.
func (s *Service) startDiskFlush() (ended <-chan struct{}, deadline time.Time) {
	free, reserve := s.disk.get()
	isTight := free < 3*reserve
	r := &s.flusher
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running == nil && (time.Since(r.started) >= diskFlushInterval || free < r.free-r.free/8) {
		running := make(chan struct{})
		r.running = running
		r.started = time.Now()
		r.free = free
		go func() {
			s.flushLargest(free)
			s.disk.invalidate()
			freed, _ := s.disk.get()
			r.mu.Lock()
			defer r.mu.Unlock()
			r.running, r.free = nil, freed
			close(running)
		}()
	}
	if !isTight {
		return nil, time.Time{}
	}
	return r.running, r.started.Add(diskFlushTimeout)
}

// flushLargest flushes the copies with the most translog until the rest is within its share.
func (s *Service) flushLargest(free int64) {
	type candidate struct {
		copy  *Copy
		stats engine.Stats
	}
	var candidates []candidate
	var uncommitted, kept int64
	for _, c := range s.Copies() {
		stats := c.Engine().Stats()
		kept += stats.TranslogBytes
		if stats.UncommittedOps > 0 {
			uncommitted += stats.UncommittedBytes
			candidates = append(candidates, candidate{copy: c, stats: stats})
		}
	}
	s.flusher.translogTooLarge.Store(kept > free)
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.stats.UncommittedBytes, a.stats.UncommittedBytes) })
	for _, c := range candidates {
		if uncommitted <= free/translogShare {
			return
		}
		// A flush writes a segment before it frees translog. Without space for that, a replica
		// would fail and a primary would block.
		if free < minFreeBytes && free <= c.stats.BufferBytes {
			continue
		}
		uncommitted -= c.stats.UncommittedBytes
		c.copy.flushAndTrim()
	}
}

// flushAndTrim flushes the copy and drops the translog that is no longer needed. It ignores errors,
// which mean that the copy has closed or failed.
func (c *Copy) flushAndTrim() {
	e := c.Engine()
	_ = e.Flush()
	if p := c.primary.Load(); p != nil {
		p.advanceCheckpoint()
		_ = e.Trim()
	}
}
