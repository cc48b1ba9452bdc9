package values

import (
	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/segment"
)

// Options are what the user of a Reader offers to computations. All may be nil.
type Options struct {
	// Scores returns the scores of the documents that are being read.
	Scores func() []float32
	// Bucket returns a number for the bucket that the i-th of them is collected for.
	Bucket func(i int) int
	// Reserve is asked before memory is taken whose size follows from the values.
	Reserve func(bytes int) error
	// Dictionary numbers computed terms. Without one, equal terms may have different
	// handles, and a handle is valid only until the next read.
	Dictionary Dictionary
}

// Dictionary gives each distinct term a small number, which it keeps.
type Dictionary interface {
	Add(term []byte) int64
	Term(id int64) []byte
}

// Reader reads a Source a block at a time, for one goroutine. Leaves and blocks may
// come in any order, but each change of leaf starts a computation anew. Once its
// buffers have grown, a Reader allocates only then.
type Reader struct {
	source  Source
	options Options
	leaf    *segment.Leaf // of the last call
	rows    []uint16      // for ReadDocs
	spare   List          // for FillMissing

	// Of a stored Source:
	column *segment.Column
	terms  *segment.TermIterator // nil until a term of the leaf is asked for

	// Of a computed Source. The two functions are opened when they are first needed.
	fill      Fill
	bounds    func(block int, maxScore float32) bounds.Range
	input     *Reader
	batch     *Batch
	termBytes []byte // the terms of the last read, if there is no Dictionary
	termEnds  []int  // by handle
}

// NewReader returns a Reader of the Source.
func (s Source) NewReader(options Options) *Reader {
	r := &Reader{source: s, options: options}
	if s.compute != nil {
		r.batch = &Batch{reader: r}
	}
	if s.input != nil {
		options.Dictionary = nil // it is for the terms that the user sees
		r.input = s.input.NewReader(options)
	}
	return r
}

func (r *Reader) moveTo(leaf *segment.Leaf) {
	if leaf != r.leaf {
		r.leaf, r.column = leaf, r.source.Column(leaf)
		r.terms, r.fill, r.bounds = nil, nil, nil
	}
}

// Read replaces out with the values of ascending rows of a block. Only a computed
// Source can fail.
func (r *Reader) Read(leaf *segment.Leaf, block int, rows []uint16, out *List) error {
	r.moveTo(leaf)
	out.Reset()
	if r.column != nil {
		stored := r.column.Block(block)
		stored.Gather(rows, (*segment.Values)(out))
		r.source.FromColumn(out.Values)
	} else if !r.source.Stored() && len(rows) > 0 {
		if err := r.compute(block, rows, out); err != nil {
			out.Reset()
			return err
		}
	}
	out.simplify(len(rows))
	if r.source.Missing != nil && !out.OneEach() && len(rows) > 0 {
		out.FillMissing(len(rows), r.missing(), &r.spare)
	}
	return nil
}

// ReadSet is Read for a set of so many rows, if that needs no list of them. Otherwise it reports false.
func (r *Reader) ReadSet(leaf *segment.Leaf, block int, set *codec.Bits, rows int, out *List) bool {
	r.moveTo(leaf)
	if r.column == nil {
		return false
	}
	stored := r.column.Block(block)
	if !stored.Select(set, rows, (*segment.Values)(out)) {
		return false
	}
	r.source.FromColumn(out.Values)
	return true
}

// ReadDocs is Read for ascending documents of one block, numbered within the leaf.
func (r *Reader) ReadDocs(leaf *segment.Leaf, docs []uint32, out *List) error {
	if len(docs) == 0 {
		out.Reset()
		return nil
	}
	if cap(r.rows) < len(docs) {
		r.rows = make([]uint16, min(2*len(docs), segment.BlockDocs))
	}
	rows := r.rows[:len(docs)]
	for i, doc := range docs {
		rows[i] = uint16(doc % segment.BlockDocs)
	}
	return r.Read(leaf, int(docs[0]/segment.BlockDocs), rows, out)
}

func (r *Reader) compute(block int, rows []uint16, out *List) error {
	if r.fill == nil {
		r.batch.Leaf, r.fill = r.leaf, r.source.compute(r.leaf)
	}
	b := r.batch
	b.Block, b.Rows, b.out, b.scores = block, rows, out, nil
	r.termBytes, r.termEnds = r.termBytes[:0], r.termEnds[:0]
	if r.input != nil {
		if err := r.input.Read(r.leaf, block, rows, &b.Input); err != nil {
			return err
		}
	}
	if err := r.fill(b); err != nil {
		return err
	}
	if len(out.Owners) > 1 {
		out.sortEach()
	}
	return b.err
}

// missing returns the value that stands for Source.Missing. Among stored terms that
// is the ordinal after the leaf's last.
func (r *Reader) missing() int64 {
	switch {
	case !r.source.Terms:
		return r.source.Missing.Number
	case !r.source.Stored():
		return r.batch.Intern(r.source.Missing.Term)
	}
	return r.missingOrdinal()
}

func (r *Reader) missingOrdinal() int64 {
	if r.column == nil {
		return 0
	}
	return r.column.Max() + 1
}

// Term returns the bytes of a term from the last read. They are valid until the next
// call of any method.
func (r *Reader) Term(handle int64) []byte {
	switch {
	case r.source.Stored():
		return r.storedTerm(handle)
	case r.options.Dictionary != nil:
		return r.options.Dictionary.Term(handle)
	case handle == 0:
		return r.termBytes[:r.termEnds[0]]
	}
	return r.termBytes[r.termEnds[handle-1]:r.termEnds[handle]]
}

func (r *Reader) storedTerm(ordinal int64) []byte {
	if r.source.Missing != nil && ordinal == r.missingOrdinal() {
		return r.source.Missing.Term
	}
	if r.terms == nil {
		r.terms = r.leaf.Segment.Field(r.source.field).Terms().Iterator()
	}
	r.terms.SeekOrdinal(int(ordinal))
	return r.terms.Term()
}

// Bounds returns a range that holds the numbers of all those documents of a block
// that score at most maxScore. It is bounds.Unknown unless every one of them is sure
// to have a number. It reads no values.
func (r *Reader) Bounds(leaf *segment.Leaf, block int, maxScore float32) bounds.Range {
	r.moveTo(leaf)
	switch {
	case r.source.Stored():
		return r.storedBounds(block)
	case r.source.bound == nil:
		return bounds.Unknown
	case r.bounds == nil:
		r.bounds = r.source.bound(leaf)
	}
	return r.bounds(block, maxScore)
}

func (r *Reader) storedBounds(block int) bounds.Range {
	var stored segment.Block
	if r.column != nil {
		stored = r.column.Block(block)
	}
	present := bounds.Between(r.source.stored.Float(stored.Min), r.source.stored.Float(stored.Max))
	switch {
	case stored.Full:
		return present
	case r.source.Missing == nil:
		return bounds.Unknown
	}
	missing := bounds.Exactly(r.source.Encoding.Float(r.source.Missing.Number))
	if stored.Count == 0 {
		return missing
	}
	return present.Join(missing)
}

// CountBounds returns a range that holds the number of values of each document of a block.
func (r *Reader) CountBounds(leaf *segment.Leaf, block int) bounds.Range {
	r.moveTo(leaf)
	if !r.source.Stored() || r.source.Missing != nil {
		return bounds.Unknown
	}
	if r.column == nil {
		return bounds.Exactly(0)
	}
	if stored := r.column.Block(block); !stored.Full {
		return bounds.Between(0, float64(stored.Count))
	}
	return bounds.Exactly(1)
}
