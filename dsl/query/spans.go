package query

import (
	"cmp"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/proximity"
	"github.com/taut-search/taut/engine/search"
)

// span is any span query. Nested ones compile together into one rule.
type span struct {
	common
	rule func(b *spanBuilder) (proximity.Rule, error)
}

type spanBuilder struct {
	c *Compiler
	search.Proximity
	mask     string // the field that words pretend to be in
	excluded bool
}

func (q *span) compile(c *Compiler) (_ search.Query, err error) {
	b := &spanBuilder{c: c, Proximity: search.Proximity{Kind: search.Spans}}
	b.Rule, err = q.rule(b)
	return b.Proximity, err
}

func (b *spanBuilder) word(field string, fill func(*mapping.Field, *search.Word) error) (proximity.Rule, error) {
	w := search.Word{Field: field, Excluded: b.excluded}
	if f := b.c.Mapping.Field(field); f != nil {
		if !f.HasPositions() {
			return nil, compat.IllegalArgument("Span term query requires position data, but field %s was indexed without position data",
				field)
		}
		w.Field = f.Name
		if err := fill(f, &w); err != nil {
			return nil, err
		}
	}
	field = cmp.Or(b.mask, w.Field)
	if b.Field != "" && b.Field != field {
		return nil, compat.IllegalArgument("Clauses must have same field.")
	}
	b.Field, b.Words = field, append(b.Words, w)
	return proximity.Word(len(b.Words) - 1), b.c.count(1)
}

func (b *spanBuilder) rules(spans ...*span) (rules []proximity.Rule, err error) {
	rules = make([]proximity.Rule, len(spans))
	for i := 0; i < len(spans) && err == nil; i++ {
		rules[i], err = spans[i].rule(b)
	}
	return rules, err
}

func (p *parser) span(into **span) error {
	q, err := p.query()
	if err != nil {
		return err
	}
	inner, isSpan := q.(*span)
	*into = inner
	switch {
	case !isSpan:
		return p.Errorf("[%s] clauses must be of type span query", p.kind)
	case inner.boost != 1:
		return p.Errorf("%s [clauses] as a nested span clause can't have non-default boost value [%v]", p.kind, inner.boost)
	}
	return nil
}

func (p *parser) spans(into *[]*span) error {
	return p.OneOrMany(func() error {
		*into = append(*into, nil)
		return p.span(&(*into)[len(*into)-1])
	})
}

func parseSpanTerm(p *parser) (Query, error) {
	q := &span{common: plain}
	var field string
	var value parse.Scalar
	q.rule = func(b *spanBuilder) (proximity.Rule, error) {
		return b.word(field, func(_ *mapping.Field, w *search.Word) error {
			w.Terms = [][]byte{[]byte(value.Text)}
			return nil
		})
	}
	return q, p.fieldOptions(&q.common, &field, &value,
		parse.Options{parse.Var("value", p.Scalar, &value), parse.Var("term", p.Scalar, &value)})
}

func parseSpanGap(p *parser) (Query, error) {
	var width int
	q := &span{common: plain, rule: func(*spanBuilder) (proximity.Rule, error) { return proximity.Gap(width), nil }}
	return q, p.Object(func(string) error { return p.Option(p.kind, "width", parse.Options{p.atLeast("width", 0, &width)}) })
}

func parseSpanMulti(p *parser) (Query, error) {
	q := &span{common: plain}
	var match Query
	var field string
	err := p.fields(&q.common, parse.Options{parse.Var("match", p.inner, &match)})
	switch inner := match.(type) {
	case *patternQuery:
		field = inner.field
	case *fuzzy:
		field = inner.field
	case *rangeQuery:
		field = inner.field
	default:
		err = cmp.Or(err, error(p.Errorf("[span_multi] [match] must be of type multi term query")))
	}
	q.rule = func(b *spanBuilder) (proximity.Rule, error) {
		return b.word(field, func(_ *mapping.Field, w *search.Word) error {
			compiled, err := match.compile(b.c)
			switch inner := compiled.(type) {
			case search.Expanded:
				w.Expansions = []search.Expansion{inner.Expansion}
			case search.TermPattern:
				w.Expansions = []search.Expansion{{Pattern: inner, Limit: MaxClauses, Whole: true}}
			default:
				err = cmp.Or(err, error(compat.IllegalArgument("[span_multi] needs a pattern over the terms of [%s]", field)))
			}
			return err
		})
	}
	return q, err
}

func parseSpanNear(p *parser) (Query, error) {
	q, near := &span{common: plain}, proximity.Near{InOrder: true}
	var clauses []*span
	q.rule = func(b *spanBuilder) (_ proximity.Rule, err error) {
		near := near
		if near.Rules, err = b.rules(clauses...); err != nil || len(clauses) == 1 {
			return near.Rules[0], err
		}
		for i, rule := range near.Rules {
			if _, isGap := rule.(proximity.Gap); isGap && (!near.InOrder || i == 0) {
				return nil, compat.IllegalArgument("Gaps can only be added to ordered near queries, after a clause")
			}
		}
		return near, nil
	}
	err := p.fields(&q.common, parse.Options{
		parse.Var("clauses", p.spans, &clauses),
		parse.Var("slop", p.Int, &near.Slop),
		parse.Var("in_order", p.Bool, &near.InOrder),
	})
	return q, p.requires(err, len(clauses) > 0, "clauses")
}

func parseSpanOr(p *parser) (Query, error) {
	q := &span{common: plain}
	var clauses []*span
	q.rule = func(b *spanBuilder) (proximity.Rule, error) {
		rules, err := b.rules(clauses...)
		return proximity.Either(rules), err
	}
	err := p.fields(&q.common, parse.Options{parse.Var("clauses", p.spans, &clauses)})
	return q, p.requires(err, len(clauses) > 0, "clauses")
}

func parseSpanFirst(p *parser) (Query, error) {
	q, end := &span{common: plain}, -1
	var match *span
	q.rule = func(b *spanBuilder) (proximity.Rule, error) {
		rule, err := match.rule(b)
		return proximity.First{Rule: rule, End: end}, err
	}
	err := p.fields(&q.common, parse.Options{parse.Var("match", p.span, &match), p.atLeast("end", 0, &end)})
	return q, p.requires(p.requires(err, match != nil, "match"), end >= 0, "end")
}

func parseSpanNot(p *parser) (Query, error) {
	q := &span{common: plain}
	var include, exclude *span
	var pre, post, dist int
	q.rule = func(b *spanBuilder) (_ proximity.Rule, err error) {
		rule := proximity.Filtered{Relation: proximity.Overlapping, Negate: true, Pre: max(0, pre, dist), Post: max(0, post, dist)}
		if rule.Rule, err = include.rule(b); err != nil {
			return nil, err
		}
		defer func(outside bool) { b.excluded = outside }(b.excluded)
		b.excluded = true
		rule.Other, err = exclude.rule(b)
		return rule, err
	}
	err := p.fields(&q.common, parse.Options{
		parse.Var("include", p.span, &include),
		parse.Var("exclude", p.span, &exclude),
		parse.Var("pre", p.Int, &pre),
		parse.Var("post", p.Int, &post),
		parse.Var("dist", p.Int, &dist),
	})
	if err == nil && dist != 0 && (pre != 0 || post != 0) {
		err = p.Errorf("span_not can either use [dist] or [pre] & [post] (or none)")
	}
	return q, p.requires(p.requires(err, include != nil, "include"), exclude != nil, "exclude")
}

// parseSpanContainment reads span_containing and span_within.
func parseSpanContainment(p *parser) (Query, error) {
	q, within := &span{common: plain}, p.kind == "span_within"
	var big, little *span
	q.rule = func(b *spanBuilder) (proximity.Rule, error) {
		rules, err := b.rules(big, little)
		if within {
			return proximity.Filtered{Rule: rules[1], Relation: proximity.ContainedBy, Other: rules[0]}, err
		}
		return proximity.Filtered{Rule: rules[0], Relation: proximity.Containing, Other: rules[1]}, err
	}
	err := p.fields(&q.common, parse.Options{parse.Var("big", p.span, &big), parse.Var("little", p.span, &little)})
	return q, p.requires(p.requires(err, big != nil, "big"), little != nil, "little")
}

func parseSpanMasking(p *parser) (Query, error) {
	q := &span{common: plain}
	var inner *span
	var field string
	q.rule = func(b *spanBuilder) (proximity.Rule, error) {
		defer func(outside string) { b.mask = outside }(b.mask)
		b.mask = cmp.Or(b.mask, field)
		return inner.rule(b)
	}
	err := p.fields(&q.common, parse.Options{parse.Var("query", p.span, &inner), parse.Var("field", p.String, &field)})
	return q, p.requires(p.requires(err, inner != nil, "query"), field != "", "field")
}
