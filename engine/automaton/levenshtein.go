package automaton

// MaxEdits is the largest distance that a Levenshtein machine can allow.
const MaxEdits = 2

// Levenshtein accepts the terms within a few edits of a word. It runs the
// nondeterministic machine bit-parallel, so there is nothing to build.
type Levenshtein struct {
	word           []rune
	edits          int
	prefix         int // characters that must match exactly
	transpositions bool
}

// NewLevenshtein allows insertions, deletions, substitutions and, if asked,
// swaps of neighbours, after the first prefix characters.
func NewLevenshtein(word string, edits, prefix int, transpositions bool) *Levenshtein {
	runes := []rune(word)
	return &Levenshtein{runes, min(edits, MaxEdits), min(prefix, len(runes)), transpositions}
}

// A State packs the characters read, above a byte for each number of edits spent,
// and two more for swaps half done. Bit b of a byte stands for having matched the
// word up to read+b-MaxEdits.
const (
	swapShift = 16 // plus 8 for each edit
	readShift = 40
	aligned   = 1 << MaxEdits
)

func (l *Levenshtein) Start() State { return l.pack(0, [MaxEdits + 1]uint8{aligned}, 0) }

// pack adds what deletions reach, and drops what lies past the word's end.
func (l *Levenshtein) pack(read int, reached [MaxEdits + 1]uint8, swaps State) State {
	last := len(l.word) - read + MaxEdits
	if last < 0 {
		return Dead
	}
	inWord, s := uint8(1)<<(min(last, 2*MaxEdits)+1)-1, swaps
	for e := range l.edits + 1 {
		if e > 0 && read >= l.prefix {
			reached[e] |= reached[e-1] << 1
		}
		s |= State(reached[e]&inWord) << (8 * e)
	}
	if s == 0 {
		return Dead
	}
	return s | State(read)<<readShift
}

func (l *Levenshtein) Step(s State, r rune) State {
	read := int(s >> readShift)
	var same uint8
	for at := max(0, read-MaxEdits); at < min(len(l.word), read+MaxEdits+1); at++ {
		if l.word[at] == r {
			same |= 1 << (at - read + MaxEdits)
		}
	}
	reached, swaps := [MaxEdits + 1]uint8{uint8(s) & same}, State(0)
	for e := 1; e <= l.edits && read >= l.prefix; e++ {
		cheaper, swapping := uint8(s>>(8*e-8)), uint8(s>>(swapShift+8*e))
		reached[e] = uint8(s>>(8*e))&same | cheaper | cheaper>>1 | swapping&(same<<1)
		if l.transpositions {
			swaps |= State(cheaper&(same>>1)) << (swapShift + 8*e)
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
