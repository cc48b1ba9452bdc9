package query

import (
	"strings"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/search"
)

type prefix struct {
	common
	field    string
	value    parse.Scalar
	foldCase bool
}

func parsePrefix(p *parser) (Query, error) {
	q := &prefix{common: plain}
	return q, p.fieldQuery(&q.field, &q.value, func(key string) error {
		switch key {
		case "value":
			return p.Scalar(&q.value)
		case "case_insensitive":
			return p.Bool(&q.foldCase)
		case "rewrite":
			return p.rewrite()
		}
		return p.option(&q.common, key)
	})
}

func (p *parser) rewrite() error {
	return p.onlyDefault("rewrite", "constant_score", "constant_score_blended", "constant_score_boolean")
}

func (q *prefix) compile(c *Compiler) (search.Query, error) {
	return c.onField(q.field, func(f *mapping.Field) (search.Query, error) { return c.prefix(f, q.value.Text, q.foldCase) })
}

func (c *Compiler) prefix(f *mapping.Field, text string, foldCase bool) (search.Query, error) {
	switch {
	case f.Name == mapping.IndexField:
		if foldCase {
			text = strings.ToLower(text)
		}
		return allIf(strings.HasPrefix(c.Index, text)), nil
	case holdsStrings(f):
		if foldCase {
			return wildcardOf(f.Name, automaton.EscapeWildcard(text)+"*", true)
		}
		return search.Prefix{Field: f.Name, Prefix: []byte(text)}, nil
	}
	return nil, c.errorf("Can only use prefix queries on keyword, text and wildcard fields - not on [%s] which is of type [%s]", f.Name, f.Type)
}
