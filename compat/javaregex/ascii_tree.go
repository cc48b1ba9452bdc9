package javaregex

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
	lru "github.com/hashicorp/golang-lru"
)

// Log lines and user agents are nearly always ASCII. For such a text, every set of characters is 128 bits,
// and an expression runs several times faster than in regexp2. This file reads a translated
// expression into a tree that holds for those texts alone, and ascii_match.go runs it. With anyText,
// it reads the tree that ruby_program.go compiles.

// byteSet holds ASCII characters, and perhaps endOfText.
type byteSet [4]uint64

// endOfText follows the text that is being matched. No set in a tree has it.
const endOfText = utf8.RuneSelf

var anyByte = byteSet{math.MaxUint64, math.MaxUint64, 1}

func (s *byteSet) has(c byte) bool { return s[c>>6]>>(c&63)&1 != 0 }
func (s *byteSet) add(c byte)      { s[c>>6] |= 1 << (c & 63) }

func (s *byteSet) addAll(other *byteSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s *byteSet) meets(other *byteSet) bool { return s[0]&other[0]|s[1]&other[1] != 0 }

// letter returns the one character of a set, in lower case, if it has no other but in another case.
func (s *byteSet) letter() (c byte, only bool) {
	c = byte(bits.Len64(s[0]) - 1)
	if s[1] != 0 {
		c = byte(63 + bits.Len64(s[1]))
	}
	size := bits.OnesCount64(s[0]) + bits.OnesCount64(s[1])
	return lower(c), size == 1 || size == 2 && c >= 'a' && c <= 'z' && s.has(c-'a'+'A')
}

func lower(c byte) byte {
	if c >= 'A' && c <= 'Z' {
		return c - 'A' + 'a'
	}
	return c
}

type nodeKind uint8

const (
	unsupportedNode nodeKind = iota // only regexp2 can run it
	setNode
	sequenceNode
	choiceNode
	captureNode
	atomicNode
	aheadNode
	behindNode
	anchorNode
	repeatNode
	referenceNode // back to a group
)

type node struct {
	kind     nodeKind
	children []*node
	set      byteSet
	source   setKey // of a set, and the options of a reference
	anchor   byte   // as after a backslash, or ^ or $ for the ends of a line, or L for rubyLineStart
	group    int
	negated  bool
	// Of a repeatNode:
	least, most int
	lazy        bool
}

const unbounded = math.MaxInt32

func (n *node) neverMatches() bool { return n.kind == setNode && n.set == byteSet{} }

// mayBeEmpty reports whether a node can match without taking a character.
func (n *node) mayBeEmpty() bool {
	switch n.kind {
	case setNode:
		return false
	case repeatNode, captureNode, atomicNode:
		return n.kind == repeatNode && n.least == 0 || n.children[0].mayBeEmpty()
	case sequenceNode, choiceNode:
		empty := 0
		for _, child := range n.children {
			if child.mayBeEmpty() {
				empty++
			}
		}
		return empty == len(n.children) || n.kind == choiceNode && empty > 0
	}
	return true
}

// treeReader reads an expression that regexp2 has accepted.
type treeReader struct {
	rest    string
	options regexp2.RegexOptions
	groups  int
	lost    bool // it has met syntax whose end it does not know
	anyText bool // sets stay as they are written, so that the tree also holds beyond ASCII
}

// tree returns what an expression does on ASCII text.
func (r *Regexp) tree() *node { return r.readTree(false) }

func (r *Regexp) readTree(anyText bool) *node {
	reader := treeReader{rest: r.String(), options: r.options, anyText: anyText}
	root := reader.choice()
	if reader.lost || reader.rest != "" || reader.groups != r.groups {
		return &node{}
	}
	return root
}

func (r *treeReader) skip(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *treeReader) take(size int) (taken string) {
	size = min(size, len(r.rest))
	taken, r.rest = r.rest[:size], r.rest[size:]
	return taken
}

func (r *treeReader) choice() *node {
	choice, union := &node{kind: choiceNode}, &node{kind: setNode}
	for more := true; more; more = r.skip("|") {
		option := r.sequence()
		choice.children = append(choice.children, option)
		if option.kind != setNode || r.anyText {
			union = nil
		} else if union != nil {
			union.set.addAll(&option.set)
		}
	}
	switch {
	case union != nil:
		return union
	case len(choice.children) == 1:
		return choice.children[0]
	}
	return choice
}

func (r *treeReader) sequence() *node {
	sequence := &node{kind: sequenceNode}
	for r.rest != "" && r.rest[0] != '|' && r.rest[0] != ')' && !r.lost {
		if item := r.repeated(r.atom()); item.kind == sequenceNode {
			sequence.children = append(sequence.children, item.children...)
		} else {
			sequence.children = append(sequence.children, item)
		}
	}
	for _, child := range sequence.children {
		if child.neverMatches() && !r.anyText || len(sequence.children) == 1 {
			return child
		}
	}
	return sequence
}

func (r *treeReader) repeated(atom *node) *node {
	repeat := &node{kind: repeatNode, children: []*node{atom}, most: unbounded}
	switch {
	case r.skip("*"):
	case r.skip("+"):
		repeat.least = 1
	case r.skip("?"):
		repeat.most = 1
	case r.skip("{"): // The translator has escaped any brace that starts no bounds.
		bounds, rest, _ := strings.Cut(r.rest, "}")
		least, most, ranges := strings.Cut(bounds, ",")
		r.rest = rest
		repeat.least, _ = strconv.Atoi(least)
		if !ranges {
			repeat.most = repeat.least
		} else if most != "" {
			repeat.most, _ = strconv.Atoi(most)
		}
	default:
		return atom
	}
	repeat.lazy = r.skip("?")
	if atom.neverMatches() && repeat.least > 0 && !r.anyText {
		return atom
	}
	return repeat
}

func (r *treeReader) atom() *node {
	c, size := utf8.DecodeRuneInString(r.rest)
	switch {
	case r.anyText && r.skip(rubyLineStart):
		return &node{kind: anchorNode, anchor: 'L'}
	case r.skip("("):
		return r.group()
	case c == '[':
		return r.set(r.classSize())
	case c == '\\':
		return r.escape()
	case c == '^' || c == '$':
		anchor := r.take(1)[0]
		if r.options&regexp2.Multiline == 0 {
			anchor = map[byte]byte{'^': 'A', '$': 'Z'}[anchor]
		}
		return &node{kind: anchorNode, anchor: anchor}
	case strings.ContainsRune("*+?{", c), r.options&regexp2.IgnorePatternWhitespace != 0 && (c == '#' || unicode.IsSpace(c)):
		r.lost = true
		return &node{}
	}
	return r.set(size)
}

func (r *treeReader) classSize() int {
	size := len("[")
	if strings.HasPrefix(r.rest, "[^") {
		size++
	}
	for first := size; size < len(r.rest) && (size == first || r.rest[size] != ']'); size++ {
		r.lost = r.lost || r.rest[size] == '[' || strings.HasPrefix(r.rest[size:], `\c`)
		if r.rest[size] == '\\' {
			size++
		}
	}
	return size + 1
}

func (r *treeReader) escape() *node {
	switch letter := r.rest[1]; {
	case strings.IndexByte("AzZbB", letter) >= 0:
		return &node{kind: anchorNode, anchor: r.take(2)[1]}
	case letter == 'x':
		return r.set(len(`\xFF`))
	case letter == 'u':
		return r.set(len(`\uFFFF`))
	case letter == 'p' || letter == 'P':
		return r.set(strings.IndexByte(r.rest, '}') + 1)
	case strings.IndexByte("{dDsSwWtnrfvae", letter) >= 0:
		return r.set(2)
	case letter >= '1' && letter <= '9':
		digits := len(r.rest) - len(strings.TrimLeft(r.rest[1:], "0123456789"))
		if group, err := strconv.Atoi(r.take(digits)[1:]); err == nil && group <= r.groups {
			return &node{kind: referenceNode, group: group, source: setKey{options: r.options}}
		}
	}
	r.lost = true
	return &node{}
}

func (r *treeReader) group() *node {
	outside, group := r.options, &node{}
	switch {
	case !r.skip("?"):
		r.groups++
		group.kind, group.group = captureNode, r.groups
	case r.skip(">"):
		group.kind = atomicNode
	case r.skip("="):
		group.kind = aheadNode
	case r.skip("!"):
		group.kind, group.negated = aheadNode, true
	case r.skip("<="):
		group.kind = behindNode
	case r.skip("<!"):
		group.kind, group.negated = behindNode, true
	default:
		r.setOptions()
		if r.skip(")") { // The options last to the end of the enclosing group.
			return &node{kind: sequenceNode}
		}
		r.lost = r.lost || !r.skip(":")
		group = nil
	}
	inside := r.choice()
	r.skip(")")
	r.options = outside
	if group == nil {
		return inside
	}
	group.children = []*node{inside}
	return group
}

var optionLetters = map[byte]regexp2.RegexOptions{
	'i': regexp2.IgnoreCase, 'm': regexp2.Multiline, 's': regexp2.Singleline, 'x': regexp2.IgnorePatternWhitespace,
}

func (r *treeReader) setOptions() {
	on := true
	for r.rest != "" && (r.rest[0] == '-' || optionLetters[r.rest[0]] != 0) {
		switch letter := r.take(1)[0]; {
		case letter == '-':
			on = false
		case on:
			r.options |= optionLetters[letter]
		default:
			r.options &^= optionLetters[letter]
		}
	}
}

type setKey struct {
	syntax  string
	options regexp2.RegexOptions
}

// knownSets spares the many expressions that share a set from trying it again.
var knownSets, _ = lru.New(1024) // It fails only for a size below 1.

// set takes the syntax of one character. It asks regexp2 which ones that stands for, so the two cannot disagree.
func (r *treeReader) set(size int) *node {
	key := setKey{r.take(size), r.options}
	if set, known := knownSets.Get(key); known {
		return &node{kind: setNode, set: set.(byteSet), source: key}
	}
	compiled, err := regexp2.Compile(`\A`+key.syntax+`\z`, key.options)
	if err != nil || size == 0 {
		r.lost = true
		return &node{}
	}
	n := &node{kind: setNode, source: key}
	for c := range byte(endOfText) {
		if found, _ := compiled.MatchRunes([]rune{rune(c)}); found { // It has no time limit to fail by.
			n.set.add(c)
		}
	}
	knownSets.Add(setKey{strings.Clone(key.syntax), key.options}, n.set)
	return n
}
