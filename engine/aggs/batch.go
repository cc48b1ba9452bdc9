package aggs

import (
	"iter"
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/values"
)

// docBatch is documents of one block, each in one bucket of the parent, its owner. It has
// either bits and a single owner, or rows and an owner for each. No row is in it twice. A batch
// and its slices are valid only during the call that it is passed to.
type docBatch struct {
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

// scratch is the working memory of whichever aggregator is collecting a batch. Siblings run one
// after another, so a worker needs one scratch for each level of the tree, and an aggregator
// must keep nothing in it between calls.
type scratch struct {
	next        docBatch // for the sub-aggregations
	values      values.List
	spare       values.List
	valueRanges []valueRange
	bits        search.Bits
	ids         []bucketID
	layer       layer
	pending     []int32
	key         [1]int64
}

func (b *docBatch) space() *scratch {
	if b.scratch == nil {
		b.scratch = new(scratch)
	}
	return b.scratch
}

// batches keeps the top batches of workers, with all their scratch, between runs.
var batches = sync.Pool{New: func() any { return new(docBatch) }}

func getBatch() *docBatch { return batches.Get().(*docBatch) }

func (b *docBatch) release() {
	for level := b; ; level = &level.scratch.next {
		level.leaf, level.wholeLeaf = nil, false
		if level.scratch == nil {
			break
		}
	}
	batches.Put(b)
}

// follow puts b in the same block as its parent's batch.
func (b *docBatch) follow(parent *docBatch, ownerCount int) {
	b.leaf, b.leafIndex, b.block, b.ownerCount = parent.leaf, parent.leafIndex, parent.block, ownerCount
}

func (b *docBatch) moveTo(r *search.Reader, leaf, block, ownerCount int) {
	b.leaf, b.leafIndex, b.block, b.ownerCount = &r.Leaves[leaf], leaf, block, ownerCount
}

func (b *docBatch) setBits(bits *search.Bits, count int, owner bucketID) {
	b.bits, b.count, b.owner, b.owners, b.rows = bits, count, owner, nil, nil
}

// setRows takes nil owners if only values are to be read.
func (b *docBatch) setRows(rows []uint16, owners []bucketID) {
	b.bits, b.count, b.owner, b.owners, b.rows = nil, len(rows), 0, owners, rows
}

func (b *docBatch) listRows() []uint16 {
	if b.rows == nil {
		b.rowSpace = b.bits.AppendRows(slices.Grow(b.rowSpace[:0], b.count))
		b.rows = b.rowSpace
	}
	return b.rows
}

// copyTo makes a set of the batch's rows.
func (b *docBatch) copyTo(set *search.Bits) {
	if b.bits != nil {
		*set = *b.bits
		return
	}
	*set = search.Bits{}
	for _, row := range b.rows {
		set.Set(uint32(row))
	}
}

// ownerOf returns the owner of the i-th row.
func (b *docBatch) ownerOf(i int) bucketID {
	if b.owners == nil {
		return b.owner
	}
	return b.owners[i]
}

// doc returns the leaf's number for a row.
func (b *docBatch) doc(row uint16) uint32 { return uint32(b.block*segment.BlockDocs) + uint32(row) }

func (b *docBatch) coversBlock() bool {
	return b.bits != nil && b.count == b.leaf.Segment.DocsInBlock(b.block)
}

// layer is rows of a batch, each with one key.
type layer struct {
	rows   []uint16
	owners []bucketID
	keys   []int64
}

func (l *layer) reset() { l.rows, l.owners, l.keys = l.rows[:0], l.owners[:0], l.keys[:0] }

func (l *layer) push(row uint16, owner bucketID, key int64) {
	l.rows, l.owners, l.keys = append(l.rows, row), append(l.owners, owner), append(l.keys, key)
}

// layers takes ascending rows that may repeat. It first yields the index of each row's first
// entry, then that of each second entry, and so on. So a document with several keys is never in
// one batch twice.
func (s *scratch) layers(rows []uint16) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		pending := s.pending[:0]
		for i := range int32(len(rows)) {
			if i == 0 || rows[i] != rows[i-1] {
				pending = append(pending, i)
			}
		}
		for s.pending = pending; len(pending) > 0 && yield(pending); {
			unfinished := pending[:0]
			for _, i := range pending {
				if int(i+1) < len(rows) && rows[i+1] == rows[i] {
					unfinished = append(unfinished, i+1)
				}
			}
			pending = unfinished
		}
	}
}
