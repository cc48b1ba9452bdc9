package lang

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// The stemmers here have their suffixes in files of rules. See rule.

var armenian = byRules("armenian", longestOnly, func(w *stemming) {
	const vowels = "աէիօւեոը"
	w.markRegions(0, vowels)
	w.applyAll(w.past(0, vowels, true), "ending", "verb", "adjective", "noun")
})

var basque = byRules("basque", longestOnly, func(w *stemming) {
	const vowels = "aeiou"
	w.markRegions(0, vowels)
	_, first := utf8.DecodeRuneInString(w.word)
	_, second := utf8.DecodeRuneInString(w.word[first:])
	switch two := first + second; {
	case second == 0 || !strings.Contains(vowels, w.word[first:two]):
		w.rv = w.past(two, vowels, true)
	case strings.Contains(vowels, w.word[:first]):
		w.rv = w.past(two, vowels, false)
	default:
		w.rv = w.past(two, "", false)
	}
	// What a rule puts in is not looked at again.
	var kept string
	for _, name := range w.order {
		for again := true; again; again = name != "adjective" {
			stem, replacement, found := w.cut(name, 0)
			if !found {
				break
			}
			w.word, kept = stem, replacement+kept
		}
	}
	w.word += kept
})

var plainCatalan = replacing("áàéèíìïóòúü·", "aaeeiiioouu.")

var catalan = byRules("catalan", longestOnly, func(w *stemming) {
	w.markRegions(0, "aeiouáàéèíïóòúü")
	w.apply("pronoun")
	if !w.apply("standard") {
		w.apply("verb")
	}
	w.apply("residual")
	w.word = strings.Map(plainCatalan, w.word)
})

var estonian = byRules("estonian", longestOnly, func(w *stemming) {
	const vowels = "aeiouõäöü"
	if w.apply("irregular") {
		return
	}
	w.markRegions(0, vowels)
	w.applyFrom(w.r1, "emphasis")
	if !w.applyFrom(w.r1, "verb") {
		w.applyAll(w.r1, "special", "case", "plural", "degree", "i-plural", "participle")
	}
	last, size := utf8.DecodeLastRuneInString(w.word)
	if at := len(w.word) - size; strings.ContainsRune(vowels, last) && at >= w.r1 {
		w.word = stripped(w.word[:at], endings{0, "kk>k pp>p tt>t"}) + w.word[at:]
	}
})

var lithuanian = byRules("lithuanian", longestOnly, func(w *stemming) {
	start := 0
	if strings.HasPrefix(w.word, "a") && length(w.word) > 6 { // a prefix
		start = 1
	}
	w.markRegions(start, "aeiyouąęįųėū")
	w.apply("conflict")
	w.applyFrom(w.r1, "ending")
	w.apply("harden")
	for again := true; again; {
		again = w.applyFrom(w.r1, "suffix")
	}
	w.apply("harden")
	w.word = stripped(w.word, endings{0, "gd>g"})
})

var (
	serbianDigraphs = strings.NewReplacer("љ", "lj", "њ", "nj", "џ", "dž")
	serbianLatin    = replacing("абвгдђежзијклмнопрстћуфхцчш", "abvgdđežzijklmnoprstćufhcčš")
)

// ekavian replaces a spelling of the old vowel yat between consonants by e.
func ekavian(word, yat string) string {
	const consonants = "bvgdzjklmnprstfhcčćžšđ"
	for at := 0; ; at++ {
		i := strings.Index(word[at:], yat)
		if i < 0 {
			return word
		}
		at += i
		before, _ := utf8.DecodeLastRuneInString(word[:at])
		after, _ := utf8.DecodeRuneInString(word[at+len(yat):])
		if strings.ContainsRune(consonants, before) && strings.ContainsRune(consonants, after) {
			word = word[:at] + "e" + word[at+len(yat):]
		}
	}
}

var serbian = byRules("serbian", longestOnly, func(w *stemming) {
	const vowels = "aeiou"
	w.word = strings.Map(serbianLatin, serbianDigraphs.Replace(w.word))
	w.word = strings.ReplaceAll(ekavian(ekavian(w.word, "ije"), "je"), "dj", "đ")
	w.hasDiacritics = strings.ContainsAny(w.word, "čćžšđ")
	w.r1 = w.past(0, vowels, true)
	if w.r1 < 2 {
		w.r1 = w.past(w.r1, vowels, false)
	}
	afterR := w.past(0, "r", true) // which may be the vowel of a syllable
	if afterR < 2 {
		afterR = w.past(afterR, "r", false)
	}
	if afterR < w.r1 && length(w.word[afterR:w.r1]) > 1 {
		w.r1 = afterR
	}
	w.apply("respell")
	if !w.apply("suffix") {
		w.apply("ending")
	}
})

var greek = byRules("greek", triesShorter, func(w *stemming) {
	if length(w.word) < 4 {
		return
	}
	before := len(w.word)
	w.applyAll(0, w.order[:len(w.order)-2]...)
	if len(w.word) == before {
		w.apply("other")
	}
	w.apply("degree")
})

var plainGreek = replacing("ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩΪΫάέήίόύώΐΰϊϋΆΈΉΊΌΎΏς", "αβγδεζηθικλμνξοπρστυφχψωιυαεηιουωηυηυαεηιουωσ")

var snowballGreek = byRules("snowball_greek", triesShorter, func(w *stemming) {
	w.word = strings.Map(plainGreek, w.word)
	if length(w.word) < 3 {
		return
	}
	inflected := false // which a plural ending alone does not settle
	for _, name := range w.order[:len(w.order)-3] {
		if w.apply(name) && !strings.HasPrefix(name, "plural") {
			inflected = true
		}
	}
	w.apply("neuter")
	if !inflected {
		w.apply("other")
	}
	w.apply("degree")
})

var snowballHindi = byRules("snowball_hindi", triesShorter, func(w *stemming) { w.apply("suffix") })

var nepali = byRules("nepali", longestOnly, func(w *stemming) {
	w.apply("postposition")
	for again := true; again; {
		w.apply("sign")
		again = w.apply("ending")
	}
})

var lovins = byRules("lovins", triesShorter, func(w *stemming) { w.applyAll(0, w.order...) })

var plainHungarian = replacing("áëéíóőõöúűũûü", "aeeioooouuuuu")

var lightHungarian = byRules("light_hungarian", triesShorter, func(w *stemming) {
	w.word = strings.Map(plainHungarian, w.word)
	w.applyAll(0, w.order...)
})

var plainFinnish = replacing("äåö", "aao")

var lightFinnish = byRules("light_finnish", triesShorter, func(w *stemming) {
	if length(w.word) < 4 {
		return
	}
	w.word = strings.Map(plainFinnish, w.word)
	for again := true; again; {
		again = w.apply("clitic")
	}
	w.applyAll(0, w.order[1:]...)
	w.word = stripped(w.word, endings{4, "i"})
	if length(w.word) <= 4 {
		return
	}
	var previous rune
	w.word = strings.Map(func(r rune) rune {
		if r == previous && strings.ContainsRune("kpt", r) {
			return -1
		}
		previous = r
		return r
	}, w.word)
})

var spanishPlural = byRules("spanish_plural", triesShorter, func(w *stemming) {
	if length(w.word) < 4 {
		return
	}
	w.word = strings.Map(plainVowels, w.word)
	if !w.apply("whole") {
		w.apply("plural")
	}
})

func telugu(word string) string {
	return stripped(word, endings{5, "ళ్ళు డ్లు"}, endings{3, "డు ము వు లు ని ను చే కై లో ది కి సు వై పై"}, endings{2, "ి ీ ు ూ ె ే ొ ో ా"})
}

// dutchPatterns are compiled on first use.
var dutchPatterns = sync.OnceValue(func() (p struct{ syllable, short, unstressed, participle *regexp.Regexp }) {
	p.syllable = regexp.MustCompile(`^[^aeiouy]*(?:ij|[aeiouy])+`)
	p.short = regexp.MustCompile(`(?:^|[^aeiouy])([aoue])[^aeiouywx]$`)
	p.unstressed = regexp.MustCompile(`(?:[aiou]|[^aeiouy][aiou].)[^aeiouy]e.$`)
	p.participle = regexp.MustCompile(`[aeiouy][^aeiouy]`)
	return p
})

var dutchKP = byRules("dutch_kp", triesShorter, func(w *stemming) {
	// A y that is a consonant is written Y meanwhile.
	letters := []byte(w.word)
	for i, c := range letters {
		if c == 'y' && (i == 0 || strings.IndexByte("aeiouy", letters[i-1]) >= 0) {
			letters[i] = 'Y'
		}
	}
	hadY := string(letters) != w.word
	w.word = string(letters)
	w.markDutchRegions()
	changed := false
	for _, name := range w.order[:4] {
		if stem, replacement, found := w.cut(name, 0); found {
			replacement, lengthens := strings.CutSuffix(replacement, "+")
			w.word, changed = stem+replacement, true
			if lengthens {
				w.lengthenVowel()
			}
		}
	}
	if strings.HasPrefix(w.word, "ge") {
		w.dropGe(0)
	}
	if at := strings.Index(w.word[min(1, len(w.word)):], "ge"); at >= 0 && w.dropGe(at+1) {
		changed = true
	}
	if w.apply("cluster") || changed {
		w.apply("undouble")
	}
	if hadY {
		w.word = strings.ReplaceAll(w.word, "Y", "y")
	}
})

func (w *stemming) markDutchRegions() {
	pastSyllable := func(from int) int {
		if vowels := dutchPatterns().syllable.FindString(w.word[from:]); vowels != "" {
			return w.past(from+len(vowels), "", false)
		}
		return len(w.word)
	}
	w.r1 = pastSyllable(0)
	w.r2 = pastSyllable(w.r1)
}

// lengthenVowel doubles the vowel of a last syllable that was open before its ending went.
func (w *stemming) lengthenVowel() {
	if at := dutchPatterns().short.FindStringSubmatchIndex(w.word); at != nil && !dutchPatterns().unstressed.MatchString(w.word) {
		w.word = w.word[:at[3]] + w.word[at[2]:]
	}
}

// dropGe removes the ge- of a past participle, and then its ending.
func (w *stemming) dropGe(at int) bool {
	rest := w.word[at+len("ge"):]
	if length(rest) < 3 || !dutchPatterns().participle.MatchString(rest) {
		return false
	}
	w.word = w.word[:at] + rest
	w.markDutchRegions()
	w.apply("participle")
	return true
}
