package javatime

import (
	"errors"
	"fmt"
	"strings"
)

// dialect says whose pattern is being compiled.
type dialect uint8

const (
	javaDialect      dialect = iota // a user's
	strictDialect                   // a named format's
	lenientDialect                  // a named format's, whose numbers need no leading zeros
	zoneNameDialect                 // a user's, which knows the names of all zones
	formatterDialect                // a Formatter's, which also has directives
)

func (d dialect) isNamed() bool { return d == strictDialect || d == lenientDialect }

// field is a part of a date that a pattern letter stands for.
type field uint8

const (
	year field = iota
	month
	day
	dayOfYear
	weekYear
	week
	weekday
	quarter
	halfDay
	hour
	clockHour     // 1 to 24
	halfHour      // 0 to 11
	clockHalfHour // 1 to 12
	minute
	second
	nano
	era // 1 before Christ, then 2
	weekOfMonth
	alignedWeek // of the month, in sevens from its first day
	julianDay
	milliOfDay
	nanoOfDay
	fieldCount
)

// julianEpoch is the modified Julian day of 1 January 1970.
const julianEpoch = 40587

var numericLetters = map[byte]field{
	'u': year, 'y': year, 'M': month, 'L': month, 'd': day, 'D': dayOfYear, 'Y': weekYear, 'w': week,
	'e': weekday, 'c': weekday, 'Q': quarter, 'q': quarter, 'H': hour, 'k': clockHour, 'K': halfHour,
	'h': clockHalfHour, 'm': minute, 's': second, 'n': nano, 'W': weekOfMonth, 'F': alignedWeek,
	'g': julianDay, 'A': milliOfDay, 'N': nanoOfDay,
}

type elementKind uint8

const (
	literal elementKind = iota
	number
	shortYear // two digits, from 2000
	name
	fraction      // a fixed number of digits
	pointFraction // a point or comma, then one to nine digits
	offset        // +01, +0100 or +01:00
	zoneID        // an offset or a region
	gmtOffset     // GMT+8, or GMT+08:00 if wide
	padded        // a section, after spaces
	optional
	shortFraction // see directive, for this and the next two
	formedOffset
	regionID
	zoneText // the id of a zone, or for the letter z its name
)

// element is one step of a pattern.
type element struct {
	kind     elementKind
	field    field
	width    int // digits printed; the size to pad to
	min, max int // digits read
	reserved int // digits that a number leaves to the fixed-width ones right after it
	text     string
	names    []string
	offset   offsetStyle
	section  []element
}

// pattern is a compiled pattern of Java's DateTimeFormatter.
type pattern struct {
	elements []element
	weeks    weekRule // the locale's, but ISO weeks in a named format

	lenientOffsets bool // the minutes of an offset may be left out
}

// maxPatternLength bounds how deeply optional sections nest.
const maxPatternLength = 1000

func compilePattern(text string, d dialect, names *locale) (*pattern, error) {
	if len(text) > maxPatternLength {
		return nil, fmt.Errorf("a pattern may have at most %d characters", maxPatternLength)
	}
	c := compiler{text, d, names}
	elements, err := c.section()
	if err == nil && c.rest != "" {
		err = errors.New("the pattern has a ] without a [")
	}
	if d.isNamed() {
		return &pattern{elements: elements, weeks: isoWeeks}, err
	}
	return &pattern{elements: elements, weeks: names.weeks}, err
}

type compiler struct {
	rest    string
	dialect dialect
	names   *locale
}

// section compiles up to the next ] or the end.
func (c *compiler) section() (elements []element, err error) {
	for c.rest != "" && c.rest[0] != ']' {
		if rest, empty := strings.CutPrefix(c.rest, "{}"); empty && c.dialect == formatterDialect {
			c.rest = rest
			continue
		}
		e, err := c.element()
		if err != nil {
			return nil, err
		}
		elements = append(elements, e)
	}
	reserved := 0
	for i := len(elements) - 1; i >= 0; i-- {
		e := &elements[i]
		e.reserved = reserved
		reserved += e.max
		if e.max == 0 || e.min != e.max {
			reserved = 0
		}
	}
	return elements, nil
}

func (c *compiler) element() (element, error) {
	first := c.rest[0]
	switch {
	case first == '[':
		c.rest = c.rest[1:]
		section, err := c.section()
		c.rest = strings.TrimPrefix(c.rest, "]")
		return element{kind: optional, section: section}, err
	case first == '\'':
		return c.quoted()
	case first == '{' && c.dialect == formatterDialect:
		return c.directive()
	case first == '{' || first == '}' || first == '#':
		return element{}, fmt.Errorf("the pattern includes the reserved character '%c'", first)
	case (first|0x20)-'a' < 26:
		count := len(c.rest) - len(strings.TrimLeft(c.rest, c.rest[:1]))
		c.rest = c.rest[count:]
		return c.letters(first, count)
	}
	e := element{text: c.rest[:1]}
	c.rest = c.rest[1:]
	return e, nil
}

// quoted reads 'text', in which a doubled quote stands for one.
func (c *compiler) quoted() (element, error) {
	var parts []string
	for strings.HasPrefix(c.rest, "'") {
		part, rest, closed := strings.Cut(c.rest[1:], "'")
		if !closed {
			return element{}, errors.New("the pattern ends with an incomplete string literal")
		}
		parts = append(parts, part)
		c.rest = rest
	}
	if text := strings.Join(parts, "'"); text != "" {
		return element{text: text}, nil
	}
	return element{text: "'"}, nil
}

func (c *compiler) letters(letter byte, count int) (element, error) {
	f, numeric := numericLetters[letter]
	switch {
	case letter == 'E' && count <= 5, letter == 'e' && count >= 3 && count <= 5:
		return c.name(weekday, 'E', count), nil
	case (f == weekday || f == month || f == quarter) && count >= 3 && count <= 5:
		return c.name(f, letter, count), nil
	case letter == 'G' && count <= 5:
		return c.name(era, letter, count), nil
	case letter == 'p' && c.rest != "" && c.rest[0] != ']':
		next, err := c.element()
		return element{kind: padded, width: count, section: []element{next}}, err
	case letter == 'O' && (count == 1 || count == 4), letter == 'Z' && count == 4:
		return element{kind: gmtOffset, width: count}, nil
	case letter == 'a' && count == 1:
		return c.name(halfDay, letter, count), nil
	case numeric:
		return c.number(letter, f, count)
	case letter == 'S' && count <= 9:
		return element{kind: fraction, width: count, min: count, max: count}, nil
	case c.dialect == formatterDialect && strings.IndexByte("XxZ", letter) >= 0 && count <= 5:
		return letterOffset(letter, count), nil
	case c.dialect >= zoneNameDialect && letter == 'z' && (count <= 3 || count == 4 && c.names.isEnglish()),
		c.dialect == formatterDialect && letter == 'V' && count == 2:
		return element{kind: zoneText, text: string(letter), width: count}, nil
	case letter == 'X' && count <= 5, letter == 'x' && count <= 5:
		return element{kind: offset, offset: offsetStyle{zulu: letter == 'X', colon: count == 3 || count == 5, hoursOnly: count == 1}}, nil
	case letter == 'Z' && count != 4 && count <= 5:
		return element{kind: offset, offset: offsetStyle{zulu: count == 5, colon: count == 5}}, nil
	case letter == 'V' && count == 2, letter == 'z' && count <= 3:
		return element{kind: zoneID, text: string(letter)}, nil
	case letter == 'I' && c.dialect.isNamed():
		return element{kind: zoneID}, nil
	case letter == 'f' && c.dialect.isNamed():
		return element{kind: pointFraction, width: 6*count - 3}, nil
	case strings.IndexByte("Bvz", letter) >= 0:
		return element{}, fmt.Errorf("the pattern letters %s are not supported by taut", strings.Repeat(string(letter), count))
	}
	return element{}, fmt.Errorf("unknown pattern letter: %c", letter)
}

func (c *compiler) name(f field, letter byte, count int) element {
	return element{kind: name, field: f, names: c.names.names(letter, count)}
}

func (c *compiler) number(letter byte, f field, count int) (element, error) {
	e := element{kind: number, field: f, text: string(letter), width: count, min: count, max: 2}
	switch f {
	case year, weekYear:
		e.max = 9
		if count == 2 {
			e.kind, e.max = shortYear, 2
		}
	case nano, julianDay, milliOfDay:
		e.max = 9
	case nanoOfDay:
		e.max = 14
	case weekOfMonth, alignedWeek:
		e.max = 1
	case dayOfYear:
		e.max = 3
	case weekday, quarter:
		e.max = min(count, 2)
	}
	if count > e.max {
		return e, fmt.Errorf("too many pattern letters: %c", letter)
	}
	if c.dialect == formatterDialect && count == 1 && e.max == 2 {
		e.max = 9 // Java reads any number of digits, and checks the range later
	}
	if c.dialect == lenientDialect {
		e.min = 1
	}
	return e, nil
}
