package lang

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// A file data/NAME.rules holds the suffixes of a stemmer. Each line reads
//
//	step region condition replacement suffix...
//
// The region is R1, R2 or RV, in which the suffix must lie, or the least number of characters before it.
// The condition is a regular expression that those must end in, or "plain" for a word without diacritics.
// A - stands for nothing. The replacement = keeps the suffix, and ! ends the step with no result.
// A step takes the longest suffix that it has, and the first rule for it that fits.
type rule struct {
	region, replacement string
	least               int
	plain               bool
	condition           *regexp.Regexp
}

type step struct {
	rules   map[string][]*rule // by suffix
	longest int                // in bytes
}

type ruleSet struct {
	steps map[string]*step
	order []string // of the steps
	// triesShorter says whether a step goes on to a shorter suffix when no rule for the longest fits.
	triesShorter bool
}

const (
	longestOnly  = false // as in Snowball
	triesShorter = true
)

// byRules makes a stemmer of a file of rules, and a function that says in which order its steps apply.
func byRules(name string, shorter bool, stem func(w *stemming)) func(string) string {
	load := sync.OnceValue(func() *ruleSet { return loadRules(name, shorter) })
	return func(word string) string {
		w := stemming{ruleSet: load(), word: word}
		stem(&w)
		return w.word
	}
}

func loadRules(name string, shorter bool) *ruleSet {
	text, _ := data.ReadFile("data/" + name + ".rules") // the tests load each
	set := &ruleSet{steps: map[string]*step{}, triesShorter: shorter}
	for line := range strings.Lines(string(text)) {
		if line[0] == '#' {
			continue
		}
		fields := strings.Fields(line)
		r := &rule{region: fields[1], replacement: strings.TrimPrefix(fields[3], "-"), plain: fields[2] == "plain"}
		r.least, _ = strconv.Atoi(r.region)
		if fields[2] != "-" && !r.plain {
			r.condition = regexp.MustCompile("(?:" + fields[2] + ")$")
		}
		s := set.steps[fields[0]]
		if s == nil {
			s = &step{rules: map[string][]*rule{}}
			set.steps[fields[0]], set.order = s, append(set.order, fields[0])
		}
		for _, suffix := range fields[4:] {
			s.rules[suffix], s.longest = append(s.rules[suffix], r), max(s.longest, len(suffix))
		}
	}
	return set
}

// stemming is a word on its way to its stem. Places in it are in bytes.
type stemming struct {
	*ruleSet
	word          string
	r1, r2, rv    int // where the regions start
	hasDiacritics bool
}

// cut finds the rule of a step that applies, among the suffixes that start at from or later.
func (w *stemming) cut(name string, from int) (stem, replacement string, found bool) {
	s := w.steps[name]
	for at := max(from, len(w.word)-s.longest); at < len(w.word); at++ {
		if !utf8.RuneStart(w.word[at]) {
			continue
		}
		rules := s.rules[w.word[at:]]
		for _, r := range rules {
			if !w.fits(r, at) {
				continue
			}
			if r.replacement == "=" {
				return w.word[:at], w.word[at:], true
			}
			return w.word[:at], r.replacement, r.replacement != "!"
		}
		if rules != nil && !w.triesShorter {
			break
		}
	}
	return "", "", false
}

func (w *stemming) fits(r *rule, at int) bool {
	if r.region == "R1" && at < w.r1 || r.region == "R2" && at < w.r2 || r.region == "RV" && at < w.rv || r.plain && w.hasDiacritics {
		return false
	}
	return length(w.word[:at]) >= r.least && (r.condition == nil || r.condition.MatchString(w.word[:at]))
}

// applyFrom runs a step, and reports whether a rule applied.
func (w *stemming) applyFrom(from int, name string) bool {
	stem, replacement, found := w.cut(name, from)
	if found {
		w.word = stem + replacement
	}
	return found
}

func (w *stemming) apply(name string) bool { return w.applyFrom(0, name) }

// applyAll runs some steps, each whatever came of the one before.
func (w *stemming) applyAll(from int, names ...string) {
	for _, name := range names {
		w.applyFrom(from, name)
	}
}

// past returns the place after the next character that is, or is not, one of some. That is the word's end if there is none.
func (w *stemming) past(from int, characters string, among bool) int {
	for i, r := range w.word[from:] {
		if strings.ContainsRune(characters, r) == among {
			_, size := utf8.DecodeRuneInString(w.word[from+i:])
			return from + i + size
		}
	}
	return len(w.word)
}

// markRegions starts R1 after the first consonant that follows a vowel, and R2 after the second.
func (w *stemming) markRegions(from int, vowels string) {
	w.r1 = w.past(w.past(from, vowels, true), vowels, false)
	w.r2 = w.past(w.past(w.r1, vowels, true), vowels, false)
}
