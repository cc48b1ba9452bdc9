package query

import (
	"cmp"
	"strings"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/search"
)

// leafBuilder builds the queries for the words, phrases, patterns and ranges of a
// query string. In its methods an empty field stands for the default ones, and
// a nil query for a text without terms.
type leafBuilder struct {
	*stringQuery
	c         *Compiler
	defaults  []string
	allFields bool
	phraseTie float32 // between the fields of a quoted phrase
	// bareComparisons makes >5 a range even without a field name. As in Elasticsearch, it is plain
	// text if the query or the index lists the fields to search.
	bareComparisons bool
}

// in returns a leaf's fields, and how its text is read. Only ~ makes a word fuzzy.
func (l *leafBuilder) in(field, suffix string) (fieldSet, fullText, error) {
	patterns, how := l.defaults, l.fullText
	if field != "" {
		patterns = []string{field}
	}
	how.lenient, how.fuzziness = l.isLenient(l.allFields || field == "*" || l.followsIndex && l.c.LenientStrings), nil
	fields, err := l.c.resolve(patterns, suffix, l.tie())
	return fields, how, err
}

// each builds a query on each field. Normalize does to a text what the field's
// analyzer does to single characters, such as lowering their case.
func (l *leafBuilder) each(
	field string, build func(f *mapping.Field, normalize func(string) string) (search.Query, error),
) (search.Query, error) {
	fields, how, err := l.in(field, "")
	if err != nil {
		return nil, err
	}
	return fields.each(how, func(f *mapping.Field) (search.Query, error) {
		analyzer, err := l.c.analyzerFor(f, how)
		switch {
		case err != nil:
			return nil, err
		case analyzer == nil:
			return build(f, f.Normalize)
		}
		return build(f, analyzer.Normalize)
	})
}

func (l *leafBuilder) words(field, text string) (search.Query, error) {
	if field == "_exists_" {
		return l.c.exists(text)
	}
	if in, ok := comparison(text); ok && (field != "" || l.bareComparisons) {
		return l.between(field, in)
	}
	fields, how, err := l.in(field, "")
	if err != nil {
		return nil, err
	}
	how.slop = l.phraseSlop
	return l.kind.match(fields, parse.Text(text), how, nil)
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

func (l *leafBuilder) quoted(field, text string, slop int) (search.Query, error) {
	if field == "_exists_" {
		return l.c.exists(text)
	}
	fields, how, err := l.in(field, l.quoteSuffix)
	if err != nil {
		return nil, err
	}
	fields.tieBreaker = l.phraseTie
	how.analyzer, how.slop = cmp.Or(l.quoteAnalyzer, l.analyzer), slop
	return phraseFields.match(fields, parse.Text(text), how, nil)
}

// anything is the leaf *.
func (l *leafBuilder) anything(field string) (search.Query, error) {
	switch {
	case field == "*" || field == "" && l.allFields:
		return search.All{}, nil
	case field != "":
		return l.c.exists(field)
	}
	return l.each(field, func(f *mapping.Field, _ func(string) string) (search.Query, error) { return l.c.anyValueOf(f) })
}

func (l *leafBuilder) prefix(field, text string) (search.Query, error) {
	return l.each(field, func(f *mapping.Field, normalize func(string) string) (search.Query, error) {
		analyzer, _ := l.c.analyzerFor(f, l.fullText)
		if analyzer == nil || !l.analyzeWildcard {
			return l.rewrite.apply(l.c.prefix(f, normalize(text), automaton.Options{}))
		}
		g, err := l.c.analyze(analyzer, text)
		if err != nil {
			return nil, err
		}
		return l.analyzedPrefix(f, g.byPosition())
	})
}

func (l *leafBuilder) analyzedPrefix(f *mapping.Field, byPosition []graph) (_ search.Query, err error) {
	clauses := make([]search.Query, len(byPosition))
	for i, stack := range byPosition {
		var prefixes search.Bool
		var synonyms []parse.Scalar
		for _, e := range stack {
			synonyms, prefixes.Should = append(synonyms, parse.Text(string(e.term))),
				append(prefixes.Should, search.Prefix{Field: f.Name, Prefix: e.term})
		}
		switch {
		case i < len(byPosition)-1:
			clauses[i], err = oneField{l.c, f}.word(synonyms, fullText{})
		case len(stack) == 1:
			clauses[i], err = l.rewrite.apply(prefixes.Should[0], nil)
		default:
			clauses[i] = prefixes
		}
		if err = cmp.Or(err, l.c.count(len(stack))); err != nil {
			return nil, err
		}
	}
	switch {
	case len(clauses) == 0:
		return nil, nil
	case len(clauses) == 1:
		return clauses[0], nil
	case l.requireAll:
		return search.Bool{Must: clauses}, nil
	}
	return search.Bool{Should: clauses}, nil
}

func (l *leafBuilder) wildcard(field, pattern string) (search.Query, error) {
	if l.refuseLeadingWildcard && strings.ContainsAny(pattern[:1], "*?") {
		return nil, syntaxErrorf("'*' or '?' not allowed as first character in WildcardQuery")
	}
	return l.each(field, func(f *mapping.Field, normalize func(string) string) (search.Query, error) {
		return l.rewrite.apply(l.c.wildcard(f, normalizeWildcard(pattern, normalize), automaton.Options{MaxStates: l.maxStates}))
	})
}

func (l *leafBuilder) regexp(field, pattern string) (search.Query, error) {
	return l.each(field, func(f *mapping.Field, normalize func(string) string) (search.Query, error) {
		return l.rewrite.apply(l.c.regexp(f, normalize(pattern), automaton.Options{Syntax: automaton.AllSyntax, MaxStates: l.maxStates}))
	})
}

// fuzzy takes nil for the query's own fuzziness.
func (l *leafBuilder) fuzzy(field, word string, edits *fuzziness) (search.Query, error) {
	o := l.fuzzyOptions
	o.fuzziness = cmp.Or(edits, o.fuzziness)
	return l.each(field, func(f *mapping.Field, normalize func(string) string) (search.Query, error) {
		return l.c.fuzzy(f, normalize(word), o)
	})
}

func (l *leafBuilder) between(field string, in interval) (search.Query, error) {
	in.dates = l.dates
	return l.each(field, func(f *mapping.Field, normalize func(string) string) (search.Query, error) {
		in := in
		in.from.Text, in.to.Text = normalize(in.from.Text), normalize(in.to.Text)
		return l.c.between(f, in)
	})
}
