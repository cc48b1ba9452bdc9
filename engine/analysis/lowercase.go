package analysis

import (
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Lowercase maps each code point on its own, as Java's Character.toLowerCase
// does: a final sigma gets no special form.
func Lowercase(t *Tokens) {
	if lowercaseASCII(t.terms) {
		return
	}
	for i, token := range t.List {
		term := t.Term(token)
		if !slices.ContainsFunc(term, func(c byte) bool { return c >= utf8.RuneSelf }) {
			continue
		}
		// The length may change, so the term moves to the end.
		t.List[i].from = uint32(len(t.terms))
		for len(term) > 0 {
			r, size := utf8.DecodeRune(term)
			t.terms, term = utf8.AppendRune(t.terms, unicode.ToLower(r)), term[size:]
		}
		t.List[i].to = uint32(len(t.terms))
	}
}

// lowercaseASCII lowers A to Z in place, eight bytes at a time, and reports
// whether all of text is ASCII.
func lowercaseASCII(text []byte) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		seen |= word
		low := word &^ highBits
		upper := (low + (0x80-'A')*ones) &^ (low + (0x7f-'Z')*ones) &^ word & highBits
		binary.LittleEndian.PutUint64(text, word|upper>>2)
	}
	for i, c := range text {
		seen |= uint64(c)
		if 'A' <= c && c <= 'Z' {
			text[i] += 'a' - 'A'
		}
	}
	return seen&highBits == 0
}
