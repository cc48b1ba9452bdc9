package query

import (
	"cmp"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/search"
)

// match is a match or match_phrase query.
type match struct {
	common
	field string
	value parse.Scalar
	fullText
	minShouldMatch minShouldMatch
	allIfNoTerms   bool
	lenient        bool
}

// fullText says how a text becomes a query.
type fullText struct {
	analyzer   string // empty for the field's own
	phrase     bool
	requireAll bool
}

func parseMatch(p *parser) (Query, error) {
	q := &match{common: plain}
	return q, p.fieldQuery(&q.field, &q.value, func(key string) error {
		switch key {
		case "operator":
			return p.operator(&q.requireAll)
		case "minimum_should_match":
			return q.minShouldMatch.parse(p)
		case "lenient":
			return p.Bool(&q.lenient)
		case "fuzziness":
			return p.onlyDefault(key, "0")
		case "prefix_length", "max_expansions", "fuzzy_transpositions", "fuzzy_rewrite", "auto_generate_synonyms_phrase_query":
			return p.Skip() // these only tune fuzziness and synonyms, which are refused
		}
		return q.option(p, key)
	})
}

func parseMatchPhrase(p *parser) (Query, error) {
	q := &match{common: plain, fullText: fullText{phrase: true}}
	return q, p.fieldQuery(&q.field, &q.value, func(key string) error {
		if key == "slop" {
			return p.onlyDefault(key, "0")
		}
		return q.option(p, key)
	})
}

func (q *match) option(p *parser, key string) error {
	switch key {
	case "query":
		return p.Scalar(&q.value)
	case "analyzer":
		return p.String(&q.analyzer)
	case "zero_terms_query":
		var value string
		if err := p.String(&value); err != nil {
			return err
		}
		if q.allIfNoTerms = strings.EqualFold(value, "all"); !q.allIfNoTerms && !strings.EqualFold(value, "none") {
			return p.Errorf("Unsupported zero_terms_query value [%s]", value)
		}
		return nil
	}
	return p.option(&q.common, key)
}

func (p *parser) operator(isAnd *bool) (err error) {
	var name string
	if err = p.String(&name); err == nil {
		*isAnd, err = parseOperator(name)
	}
	return err
}

func parseOperator(name string) (isAnd bool, err error) {
	if isAnd = strings.EqualFold(name, "and"); !isAnd && !strings.EqualFold(name, "or") {
		err = compat.IllegalArgument("operator must be [and] or [or], but was [%s]", name)
	}
	return isAnd, err
}

func (q *match) compile(c *Compiler) (search.Query, error) {
	if err := checkAnalyzer(q.analyzer); err != nil {
		return nil, err
	}
	compiled, err := c.onField(q.field, func(f *mapping.Field) (search.Query, error) { return c.fullText(f, q.value, q.fullText) })
	if q.lenient {
		compiled, err = leniently(compiled, err)
	}
	if compiled == nil {
		return allIf(q.allIfNoTerms), err
	}
	return q.minShouldMatch.apply(compiled), err
}

func checkAnalyzer(name string) error {
	_, err := mapping.Analyzer(cmp.Or(name, "default"))
	return err
}

// apply sets the minimum on a query of several clauses, and leaves any other alone.
func (m minShouldMatch) apply(q search.Query) search.Query {
	if b, ok := q.(search.Bool); ok {
		b.MinShouldMatch = m.of(len(b.Should))
		return b
	}
	return q
}

// analyzerFor returns nil if a field's values are not analysed.
func (t fullText) analyzerFor(f *mapping.Field) *analysis.Analyzer {
	text, isText := f.Values.(*mapping.Text)
	switch {
	case t.analyzer != "" && holdsStrings(f) && f.Name != mapping.IndexField:
		return analysis.Named(t.analyzer)
	case !isText:
		return nil
	case t.phrase:
		return text.Quote
	}
	return text.Search
}

// fullText matches an analysed value. The query is nil if the value has no terms.
func (c *Compiler) fullText(f *mapping.Field, value parse.Scalar, how fullText) (search.Query, error) {
	analyzer := how.analyzerFor(f)
	if analyzer == nil {
		return c.term(f, value)
	}
	var tokens analysis.Tokens
	analyzer.Analyze(value.Text, &tokens)
	switch err := c.count(len(tokens.List)); {
	case err != nil || len(tokens.List) == 0:
		return nil, err
	case len(tokens.List) == 1:
		return scoredTerm(f, tokens.Term(tokens.List[0])), nil
	case how.phrase:
		return phraseOf(f, &tokens)
	}
	clauses := make([]search.Query, len(tokens.List))
	for i, token := range tokens.List {
		clauses[i] = scoredTerm(f, tokens.Term(token))
	}
	return how.join(clauses), nil
}

func (t fullText) join(clauses []search.Query) search.Query {
	if t.requireAll {
		return search.Bool{Must: clauses}
	}
	return search.Bool{Should: clauses}
}

func phraseOf(f *mapping.Field, tokens *analysis.Tokens) (search.Query, error) {
	if !f.HasPositions() {
		return nil, compat.IllegalArgument("field:[%s] was indexed without position data; cannot run PhraseQuery", f.Name)
	}
	q := search.Phrase{Field: f.Name}
	for _, token := range tokens.List {
		q.Terms, q.Positions = append(q.Terms, tokens.Term(token)), append(q.Positions, int(token.Position))
	}
	return q, nil
}
