package phonetic

import (
	"slices"
	"strings"
)

var withoutUmlauts = strings.NewReplacer("Ä", "A", "Ö", "O", "Ü", "U")

// Cologne is Hans Joachim Postel's code for German.
func Cologne(text string) string {
	w := word{letters: []rune(withoutUmlauts.Replace(string(upper(text))))}
	var code []byte
	var last byte
	var before rune // the last letter, whatever else came between
	for ; w.at < len(w.letters); w.at++ {
		if !isBasic(w.letter(0)) {
			continue
		}
		for _, digit := range []byte(cologneDigits(&w, before, code == nil)) {
			if digit != last && digit != '-' && (digit != '0' || code == nil) {
				code = append(code, digit)
			}
			last = digit
		}
		before = w.letter(0)
	}
	return string(code)
}

// cologneDigits returns "-" for a letter without a sound.
func cologneDigits(w *word, before rune, first bool) string {
	after := func(letters ...rune) bool { return slices.Contains(letters, before) }
	switch {
	case w.is(0, "AEIJOUY"):
		return "0"
	case w.is(0, "FVW") || w.has(0, "PH"):
		return "3"
	case w.is(0, "BP"):
		return "1"
	case w.is(0, "DT") && !w.is(1, "CSZ"):
		return "2"
	case w.is(0, "X") && !after('C', 'K', 'Q'):
		return "48"
	case w.is(0, "GKQ"), w.is(0, "C") && (first && w.is(1, "AHKLOQRUX") || !first && w.is(1, "AHKOQUX") && !after('S', 'Z')):
		return "4"
	case w.is(0, "L"):
		return "5"
	case w.is(0, "MN"):
		return "6"
	case w.is(0, "R"):
		return "7"
	case w.is(0, "H"):
		return "-"
	}
	return "8"
}
