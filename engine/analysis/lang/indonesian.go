package lang

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// indonesian is Tala's stemmer. It never leaves fewer than two syllables.
func indonesian(word string) string {
	return stemIndonesian(word, (*indonesianWord).dropFirstPrefix, (*indonesianWord).dropSecondPrefix)
}

// snowballIndonesian is Snowball's reading of the same stemmer, which differs in the prefixes.
func snowballIndonesian(word string) string {
	return stemIndonesian(word, (*indonesianWord).dropSnowballFirstPrefix, (*indonesianWord).dropSnowballSecondPrefix)
}

func stemIndonesian(word string, dropFirstPrefix, dropSecondPrefix func(*indonesianWord) bool) string {
	w := indonesianWord{text: word, syllables: countOf("aeiou", word)}
	w.dropSuffix("kah lah pun")
	w.dropSuffix("ku mu nya")
	if !dropFirstPrefix(&w) {
		dropSecondPrefix(&w)
		w.dropDerivation()
	} else if w.dropDerivation() {
		dropSecondPrefix(&w)
	}
	return w.text
}

type indonesianWord struct {
	text      string
	syllables int
	lost      []string // the families of its prefixes, which rule out some suffixes
	respelled bool     // the last prefix hid the first letter of the root
}

func (w *indonesianWord) dropSuffix(suffixes string) (dropped bool) {
	if w.syllables > 2 {
		w.text, dropped = keeping(0, w.text, suffixes)
		if dropped {
			w.syllables--
		}
	}
	return dropped
}

// dropPrefix replaces a prefix. One that ends in V must be followed by a vowel.
func (w *indonesianWord) dropPrefix(prefix, with, family string) bool {
	prefix, beforeVowel := strings.CutSuffix(prefix, "V")
	rest, found := strings.CutPrefix(w.text, prefix)
	if !found || w.syllables <= 2 || beforeVowel && strings.IndexAny(rest, "aeiou") != 0 {
		return false
	}
	w.text, w.syllables, w.lost = with+rest, w.syllables-1, append(w.lost, family)
	w.respelled = with != ""
	return true
}

func (w *indonesianWord) dropFirstPrefix() bool {
	return slices.ContainsFunc([][3]string{
		{"meng", "", "meng"}, {"menyV", "s", "meng"}, {"men", "", "meng"}, {"mem", "", "meng"}, {"me", "", "meng"},
		{"peng", "", "peng"}, {"penyV", "s", "peng"}, {"peny", "", "peng"}, {"penV", "t", "peng"}, {"pen", "", "peng"}, {"pem", "", "peng"},
		{"di", "", "di"}, {"ter", "", "ter"}, {"ke", "", "ke"},
	}, func(rule [3]string) bool { return w.dropPrefix(rule[0], rule[1], rule[2]) })
}

func (w *indonesianWord) dropSecondPrefix() bool {
	switch text := w.text; {
	case text == "belajar":
		return w.dropPrefix("bel", "", "ber")
	case text == "pelajar":
		return w.dropPrefix("pel", "", "")
	case len(text) > 4 && text[:2] == "be" && !isVowel(text[2]) && text[2] != 'r' && text[3:5] == "er":
		return w.dropPrefix("be", "", "ber")
	}
	return w.dropPrefix("ber", "", "ber") || w.dropPrefix("per", "", "") || w.dropPrefix("pe", "", "pe")
}

func (w *indonesianWord) dropSnowballFirstPrefix() bool {
	return slices.ContainsFunc([][3]string{
		{"meng", "", "meng"}, {"menyV", "s", "meng"}, {"men", "", "meng"}, {"memV", "p", "meng"}, {"mem", "", "meng"}, {"me", "", "meng"},
		{"peng", "", "peng"}, {"penyV", "s", "peng"}, {"pen", "", "peng"}, {"pemV", "p", "peng"}, {"pem", "", "peng"},
		{"di", "", "di"}, {"ter", "", "ter"}, {"ke", "", "ke"},
	}, func(rule [3]string) bool { return w.dropPrefix(rule[0], rule[1], rule[2]) })
}

func (w *indonesianWord) dropSnowballSecondPrefix() bool {
	if w.respelled {
		return false
	}
	if w.dropPrefix("belajar", "ajar", "ber") || w.dropPrefix("pelajar", "ajar", "") || w.dropPrefix("ber", "", "ber") {
		return true
	}
	if rest, found := strings.CutPrefix(w.text, "be"); found {
		next, size := utf8.DecodeRuneInString(rest)
		return !strings.ContainsRune("aeiou", next) && strings.HasPrefix(rest[size:], "er") && w.dropPrefix("be", "", "ber")
	}
	return w.dropPrefix("per", "", "pe") || w.dropPrefix("pe", "", "pe")
}

func (w *indonesianWord) dropDerivation() bool {
	without := func(families ...string) bool {
		return !slices.ContainsFunc(w.lost, func(family string) bool { return slices.Contains(families, family) })
	}
	return without("ke", "peng", "pe") && w.dropSuffix("kan") || without("di", "meng", "ter") && w.dropSuffix("an") ||
		without("ber", "ke", "peng") && !strings.HasSuffix(w.text, "si") && w.dropSuffix("i")
}
