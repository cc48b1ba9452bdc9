package query

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/proximity"
	"github.com/taut-search/taut/engine/search"
)

// intervalBuilder turns the rules of one intervals query into the engine's.
type intervalBuilder struct {
	c     *Compiler
	field *mapping.Field
	search.Proximity
	known    map[[2]string]proximity.Word // by field and term, so that repeats compare equal
	excluded bool
}

func (b *intervalBuilder) source(from wordSource) (*mapping.Field, *analysis.Analyzer, error) {
	f := b.c.Mapping.Field(cmp.Or(from.field, b.field.Name))
	switch {
	case f == nil:
		return nil, nil, compat.IllegalArgument("[use_field] names [%s], which is not mapped", from.field)
	case searchAnalyzer(f, false) == nil:
		return nil, nil, compat.IllegalArgument("Can only use interval queries on text fields - not on [%s] which is of type [%s]",
			f.Name, f.Type)
	case !f.HasPositions():
		return nil, nil, compat.IllegalArgument("Cannot create intervals over field [%s] with no positions indexed", f.Name)
	}
	analyzer, err := b.c.analyzerFor(f, fullText{analyzer: from.analyzer})
	return f, analyzer, err
}

// word numbers a word once, however often its key comes.
func (b *intervalBuilder) word(key [2]string, w search.Word) proximity.Word {
	number, seen := b.known[key]
	if !seen {
		number, w.Excluded = proximity.Word(len(b.Words)), true
		b.known[key], b.Words = number, append(b.Words, w)
	}
	b.Words[number].Excluded = b.Words[number].Excluded && b.excluded
	return number
}

// anyTerm counts several terms on one position once. Patterns with one spelling are one word.
func (b *intervalBuilder) anyTerm(f *mapping.Field, pattern search.TermPattern, spelling string) proximity.Rule {
	expansions := []search.Expansion{{Pattern: pattern, Limit: MaxClauses, Whole: true}}
	return proximity.AnyOf{b.word([2]string{"", spelling}, search.Word{Field: f.Name, Expansions: expansions})}
}

func (b *intervalBuilder) term(f *mapping.Field, term []byte) proximity.Rule {
	return b.word([2]string{f.Name, string(term)}, search.Word{Field: f.Name, Terms: [][]byte{term}})
}

func (b *intervalBuilder) fromGraph(f *mapping.Field, g graph, a intervalOrder) (proximity.Rule, error) {
	var parts []proximity.Rule
	reached := 0
	for _, section := range g.articulationSegments() {
		paths, err := b.c.paths(section)
		either := make([]proximity.Rule, len(paths))
		for i := 0; i < len(paths) && err == nil; i++ {
			either[i] = b.term(f, paths[i][0].term)
			if len(paths[i]) > 1 {
				either[i], err = b.fromGraph(f, paths[i], intervalOrder{ordered: true})
			}
		}
		if err != nil {
			return nil, err
		}
		part := anyInterval(either)
		if hole := section[0].from - reached; hole > 0 && len(g) > 1 {
			part = proximity.Extended{Rule: part, Before: hole}
		}
		parts, reached = append(parts, part), section[len(section)-1].to
	}
	return b.arrange(parts, a)
}

func anyInterval(rules []proximity.Rule) proximity.Rule {
	if len(rules) == 1 {
		return rules[0]
	}
	return proximity.AnyOf(rules)
}

func (b *intervalBuilder) arrange(parts []proximity.Rule, a intervalOrder) (proximity.Rule, error) {
	if len(parts) <= 1 {
		return anyInterval(parts), nil
	}
	if a.ordered && a.maxGaps == 0 {
		return b.forEach(proximity.Ordered{Rules: parts, Adjacent: true}, func(rule proximity.Rule) proximity.Rule { return rule })
	}
	var whole proximity.Rule = proximity.Ordered{Rules: parts}
	if !a.ordered {
		parts = withRepeats(parts)
		if len(parts) == 1 {
			whole = parts[0]
		} else {
			whole = proximity.Unordered(parts)
		}
	}
	if a.maxGaps < 0 {
		return whole, nil
	}
	return b.forEach(whole, func(rule proximity.Rule) proximity.Rule { return proximity.MaxGaps{Rule: rule, Gaps: a.maxGaps} })
}

// withRepeats joins equal rules, which must not both take the same match.
func withRepeats(rules []proximity.Rule) (joined []proximity.Rule) {
	var times []int
	for _, rule := range rules {
		if i := slices.IndexFunc(joined, func(other proximity.Rule) bool { return reflect.DeepEqual(rule, other) }); i >= 0 {
			times[i]++
		} else {
			joined, times = append(joined, rule), append(times, 1)
		}
	}
	for i, n := range times {
		if n > 1 {
			joined[i] = proximity.Repeated{Rule: joined[i], Times: n}
		}
	}
	return joined
}

// filtered applies a filter to each alternative of the side that must be the longer.
func (b *intervalBuilder) filtered(f proximity.Filtered) (proximity.Rule, error) {
	switch f.Relation {
	case proximity.Containing:
		return b.forEach(f.Rule, func(rule proximity.Rule) proximity.Rule {
			f.Rule = rule
			return f
		})
	case proximity.ContainedBy:
		if f.Negate { // as in Lucene, it is enough that one of the alternatives does not hold the match
			return b.forEach(f.Other, func(other proximity.Rule) proximity.Rule {
				f.Other = other
				return f
			})
		}
		alternatives, err := b.alternatives(f.Other)
		f.Other = proximity.Either(alternatives)
		return f, err
	}
	return f, nil
}

// forEach tests each alternative of a rule on its own. Tested together, a short
// one that fails would hide a longer one that passes, as only the short is minimal.
func (b *intervalBuilder) forEach(rule proximity.Rule, test func(proximity.Rule) proximity.Rule) (proximity.Rule, error) {
	alternatives, err := b.alternatives(rule)
	for i, alternative := range alternatives {
		alternatives[i] = test(alternative)
	}
	return anyInterval(alternatives), err
}

func (b *intervalBuilder) alternatives(rule proximity.Rule) (all []proximity.Rule, err error) {
	switch r := rule.(type) {
	case proximity.AnyOf:
		var single proximity.AnyOf // of one position each, these cannot hide one another
		for _, part := range r {
			more, err := b.alternatives(part)
			if err != nil {
				return nil, err
			}
			for _, alternative := range more {
				if proximity.Extent(alternative) == 1 {
					single = append(single, alternative)
				} else {
					all = append(all, alternative)
				}
			}
		}
		if len(single) > 0 || len(all) == 0 {
			all = append(all, single)
		}
		return all, nil
	case proximity.Ordered:
		return b.combinations(r.Rules, func(parts []proximity.Rule) proximity.Rule {
			return proximity.Ordered{Rules: parts, Adjacent: r.Adjacent}
		})
	case proximity.Unordered:
		return b.combinations(r, func(parts []proximity.Rule) proximity.Rule { return proximity.Unordered(parts) })
	case proximity.Extended:
		return b.combinations([]proximity.Rule{r.Rule}, func(parts []proximity.Rule) proximity.Rule {
			return proximity.Extended{Rule: parts[0], Before: r.Before}
		})
	case proximity.Filtered:
		if r.Relation == proximity.Overlapping {
			return b.combinations([]proximity.Rule{r.Rule, r.Other}, func(parts []proximity.Rule) proximity.Rule {
				r.Rule, r.Other = parts[0], parts[1]
				return r
			})
		}
	}
	return []proximity.Rule{rule}, nil
}

func (b *intervalBuilder) combinations(
	parts []proximity.Rule, join func([]proximity.Rule) proximity.Rule,
) (all []proximity.Rule, err error) {
	lists := [][]proximity.Rule{nil}
	for _, part := range parts {
		choices, err := b.alternatives(part)
		if err = cmp.Or(err, b.c.count(len(lists)*len(choices))); err != nil {
			return nil, err
		}
		var longer [][]proximity.Rule
		for _, list := range lists {
			for _, choice := range choices {
				longer = append(longer, append(slices.Clip(list), choice))
			}
		}
		lists = longer
	}
	for _, list := range lists {
		all = append(all, join(list))
	}
	return all, nil
}
