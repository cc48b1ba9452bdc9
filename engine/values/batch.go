package values

import (
	"slices"
	"unsafe"

	"github.com/taut-search/taut/engine/segment"
)

// Batch is the documents of one block whose values a Fill is to compute. They are
// known by their indexes in Rows. A Batch is valid only during that call.
type Batch struct {
	Leaf  *segment.Leaf
	Block int
	Rows  []uint16 // ascending
	// Input has the documents' values in the Source that this one is derived from.
	Input List

	reader *Reader
	out    *List
	scores []float32 // nil until they are asked for
	err    error     // the first refusal of memory
}

// Doc returns the number, within the leaf, of the i-th document.
func (b *Batch) Doc(i int) uint32 { return uint32(b.Block*segment.BlockDocs) + uint32(b.Rows[i]) }

// Scores returns the documents' scores, or nil if the Reader has none.
func (b *Batch) Scores() []float32 {
	if scores := b.reader.options.Scores; b.scores == nil && scores != nil {
		b.scores = scores()
	}
	return b.scores
}

// Bucket returns a number for the bucket that an aggregation is collecting the i-th
// document for. It is 0 outside an aggregation.
func (b *Batch) Bucket(i int) int {
	if bucket := b.reader.options.Bucket; bucket != nil {
		return bucket(i)
	}
	return 0
}

// InputTerm returns the bytes of a term in Input. They are valid until the next call.
func (b *Batch) InputTerm(handle int64) []byte { return b.reader.input.Term(handle) }

// Add gives the i-th document one more value. Documents must be taken in order, but
// the values of one may come in any order.
func (b *Batch) Add(i int, value int64) {
	if len(b.out.Values) < cap(b.out.Values) || makeRoom(b, &b.out.Values, 1) {
		b.out.Add(i, value)
	}
}

// OneEach stands in for all calls of Add if every document has exactly one value. It
// returns the slice that the caller must write them to.
func (b *Batch) OneEach() []int64 {
	b.out.Values = slices.Grow(b.out.Values[:0], len(b.Rows))[:len(b.Rows)]
	return b.out.Values
}

// Intern copies a term, and returns the value that stands for it.
func (b *Batch) Intern(term []byte) int64 {
	r := b.reader
	if r.options.Dictionary != nil {
		return r.options.Dictionary.Add(term)
	}
	if !makeRoom(b, &r.termBytes, len(term)) {
		term = nil // the read fails
	}
	r.termBytes = append(r.termBytes, term...)
	r.termEnds = append(r.termEnds, len(r.termBytes))
	return int64(len(r.termEnds) - 1)
}

// HandlesLast reports whether Intern gives a term the same value in all batches.
func (b *Batch) HandlesLast() bool { return b.reader.options.Dictionary != nil }

// Reserve accounts for memory that the computation is about to take and keep.
func (b *Batch) Reserve(bytes int) error {
	if reserve := b.reader.options.Reserve; reserve != nil {
		return reserve(bytes)
	}
	return nil
}

// makeRoom grows a slice to take n more elements. If the memory is refused, it
// reports false and the batch keeps the error.
func makeRoom[T any](b *Batch, s *[]T, n int) bool {
	if len(*s)+n <= cap(*s) {
		return true
	}
	size := max(len(*s)+n, 2*cap(*s))
	if b.err == nil {
		b.err = b.Reserve((size - cap(*s)) * int(unsafe.Sizeof(*new(T))))
	}
	if b.err != nil {
		return false
	}
	*s = append(make([]T, 0, size), *s...)
	return true
}
