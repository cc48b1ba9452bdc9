// Package document holds one parsed and analysed document on its way into the
// engine: terms, numbers and stored values, each under a field.
//
// A Doc copies what it is given into a few flat slices, so a reused Doc does
// not allocate. Documents are built in parallel, which is why terms are hashed
// here and not where they are inverted.
package document

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
)

// MaxTermLength is the longest term that can be indexed, in bytes.
const MaxTermLength = 32766

// Postings says how much is recorded about each occurrence of a term.
type Postings uint8

// Each level includes the ones before it.
const (
	NoPostings Postings = iota
	Docs
	Freqs
	Positions
)

// Field describes how one field is indexed. A field holds terms, numbers, both,
// or vectors. Its description should not change once it has values, except
// that Norms may be switched off. If it does, the earlier values lack what was not
// recorded for them.
type Field struct {
	Name     string
	Postings Postings
	Norms    bool // keep the field's length for BM25
	Ordinals bool // keep each document's terms in a column; needs Postings
	// CountOverlaps counts every token towards the length, also on a shared position.
	CountOverlaps bool
	// Weighted terms have a weight in place of their frequency. It needs Postings to be Freqs.
	Weighted bool
	Vectors  *Vectors // nil unless the field holds dense vectors
}

// Token is one occurrence of a term.
type Token struct {
	Hash       uint32
	Position   uint32 // in a Weighted field, the frequency
	start, end uint32
}

// Value is a run of tokens and numbers that belong to one field. A field may
// have several Values in a document.
type Value struct {
	Field            *Field
	tokens, tokenEnd uint32
	numbers, numEnd  uint32
}

// Doc is a document under construction. The zero value is empty.
type Doc struct {
	values   []Value
	tokens   []Token
	numbers  []int64
	text     []byte
	stored   []byte
	vectors  []Vector
	children []*Doc

	// DropSource keeps the operation's source out of the segment.
	DropSource bool
	// Source, if not nil, is stored in place of the operation's source.
	Source []byte
}

var seed = maphash.MakeSeed()

// Hash is the in-memory hash of a term. It differs between processes.
func Hash(term []byte) uint32 { return uint32(maphash.Bytes(seed, term)) }

// Reset empties the document and keeps its memory.
func (d *Doc) Reset() {
	*d = Doc{
		values: d.values[:0], tokens: d.tokens[:0], numbers: d.numbers[:0], text: d.text[:0], stored: d.stored[:0],
		vectors: d.vectors[:0], children: d.children[:0],
	}
}

// Trim frees a Doc that is reused at a position in batches, if its last source was large
// for that position. Otherwise each Doc would in time be as large as the largest document.
func (d *Doc) Trim(position, sourceBytes int) {
	const batchBytes = 2 << 20 // twice a usual batch, so documents of even size keep their memory
	if sourceBytes*(position+1) > batchBytes {
		*d = Doc{}
	}
}

// AddChild returns an empty nested document. In a segment, children stand before
// their parent, in order, and share its sequence number.
func (d *Doc) AddChild() *Doc {
	n := len(d.children)
	d.children = slices.Grow(d.children, 1)[:n+1]
	if d.children[n] == nil {
		d.children[n] = new(Doc)
	}
	d.children[n].Reset()
	return d.children[n]
}

// EachDescendant visits the nested documents in the order of a segment.
func (d *Doc) EachDescendant(visit func(*Doc)) {
	for _, child := range d.children {
		child.EachDescendant(visit)
		visit(child)
	}
}

// Begin makes f the field of the terms and numbers that follow. The field then
// exists in this document, even if nothing follows.
func (d *Doc) Begin(f *Field) {
	if n := len(d.values); n > 0 && d.values[n-1].Field == f {
		return
	}
	tokens, numbers := uint32(len(d.tokens)), uint32(len(d.numbers))
	d.values = append(d.values, Value{Field: f, tokens: tokens, tokenEnd: tokens, numbers: numbers, numEnd: numbers})
}

// AddTerm adds a term of at most MaxTermLength bytes. A field's positions must
// not decrease within a document. Tokens that share a position count once
// towards the field's length.
func (d *Doc) AddTerm(term []byte, position uint32) {
	start := uint32(len(d.text))
	d.text = append(d.text, term...)
	d.tokens = append(d.tokens, Token{Hash: Hash(term), Position: position, start: start, end: uint32(len(d.text))})
	d.values[len(d.values)-1].tokenEnd++
}

// AddNumber adds a value to the field's numeric column.
func (d *Doc) AddNumber(n int64) {
	d.numbers = append(d.numbers, n)
	d.values[len(d.values)-1].numEnd++
}

// Store keeps a value beside the source, to be read back with EachStored.
func (d *Doc) Store(field string, value []byte) {
	d.stored = append(binary.AppendUvarint(d.stored, uint64(len(field))), field...)
	d.stored = append(binary.AppendUvarint(d.stored, uint64(len(value))), value...)
}

// Values returns the document's runs in the order that they were added.
func (d *Doc) Values() []Value { return d.values }

// Tokens returns the tokens of one of the document's Values.
func (d *Doc) Tokens(v *Value) []Token { return d.tokens[v.tokens:v.tokenEnd] }

// Numbers returns the numbers of one of the document's Values.
func (d *Doc) Numbers(v *Value) []int64 { return d.numbers[v.numbers:v.numEnd] }

// Term returns the bytes of one of the document's Tokens.
func (d *Doc) Term(t *Token) []byte { return d.text[t.start:t.end] }

// Stored returns the encoded stored values.
func (d *Doc) Stored() []byte { return d.stored }

// EachStored decodes what Doc.Stored returned, in the order of the Store calls.
func EachStored(stored []byte, visit func(field, value []byte)) {
	next := func() []byte {
		size, n := binary.Uvarint(stored)
		part := stored[n : n+int(size)]
		stored = stored[n+int(size):]
		return part
	}
	for len(stored) > 0 {
		field := next()
		visit(field, next())
	}
}
