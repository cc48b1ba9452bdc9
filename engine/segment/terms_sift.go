package segment

import (
	"math/bits"
	"runtime"

	"github.com/taut-search/taut/engine/automaton"
)

// Sift visits those terms with the ordinals [first, end) that pass a sieve, with the iterator on each, until visit
// returns false. It reads only the blocks that are wanted, and of those only the bytes that a term adds to the one
// before. It spells out no other term.
func (it *TermIterator) Sift(sieve *automaton.Sieve, first, end int, wanted func(block int) bool, visit func() bool) {
	t := it.terms
	block, endBlock := first/termsPerBlock, (end+termsPerBlock-1)/termsPerBlock
	visitInRange := func() bool { return it.Ordinal() < first || it.Ordinal() >= end || visit() }
	if t.prefix != nil {
		it.siftKey(sieve, func(at int) bool { return at >= block && at < endBlock && wanted(at) }, visitInRange)
		return
	}
	states := make([]uint8, 2*longLength) // after each byte of the last term
	states[0] = 1
	for chosen := make([]int, 0, prefetchedBlocks); block < endBlock; chosen = chosen[:0] {
		for ; block < endBlock && len(chosen) < prefetchedBlocks; block++ {
			if wanted(block) {
				chosen = append(chosen, block)
			}
		}
		t.prefetch(chosen)
		for _, at := range chosen {
			var passed uint32
			for passed, states = sift(t.textOf(at), sieve, states); passed != 0; passed &= passed - 1 {
				it.SeekOrdinal(at*termsPerBlock + bits.TrailingZeros32(passed))
				if !visitInRange() {
					return
				}
			}
		}
	}
}

const prefetchedBlocks = 16

// prefetch loads some blocks together, so that their misses of the cache overlap. Postings lie between them.
func (t *Terms) prefetch(blocks []int) {
	const line = 64
	var touched byte
	for _, block := range blocks {
		offset, last := int(t.offsetOf(block)), len(t.data)-1
		touched += t.data[offset] + t.data[min(offset+line, last)] + t.data[min(offset+2*line, last)]
	}
	runtime.KeepAlive(touched)
}

// siftKey is Sift for a key, whose stored terms are not those that the sieve is for.
func (it *TermIterator) siftKey(sieve *automaton.Sieve, wanted func(block int) bool, visit func() bool) {
	it.VisitBlocks(wanted, func() bool {
		state := uint8(1)
		for _, b := range it.Term() {
			state = sieve.Moves[state][b]
		}
		return !sieve.Passes[state] || visit()
	})
}

// sift returns a bit for each term of a block that passes.
func sift(text cursor, sieve *automaton.Sieve, states []uint8) (passed uint32, _ []uint8) {
	const mask = uint8(len(sieve.Passes) - 1) // spares the bounds checks
	for bit, at := uint32(1), 0; at < len(text); bit <<= 1 {
		shared, added := int(text[at]>>4), int(text[at]&15)
		at++
		if shared == longLength || added == longLength {
			rest := text[at-1:]
			long, more := rest.lengths()
			shared, added, at = int(long), int(more), len(text)-len(rest)
			states = append(states, make([]uint8, max(0, shared+added+1-len(states)))...)
		}
		s, after := states[shared], states[shared+1:][:added]
		for i, b := range text[at : at+added] {
			s = sieve.Moves[s&mask][b]
			after[i] = s
		}
		at += added
		if sieve.Passes[s&mask] {
			passed |= bit
		}
	}
	return passed, states
}
