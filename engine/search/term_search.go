package search

import (
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/parallel"
	"github.com/taut-search/taut/engine/segment"
)

// termSearch calls found with the iterator on each term that it selects among the ordinals [first, end),
// until that returns false. It may run on several iterators at once.
type termSearch func(it *segment.TermIterator, first, end int, found func() bool)

// walk selects the terms that a machine accepts, and leaps over those that cannot be.
func walk(m automaton.Machine, c *control) termSearch {
	return func(it *segment.TermIterator, first, end int, found func() bool) {
		w := automaton.NewWalker(m)
		it.SeekOrdinal(first)
		for n, more := 0, true; more && it.Ordinal() < end && !c.stoppedAt(n); n++ {
			switch state, target := w.Visit(it.Term()); {
			case state == automaton.Dead:
				more = target != nil && it.Advance(target)
			case m.Accepts(state):
				more = found() && it.Next()
			default:
				more = it.Next()
			}
		}
	}
}

func (search termSearch) atOnce(it *segment.TermIterator) termSeq {
	return func(yield func(*segment.TermIterator) bool) {
		if it.Len() > 0 {
			search(it, 0, it.Len(), func() bool { return yield(it) })
		}
	}
}

const (
	// termsPerPart is few enough for the cores to end at about the same time.
	termsPerPart = 8 << 10
	// termsPerRound bounds the ordinals that are held, and the work that is lost if only the first are wanted.
	termsPerRound = 64 * termsPerPart
)

// inParts searches a large dictionary on all idle cores.
func (search termSearch) inParts(it *segment.TermIterator) termSeq {
	if it.Len() < 4*termsPerPart || parallel.Cores() == 1 {
		return search.atOnce(it)
	}
	return func(yield func(*segment.TermIterator) bool) {
		for first := 0; first < it.Len(); first += termsPerRound {
			var ordinals [termsPerRound / termsPerPart][]int32
			parallel.For(min(termsPerRound, it.Len()-first), termsPerPart, func(from, to int) {
				own, found := it.Fork(), &ordinals[from/termsPerPart]
				search(own, first+from, first+to, func() bool {
					*found = append(*found, int32(own.Ordinal()))
					return true
				})
			})
			for _, part := range &ordinals {
				for _, ordinal := range part {
					it.SeekOrdinal(int(ordinal))
					if !yield(it) {
						return
					}
				}
			}
		}
	}
}
