package search

import (
	"slices"

	"github.com/taut-search/taut/engine/proximity"
)

// Token is a term of a text that is being highlighted.
type Token struct {
	Term     []byte
	Position uint32
}

// Pattern is a part of a query that points at words in a field's text.
type Pattern struct {
	Field string
	Boost float32
	Words []Word
	// Rule is nil if the words count wherever they stand.
	Rule proximity.Rule
	Kind ProximityKind
	// Traced marks only the words that a match of spans is made of, and not the pattern's other words within it.
	Traced bool
}

// Highlightable returns the parts of a query that a match may owe to.
func Highlightable(q Query) []Pattern {
	var c patternCollector
	c.add(1, q)
	return c.found
}

type patternCollector struct{ found []Pattern }

func (c *patternCollector) add(boost float32, queries ...Query) {
	for _, query := range queries {
		switch q := query.(type) {
		case interface {
			patterns(c *patternCollector, boost float32)
		}:
			q.patterns(c, boost)
		case TermPattern:
			c.found = append(c.found, Pattern{Field: q.field(), Boost: boost, Words: []Word{{Expansions: []Expansion{{Pattern: q}}}}})
		}
	}
}

func (c *patternCollector) addTerms(field string, boost float32, terms ...[]byte) {
	c.found = append(c.found, Pattern{Field: field, Boost: boost, Words: []Word{{Terms: terms}}})
}

func (q Proximity) patterns(c *patternCollector, boost float32) {
	rule := withRepeatGroups(q.Rule, func(word int) [][]byte { return q.Words[word].Terms })
	c.found = append(c.found, Pattern{Field: q.Field, Boost: boost, Words: q.Words, Rule: rule, Kind: q.Kind})
}

// Mark calls mark with the index of each token that the pattern matches. Tokens
// must be in order of position.
func (p Pattern) Mark(tokens []Token, mark func(i int)) {
	p.MarkRuns(tokens, func(run []int) {
		for _, i := range run {
			mark(i)
		}
	})
}

// MarkRuns is Mark with the tokens of one match, such as a phrase, in one call.
func (p Pattern) MarkRuns(tokens []Token, mark func(run []int)) {
	text := proximity.Text{Positions: make([][]uint32, len(p.Words))}
	var wanted []int
	for i, token := range tokens {
		for w, word := range p.Words {
			if !word.accepts(token.Term) {
				continue
			}
			text.Positions[w] = append(text.Positions[w], token.Position)
			if !word.Excluded && (len(wanted) == 0 || wanted[len(wanted)-1] != i) {
				wanted = append(wanted, i)
			}
		}
	}
	if p.Rule == nil {
		for run := range slices.Chunk(wanted, 1) {
			mark(run)
		}
		return
	}
	at := func(position int) int {
		i, _ := slices.BinarySearchFunc(wanted, position, func(i, position int) int { return int(tokens[i].Position) - position })
		return i
	}
	if p.Traced {
		for _, words := range text.Trace(p.Rule) {
			var run []int
			for _, w := range words {
				for _, i := range wanted[at(w.Position):at(w.Position+1)] {
					if p.Words[w.Word].accepts(tokens[i].Term) {
						run = append(run, i)
					}
				}
			}
			slices.Sort(run)
			mark(slices.Compact(run))
		}
		return
	}
	for _, m := range text.Find(p.Rule) {
		if run := wanted[at(m.Start):at(m.End)]; len(run) > 0 {
			mark(run)
		}
	}
}
