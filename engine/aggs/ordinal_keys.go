package aggs

import (
	"bytes"
	"container/heap"
	"iter"
	"slices"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// globalOrdinals numbers a field's terms across all leaves, in byte order. It
// takes four bytes for each term of each leaf, and lives as long as its reader.
type globalOrdinals struct {
	count  int
	leaves []leafOrdinals
}

type leafOrdinals struct {
	terms  *segment.Terms // nil if the leaf lacks the field
	global []uint32       // by the leaf's ordinal; nil if the leaf has every term
}

type ordinalsOf string // a field, as a key of Reader.Derived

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
		if c.leaf.global[c.Ordinal()] = uint32(g.count - 1); c.Next() {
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

func (l *leafOrdinals) toGlobal(ordinal int) int64 {
	if l.global == nil {
		return int64(ordinal)
	}
	return int64(l.global[ordinal])
}

// ceil returns the global ordinal of the first term at or after one.
func (g *globalOrdinals) ceil(term []byte) (ordinal int64, exact bool) {
	ordinal = int64(g.count)
	for i := range g.leaves {
		if leaf := &g.leaves[i]; leaf.terms != nil {
			if it := leaf.terms.Iterator(); it.SeekCeil(term) {
				ordinal, exact = min(ordinal, leaf.toGlobal(it.Ordinal())), exact || bytes.Equal(it.Term(), term)
			}
		}
	}
	return ordinal, exact
}

// ordinalKeys is the keySpace of a column of terms. A key is a global ordinal.
// A stand-in for missing values that is no term of the field gets one more key.
type ordinalKeys struct {
	*globalOrdinals
	hasExtra    bool
	extra       []byte
	extraBefore int64 // the ordinal of the term that follows extra
}

func newOrdinalKeys(r *search.Reader, t *Terms) (k *ordinalKeys, missingKey *int64) {
	k = &ordinalKeys{globalOrdinals: search.Derived(r, ordinalsOf(t.Field), func() *globalOrdinals { return buildOrdinals(r, t.Field) })}
	if t.Missing == nil {
		return k, nil
	}
	ordinal, exact := k.ceil(t.Missing.Term)
	if exact {
		return k, &ordinal
	}
	k.hasExtra, k.extra, k.extraBefore = true, t.Missing.Term, ordinal
	return k, new(int64(k.count))
}

func (k *ordinalKeys) size() int { return k.count + 1 }

func (k *ordinalKeys) rank(key int64) int64 {
	if key == int64(k.count) {
		return 2*k.extraBefore - 1
	}
	return 2 * key
}

func (k *ordinalKeys) stretch(leaf int, value int64) (key, last int64) {
	return k.leaves[leaf].toGlobal(int(value)), value
}

func (k *ordinalKeys) convert(leaf int, values []int64) {
	if global := k.leaves[leaf].global; global != nil {
		for i, v := range values {
			values[i] = int64(global[v])
		}
	}
}

func (k *ordinalKeys) all() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for key := range int64(k.size()) {
			if (k.hasExtra || key < int64(k.count)) && !yield(key) {
				return
			}
		}
	}
}

func (k *ordinalKeys) leafSize(leaf int) int {
	if terms := k.leaves[leaf].terms; terms != nil {
		return terms.Len()
	}
	return 0
}

// leafTerms yields the key of each of a leaf's terms, with an iterator on it.
func (k *ordinalKeys) leafTerms(leaf int) iter.Seq2[int64, *segment.TermIterator] {
	return func(yield func(int64, *segment.TermIterator) bool) {
		if l := &k.leaves[leaf]; l.terms != nil {
			for it := l.terms.Iterator(); it.Next(); {
				if !yield(l.toGlobal(it.Ordinal()), it) {
					return
				}
			}
		}
	}
}

func (k *ordinalKeys) exporter() func(int64) Key {
	var it segment.TermIterator
	return func(key int64) Key {
		for _, leaf := range k.leaves {
			ordinal, found := int(key), leaf.terms != nil && key < int64(k.count)
			if leaf.global != nil {
				ordinal, found = slices.BinarySearch(leaf.global, uint32(key))
			}
			if found {
				it.Reset(leaf.terms).SeekOrdinal(ordinal)
				return Key{Term: bytes.Clone(it.Term())}
			}
		}
		return Key{Term: k.extra}
	}
}

func (k *ordinalKeys) filter(accept func(Key) bool) func(int64) bool {
	tested, accepted := make([]bool, k.count), make([]bool, k.size())
	for leaf := range k.leaves {
		for key, it := range k.leafTerms(leaf) {
			if !tested[key] {
				tested[key], accepted[key] = true, accept(Key{Term: it.Term()})
			}
		}
	}
	accepted[k.count] = k.hasExtra && accept(Key{Term: k.extra})
	return func(key int64) bool { return accepted[key] }
}
