// Package automaton recognises sets of terms: regular expressions in Lucene's
// syntax, wildcards, and everything within a few edits of a word. A machine can
// say which character may come next, so that a walk through a sorted dictionary
// leaps over what cannot match.
package automaton

import (
	"unicode"
	"unicode/utf8"
)

// State is a machine's progress through a term.
type State uint64

// Dead is the state from which nothing is accepted.
const Dead State = 0

// Machine reads a term one character at a time. It is safe for concurrent use.
type Machine interface {
	Start() State
	Step(s State, r rune) State
	Accepts(s State) bool
	// Next returns the least character from r on that may not lead to Dead.
	Next(s State, r rune) (next rune, ok bool)
}

// Run returns the state after a whole term.
func Run(m Machine, term []byte) State {
	s := m.Start()
	for len(term) > 0 && s != Dead {
		r, size := utf8.DecodeRune(term)
		s, term = m.Step(s, r), term[size:]
	}
	return s
}

// Walker tests ascending terms, and reads only what each adds to the last.
type Walker struct {
	machine Machine
	read    []byte  // the live start of the last term
	states  []State // at each offset of read where a character starts, else Dead
	target  []byte
}

// NewWalker returns a Walker before the first term.
func NewWalker(m Machine) *Walker { return &Walker{machine: m, states: []State{m.Start()}} }

// Visit returns the state after a term. If that is Dead, no term below target
// is accepted from here on, and a nil target means none at all.
func (w *Walker) Visit(term []byte) (s State, target []byte) {
	at := 0
	for at < min(len(term), len(w.read)) && term[at] == w.read[at] {
		at++
	}
	for at > 0 && w.states[at] == Dead {
		at--
	}
	w.states, s = w.states[:at+1], w.states[at]
	for from := at; s != Dead; {
		if at == len(term) {
			w.read = append(w.read[:from], term[from:]...)
			return s, nil
		}
		r, size := rune(term[at]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(term[at:])
		}
		s = w.machine.Step(s, r)
		if s == Dead {
			w.read = append(w.read[:from], term[from:at]...)
			return Dead, w.after(r)
		}
		for range size - 1 {
			w.states = append(w.states, Dead)
		}
		w.states, at = append(w.states, s), at+size
	}
	return Dead, nil
}

// after returns the least live start of a term that follows w.read and then r.
func (w *Walker) after(r rune) []byte {
	const firstSurrogate, lastSurrogate = 0xD800, 0xDFFF
	for at := len(w.read); ; {
		next, ok := w.machine.Next(w.states[at], r+1)
		if ok && next <= unicode.MaxRune {
			if firstSurrogate <= next && next <= lastSurrogate {
				next = lastSurrogate + 1
			}
			w.target = utf8.AppendRune(append(w.target[:0], w.read[:at]...), next)
			return w.target
		}
		if at == 0 {
			return nil
		}
		var size int
		r, size = utf8.DecodeLastRune(w.read[:at])
		at -= size
	}
}
