package query

import (
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/search"
)

func wildcardOf(field, pattern string, foldCase bool) (search.Query, error) {
	dfa, err := automaton.Wildcard(pattern, automaton.Options{FoldCase: foldCase})
	return search.Automaton{Field: field, DFA: dfa, Pattern: pattern}, err
}
