package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/taut-search/taut/engine/proximity"
)

// Word is the terms that may stand for one word of a Proximity query: those
// given, and those of the Expansions.
type Word struct {
	Field      string
	Terms      [][]byte
	Expansions []Expansion
	// Excluded words only rule matches out, so they neither score nor are highlighted.
	Excluded bool
}

func (w Word) accepts(term []byte) bool {
	return TermSet{Terms: w.Terms}.accepts(term) || slices.ContainsFunc(w.Expansions, func(e Expansion) bool {
		return e.Pattern.accepts(term)
	})
}

func (w Word) String() string {
	var terms []string
	for _, term := range w.Terms {
		terms = append(terms, printable(term))
	}
	for _, e := range w.Expansions {
		terms = append(terms, strings.TrimPrefix(e.Pattern.String(), w.Field+":"))
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return "(" + strings.Join(terms, " ") + ")"
}

// ProximityKind is how the matches of a Proximity query become a score.
type ProximityKind uint8

// Phrases and Spans score by BM25 with each match worth 1/(1+slack); Spans count
// a repeated term's idf once. Intervals score between 0 and 1, without statistics.
const (
	Phrases ProximityKind = iota
	Spans
	Intervals
)

// Proximity matches the documents in which a rule over words holds.
type Proximity struct {
	Field string // whose lengths and statistics count
	Words []Word
	Rule  proximity.Rule
	Kind  ProximityKind
}

// SloppyPhrase matches words of one field at the given positions, give or take
// slop moves.
func SloppyPhrase(words []Word, positions []int, slop int) Proximity {
	rule := proximity.Phrase{Offsets: positions, Slop: slop}
	for i := range words {
		rule.Words = append(rule.Words, proximity.Word(i))
	}
	return Proximity{Field: words[0].Field, Words: words, Rule: rule}
}

func (q Proximity) String() string {
	var words []string
	phrase, isPhrase := q.Rule.(proximity.Phrase)
	for i, w := range q.Words {
		if isPhrase && i > 0 {
			words = append(words, slices.Repeat([]string{"?"}, min(10, max(0, phrase.Offsets[i]-phrase.Offsets[i-1]-1)))...)
		}
		words = append(words, w.String())
	}
	switch text := strings.Join(words, " "); {
	case !isPhrase:
		return fmt.Sprintf("%s:%s(%s)", q.Field, [...]string{Spans: "spans", Intervals: "intervals"}[q.Kind], text)
	case phrase.Slop > 0:
		return fmt.Sprintf(`%s:"%s"~%d`, q.Field, text, phrase.Slop)
	default:
		return fmt.Sprintf(`%s:"%s"`, q.Field, text)
	}
}

// withRepeatGroups tells a sloppy phrase which of its words share a term.
func withRepeatGroups(rule proximity.Rule, terms func(word int) [][]byte) proximity.Rule {
	phrase, isPhrase := rule.(proximity.Phrase)
	if !isPhrase || phrase.Slop == 0 {
		return rule
	}
	phrase.RepeatGroups = make([]int, len(phrase.Words))
	firstIn := map[string]int{}
	for i := range phrase.Words {
		for _, term := range terms(i) {
			if first, seen := firstIn[string(term)]; !seen {
				firstIn[string(term)] = i
			} else if first != i {
				joinGroups(phrase.RepeatGroups, first, i)
			}
		}
	}
	return phrase
}

// joinGroups puts two words in one group, together with the other words of their groups.
func joinGroups(groups []int, a, b int) {
	groups[a], groups[b] = cmp.Or(groups[a], a+1), cmp.Or(groups[b], b+1)
	for i, from, to := 0, groups[b], groups[a]; from != to && i < len(groups); i++ {
		if groups[i] == from {
			groups[i] = to
		}
	}
}

func (q Proximity) bind(b *binder, boost float32) plan {
	if b.usesCache(lazyUses) {
		if p, ok := b.bindCached(q, 0, lazyUses); ok {
			return p
		}
	}
	terms, found := make([][][]byte, len(q.Words)), make([][]*termPlan, len(q.Words))
	scored := map[[2]string]bool{} // by field and term
	var docFreqs []int64
	for i, w := range q.Words {
		terms[i] = slices.Clip(w.Terms)
		for _, e := range w.Expansions {
			for _, t := range b.expand(e) {
				terms[i] = append(terms[i], t.Term)
			}
		}
		for _, term := range terms[i] {
			t := b.lookUp(w.Field, term)
			if n := b.docFreq(t); n > 0 && !w.Excluded && !scored[[2]string{w.Field, string(term)}] {
				docFreqs = append(docFreqs, n)
				if q.Kind == Spans {
					scored[[2]string{w.Field, string(term)}] = true
				}
			}
			if t.docFreq > 0 {
				found[i] = append(found[i], t)
			}
		}
	}
	var weight bm25
	switch {
	case q.Kind == Intervals:
		weight = bm25{weight: boost}
	case b.scoring:
		weight = b.fieldWeight(q.Field).weigh(boost, docFreqs...)
	}
	q.Rule = withRepeatGroups(q.Rule, func(word int) [][]byte { return terms[word] })
	return newFrequencyPlan(q, candidates(q.Rule.Needs(), found), false, weight, func(leaf *openLeaf) frequencyFunc {
		return q.open(leaf, found, b.control)
	})
}

func candidates(need proximity.Need, found [][]*termPlan) filter {
	var parts []filter
	for _, part := range slices.Concat(need.All, need.Any) {
		parts = append(parts, candidates(part, found))
	}
	if need.All != nil {
		return anyOf(parts, len(parts))
	}
	if need.Any == nil {
		for _, t := range found[need.Word] {
			parts = append(parts, t)
		}
	}
	return anyOf(parts, 1)
}

func (q Proximity) open(leaf *openLeaf, found [][]*termPlan, c *control) frequencyFunc {
	words := make([]wordPositions, len(found))
	for i, terms := range found {
		for _, t := range terms {
			if p := t.read(leaf); p != nil && c.requirePositions(leaf.Segment.Field(t.field)) {
				words[i].terms = append(words[i].terms, p)
			}
		}
	}
	text, norms := proximity.Text{Positions: make([][]uint32, len(found))}, leaf.Segment.Field(q.Field).Norms()
	extent := proximity.Extent(q.Rule)
	return func(doc uint32) (freq float32, norm byte) {
		for i := range words {
			text.Positions[i] = words[i].appendTo(text.Positions[i][:0], doc)
		}
		for _, m := range text.Find(q.Rule) {
			if q.Kind == Intervals {
				m.Slack = max(0, m.End-m.Start-extent)
			}
			if q.Kind == Phrases {
				freq += 1 / float32(1+m.Slack)
			} else { // Lucene rounds only the sum, and BM25 magnifies the last bit of a small frequency
				freq = float32(float64(freq) + 1/float64(1+m.Slack))
			}
		}
		return freq, norms.At(doc)
	}
}
