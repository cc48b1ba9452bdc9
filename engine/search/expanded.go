package search

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/segment"
)

// Fuzzy is the TermPattern of the terms within a few edits of a word.
type Fuzzy struct {
	Field          string
	Word           string
	Edits          int
	Prefix         int // characters that must match exactly
	Transpositions bool
}

func (q Fuzzy) machine() *automaton.Levenshtein {
	return automaton.NewLevenshtein(q.Word, q.Edits, q.Prefix, q.Transpositions)
}

func (q Fuzzy) field() string                      { return q.Field }
func (q Fuzzy) String() string                     { return fmt.Sprintf("%s:%s~%d", q.Field, q.Word, q.Edits) }
func (q Fuzzy) bind(b *binder, boost float32) plan { return b.bindTerms(q, boost) }

func (q Fuzzy) terms(it *segment.TermIterator, c *control) termSeq {
	if q.Edits-q.Prefix < automaton.MaxEdits { // It leaps over nearly all.
		return walk(q.machine(), c).atOnce(it)
	}
	return walk(q.machine(), c).inParts(it)
}

func (q Fuzzy) accepts(term []byte) bool {
	m := q.machine()
	return m.Accepts(automaton.Run(m, term))
}

// patterns builds the machine once, and not for each token.
func (q Fuzzy) patterns(c *patternCollector, boost float32) {
	m := q.machine()
	c.add(boost, TermFilter{Field: q.Field, Accept: func(term []byte) bool { return m.Accepts(automaton.Run(m, term)) }})
}

// closeness is 1 for the word itself, and less for each edit.
func (q Fuzzy) closeness(m *automaton.Levenshtein, term []byte) float32 {
	edits := m.Distance(automaton.Run(m, term))
	if edits == 0 {
		return 1
	}
	return 1 - float32(edits)/float32(min(utf8.RuneCount(term), utf8.RuneCountInString(q.Word)))
}

// TooManyTermsError says that a pattern matches more terms than may be scored.
type TooManyTermsError struct {
	Pattern string
	Limit   int
}

func (e *TooManyTermsError) Error() string {
	return fmt.Sprintf("[%s] expands to more than %d terms", e.Pattern, e.Limit)
}

// Expansion is the terms of a pattern that a reader has.
type Expansion struct {
	Pattern TermPattern
	// Limit keeps the closest terms, and among equals the first.
	Limit int
	// Whole makes more terms than Limit a *TooManyTermsError.
	Whole bool
}

// expandedTerm is a term of an Expansion. Closeness is 1 unless the pattern is Fuzzy.
type expandedTerm struct {
	Term      []byte
	Closeness float32
}

// expand returns an expansion's terms, the closest first.
func (b *binder) expand(e Expansion) []expandedTerm {
	keep := e.Limit + oneIf(e.Whole)
	best := func(terms []expandedTerm) []expandedTerm {
		slices.SortFunc(terms, func(x, y expandedTerm) int {
			return cmp.Or(cmp.Compare(y.Closeness, x.Closeness), bytes.Compare(x.Term, y.Term))
		})
		terms = slices.CompactFunc(terms, func(x, y expandedTerm) bool { return bytes.Equal(x.Term, y.Term) })
		return terms[:min(len(terms), keep)]
	}
	fuzzy, isFuzzy := e.Pattern.(Fuzzy)
	machine, byLeaf := fuzzy.machine(), make([][]expandedTerm, len(b.reader.Leaves))
	b.eachDictionary(e.Pattern, func(leaf int, it *segment.TermIterator) {
		var found []expandedTerm
		for range e.Pattern.terms(it, b.control) {
			if b.reader.hidesTerm(leaf, it) {
				continue
			}
			found = append(found, expandedTerm{bytes.Clone(it.Term()), 1})
			if isFuzzy {
				found[len(found)-1].Closeness = fuzzy.closeness(machine, it.Term())
			} else if len(found) >= keep {
				break
			}
			if len(found)/2 > keep {
				found = best(found)
			}
		}
		byLeaf[leaf] = found
	})
	terms := best(slices.Concat(byLeaf...))
	if len(terms) > e.Limit {
		b.control.fail(&TooManyTermsError{e.Pattern.String(), e.Limit})
		return nil
	}
	return terms
}

// Scoring is how each term of an Expanded query scores, times its closeness.
type Scoring uint8

// AsCommonest gives every term the document frequency of the most common, so
// that a misspelling does not outrank the word for being rare.
const (
	AsTerm Scoring = iota
	AsCommonest
	AsConstant
)

// Expanded matches any term of an expansion, and adds their scores.
type Expanded struct {
	Expansion
	Scoring Scoring
}

func (q Expanded) String() string                              { return q.Pattern.String() }
func (q Expanded) patterns(c *patternCollector, boost float32) { c.add(boost, q.Pattern) }

func (q Expanded) bind(b *binder, boost float32) plan {
	terms := b.expand(q.Expansion)
	found, commonest := make([]*termPlan, len(terms)), int64(0)
	for i, t := range terms {
		found[i] = b.lookUp(q.Pattern.field(), t.Term)
		commonest = max(commonest, b.docFreq(found[i]))
	}
	clauses := make([]plan, len(terms))
	for i, t := range found {
		switch boost := boost * max(0, terms[i].Closeness); q.Scoring {
		case AsTerm:
			clauses[i] = b.weighTerm(t, boost, b.docFreq(t))
		case AsCommonest:
			clauses[i] = b.weighTerm(t, boost, commonest)
		case AsConstant:
			clauses[i] = constant(Term{t.field, t.term}, t, boost)
		}
	}
	return sumOfAny(clauses, 1)
}
