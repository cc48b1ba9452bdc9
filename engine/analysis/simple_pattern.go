package analysis

import (
	"unicode/utf8"

	"github.com/taut-search/taut/engine/automaton"
)

// SimplePattern makes tokens of an automaton's longest matches or, with split, of what lies between them.
func SimplePattern(machine *automaton.DFA, split bool) Tokenizer {
	return func(text string, out *Tokens) {
		start, steps := 0, 0
		for at := 0; at < len(text); {
			size, read := longestMatch(machine, out.terms[at:len(text)])
			steps += read
			if steps > bytesPerToken*out.limit {
				out.err = ErrSlowPattern
				return
			}
			switch {
			case size == 0:
				at += runeSize(out.terms[at:])
				continue
			case !split:
				out.add(at, at+size, Word)
			case at > start:
				out.add(start, at, Word)
			}
			at += size
			start = at
		}
		if split && start < len(text) {
			out.add(start, len(text), Word)
		}
	}
}

func longestMatch(machine *automaton.DFA, text []byte) (size, read int) {
	for state := machine.Start(); read < len(text) && state != automaton.Dead; {
		r, width := utf8.DecodeRune(text[read:])
		state, read = machine.Step(state, r), read+width
		if machine.Accepts(state) {
			size = read
		}
	}
	return size, read
}
