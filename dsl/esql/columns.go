package esql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// The commands in this file choose and name columns. They add nothing to the plan.

// pattern is a name in which an asterisk, unless it is in backticks, stands for any text.
type pattern struct {
	table.Origin
	pieces []string // between the asterisks
}

func (p *parser) pattern() pattern {
	start := p.mark
	pieces := []string{""}
	add := func(more ...string) {
		pieces[len(pieces)-1] += more[0]
		pieces = append(pieces, more[1:]...)
	}
	for more := true; more; more = p.accept(".") {
		if p.mark != start {
			add(".")
		}
		if !p.sees("?") {
			p.patternPart(add)
		} else if given := p.nameParameter(true); given.pattern {
			add(strings.Split(given.name, "*")...)
		} else {
			add(given.name)
		}
	}
	return pattern{p.since(start), pieces}
}

// patternPart reads plain and quoted stretches that have no blank between them.
func (p *parser) patternPart(add func(pieces ...string)) {
	rest, at := p.rest(), 0
	for {
		n := lengthOf(rest[at:], func(c byte) bool { return isWordByte(c) || c == '@' || c == '*' })
		add(strings.Split(rest[at:at+n], "*")...)
		at += n
		if !strings.HasPrefix(rest[at:], "`") {
			break
		}
		name, length := quotedName(rest[at:])
		if length == 0 {
			break
		}
		add(name)
		at += length
	}
	if at == 0 {
		p.expected("the name of a column")
		return
	}
	p.take(at)
}

func (p *pattern) matches(name string) bool {
	last := len(p.pieces) - 1
	rest, ok := strings.CutPrefix(name, p.pieces[0])
	for i := 1; ok && i < last; i++ {
		_, rest, ok = strings.Cut(rest, p.pieces[i])
	}
	return ok && strings.HasSuffix(rest, p.pieces[last])
}

// breadth ranks a pattern: a name is 0, and a lone asterisk 2.
func (p *pattern) breadth() int {
	switch {
	case len(p.pieces) == 1:
		return 0
	case strings.Join(p.pieces, "") != "":
		return 1
	}
	return 2
}

// matching returns the positions of the columns that a pattern stands for.
func (c *checker) matching(p *pattern) (positions []int, err error) {
	if p.breadth() == 0 {
		at, err := c.position(&reference{Origin: p.Origin, name: p.pieces[0]})
		return []int{at}, err
	}
	for at := range c.columns {
		if p.matches(c.columns[at].name) {
			positions = append(positions, at)
		}
	}
	if positions == nil && p.breadth() == 1 {
		return nil, tabular.Problemf(p.Origin, "No matches found for pattern [%s]", p.Text)
	}
	return positions, nil
}

// keep lists the columns that stay. One that several patterns match goes with the narrowest, and then with the last.
type keep []pattern

func parseKeep(p *parser) command { return keep(separated(p, p.pattern)) }

func (k keep) check(c *checker) error {
	keptBy := map[int]int{} // the pattern of each column
	for i := range k {
		positions, err := c.matching(&k[i])
		if err != nil {
			return err
		}
		for _, at := range positions {
			if before, kept := keptBy[at]; !kept || k[i].breadth() <= k[before].breadth() {
				keptBy[at] = i
			}
		}
	}
	var positions []int
	for at := range keptBy {
		positions = append(positions, at)
	}
	slices.SortFunc(positions, func(a, b int) int { return cmp.Or(keptBy[a]-keptBy[b], a-b) })
	kept := make([]column, len(positions))
	for i, at := range positions {
		kept[i] = c.columns[at]
	}
	c.columns = kept
	return nil
}

type drop []pattern

func parseDrop(p *parser) command {
	return drop(separated(p, func() pattern {
		start := p.mark
		dropped := p.pattern()
		if dropped.breadth() == 2 {
			p.fail(start, "Removing all fields is not allowed [*]")
		}
		return dropped
	}))
}

func (d drop) check(c *checker) error {
	dropped := map[string]bool{}
	for i := range d {
		positions, err := c.matching(&d[i])
		if err != nil {
			return err
		}
		for _, at := range positions {
			dropped[c.columns[at].name] = true
		}
	}
	c.columns = slices.DeleteFunc(c.columns, func(other column) bool { return dropped[other.name] })
	return nil
}

type renaming struct{ from, to *reference }

type rename []renaming

func parseRename(p *parser) command {
	name := func() *reference {
		start := p.mark
		given := p.pattern()
		if given.breadth() > 0 {
			p.fail(start, "Using wildcards [*] in RENAME is not allowed [%s]", given.Text)
		}
		return &reference{Origin: given.Origin, name: given.pieces[0]}
	}
	return rename(separated(p, func() renaming {
		first := name()
		if p.accept("=") {
			return renaming{from: name(), to: first}
		}
		p.expectKeyword("as")
		return renaming{from: first, to: name()}
	}))
}

func (r rename) check(c *checker) error {
	for _, next := range r {
		at, err := c.position(next.from)
		if err != nil {
			return err
		}
		replaced := c.find(next.to.name)
		c.columns[at].name = next.to.name
		if replaced >= 0 && replaced != at {
			c.columns = slices.Delete(c.columns, replaced, replaced+1)
		}
	}
	return nil
}
