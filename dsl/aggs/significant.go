package aggs

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/search"
)

// significant is significant_terms, or with text, significant_text.
type significant struct {
	byValue
	sizes
	filters    termFilters
	background query.Query // may be nil
	heuristic  heuristic
	text       *analysedText
}

func parseSignificant(p *parser) (aggregation, error) {
	s := &significant{byValue: byValue{p.newValues("")}, sizes: sizes{size: 10, minDocs: 3}, heuristic: jlh}
	s.asKeys = true
	table := s.valueSpec.options(p).With(s.sizes.options(p)).With(s.filters.options(p)).With(p.heuristics(&s.heuristic))
	table = append(table, parse.Func("background_filter", func() (err error) {
		s.background, err = p.query()
		return err
	}))
	if p.kind == "significant_text" {
		s.text = new(analysedText)
		table = table.Without("missing", "format", "script", "value_type").With(s.text.options(p))
	} else {
		table = table.With(p.termsHint(new(string)))
	}
	err := s.read(p, table)
	s.setShardSize(2 * s.defaultShardSize())
	return s, err
}

func (s *significant) plan(n *node, p *planner, children []aggs.Plan) (_ aggs.Plan, err error) {
	plan := &aggs.Significant{Score: s.heuristic, Size: s.shardSize, MinDocs: int64(s.shardMinDocs), Children: children}
	var c shardValues
	if s.text == nil {
		c, err = s.resolve(p, discrete)
	} else {
		c, err = s.text.resolve(s.valueSpec, p)
		if c.mapped != nil {
			plan.Indexed = c.mapped.Name
		}
	}
	plan.Source = c.source
	if err != nil {
		return nil, err
	}
	if plan.Accept, err = s.filters.acceptor(n, c.format); err != nil {
		return nil, err
	}
	plan.Background, err = s.compileBackground(p)
	if p.Mapping.HasNested() {
		plan.Level = p.within.Docs()
	}
	return plan, err
}

func (s *significant) compileBackground(p *planner) (search.Query, error) {
	visible, err := p.everything()
	if err != nil || s.background == nil {
		return visible, err
	}
	own, err := p.Compile(s.background, nil)
	return search.Bool{Filter: []search.Query{own.Query, visible}}, err
}

func population(parts []*aggs.Partial) (all aggs.Population) {
	for _, p := range parts {
		all.Subset, all.Superset = all.Subset+p.Population.Subset, all.Superset+p.Population.Superset
	}
	return all
}

func frequency(g *aggs.Group) (term aggs.Population) {
	for _, m := range g.Members {
		term.Subset, term.Superset = term.Subset+m.Docs, term.Superset+m.Background
	}
	return term
}

func (s *significant) merge(r *reducer, res *result) error {
	groups, err := r.groups(res, s.minDocs)
	if err != nil {
		return err
	}
	all := population(res.parts)
	score := func(g aggs.Group) float64 { return s.heuristic(frequency(&g), all) }
	groups = slices.DeleteFunc(groups, func(g aggs.Group) bool { return !(score(g) > 0) })
	slices.Reverse(groups) // ties go to the later key
	slices.SortStableFunc(groups, func(a, b aggs.Group) int { return cmp.Compare(score(b), score(a)) })
	return r.show(res, groups[:min(len(groups), s.size)])
}

func (s *significant) typeName(schema *schema) string { return "sig" + s.typeLetter(schema) + "terms" }

func (s *significant) write(r *reducer, res *result) {
	all := population(res.parts)
	r.integer("doc_count", res.scaled(all.Subset))
	r.integer("bg_count", all.Superset)
	r.writeBuckets(res, false, func(b *bucket) {
		term := frequency(&b.Group)
		r.termKey(b.Key, r.formatOf(s.valueSpec))
		r.integer("doc_count", b.Docs)
		r.double("score", s.heuristic(term, all))
		r.integer("bg_count", term.Superset)
	})
}
