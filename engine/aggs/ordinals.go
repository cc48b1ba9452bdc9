package aggs

import (
	"bytes"
	"container/heap"
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// globalOrdinals numbers a field's terms across all leaves, in byte order. It
// takes four bytes for each term of each leaf.
type globalOrdinals struct {
	count  int
	leaves []leafOrdinals
}

type leafOrdinals struct {
	terms  *segment.Terms // nil if the leaf lacks the field
	global []uint32       // by the leaf's ordinal; nil if the leaf has every term
}

func buildOrdinals(r *search.Reader, field string) *globalOrdinals {
	g := &globalOrdinals{leaves: make([]leafOrdinals, len(r.Leaves))}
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

// ordinals is globalOrdinals with, perhaps, one more term in its place among the others.
type ordinals struct {
	*globalOrdinals
	extra   []byte
	extraAt int64 // noExtra if there is none
}

const noExtra = math.MaxInt64

func (r *Run) ordinalsOf(field string) *ordinals {
	terms := 0
	for _, leaf := range r.reader.Leaves {
		if f := leaf.Segment.Field(field); f.Ordinals() != nil && len(r.reader.Leaves) > 1 {
			terms += f.Terms().Len()
		}
	}
	if !r.reserveAtBind(sizeOf[uint32](terms)) {
		return &ordinals{globalOrdinals: new(globalOrdinals), extraAt: noExtra}
	}
	build := func() *globalOrdinals { return buildOrdinals(r.reader, field) }
	return &ordinals{globalOrdinals: kept(r, tableKey{field, "ordinals"}, sizeOf[uint32](terms), build), extraAt: noExtra}
}

// include returns a term's ordinal, after making it the extra one if the field lacks it.
func (o *ordinals) include(term []byte) int64 {
	at, found := locateAmong(o.count, o.exporter(), Key{Term: term})
	if !found {
		o.extra, o.extraAt = term, at
	}
	return at
}

// locateAmong returns the first number below count whose Key is not before target.
func locateAmong(count int, keyOf func(int64) Key, target Key) (at int64, exact bool) {
	i, exact := sort.Find(count, func(i int) int { return target.Compare(keyOf(int64(i))) })
	return int64(i), exact
}

func (o *ordinals) size() int {
	if o.extraAt != noExtra {
		return o.count + 1
	}
	return o.count
}

func (o *ordinals) fromLeaf(leaf int, ordinal int64) int64 {
	if global := o.leaves[leaf].global; global != nil {
		ordinal = int64(global[ordinal])
	}
	if ordinal >= o.extraAt {
		ordinal++
	}
	return ordinal
}

// convert is fromLeaf for many.
func (o *ordinals) convert(leaf int, values []int64) {
	if global := o.leaves[leaf].global; global != nil {
		for i, v := range values {
			values[i] = int64(global[v])
		}
	}
	if before := o.extraAt - 1; o.extraAt != noExtra {
		for i, v := range values {
			values[i] = v - (before-v)>>63
		}
	}
}

func (o *ordinals) leafSize(leaf int) int {
	if terms := o.leaves[leaf].terms; terms != nil {
		return terms.Len()
	}
	return 0
}

// leafTerms yields the ordinal of each of a leaf's terms, with an iterator on it.
func (o *ordinals) leafTerms(leaf int) iter.Seq2[int64, *segment.TermIterator] {
	return func(yield func(int64, *segment.TermIterator) bool) {
		if terms := o.leaves[leaf].terms; terms != nil {
			for it := terms.Iterator(); it.Next(); {
				if !yield(o.fromLeaf(leaf, int64(it.Ordinal())), it) {
					return
				}
			}
		}
	}
}

// tabulate returns what a function makes of each term.
func tabulate[T any](o *ordinals, of func(term []byte) T) []T {
	table, done := make([]T, o.size()), make([]bool, o.size())
	for leaf := range o.leaves {
		for ordinal, it := range o.leafTerms(leaf) {
			if !done[ordinal] {
				table[ordinal], done[ordinal] = of(it.Term()), true
			}
		}
	}
	if o.extraAt != noExtra {
		table[o.extraAt] = of(o.extra)
	}
	return table
}

func (o *ordinals) exporter() func(int64) Key {
	var it segment.TermIterator
	return func(global int64) Key {
		if global == o.extraAt {
			return Key{Term: o.extra}
		} else if global > o.extraAt {
			global--
		}
		for _, leaf := range o.leaves {
			ordinal, found := int(global), leaf.terms != nil
			if leaf.global != nil {
				ordinal, found = slices.BinarySearch(leaf.global, uint32(global))
			}
			if found {
				it.Reset(leaf.terms).SeekOrdinal(ordinal)
				return Key{Term: bytes.Clone(it.Term())}
			}
		}
		return Key{} // the field has no terms
	}
}
