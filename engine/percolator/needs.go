package percolator

import (
	"slices"

	"github.com/taut-search/taut/engine/proximity"
	"github.com/taut-search/taut/engine/search"
)

// need is something that a document can have in a field: a term, a number in a range, or any value.
type need struct {
	field  string
	kind   needKind
	term   []byte
	lo, hi int64
}

type needKind uint8

// The kinds ascend by how many documents tend to meet them.
const (
	termNeed needKind = iota
	rangeNeed
	valueNeed
)

// clause is met by a document that has any of its needs. An empty one is never met.
type clause []need

// extractor finds clauses that every match of a query meets. It may find none.
type extractor struct {
	timed bool // the query's ranges hold only for the moment at which it was compiled
}

func (e extractor) clausesOf(query search.Query) []clause {
	switch q := query.(type) {
	case search.Bool:
		return e.ofBool(q)
	case search.DisMax:
		return anyOf(q.Queries, e.clausesOf)
	case search.Boost, search.ConstantScore, search.MinScore, search.Where, search.Rescored, search.Nested:
		return e.clausesOf(search.Clauses(q)[0])
	case search.Expanded:
		return e.clausesOf(q.Pattern)
	case search.Proximity:
		return ofWords(q.Rule.Needs(), q.Words)
	case search.Phrase:
		return allOf(q.Terms, func(term []byte) []clause { return ofTerms(q.Field, term) })
	case search.Blended:
		return anyOf(q.Terms, ofWeighted)
	case search.Pooled:
		return anyOf(q.Terms, ofWeighted)
	case search.Term:
		return ofTerms(q.Field, q.Term)
	case search.TermSet:
		return ofTerms(q.Field, q.Terms...)
	case search.TermPattern:
		return []clause{{{field: search.FieldOf(q), kind: valueNeed}}}
	case search.Exists:
		return []clause{{{field: q.Field, kind: valueNeed}}}
	}
	if e.timed {
		return nil
	}
	return ofRanges(query)
}

func (e extractor) ofBool(q search.Bool) []clause {
	clauses := allOf(slices.Concat(q.Must, q.Filter), e.clausesOf)
	if q.MinShouldMatch > 0 || len(q.Must)+len(q.Filter) == 0 {
		clauses = append(clauses, anyOf(q.Should, e.clausesOf)...)
	}
	return clauses
}

func ofRanges(query search.Query) []clause {
	switch q := query.(type) {
	case search.None: // as an empty range is compiled
		return []clause{{}}
	case search.NumberRange:
		return []clause{{{field: q.Field, kind: rangeNeed, lo: q.Min, hi: q.Max}}}
	case search.NumberSet:
		return anyOf(q.Values, func(n int64) []clause { return ofRanges(search.NumberRange{Field: q.Field, Min: n, Max: n}) })
	}
	return nil
}

func ofWords(n proximity.Need, words []search.Word) []clause {
	ofPart := func(part proximity.Need) []clause { return ofWords(part, words) }
	switch {
	case n.All != nil:
		return allOf(n.All, ofPart)
	case n.Any != nil:
		return anyOf(n.Any, ofPart)
	case int(n.Word) >= len(words):
		return nil
	case words[n.Word].Expansions != nil:
		return []clause{{{field: words[n.Word].Field, kind: valueNeed}}}
	}
	return ofTerms(words[n.Word].Field, words[n.Word].Terms...)
}

func ofWeighted(t search.WeightedTerm) []clause { return ofTerms(t.Field, t.Term) }

func ofTerms(field string, terms ...[]byte) []clause {
	either := make(clause, len(terms))
	for i, term := range terms {
		either[i] = need{field: field, term: term}
	}
	return []clause{either}
}

func allOf[T any](parts []T, clausesOf func(T) []clause) (all []clause) {
	for _, part := range parts {
		all = append(all, clausesOf(part)...)
	}
	return all
}

// anyOf unites one clause of each part.
func anyOf[T any](parts []T, clausesOf func(T) []clause) []clause {
	var either clause
	for _, part := range parts {
		clauses := clausesOf(part)
		if len(clauses) == 0 {
			return nil
		}
		either = append(either, slices.MaxFunc(clauses, byRarity)...)
	}
	return []clause{either}
}

func byRarity(a, b clause) int { return a.rarity() - b.rarity() }

// rarity guesses how few documents meet a clause. Long terms are rare.
func (c clause) rarity() int {
	const longest = 64
	rarity := longest + 1
	for _, n := range c {
		rarity = min(rarity, min(len(n.term), longest)-int(n.kind))
	}
	return rarity
}
