package segment

import (
	"math/bits"

	"github.com/taut-search/taut/engine/automaton"
)

// Sift visits the terms that pass a sieve, with the iterator on each, until visit returns false. It reads only
// the blocks that are wanted, and of those only the bytes that a term adds to the one before. It spells out no other term.
func (it *TermIterator) Sift(sieve *automaton.Sieve, wanted func(block int) bool, visit func() bool) {
	if it.terms.prefix != nil {
		it.siftKey(sieve, wanted, visit)
		return
	}
	states := make([]uint8, 2*longLength) // after each byte of the last term
	states[0] = 1
	for block := range it.terms.blocks() {
		if !wanted(block) {
			continue
		}
		var passed uint32
		for passed, states = sift(it.terms.textOf(block), sieve, states); passed != 0; passed &= passed - 1 {
			it.SeekOrdinal(block*termsPerBlock + bits.TrailingZeros32(passed))
			if !visit() {
				return
			}
		}
	}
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
