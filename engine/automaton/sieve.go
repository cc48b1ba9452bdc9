package automaton

import "unicode/utf8"

// Sieve is a DFA over bytes, for patterns such as *text* that rule out no start of
// a term. It passes the terms that match, and any that is not ASCII.
type Sieve struct {
	Moves  [sieveStates][256]uint8
	Passes [sieveStates]bool
}

// sieveStates keeps the moves within the fastest cache.
const (
	sieveStates = 64
	notASCII    = sieveStates - 1
)

// Sieve returns nil if the machine is large, or is better walked. The start is state 1.
func (d *DFA) Sieve() *Sieve {
	if len(d.accepting) > notASCII || !d.startsAnyhow() {
		return nil
	}
	sieve := new(Sieve)
	for s := range sieve.Moves {
		sieve.Passes[s] = s >= len(d.accepting) || d.accepting[s]
		for b := range sieve.Moves[s] {
			sieve.Moves[s][b] = notASCII
			if s < len(d.accepting) && b < utf8.RuneSelf {
				sieve.Moves[s][b] = uint8(d.Step(State(s), rune(b)))
			}
		}
	}
	return sieve
}

// startsAnyhow reports whether every ASCII character keeps the machine alive three times over.
func (d *DFA) startsAnyhow() bool {
	for r := range rune(utf8.RuneSelf) {
		if d.Step(d.Step(d.Step(d.Start(), r), r), r) == Dead {
			return false
		}
	}
	return true
}
