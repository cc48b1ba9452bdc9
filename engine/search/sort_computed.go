package search

import (
	"bytes"
	"slices"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/values"
)

// computedTerms gives ordinals to the computed terms of a leaf's matches, since sorting
// compares only numbers. Ordinals need all the terms, so they are computed before the leaf is
// sorted.
type computedTerms struct {
	docs    []uint32
	values  []Value // of docs
	sorted  [][]byte
	current int
}

func (c *sortColumn) computeTerms(p plan, held *memory.Tally) *computedTerms {
	const perDoc = 80 // its entries in docs, values and sorted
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
				t.sorted = append(t.sorted, v.Term)
			}
		}
	}
	slices.SortFunc(t.sorted, bytes.Compare)
	t.sorted = slices.CompactFunc(t.sorted, bytes.Equal)
	return t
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

func (c *computedTerms) of(doc uint32) Value {
	i, _ := slices.BinarySearch(c.docs, doc)
	return c.values[i]
}

func (c *computedTerms) SeekExact(term []byte) (found bool) {
	c.current, found = slices.BinarySearchFunc(c.sorted, term, bytes.Compare)
	return found
}

func (c *computedTerms) SeekOrdinal(ordinal int) { c.current = ordinal }
func (c *computedTerms) Ordinal() int            { return c.current }
func (c *computedTerms) Term() []byte            { return c.sorted[c.current] }
