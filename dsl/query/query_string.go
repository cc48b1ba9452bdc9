package query

import (
	"cmp"
	"maps"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/search"
)

// stringQuery is what query_string and simple_query_string share.
type stringQuery struct {
	common
	fullText // for unquoted text
	multiFieldOptions
	text            *string
	quoteSuffix     string
	analyzeWildcard bool
	minShouldMatch  minShouldMatch

	// Only query_string can set the rest.
	quoteAnalyzer         string
	phraseSlop            int
	rewrite               rewrite
	maxStates             int
	refuseLeadingWildcard bool
	followsIndex          bool // in whether it is lenient by default
}

func (q *stringQuery) sharedOptions(p *parser) options {
	table := q.addOptions(p, q.addFieldOptions(p, options{}), "fuzzy_prefix_length", "fuzzy_max_expansions",
		"fuzzy_transpositions", "fuzzy_rewrite")
	maps.Copy(table, options{
		"query": given(p.String, &q.text), "default_operator": into(p.operator, &q.requireAll), "analyzer": into(p.String, &q.analyzer),
		"quote_field_suffix": into(p.String, &q.quoteSuffix), "analyze_wildcard": into(p.Bool, &q.analyzeWildcard),
		"minimum_should_match":                into(p.minShouldMatch, &q.minShouldMatch),
		"auto_generate_synonyms_phrase_query": into(p.Bool, &q.synonymPhrases),
	})
	return table
}

// compileWith runs a parser that returns nil for a text without terms.
func (q *stringQuery) compileWith(c *Compiler, parse func(*leafBuilder) (search.Query, error)) (search.Query, error) {
	if err := c.checkAnalyzers(q.analyzer, q.quoteAnalyzer); err != nil {
		return nil, err
	}
	l := leafBuilder{stringQuery: q, c: c}
	l.defaults, l.allFields = c.orDefault(q.patterns)
	compiled, err := parse(&l)
	if compiled == nil {
		return search.None{}, err
	}
	return q.minShouldMatch.apply(compiled), err
}

// queryString is a query in Lucene's syntax, which lucene_lexer.go and
// lucene_parser.go read.
type queryString struct {
	stringQuery
	escape bool
}

func newQueryString() *queryString {
	return &queryString{stringQuery: stringQuery{common: plain, fullText: defaultFullText, followsIndex: true}}
}

func parseQueryString(p *parser) (Query, error) {
	q, defaultField := newQueryString(), ""
	table := q.sharedOptions(p)
	maps.Copy(table, options{
		"default_field": into(p.String, &defaultField), "quote_analyzer": into(p.String, &q.quoteAnalyzer),
		"phrase_slop": p.atLeast(0, "phrase_slop", &q.phraseSlop), "time_zone": into(p.zone, &q.dates.Zone),
		"escape":  into(p.Bool, &q.escape),
		"rewrite": into(p.rewrite, &q.rewrite), "max_determinized_states": p.atLeast(1, "max_determinized_states", &q.maxStates),
		"allow_leading_wildcard": into(p.negated, &q.refuseLeadingWildcard), "enable_position_increments": into(p.negated, &q.closeGaps),
	})
	err := p.fields(&q.common, table)
	switch {
	case err != nil:
	case q.text == nil:
		err = p.Errorf("[query_string] must be provided with a [query]")
	case defaultField != "" && len(q.patterns) > 0:
		err = compat.IllegalArgument("cannot use [fields] parameter in conjunction with [default_field]")
	case defaultField != "":
		q.patterns = []string{defaultField}
	}
	return q, err
}

// FromParams returns the query of the URL parameter q, or nil if there is none.
func FromParams(params map[string]string) (_ Query, err error) {
	text, given := params["q"]
	if !given {
		return nil, nil
	}
	q := newQueryString()
	q.text, q.analyzer = &text, params["analyzer"]
	if field := params["df"]; field != "" {
		q.patterns = []string{field}
	}
	q.requireAll, err = parseOperator(cmp.Or(params["default_operator"], "or"))
	if value, given := params["analyze_wildcard"]; given && err == nil {
		q.analyzeWildcard, err = compat.ParseBool(value)
	}
	if value, given := params["lenient"]; given && err == nil {
		q.tolerant = new(bool)
		*q.tolerant, err = compat.ParseBool(value)
	}
	return q, err
}

func (q *queryString) compile(c *Compiler) (search.Query, error) {
	text := *q.text
	if q.escape {
		text = escapeLucene(text)
	}
	compiled, err := q.compileWith(c, func(l *leafBuilder) (search.Query, error) {
		l.phraseTie = q.tie()
		return parseLucene(text, l)
	})
	if compat.IsType(err, syntaxError) {
		return nil, c.errorf("Failed to parse query [%s]", text).CausedBy(err)
	}
	return compiled, err
}

func escapeLucene(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune(`\+-!():^[]"{}~*?|&/`, r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
