package query

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

// matchText is what the match queries share.
type matchText struct {
	common
	fullText
	value          parse.Scalar
	minShouldMatch minShouldMatch
	ifNoTerms      zeroTerms
}

type zeroTerms uint8

const (
	matchNothing zeroTerms = iota
	matchEverything
)

func (m *matchText) textOptions(p *parser) parse.Options {
	return parse.Options{
		parse.Var("query", p.Scalar, &m.value),
		parse.Var("analyzer", p.String, &m.analyzer),
		choice(p, "zero_terms_query", &m.ifNoTerms, "none", "all"),
	}
}

// booleanOptions is textOptions and those for words that need not be adjacent.
func (m *matchText) booleanOptions(p *parser) parse.Options {
	table := m.addOptions(p, m.textOptions(p), "prefix_length", "max_expansions", "fuzzy_transpositions", "fuzzy_rewrite")
	table = table.With(parse.Options{
		parse.Var("operator", p.operator, &m.requireAll),
		parse.Var("minimum_should_match", p.minShouldMatch, &m.minShouldMatch),
		parse.Var("lenient", p.Bool, &m.lenient),
		parse.Var("auto_generate_synonyms_phrase_query", p.Bool, &m.synonymPhrases),
	})
	return table
}

func (m *matchText) orNoTerms(q search.Query, err error) (search.Query, error) {
	if q == nil {
		return allIf(m.ifNoTerms == matchEverything), err
	}
	return q, err
}

// match is a match, match_bool_prefix, match_phrase or match_phrase_prefix query.
type match struct {
	matchText
	kind, field string
}

func parseMatch(p *parser) (Query, error) {
	q := &match{matchText: matchText{common: plain, fullText: defaultFullText}, kind: p.kind}
	q.phrase, q.prefix = strings.Contains(p.kind, "phrase"), strings.HasSuffix(p.kind, "prefix")
	// Most matches have no options, and do not build the table.
	return q, p.fieldQuery(&q.field, &q.value, func() error { return p.fields(&q.common, q.optionsOf(p)) })
}

func (q *match) optionsOf(p *parser) parse.Options {
	if !q.phrase {
		return q.booleanOptions(p)
	}
	table := q.textOptions(p)
	table = append(table, p.atLeast("slop", 0, &q.slop))
	if q.prefix {
		table = append(table, p.atLeast("max_expansions", 1, &q.maxExpansions))
	}
	return table
}

func (p *parser) operator(isAnd *bool) (err error) {
	var name string
	if err = p.String(&name); err == nil {
		*isAnd, err = parseOperator(name)
	}
	return err
}

func parseOperator(name string) (isAnd bool, err error) {
	isAnd = strings.EqualFold(name, "and")
	if !isAnd && !strings.EqualFold(name, "or") {
		err = compat.IllegalArgument("operator must be [and] or [or], but was [%s]", name)
	}
	return isAnd, err
}

func (q *match) compile(c *Compiler) (search.Query, error) {
	if err := c.checkAnalyzer(q.kind, "analyzer", q.analyzer); err != nil {
		return nil, err
	}
	compiled, err := q.tolerate(c.onField(q.field, func(f *mapping.Field) (search.Query, error) {
		return c.fullText(f, q.value, q.fullText)
	}))
	return q.orNoTerms(q.minShouldMatch.apply(compiled), err)
}

// checkAnalyzer refuses an option of a query that names an unknown analyzer. Clients look for these words.
func (c *Compiler) checkAnalyzer(kind, option, name string) error {
	if name == "" {
		return nil
	}
	_, err := c.Mapping.Analyzer(name)
	if err != nil && !c.Mapping.Analyzers().Exists(name) {
		return c.errorf("[%s] %s [%s] not found", kind, option, name)
	}
	return err
}
