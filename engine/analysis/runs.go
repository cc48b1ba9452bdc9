package analysis

import (
	"unicode"
	"unicode/utf16"
)

// KeywordTokenizer keeps the whole text as one token.
func KeywordTokenizer(text string, out *Tokens) { out.add(0, len(text), Word) }

// LetterTokenizer finds runs of letters.
func LetterTokenizer(text string, out *Tokens) { addRuns(text, unicode.IsLetter, MaxTokenLength, out) }

// WhitespaceTokenizer splits at white space.
func WhitespaceTokenizer(text string, out *Tokens) { addRuns(text, IsNotSpace, MaxTokenLength, out) }

// RunsOf finds runs of some characters, and cuts those that are too long.
func RunsOf(inToken func(rune) bool, longest int) Tokenizer {
	return func(text string, out *Tokens) { addRuns(text, inToken, longest, out) }
}

// IsNotSpace is the opposite of IsSpace.
func IsNotSpace(r rune) bool { return !IsSpace(r) }

// IsSpace is Java's Character.isWhitespace, which leaves out no-break spaces.
func IsSpace(r rune) bool {
	switch r {
	case 0x85, 0xA0, 0x2007, 0x202F:
		return false
	}
	return unicode.IsSpace(r) || 0x1C <= r && r <= 0x1F
}

func addRuns(text string, inToken func(rune) bool, longest int, out *Tokens) {
	start, length := 0, 0
	for i, r := range text {
		inside := inToken(r)
		if length >= longest || length > 0 && !inside {
			out.add(start, i, Word)
			length = 0
		}
		if inside {
			if length == 0 {
				start = i
			}
			length += utf16.RuneLen(r)
		}
	}
	if length > 0 {
		out.add(start, len(text), Word)
	}
}
