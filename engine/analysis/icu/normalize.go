package icu

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/taut-search/taut/engine/analysis"
)

// Form changes a text into a normal form.
type Form func(text string) string

// Forms holds the normal forms by ICU's names: each composed, and then decomposed.
var Forms = map[string][2]Form{
	"nfc": {norm.NFC.String, norm.NFD.String}, "nfkc": {norm.NFKC.String, norm.NFKD.String},
	"nfkc_cf": {FoldCase, func(text string) string { return norm.NFD.String(FoldCase(text)) }},
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// visible drops Unicode's default ignorable characters.
func visible(r rune) rune {
	isFormat := unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Prepended_Concatenation_Mark, r) &&
		(r < 0xFFF9 || r > 0xFFFB) && (r < 0x13430 || r > 0x1343F)
	if isFormat || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
		return -1
	}
	return r
}

var caseFolder = cases.Fold() // it has no state

// cherokeeCapitals mends the library, which swaps the cases of the one script that folds to capitals.
func cherokeeCapitals(r rune) rune {
	if unicode.Is(unicode.Cherokee, r) {
		return unicode.ToUpper(r)
	}
	return r
}

// FoldCase is Unicode's NFKC_Casefold.
func FoldCase(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	text = caseFolder.String(norm.NFKD.String(strings.Map(visible, text)))
	return norm.NFKC.String(strings.Map(cherokeeCapitals, text))
}

// packedFoldings has a line for each character that Lucene's folding (utr30.nrm) treats otherwise than
// FoldCase: its code, and then the codes of what it becomes.
//
//go:embed foldings.txt
var packedFoldings string

var foldings = sync.OnceValue(func() map[rune]string {
	table := map[rune]string{}
	for line := range strings.Lines(packedFoldings) {
		var characters []rune
		for digits := range strings.FieldsSeq(line) {
			code, _ := strconv.ParseUint(digits, 16, 21) // the tests read the table
			characters = append(characters, rune(code))
		}
		table[characters[0]] = string(characters[1:])
	}
	return table
})

// Fold is FoldCase, and also removes accents and evens out digits, dashes and the like (UTR #30).
func Fold(text string) string {
	if isASCII(text) && !strings.ContainsAny(text, "^`") {
		return strings.ToLower(text)
	}
	var folded strings.Builder
	for _, r := range text {
		if replacement, found := foldings()[r]; found {
			folded.WriteString(replacement)
		} else {
			folded.WriteRune(r)
		}
	}
	return FoldCase(folded.String())
}

// Only returns a form that leaves other characters than some as they are.
func (f Form) Only(applies func(rune) bool) Form {
	return func(text string) string {
		var result strings.Builder
		for text != "" {
			rest := strings.TrimLeftFunc(text, applies)
			result.WriteString(f(text[:len(text)-len(rest)]))
			text = strings.TrimLeftFunc(rest, func(r rune) bool { return !applies(r) })
			result.WriteString(rest[:len(rest)-len(text)])
		}
		return result.String()
	}
}

// Term is an analysis.Mapper.
func (f Form) Term(dst, term []byte) []byte { return append(dst, f(string(term))...) }

// Text is an analysis.CharFilter. It changes a letter and its marks at a time, to keep the offsets close.
func (f Form) Text(text string, out *analysis.Rewrite) {
	for from := 0; from < len(text); {
		to := from + norm.NFKC.NextBoundaryInString(text[from:], true)
		if normal := f(text[from:to]); normal != text[from:to] {
			out.Replace(from, to, normal)
		}
		from = to
	}
}
