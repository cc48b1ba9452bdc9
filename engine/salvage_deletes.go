package engine

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/segment"
)

// lostDocs returns how many of a commit's live documents no piece has. Documents
// that were found in other files may have been dead, so it is a lower bound.
func (s *salvage) lostDocs(base *commit) int64 {
	lost := int64(base.Docs)
	for _, p := range s.pieces {
		if p.MaxSeqNo() > base.seqNo() {
			continue
		}
		if !p.committed {
			p.deletes.Or(unreachableDocs(p.Segment))
		}
		lost -= int64(p.DocCount()) - int64(p.deletes.GetCardinality())
	}
	return max(lost, 0)
}

// deleteSuperseded leaves at most the last write of each id live. The commit has
// settled that among its own segments. The pieces must be in order.
func (s *salvage) deleteSuperseded() {
	for _, p := range s.pieces {
		if !p.committed {
			p.deletes.Or(unreachableDocs(p.Segment))
			s.deleteOlderWrites(p)
		}
	}
	// An operation names what it replaced, also where a merge has dropped its own document.
	for _, run := range s.log.Runs {
		for i := range run.Ops {
			s.deleteSeqNo(run.Ops[i].Replaces - 1)
		}
	}
}

// unreachableDocs returns a segment's tombstones, and the documents that are not
// the last of their id within it.
func unreachableDocs(s *segment.Segment) *roaring.Bitmap {
	docs := roaring.New()
	docs.AddRange(0, uint64(s.DocCount()))
	s.EachID(func(_ []byte, doc uint32) {
		if s.DeletedAt(doc) == 0 {
			docs.RemoveRange(unitOf(s, doc))
		}
	})
	return docs
}

// unitOf returns the range of UnitOf in the type that a bitmap's AddRange takes.
func unitOf(s *segment.Segment, root uint32) (first, end uint64) {
	from, to := s.UnitOf(root)
	return uint64(from), uint64(to)
}

// deleteOlderWrites deletes all but the last write of each id that a piece has.
func (s *salvage) deleteOlderWrites(p *piece) {
	var it segment.TermIterator
	p.EachID(func(id []byte, _ uint32) {
		hash, seenLast := segment.HashTerm(id), false
		for _, other := range slices.Backward(s.pieces) {
			doc, found := other.FindID(id, hash, &it)
			if found && seenLast {
				other.deletes.AddRange(unitOf(other.Segment, doc))
			}
			seenLast = seenLast || found
		}
	})
}

func (s *salvage) deleteSeqNo(seqNo int64) {
	for _, p := range s.pieces {
		if p.MinSeqNo() <= seqNo && seqNo <= p.MaxSeqNo() {
			addRange(p.deletes, p.Segment, seqNo)
		}
	}
}
