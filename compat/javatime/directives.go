package javatime

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A directive is a step of a DateTimeFormatterBuilder that no pattern letter stands for. It is written in braces, which
// Java reserves, so that a pattern and directives make one text:
//
//	{}                        nothing; it parts two patterns
//	{value LETTER MIN MAX}    the number of a pattern letter, in MIN to MAX digits; a fourth word may pad it when printed
//	{fraction MIN MAX POINT}  a fraction of a second without its last zeros; POINT is true or false
//	{offset FORM ZERO}        an offset in a form such as +HH:MM:ss, or the text ZERO for UTC
//	{region}                  the id of a zone that is not an offset
func (c *compiler) directive() (element, error) {
	text, rest, _ := strings.Cut(c.rest[1:], "}")
	c.rest = rest
	words := strings.Split(text+"    ", " ")
	integer := func(i int) int { n, _ := strconv.Atoi(words[i]); return n }
	switch words[0] {
	case "value":
		e := element{kind: number, field: numericLetters[(words[1] + " ")[0]], text: words[1], min: integer(2), max: integer(3)}
		e.width = max(e.min, integer(4))
		if e.min >= 1 && e.min <= e.max && e.max <= 19 {
			return e, nil
		}
	case "fraction":
		e := element{kind: shortFraction, width: integer(1), max: integer(2)}
		if words[3] == "true" {
			e.text = "."
		}
		if e.width >= 0 && e.width <= e.max && e.max >= 1 && e.max <= 9 {
			return e, nil
		}
	case "offset":
		if strings.Contains(offsetForms, " "+words[1]+" ") {
			return element{kind: formedOffset, names: []string{words[1]}, text: words[2]}, nil
		}
	case "region":
		return element{kind: regionID}, nil
	}
	return element{}, fmt.Errorf("invalid arguments: %s", text)
}

// offsetForms has a part in small letters where it is left out if zero.
const offsetForms = " +HH +HHmm +HH:mm +HHMM +HH:MM +HHMMss +HH:MM:ss +HHMMSS +HH:MM:SS +HHmmss +HH:mm:ss "

// letterOffset returns the element for X, x or Z.
func letterOffset(letter byte, count int) element {
	if letter == 'Z' && count == 5 {
		letter = 'X'
	} else if letter == 'Z' {
		count = 2
	}
	e := element{kind: formedOffset, text: "Z", names: []string{[]string{"+HHmm", "+HHMM", "+HH:MM", "+HHMMss", "+HH:MM:ss"}[count-1]}}
	if letter != 'X' {
		e.text = []string{"+00", "+0000", "+00:00", "+0000", "+00:00"}[count-1]
	}
	return e
}

func (r *dateParser) readFormedOffset(form, zero string) bool {
	r.hasOffset = true
	if r.hasPrefix(zero) && zero != "" {
		r.offset, r.rest = 0, r.rest[len(zero):]
		return true
	}
	style := offsetStyle{colon: strings.Contains(form, ":"), hoursOnly: true}
	seconds, size := style.read(r.rest[:min(len(r.rest), len(form))])
	r.offset, r.rest = seconds, r.rest[size:]
	if size == 0 {
		return zero == ""
	}
	return size >= len(strings.TrimRight(form, ":ms"))
}

func appendFormedOffset(dst []byte, t time.Time, form, zero string) []byte {
	_, seconds := t.Zone()
	if seconds == 0 {
		return append(dst, zero...)
	}
	layout := "-070000"
	if strings.Contains(form, ":") {
		layout = "-07:00:00"
	}
	switch {
	case seconds%3600 == 0:
		form = strings.TrimRight(form, ":ms")
	case seconds%60 == 0:
		form = strings.TrimRight(form, ":s")
	}
	return t.AppendFormat(dst, layout)[:len(dst)+len(form)]
}

func (r *dateParser) readShortFraction(e *element) bool {
	rest, hasPoint := strings.CutPrefix(r.rest, e.text)
	if !hasPoint || r.rest == "" {
		return e.width == 0
	}
	n := min(countDigits(rest), e.max)
	return n >= e.width && r.take(nano, fractionNanos(rest[:n]), len(e.text)+n)
}

func appendShortFraction(dst []byte, t time.Time, e *element) []byte {
	digits := appendPadded(nil, t.Nanosecond(), 9)
	size := min(max(len(bytes.TrimRight(digits, "0")), e.width), e.max)
	if size == 0 {
		return dst
	}
	return append(append(dst, e.text...), digits[:size]...)
}
