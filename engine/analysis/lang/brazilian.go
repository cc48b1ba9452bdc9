package lang

import (
	"strings"
	"unicode"
)

var withoutPortugueseMarks = replacing("áâãéêíóôõúüçñ", "aaaeeiooouucn")

// The suffixes of Lucene's Brazilian stemmer, a variant of Snowball's Portuguese
// one, longest first. Those of nouns start with the region that must hold them.
const (
	brazilianNouns = "2uciones>u 2imentos 2amentos 2adores 2adoras 2encias>ente 1amente 2idades 2acoes 2imento 2amento 2adora " +
		"2ismos 2istas " +
		"2logia>log 2ucion>u 2encia>ente 2mente 2idade 2acao 2ezas 2icos 2icas 2ismo 2avel 2ivel 2ista 2osos 2osas 2ador 2ivas 2ivos " +
		"2eza 2ico 2ica 2oso 2osa 2iva 2ivo"
	brazilianVerbs = "issemos essemos assemos ariamos eriamos iriamos iremos eremos aremos avamos iramos eramos aramos asseis " +
		"esseis isseis " +
		"arieis erieis irieis irmos iamos armos ermos areis ereis ireis asses esses isses astes assem essem issem ardes erdes " +
		"irdes ariam eriam " +
		"iriam arias erias irias estes istes aveis aria eria iria asse esse isse aste este iste arei erei irei aram eram iram avam " +
		"arem erem irem " +
		"ando endo indo arao erao irao adas idas aras eras iras avas ares eres ires ados idos amos emos imos ieis ada ida ara " +
		"era iam ado ido " +
		"ias ais eis ear ia ei am em ar er ir as es is eu iu ou"
)

func isVowel(c byte) bool { return strings.IndexByte("aeiou", c) >= 0 }

// afterSyllable returns what follows the first consonant after a vowel.
func afterSyllable(word string) string {
	for i := 1; i < len(word)-1; i++ {
		if isVowel(word[i-1]) && !isVowel(word[i]) {
			return word[i+1:]
		}
	}
	return ""
}

// verbRegion is Snowball's RV.
func verbRegion(word string) string {
	if !isVowel(word[1]) || isVowel(word[0]) {
		for i := 2; i < len(word)-1; i++ {
			if isVowel(word[i]) != isVowel(word[1]) {
				return word[i+1:]
			}
		}
	}
	return word[3:]
}

func brazilian(original string) string {
	word := strings.Map(withoutPortugueseMarks, strings.ToLower(original))
	if size := length(word); size <= 2 || size >= 30 {
		return original
	}
	if strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return word
	}
	rv := verbRegion(word)
	inRV := func(suffix string) bool { return strings.HasSuffix(rv, suffix) }
	stem, changed := brazilianNoun(word, rv)
	if ending, found := keeping(0, rv, brazilianVerbs); !changed && found {
		stem, changed = word[:len(word)-len(rv)]+ending, true
	}
	changed = changed || inRV("ira") // Lucene counts it as removed, and leaves it
	if changed && inRV("ci") {
		stem = strings.TrimSuffix(stem, "i")
	} else if ending, found := keeping(0, rv, "os a i o"); !changed && found {
		stem = word[:len(word)-len(rv)] + ending
	}
	switch {
	case inRV("gue"):
		return strings.TrimSuffix(strings.TrimSuffix(stem, "e"), "u")
	case inRV("cie"):
		return strings.TrimSuffix(strings.TrimSuffix(stem, "e"), "i")
	case inRV("e"):
		return strings.TrimSuffix(stem, "e")
	}
	return stem
}

func brazilianNoun(word, rv string) (string, bool) {
	r1 := afterSyllable(word)
	regions := [...]string{'1': r1, '2': afterSyllable(r1)}
	for rule := range strings.SplitSeq(brazilianNouns, " ") {
		if suffix, with, _ := strings.Cut(rule[1:], ">"); strings.HasSuffix(regions[rule[0]], suffix) {
			return strings.TrimSuffix(word, suffix) + with, true
		}
	}
	if _, found := keeping(0, rv, "iras ira"); found {
		if stem, found := strip(word, endings{0, "eiras>eir eira>eir"}); found {
			return stem, true
		}
	}
	return word, false
}
