package automaton

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// alphabet cuts the characters into classes that a pattern cannot tell apart.
// It holds each class's first character.
type alphabet []rune

func (a alphabet) classOf(r rune) int {
	i, found := slices.BinarySearch(a, r)
	if found {
		return i
	}
	return i - 1
}

// DFA is a deterministic Machine. State 0 is Dead, and state 1 the start.
type DFA struct {
	classes   alphabet
	ascii     [utf8.RuneSelf]uint8 // the class of each
	moves     []uint32             // by state, then class
	accepting []bool
	literals  [][]byte
}

func (d *DFA) Start() State         { return 1 }
func (d *DFA) Accepts(s State) bool { return d.accepting[s] }

func (d *DFA) row(s uint32) []uint32 { return d.moves[int(s)*len(d.classes):][:len(d.classes)] }

func (d *DFA) Step(s State, r rune) State {
	if r < utf8.RuneSelf {
		return State(d.moves[int(s)*len(d.classes)+int(d.ascii[r])])
	}
	return State(d.row(uint32(s))[d.classes.classOf(r)])
}

func (d *DFA) Next(s State, r rune) (next rune, ok bool) {
	row := d.row(uint32(s))
	for class := d.classes.classOf(r); class < len(row); class++ {
		if row[class] != 0 {
			return max(r, d.classes[class]), true
		}
	}
	return 0, false
}

// Matches reports whether a whole term is accepted.
func (d *DFA) Matches(term []byte) bool { return d.Accepts(Run(d, term)) }

// prune sends every move that cannot lead to acceptance to Dead.
func (d *DFA) prune() {
	sources := make([][]uint32, len(d.accepting))
	var live []uint32
	for s := range uint32(len(d.accepting)) {
		for _, to := range d.row(s) {
			if n := len(sources[to]); to != 0 && (n == 0 || sources[to][n-1] != s) {
				sources[to] = append(sources[to], s)
			}
		}
		if d.accepting[s] {
			live = append(live, s)
		}
	}
	isLive := slices.Clone(d.accepting)
	for i := 0; i < len(live); i++ {
		for _, s := range sources[live[i]] {
			if !isLive[s] {
				isLive[s], live = true, append(live, s)
			}
		}
	}
	for i, to := range d.moves {
		if !isLive[to] {
			d.moves[i] = 0
		}
	}
}

// Size returns about how many bytes the DFA takes.
func (d *DFA) Size() int { return 4*len(d.moves) + len(d.accepting) + len(d.ascii) }

// AppendKey appends bytes that only a DFA of the same language appends.
func (d *DFA) AppendKey(dst []byte) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(d.classes))), uint64(len(d.accepting)))
	for _, first := range d.classes {
		dst = binary.AppendUvarint(dst, uint64(first))
	}
	for _, to := range d.moves {
		dst = binary.AppendUvarint(dst, uint64(to))
	}
	dst, _ = binary.Append(dst, binary.LittleEndian, d.accepting) // cannot fail for bools
	return dst
}
