package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

type kind string

const (
	text    kind = "text"
	integer kind = "integer"
	decimal kind = "decimal"
	boolean kind = "boolean"
	date    kind = "date"
)

type cell struct {
	line  int
	value string
}

// column has one kind and one spelling for all of its cells.
type column struct {
	name           string
	kind           kind   // empty while no value has been seen
	decimal, dates string // as the flags spell them; empty while undecided
	mappedAsDate   bool
	sample         []cell
}

// values are the cells of the sample that are not placeholders.
func (c *column) values() []cell {
	return slices.DeleteFunc(slices.Clone(c.sample), func(cell cell) bool { return isPlaceholder(cell.value) })
}

// words returns the name in lower case, with a space between the words of orderDate.
func (c *column) words() string {
	return strings.ToLower(wordStart().ReplaceAllString(c.name, "$1 $2"))
}

// evidence returns the cells that may show how the column spells its values.
func (c *column) evidence() []cell {
	unproven := map[cell]bool{}
	for _, cell := range c.unprovenGroups() {
		unproven[cell] = true
	}
	return slices.DeleteFunc(slices.Clone(c.sample), func(cell cell) bool { return unproven[cell] })
}

func isPlaceholder(value string) bool {
	return slices.ContainsFunc([]string{"-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", `\N`},
		func(word string) bool { return strings.EqualFold(value, word) })
}

func isBoolean(value string) bool {
	return strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
}

// A notation is something that a column's values may leave open.
type notation struct {
	flag    string
	choices [2]string
	kinds   []kind
	of      func(*column) *string
	read    func(value, choice string) (string, bool)
}

var notations = []notation{
	{"--decimal", [2]string{"point", "comma"}, []kind{integer, decimal}, func(c *column) *string { return &c.decimal }, readNumber},
	{"--dates", [2]string{"dmy", "mdy"}, []kind{date}, func(c *column) *string { return &c.dates }, readDate},
}

// inferColumns gives each column its kind and spelling, or says what is ambiguous.
func inferColumns(columns []column) error {
	var free []*column
	for i := range columns {
		if c := &columns[i]; c.kind == "" {
			free = append(free, c)
			if err := c.learnKind(); err != nil {
				return err
			}
		}
	}
	for _, s := range notations {
		if err := s.infer(columns); err != nil {
			return err
		}
	}
	for i := range columns {
		if err := columns[i].checkGroups(); err != nil {
			return err
		}
	}
	for _, c := range free {
		if c.kind == decimal && !slices.ContainsFunc(c.sample, c.hasFraction) {
			c.kind = integer
		}
	}
	return nil
}

func (c *column) hasFraction(cell cell) bool {
	number, _ := readNumber(cell.value, c.decimal)
	return strings.ContainsAny(number, ".eE")
}

// learnKind picks the kind that fits every value. Text fits all, but a column that
// is nearly something else is not made text unasked.
func (c *column) learnKind() error {
	values := c.values()
	if len(c.sample) > 0 {
		c.kind = text
	}
	if len(values) == 0 || c.holdsDottedNames(values) {
		return nil
	}
	if err := cmp.Or(c.checkSerials(values), c.checkShortVersions(values)); err != nil {
		return err
	}
	if all(values, hasShortYear) {
		return fmt.Errorf("line %d: %q may be a date, and does not say its century: write years in full, or keep it with --type %q",
			values[0].line, values[0].value, c.name+"=text")
	}
	if all(values, isAmount) {
		if at := slices.IndexFunc(values, func(cell cell) bool { return !isNumber(cell.value) }); at >= 0 {
			return fmt.Errorf("line %d: %q is not a plain number: save the column without units and brackets, or keep it with --type %q",
				values[at].line, values[at].value, c.name+"=text")
		}
	}
	for kind, fits := range map[kind]func(string) bool{decimal: isNumber, boolean: isBoolean, date: isDate} {
		misfits := slices.DeleteFunc(slices.Clone(values), func(cell cell) bool { return fits(cell.value) })
		if len(misfits) == 0 {
			c.kind = kind
		} else if 2*len(misfits) < len(values) && (kind != decimal || !slices.ContainsFunc(misfits, isCode)) {
			return fmt.Errorf(
				"line %d: %.40q is unlike most of its column: --type %q leaves such rows out, and --type %q keeps all as text",
				misfits[0].line, misfits[0].value, c.name+"="+string(kind), c.name+"=text")
		}
	}
	return nil
}

// isCode tells 01067, 12a and +4930123 from a number that went wrong, as a spreadsheet's #DIV/0! did.
func isCode(cell cell) bool {
	return strings.ContainsAny(cell.value, "0123456789") && !strings.ContainsAny(cell.value, " .,!")
}

// infer lets each column's values choose, then the other columns if they agree.
func (s notation) infer(columns []column) error {
	shown := map[string]bool{}
	doubts := make([]*cell, len(columns))
	for i := range columns {
		c := &columns[i]
		if !slices.Contains(s.kinds, c.kind) || *s.of(c) != "" {
			continue
		}
		var proofs [2]*cell
		proofs, doubts[i] = s.findEvidence(c.evidence())
		if proofs[0] != nil && proofs[1] != nil {
			return fmt.Errorf("the column %q has %q on line %d but %q on line %d: spell them alike, or choose with %s",
				c.name, proofs[0].value, proofs[0].line, proofs[1].value, proofs[1].line, s.flag)
		}
		for n, choice := range s.choices {
			if proofs[n] != nil {
				*s.of(c), shown[choice] = choice, true
			}
		}
	}
	for i := range columns {
		chosen := s.of(&columns[i])
		for choice := range shown {
			if len(shown) == 1 {
				*chosen = cmp.Or(*chosen, choice)
			}
		}
		if doubt := doubts[i]; doubt != nil && *chosen == "" {
			first, _ := s.read(doubt.value, s.choices[0])
			second, _ := s.read(doubt.value, s.choices[1])
			return fmt.Errorf("line %d: %q in the column %q is ambiguous: give %s %s for %s, or %[4]s %[7]s for %s",
				doubt.line, doubt.value, columns[i].name, s.flag, s.choices[0], first, s.choices[1], second)
		}
	}
	return nil
}

// findEvidence finds for each choice a cell that only it can read, and a cell that the two read differently.
func (s notation) findEvidence(sample []cell) (proofs [2]*cell, doubt *cell) {
	for i := range sample {
		first, firstFits := s.read(sample[i].value, s.choices[0])
		second, secondFits := s.read(sample[i].value, s.choices[1])
		switch {
		case firstFits && !secondFits:
			proofs[0] = cmp.Or(proofs[0], &sample[i])
		case secondFits && !firstFits:
			proofs[1] = cmp.Or(proofs[1], &sample[i])
		case first != second:
			doubt = cmp.Or(doubt, &sample[i])
		}
	}
	return proofs, doubt
}

// encode writes a value, unless it does not fit the column.
func (c *column) encode(e *jx.Encoder, value string) (fits bool) {
	switch c.kind {
	case integer, decimal:
		value, fits = readNumber(value, c.decimal)
		e.RawStr(value)
		return fits && (c.kind == decimal || !strings.ContainsAny(value, ".eE"))
	case boolean:
		e.Bool(strings.EqualFold(value, "true"))
		return isBoolean(value)
	case date:
		value, fits = readDate(value, c.dates)
		e.Str(value)
		return fits
	}
	e.Str(value)
	return true
}
