package search

import (
	"slices"

	"github.com/taut-search/taut/engine/segment"
)

// wordPositions reads where the terms of one word stand in a leaf's documents.
type wordPositions struct {
	terms []*segment.Postings
	one   []uint32

	// With many terms, each document of a block has a linked list of those that it holds.
	block int
	heads []int32 // by row; an index into links, plus one
	links []termLink
}

type termLink struct{ term, next int32 }

// appendTo appends a document's ascending positions.
func (w *wordPositions) appendTo(dst []uint32, doc uint32) []uint32 {
	const fewTerms = 8 // so many are sooner asked one by one
	if len(w.terms) <= fewTerms {
		for _, p := range w.terms {
			dst = w.appendTerm(dst, p, doc)
		}
	} else {
		w.listTerms(int(doc >> blockShift))
		for at := w.heads[doc%blockDocs]; at > 0; at = w.links[at-1].next {
			dst = w.appendTerm(dst, w.terms[w.links[at-1].term], doc)
		}
	}
	if len(w.terms) > 1 {
		slices.Sort(dst)
	}
	return dst
}

func (w *wordPositions) appendTerm(dst []uint32, p *segment.Postings, doc uint32) []uint32 {
	at, has := p.Seek(doc)
	if !has {
		return dst
	}
	w.one = p.Positions(w.one, at)
	return append(dst, w.one...)
}

func (w *wordPositions) listTerms(block int) {
	if w.heads == nil {
		w.heads = make([]int32, blockDocs)
	} else if block == w.block {
		return
	}
	clear(w.heads)
	w.block, w.links = block, w.links[:0]
	for term, p := range w.terms {
		m := termMatcher{postings: p}
		for i := m.overlapping(block); m.within(i, block); i++ {
			p.Load(i)
			from, to := m.span(block)
			for _, doc := range p.Docs()[from:to] {
				w.links = append(w.links, termLink{int32(term), w.heads[doc%blockDocs]})
				w.heads[doc%blockDocs] = int32(len(w.links))
			}
		}
	}
}
