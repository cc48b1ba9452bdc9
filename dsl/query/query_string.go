package query

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/search"
)

// queryString is a query in Lucene's syntax. This file holds its options and
// what its leaves mean; lucene_lexer.go and lucene_parser.go hold the syntax.
type queryString struct {
	common
	text            string
	fields          []string // patterns, each perhaps with ^boost
	fullText                 // for unquoted text
	quoteAnalyzer   string
	quoteSuffix     string
	analyzeWildcard bool
	lenient         *bool // by default, only when searching all fields
	tieBreaker      *float32
	sumFields       bool
	minShouldMatch  minShouldMatch
	dates           mapping.DateOptions
}

func parseQueryString(p *parser) (Query, error) {
	q := &queryString{common: plain}
	hasText := false
	err := p.Object(func(key string) error {
		if key == "query" {
			hasText = true
			return p.String(&q.text)
		}
		return q.option(p, key)
	})
	if err == nil && !hasText {
		err = p.Errorf("[query_string] must be provided with a [query]")
	}
	return q, err
}

func (q *queryString) option(p *parser, key string) error {
	switch key {
	case "default_field", "fields":
		if q.fields != nil {
			return compat.IllegalArgument("cannot use [fields] parameter in conjunction with [default_field]")
		}
		return p.Strings(&q.fields)
	case "default_operator":
		return p.operator(&q.requireAll)
	case "analyzer":
		return p.String(&q.analyzer)
	case "quote_analyzer":
		return p.String(&q.quoteAnalyzer)
	case "quote_field_suffix":
		return p.String(&q.quoteSuffix)
	case "analyze_wildcard":
		return p.Bool(&q.analyzeWildcard)
	case "lenient":
		q.lenient = new(bool)
		return p.Bool(q.lenient)
	case "tie_breaker":
		q.tieBreaker = new(float32)
		return p.Float32(q.tieBreaker)
	case "minimum_should_match":
		return q.minShouldMatch.parse(p)
	case "time_zone":
		return p.zone(&q.dates.Zone)
	case "type":
		return q.parseType(p)
	case "phrase_slop":
		return p.onlyDefault(key, "0")
	case "escape":
		return p.onlyDefault(key, "false")
	case "rewrite":
		return p.rewrite()
	case "allow_leading_wildcard", "max_determinized_states", "fuzziness", "fuzzy_prefix_length", "fuzzy_max_expansions",
		"fuzzy_rewrite", "fuzzy_transpositions", "auto_generate_synonyms_phrase_query", "enable_position_increments":
		return p.Skip() // these only tune syntax and analyzers that are refused
	}
	return p.option(&q.common, key)
}

func (q *queryString) parseType(p *parser) error {
	var name string
	if err := p.String(&name); err != nil {
		return err
	}
	if q.sumFields = name == "most_fields"; !q.sumFields && name != "best_fields" {
		return compat.Unsupported("[type] of [%s] in the [query_string] query", name)
	}
	return nil
}

// FromParams returns the query of the URL parameter q, or nil if there is none.
func FromParams(params map[string]string) (_ Query, err error) {
	text, given := params["q"]
	if !given {
		return nil, nil
	}
	q := &queryString{common: plain, text: text, fullText: fullText{analyzer: params["analyzer"]}}
	if field := params["df"]; field != "" {
		q.fields = []string{field}
	}
	if name, given := params["default_operator"]; given {
		q.requireAll, err = parseOperator(name)
	}
	if value, given := params["analyze_wildcard"]; given && err == nil {
		q.analyzeWildcard, err = compat.ParseBool(value)
	}
	if value, given := params["lenient"]; given && err == nil {
		q.lenient = new(bool)
		*q.lenient, err = compat.ParseBool(value)
	}
	return q, err
}

func (q *queryString) compile(c *Compiler) (search.Query, error) {
	for _, name := range []string{q.analyzer, q.quoteAnalyzer} {
		if err := checkAnalyzer(name); err != nil {
			return nil, err
		}
	}
	l := leaves{queryString: q, c: c, defaults: q.fields}
	if len(l.defaults) == 0 {
		l.defaults = c.DefaultFields
	}
	l.allFields = slices.Contains(l.defaults, "*")
	compiled, err := parseLucene(q.text, &l)
	if compat.IsType(err, syntaxError) {
		return nil, c.errorf("Failed to parse query [%s]", q.text).CausedBy(err)
	}
	if compiled == nil {
		return search.None{}, err
	}
	return q.minShouldMatch.apply(compiled), err
}

// leaves builds the queries for terms, phrases, prefixes and ranges. In its
// methods an empty field stands for the default ones, and a nil query for a
// text without terms.
type leaves struct {
	*queryString
	c         *Compiler
	defaults  []string
	allFields bool
}

type weightedField struct {
	*mapping.Field
	boost float32
}

func (l *leaves) resolve(field, suffix string) (fields []weightedField, err error) {
	patterns := l.defaults
	if field != "" {
		patterns = []string{field}
	}
	for _, pattern := range patterns {
		pattern, weight, weighted := strings.Cut(pattern, "^")
		boost := 1.0
		if weighted {
			if boost, err = compat.ParseFloat(weight, 32); err != nil || boost < 0 {
				return nil, compat.IllegalArgument("invalid boost [%s] on field [%s]", weight, pattern)
			}
		}
		for _, f := range l.c.Mapping.Fields(pattern) {
			if exact := l.c.Mapping.Field(f.Name + suffix); exact != nil {
				f = exact
			}
			if i := slices.IndexFunc(fields, func(w weightedField) bool { return w.Field == f }); i >= 0 {
				fields[i].boost *= float32(boost)
			} else if f.Searchable() == nil || !compat.IsPattern(pattern) {
				fields = append(fields, weightedField{f, float32(boost)})
			}
		}
	}
	return fields, l.c.count(len(fields))
}

// acrossFields builds a query on each field, and scores by the best.
func (l *leaves) acrossFields(field, suffix string, build func(*mapping.Field) (search.Query, error)) (search.Query, error) {
	fields, err := l.resolve(field, suffix)
	if len(fields) == 0 || err != nil {
		return search.None{}, err
	}
	best := search.DisMax{}
	if l.tieBreaker != nil {
		best.TieBreaker = *l.tieBreaker
	} else if l.sumFields {
		best.TieBreaker = 1
	}
	for _, f := range fields {
		q, err := l.c.onField(f.Name, build)
		if l.lenient == nil && (l.allFields || field == "*") || l.lenient != nil && *l.lenient {
			q, err = leniently(q, err)
		}
		if err != nil {
			return nil, err
		}
		if q != nil {
			best.Queries = append(best.Queries, boosted(q, f.boost))
		}
	}
	switch len(best.Queries) {
	case 0:
		return nil, nil
	case 1:
		return best.Queries[0], nil
	}
	return best, nil
}

func (l *leaves) words(field, text string) (search.Query, error) {
	if field == "_exists_" {
		return l.c.exists(text)
	}
	if in, ok := comparison(text); ok && field != "" {
		return l.between(field, in)
	}
	return l.acrossFields(field, "", func(f *mapping.Field) (search.Query, error) { return l.value(f, text, l.fullText) })
}

// comparison reads >5, >=5, <5 or <=5.
func comparison(text string) (in interval, ok bool) {
	if len(text) < 2 || text[0] != '>' && text[0] != '<' {
		return in, false
	}
	bound, inclusive := strings.CutPrefix(text[1:], "=")
	if text[0] == '>' {
		return interval{from: parse.Text(bound), excludeFrom: !inclusive}, bound != ""
	}
	return interval{to: parse.Text(bound), excludeTo: !inclusive}, bound != ""
}

func (l *leaves) quoted(field, text string) (search.Query, error) {
	if field == "_exists_" {
		return l.c.exists(text)
	}
	how := fullText{analyzer: l.analyzer, phrase: true}
	if l.quoteAnalyzer != "" {
		how.analyzer = l.quoteAnalyzer
	}
	return l.acrossFields(field, l.quoteSuffix, func(f *mapping.Field) (search.Query, error) { return l.value(f, text, how) })
}

func (l *leaves) value(f *mapping.Field, text string, how fullText) (search.Query, error) {
	if _, ok := f.Values.(mapping.Numbers); ok {
		return l.c.between(f, interval{from: parse.Text(text), to: parse.Text(text), dates: l.dates})
	}
	return l.c.fullText(f, parse.Text(text), how)
}

// anything is the leaf *.
func (l *leaves) anything(field string) (search.Query, error) {
	switch {
	case field == "*" || field == "" && l.allFields:
		return search.All{}, nil
	case field != "":
		return l.c.exists(field)
	}
	return l.acrossFields(field, "", func(f *mapping.Field) (search.Query, error) { return l.c.exists(f.Name) })
}

func (l *leaves) prefix(field, text string) (search.Query, error) {
	return l.acrossFields(field, "", func(f *mapping.Field) (search.Query, error) {
		analyzer := l.analyzerFor(f)
		if analyzer == nil || !l.analyzeWildcard {
			return l.c.prefix(f, l.normalize(f, text), false)
		}
		var tokens analysis.Tokens
		analyzer.Analyze(text, &tokens)
		clauses := make([]search.Query, len(tokens.List))
		for i, token := range tokens.List {
			clauses[i] = scoredTerm(f, tokens.Term(token))
			if i == len(clauses)-1 {
				clauses[i] = search.Prefix{Field: f.Name, Prefix: tokens.Term(token)}
			}
		}
		switch len(clauses) {
		case 0:
			return nil, nil
		case 1:
			return clauses[0], nil
		}
		return l.join(clauses), l.c.count(len(clauses))
	})
}

func (l *leaves) between(field string, in interval) (search.Query, error) {
	in.dates = l.dates
	return l.acrossFields(field, "", func(f *mapping.Field) (search.Query, error) {
		in := in
		in.from.Text, in.to.Text = l.normalize(f, in.from.Text), l.normalize(f, in.to.Text)
		return l.c.between(f, in)
	})
}

func (l *leaves) normalize(f *mapping.Field, text string) string {
	if analyzer := l.analyzerFor(f); analyzer != nil {
		return analyzer.Normalize(text)
	}
	return text
}
