package lang

import (
	"slices"
	"strings"
)

// indonesian is Tala's stemmer. It never leaves fewer than two syllables.
func indonesian(word string) string {
	w := indonesianWord{text: word, syllables: countOf("aeiou", word)}
	w.dropSuffix("kah lah pun")
	w.dropSuffix("ku mu nya")
	if !w.dropFirstPrefix() {
		w.dropSecondPrefix()
		w.dropDerivation()
	} else if w.dropDerivation() {
		w.dropSecondPrefix()
	}
	return w.text
}

type indonesianWord struct {
	text      string
	syllables int
	lost      []string // the families of its prefixes, which rule out some suffixes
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

func (w *indonesianWord) dropDerivation() bool {
	without := func(families ...string) bool {
		return !slices.ContainsFunc(w.lost, func(family string) bool { return slices.Contains(families, family) })
	}
	return without("ke", "peng", "pe") && w.dropSuffix("kan") || without("di", "meng", "ter") && w.dropSuffix("an") ||
		without("ber", "ke", "peng") && !strings.HasSuffix(w.text, "si") && w.dropSuffix("i")
}
