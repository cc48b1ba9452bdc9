package javaregex

import (
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
	"github.com/dlclark/regexp2/syntax"
)

// machine is the state of one search by a program. Every change of a register goes on the trail, so that it can be undone.
type machine struct {
	*program
	text      string
	registers []int32
	trail     []change
	choices   []choice
	steps     int
	deadline  time.Time
	late      bool
}

type change struct{ register, old int32 }

// choice is a place to go on from if the present path fails.
type choice struct{ address, at, trail int32 }

const anywhere = -1

func (r *Regexp) findByProgram(dst []int, text string, p *program) ([]int, error) {
	m := machine{program: p, text: text, registers: make([]int32, p.registers), deadline: time.Now().Add(r.MatchTimeout)}
	groups := m.registers[:2*(r.groups+1)]
	for i := range groups {
		groups[i] = -1
	}
	for start := 0; start <= len(text); start = m.after(start) {
		end, found := m.run(0, start, anywhere)
		if m.late {
			return dst, r.tooSlow()
		}
		if found {
			groups[0], groups[1] = int32(start), int32(end)
			for _, at := range groups {
				dst = append(dst, int(at))
			}
			break
		}
	}
	return dst, nil
}

func (m *machine) after(at int) int {
	_, size := utf8.DecodeRuneInString(m.text[at:])
	return at + max(size, 1)
}

func (m *machine) set(register, value int) {
	m.trail = append(m.trail, change{int32(register), m.registers[register]})
	m.registers[register] = int32(value)
}

func (m *machine) undo(kept int) {
	for i := len(m.trail) - 1; i >= kept; i-- {
		m.registers[m.trail[i].register] = m.trail[i].old
	}
	m.trail = m.trail[:kept]
}

func (m *machine) isLate() bool {
	const stepsPerLook = 1 << 12
	m.steps++
	m.late = m.late || m.steps%stepsPerLook == 0 && time.Now().After(m.deadline)
	return m.late
}

// run finds the first path to an opAccept that ends at goal. It leaves no choice behind, and if it fails, no change.
func (m *machine) run(address, at, goal int) (end int, found bool) {
	choices, trail := len(m.choices), len(m.trail)
	for !m.isLate() {
		i := &m.code[address]
		if i.op == opAccept && (goal == anywhere || goal == at) {
			m.choices = m.choices[:choices]
			return at, true
		}
		var ok bool
		address, at, ok = m.execute(i, address+1, at)
		if ok {
			continue
		}
		if len(m.choices) == choices {
			break
		}
		last := m.choices[len(m.choices)-1]
		m.choices = m.choices[:len(m.choices)-1]
		m.undo(int(last.trail))
		address, at = int(last.address), int(last.at)
	}
	m.undo(trail)
	return 0, false
}

func (m *machine) execute(i *instruction, next, at int) (address, end int, ok bool) {
	switch i.op {
	case opAccept: // away from the goal
		return next, at, false
	case opTest:
		at, ok = m.test(i, at)
		return next, at, ok
	case opJump:
		next = i.target
	case opTryNext:
		m.choices = append(m.choices, choice{int32(i.target), int32(at), int32(len(m.trail))})
	case opTryTarget:
		m.choices = append(m.choices, choice{int32(next), int32(at), int32(len(m.trail))})
		next = i.target
	case opOpen:
		m.set(i.register, at)
		m.set(i.register+1, -1)
	case opClose:
		m.set(i.register, at)
	case opInside:
		at, ok = m.inside(i.node, next, at)
		return i.target, at, ok
	case opStartRound:
		m.set(i.register, at)
		m.set(i.register+1, len(m.trail))
	case opEndRound:
		if int(m.registers[i.register]) == at {
			return m.endEmptyRound(i, next, at)
		}
	}
	return next, at, true
}

// endEmptyRound goes by what the watched groups of the round held before it. If one held nothing or some text,
// the repeat goes on. Else it ends, unless one was empty at another place, which fails the path.
func (m *machine) endEmptyRound(i *instruction, next, at int) (address, end int, ok bool) {
	moved := false
	round := m.trail[m.registers[i.register+1]:]
	for k, start := range round {
		if group := int(start.register / 2); start.register%2 != 0 || group >= len(m.watched) || !m.watched[group] {
			continue
		}
		if oldEnd := round[k+1].old; oldEnd < 0 || oldEnd != start.old {
			return next, at, true
		}
		moved = moved || int(start.old) != at
	}
	return i.target, at, !moved
}

func (m *machine) inside(n *node, address, at int) (end int, ok bool) {
	if n.kind != behindNode {
		end, ok = m.run(address, at, anywhere)
		if n.kind == atomicNode {
			return end, ok
		}
		return at, ok != n.negated
	}
	for start, left := at, n.children[0].mostCharacters(); ; left-- {
		_, ok = m.run(address, start, at)
		if ok || left == 0 || start == 0 || m.late {
			return at, ok != n.negated
		}
		_, size := utf8.DecodeLastRuneInString(m.text[:start])
		start -= size
	}
}

// mostCharacters returns the length of the longest text that a node may take.
func (n *node) mostCharacters() (most int) {
	switch n.kind {
	case setNode:
		return 1
	case referenceNode:
		return unbounded
	case aheadNode, behindNode:
		return 0
	case repeatNode:
		return min(n.most*n.children[0].mostCharacters(), unbounded)
	}
	for _, child := range n.children {
		if n.kind == choiceNode {
			most = max(most, child.mostCharacters())
		} else {
			most += child.mostCharacters()
		}
	}
	return min(most, unbounded)
}

func (m *machine) test(i *instruction, at int) (end int, ok bool) {
	switch n, rest := i.node, m.text[at:]; {
	case n.kind == anchorNode:
		return at, isAnchorAt(n.anchor, m.text[:at], rest)
	case n.kind == referenceNode:
		return m.matchAgain(n, at)
	case rest == "":
		return at, false
	case rest[0] < utf8.RuneSelf:
		return at + 1, n.set.has(rest[0])
	default:
		c, size := utf8.DecodeRuneInString(rest)
		return at + size, i.wide.has(c)
	}
}

// wideSet asks regexp2 about the characters beyond ASCII, and remembers some answers. It is safe for concurrent use.
type wideSet struct {
	compiled func() *regexp2.Regexp
	answers  [64]atomic.Int32 // a character, negated if the set lacks it
}

func (s *wideSet) has(c rune) bool {
	answer := &s.answers[int(c)%len(s.answers)]
	if known := answer.Load(); known == c || known == -c {
		return known == c
	}
	found, _ := s.compiled().MatchRunes([]rune{c}) // It has no time limit to fail by.
	if !found {
		c = -c
	}
	answer.Store(c)
	return found
}

func (m *machine) matchAgain(reference *node, at int) (end int, ok bool) {
	from, to := m.registers[2*reference.group], m.registers[2*reference.group+1]
	end = at + int(to-from)
	if to < 0 || end > len(m.text) {
		return at, false
	}
	if reference.source.options&regexp2.IgnoreCase != 0 {
		return end, strings.EqualFold(m.text[at:end], m.text[from:to])
	}
	return end, m.text[at:end] == m.text[from:to]
}

func isAnchorAt(anchor byte, before, after string) bool {
	switch anchor {
	case 'A':
		return before == ""
	case '^':
		return before == "" || before[len(before)-1] == '\n'
	case 'L':
		return before == "" || before[len(before)-1] == '\n' && after != ""
	case 'z':
		return after == ""
	case 'Z':
		return after == "" || after == "\n"
	case '$':
		return after == "" || after[0] == '\n'
	}
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	isEdge := syntax.IsWordChar(last) != syntax.IsWordChar(first)
	return isEdge == (anchor == 'b')
}
