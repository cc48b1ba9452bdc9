package icu

import (
	"unicode"
	"unicode/utf8"

	"github.com/taut-search/taut/engine/analysis"
)

// longestRun bounds the bytes that are cut at once, and so the length of a token. ICU's tokenizer has a like buffer.
const longestRun = 3 * 4096

// japanese stands for the three scripts that are cut together.
var japanese = new(unicode.RangeTable)

// scriptOf returns nil for a character that several scripts share. It tries the likeliest first.
func scriptOf(r rune, likely *unicode.RangeTable) *unicode.RangeTable {
	switch {
	case r < utf8.RuneSelf && unicode.IsLetter(r):
		return unicode.Latin
	case r < utf8.RuneSelf:
		return nil
	case 0x4E00 <= r && r <= 0x9FFF, 0x3041 <= r && r <= 0x3096: // the common ideographs and hiragana, without a search of tables
		return japanese
	case 0x0E01 <= r && r <= 0x0E30: // and the common letters of Thai
		return unicode.Thai
	case r >= 0x2E80 && (isKatakana(r) || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)):
		return japanese
	case !unicode.IsLetter(r):
		return nil
	case likely != nil && unicode.Is(likely, r):
		return likely
	}
	for _, script := range commonScripts {
		if unicode.Is(script, r) {
			return script
		}
	}
	return nil
}

// commonScripts are those at whose borders a word ends.
var commonScripts = []*unicode.RangeTable{
	unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Arabic, unicode.Hebrew, unicode.Hangul, unicode.Thai, unicode.Lao,
	unicode.Khmer, unicode.Myanmar, unicode.Devanagari, unicode.Bengali, unicode.Tamil, unicode.Telugu, unicode.Gujarati, unicode.Gurmukhi,
	unicode.Kannada, unicode.Malayalam, unicode.Sinhala, unicode.Armenian, unicode.Georgian, unicode.Ethiopic, unicode.Tibetan,
}

func needsDictionary(script *unicode.RangeTable) bool {
	return script == japanese || script == unicode.Thai || script == unicode.Lao || script == unicode.Khmer || script == unicode.Myanmar
}

// Tokenizer cuts a text where its script changes. It finds the words of Chinese, Japanese, Thai, Lao, Khmer
// and Burmese by dictionary, and all others as the standard tokenizer does.
func Tokenizer(text string, out *analysis.Tokens) {
	start := 0
	var current *unicode.RangeTable
	for i, r := range text {
		script := scriptOf(r, current)
		ends := script != current && script != nil
		if needsDictionary(current) {
			ends = script != current && (current == japanese || !isMark(r)) || i-start >= longestRun
		}
		if ends && (current != nil || needsDictionary(script)) {
			addRun(text[:i], start, current, out)
			start = i
		}
		if ends {
			current = script
		}
	}
	addRun(text, start, current, out)
}

func addRun(text string, start int, script *unicode.RangeTable, out *analysis.Tokens) {
	if !needsDictionary(script) {
		analysis.AddWords(text, start, out)
		return
	}
	c := cutters.Get().(*cutter)
	defer cutters.Put(c)
	cut, kind := (*cutter).cutSoutheastAsian, analysis.Alphanumeric
	if script == japanese {
		cut, kind = (*cutter).cutCJK, analysis.Ideographic
	}
	from := start
	for _, end := range cut(c, text[start:]) {
		out.Add(from, start+end, kind)
		from = start + end
	}
}

// ThaiTokenizer is Tokenizer with plain types, and without emoji.
func ThaiTokenizer(text string, out *analysis.Tokens) {
	Tokenizer(text, out)
	words := out.List[:0]
	for _, token := range out.List {
		if token.Type != analysis.Emoji {
			token.Type, token.Position = analysis.Word, uint32(len(words))
			words = append(words, token)
		}
	}
	out.List = words
}
