package javaregex

import (
	"slices"
	"sync"

	"github.com/dlclark/regexp2"
)

// Engines differ in what they do when a round of a repeated group takes no character. So a Ruby pattern that has
// such a group is not left to regexp2. This file compiles it to a program with the rules of Joni, which runs grok
// in Elasticsearch, and ruby_match.go runs that.

type opcode uint8

const (
	opAccept     opcode = iota
	opTest              // a set, an anchor or a back reference
	opJump              // to target
	opTryNext           // go on, and else to target
	opTryTarget         // go to target, and else on
	opOpen              // a group
	opClose             // a group
	opInside            // run what follows up to its opAccept, as an atomic group or to look around, and go to target
	opStartRound        // note in two registers where the round starts, in the text and in the trail
	opEndRound          // leave the repeat for target if the round has changed nothing
)

type instruction struct {
	op       opcode
	node     *node
	target   int
	register int
	wide     *wideSet // of a set
}

// program is safe for concurrent use.
type program struct {
	code      []instruction
	registers int    // the start and end of each group, and then two for each checked round
	watched   []bool // by group: a round that changes its capture does not count as empty
	failed    bool   // only regexp2 can run the pattern
	wideSets  map[setKey]*wideSet
}

const maxInstructions = 1 << 17 // with counted repetitions written out

// compileProgram returns nil for a pattern that needs no program, or cannot have one.
func (r *Regexp) compileProgram() *program {
	tree := r.readTree(true)
	if !tree.repeatsNothing() {
		return nil
	}
	return newProgram(tree, r.groups)
}

func newProgram(tree *node, groups int) *program {
	p := &program{registers: 2 * (groups + 1), watched: make([]bool, groups+1), wideSets: map[setKey]*wideSet{}}
	tree.simplifyRepeats()
	p.watch(tree, false)
	p.compile(tree)
	p.emit(instruction{op: opAccept})
	if p.failed {
		return nil
	}
	return p
}

func (n *node) repeatsNothing() bool {
	return n.kind == repeatNode && n.most > 1 && n.children[0].mayBeEmpty() || slices.ContainsFunc(n.children, (*node).repeatsNothing)
}

// simplifyRepeats makes one repeat of two that directly hold each other, where Joni does.
func (n *node) simplifyRepeats() {
	for _, child := range n.children {
		child.simplifyRepeats()
	}
	if n.kind != repeatNode || n.children[0].kind != repeatNode || !n.children[0].isSymbol() {
		return
	}
	inner := n.children[0]
	switch {
	case !n.isSymbol():
		if !inner.lazy && inner.most == unbounded && !n.lazy && n.most > 1 && n.most != unbounded {
			n.most = max(n.least, 1)
		}
	case inner.lazy && inner.least == 0 && inner.most == unbounded:
		*n = *inner
	case n.lazy == inner.lazy, inner.lazy && inner.least == 0:
		n.children, n.lazy = inner.children, inner.lazy
		n.least, n.most = min(n.least, inner.least), max(n.most, inner.most)
	case !inner.lazy && n.least == 1 && inner.most == unbounded:
		*n = *inner
	case !inner.lazy && n.least == 0 && inner.most == 1:
		n.children = inner.children
	case !inner.lazy && n.least == 0:
		n.most, inner.least = 1, 1
	}
}

// isSymbol reports whether a repeat could be written as ?, * or +.
func (n *node) isSymbol() bool {
	return n.least <= 1 && n.most == unbounded || n.least == 0 && n.most == 1
}

// watch finds the groups that a match may leave out, or that something refers back to.
func (p *program) watch(n *node, optional bool) {
	switch n.kind {
	case aheadNode, behindNode:
		return
	case referenceNode:
		p.watched[n.group] = true
	case captureNode:
		p.watched[n.group] = p.watched[n.group] || optional
	}
	for _, child := range n.children {
		p.watch(child, optional || n.kind == choiceNode || n.kind == repeatNode && n.least != n.most)
	}
}

func (p *program) emit(i instruction) (address int) {
	p.code = append(p.code, i)
	p.failed = p.failed || len(p.code) > maxInstructions
	return len(p.code) - 1
}

// arrive makes the next instruction the target of others.
func (p *program) arrive(from ...int) {
	for _, address := range from {
		p.code[address].target = len(p.code)
	}
}

func (p *program) compile(n *node) {
	switch n.kind {
	case setNode:
		p.emit(instruction{op: opTest, node: n, wide: p.wideSet(n.source)})
	case anchorNode, referenceNode:
		p.emit(instruction{op: opTest, node: n})
	case sequenceNode:
		for _, child := range n.children {
			p.compile(child)
		}
	case choiceNode:
		var ends []int
		last := len(n.children) - 1
		for _, child := range n.children[:last] {
			try := p.emit(instruction{op: opTryNext})
			p.compile(child)
			ends = append(ends, p.emit(instruction{op: opJump}))
			p.arrive(try)
		}
		p.compile(n.children[last])
		p.arrive(ends...)
	case captureNode:
		p.emit(instruction{op: opOpen, register: 2 * n.group})
		p.compile(n.children[0])
		p.emit(instruction{op: opClose, register: 2*n.group + 1})
	case atomicNode, aheadNode, behindNode:
		inside := p.emit(instruction{op: opInside, node: n})
		p.compile(n.children[0])
		p.emit(instruction{op: opAccept})
		p.arrive(inside)
	case repeatNode:
		p.repeat(n)
	default:
		p.failed = true
	}
}

func (p *program) wideSet(source setKey) *wideSet {
	if p.wideSets[source] == nil {
		p.wideSets[source] = &wideSet{compiled: sync.OnceValue(func() *regexp2.Regexp {
			return regexp2.MustCompile(`\A`+source.syntax+`\z`, source.options) // The tree's reader has compiled it before.
		})}
	}
	return p.wideSets[source]
}

func (p *program) repeat(n *node) {
	body, try := n.children[0], opTryNext
	if n.lazy {
		try = opTryTarget
	}
	checksRequired, checksOptional := n.checkedRounds()
	var exits []int
	round := func(checked bool) {
		register := p.registers
		p.registers += 2 // This also bounds the rounds of a group that has no instruction.
		p.failed = p.failed || p.registers > maxInstructions
		if !checked {
			p.compile(body)
			return
		}
		p.emit(instruction{op: opStartRound, register: register})
		p.compile(body)
		exits = append(exits, p.emit(instruction{op: opEndRound, register: register}))
	}
	for i := 0; i < n.least && !p.failed; i++ {
		round(checksRequired)
	}
	for i := n.least; i < n.most && !p.failed; i++ {
		start := p.emit(instruction{op: try})
		exits = append(exits, start)
		round(checksOptional)
		if n.most == unbounded {
			p.emit(instruction{op: opJump, target: start})
			break
		}
	}
	p.arrive(exits...)
}
