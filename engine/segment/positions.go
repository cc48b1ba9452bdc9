package segment

import (
	"slices"

	"github.com/taut-search/taut/engine/codec"
)

// DocPosition is a document and a position in it, as one number that orders by both.
type DocPosition int64

// Doc returns the document.
func (p DocPosition) Doc() uint32 { return uint32(p >> 32) }

// positionsAtOnce keeps what DocPositions returns, and what it is merged with, in the
// first-level cache.
const positionsAtOnce = 1024

// DocPositions returns, in dst's memory, the term's positions in as many of some ascending
// documents as fit in the cache. It also returns the documents that are left. Documents that
// lack the term are skipped.
func (p *Postings) DocPositions(dst []DocPosition, docs []uint32) (places []DocPosition, rest []uint32) {
	for dst = dst[:0]; len(docs) > 0 && len(dst) < positionsAtOnce; {
		block := p.Find(docs[0])
		if block == p.blocks {
			return dst, nil
		}
		p.Load(block)
		dst, docs = p.placesInBlock(dst, docs)
	}
	return dst, docs
}

func (p *Postings) placesInBlock(dst []DocPosition, docs []uint32) (places []DocPosition, rest []uint32) {
	own, extra := p.Docs(), p.ExtraFreqs()
	p.rewindGaps(p.Ceil(docs[0]))
	gaps, at, before, last := p.gaps, p.gapsIndex, p.gapsRead, own[len(own)-1]
	for ; len(docs) > 0 && docs[0] <= last && len(dst) < positionsAtOnce; docs = docs[1:] {
		for ; own[at] < docs[0]; at++ {
			before += int(extra[at]) + 1
		}
		if own[at] != docs[0] {
			continue
		}
		place := DocPosition(own[at]) << 32
		for end := before + int(extra[at]); before <= end; before++ {
			gaps = gaps.Reaching(before)
			place += DocPosition(gaps.At(before))
			dst = append(dst, place)
		}
		at++
	}
	p.gaps, p.gapsIndex, p.gapsRead = gaps, at, before
	return dst, docs
}

// rewindGaps makes sure that the positions of the loaded block's document i are still ahead.
func (p *Postings) rewindGaps(i int) {
	if p.gapsIndex >= 0 && i >= p.gapsIndex {
		return
	}
	var offset uint32
	if p.skips != nil {
		offset = le.Uint32(p.skips[p.block*skipLength+8:])
	}
	p.gaps, p.gapsIndex, p.gapsRead = codec.NewGroups(p.positions[offset:]), 0, 0
}

// Gaps returns, in dst's memory, the position gaps of the loaded block's
// documents [from, to). The field must record positions.
func (p *Postings) Gaps(dst []uint32, from, to int) []uint32 {
	p.rewindGaps(from)
	extra := p.ExtraFreqs()
	start := p.gapsRead + from - p.gapsIndex + sum(extra[p.gapsIndex:from])
	n := to - from + sum(extra[from:to])
	dst = slices.Grow(dst[:0], n)[:n]
	p.gaps.Read(dst, start)
	p.gapsIndex, p.gapsRead = to, start+n
	return dst
}

// Positions returns, in dst's memory, the positions of the loaded block's
// document i. It is quickest for ascending i.
func (p *Postings) Positions(dst []uint32, i int) []uint32 {
	dst = p.Gaps(dst, i, i+1)
	for j := 1; j < len(dst); j++ {
		dst[j] += dst[j-1]
	}
	return dst
}
