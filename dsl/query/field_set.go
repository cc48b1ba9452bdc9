package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/search"
)

type weightedField struct {
	*mapping.Field
	boost float32
}

// fieldSet is the fields that one text is looked for in.
type fieldSet struct {
	c          *Compiler
	fields     []weightedField
	tieBreaker float32
}

// orDefault returns the index's default fields in place of none, and whether
// that is all fields, for which values need not suit each one.
func (c *Compiler) orDefault(patterns []string) (_ []string, allFields bool) {
	if len(patterns) == 0 {
		patterns = c.DefaultFields
	}
	return patterns, slices.ContainsFunc(patterns, func(pattern string) bool { return pattern == "*" || strings.HasPrefix(pattern, "*^") })
}

// resolve reads patterns such as title^2 and name.*. A field with the suffix
// stands in for the one without.
func (c *Compiler) resolve(patterns []string, suffix string, tieBreaker float32) (s fieldSet, err error) {
	s = fieldSet{c: c, tieBreaker: tieBreaker}
	places := map[*mapping.Field]int{}
	for _, pattern := range patterns {
		pattern, weight, weighted := strings.Cut(pattern, "^")
		boost := 1.0
		if weighted {
			if boost, err = compat.ParseFloat(weight, 32); err != nil || boost < 0 {
				return s, compat.IllegalArgument("invalid boost [%s] on field [%s]", weight, pattern)
			}
		}
		for _, f := range c.Mapping.Fields(pattern) {
			if exact := c.Mapping.Field(f.Name + suffix); exact != nil {
				f = exact
			}
			if i, seen := places[f]; seen {
				s.fields[i].boost *= float32(boost)
			} else if !compat.IsPattern(pattern) || takesText(f) {
				places[f], s.fields = len(s.fields), append(s.fields, weightedField{f, float32(boost)})
			}
		}
	}
	return s, c.count(len(s.fields))
}

// each builds a query on each field, and scores by the best. It is nil if they all are.
func (s fieldSet) each(how fullText, build func(*mapping.Field) (search.Query, error)) (search.Query, error) {
	var queries []search.Query
	for _, f := range s.fields {
		err := f.Searchable()
		var q search.Query
		if err == nil {
			q, err = build(f.Field)
			q, err = s.c.forField(f.Field, q, err)
		}
		if q, err = how.tolerate(q, err); err != nil {
			return nil, err
		}
		queries = append(queries, boosted(q, f.boost))
	}
	return s.best(queries), nil
}

func (s fieldSet) best(queries []search.Query) search.Query {
	queries = slices.DeleteFunc(queries, func(q search.Query) bool { return q == nil })
	switch {
	case len(s.fields) == 0:
		return search.None{}
	case len(queries) == 0:
		return nil
	case len(queries) == 1:
		return queries[0]
	}
	return search.DisMax{Queries: queries, TieBreaker: s.tieBreaker}
}

// match looks for the whole text in each field.
func (s fieldSet) match(value parse.Scalar, how fullText, least minShouldMatch) (search.Query, error) {
	return s.each(how, func(f *mapping.Field) (search.Query, error) {
		q, err := s.c.fullText(f, value, how)
		return least.apply(q), err
	})
}

// matchAcross looks for each word in all the fields that analyse it alike.
func (s fieldSet) matchAcross(value parse.Scalar, how fullText, least minShouldMatch) (search.Query, error) {
	analyzers, groups, err := s.byAnalyzer(how)
	queries := make([]search.Query, len(groups))
	for i := 0; i < len(groups) && err == nil; i++ {
		if len(groups[i].fields) == 1 {
			queries[i], err = groups[i].match(value, how, least)
		} else {
			queries[i], err = s.c.fromText(analyzers[i], value, how, groups[i])
			queries[i] = least.apply(queries[i])
		}
	}
	return s.best(queries), err
}

func (s fieldSet) byAnalyzer(how fullText) (analyzers []*analysis.Analyzer, groups []fieldSet, err error) {
	var keys []*analysis.Analyzer
	for _, f := range s.fields {
		analyzer, err := s.c.analyzerFor(f.Field, how)
		if err != nil {
			return nil, nil, err
		}
		key := cmp.Or(analyzer, f.SearchAnalyzer()) // keywords are grouped by their normalizers
		i := slices.Index(keys, key)
		if i < 0 {
			keys = append(keys, key)
			i, analyzers, groups = len(groups), append(analyzers, analyzer), append(groups, fieldSet{c: s.c, tieBreaker: s.tieBreaker})
		}
		groups[i].fields = append(groups[i].fields, f)
	}
	return analyzers, groups, nil
}

func (s fieldSet) word(synonyms []parse.Scalar, how fullText) (search.Query, error) {
	blended := search.Blended{TieBreaker: s.tieBreaker}
	var others []search.Query
	for _, f := range s.fields {
		for i := range synonyms {
			q, err := how.tolerate(s.c.onField(f.Name, func(f *mapping.Field) (search.Query, error) {
				return oneField{s.c, f}.word(synonyms[i:i+1], how)
			}))
			if err != nil {
				return nil, err
			}
			if term, ok := q.(search.Term); ok {
				blended.Terms = append(blended.Terms, search.WeightedTerm{Field: term.Field, Term: term.Term, Weight: f.boost})
			} else {
				others = append(others, boosted(q, f.boost))
			}
		}
	}
	if blended.Terms != nil {
		others = append(others, blended)
	}
	return s.best(others), s.c.count(len(s.fields))
}

func (s fieldSet) phrase(g graph, how fullText) (search.Query, error) {
	return s.each(how, func(f *mapping.Field) (search.Query, error) { return oneField{s.c, f}.phrase(g, how) })
}
