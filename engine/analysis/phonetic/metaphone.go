package phonetic

import "strings"

const (
	vowels      = "AEIOU"
	frontVowels = "EIY"
)

// Metaphone is Lawrence Philips's first code for English, of at most four letters.
func Metaphone(text string) string {
	const length = 4
	w := word{letters: upper(text)}
	switch {
	case len(w.letters) == 1:
		return string(w.letters)
	case w.has(0, "KN", "GN", "PN", "AE", "WR"):
		w.letters = w.letters[1:]
	case w.has(0, "WH"):
		w.letters = w.letters[1:]
		w.letters[0] = 'W'
	case w.is(0, "X"):
		w.letters[0] = 'S'
	}
	var code strings.Builder
	for ; w.at < len(w.letters) && code.Len() < length; w.at++ {
		if w.is(0, "C") || w.letter(-1) != w.letter(0) {
			code.WriteString(w.metaphoneSound())
		}
	}
	return code.String()[:min(code.Len(), length)]
}

// metaphoneSound returns the sound of the current letter.
func (w *word) metaphoneSound() string {
	switch letter := w.letter(0); letter {
	case 'A', 'E', 'I', 'O', 'U':
		return soundIf(w.at == 0, string(letter))
	case 'B':
		return soundIf(!w.is(-1, "M") || !w.endsAt(0), "B")
	case 'C':
		return w.metaphoneC()
	case 'D':
		if w.is(1, "G") && w.is(2, frontVowels) {
			w.at += 2
			return "J"
		}
		return "T"
	case 'G':
		return w.metaphoneG()
	case 'H':
		return soundIf(!w.is(-1, "CSPTG") && w.is(1, vowels), "H")
	case 'F', 'J', 'L', 'M', 'N', 'R':
		return string(letter)
	case 'K':
		return soundIf(!w.is(-1, "C"), "K")
	case 'P':
		return choose(w.is(1, "H"), "F", "P")
	case 'S':
		return choose(w.has(0, "SH", "SIO", "SIA"), "X", "S")
	case 'T':
		return w.metaphoneT()
	case 'W', 'Y':
		return soundIf(w.is(1, vowels), string(letter))
	case 'Q':
		return "K"
	case 'V':
		return "F"
	case 'X':
		return "KS"
	case 'Z':
		return "S"
	}
	return ""
}

func (w *word) metaphoneC() string {
	switch {
	case w.is(-1, "S") && w.is(1, frontVowels):
		return ""
	case w.has(0, "CIA"):
		return "X"
	case w.is(1, frontVowels):
		return "S"
	case w.is(1, "H") && !w.is(-1, "S"):
		return choose(w.at == 0 && w.is(2, vowels), "K", "X")
	}
	return "K"
}

func (w *word) metaphoneG() string {
	switch {
	case w.is(1, "H") && !w.is(2, vowels), w.at > 0 && w.is(1, "N"):
		return ""
	case w.is(1, frontVowels):
		return "J"
	}
	return "K"
}

func (w *word) metaphoneT() string {
	switch {
	case w.has(0, "TIA", "TIO"):
		return "X"
	case w.has(0, "TCH"):
		return ""
	}
	return choose(w.is(1, "H"), "0", "T")
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func soundIf(condition bool, sound string) string { return choose(condition, sound, "") }
