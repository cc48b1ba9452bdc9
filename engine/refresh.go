package engine

import (
	"slices"

	"github.com/taut-search/taut/engine/buffer"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// Refresh makes every write so far searchable. It syncs nothing.
func (e *Engine) Refresh() error {
	return e.mutate(func() error {
		defer e.end(e.begin(&e.counters.refreshes))
		if err := e.spill(); err != nil {
			return err
		}
		e.publishMu.Lock()
		defer e.publishMu.Unlock()
		e.searchable.show(e.current, always)
		return nil
	})
}

// spill writes the buffer as a segment, which searches do not see yet.
func (e *Engine) spill() error {
	e.spillMu.Lock()
	defer e.spillMu.Unlock()
	return e.spillAnd(func() error { return nil })
}

// spillAnd is spill, and calls atCut after the last write of the buffer and before the next write.
// The caller holds spillMu.
func (e *Engine) spillAnd(atCut func() error) error {
	// The engine must fail before spillMu is released, or a later buffer could be written after one that was lost.
	return e.mutate(func() error { return e.writeBuffer(atCut) })
}

func (e *Engine) writeBuffer(atCut func() error) error {
	frozen, history, err := e.freeze(atCut)
	if frozen == nil || err != nil {
		return err
	}
	path := e.store.newSegment()
	tombstones, err := frozen.Write(e.config.FS, path)
	if err != nil {
		return err
	}
	written, err := e.openSegment(path)
	if err != nil {
		return err
	}
	defer written.Release()
	e.publishSpill(search.Leaf{Segment: written, Deletes: segment.NewDocSet(tombstones)}, frozen.Replaced(), history)
	frozen.Free()
	e.config.Buffers.dropFrozen(e)
	e.startMerges()
	return nil
}

// publishSpill adds a buffer's segment, and deletes the documents that its writes replaced.
func (e *Engine) publishSpill(written search.Leaf, replaced []int64, history History) {
	e.publishMu.Lock()
	defer e.publishMu.Unlock() // deferred, because markDeleted reads mapped segments and can panic
	leaves := append(slices.Clone(e.current.Leaves), written)
	markDeleted(leaves, replaced)
	e.publish(newSegmentSet(leaves, history))
}

// freeze sets the active buffer aside. Lookups go on reading it until publish.
func (e *Engine) freeze(atCut func() error) (*buffer.Buffer, History, error) {
	e.writeMu.Lock()
	defer e.writeMu.Unlock()
	if e.lifetime.Err() != nil { // the buffer may be half filled, or frozen already
		return nil, History{}, ErrClosed
	}
	if err := atCut(); err != nil {
		return nil, History{}, err
	}
	e.config.Buffers.freeze(e)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.frozen, e.active = e.active, nil
	return e.frozen, e.history, nil
}

// publish makes a set of segments current, and drops the frozen buffer if the set has its writes.
// The caller holds publishMu.
func (e *Engine) publish(next *segmentSet) {
	e.mu.Lock()
	previous := e.current
	e.current = next
	if e.frozen != nil && e.frozen.MaxSeqNo() <= next.history.MaxSeqNo {
		e.frozen = nil
	}
	e.mu.Unlock()
	previous.Release()
}
