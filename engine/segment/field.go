package segment

import (
	"iter"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/vector"
)

// Field is one field of a segment. Its accessors return nil for a part that is
// absent, also on a nil Field.
type Field struct {
	segment *Segment
	name    string
	entry   fieldEntry

	terms             *Terms
	norms             *Norms
	numbers, ordinals *Column
	loaded            fieldData
	present           func() (*DocSet, error)
	vectors           func() (*vector.Set, error) // nil if there are none
}

func (f *Field) open() (err error) {
	s, e := f.segment, &f.entry
	f.numbers, f.ordinals = s.openColumn(&e.Numbers), s.openColumn(&e.Ordinals)
	if e.Norms.Length > 0 {
		f.norms = openNorms(s.section(e.Norms), e.SparseNorms)
	}
	if e.Terms > 0 {
		f.terms, err = openTerms(f)
	}
	f.present = sync.OnceValues(f.readPresent)
	f.openVectors()
	return err
}

func (f *Field) readPresent() (*DocSet, error) {
	docs := roaring.New()
	if f.Everywhere() {
		docs.AddRange(0, uint64(f.entry.Docs))
		return NewDocSet(docs), nil
	}
	if err := f.segment.check(f.entry.Present); err != nil {
		return nil, err
	}
	_, err := docs.FromBuffer(f.segment.section(f.entry.Present))
	return NewDocSet(docs), err
}

// Name returns the field's full name.
func (f *Field) Name() string { return f.name }

// TermBytes returns the size of the field's dictionary and postings.
func (f *Field) TermBytes() int64 {
	if f == nil {
		return 0
	}
	return int64(f.entry.TermData.Length + f.entry.TermBlocks.Length + f.entry.TermIndex.Length + f.entry.TermHash.Length)
}

// OrdinalBytes returns the size of the column that holds each document's terms.
func (f *Field) OrdinalBytes() int64 {
	if f == nil {
		return 0
	}
	return int64(f.entry.Ordinals.Data.Length + f.entry.Ordinals.Blocks.Length)
}

// Postings says what the field's postings record.
func (f *Field) Postings() document.Postings { return f.entry.Postings }

// DocCount returns the number of documents that have the field.
func (f *Field) DocCount() int { return int(f.entry.Docs) }

// Everywhere reports whether every document has the field.
func (f *Field) Everywhere() bool { return f.entry.Docs == f.segment.header.Docs }

// Present returns the documents that have the field.
func (f *Field) Present() (*DocSet, error) { return f.present() }

// Terms returns the term dictionary.
func (f *Field) Terms() *Terms {
	if f == nil {
		return nil
	}
	return f.terms
}

// Norms returns the field's lengths.
func (f *Field) Norms() *Norms {
	if f == nil {
		return nil
	}
	return f.norms
}

// Numbers returns the column of numbers.
func (f *Field) Numbers() *Column {
	if f == nil {
		return nil
	}
	return f.numbers
}

// Ordinals returns the column that holds each document's terms, as their
// places in the term dictionary. See also LoadOrdinals.
func (f *Field) Ordinals() *Column {
	if f == nil || f.ordinals != nil {
		return f.StoredOrdinals()
	}
	return f.loaded.column.Load()
}

// StoredOrdinals is Ordinals, if the segment's file holds them.
func (f *Field) StoredOrdinals() *Column {
	if f == nil {
		return nil
	}
	return f.ordinals
}

// DocSet is an immutable set of a segment's documents. It is kept as a roaring
// bitmap, and spread into plain words the first time that a search reads it.
// A nil DocSet is empty.
type DocSet struct {
	bitmap *roaring.Bitmap
	count  int
	words  func() []uint64 // a whole number of blocks
}

// Deletes is the set of a segment's documents that are not live.
type Deletes = DocSet

// NewDocSet takes over a bitmap. It returns nil for an empty one.
func NewDocSet(bitmap *roaring.Bitmap) *DocSet {
	if bitmap.IsEmpty() {
		return nil
	}
	return &DocSet{bitmap: bitmap, count: int(bitmap.GetCardinality()), words: sync.OnceValue(func() []uint64 {
		words := make([]uint64, (bitmap.Maximum()/BlockDocs+1)*codec.BlockWords)
		bitmap.WriteDenseTo(words)
		return words
	})}
}

// Count returns the number of documents in the set.
func (d *DocSet) Count() int {
	if d == nil {
		return 0
	}
	return d.count
}

// Has reports whether a document is in the set.
func (d *DocSet) Has(doc uint32) bool { return d != nil && d.bitmap.Contains(doc) }

// All visits the documents in order. The set must not be nil.
func (d *DocSet) All() iter.Seq[uint32] { return roaring.Values(d.bitmap) }

// Bitmap returns a copy of the set that the caller may change.
func (d *DocSet) Bitmap() *roaring.Bitmap {
	copied := roaring.New()
	if d != nil {
		copied.Or(d.bitmap)
		copied.CloneCopyOnWriteContainers()
	}
	return copied
}

var noRows codec.Bits

// Block returns the set's rows in one block. The caller must not change them.
func (d *DocSet) Block(block int) *codec.Bits {
	if d != nil {
		if words := d.words(); block*codec.BlockWords < len(words) {
			return (*codec.Bits)(words[block*codec.BlockWords:])
		}
	}
	return &noRows
}
