package javaregex

import (
	"sync"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
)

// Whatever passes one of these bounds is left to regexp2, which has a time limit and needs no Go stack.
const (
	maxASCIIText  = 16 << 10
	maxASCIISteps = 1 << 18
	maxASCIINodes = 1 << 15 // with counted repetitions written out
)

// matching is the state of one search.
type matching struct {
	text  []byte // and endOfText
	marks []mark // on the path that is being tried
	end   int    // where the last part that reached accept has ended
	steps int    // left; below zero the search is void
}

// mark is where a group starts or ends. Its slot is twice the group's number, and one more for the end.
type mark struct{ slot, at int32 }

var matchings = sync.Pool{New: func() any { return new(matching) }}

// matcher is the rest of an expression, from some node on. If run fails, it leaves the marks as they were.
type matcher struct {
	run   func(m *matching, at int) bool
	first byteSet // it fails at any other byte
}

func (x *matcher) try(m *matching, at int) bool { return x.first.has(m.text[at]) && x.step(m, at) }

func (x *matcher) step(m *matching, at int) bool {
	m.steps--
	return m.steps >= 0 && x.run(m, at)
}

var accept = &matcher{first: anyByte, run: func(m *matching, at int) bool {
	m.end = at
	return true
}}

// Find appends the start and end, in bytes, of the first match and then of each group. They are
// -1 for a group that took no part. It appends nothing if there is no match.
func (r *Regexp) Find(dst []int, text string) ([]int, error) {
	if p := r.program(); p != nil {
		return r.findByProgram(dst, text, p)
	}
	if found, decided := r.findInASCII(dst, text); decided {
		return found, nil
	}
	return r.findInRunes(dst, text)
}

func (r *Regexp) findInRunes(dst []int, text string) ([]int, error) {
	runes := Text(text)
	match, err := r.Next(runes, nil)
	if match == nil {
		return dst, err
	}
	for number := range r.groups + 1 {
		switch group := match.GroupByNumber(number); {
		case group == nil || len(group.Captures) == 0:
			dst = append(dst, -1, -1)
		case len(runes) == len(text):
			dst = append(dst, group.Index, group.Index+group.Length)
		default:
			start := skipRunes(text, 0, group.Index)
			dst = append(dst, start, skipRunes(text, start, group.Length))
		}
	}
	return dst, nil
}

func skipRunes(text string, at, count int) int {
	for range count {
		_, size := utf8.DecodeRuneInString(text[at:])
		at += size
	}
	return at
}

func (r *Regexp) findInASCII(dst []int, text string) (found []int, decided bool) {
	if len(text) > maxASCIIText || !compat.IsASCII(text) || r.ascii() == nil {
		return dst, false
	}
	whole, m := r.ascii(), matchings.Get().(*matching)
	defer matchings.Put(m)
	m.text, m.marks, m.steps = append(append(m.text[:0], text...), endOfText), m.marks[:0], maxASCIISteps
	start := 0
	for start <= len(text) && !whole.try(m, start) {
		start++
	}
	if m.steps < 0 || start > len(text) {
		return dst, m.steps >= 0
	}
	return r.appendMatch(dst, m, start), true
}

func (r *Regexp) appendMatch(dst []int, m *matching, start int) []int {
	before := len(dst)
	dst = append(dst, start, m.end)
	for range r.groups {
		dst = append(dst, -1, -1)
	}
	for _, mark := range m.marks {
		dst[before+int(mark.slot)] = int(mark.at)
	}
	return dst
}

// compileASCII returns nil for an expression that only regexp2 can run.
func (r *Regexp) compileASCII() *matcher {
	c := asciiCompiler{nodes: maxASCIINodes}
	whole := c.compile(r.tree(), accept)
	if c.nodes < 0 {
		return nil
	}
	return whole
}

type asciiCompiler struct {
	nodes int // left; below zero it has given up
}

// compile returns the matcher of a node and all that follows it.
func (c *asciiCompiler) compile(n *node, next *matcher) *matcher {
	c.nodes--
	switch {
	case c.nodes < 0:
		return next
	case n.kind == setNode:
		return characters([]*node{n}, next)
	case n.kind == sequenceNode:
		return c.sequence(n.children, next)
	case n.kind == choiceNode:
		options := make([]*matcher, len(n.children))
		for i, child := range n.children {
			options[i] = c.compile(child, next)
		}
		return firstOf(options...)
	case n.kind == captureNode:
		return marking(2*n.group, c.compile(n.children[0], marking(2*n.group+1, next)))
	case n.kind == atomicNode:
		return atomically(c.compile(n.children[0], accept), next)
	case n.kind == aheadNode:
		return lookingAhead(c.compile(n.children[0], accept), n.negated, next)
	case n.kind == behindNode && n.children[0].kind == setNode:
		set, negated := n.children[0].set, n.negated
		return &matcher{first: next.first, run: func(m *matching, at int) bool {
			return (at > 0 && set.has(m.text[at-1])) != negated && next.run(m, at)
		}}
	case n.kind == anchorNode:
		anchor := n.anchor
		return &matcher{first: next.first, run: func(m *matching, at int) bool { return m.isAt(anchor, at) && next.run(m, at) }}
	case n.kind == repeatNode && n.children[0].kind == setNode:
		return repeatingSet(n, next)
	case n.kind == repeatNode && (n.most == 1 || !n.children[0].mayBeEmpty()):
		return c.repeat(n, next)
	}
	c.nodes = -1
	return next
}

func (c *asciiCompiler) sequence(items []*node, next *matcher) *matcher {
	for end := len(items); end > 0; {
		start := end
		for start > 0 && items[start-1].kind == setNode {
			start--
		}
		if start < end {
			c.nodes -= end - start
			next = characters(items[start:end], next)
		} else {
			start--
			next = c.compile(items[start], next)
		}
		end = start
	}
	return next
}

func (c *asciiCompiler) repeat(n *node, next *matcher) *matcher {
	perhaps := func(again *matcher) *matcher {
		if n.lazy {
			return firstOf(next, again)
		}
		return firstOf(again, next)
	}
	rest := next
	if n.most == unbounded {
		var loop *matcher
		back := &matcher{first: anyByte, run: func(m *matching, at int) bool { return loop.run(m, at) }}
		loop = perhaps(c.compile(n.children[0], back))
		rest = loop
	}
	for i := n.least; n.most != unbounded && i < n.most && c.nodes >= 0; i++ {
		rest = perhaps(c.compile(n.children[0], rest))
	}
	for i := 0; i < n.least && c.nodes >= 0; i++ {
		rest = c.compile(n.children[0], rest)
	}
	return rest
}

func characters(items []*node, next *matcher) *matcher {
	sets := make([]byteSet, len(items))
	for i, item := range items {
		sets[i] = item.set
	}
	return &matcher{first: sets[0], run: func(m *matching, at int) bool {
		for i := range sets {
			if !sets[i].has(m.text[at+i]) {
				return false
			}
		}
		return next.try(m, at+len(sets))
	}}
}

func firstOf(options ...*matcher) *matcher {
	choice := &matcher{run: func(m *matching, at int) bool {
		for _, option := range options {
			if option.first.has(m.text[at]) && option.step(m, at) {
				return true
			}
		}
		return false
	}}
	for _, option := range options {
		choice.first.addAll(&option.first)
	}
	return choice
}

func marking(slot int, next *matcher) *matcher {
	return &matcher{first: next.first, run: func(m *matching, at int) bool {
		before := len(m.marks)
		m.marks = append(m.marks, mark{int32(slot), int32(at)})
		return next.run(m, at) || m.unmark(before)
	}}
}

// unmark drops the marks of a path that has failed, and returns false.
func (m *matching) unmark(kept int) bool {
	m.marks = m.marks[:kept]
	return false
}

func atomically(inside, next *matcher) *matcher {
	return &matcher{first: inside.first, run: func(m *matching, at int) bool {
		before := len(m.marks)
		return inside.run(m, at) && next.try(m, m.end) || m.unmark(before)
	}}
}

func lookingAhead(inside *matcher, negated bool, next *matcher) *matcher {
	return &matcher{first: next.first, run: func(m *matching, at int) bool {
		before := len(m.marks)
		return inside.try(m, at) != negated && next.run(m, at) || m.unmark(before)
	}}
}

func repeatingSet(n *node, next *matcher) *matcher {
	set, least, most := n.children[0].set, n.least, n.most
	// span returns where a run of at most so many characters ends.
	span := func(m *matching, at, most int) int {
		text, size := m.text[at:], 0
		for size < most && set.has(text[size]) {
			size++
		}
		m.steps -= size / 8
		return at + size
	}
	repeat := &matcher{first: set, run: func(m *matching, at int) bool {
		for end := span(m, at, most); end >= at+least; end-- {
			if next.first.has(m.text[end]) && next.step(m, end) {
				return true
			}
		}
		return false
	}}
	if n.lazy {
		repeat.run = func(m *matching, at int) bool {
			end := span(m, at, least)
			for ; end >= at+least && (!next.first.has(m.text[end]) || !next.step(m, end)); end++ {
				if end-at == most || !set.has(m.text[end]) {
					m.steps -= (end - at) / 8
					return false
				}
			}
			return end >= at+least
		}
	}
	if least == 0 {
		repeat.first.addAll(&next.first)
	}
	return repeat
}

func (m *matching) isAt(anchor byte, at int) bool {
	c := m.text[at]
	switch anchor {
	case 'A':
		return at == 0
	case '^':
		return at == 0 || m.text[at-1] == '\n'
	case 'z':
		return c == endOfText
	case 'Z':
		return c == endOfText || c == '\n' && m.text[at+1] == endOfText
	case '$':
		return c == endOfText || c == '\n'
	}
	isEdge := isWordByte(c) != (at > 0 && isWordByte(m.text[at-1]))
	return isEdge == (anchor == 'b')
}

func isWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || lower(c) >= 'a' && lower(c) <= 'z'
}
