package highlight

import (
	"slices"
	"strings"
	"unicode"
)

// Fragments end where Java's BreakIterator says that words and sentences do. Its
// rules are older than Unicode's, so no library of those would cut alike.

// boundaries finds the breaks of a value lazily, from its start or from a place that is sure to be one.
type boundaries struct {
	within span
	next   func(from, end int) int
	// restart, if not nil, returns such a place in (from, offset], or else from.
	restart func(from, offset int) int
	found   []int // without gaps
}

func (t *text) words(within span) *boundaries {
	b := newBoundaries(within, t.wordEnd)
	b.restart = t.afterSpace
	return b
}

func (t *text) sentences(within span) *boundaries { return newBoundaries(within, t.sentenceEnd) }

func newBoundaries(within span, next func(from, end int) int) *boundaries {
	return &boundaries{within: within, next: next, found: append(make([]int, 0, 16), within.start)}
}

// afterSpace finds a visible ASCII character after a space, where every rule starts a word.
func (t *text) afterSpace(from, offset int) int {
	for ; offset > from; offset-- {
		if t.units[offset-1] == ' ' && t.units[offset] > ' ' && t.units[offset] < unicode.MaxASCII {
			return offset
		}
	}
	return from
}

// skipTo starts anew near an offset that is before the breaks found, or well beyond them.
func (b *boundaries) skipTo(offset int) {
	const near = 32
	offset = max(min(offset, b.within.end-1), b.within.start)
	if last := b.found[len(b.found)-1]; offset < b.found[0] {
		b.found = append(b.found[:0], b.restart(b.within.start, offset))
	} else if offset > last+near {
		if start := b.restart(last, offset); start > last {
			b.found = append(b.found[:0], start)
		}
	}
}

// search returns the place among the breaks of the first after an offset.
func (b *boundaries) search(offset int) int {
	if b.restart != nil {
		b.skipTo(offset)
	}
	for last := b.found[len(b.found)-1]; last <= offset && last < b.within.end; b.found = append(b.found, last) {
		last = b.next(last, b.within.end)
	}
	i, _ := slices.BinarySearch(b.found, offset+1)
	return i
}

// upTo returns the last break that is not after an offset.
func (b *boundaries) upTo(offset int) int {
	i := b.search(offset)
	return b.found[max(i-1, 0)]
}

// after returns the first break after an offset, or the end.
func (b *boundaries) after(offset int) int {
	i := b.search(offset)
	return b.found[min(i, len(b.found)-1)]
}

// scanner reads a part of a text, passing over the marks that belong to the character before them.
type scanner struct {
	*text
	at, end int
}

func (s *scanner) peek() rune {
	if s.at >= s.end {
		return -1
	}
	r, _ := s.runeAt(s.at)
	return r
}

func (s *scanner) step() {
	for first := true; s.at < s.end; first = false {
		r, size := s.runeAt(s.at)
		if !first && (r < 0x80 || !unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf)) {
			return
		}
		s.at += size
	}
}

func (s *scanner) one(is func(rune) bool) bool {
	if r := s.peek(); r < 0 || !is(r) {
		return false
	}
	s.step()
	return true
}

func (s *scanner) many(is func(rune) bool) (found bool) {
	for s.one(is) {
		found = true
	}
	return found
}

// joined reads runs of one class with single characters of another between them.
func (s *scanner) joined(is, between func(rune) bool) bool {
	if !s.many(is) {
		return false
	}
	for ahead := *s; ahead.one(between) && ahead.many(is); {
		*s = ahead
	}
	return true
}

func among(characters string, tables ...*unicode.RangeTable) func(rune) bool {
	return func(r rune) bool { return strings.ContainsRune(characters, r) || unicode.In(r, tables...) }
}

var (
	isDanda     = among("।॥")
	isBlank     = among("\t", unicode.Zs)
	joinsWord   = among("\u00ad‧\"'.", unicode.Pd, unicode.Pc)
	joinsNumber = among("\"',٫.")
	endsNumber  = among("%&¢٪‰‱")
	endsLine    = among("\n\f\u2028\u2029")

	isSpace    = among("\t\r\f\n\u2028", unicode.Zs)
	isPeriod   = among(".．")
	isTerminal = among("!?。！？")
	isCloser   = among("\"'.．", unicode.Pe, unicode.Pf)
)

func isKanji(r rune) bool {
	return r == 0x3005 || r >= 0x4e00 && r <= 0x9fa5 || r >= 0xf900 && r <= 0xfa2d
}
func voices(r rune) bool { return r >= 0x3099 && r <= 0x309c || r == 0x30fb || r == 0x30fc }

func isKatakana(r rune) bool { return r >= 0x30a1 && r <= 0x30fe || voices(r) }
func isHiragana(r rune) bool {
	return r >= 0x3041 && r <= 0x3094 || r == 0x309d || r == 0x309e || voices(r)
}

func isLetter(r rune) bool {
	if r < 0x3000 {
		return unicode.IsLetter(r) || r >= 0x900 && unicode.Is(unicode.Mc, r)
	}
	return unicode.In(r, unicode.L, unicode.Mc) && !isKanji(r) && !isKatakana(r) && !isHiragana(r)
}

func startsNumber(r rune) bool { return r == '#' || r == '.' || r != '¢' && unicode.Is(unicode.Sc, r) }

func (t *text) wordEnd(from, end int) int {
	s := scanner{t, from, end}
	switch r := s.peek(); {
	case isLetter(r) || unicode.IsNumber(r):
		s.alphanumeric()
	case r == ' ' || r == '\r' || isBlank(r) || endsLine(r):
		s.many(isBlank)
		s.one(func(r rune) bool { return r == '\r' })
		s.one(endsLine)
	case s.one(startsNumber):
		if unicode.IsNumber(s.peek()) {
			s.alphanumeric()
		}
	case s.many(isKanji) || s.many(isKatakana) || s.many(isHiragana):
	default:
		s.step()
	}
	return s.at
}

// alphanumeric reads words and numbers in turn.
func (s *scanner) alphanumeric() {
	for {
		if s.joined(isLetter, joinsWord) {
			s.one(isDanda)
		}
		if !s.joined(unicode.IsNumber, joinsNumber) || s.one(endsNumber) || !isLetter(s.peek()) {
			return
		}
	}
}

func (t *text) sentenceEnd(from, end int) int {
	for s := (scanner{t, from, end}); s.at < end; {
		switch c := t.units[s.at]; {
		case c < 0x964 && c != '.' && c != '!' && c != '?':
			s.at++
		case s.one(isPeriod):
			if s.afterPeriod() {
				return s.at
			}
		case s.one(isTerminal):
			s.many(func(r rune) bool { return isTerminal(r) || isCloser(r) })
			s.many(isSpace)
			s.one(func(r rune) bool { return r == '\u2029' })
			return s.at
		case s.one(isDanda):
			s.many(isSpace)
			return s.at
		case c == '\u2029':
			return s.at + 1
		default:
			s.at++
		}
	}
	return end
}

// afterPeriod moves to where a new sentence would start, and reports whether one does.
func (s *scanner) afterPeriod() bool {
	s.many(isCloser)
	closed, quoted := s.at, s.units[s.at-1] == '"' || s.units[s.at-1] == '\''
	s.many(isSpace)
	if unicode.IsLetter(s.peek()) {
		spaces := s.at - closed
		return spaces > 1 || spaces == 1 && !unicode.IsLower(s.peek()) || spaces == 0 && quoted
	}
	ahead := *s
	return ahead.many(opensSentence) && unicode.IsLetter(ahead.peek())
}

func opensSentence(r rune) bool {
	return r == '"' || r == '\'' || !unicode.IsLetter(r) && !unicode.IsNumber(r) && !isSpace(r) && !isCloser(r) &&
		!isTerminal(r) && r != ',' && r != '\u2029'
}
