package mapping

import "github.com/taut-search/taut/engine/automaton"

// OnVersionTerms turns a machine that reads texts into one that reads their terms in a version field.
func OnVersionTerms(texts automaton.Machine) automaton.Machine { return versionMachine{texts} }

// versionMachine does what AppendVersionText does, a step at a time. Its state is that of the other machine, under some flags.
type versionMachine struct{ texts automaton.Machine }

const (
	atCount   automaton.State = 1 << (63 - iota) // the next byte counts the digits of a number
	inInvalid                                    // the rest has no marks
	// A count beyond ASCII is no character, so a walk cannot leap from a term with one. Such a term is never called dead.
	afterLongNumber
	versionFlags = atCount | inInvalid | afterLongNumber
)

func (v versionMachine) Start() automaton.State { return v.texts.Start() }

func (v versionMachine) Accepts(s automaton.State) bool {
	return s&^versionFlags != automaton.Dead && v.texts.Accepts(s&^versionFlags)
}

func (v versionMachine) Step(s automaton.State, r rune) automaton.State {
	const lastASCII = 0x7F
	switch {
	case s&atCount != 0 && r >= lastASCII:
		return s&^atCount | afterLongNumber
	case s&atCount != 0:
		return s &^ atCount
	case s&inInvalid != 0 || r > markInvalid:
		return v.read(s, r)
	case r == markDot:
		return v.read(s, '.')
	case r == markNumber:
		return s | atCount
	case r == markInvalid:
		return s | inInvalid
	}
	return s
}

// read passes a character of the text on.
func (v versionMachine) read(s automaton.State, r rune) automaton.State {
	next := s &^ versionFlags
	if next != automaton.Dead {
		next = v.texts.Step(next, r)
	}
	if next == automaton.Dead && s&afterLongNumber == 0 {
		return automaton.Dead
	}
	return next | s&versionFlags
}

func (v versionMachine) Next(s automaton.State, r rune) (next rune, ok bool) {
	if s&(atCount|afterLongNumber) != 0 || s&inInvalid == 0 && r <= markInvalid {
		return r, true
	}
	return v.texts.Next(s&^versionFlags, r)
}
