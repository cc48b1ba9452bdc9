package automaton

import (
	"encoding/binary"
	"errors"
	"slices"
	"unicode"
)

// ErrTooComplex says that a pattern needs more states than it was allowed.
var ErrTooComplex = errors.New("the pattern is too complex to determinize")

// maxSteps bounds the time and memory of one compilation, whatever the allowed
// states: some tens of milliseconds.
const maxSteps = 4 << 20

type operator uint8

const (
	oneOf operator = iota // a character in ranges
	sequence
	either
	both
	not
	repeat
)

// expression is a parsed pattern.
type expression struct {
	operator operator
	ranges   []runeRange
	parts    []*expression
	min, max int // of a repeat; a negative max is unbounded
}

type runeRange struct{ first, last rune }

func anyCharacter() *expression { return &expression{ranges: []runeRange{{0, unicode.MaxRune}}} }

func repeated(e *expression, least, most int) *expression {
	return &expression{operator: repeat, parts: []*expression{e}, min: least, max: most}
}

func combined(op operator, parts ...*expression) *expression {
	if len(parts) == 1 && op != not {
		return parts[0]
	}
	return &expression{operator: op, parts: parts}
}

// character folds only ASCII letters, as Elasticsearch does.
func character(r rune, foldCase bool) *expression {
	e := &expression{ranges: []runeRange{{r, r}}}
	if foldCase && r < unicode.MaxASCII && unicode.IsLetter(r) {
		e.ranges = append(e.ranges, runeRange{r ^ ' ', r ^ ' '})
	}
	return e
}

func (e *expression) addBoundaries(a alphabet) alphabet {
	for _, r := range e.ranges {
		a = append(a, r.first, r.last+1)
	}
	for _, part := range e.parts {
		a = part.addBoundaries(a)
	}
	return a
}

// compiler builds a nondeterministic machine and then its subsets. Once the
// steps are spent, every loop ends early and the result is thrown away.
type compiler struct {
	classes   alphabet
	maxStates int
	steps     int
	nodes     []node
}

type node struct {
	free  []uint32 // reached without reading
	moves []move
}

type move struct {
	firstClass, lastClass int
	to                    uint32
}

func compile(e *expression, maxStates int) (*DFA, error) {
	classes := e.addBoundaries(alphabet{0})
	slices.Sort(classes)
	c := &compiler{classes: slices.Compact(classes), maxStates: maxStates}
	d := c.determinize(e)
	if c.spent(0) {
		return nil, ErrTooComplex
	}
	d.prune()
	d.literals = literalsOf(e)
	for r := range d.ascii {
		d.ascii[r] = uint8(c.classes.classOf(rune(r)))
	}
	return d, nil
}

func (c *compiler) spent(steps int) bool {
	c.steps += steps
	return c.steps > maxSteps
}

func (c *compiler) newNode() uint32 {
	const cost = 16
	c.spent(cost)
	c.nodes = append(c.nodes, node{})
	return uint32(len(c.nodes) - 1)
}

func (c *compiler) link(from, to uint32) { c.nodes[from].free = append(c.nodes[from].free, to) }

// build adds the nodes that read e after from, and returns the node at their end.
func (c *compiler) build(e *expression, from uint32) (end uint32) {
	end = c.newNode()
	if c.spent(len(e.ranges)) {
		return end
	}
	switch e.operator {
	case oneOf:
		for _, r := range e.ranges {
			c.nodes[from].moves = append(c.nodes[from].moves, move{c.classes.classOf(r.first), c.classes.classOf(r.last), end})
		}
	case sequence:
		for _, part := range e.parts {
			from = c.build(part, from)
		}
		c.link(from, end)
	case either:
		for _, part := range e.parts {
			c.link(c.build(part, from), end)
		}
	case both: // neither part fails
		failures := &expression{operator: either}
		for _, part := range e.parts {
			failures.parts = append(failures.parts, combined(not, part))
		}
		c.buildComplement(failures, from, end)
	case not:
		c.buildComplement(e.parts[0], from, end)
	case repeat:
		c.buildRepeat(e, from, end)
	}
	return end
}

func (c *compiler) buildRepeat(e *expression, from, end uint32) {
	for i := 0; i < max(e.min, e.max) && !c.spent(0); i++ {
		if i >= e.min {
			c.link(from, end)
		}
		from = c.build(e.parts[0], from)
	}
	if e.max < 0 {
		loop := c.newNode()
		c.link(from, loop)
		c.link(c.build(e.parts[0], loop), loop)
		from = loop
	}
	c.link(from, end)
}

func (c *compiler) buildComplement(e *expression, from, end uint32) {
	d := c.determinize(e)
	if c.spent(len(d.moves)) {
		return
	}
	base := uint32(len(c.nodes))
	for s := range uint32(len(d.accepting)) {
		n := c.newNode()
		for class, to := range d.row(s) {
			c.nodes[n].moves = append(c.nodes[n].moves, move{class, class, base + to})
		}
		if !d.accepting[s] {
			c.link(n, end)
		}
	}
	c.link(from, base+1)
}

func (c *compiler) determinize(e *expression) *DFA {
	start := c.newNode()
	end := c.build(e, start)
	s := subsets{compiler: c, numbers: map[string]uint32{}, seenIn: map[uint32]int{}}
	s.numberOf(nil)
	s.numberOf([]uint32{start})
	d := &DFA{classes: c.classes}
	targets := make([][]uint32, len(c.classes))
	for i := 0; i < len(s.sets) && !c.spent(len(targets)); i++ {
		for _, n := range s.sets[i] {
			for _, m := range c.nodes[n].moves {
				for class := m.firstClass; class <= m.lastClass && !c.spent(1); class++ {
					targets[class] = append(targets[class], m.to)
				}
			}
		}
		for class := range targets {
			d.moves, targets[class] = append(d.moves, s.numberOf(targets[class])), targets[class][:0]
		}
		d.accepting = append(d.accepting, slices.Contains(s.sets[i], end))
		if len(s.sets) > c.maxStates+1 {
			c.spent(maxSteps)
		}
	}
	return d
}

// subsets numbers the sets of nodes that become states.
type subsets struct {
	*compiler
	sets    [][]uint32
	numbers map[string]uint32
	seenIn  map[uint32]int // the last round that reached a node
	round   int
	set     []uint32
	key     []byte
}

func (s *subsets) numberOf(nodes []uint32) uint32 {
	if len(nodes) == 0 && len(s.sets) > 0 || s.spent(0) {
		return 0
	}
	s.round, s.set, s.key = s.round+1, s.set[:0], s.key[:0]
	s.reach(nodes)
	for i := 0; i < len(s.set); i++ {
		s.reach(s.nodes[s.set[i]].free)
	}
	slices.Sort(s.set)
	for _, n := range s.set {
		s.key = binary.AppendUvarint(s.key, uint64(n))
	}
	number, known := s.numbers[string(s.key)]
	if !known {
		number = uint32(len(s.sets))
		s.numbers[string(s.key)], s.sets = number, append(s.sets, slices.Clone(s.set))
	}
	return number
}

func (s *subsets) reach(nodes []uint32) {
	s.spent(2 * len(nodes))
	for _, n := range nodes {
		if s.seenIn[n] != s.round {
			s.seenIn[n], s.set = s.round, append(s.set, n)
		}
	}
}
