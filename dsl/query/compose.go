package query

import (
	"slices"

	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

// The functions of this file build a query out of parsed ones, for the parts of a search that stand for a query.

// ParseClauses reads one query or a list of them, and appends them.
func ParseClauses(r *parse.Reader, into *[]Query) error { return (&parser{Reader: r}).clauses(into) }

// around returns the options of a query that holds others.
func around(inner ...Query) common {
	c := plain
	for _, q := range inner {
		c.add(q.options().contents)
	}
	return c
}

// Clauses are those of a bool query.
type Clauses struct{ Must, Should, Filter []Query }

// Bool returns the bool query. A lone clause that scores is returned as it is.
func (c Clauses) Bool() Query {
	all := slices.Concat(c.Must, c.Should, c.Filter)
	if len(all) == 1 && len(c.Filter) == 0 {
		return all[0]
	}
	return &boolQuery{common: around(all...), must: c.Must, should: c.Should, filter: c.Filter}
}

// labelled gives a query a further name and boost.
type labelled struct {
	common
	inner Query
}

func (q *labelled) compile(c *Compiler) (search.Query, error) { return c.compile(q.inner) }

// Labelled returns a query with a _name, which may be empty, and a boost. Those that it has remain.
func Labelled(inner Query, name string, boost float32) Query {
	if name == "" && boost == 1 {
		return inner
	}
	q := &labelled{common: around(inner), inner: inner}
	q.name, q.boost = name, boost
	q.hasNames = q.hasNames || name != ""
	return q
}

// MostFields returns a multi_match query of that type. Without patterns, it is on the index's default fields.
func MostFields(text string, patterns []string) Query {
	return &multiMatch{
		matchText:         matchText{common: plain, fullText: defaultFullText, value: parse.Text(text)},
		multiFieldOptions: multiFieldOptions{patterns: patterns, kind: mostFields},
	}
}
