package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/merge"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/vfs"
)

const (
	// maxMerges is how many merges of one shard may run or wait for the node's scheduler.
	// The second lets small merges go on beside a long one.
	maxMerges = 2
	// stallSurplus is how many segments more than its size calls for a shard may have before writes wait for merges.
	stallSurplus = 32
	// diskFullPause is how long merging stops after it has filled the disk.
	diskFullPause = 30 * time.Second
	// flushAfterMerge is the size from which a merge in an idle shard is flushed at once. The last commit keeps its sources on disk.
	flushAfterMerge = 256 << 20
	// compactFrom is the size from which a merge in the background makes a compact segment. That takes about as
	// long again as the rest of the merge, so it waits until documents are unlikely to be replaced or merged soon.
	compactFrom = 256 << 20
	// A lull is a time of lullLength in which a shard takes at most lullWrites.
	lullLength = 250 * time.Millisecond
	lullWrites = 100
)

// mergeState is which merges a shard has chosen. A segment is in at most one merge, and is busy
// from when that is chosen until it has ended, including its wait for the node's scheduler.
// running counts those merges. While it is above zero, ended is a channel that the next to end
// will close.
type mergeState struct {
	forcing sync.Mutex // one forced merge at a time

	mu       sync.Mutex // taken after publishMu, and before Engine.mu
	busy     map[*segment.Segment]bool
	running  int
	paused   bool          // no background merge starts during a forced one
	diskFull bool          // none starts for a while after one has filled the disk
	behind   bool          // merges are so far behind that writes must wait
	ended    chan struct{} // closed when a running merge ends
}

// mergeJob is a merge whose segments are marked busy and retained.
type mergeJob []merge.Source

func (job mergeJob) bytes() (sum int64) {
	for _, s := range job {
		sum += s.Segment.Size()
	}
	return sum
}

// candidates describes the segments to the merge policy. The caller holds merges.mu and Engine.mu.
func (e *Engine) candidates() []merge.Candidate {
	tombstonesAfter := e.tombstonesAfter(e.config.now().UnixMilli())
	candidates := make([]merge.Candidate, len(e.current.Leaves))
	for i, leaf := range e.current.Leaves {
		s := leaf.Segment
		candidates[i] = merge.Candidate{Bytes: s.Size(), Docs: s.DocCount(), Reclaimable: leaf.Deletes.Count(), Busy: e.merges.busy[s]}
		candidates[i].Compact = s.IsCompact()
		candidates[i].Vectors, candidates[i].VectorBytes = s.ListedVectors()
		if t := s.Tombstones(); t != nil && t.Max() > tombstonesAfter {
			candidates[i].Reclaimable -= t.Len()
		}
	}
	return candidates
}

// claim marks and retains the segments that pick chooses, and returns nil if it chooses none. The
// caller holds merges.mu.
func (e *Engine) claim(pick func([]merge.Candidate) merge.Range) (job mergeJob) {
	m := &e.merges
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.lifetime.Err() != nil {
		return nil
	}
	candidates := e.candidates()
	m.behind = merge.Surplus(candidates) > stallSurplus
	r := pick(candidates)
	if r.From == r.To {
		return nil
	}
	m.running++
	if m.busy == nil {
		m.busy, m.ended = map[*segment.Segment]bool{}, make(chan struct{})
	}
	for _, leaf := range e.current.Leaves[r.From:r.To] {
		leaf.Segment.Retain()
		m.busy[leaf.Segment], job = true, append(job, merge.Source{Segment: leaf.Segment, Deletes: leaf.Deletes})
	}
	return job
}

// startMerges starts the background merges that are due.
func (e *Engine) startMerges() {
	e.startPicked(func(candidates []merge.Candidate) merge.Range {
		if merge.PickForVectors(candidates) != (merge.Range{}) {
			e.awaitLull(e.history.MaxSeqNo)
		}
		return merge.Pick(candidates)
	})
}

func (e *Engine) awaitLull(before int64) {
	e.lullTask.set(lullLength, func() error { return e.mergeInLull(before) })
}

// mergeInLull starts a merge that would only slow a bulk load, if there have been few writes since a sequence number.
func (e *Engine) mergeInLull(before int64) error {
	e.startPicked(func(candidates []merge.Candidate) merge.Range {
		switch {
		case e.merges.running > 0: // it will look again when it ends
			return merge.Range{}
		case e.history.MaxSeqNo-before > lullWrites:
			e.awaitLull(e.history.MaxSeqNo)
			return merge.Range{}
		}
		return merge.PickForVectors(candidates)
	})
	return nil
}

// startPicked starts merges for as long as there is room, and pick chooses one. It is called with merges.mu and Engine.mu held.
func (e *Engine) startPicked(pick func([]merge.Candidate) merge.Range) {
	m := &e.merges
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		job := e.claim(func(candidates []merge.Candidate) merge.Range {
			if m.paused || m.diskFull || m.running >= maxMerges {
				return merge.Range{}
			}
			return pick(candidates)
		})
		if job == nil {
			return
		}
		go e.runMerge(job, job.bytes() >= compactFrom) //nolint:errcheck // an error fails the engine, or is tried again
	}
}

// abandonedError is the error of a merge that was given up and has left the shard unchanged, so
// the engine need not fail.
type abandonedError struct{ error }

func (e *Engine) runMerge(job mergeJob, compact bool) error {
	var abandoned abandonedError
	err := e.mutate(func() error {
		err := e.config.Merges.Run(e.lifetime, job.bytes(), func() error { return e.mergeAndPublish(job, compact) })
		if !errors.As(err, &abandoned) {
			return err
		}
		return nil
	})
	m := &e.merges
	m.mu.Lock()
	if abandoned.error != nil {
		err, m.diskFull = abandoned, true
		e.mergeRetryTask.set(diskFullPause, e.retryMerges)
	}
	for _, s := range job {
		delete(m.busy, s.Segment)
		s.Segment.Release()
	}
	close(m.ended)
	m.running, m.ended = m.running-1, make(chan struct{})
	m.mu.Unlock()
	e.startMerges()
	return err
}

func (e *Engine) retryMerges() error {
	e.merges.mu.Lock()
	e.merges.diskFull = false
	e.merges.mu.Unlock()
	e.startMerges()
	return nil
}

func (e *Engine) mergeAndPublish(job mergeJob, compact bool) (err error) {
	defer e.end(e.begin(&e.counters.merges))
	e.counters.merging.add(job, +1)
	defer e.counters.merging.add(job, -1)
	defer e.counters.merged.add(job, +1)
	m := merge.New(job, e.tombstonesAfter(e.config.now().UnixMilli()), e.config.storage(e.settings.Load(), compact))
	var merged *segment.Segment
	if m.DocCount() > 0 {
		working := memory.Account{Pool: e.config.Merges.Memory}
		working.Charge(m.WorkingBytes())
		defer working.ReleaseAll()
		path := e.store.newSegment()
		if err := m.Write(e.lifetime, vfs.WithoutRetry(e.config.FS), path); vfs.IsDiskFull(err) {
			return cmp.Or[error](e.store.release(path), abandonedError{err})
		} else if err != nil {
			return errors.Join(err, e.store.release(path))
		}
		if merged, err = e.openSegment(path); err != nil {
			return err
		}
		defer merged.Release()
	}
	e.replace(job, m, merged)
	for _, s := range job {
		err = errors.Join(err, e.store.release(s.Segment.Path()))
	}
	e.ageFlushTask.set(maxCommitAge, e.flushByAge)
	if job.bytes() >= flushAfterMerge && !e.hasBuffer() {
		e.flushTask.set(0, e.flushByAge)
	}
	return err
}

func (e *Engine) hasBuffer() bool {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.active != nil || e.frozen != nil
}

// replace swaps a job's segments for the merged one, which is nil if it is empty,
// and carries over what was deleted in the meantime.
func (e *Engine) replace(job mergeJob, m *merge.Merge, merged *segment.Segment) {
	e.publishMu.Lock()
	defer e.publishMu.Unlock()
	leaves, history := slices.Clone(e.current.Leaves), e.current.history
	from := slices.IndexFunc(leaves, func(leaf search.Leaf) bool { return leaf.Segment == job[0].Segment })
	var replacement []search.Leaf
	if merged != nil {
		deletes := make([]*segment.Deletes, len(job))
		for i := range job {
			deletes[i] = leaves[from+i].Deletes
		}
		replacement = append(replacement, search.Leaf{Segment: merged, Deletes: m.Deletes(deletes)})
	}
	next := newSegmentSet(slices.Replace(leaves, from, from+len(job), replacement...), history)
	e.publish(next)
	// Searches switch at once, unless that would show them writes before a refresh.
	e.searchable.show(next, func(shown *segmentSet) bool { return shown.history.MaxSeqNo == history.MaxSeqNo })
}

// awaitMerges holds a writer back while merging has fallen behind.
func (e *Engine) awaitMerges() {
	m := &e.merges
	m.mu.Lock()
	stalled, ended := m.behind && m.running > 0 && !m.paused, m.ended
	m.mu.Unlock()
	if stalled {
		defer e.end(e.begin(&e.counters.stalls))
		<-ended
	}
}

// MergeOptions says what ForceMerge aims at. With neither, it does the merges
// that are due anyway.
type MergeOptions struct {
	MaxSegments int
	OnlyDeletes bool
}

// ForceMerge returns once its merges have ended. They make compact segments. It does not flush. If ctx ends, the merge under
// way is still completed.
func (e *Engine) ForceMerge(ctx context.Context, options MergeOptions) error {
	e.merges.forcing.Lock()
	defer e.merges.forcing.Unlock()
	if err := e.mutate(e.spill); err != nil {
		return err
	}
	e.pauseMerges()
	defer e.resumeMerges()
	for ctx.Err() == nil {
		e.merges.mu.Lock()
		job := e.claim(options.pick)
		e.merges.mu.Unlock()
		if job == nil {
			return context.Cause(e.lifetime)
		}
		// One merge is enough to reach MaxSegments. Repeating it would never end while writes add segments.
		if err := e.runMerge(job, true); err != nil || options.MaxSegments > 0 {
			return err
		}
	}
	return context.Cause(ctx)
}

func (o MergeOptions) pick(candidates []merge.Candidate) merge.Range {
	switch {
	case o.MaxSegments > 0:
		return merge.PickForced(candidates, o.MaxSegments)
	case o.OnlyDeletes:
		return merge.PickDeletes(candidates)
	}
	return merge.Pick(candidates)
}

// pauseMerges returns once no background merge runs.
func (e *Engine) pauseMerges() {
	m := &e.merges
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.paused = true; m.running > 0; {
		ended := m.ended
		m.mu.Unlock()
		<-ended
		m.mu.Lock()
	}
}

func (e *Engine) resumeMerges() {
	e.merges.mu.Lock()
	e.merges.paused = false
	e.merges.mu.Unlock()
	e.startMerges()
}
