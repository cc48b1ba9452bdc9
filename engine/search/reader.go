package search

import (
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/segment"
)

// Leaf is one segment as a Reader sees it.
type Leaf = segment.Leaf

// Reader is an immutable snapshot of a shard. Its documents are numbered
// through all leaves, in the order of their sequence numbers. It is safe for
// concurrent use, and keeps its segments mapped until the last Release.
type Reader struct {
	Leaves []Leaf
	docs   int
	refs   atomic.Int32

	restricted bool // see Restrict

	derived sync.Map // see Derived

	mu           sync.Mutex
	afterRelease []func()
}

// NewReader takes over leaves, sets their Base and retains their segments. The
// caller holds one reference.
func NewReader(leaves []Leaf) *Reader {
	r := &Reader{Leaves: leaves}
	for i := range leaves {
		leaves[i].Base = uint32(r.docs)
		leaves[i].Segment.Retain()
		r.docs += leaves[i].Segment.DocCount()
	}
	r.refs.Store(1)
	return r
}

// Retain adds a reference. The caller must already hold one.
func (r *Reader) Retain() { r.refs.Add(1) }

// Release drops a reference.
func (r *Reader) Release() {
	switch refs := r.refs.Add(-1); {
	case refs < 0:
		panic("BUG: a reader was released twice")
	case refs == 0:
		for _, leaf := range r.Leaves {
			leaf.Segment.Release()
		}
		for _, call := range r.afterRelease {
			call()
		}
	}
}

// AfterRelease has a function called by the last Release. The caller must hold a reference.
func (r *Reader) AfterRelease(call func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.afterRelease = append(r.afterRelease, call)
}

// DocCount returns the number of documents, deleted ones included.
func (r *Reader) DocCount() int { return r.docs }

// LiveDocs returns the number of documents that are not deleted.
func (r *Reader) LiveDocs() int {
	live := r.docs
	for _, leaf := range r.Leaves {
		live -= leaf.Deletes.Count()
	}
	return live
}

// LeafOf returns the index of the leaf that holds a document.
func (r *Reader) LeafOf(doc uint32) int {
	return sort.Search(len(r.Leaves), func(i int) bool { return r.Leaves[i].Base > doc }) - 1
}

// LeafWith returns the leaf that holds a document.
func (r *Reader) LeafWith(doc uint32) *Leaf { return &r.Leaves[r.LeafOf(doc)] }

// Version returns the write that made a document.
func (r *Reader) Version(doc uint32) segment.Version {
	leaf := r.LeafWith(doc)
	return leaf.Segment.Version(doc - leaf.Base)
}

// Stored is a document as a Fetcher loads it.
type Stored = segment.Stored

// Fetcher loads stored documents. It is quickest in document order.
type Fetcher struct {
	reader   *Reader
	stored   segment.StoredReader
	noSource bool
}

var fetchers = sync.Pool{New: func() any { return new(Fetcher) }}

// Fetcher returns a Fetcher for one goroutine, which must Close it.
func (r *Reader) Fetcher() *Fetcher {
	f := fetchers.Get().(*Fetcher)
	f.reader = r
	return f
}

// ReserveOn makes an account pay for very large documents before they are read.
func (f *Fetcher) ReserveOn(account *memory.Account) { f.stored.Account = account }

// WantOnly says which fields' values are needed of the sources. Others may come as null.
func (f *Fetcher) WantOnly(wants func(field string) bool) { f.stored.Wants = wants }

// SkimFor is WantOnly for a reader that only computes with the values. See segment.StoredReader.Skims.
func (f *Fetcher) SkimFor(wants func(path string) bool) { f.stored.Wants, f.stored.Skims = wants, true }

// WantNoSource lets Stored leave a document's source out.
func (f *Fetcher) WantNoSource() {
	f.noSource, f.stored.Wants = true, func(string) bool { return false }
}

// Stored returns a document. Its bytes are valid until the next call.
func (f *Fetcher) Stored(doc uint32) (Stored, error) {
	leaf := f.reader.LeafWith(doc)
	if f.noSource {
		if id := leaf.Segment.PlainID(doc - leaf.Base); id != nil {
			return Stored{ID: id}, nil
		}
	}
	return f.stored.Read(leaf.Segment, doc-leaf.Base)
}

// Close gives the Fetcher's memory back.
func (f *Fetcher) Close() {
	f.reader, f.noSource = nil, false
	f.stored.Reset()
	fetchers.Put(f)
}

// ChildrenOf returns the documents [first, end) that are nested in a root document.
func (r *Reader) ChildrenOf(doc uint32) (first, end uint32) {
	leaf := r.LeafWith(doc)
	first, _ = leaf.Segment.UnitOf(doc - leaf.Base)
	return leaf.Base + first, doc
}

// RootOf returns the root document that a document is nested in, or itself.
func (r *Reader) RootOf(doc uint32) uint32 {
	leaf := r.LeafWith(doc)
	return leaf.Base + leaf.Segment.RootOf(doc-leaf.Base)
}

// LoadOrdinals gives a field a column of its terms in the segments that lack one. The pool pays for those.
func (r *Reader) LoadOrdinals(field string, pool *memory.Pool) error {
	for i := range r.Leaves {
		if err := r.Leaves[i].Segment.Field(field).LoadOrdinals(pool); err != nil {
			return err
		}
	}
	return nil
}

// TermVisitor is given a term of a document, how often it occurs there, and where, if the field records that.
type TermVisitor = func(term []byte, freq int, positions []uint32)

// EachTermOf visits the terms that the write with a sequence number gave a field of its root document.
// It takes time in proportion to the field's dictionary.
func (r *Reader) EachTermOf(seqNo int64, field string, visit TermVisitor) {
	for i := range r.Leaves {
		s := r.Leaves[i].Segment
		f := s.Field(field)
		if first, end := s.DocsOf(seqNo); first < end && f.Terms() != nil {
			f.Terms().EachOf(end-1, f.Postings() == document.Positions, visit)
		}
	}
}

func (r *Reader) hasChildren() bool {
	return slices.ContainsFunc(r.Leaves, func(leaf Leaf) bool { return leaf.Segment.Field(segment.ChildField) != nil })
}

// DocFreq returns how many documents have a term. Deleted ones count, unless the Reader is restricted.
func (r *Reader) DocFreq(field string, term []byte) int {
	t := (&binder{reader: r, terms: new(segment.TermIterator)}).lookUp(field, term)
	if r.restricted {
		return r.liveDocFreq(t)
	}
	return t.docFreq
}
