package engine

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/buffer"
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// Document is the answer to a Get. Its bytes are the caller's.
type Document struct {
	segment.Version
	Routing []byte
	Source  []byte // empty if it was dropped
	Fields  []byte // for document.EachStored
}

// Get returns the live document of an id: as last written if realtime, and else
// as searches see it. The account, which may be nil, pays for a very large document.
func (e *Engine) Get(id []byte, realtime bool, account *memory.Account) (doc Document, found bool, err error) {
	doc, found, err = e.get(id, realtime, account)
	if _, unreadable := errors.AsType[logReadError](err); unreadable {
		// The buffer still has the document. A flush saves it and its neighbours, and ends the need for that file.
		if err := e.Flush(); err != nil {
			return doc, false, err
		}
		return e.get(id, realtime, account)
	}
	return doc, found, err
}

// logReadError says that a buffered write could not be read back from the translog.
type logReadError struct{ error }

func (e logReadError) Unwrap() error { return e.error }

func (e *Engine) get(id []byte, realtime bool, account *memory.Account) (doc Document, found bool, err error) {
	var segments *segmentSet
	if realtime {
		doc, found, segments, err = e.getBuffered(id, account)
	} else {
		segments, err = e.acquire()
	}
	if segments == nil {
		return doc, found, err
	}
	defer segments.Release()
	return GetFrom(segments.Reader, id, account)
}

// GetFrom returns the live document of an id, as a reader has it.
func GetFrom(r *search.Reader, id []byte, account *memory.Account) (doc Document, found bool, err error) {
	err = fault.Guard(func() (err error) {
		doc, found, err = getFrom(r, id, account)
		return err
	})
	return doc, found, err
}

// Covers reports whether a reader holds the write with a sequence number, given that its document is still live.
func Covers(r *search.Reader, seqNo int64) bool {
	return len(r.Leaves) > 0 && seqNo <= r.Leaves[len(r.Leaves)-1].Segment.MaxSeqNo()
}

// getBuffered answers from the translog if a buffer has the id. If none has, it
// returns the segments to ask, retained.
func (e *Engine) getBuffered(id []byte, account *memory.Account) (doc Document, found bool, segments *segmentSet, err error) {
	e.mu.RLock() // also keeps the translog: it is trimmed only after the buffer is gone
	defer e.mu.RUnlock()
	if e.lifetime.Err() != nil {
		return doc, false, nil, context.Cause(e.lifetime)
	}
	holder, entry := e.findBuffered(id)
	if holder == nil {
		e.current.Retain()
		return doc, false, e.current, nil
	}
	if entry.DeletedAt != 0 {
		return doc, false, nil, nil
	}
	op, err := e.log.Read(entry.SeqNo, entry.Offset, account)
	if _, refused := errors.AsType[*memory.LimitError](err); refused {
		return doc, false, nil, err
	} else if err != nil {
		return doc, false, nil, logReadError{err}
	}
	override := holder.Override(entry)
	if override.HasSource {
		op.Source = bytes.Clone(override.Source)
	}
	return Document{Version: entry.Version, Routing: op.Routing, Source: op.Source, Fields: bytes.Clone(override.Fields)}, true, nil, nil
}

func (e *Engine) findBuffered(id []byte) (*buffer.Buffer, buffer.Entry) {
	for _, b := range [...]*buffer.Buffer{e.active, e.frozen} {
		if entry, found := b.Find(id); found {
			return b, entry
		}
	}
	return nil, buffer.Entry{}
}

var idIterators = sync.Pool{New: func() any { return new(segment.TermIterator) }}

func getFrom(r *search.Reader, id []byte, account *memory.Account) (Document, bool, error) {
	it := idIterators.Get().(*segment.TermIterator)
	leaf, doc := findID(r, id, it)
	idIterators.Put(it)
	if leaf == nil || leaf.Deletes.Has(doc) {
		return Document{}, false, nil
	}
	fetcher := r.Fetcher()
	defer fetcher.Close()
	fetcher.ReserveOn(account)
	stored, err := fetcher.Stored(leaf.Base + doc)
	return Document{
		Version: leaf.Segment.Version(doc), Routing: bytes.Clone(stored.Routing), Source: bytes.Clone(stored.Source),
		Fields: bytes.Clone(stored.Fields),
	}, err == nil, err
}

// find returns the newest document of an id, live or not, or a nil leaf.
func (s *segmentSet) find(id []byte, it *segment.TermIterator) (leaf *search.Leaf, doc uint32) {
	if bytes.Compare(id, s.maxID()) > 0 { // as generated ids are, since they ascend
		return nil, 0
	}
	return findID(s.Reader, id, it)
}

func findID(r *search.Reader, id []byte, it *segment.TermIterator) (leaf *search.Leaf, doc uint32) {
	hash := segment.HashTerm(id)
	for i := range slices.Backward(r.Leaves) {
		if doc, found := r.Leaves[i].Segment.FindID(id, hash, it); found {
			return &r.Leaves[i], doc
		}
	}
	return nil, 0
}

// lastWrite is what a new write must know of its id.
type lastWrite struct {
	segment.Version
	known bool // the document is live, or its deletion is remembered
	live  bool
}

// lastWriteOf finds the newest write of an id, in the buffers or the segments. The caller holds
// writeMu and mu.
func (e *Engine) lastWriteOf(id []byte, now int64) lastWrite {
	holder, entry := e.findBuffered(id)
	if holder == nil {
		leaf, doc := e.current.find(id, &e.ids)
		if leaf == nil {
			return lastWrite{}
		}
		entry.Version = leaf.Segment.Version(doc)
		if leaf.Deletes.Has(doc) {
			entry.DeletedAt = leaf.Segment.DeletedAt(doc)
			if entry.DeletedAt == 0 {
				return lastWrite{} // its tombstone has been merged away
			}
		}
	}
	if entry.DeletedAt != 0 && entry.DeletedAt <= e.tombstonesAfter(now) {
		return lastWrite{}
	}
	return lastWrite{Version: entry.Version, known: true, live: entry.DeletedAt == 0}
}

// tombstonesAfter returns the time up to which deletes are forgotten.
func (e *Engine) tombstonesAfter(now int64) int64 {
	return now - e.settings.Load().GCDeletes.Milliseconds()
}
