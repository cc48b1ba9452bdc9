package automaton

import "unicode/utf8"

// MaxEdits is the largest distance that a Levenshtein machine can allow.
const MaxEdits = 2

// Levenshtein accepts the terms within a few edits of a word. It runs the
// nondeterministic machine bit-parallel, so there is nothing to build.
type Levenshtein struct {
	word           []rune
	edits          int
	prefix         int // characters that must match exactly
	transpositions bool
	places         [utf8.RuneSelf]uint64 // of each character in a short word, from bit MaxEdits up
}

// NewLevenshtein allows insertions, deletions, substitutions and, if asked,
// swaps of neighbours, after the first prefix characters.
func NewLevenshtein(word string, edits, prefix int, transpositions bool) *Levenshtein {
	runes := []rune(word)
	l := &Levenshtein{word: runes, edits: min(edits, MaxEdits), prefix: min(prefix, len(runes)), transpositions: transpositions}
	for i, r := range runes {
		if r < utf8.RuneSelf {
			l.places[r] |= 1 << (i + MaxEdits)
		}
	}
	return l
}

// A State packs the characters read, above a byte for each number of edits spent,
// and two more for swaps half done. Bit b of a byte stands for having matched the
// word up to read+b-MaxEdits.
const (
	swapShift = 16 // plus 8 for each edit
	readShift = 40
	aligned   = 1 << MaxEdits
	eachEdit  = 0x010101 // repeats a byte
	window    = 1<<(2*MaxEdits+1) - 1
	shortWord = 64 - MaxEdits
)

func (l *Levenshtein) Start() State { return l.pack(0, aligned, 0) }

// pack adds what deletions reach, and drops what lies past the word's end.
func (l *Levenshtein) pack(read int, reached, swaps State) State {
	last := len(l.word) - read + MaxEdits
	if last < 0 {
		return Dead
	}
	if read >= l.prefix {
		reached |= reached & window << 9
		reached |= reached & (window << 8) << 9
	}
	inWord := State(1)<<(min(last, 2*MaxEdits)+1) - 1
	if s := (reached&(inWord*eachEdit))&l.allowed() | swaps; s != 0 {
		return s | State(read)<<readShift
	}
	return Dead
}

// allowed masks the bytes of the edits that may be spent.
func (l *Levenshtein) allowed() State { return 1<<(8*l.edits+8) - 1 }

// same returns where in the window the word has a character.
func (l *Levenshtein) same(read int, r rune) (same State) {
	if r < utf8.RuneSelf && len(l.word) <= shortWord {
		return State(l.places[r]>>read) & window
	}
	for at := max(0, read-MaxEdits); at < min(len(l.word), read+MaxEdits+1); at++ {
		if l.word[at] == r {
			same |= 1 << (at - read + MaxEdits)
		}
	}
	return same
}

// Step moves the bytes of all numbers of edits at once.
func (l *Levenshtein) Step(s State, r rune) State {
	read := int(s >> readShift)
	same := l.same(read, r) * eachEdit
	reached, swaps := s&same, State(0)
	if read >= l.prefix {
		cheaper, swapping := s<<8&l.allowed(), s>>swapShift&0xFFFF00
		reached |= cheaper | cheaper>>1 | swapping&(same<<1)
		if l.transpositions {
			swaps = cheaper & (same >> 1) << swapShift
		}
	}
	return l.pack(read+1, reached, swaps)
}

func (l *Levenshtein) Accepts(s State) bool { return l.Distance(s) >= 0 }

// Distance returns the edits between the word and the term that led to s, or -1.
func (l *Levenshtein) Distance(s State) int {
	if end := len(l.word) - int(s>>readShift) + MaxEdits; end <= 2*MaxEdits {
		for e := range l.edits + 1 {
			if s>>(8*e+end)&1 != 0 {
				return e
			}
		}
	}
	return -1
}

func (l *Levenshtein) Next(s State, r rune) (next rune, ok bool) {
	read := int(s >> readShift)
	if editsLeft := s&(1<<(8*l.edits)-1) != 0; editsLeft && read >= l.prefix {
		return r, true
	}
	for _, c := range l.word[min(len(l.word), max(0, read-MaxEdits)):min(len(l.word), read+MaxEdits+1)] {
		if c >= r && (!ok || c < next) && l.Step(s, c) != Dead {
			next, ok = c, true
		}
	}
	return next, ok
}
