// Package phonetic gives words codes for their sound, so that Smith and Smyth get the same.
//
// The codes are those of Apache Commons Codec, which Elasticsearch uses. An encoder returns "" for a
// word that it has no code for.
package phonetic

import (
	"slices"
	"strings"
	"unicode"
)

// word is upper-case text, with a position in it.
type word struct {
	letters []rune
	at      int
}

func upper(text string) []rune { return []rune(strings.ToUpper(strings.ReplaceAll(text, "ß", "SS"))) }

// onlyLetters returns a text's letters in upper case.
func onlyLetters(text string) []rune {
	return slices.DeleteFunc(upper(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

// letter returns the one at a distance from the position, or 0 outside the word.
func (w *word) letter(offset int) rune {
	if i := w.at + offset; i >= 0 && i < len(w.letters) {
		return w.letters[i]
	}
	return 0
}

// is reports whether the letter at a distance from the position is one of some.
func (w *word) is(offset int, letters string) bool {
	return strings.ContainsRune(letters, w.letter(offset))
}

// has reports whether one of some texts, which are in ASCII, starts at a distance from the position.
func (w *word) has(offset int, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool {
		for i, r := range text {
			if w.letter(offset+i) != r {
				return false
			}
		}
		return true
	})
}

func (w *word) startsWith(texts ...string) bool { return w.has(-w.at, texts...) }

// endsAt reports whether the letter at a distance from the position is the last.
func (w *word) endsAt(offset int) bool { return w.at+offset == len(w.letters)-1 }
