// Package values is the one way to read what documents hold in a field. Sorts,
// aggregations, scripts and score functions all take a Source, and need not know
// whether its values are stored in a column or computed.
//
// Every value is an int64. A number is held in a document.Encoding, which keeps its
// order. A term, which is any string of bytes, is held as a handle that the Reader
// turns back into bytes. A document has any number of values, and they ascend. The
// handles of stored terms are ordinals, so their order is that of the terms; the
// handles of computed terms say nothing about order.
//
// A Reader reads a block of documents at a time, and a Cursor one document at a time.
// Code that can work on an encoded block, to skip it or to scan it, asks the Source
// for its Column.
package values

import (
	"unsafe"

	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/segment"
)

// Type says what values stand for: terms, or numbers in an encoding.
type Type struct {
	Terms    bool
	Encoding document.Encoding
}

// The common types.
var (
	Terms    = Type{Terms: true}
	Integers = Type{Encoding: document.Integer}
	Floats   = Type{Encoding: document.Float32}
	Doubles  = Type{Encoding: document.Float64}
)

// Value is one value that no longer depends on a Reader, or the absence of one.
type Value struct {
	Number int64 // in the encoding of its Source
	Term   []byte
	Null   bool
}

// Source describes where each document's values come from. It is bound to no
// segment, holds no state, and is safe for concurrent use. The zero Source has
// integers, of which no document has any.
type Source struct {
	// Type is set by the function that makes the Source, and must not be changed.
	Type
	// Missing, if not nil, is the value of a document that has no other.
	Missing *Value

	field  string            // of a stored Source
	stored document.Encoding // of that field's column

	compute Compute                        // nil for a stored Source
	perDoc  func(leaf *segment.Leaf) OfDoc // set by PerDoc, so that a Cursor needs no Batch
	input   *Source                        // what compute reads, if anything
	bound   Bound                          // nil if nothing is known about the computed values
}

// Compute starts a computation on a leaf. Each Reader calls it, so the Fill that it
// returns is used by one goroutine and may keep state.
type Compute func(leaf *segment.Leaf) Fill

// Fill computes the values of a batch's documents, and adds them to the batch.
type Fill func(b *Batch) error

// Bound is like Compute. The function that it returns gives a range that holds the
// values of all those documents of a block that score at most maxScore. The range
// must be bounds.Unknown if a document may have no value, or may fail.
type Bound func(leaf *segment.Leaf) func(block int, maxScore float32) bounds.Range

// Column returns the values that are stored for a field. A segment that lacks the
// field has none.
func Column(field string, t Type) Source { return Source{Type: t, field: field, stored: t.Encoding} }

// Empty returns a Source in which no document has a value.
func Empty(t Type) Source { return Column("", t) }

// Computed returns the values that a function computes.
func Computed(t Type, compute Compute) Source { return Source{Type: t, compute: compute} }

// OfDoc computes the values of one document of a leaf: its numbers, which ascend, or
// its terms. The slices are valid until the next call.
type OfDoc func(doc uint32) (numbers []int64, terms []string, err error)

// PerDoc is Computed for work that gains nothing from seeing a block at once.
func PerDoc(t Type, open func(leaf *segment.Leaf) OfDoc) Source {
	s := Computed(t, func(leaf *segment.Leaf) Fill { return open(leaf).fill })
	s.perDoc = open
	return s
}

// WithShortcut returns a computed Source that first offers each batch to another computation, which
// must give the same values. That adds none if it reports false.
func (s Source) WithShortcut(open func(leaf *segment.Leaf) func(b *Batch) bool) Source {
	compute := s.compute
	s.compute = func(leaf *segment.Leaf) Fill {
		shortcut, fill := open(leaf), Fill(nil)
		return func(b *Batch) error {
			if shortcut(b) {
				return nil
			}
			if fill == nil {
				fill = compute(leaf)
			}
			return fill(b)
		}
	}
	return s
}

func (ofDoc OfDoc) fill(b *Batch) error {
	for i := range b.Rows {
		numbers, terms, err := ofDoc(b.Doc(i))
		if err != nil {
			return err
		}
		for _, n := range numbers {
			b.Add(i, n)
		}
		for _, term := range terms {
			b.Add(i, b.Intern(bytesOf(term)))
		}
	}
	return nil
}

// bytesOf returns a string's bytes without copying them. They must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Derive returns values that are computed from those of s, which the Fill finds in
// Batch.Input.
func (s Source) Derive(t Type, compute Compute) Source {
	return Source{Type: t, compute: compute, input: &s}
}

// WithBound returns a computed Source that can tell the range of a block's values,
// which lets ranking skip blocks.
func (s Source) WithBound(bound Bound) Source {
	s.bound = bound
	return s
}

// Stored reports whether the values come from a column. Reading them is then cheap,
// cannot fail, and has no effects.
func (s *Source) Stored() bool { return s.compute == nil }

// Verbatim reports whether the values are exactly those of the column, apart from Missing.
func (s *Source) Verbatim() bool { return s.Stored() && s.Encoding == s.stored }

// AsStored returns a stored Source with the numbers as its column has them. They are in the same order.
func (s Source) AsStored() Source { return Column(s.field, Type{Terms: s.Terms, Encoding: s.stored}) }

// Field returns the name of the field that a stored Source reads.
func (s *Source) Field() string { return s.field }

// Column returns the column that a stored Source reads in a leaf. It is nil if the
// Source is computed, or if no document of the leaf has a value.
func (s *Source) Column(leaf *segment.Leaf) *segment.Column {
	switch {
	case !s.Stored():
		return nil
	case s.Terms:
		return leaf.Segment.Field(s.field).Ordinals()
	}
	return leaf.Segment.Field(s.field).Numbers()
}

// FromColumn converts numbers of the Column, in place, into those of the Source.
func (s *Source) FromColumn(numbers []int64) {
	switch from := s.stored; from {
	case s.Encoding:
	case document.Float32:
		numbers = codec.WidenFloats(numbers)
		fallthrough
	default:
		for i, n := range numbers {
			numbers[i] = document.EncodeFloat64(from.Float(n))
		}
	}
}
