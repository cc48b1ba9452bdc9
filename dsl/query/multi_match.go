package query

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

type matchType uint8

const (
	bestFields matchType = iota
	mostFields
	crossFields
	phraseFields
	phrasePrefixFields
	boolPrefixFields
)

// multiFieldOptions is the options of a query that looks for one text in several fields.
type multiFieldOptions struct {
	patterns   []string // each perhaps with ^boost
	kind       matchType
	tieBreaker *float32
	tolerant   *bool // by default, only when searching all fields
}

func (m *multiFieldOptions) addFieldOptions(p *parser, table parse.Options) parse.Options {
	table = append(table,
		parse.Var("fields", p.Strings, &m.patterns),
		parse.Optional("tie_breaker", p.tieBreaker, &m.tieBreaker),
		parse.Optional("lenient", p.Bool, &m.tolerant),
	)
	table = append(table, choice(p, "type", &m.kind, "best_fields", "most_fields", "cross_fields", "phrase",
		"phrase_prefix", "bool_prefix"))
	return table
}

func (m *multiFieldOptions) tie() float32 {
	switch {
	case m.tieBreaker != nil:
		return *m.tieBreaker
	case m.kind == mostFields || m.kind == boolPrefixFields:
		return 1
	}
	return 0
}

func (m *multiFieldOptions) isLenient(allFields bool) bool {
	return m.tolerant == nil && allFields || m.tolerant != nil && *m.tolerant
}

func (t matchType) match(s fieldSet, value parse.Scalar, how fullText, least minShouldMatch) (search.Query, error) {
	if t == crossFields {
		return s.matchAcross(value, how, least)
	}
	how.phrase, how.prefix = t == phraseFields || t == phrasePrefixFields, t == phrasePrefixFields || t == boolPrefixFields
	return s.match(value, how, least)
}

type multiMatch struct {
	matchText
	multiFieldOptions
}

func parseMultiMatch(p *parser) (Query, error) {
	q := &multiMatch{matchText: matchText{common: plain, fullText: defaultFullText}}
	table := q.addFieldOptions(p, q.booleanOptions(p))
	table = append(table, p.atLeast("slop", 0, &q.slop))
	err := p.fields(&q.common, table)
	switch {
	case err != nil:
	case !q.value.Given():
		err = p.Errorf("No text specified for multi_match query")
	case q.fuzziness != nil && q.kind >= crossFields && q.kind <= phrasePrefixFields:
		err = p.Errorf("Fuzziness not allowed for type [%s]", [...]string{"cross_fields", "phrase", "phrase_prefix"}[q.kind-crossFields])
	case q.slop != 0 && q.kind == boolPrefixFields:
		err = p.Errorf("[slop] not allowed for type [bool_prefix]")
	}
	return q, err
}

func (q *multiMatch) compile(c *Compiler) (search.Query, error) {
	if err := c.checkAnalyzer("multi_match", "analyzer", q.analyzer); err != nil {
		return nil, err
	}
	patterns, allFields := c.orDefault(q.patterns)
	fields, err := c.resolve(patterns, "", q.tie())
	if err != nil {
		return nil, err
	}
	how := q.fullText
	how.lenient = q.isLenient(allFields)
	return q.orNoTerms(q.kind.match(fields, q.value, how, q.minShouldMatch))
}

// combinedFields scores several text fields as if they were one.
type combinedFields struct {
	matchText
	patterns []string
}

func parseCombinedFields(p *parser) (Query, error) {
	q := &combinedFields{matchText: matchText{common: plain, fullText: defaultFullText}}
	table := q.booleanOptions(p).Only("query", "operator", "minimum_should_match", "zero_terms_query",
		"auto_generate_synonyms_phrase_query")
	table = append(table, parse.Var("fields", p.Strings, &q.patterns))
	err := p.fields(&q.common, table)
	return q, p.requires(p.requires(err, q.value.Given(), "query"), len(q.patterns) > 0, "fields")
}

func (q *combinedFields) compile(c *Compiler) (search.Query, error) {
	fields, err := c.resolve(q.patterns, "", 1)
	if err != nil || len(fields.fields) == 0 {
		return search.None{}, err
	}
	for _, f := range fields.fields {
		if searchAnalyzer(f.Field, false) == nil {
			return nil, compat.IllegalArgument("Field [%s] of type [%s] does not support [combined_fields] queries", f.Name, f.Type)
		}
		if f.boost < 1 {
			return nil, compat.IllegalArgument("[combined_fields] requires field boosts to be >= 1.0")
		}
	}
	analyzers, _, err := fields.byAnalyzer(q.fullText)
	if err != nil || len(analyzers) > 1 {
		return nil, compat.IllegalArgument("All fields in [combined_fields] query must have the same search analyzer")
	}
	compiled, err := c.fromText(analyzers[0], q.value, q.fullText, pooledFields{fields})
	return q.orNoTerms(q.minShouldMatch.apply(compiled), err)
}

type pooledFields struct{ fieldSet }

func (s pooledFields) word(synonyms []parse.Scalar, _ fullText) (search.Query, error) {
	var q search.Pooled
	for _, f := range s.fields {
		q.Fields = append(q.Fields, search.WeightedTerm{Field: f.Name, Weight: f.boost})
		for _, synonym := range synonyms {
			q.Terms = append(q.Terms, search.WeightedTerm{Field: f.Name, Term: synonym.Bytes(), Weight: f.boost})
		}
	}
	return q, s.c.count(len(q.Terms))
}
