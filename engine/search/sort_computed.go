package search

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/values"
)

// computedTerms gives ordinals to the computed terms of a leaf's matches, since sorting
// compares only numbers. Ordinals need all the terms, so they are computed before the leaf is
// sorted.
type computedTerms struct {
	docs     []uint32
	values   []Value  // of docs
	ordinals []uint32 // of values
	sorted   [][]byte
	current  int
}

func (c *sortColumn) computeTerms(p plan, held *memory.Tally) *computedTerms {
	const perDoc = 100 // its entries in the lists, and while they are sorted
	t := new(computedTerms)
	var all []uint16
	for block, matches := range blocksOf(p.matcher(c.leaf)) {
		c.leaf.DropDeleted(block, matches)
		t.docs = matches.AppendDocs(t.docs, firstDoc(block))
		all = matches.AppendRows(all[:0])
		for rows := range slices.Chunk(all, termRows) {
			c.read(block, rows)
			for _, own := range c.list.ByDoc(len(rows)) {
				v := c.termOf(own)
				if err := held.Add(perDoc + len(v.Term)); err != nil {
					c.control.fail(err)
					return new(computedTerms)
				}
				t.values = append(t.values, v)
			}
		}
	}
	t.number()
	return t
}

// number fills in sorted and ordinals. Most comparisons end at the first eight bytes, and so touch no term.
func (c *computedTerms) number() {
	type keyed struct {
		head  uint64
		value uint32
	}
	order := make([]keyed, len(c.values))
	for i := range order {
		var head [8]byte
		copy(head[:], c.values[i].Term)
		order[i] = keyed{binary.BigEndian.Uint64(head[:]), uint32(i)}
	}
	compare := func(a, b keyed) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		return bytes.Compare(c.values[a.value].Term, c.values[b.value].Term)
	}
	slices.SortFunc(order, compare)
	c.sorted, c.ordinals = make([][]byte, 0, len(order)), make([]uint32, len(order))
	for i, next := range order {
		if i == 0 || compare(order[i-1], next) != 0 {
			c.sorted = append(c.sorted, c.values[next.value].Term)
		}
		c.ordinals[next.value] = uint32(len(c.sorted) - 1)
	}
}

// termOf returns a document's least or greatest term, as the Mode says.
func (c *sortColumn) termOf(own []int64) Value {
	if len(own) == 0 {
		return c.Missing
	}
	best := append([]byte{}, c.reader.Term(own[0])...)
	for _, handle := range own[1:] {
		term := c.reader.Term(handle)
		if (bytes.Compare(term, best) > 0) == (c.Mode == values.Max) {
			best = append(best[:0], term...)
		}
	}
	return Value{Term: best}
}

// loadComputed is load for computed terms.
func (c *sortColumn) loadComputed(block int, rows []uint16) {
	t := c.computed
	at, _ := slices.BinarySearch(t.docs, firstDoc(block))
	for i, row := range rows {
		for t.docs[at] < firstDoc(block)+uint32(row) {
			at++
		}
		c.codes[i] = c.missing
		if !t.values[at].Null {
			c.codes[i] = c.codeOfColumn(int64(t.ordinals[at]))
		}
	}
}

func (c *computedTerms) SeekExact(term []byte) (found bool) {
	c.current, found = slices.BinarySearchFunc(c.sorted, term, bytes.Compare)
	return found
}

func (c *computedTerms) SeekOrdinal(ordinal int) { c.current = ordinal }
func (c *computedTerms) Ordinal() int            { return c.current }
func (c *computedTerms) Term() []byte            { return c.sorted[c.current] }
