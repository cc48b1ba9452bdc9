package differential

import (
	"slices"
	"strings"
)

func (g *generator) positionalQuery() string {
	if g.IntN(2) == 0 {
		return g.span(g.textField(), 1+g.IntN(2))
	}
	return named("intervals", member(pick(g, "title", "english"), g.intervals(g.IntN(3), true)))
}

// commonWord returns a word that is likely to be near any other.
func (g *generator) commonWord() string {
	return pick(g, strings.Fields("quick brown fox new york box the dog")...)
}

func (g *generator) span(field string, depth int) string {
	if depth == 0 {
		if g.IntN(8) == 0 {
			return named("span_multi", member("match", named("prefix", member(field, quote(g.start())))))
		}
		return named("span_term", member(field, quote(g.commonWord())))
	}
	inner := func() string { return g.span(field, g.IntN(depth)) }
	near := named("span_near", member("clauses", array(g.several(2, 3, inner)...)), member("slop", g.number(0, 6)),
		member("in_order", pick(g, true, false)))
	return pick(g, near, near,
		named("span_or", member("clauses", array(g.several(1, 3, inner)...))),
		named("span_first", member("match", inner()), member("end", g.number(1, 6))),
		named("span_not", member("include", inner()), member("exclude", inner()), g.sometimes("pre", "1", "3"), g.sometimes("post", "2")),
		named(pick(g, "span_containing", "span_within"), member("big", near), member("little", inner())),
	)
}

func (g *generator) intervals(depth int, outermost bool) string {
	inner := func() string { return g.intervals(g.IntN(depth), false) }
	filter := ""
	if depth > 0 && g.IntN(3) == 0 {
		relation := pick(g, strings.Fields(
			"containing contained_by not_containing not_contained_by overlapping not_overlapping before after")...)
		filter = member("filter", object(member(relation, inner())))
	}
	gaps, ordered := g.sometimes("max_gaps", "0", "1", "4"), g.sometimes("ordered", "true")
	switch choice := g.IntN(6); {
	case depth > 0 && choice < 2:
		return named("all_of", member("intervals", array(g.several(2, 3, inner)...)), gaps, ordered, filter)
	case depth > 0 && choice < 4:
		return named("any_of", member("intervals", array(g.several(2, 3, inner)...)), filter)
	case depth == 0 && choice == 0:
		return pick(g, named("prefix", member("prefix", quote(g.start()))), named("wildcard", member("pattern", `"?o*"`)),
			named("fuzzy", member("term", `"quack"`)))
	}
	words := g.several(1, 3, g.commonWord)
	if !outermost { // inside another rule, Lucene loses track of a repeated word's end
		words = slices.Compact(slices.Sorted(slices.Values(words)))
		g.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	}
	return named("match", member("query", quote(strings.Join(words, " "))), gaps, ordered, filter)
}
