package engine

import (
	"github.com/taut-search/taut/engine/buffer"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/segment"
)

// WriteCopies is about how many times its source a document takes in memory while it is
// written: as tokens, in the translog's buffer, and in a block of sources.
const WriteCopies = 6

// Write asks the primary for one operation. The engine fills in the Op's numbers
// and the results.
type Write struct {
	Op
	Doc       *document.Doc // nil for a delete
	Condition Condition

	Existed bool  // a live document had the id
	Err     error // a *ConflictError; such a write took no sequence number
}

// Batch is writes that were parsed with one schema.
type Batch struct {
	Term   int64
	Schema Schema
	Writes []Write
	// Sequenced, if not nil, is called once the writes are numbered and logged,
	// before any later batch is. It must not block.
	Sequenced func()
}

// Write runs a batch as the primary, in order. A get sees it at once; it is
// durable after WaitDurable. The engine keeps none of the batch's memory. An
// error means that the engine is closed or has failed.
func (e *Engine) Write(b *Batch) error {
	return e.ingest(func() error {
		if err := e.sequence(b); err != nil {
			return err
		}
		if b.Sequenced != nil {
			b.Sequenced()
		}
		return nil
	})
}

func (e *Engine) sequence(b *Batch) error {
	now := e.config.now().UnixMilli()
	e.mu.Lock()
	defer e.mu.Unlock()
	for i := range b.Writes {
		w := &b.Writes[i]
		last := e.lastWriteOf(w.ID, now)
		w.Version, w.Err = w.Condition.nextVersion(last)
		if w.Err != nil {
			continue
		}
		w.SeqNo, w.Term, w.Replaces, w.Existed = e.history.MaxSeqNo+1, b.Term, 0, last.live
		if last.live {
			w.Replaces = last.SeqNo + 1
		}
		e.reserve(&w.Op, w.Doc, e.log.Stage(b.Schema, &w.Op), now)
		e.counters.countOp(&w.Op)
	}
	return e.log.Commit()
}

// reserve enters a logged operation into the history and the active buffer, where a lookup of its
// id then finds it. fill indexes its content later. The caller holds writeMu and mu.
func (e *Engine) reserve(op *Op, doc *document.Doc, offset, now int64) {
	if e.active == nil {
		e.active = buffer.New(e.settings.Load().compression())
	}
	entry := buffer.Entry{Version: segment.Version{SeqNo: op.SeqNo, Term: op.Term, Version: op.Version}, Offset: offset}
	if op.Delete {
		entry.DeletedAt, doc = max(now, 1), nil
	}
	e.active.Reserve(op.ID, entry, doc)
	if op.Replaces != 0 {
		e.active.Replace(op.Replaces - 1)
	}
	e.history.append(op)
	e.contents = append(e.contents, buffer.Content{ID: op.ID, Routing: op.Routing, Source: op.Source, Doc: doc})
}

// ingest runs a step that logs and reserves operations, and then inverts them.
func (e *Engine) ingest(logAndReserve func() error) error {
	e.awaitMerges()
	defer e.end(e.begin(&e.counters.indexing))
	err := e.mutate(func() error {
		e.writeMu.Lock()
		defer e.writeMu.Unlock()
		// The engine must fail before writeMu is released, or another batch could follow one that is half done.
		return e.mutate(func() error {
			if err := logAndReserve(); err != nil {
				return err
			}
			e.syncInBackground(len(e.contents))
			e.fill()
			return nil
		})
	})
	if err == nil {
		e.schedule()
		e.config.Buffers.spillIfFull()
	}
	return err
}

// syncInBackground starts the sync of a large batch, so that it overlaps inverting.
func (e *Engine) syncInBackground(ops int) {
	const worthOverlapping = 64
	if seqNo := e.MaxSeqNo(); ops >= worthOverlapping && !e.settings.Load().AsyncDurability {
		go e.WaitDurable(seqNo) //nolint:errcheck // the writer's own call reports it
	}
}

// fill indexes the content of the operations that were reserved. The caller holds writeMu.
func (e *Engine) fill() {
	if len(e.contents) == 0 {
		return
	}
	e.active.Fill(e.contents)
	e.config.Buffers.setActive(e, e.active.Size())
	clear(e.contents)
	e.contents = e.contents[:0]
}

// WaitDurable returns once an operation is on disk, or at once under
// AsyncDurability. Callers that wait together share one sync.
func (e *Engine) WaitDurable(seqNo int64) error {
	if e.settings.Load().AsyncDurability {
		return nil
	}
	return e.mutate(func() error { return e.log.Sync(seqNo) })
}

// Sync puts every operation so far on disk, whatever the durability.
func (e *Engine) Sync() error {
	return e.mutate(func() error { return e.log.Sync(e.MaxSeqNo()) })
}

// SyncedSeqNo returns the last operation that is on disk, or -1.
func (e *Engine) SyncedSeqNo() int64 { return e.log.SyncedSeqNo() }
