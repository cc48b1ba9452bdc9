package search

import (
	"bytes"
	"slices"
)

// computedTerms gives the computed terms of a leaf's matches the ordinals that
// sorting works on. That takes them all, so it is done before the leaf is sorted.
type computedTerms struct {
	docs    []uint32
	values  []Value // of docs
	sorted  [][]byte
	current int
}

func computeTerms(leaf *openLeaf, p plan, compute func(doc uint32) Value) *computedTerms {
	c := new(computedTerms)
	for block, matches := range blocksOf(p.matcher(leaf)) {
		leaf.dropDeleted(block, matches)
		c.docs = matches.AppendDocs(c.docs, firstDoc(block))
	}
	for _, doc := range c.docs {
		v := compute(doc)
		v.Term = bytes.Clone(v.Term)
		c.values, c.sorted = append(c.values, v), append(c.sorted, v.Term)
	}
	slices.SortFunc(c.sorted, bytes.Compare)
	c.sorted = slices.CompactFunc(c.sorted, bytes.Equal)
	return c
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
