package merge

import (
	"math/bits"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/segment"
)

// Source is a segment to merge, with its deletes when the merge began.
type Source struct {
	Segment *segment.Segment
	Deletes *segment.Deletes
	// Omitted documents are dropped even if they are recent tombstones.
	Omitted *segment.DocSet
	// Shift is added to its sequence numbers, so that it can follow another shard's segments.
	Shift int64
}

// source maps a segment's documents to their numbers in the merged segment. That takes a bit and a
// half of memory for each document.
type source struct {
	*segment.Segment
	base    uint32
	shift   int64
	dropped []uint64 // nil if none is
	before  []uint32 // the dropped documents before each word
}

// newSource drops the deleted documents, except tombstones that were made after a given time.
func newSource(s Source, base uint32, tombstonesAfter int64) (src *source, kept int) {
	src = &source{Segment: s.Segment, base: base, shift: s.Shift}
	dropped := s.Deletes.Bitmap()
	eachValue(s.Segment, s.Segment.Tombstones(), func(doc uint32, deletedAt int64) {
		if deletedAt > tombstonesAfter {
			dropped.Remove(doc)
		}
	})
	dropped.Or(s.Omitted.Bitmap())
	if dropped.IsEmpty() {
		return src, src.DocCount()
	}
	src.dropped = make([]uint64, src.DocCount()/64+1)
	dropped.WriteDenseTo(src.dropped)
	src.before = make([]uint32, len(src.dropped))
	count := 0
	for i, word := range src.dropped {
		src.before[i], count = uint32(count), count+bits.OnesCount64(word)
	}
	return src, src.DocCount() - count
}

// renumber returns a document's number in the merged segment, if it is kept.
func (s *source) renumber(doc uint32) (merged uint32, kept bool) {
	if s.dropped == nil {
		return s.base + doc, true
	}
	word := s.dropped[doc>>6]
	gone := s.before[doc>>6] + uint32(bits.OnesCount64(word&(1<<(doc&63)-1)))
	return s.base + doc - gone, word>>(doc&63)&1 == 0
}

// keptOf returns how many of the documents [first, end) are kept.
func (s *source) keptOf(first, end uint32) int {
	from, _ := s.renumber(first)
	to, _ := s.renumber(end)
	return int(to - from)
}

// addRenumbered adds the kept ones of a set of documents to another.
func (s *source) addRenumbered(to *roaring.Bitmap, docs *segment.DocSet) {
	if s.dropped == nil {
		to.Or(roaring.AddOffset(docs.Bitmap(), s.base))
		return
	}
	var block []uint32
	for i := range s.BlockCount() {
		block = docs.Block(i).AppendDocs(block[:0], uint32(i*segment.BlockDocs))
		n := 0
		for _, doc := range block {
			if merged, kept := s.renumber(doc); kept {
				block[n], n = merged, n+1
			}
		}
		to.AddMany(block[:n])
	}
}

// eachValue visits a column, which may be nil, in document order.
func eachValue(s *segment.Segment, column *segment.Column, visit func(doc uint32, value int64)) {
	if column == nil {
		return
	}
	var values segment.Values
	for i := range s.BlockCount() {
		block, base := column.Block(i), uint32(i*segment.BlockDocs)
		block.Gather(everyRow[:s.DocsInBlock(i)], &values)
		for row, v := range values.Values {
			if !block.Full {
				row = int(values.Owners[row])
			}
			visit(base+uint32(row), v)
		}
	}
}

var everyRow = func() (rows [segment.BlockDocs]uint16) {
	for i := range rows {
		rows[i] = uint16(i)
	}
	return rows
}()
