package group

import (
	"bytes"
	"container/heap"
	"iter"
	"slices"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// Ordinals numbers a field's terms across all leaves of a reader, in byte order. It takes four
// bytes for each term of each leaf, unless there is only one. It is immutable, and the zero value has no terms.
type Ordinals struct {
	field  string
	count  int
	leaves []leafOrdinals
}

type leafOrdinals struct {
	terms  *segment.Terms // nil if the leaf lacks the field
	global []uint32       // by the leaf's ordinal; nil if the leaf has every term
}

// TermsInLeaves returns how many terms a field's column has in each leaf, summed.
func TermsInLeaves(r *search.Reader, field string) (terms int) {
	for _, leaf := range r.Leaves {
		if f := leaf.Segment.Field(field); f.Ordinals() != nil {
			terms += f.Terms().Len()
		}
	}
	return terms
}

// OrdinalsOf returns the Ordinals of a field, which are cached with the reader. They may be
// evicted while they are in use, so their user reserves them too.
func OrdinalsOf(budget *memory.Budget, r *search.Reader, field string, reserve func(bytes int) error) (*Ordinals, error) {
	size := 0
	if len(r.Leaves) > 1 {
		size = memory.SizeOf[uint32](TermsInLeaves(r, field))
	}
	if err := reserve(size); err != nil {
		return new(Ordinals), err
	}
	return cached(budget, r, cacheKey{field, "ordinals"}, size, func() *Ordinals { return buildOrdinals(r, field) }), nil
}

// OrdinalsOfLeaf returns a leaf's own numbering of a field, which costs nothing. It is leaf 0 there.
func OrdinalsOfLeaf(leaf *search.Leaf, field string) *Ordinals {
	terms := leaf.Segment.Field(field).Terms()
	if terms == nil {
		return new(Ordinals)
	}
	return &Ordinals{field: field, count: terms.Len(), leaves: []leafOrdinals{{terms: terms}}}
}

func buildOrdinals(r *search.Reader, field string) *Ordinals {
	g := &Ordinals{field: field, leaves: make([]leafOrdinals, len(r.Leaves))}
	var open cursors
	for i, leaf := range r.Leaves {
		if f := leaf.Segment.Field(field); f.Ordinals() != nil {
			g.leaves[i].terms = f.Terms()
			open = append(open, cursor{f.Terms().Iterator(), &g.leaves[i]})
		}
	}
	if len(open) == 1 {
		g.count = open[0].Len()
		return g
	}
	for _, c := range open {
		c.leaf.global = make([]uint32, c.Len())
		c.Next()
	}
	var last []byte
	for heap.Init(&open); len(open) > 0; {
		c := open[0]
		if g.count == 0 || !bytes.Equal(c.Term(), last) {
			g.count, last = g.count+1, append(last[:0], c.Term()...)
		}
		c.leaf.global[c.Ordinal()] = uint32(g.count - 1)
		if c.Next() {
			heap.Fix(&open, 0)
		} else {
			heap.Pop(&open)
		}
	}
	for i := range g.leaves {
		if len(g.leaves[i].global) == g.count {
			g.leaves[i].global = nil
		}
	}
	return g
}

type cursor struct {
	*segment.TermIterator
	leaf *leafOrdinals
}

// cursors is a heap by current term, which only shrinks.
type cursors []cursor

func (h cursors) Len() int           { return len(h) }
func (h cursors) Less(i, j int) bool { return bytes.Compare(h[i].Term(), h[j].Term()) < 0 }
func (h cursors) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(any)          { panic("BUG: a cursor was added") }

func (h *cursors) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// Len returns the number of terms.
func (o *Ordinals) Len() int { return o.count }

// LeafLen returns the number of terms that a leaf has.
func (o *Ordinals) LeafLen(leaf int) int {
	if terms := o.leaves[leaf].terms; terms != nil {
		return terms.Len()
	}
	return 0
}

// FromLeaf returns the ordinal of a term that has another in a leaf.
func (o *Ordinals) FromLeaf(leaf int, ordinal int64) int64 {
	if global := o.leaves[leaf].global; global != nil {
		return int64(global[ordinal])
	}
	return ordinal
}

// Convert is FromLeaf for many, in place.
func (o *Ordinals) Convert(leaf int, ordinals []int64) {
	if global := o.leaves[leaf].global; global != nil {
		for i, ordinal := range ordinals {
			ordinals[i] = int64(global[ordinal])
		}
	}
}

// LeafTerms yields the ordinal of each of a leaf's terms, with an iterator on it.
func (o *Ordinals) LeafTerms(leaf int) iter.Seq2[int64, *segment.TermIterator] {
	return func(yield func(int64, *segment.TermIterator) bool) {
		if terms := o.leaves[leaf].terms; terms != nil {
			for it := terms.Iterator(); it.Next(); {
				if !yield(o.FromLeaf(leaf, int64(it.Ordinal())), it) {
					return
				}
			}
		}
	}
}

// Tabulate returns what a function makes of each term.
func Tabulate[T any](o *Ordinals, of func(term []byte) T) []T {
	table, done := make([]T, o.count), make([]bool, o.count)
	for leaf := range o.leaves {
		for ordinal, it := range o.LeafTerms(leaf) {
			if !done[ordinal] {
				table[ordinal], done[ordinal] = of(it.Term()), true
			}
		}
	}
	return table
}

// Speller finds the terms of ordinals, for one goroutine. It is quickest on ascending ones.
type Speller struct {
	ordinals  *Ordinals
	iterators []*segment.TermIterator // by leaf; nil until needed
}

// Speller returns a new Speller.
func (o *Ordinals) Speller() *Speller {
	return &Speller{ordinals: o, iterators: make([]*segment.TermIterator, len(o.leaves))}
}

// Term returns the term of an ordinal, which is valid until the next call. It is nil if there are no terms.
func (s *Speller) Term(global int64) []byte {
	for i, leaf := range s.ordinals.leaves {
		ordinal, found := int(global), leaf.terms != nil
		if leaf.global != nil {
			ordinal, found = slices.BinarySearch(leaf.global, uint32(global))
		}
		if !found {
			continue
		}
		if s.iterators[i] == nil {
			s.iterators[i] = leaf.terms.Iterator()
		}
		s.iterators[i].SeekOrdinal(ordinal)
		return s.iterators[i].Term()
	}
	return nil
}
