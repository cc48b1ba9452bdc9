package automaton

import "unicode/utf8"

// Literals returns texts that every accepted term contains, apart from the case of ASCII letters.
// What all terms start with is not among them, as a walk of the machine seeks that at once.
func (d *DFA) Literals() [][]byte { return d.literals }

// literalFinder gathers the runs of fixed characters in an expression.
type literalFinder struct {
	found  [][]byte
	run    []byte
	inside bool // the run is not at the start
}

func literalsOf(e *expression) [][]byte {
	var f literalFinder
	f.visit(e)
	f.endRun()
	return f.found
}

func (f *literalFinder) visit(e *expression) {
	switch {
	case e.operator == sequence:
		for _, part := range e.parts {
			f.visit(part)
		}
	case e.isFixed():
		f.run = utf8.AppendRune(f.run, e.ranges[0].first)
	case e.operator == repeat && e.min > 0:
		f.endRun()
		f.visit(e.parts[0])
		f.endRun()
	default:
		f.endRun()
	}
}

func (f *literalFinder) endRun() {
	if f.run != nil && f.inside {
		f.found = append(f.found, f.run)
	}
	f.run, f.inside = nil, true
}

// isFixed reports whether an expression is one character, or one ASCII letter in either case.
// The replacement character also stands for bytes that are no UTF-8.
func (e *expression) isFixed() bool {
	if e.operator != oneOf || len(e.ranges) == 0 || e.ranges[0].first == utf8.RuneError {
		return false
	}
	first := e.ranges[0].first
	isLetter := first|' ' >= 'a' && first|' ' <= 'z'
	for _, r := range e.ranges {
		if r.first != r.last || r.first != first && (!isLetter || r.first != first^' ') {
			return false
		}
	}
	return true
}
