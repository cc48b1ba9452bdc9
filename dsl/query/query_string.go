package query

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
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

func (q *stringQuery) sharedOptions(p *parser) parse.Options {
	table := q.addOptions(p, q.addFieldOptions(p, parse.Options{}), "fuzzy_prefix_length", "fuzzy_max_expansions",
		"fuzzy_transpositions", "fuzzy_rewrite")
	table = table.With(parse.Options{
		parse.Optional("query", p.String, &q.text),
		parse.Var("default_operator", p.operator, &q.requireAll),
		parse.Var("analyzer", p.String, &q.analyzer),
		parse.Var("quote_field_suffix", p.String, &q.quoteSuffix),
		parse.Var("analyze_wildcard", p.Bool, &q.analyzeWildcard),
		parse.Var("minimum_should_match", p.minShouldMatch, &q.minShouldMatch),
		parse.Var("auto_generate_synonyms_phrase_query", p.Bool, &q.synonymPhrases),
	})
	return table
}

// compileWith runs a parser that returns nil for a text without terms.
func (q *stringQuery) compileWith(c *Compiler, kind string, parse func(*leafBuilder) (search.Query, error)) (search.Query, error) {
	err := cmp.Or(c.checkAnalyzer(kind, "analyzer", q.analyzer), c.checkAnalyzer(kind, "quote_analyzer", q.quoteAnalyzer))
	if err != nil {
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
	escape          bool
	hasDefaultField bool // as opposed to a list of fields
	hasBoth         bool // a default field and a list, which each shard refuses
}

func newQueryString() *queryString {
	return &queryString{stringQuery: stringQuery{common: plain, fullText: defaultFullText, followsIndex: true}}
}

func parseQueryString(p *parser) (Query, error) {
	q, defaultField := newQueryString(), ""
	table := q.sharedOptions(p)
	table = table.With(parse.Options{
		parse.Var("default_field", p.String, &defaultField),
		parse.Var("quote_analyzer", p.String, &q.quoteAnalyzer),
		p.atLeast("phrase_slop", 0, &q.phraseSlop),
		parse.Var("time_zone", p.zone, &q.dates.Zone),
		parse.Var("escape", p.Bool, &q.escape),
		parse.Var("rewrite", p.rewrite, &q.rewrite),
		p.atLeast("max_determinized_states", 1, &q.maxStates),
		parse.Var("allow_leading_wildcard", p.negated, &q.refuseLeadingWildcard),
		parse.Var("enable_position_increments", p.negated, &q.closeGaps),
	})
	err := p.fields(&q.common, table)
	switch {
	case err != nil:
	case q.text == nil:
		err = p.Errorf("[query_string] must be provided with a [query]")
	case defaultField != "" && len(q.patterns) > 0:
		q.hasBoth = true
	case defaultField != "":
		q.patterns, q.hasDefaultField = []string{defaultField}, true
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
		q.patterns, q.hasDefaultField = []string{field}, true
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
	if q.hasBoth {
		return nil, compat.Errorf(http.StatusBadRequest, "query_validation_exception",
			"Validation Failed: 1: [query_string] cannot use [fields] parameter in conjunction with [default_field];")
	}
	text := *q.text
	if q.escape {
		text = escapeLucene(text)
	}
	compiled, err := q.compileWith(c, "query_string", func(l *leafBuilder) (search.Query, error) {
		l.phraseTie = q.tie()
		l.bareComparisons = q.hasDefaultField || len(q.patterns) == 0 && l.allFields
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
