package analysis

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
)

// scanUnicode measures the token at the start of text. If none starts there,
// it returns the size of one character.
//
// Like Lucene's scanner it sees only the longest token's code units ahead, so a
// long word ends at the last place within them where a word may end.
func scanUnicode(text string, longest int) (size int, isWord bool) {
	maxBytes := 3*longest + utf8.UTFMax
	token := matchToken(text[:min(len(text), maxBytes)])
	if len(token) > longest {
		token = matchToken(visiblePart(text, longest))
	}
	if token == "" {
		_, size = utf8.DecodeRuneInString(text)
		return size, false
	}
	return len(token), true
}

func visiblePart(text string, longest int) string {
	units := 0
	for i, r := range text {
		units += utf16.RuneLen(r)
		if units > longest {
			return text[:i]
		}
	}
	return text
}

// matchToken returns the longest token that starts text, if any does.
func matchToken(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case first == 0xFF9E || first == 0xFF9F: // letters, but only as marks on another
		return ""
	case isSoutheastAsian(first):
		// These scripts put no spaces between words. Lucene keeps a run whole.
		rest := strings.TrimLeftFunc(text, func(r rune) bool { return isSoutheastAsian(r) || isExtender(r) })
		return text[:len(text)-len(rest)]
	case isWordCharacter(first), unicode.Is(pictographs, first):
		return firstSegment(text)
	case unicode.Is(unicode.Pc, first), first == '\u202F':
		return firstSegmentWith(text, size, isWordCharacter)
	case isRegionalIndicator(first):
		return firstSegmentWith(text, size, isRegionalIndicator)
	case first == '#', first == '*':
		return firstSegmentWith(text, size, func(r rune) bool { return r == '\u20E3' })
	}
	return ""
}

// typeOfWord names a token by its script. A mixed one is Alphanumeric.
func typeOfWord(word string) Type {
	first, _ := utf8.DecodeRuneInString(word)
	all := func(is func(rune) bool) bool {
		return !strings.ContainsFunc(word, func(r rune) bool { return !is(r) && !isExtender(r) })
	}
	switch {
	case first < 0x0E00 && unicode.IsLetter(first):
		return Alphanumeric
	case unicode.Is(unicode.Han, first):
		return Ideographic
	case unicode.Is(unicode.Hiragana, first):
		return Hiragana
	case isSoutheastAsian(first):
		return SoutheastAsian
	case all(isKatakana):
		return Katakana
	case all(func(r rune) bool { return unicode.Is(unicode.Hangul, r) }):
		return Hangul
	case unicode.Is(pictographs, first), isRegionalIndicator(first), strings.HasSuffix(word, "\u20E3"):
		return Emoji
	case all(func(r rune) bool { return unicode.IsDigit(r) || !isWordCharacter(r) }):
		return Number
	}
	return Alphanumeric
}

// isKatakana takes in the marks of length and repetition.
func isKatakana(r rune) bool {
	return unicode.Is(unicode.Katakana, r) || r == 0x30FC || r == 0xFF70 || r == 0xFF9E || r == 0xFF9F || 0x3031 <= r && r <= 0x3035
}

func firstSegment(text string) string {
	segments := words.FromString(text)
	segments.Next()
	return segments.Value()
}

// firstSegmentWith returns the first segment if, after its first skip bytes, it
// holds a character that makes it a token.
func firstSegmentWith(text string, skip int, needed func(rune) bool) string {
	if segment := firstSegment(text); strings.ContainsFunc(segment[skip:], needed) {
		return segment
	}
	return ""
}

func isWordCharacter(r rune) bool {
	return unicode.IsLetter(r) || unicode.In(r, unicode.Nd, unicode.Nl, unicode.Han, unicode.Katakana, unicode.Hiragana, letterlike)
}

func isExtender(r rune) bool { return unicode.IsMark(r) || unicode.Is(unicode.Cf, r) && r != '\u200B' }

func isRegionalIndicator(r rune) bool { return 0x1F1E6 <= r && r <= 0x1F1FF }

func isSoutheastAsian(r rune) bool {
	return r >= 0x0E00 && (r < 0x2000 || r >= 0xA9E0) && (unicode.IsLetter(r) || unicode.IsMark(r)) &&
		unicode.In(r, unicode.Thai, unicode.Lao, unicode.Myanmar, unicode.Khmer,
			unicode.Tai_Le, unicode.New_Tai_Lue, unicode.Tai_Tham, unicode.Tai_Viet, unicode.Ahom)
}

// letterlike holds the symbols that UAX #29 counts as letters, digits or katakana.
var letterlike = rangeTable(
	0x2C2, 0x2C5, 0x2D2, 0x2D7, 0x2DE, 0x2DF, 0x2ED, 0x2ED, 0x2EF, 0x2FF, 0x55B, 0x55C, 0x55E, 0x55E,
	0x5F3, 0x5F3, 0x66B, 0x66B, 0x24B6, 0x24E9, 0x309B, 0x309C, 0x30A0, 0x30A0, 0xA720, 0xA721,
	0xA789, 0xA78A, 0xAB5B, 0xAB5B, 0x1F130, 0x1F149, 0x1F150, 0x1F169, 0x1F170, 0x1F189,
)

// pictographs holds Unicode's Extended_Pictographic property and the skin tones.
var pictographs = rangeTable(
	0xA9, 0xA9, 0xAE, 0xAE, 0x203C, 0x203C, 0x2049, 0x2049, 0x2122, 0x2122, 0x2139, 0x2139, 0x2194, 0x2199,
	0x21A9, 0x21AA, 0x231A, 0x231B, 0x2328, 0x2328, 0x2388, 0x2388, 0x23CF, 0x23CF, 0x23E9, 0x23F3,
	0x23F8, 0x23FA, 0x24C2, 0x24C2, 0x25AA, 0x25AB, 0x25B6, 0x25B6, 0x25C0, 0x25C0, 0x25FB, 0x25FE,
	0x2600, 0x2605, 0x2607, 0x2612, 0x2614, 0x2685, 0x2690, 0x2705, 0x2708, 0x2712, 0x2714, 0x2714,
	0x2716, 0x2716, 0x271D, 0x271D, 0x2721, 0x2721, 0x2728, 0x2728, 0x2733, 0x2734, 0x2744, 0x2744,
	0x2747, 0x2747, 0x274C, 0x274C, 0x274E, 0x274E, 0x2753, 0x2755, 0x2757, 0x2757, 0x2763, 0x2767,
	0x2795, 0x2797, 0x27A1, 0x27A1, 0x27B0, 0x27B0, 0x27BF, 0x27BF, 0x2934, 0x2935, 0x2B05, 0x2B07,
	0x2B1B, 0x2B1C, 0x2B50, 0x2B50, 0x2B55, 0x2B55, 0x3030, 0x3030, 0x303D, 0x303D, 0x3297, 0x3297,
	0x3299, 0x3299, 0x1F000, 0x1F0FF, 0x1F10D, 0x1F10F, 0x1F12F, 0x1F12F, 0x1F16C, 0x1F171,
	0x1F17E, 0x1F17F, 0x1F18E, 0x1F18E, 0x1F191, 0x1F19A, 0x1F1AD, 0x1F1E5, 0x1F201, 0x1F20F,
	0x1F21A, 0x1F21A, 0x1F22F, 0x1F22F, 0x1F232, 0x1F23A, 0x1F23C, 0x1F23F, 0x1F249, 0x1F53D,
	0x1F546, 0x1F64F, 0x1F680, 0x1F6FF, 0x1F774, 0x1F77F, 0x1F7D5, 0x1F7FF, 0x1F80C, 0x1F80F,
	0x1F848, 0x1F84F, 0x1F85A, 0x1F85F, 0x1F888, 0x1F88F, 0x1F8AE, 0x1F8FF, 0x1F90C, 0x1F93A,
	0x1F93C, 0x1F945, 0x1F947, 0x1FFFD,
)

// rangeTable takes the first and last character of each range, in order.
func rangeTable(bounds ...uint32) *unicode.RangeTable {
	table := new(unicode.RangeTable)
	for i := 0; i < len(bounds); i += 2 {
		table.R32 = append(table.R32, unicode.Range32{Lo: bounds[i], Hi: bounds[i+1], Stride: 1})
	}
	return table
}
