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
	vector  kind = "vector"
)

type cell struct {
	line  int
	value string
}

// column is a column of a table. All of its cells have one kind and one notation.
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

// evidence returns the cells of the sample from which the column's notation may be inferred.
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

// A notation is a choice between two ways to write values, such as the decimal mark, which a
// column's values may leave ambiguous.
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

// inferColumns determines the kind and notation of each column. It returns an error if one is
// ambiguous.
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

// learnKind chooses the kind that fits every value, or else text. If most but not all values fit
// another kind, it returns an error, so that the user decides.
func (c *column) learnKind() error {
	values := c.values()
	if len(c.sample) > 0 {
		c.kind = text
	}
	if len(values) == 0 || c.holdsDottedNames(values) {
		return nil
	}
	if holdsVectors(values) {
		c.kind = vector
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

// isCode reports whether a cell is a code such as 01067, 12a or +4930123, as opposed to a failed
// number such as a spreadsheet's #DIV/0!.
func isCode(cell cell) bool {
	return strings.ContainsAny(cell.value, "0123456789") && !strings.ContainsAny(cell.value, " .,!")
}

// infer chooses the notation of each column from its own values. A column whose values leave it
// open follows the other columns, if those agree.
func (s notation) infer(columns []column) error {
	shown := map[string]bool{}
	ambiguities := make([]*cell, len(columns))
	for i := range columns {
		c := &columns[i]
		if !slices.Contains(s.kinds, c.kind) || *s.of(c) != "" {
			continue
		}
		var proofs [2]*cell
		proofs, ambiguities[i] = s.findEvidence(c.evidence())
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
		if ambiguous := ambiguities[i]; ambiguous != nil && *chosen == "" {
			first, _ := s.read(ambiguous.value, s.choices[0])
			second, _ := s.read(ambiguous.value, s.choices[1])
			return fmt.Errorf("line %d: %q in the column %q is ambiguous: give %s %s for %s, or %[4]s %[7]s for %s",
				ambiguous.line, ambiguous.value, columns[i].name, s.flag, s.choices[0], first, s.choices[1], second)
		}
	}
	return nil
}

// findEvidence returns, for each choice, a cell that only that choice can read. It also returns a
// cell that the two choices read differently.
func (s notation) findEvidence(sample []cell) (proofs [2]*cell, ambiguous *cell) {
	for i := range sample {
		first, firstFits := s.read(sample[i].value, s.choices[0])
		second, secondFits := s.read(sample[i].value, s.choices[1])
		switch {
		case firstFits && !secondFits:
			proofs[0] = cmp.Or(proofs[0], &sample[i])
		case secondFits && !firstFits:
			proofs[1] = cmp.Or(proofs[1], &sample[i])
		case first != second:
			ambiguous = cmp.Or(ambiguous, &sample[i])
		}
	}
	return proofs, ambiguous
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
	case vector:
		encodeVector(e, value)
		return true
	}
	e.Str(value)
	return true
}
