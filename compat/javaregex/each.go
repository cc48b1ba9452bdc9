package javaregex

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
)

// Groups returns how many groups capture.
func (r *Regexp) Groups() int { return r.groups }

// Each visits the matches in a text until visit returns false. A match has the form that Find gives
// it, and its memory is reused. The time limit applies to all matches together.
func (r *Regexp) Each(text string, visit func(match []int) bool) error {
	from := 0
	if compat.IsASCII(text) && r.program() == nil && r.ascii() != nil {
		var err error
		from, err = r.eachInASCII(text, visit)
		if err != nil || from > len(text) {
			return err
		}
	}
	return r.eachInRunes(text, from, visit)
}

// eachInASCII returns where regexp2 must take over. That is beyond the text if nothing is left.
func (r *Regexp) eachInASCII(text string, visit func(match []int) bool) (from int, _ error) {
	const stepsBetweenChecks = 1 << 16
	whole, m := r.ascii(), matchings.Get().(*matching)
	steps := maxASCIIText // each may take a frame of the stack, unless a short text bounds that
	if len(text) <= maxASCIIText {
		steps = maxASCIISteps
		defer matchings.Put(m)
	}
	m.text = append(append(m.text[:0], text...), endOfText)
	match := make([]int, 0, 2+2*r.groups)
	var began time.Time
	for unchecked := 0; from <= len(text); {
		m.marks, m.steps = m.marks[:0], steps
		start := from
		for start <= len(text) && !whole.try(m, start) {
			start++
		}
		if m.steps < 0 {
			return from, nil
		}
		if start > len(text) || !visit(r.appendMatch(match, m, start)) {
			break
		}
		from = max(m.end, start+1)
		unchecked += steps - m.steps
		if unchecked > stepsBetweenChecks {
			if began.IsZero() {
				began = time.Now()
			} else if time.Since(began) > r.limitFor(len(text)) {
				return 0, r.tooSlow()
			}
			unchecked = 0
		}
	}
	return len(text) + 1, nil
}

// eachInRunes starts at an offset that has only ASCII before it.
func (r *Regexp) eachInRunes(text string, from int, visit func(match []int) bool) error {
	runes, offsets := Text(text), runeOffsets{text: text}
	var match []int
	for m, err := range r.matchesFrom(runes, from) {
		if err != nil {
			return err
		}
		match = match[:0]
		for number := range r.groups + 1 {
			if group := m.GroupByNumber(number); group == nil || len(group.Captures) == 0 {
				match = append(match, -1, -1)
			} else {
				match = append(match, offsets.of(group.Index), offsets.of(group.Index+group.Length))
			}
		}
		if !visit(match) {
			break
		}
	}
	return nil
}

// runeOffsets turns counts of runes into offsets of bytes. It is quick if each is near the last.
type runeOffsets struct {
	text         string
	runes, bytes int
}

func (o *runeOffsets) of(runes int) int {
	for ; o.runes > runes; o.runes-- {
		_, size := utf8.DecodeLastRuneInString(o.text[:o.bytes])
		o.bytes -= size
	}
	o.runes, o.bytes = runes, skipRunes(o.text, o.bytes, runes-o.runes)
	return o.bytes
}

// ReplaceAll works like Java's String.replaceAll. Before it writes a replacement, it tells grow how
// long the result is so far, and the most that the replacement may add. An error from grow ends it.
func (r *Regexp) ReplaceAll(text, replacement string, grow func(written, more int) error) (string, error) {
	var out strings.Builder
	var failure error
	end, references := 0, strings.Count(replacement, "$")
	err := r.Each(text, func(match []int) bool {
		longest := 0 // a group may be longer than the match, if it looks ahead
		for i := 0; i < len(match); i += 2 {
			longest = max(longest, match[i+1]-match[i])
		}
		if out.Cap() == 0 {
			out.Grow(len(text))
		}
		out.WriteString(text[end:match[0]])
		end = match[1]
		failure = grow(out.Len(), len(replacement)+references*longest)
		if failure == nil {
			failure = r.expand(&out, replacement, func(group int) string {
				return text[max(0, match[2*group]):max(0, match[2*group+1])]
			})
		}
		return failure == nil
	})
	if out.Len() == 0 && end == 0 {
		return text, cmp.Or(err, failure)
	}
	out.WriteString(text[end:])
	return out.String(), cmp.Or(err, failure)
}
