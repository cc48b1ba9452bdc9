package lang

import (
	"strings"
	"unicode"
)

// Caumanns's stemmer stands single marks in for these, so that no suffix takes half of one.
var (
	germanMarks   = strings.NewReplacer("sch", "$", "ch", "r.String", "ei", "%", "ie", "&", "ig", "#", "st", "!")
	germanUnmarks = strings.NewReplacer("$", "sch", "r.String", "ch", "%", "ei", "&", "ie", "#", "ig", "!", "st")
)

// CaumannsGerman is the stemmer of the german_stem filter.
var CaumannsGerman = ofText(func(word string) string {
	word = strings.ToLower(word)
	if strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return word
	}
	runes := []rune(strings.ReplaceAll(strings.Map(withoutUmlauts, word), "ß", "ss"))
	for i := 1; i < len(runes); i++ {
		if runes[i] == runes[i-1] {
			runes[i] = '*'
		}
	}
	stem := germanMarks.Replace(string(runes))
	marked := len(runes) - length(stem) + strings.Count(word, "ß")
	stem = stripGerman(stem, marked)
	if length(stem) > 5 && strings.HasSuffix(stem, "erin*") {
		stem = stripGerman(strings.TrimSuffix(stem, "*"), marked)
	}
	runes = []rune(germanUnmarks.Replace(stripped(stem, endings{0, "z>x"})))
	for i := 1; i < len(runes); i++ {
		if runes[i] == '*' {
			runes[i] = runes[i-1]
		}
	}
	if len(runes) > 4 {
		return strings.Replace(string(runes), "gege", "ge", 1)
	}
	return string(runes)
})

func stripGerman(word string, marked int) string {
	for more := true; more && length(word) > 3; {
		word, more = strip(word, endings{5 - marked, "nd"}, endings{4 - marked, "em er"}, endings{0, "e s n t"})
	}
	return word
}
