package segment

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taut-search/taut/engine/automaton"
)

func TestSiftPassesWhatMatches(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	dfa, _ := automaton.Wildcard("*ab?a*", automaton.Options{})
	for range 300 {
		var w TermWriter
		var want uint32
		for i, last := 0, ""; i < termsPerBlock; i++ {
			shared := last[:rng.IntN(len(last)+1)]
			term := shared
			for range rng.IntN(1 << rng.IntN(7)) {
				term += string("aaabccc\xff"[rng.IntN(7)+rng.IntN(99)/98])
			}
			last = term
			if dfa.Matches([]byte(term)) || strings.ContainsFunc(term, func(r rune) bool { return r > 'z' }) {
				want |= 1 << i
			}
			w.appendText(len(shared), []byte(term[len(shared):]))
		}
		states := make([]uint8, 2*longLength)
		states[0] = 1
		if got, _ := sift(w.text, dfa.Sieve(), states); got != want {
			t.Fatalf("%q passes %b, not %b", w.text, got, want)
		}
	}
}
