package aggs

import (
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// batch is documents of one block, each in one bucket of the parent. It has
// either bits and a single owner, or rows and an owner for each.
type batch struct {
	leaf       *search.Leaf
	leafIndex  int
	block      int
	count      int
	ownerCount int  // every owner is below it
	wholeLeaf  bool // the owner gets every document of the leaf

	bits   *search.Bits
	owner  bucketID
	owners []bucketID

	rows     []uint16 // ascending; made from bits when first needed
	rowSpace []uint16
	scratch  *scratch
}

// scratch is the working memory of whichever aggregator is collecting a batch.
// Siblings take turns, so a worker needs one for each level of the tree.
type scratch struct {
	next      batch // for the sub-aggregations
	values    segment.Values
	stretches []stretch
	bits      search.Bits
	ids       []bucketID
	layer     layer
	pending   []int32
}

func (b *batch) space() *scratch {
	if b.scratch == nil {
		b.scratch = new(scratch)
	}
	return b.scratch
}

// batches keeps the top batches of workers, with all their scratch, between runs.
var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) recycle() {
	for level := b; ; level = &level.scratch.next {
		if level.leaf = nil; level.scratch == nil {
			break
		}
	}
	batches.Put(b)
}

// follow puts b in the same block as its parent's batch.
func (b *batch) follow(parent *batch, ownerCount int) {
	b.leaf, b.leafIndex, b.block, b.ownerCount = parent.leaf, parent.leafIndex, parent.block, ownerCount
}

func (b *batch) setBits(bits *search.Bits, count int, owner bucketID) {
	b.bits, b.count, b.owner, b.owners, b.rows = bits, count, owner, nil, nil
}

func (b *batch) setRows(rows []uint16, owners []bucketID) {
	b.bits, b.count, b.owners, b.rows = nil, len(rows), owners, rows
}

func (b *batch) listRows() []uint16 {
	if b.rows == nil {
		b.rowSpace = b.bits.AppendRows(slices.Grow(b.rowSpace[:0], b.count))
		b.rows = b.rowSpace
	}
	return b.rows
}

// ownerOf returns the owner of the i-th row.
func (b *batch) ownerOf(i int) bucketID {
	if b.owners == nil {
		return b.owner
	}
	return b.owners[i]
}

func (b *batch) coversBlock() bool {
	return b.owners == nil && b.count == b.leaf.Segment.DocsInBlock(b.block)
}

// source is a field's column in each leaf.
type source []*segment.Column

func newSource(r *search.Reader, field string, terms bool) source {
	columns := make(source, len(r.Leaves))
	for i, leaf := range r.Leaves {
		if f := leaf.Segment.Field(field); terms {
			columns[i] = f.Ordinals()
		} else {
			columns[i] = f.Numbers()
		}
	}
	return columns
}

// block returns a batch's block, whose Count is 0 if it has no values.
func (s source) block(b *batch) segment.Block {
	if column := s[b.leafIndex]; column != nil {
		return column.Block(b.block)
	}
	return segment.Block{}
}

// bounds returns the smallest and largest of all values and extra, or zeros.
func (s source) bounds(extra *int64) (lo, hi int64) {
	var ends []int64
	for _, column := range s {
		if column != nil {
			ends = append(ends, column.Min(), column.Max())
		}
	}
	if extra != nil {
		ends = append(ends, *extra)
	}
	if len(ends) == 0 {
		return 0, 0
	}
	return slices.Min(ends), slices.Max(ends)
}

// gather is Block.Gather for a block that may be empty.
func gather(block *segment.Block, b *batch, out *segment.Values) {
	if block.Count == 0 {
		out.Values, out.Owners = out.Values[:0], out.Owners[:0]
		return
	}
	block.Gather(b.listRows(), out)
}

// eachAbsent visits the indexes below count that are not among present, which ascend.
func eachAbsent(present []uint16, count int, visit func(i int)) {
	next := 0
	for _, i := range present {
		for ; next < int(i); next++ {
			visit(next)
		}
		next = int(i) + 1
	}
	for ; next < count; next++ {
		visit(next)
	}
}
