package functions

import (
	"errors"
	"strconv"
	"strings"

	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/table"
)

// matching is the builder of an operator that is true if a string fits any of some patterns.
func matching(compile func(pattern string) (*table.Function, error)) builder {
	return func(c *Call) (table.Expr, error) {
		var fits []table.Expr
		for i := 1; i < len(c.Arguments); i++ {
			f, err := compile(c.value(i).Term)
			if err != nil {
				return nil, c.problemf("Invalid pattern [%.200s]: %v", c.value(i).Term, err)
			}
			fits = append(fits, table.Call(c.Origin, f, c.arg(0)))
		}
		return table.Or(c.Origin, fits...), nil
	}
}

// Like returns the function that says whether a string fits a pattern. In that, * is any text, ? is
// one character, and a backslash makes either of them, or another backslash, plain.
func Like(pattern string) (*table.Function, error) {
	pieces, wildcards, err := splitWildcards(pattern)
	if err != nil {
		return nil, err
	}
	name := "like " + strconv.Quote(pattern)
	if wildcards == "*" && pieces[1] == "" {
		return predicate(name, prefixTest(pieces[0]), func(s string) bool { return strings.HasPrefix(s, pieces[0]) }), nil
	}
	dfa, err := automaton.Wildcard(pattern, automaton.Options{})
	if err != nil {
		return nil, err
	}
	test := automatonTest(dfa, pattern)
	test.Parts = pieces
	if strings.Contains(wildcards, "?") {
		return predicate(name, test, acceptedBy(dfa)), nil
	}
	return predicate(name, test, func(s string) bool { return hasInOrder(s, pieces) }), nil
}

// splitWildcards returns the plain texts of a pattern, and the wildcard between each two.
func splitWildcards(pattern string) (pieces []string, wildcards string, err error) {
	var piece, between []byte
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '*' || c == '?':
			pieces, between, piece = append(pieces, string(piece)), append(between, c), piece[:0]
		case c != '\\':
			piece = append(piece, c)
		case i+1 == len(pattern) || strings.IndexByte(`*?\`, pattern[i+1]) < 0:
			return nil, "", errors.New("the escape character is not followed by a special wildcard char")
		default:
			i++
			piece = append(piece, pattern[i])
		}
	}
	return append(pieces, string(piece)), string(between), nil
}

// hasInOrder reports whether a string is some pieces with any text between them.
func hasInOrder(s string, pieces []string) bool {
	last := len(pieces) - 1
	if last == 0 {
		return s == pieces[0]
	}
	s, found := strings.CutPrefix(s, pieces[0])
	for i := 1; i < last && found; i++ {
		_, s, found = strings.Cut(s, pieces[i])
	}
	return found && strings.HasSuffix(s, pieces[last])
}

// RLike returns the function that says whether a whole string fits a regular expression in Lucene's syntax.
func RLike(pattern string) (*table.Function, error) {
	dfa, err := automaton.Regexp(pattern, automaton.Options{Syntax: automaton.AllSyntax})
	if err != nil {
		return nil, err
	}
	return predicate("rlike "+strconv.Quote(pattern), automatonTest(dfa, "/"+pattern+"/"), acceptedBy(dfa)), nil
}

func acceptedBy(dfa *automaton.DFA) func(string) bool {
	return func(s string) bool { return dfa.Matches([]byte(s)) }
}

func predicate(name string, test *table.Test, holds func(string) bool) *table.Function {
	return &table.Function{Name: name, Type: table.Boolean, Test: test, Row: func(r *table.Row) error {
		return r.AddBool(holds(r.Text(0)))
	}}
}

func automatonTest(dfa *automaton.DFA, pattern string) *table.Test {
	return &table.Test{Terms: func(field string) search.Query { return search.Automaton{Field: field, DFA: dfa, Pattern: pattern} }}
}

func prefixTest(prefix string) *table.Test {
	return &table.Test{Parts: []string{prefix}, Terms: func(field string) search.Query {
		return search.Prefix{Field: field, Prefix: []byte(prefix)}
	}}
}

func filterTest(accept func(term []byte) bool) *table.Test {
	return &table.Test{Terms: func(field string) search.Query { return search.TermFilter{Field: field, Accept: accept} }}
}
