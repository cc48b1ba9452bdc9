package analysis

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Length returns the size of a text as Java counts it, in UTF-16 code units.
func Length[Text string | []byte](text Text) (units int) {
	for i := range len(text) {
		if c := text[i]; c >= 0xF0 {
			units += 2
		} else if utf8.RuneStart(c) {
			units++
		}
	}
	return units
}

// Offsets turns the byte offsets of tokens into Java's. It is fastest on offsets that lie close together.
type Offsets struct {
	Text         string
	bytes, units int
}

// Of returns the code units before a byte of the text.
func (o *Offsets) Of(offset uint32) int {
	if at := min(int(offset), len(o.Text)); at >= o.bytes {
		o.units, o.bytes = o.units+Length(o.Text[o.bytes:at]), at
	} else {
		o.units, o.bytes = o.units-Length(o.Text[at:o.bytes]), at
	}
	return o.units
}

// bounds appends the offset of each of a token's characters, and of its end. If
// the term no longer lines up with the text, it appends nothing.
func (t *Tokens) bounds(dst []uint32, token Token) []uint32 {
	text := t.source[token.Start:max(token.Start, token.End)]
	if utf8.RuneCountInString(text) != utf8.RuneCount(t.Term(token)) {
		return dst
	}
	for i := range text {
		dst = append(dst, token.Start+uint32(i))
	}
	return append(dst, token.End)
}

// EachCharacter maps the characters of a term one by one, and drops those that become negative.
func EachCharacter(to func(rune) rune) Mapper {
	return func(dst, term []byte) []byte {
		for _, r := range string(term) {
			r = to(r)
			if r >= 0 {
				dst = utf8.AppendRune(dst, r)
			}
		}
		return dst
	}
}

// Trim removes white space from both ends of a term.
func Trim(dst, term []byte) []byte { return append(dst, bytes.TrimFunc(term, IsSpace)...) }

// Reverse turns a term round.
func Reverse(dst, term []byte) []byte {
	runes := bytes.Runes(term)
	slices.Reverse(runes)
	return append(dst, string(runes)...)
}

// Truncate keeps the first code units of a term, but never half of a character.
func Truncate(length int) Mapper {
	return func(dst, term []byte) []byte {
		units := 0
		for i, r := range string(term) {
			units += utf16.RuneLen(r)
			if units > length {
				return append(dst, term[:i]...)
			}
		}
		return append(dst, term...)
	}
}

// DecimalDigit turns a digit of any script into 0 to 9.
func DecimalDigit(r rune) rune {
	if r < utf8.RuneSelf || !unicode.IsDigit(r) {
		return r
	}
	zero := r // Unicode keeps digits in runs of ten, in order
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}

const apostrophes = "'’"

// BeforeApostrophe drops the first apostrophe and all after it.
func BeforeApostrophe(dst, term []byte) []byte {
	if i := bytes.IndexAny(term, apostrophes); i >= 0 {
		term = term[:i]
	}
	return append(dst, term...)
}

// Elide drops an article, and its apostrophe, from the start of a term.
func Elide(articles Words) Mapper {
	return func(dst, term []byte) []byte {
		if i := bytes.IndexAny(term, apostrophes); i >= 0 && articles.Has(term[:i]) {
			term = term[i+runeSize(term[i:]):]
		}
		return append(dst, term...)
	}
}
