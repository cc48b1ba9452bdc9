package javaregex

import (
	"strings"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

// Joni writes a repeat out if that takes no more than so many words of its code.
const longestWrittenOut = 50

// checkedRounds says which rounds end the repeat if they are empty: those that it must make, and the
// others. Rounds that Joni writes out have no such check, so the answer depends on the size of its code.
func (n *node) checkedRounds() (required, optional bool) {
	if !n.children[0].mayBeEmpty() || n.least == 0 && n.most != unbounded {
		return false, false
	}
	inLoop := !n.isWrittenOut(n.children[0].codeSize())
	return inLoop, inLoop || n.most == unbounded
}

func (n *node) isWrittenOut(bodySize int) bool {
	if n.most == unbounded {
		return bodySize*n.least <= longestWrittenOut
	}
	return n.most == 1 || !n.lazy && (bodySize+2)*n.most <= longestWrittenOut
}

// codeSize estimates how many words of code Joni makes of a node. It is exact for the common kinds.
func (n *node) codeSize() (size int) {
	for i, child := range n.children {
		size += child.codeSize()
		if n.kind == sequenceNode && i > 0 && child.isLiteral() && n.children[i-1].isLiteral() {
			size-- // They are one string, under one opcode.
		} else if n.kind == sequenceNode && i > 0 && n.children[i-1].peeksAt(child) {
			size++
		}
	}
	switch n.kind {
	case setNode:
		return n.setSize()
	case sequenceNode:
		return size
	case choiceNode:
		return size + 4*(len(n.children)-1)
	case captureNode:
		return size + 4
	case atomicNode:
		if inside := n.children[0]; inside.isRun() && inside.least <= 1 {
			return inside.children[0].setSize()*(inside.least+1) + 5
		}
		return size + 2
	case aheadNode, behindNode:
		if !n.negated {
			return size + 2
		} else if n.kind == aheadNode {
			return size + 3
		}
		return size + 4
	case repeatNode:
		return min(n.repeatSize(size), maxInstructions)
	}
	return 1
}

// isRun reports whether a node takes as many characters of a set as there are.
func (n *node) isRun() bool {
	return n.kind == repeatNode && !n.lazy && n.most == unbounded && n.children[0].kind == setNode
}

// peeksAt reports whether Joni speeds a repeat up by the first character of what follows it.
func (n *node) peeksAt(next *node) bool {
	if n.kind != repeatNode || n.lazy || n.most != unbounded {
		return false
	}
	for len(next.children) > 0 && next.kind != choiceNode && next.kind != behindNode && !next.negated &&
		(next.kind != repeatNode || next.least > 0) {
		next = next.children[0]
	}
	if next.isLiteral() && next.source.options&regexp2.IgnoreCase == 0 {
		return true
	}
	return n.isRun() && n.least <= 1 && next.kind == setNode && !next.set.meets(&n.children[0].set)
}

func (n *node) isLiteral() bool {
	syntax := n.source.syntax
	return n.kind == setNode && syntax != "." && syntax[0] != '[' && !strings.HasPrefix(syntax, `\p`) && !strings.HasPrefix(syntax, `\P`)
}

func (n *node) setSize() int {
	const bitSet = 8
	switch syntax := n.source.syntax; {
	case n.isLiteral():
		_, size := utf8.DecodeRuneInString(syntax)
		return 1 + size
	case syntax == "." || strings.TrimLeft(syntax, "[^") == shorthands["w"]+"]":
		return 1
	case strings.Contains(syntax, `\p`):
		return longestWrittenOut + 1 // Its ranges are listed.
	}
	return 1 + bitSet
}

func (n *node) repeatSize(body int) int {
	checked := body
	if n.children[0].mayBeEmpty() && (n.least > 0 || n.most == unbounded) {
		checked += 4
	}
	switch writtenOut := n.isWrittenOut(body); {
	case n.most == unbounded && !n.lazy && n.children[0].source.syntax == ".":
		return 1 + n.least
	case n.most == unbounded && writtenOut:
		return body*n.least + checked + 4
	case n.most == unbounded && n.least == 1:
		return checked + 6
	case n.lazy && writtenOut:
		return body + 4
	case writtenOut:
		return body*n.least + (body+2)*(n.most-n.least)
	}
	return checked + 5
}
