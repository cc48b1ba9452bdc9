package query

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/search"
)

type term struct {
	common
	field    string
	value    parse.Scalar
	foldCase bool
}

func parseTerm(p *parser) (Query, error) {
	q := &term{common: plain}
	return q, p.fieldOptions(&q.common, &q.field, &q.value, parse.Options{
		parse.Var("value", p.Scalar, &q.value),
		parse.Var("term", p.Scalar, &q.value),
		parse.Var("case_insensitive", p.Bool, &q.foldCase),
	})
}

func (q *term) compile(c *Compiler) (search.Query, error) {
	return c.onField(q.field, func(f *mapping.Field) (search.Query, error) {
		switch {
		case !q.foldCase:
			return c.term(f, q.value)
		case holdsStrings(f) || holdsVersions(f):
			return c.wildcard(f, automaton.EscapeWildcard(q.value.Text), automaton.Options{FoldCase: true})
		}
		return nil, c.errorf("[%s] field which is of type [%s], does not support case insensitive term queries", f.Name, f.Type)
	})
}

// holdsStrings reports whether a field's terms are users' text.
func holdsStrings(f *mapping.Field) bool {
	switch f.Values.(type) {
	case *mapping.Text, mapping.Keywords:
		return f.Name != mapping.IDField
	}
	return false
}

// term matches one unanalysed value. Only indexed terms are scored.
func (c *Compiler) term(f *mapping.Field, value parse.Scalar) (search.Query, error) {
	if isConstant(f) {
		return c.matchConstant(f, func(constant string) bool { return compat.Match(value.Text, constant) }), nil
	}
	ips, isIP := f.Values.(mapping.IPs)
	if isIP && strings.Contains(value.Text, "/") {
		first, last, err := ips.Network(value.Text)
		return search.TermRange{Field: f.Name, Min: first, Max: last}, err
	}
	terms, ok := f.Values.(mapping.Terms)
	if !ok {
		return c.between(f, interval{from: value, to: value, exact: true})
	}
	bytes, err := terms.Term(value)
	if _, isSparse := terms.(*mapping.SparseVectors); isSparse {
		return search.SparseVector{Field: f.Name, Tokens: []search.WeightedToken{{Token: bytes, Weight: 1}}}, err
	}
	if isIP || f.Name == mapping.IDField {
		return search.ConstantScore{Query: search.Term{Field: f.Name, Term: bytes}}, err
	}
	return scored(f, search.Term{Field: f.Name, Term: bytes}), err
}

func scored(f *mapping.Field, q search.Query) search.Query {
	if !f.Scored() {
		return search.ConstantScore{Query: q}
	}
	return q
}

// isConstant reports whether a field has the same value in every document.
func isConstant(f *mapping.Field) bool {
	_, constant := f.Constant()
	return constant || f.DescribesIndex()
}

// matchConstant matches all documents or none. The field _index matches by any name that leads to the index.
func (c *Compiler) matchConstant(f *mapping.Field, matches func(value string) bool) search.Query {
	if value, constant := f.Constant(); constant {
		return allIf(matches(value))
	}
	c.volatile = true
	if f.Name == mapping.TierField {
		return allIf(matches(c.Tier))
	}
	return allIf(matches(c.Index) || c.Aliases != nil && slices.ContainsFunc(c.Aliases.OtherNames(), matches))
}

// takesText reports whether a field is searched when a pattern stands for it.
func takesText(f *mapping.Field) bool {
	_, isRange := f.Values.(*mapping.Ranges)
	return f.Searchable() == nil && !isRange
}
