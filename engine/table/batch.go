package table

import (
	"slices"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/search"
)

// batch is some rows on their way through the stages. It is valid only during the call that it is
// passed to. An operator may add columns to it, but changes none.
type batch struct {
	rows    int
	vectors []*Vector // by the worker's slots; those that no later stage reads may be stale
	docs    docs
}

func (b *batch) set(slot int, v *Vector) {
	for slot >= len(b.vectors) {
		b.vectors = append(b.vectors, nil)
	}
	b.vectors[slot] = v
}

// docs says which document each row of a batch came from, so that more columns can be loaded.
// Mostly they are distinct documents of one block, in order. Otherwise leaf is nil, and they are listed.
type docs struct {
	leaf  *search.Leaf
	block int
	bits  *search.Bits // nil if only rows has them
	rows  []uint16     // empty until they are needed
	list  []uint32     // numbered within the reader
}

// inBlock returns the documents' rows in their block. A stage that only counts never lists them.
func (d *docs) inBlock() []uint16 {
	if len(d.rows) == 0 {
		d.rows = d.bits.AppendRows(d.rows)
	}
	return d.rows
}

// at returns the document of a row, numbered within the reader.
func (d *docs) at(row int) uint32 {
	if d.leaf == nil {
		return d.list[row]
	}
	return d.leaf.Base + uint32(d.block*codec.BlockDocs) + uint32(d.inBlock()[row])
}

// selection makes batches of chosen rows of others, with some of their columns.
type selection struct {
	worker   *worker
	slots    []int
	builders []*Builder
	withDocs bool
	out      batch
}

func (w *worker) newSelection(carried carried) *selection {
	s := w.selectionOf(w.slotsOf(carried.columns))
	s.withDocs = carried.docs
	return s
}

func (w *worker) selectionOf(slots []int) *selection {
	return &selection{worker: w, slots: slots, builders: w.newBuilders(len(slots), forBatch)}
}

// subset returns ascending rows of a batch, none of them twice.
func (s *selection) subset(b *batch, rows []int32) *batch {
	switch {
	case len(rows) == b.rows:
		return b
	case !s.withDocs || b.docs.leaf == nil:
		return s.take(b, rows)
	}
	d := &s.out.docs
	d.leaf, d.block = b.docs.leaf, b.docs.block
	gather(sized(s.worker, &d.rows, len(rows)), b.docs.inBlock(), rows)
	return s.takeColumns(b, rows)
}

// take returns any rows of a batch.
func (s *selection) take(b *batch, rows []int32) *batch {
	if s.withDocs {
		s.out.docs.leaf = nil
		list := sized(s.worker, &s.out.docs.list, len(rows))
		for i, row := range rows {
			list[i] = b.docs.at(int(row))
		}
	}
	return s.takeColumns(b, rows)
}

// inPortions passes on a batch of any size in parts of the usual one.
func (s *selection) inPortions(b *batch, push func(b *batch)) {
	for rows := range slices.Chunk(s.worker.firstRows(b.rows), batchRows) {
		s.worker.checkCancelled()
		push(s.take(b, rows))
	}
}

func (s *selection) takeColumns(b *batch, rows []int32) *batch {
	for i, slot := range s.slots {
		s.out.set(slot, s.builders[i].take(b.vectors[slot], rows))
	}
	s.out.rows = len(rows)
	return &s.out
}
