package hunspell

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxCandidates bounds the affixes that are tried for one word. Three of them may combine, so
// without it a dictionary could take time as the cube of its size.
const maxCandidates = 100_000

func (d *Dictionary) lower(word string) string { return strings.ToLowerSpecial(d.casing, word) }

func (d *Dictionary) title(word string) string {
	_, size := utf8.DecodeRuneInString(word)
	return strings.ToUpperSpecial(d.casing, word[:size]) + d.lower(word[size:])
}

// clean spells a word as the dictionary's entries are.
func (d *Dictionary) clean(word string) string {
	if d.ignored != "" {
		word = strings.Map(func(r rune) rune {
			if strings.ContainsRune(d.ignored, r) {
				return -1
			}
			return r
		}, word)
	}
	if d.input != nil {
		word = d.input.Replace(word)
	}
	if d.ignoreCase {
		word = d.lower(word)
	}
	return word
}

// Stems returns the stems of a word, once for each way to derive it. An unknown word has none.
func (d *Dictionary) Stems(word string) []string {
	s := search{Dictionary: d}
	word = d.clean(word)
	spellings := []string{word}
	if lower := d.lower(word); lower != word {
		if title := d.title(word); word == title || word == strings.ToUpperSpecial(d.casing, word) {
			spellings = slices.Compact([]string{word, title, lower})
		}
		if d.sharpS && strings.Contains(word, "SS") { // which is the capital of ß
			spellings = append(spellings, strings.ReplaceAll(d.title(word), "ss", "ß"), strings.ReplaceAll(lower, "ss", "ß"))
		}
	}
	for _, spelling := range spellings {
		s.lookUp(spelling, func(e entry) bool { return !e.flags.has(d.needsAffix) })
		s.removePrefixes(spelling, removed{})
		s.removeSuffixes(spelling, removed{})
	}
	return s.stems
}

type search struct {
	*Dictionary
	stems      []string
	candidates int
}

// removed holds the affixes that have been taken off a word.
type removed struct {
	outerPrefix, innerPrefix, suffix *affix
}

func (a *affix) gives(flag rune) bool { return a != nil && a.next.has(flag) }

func (s *search) lookUp(word string, accepts func(entry) bool) {
	i, _ := slices.BinarySearchFunc(s.entries, word, func(e entry, word string) int { return strings.Compare(e.word, word) })
	for ; i < len(s.entries) && s.entries[i].word == word && s.candidates < maxCandidates; i++ {
		s.candidates++
		if e := s.entries[i]; accepts(e) && !e.flags.has(s.onlyInCompound) {
			stem := cmp.Or(e.stem, e.word)
			if s.output != nil {
				stem = s.output.Replace(stem)
			}
			s.stems = append(s.stems, stem)
		}
	}
}

// mayFollow reports whether an affix may be taken off after some others.
func (s *search) mayFollow(a *affix, before removed) bool {
	s.candidates++
	switch {
	case s.candidates > maxCandidates || a.gives(s.onlyInCompound) || a == before.outerPrefix || a == before.suffix:
		return false
	case before.suffix != nil:
		return a.combines && a.gives(before.suffix.flag)
	}
	return a.combines || before.outerPrefix == nil
}

// matches tests a condition on the start of a stem, or on its end.
func matches(condition []class, stem string, atEnd bool) bool {
	for i := range condition {
		c := condition[i]
		r, size := utf8.DecodeRuneInString(stem)
		rest := stem[size:]
		if atEnd {
			c = condition[len(condition)-1-i]
			r, size = utf8.DecodeLastRuneInString(stem)
			rest = stem[:len(stem)-size]
		}
		if size == 0 || strings.ContainsRune(c.characters, r) == c.negated {
			return false
		}
		stem = rest
	}
	return true
}

// longestIn is the size of the longest affix that a word can have.
func (s *search) longestIn(word string, among *affixes) int {
	if s.fullStrip {
		return min(len(word), among.longest)
	}
	return min(len(word)-1, among.longest)
}

// findRoot looks up what is left of a word, which must allow the last affix and the prefix.
func (s *search) findRoot(stem string, last *affix, all removed) {
	s.lookUp(stem, func(e entry) bool {
		prefix := cmp.Or(all.innerPrefix, all.outerPrefix)
		if !e.flags.has(last.flag) && !prefix.gives(last.flag) {
			return false
		}
		return prefix == nil || all.innerPrefix != nil || e.flags.has(prefix.flag) || last.gives(prefix.flag)
	})
}

func (s *search) removePrefixes(word string, before removed) {
	for size := range s.longestIn(word, &s.prefixes) + 1 {
		for _, a := range s.prefixes.byText[word[:size]] {
			stem := a.strip + word[size:]
			if !s.mayFollow(a, before) || !matches(a.condition, stem, false) {
				continue
			}
			now := removed{outerPrefix: a}
			if before.outerPrefix != nil {
				now = removed{outerPrefix: before.outerPrefix, innerPrefix: a}
			}
			if !a.gives(s.needsAffix) {
				s.findRoot(stem, a, now)
			}
			if a.combines && s.twoPrefixes && now.innerPrefix == nil && s.prefixes.follow[a.flag] {
				s.removePrefixes(stem, now)
			}
			if a.combines && (now.innerPrefix == nil || s.twoPrefixes) {
				s.removeSuffixes(stem, now)
			}
		}
	}
}

func (s *search) removeSuffixes(word string, before removed) {
	prefix := cmp.Or(before.innerPrefix, before.outerPrefix)
	previous := cmp.Or(before.suffix, prefix)
	for size := range s.longestIn(word, &s.suffixes) + 1 {
		for _, a := range s.suffixes.byText[word[len(word)-size:]] {
			if !s.mayFollow(a, before) {
				continue
			}
			stem := word[:len(word)-size] + a.strip
			if !matches(a.condition, stem, true) {
				continue
			}
			incomplete := a.gives(s.needsAffix) && (previous == nil || previous.gives(s.needsAffix))
			if !incomplete && prefix.gives(s.circumfix) == a.gives(s.circumfix) {
				s.findRoot(stem, a, before)
			}
			if a.combines && before.suffix == nil && !s.twoPrefixes && s.suffixes.follow[a.flag] {
				s.removeSuffixes(stem, removed{outerPrefix: before.outerPrefix, suffix: a})
			}
		}
	}
}
