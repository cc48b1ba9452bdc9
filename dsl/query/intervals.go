package query

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/proximity"
	"github.com/taut-search/taut/engine/search"
)

type intervals struct {
	common
	field string
	rule  intervalRule
}

// intervalRule is one parsed rule of an intervals query.
type intervalRule func(b *intervalBuilder) (proximity.Rule, error)

func parseIntervals(p *parser) (Query, error) {
	q := &intervals{common: plain}
	err := p.fieldQuery(&q.field, nil, func() error {
		return p.fields(&q.common, parse.Options{parse.Others(func(name string) error { return p.namedRule(name, &q.rule) })})
	})
	if err == nil && q.rule == nil {
		err = p.Errorf("Missing intervals from interval query definition")
	}
	return q, err
}

func (q *intervals) compile(c *Compiler) (search.Query, error) {
	return c.onField(q.field, func(f *mapping.Field) (_ search.Query, err error) {
		b := &intervalBuilder{
			c: c, field: f, known: map[[2]string]proximity.Word{}, Proximity: search.Proximity{Field: f.Name, Kind: search.Intervals},
		}
		b.Rule, err = q.rule(b)
		return b.Proximity, err
	})
}

func (p *parser) intervalRule(into *intervalRule) error {
	p.depth++
	if p.depth > MaxDepth {
		return tooDeep()
	}
	err := p.Object(func(name string) error { return p.namedRule(name, into) })
	p.depth--
	if err == nil && *into == nil {
		err = p.Errorf("Expected an interval rule")
	}
	return err
}

func (p *parser) namedRule(name string, into *intervalRule) (err error) {
	switch {
	case *into != nil:
		return p.Errorf("Only one interval rule can be specified, found another: [%s]", name)
	case name == "match":
		*into, err = p.matchRule()
	case name == "all_of" || name == "any_of":
		*into, err = p.combiningRule(name == "all_of")
	case name == "prefix" || name == "wildcard" || name == "regexp" || name == "fuzzy" || name == "range":
		*into, err = p.patternRule(name)
	default:
		err = p.Errorf("Unknown interval type [%s], expecting one of [match, any_of, all_of, prefix, wildcard, regexp, fuzzy, range]", name)
	}
	return err
}

// intervalOrder is how the parts of a rule must lie.
type intervalOrder struct {
	maxGaps int // negative for any
	ordered bool
	filter  func(b *intervalBuilder, rule proximity.Rule) (proximity.Rule, error)
}

func (a *intervalOrder) options(p *parser) parse.Options {
	a.maxGaps, a.filter = -1, func(_ *intervalBuilder, rule proximity.Rule) (proximity.Rule, error) { return rule, nil }
	return parse.Options{
		parse.Var("max_gaps", p.Int, &a.maxGaps),
		parse.Var("ordered", p.Bool, &a.ordered),
		parse.Func("filter", func() error { return p.intervalFilter(a) }),
	}
}

var intervalRelations = map[string]proximity.Relation{
	"containing": proximity.Containing, "contained_by": proximity.ContainedBy, "overlapping": proximity.Overlapping,
	"before": proximity.Before, "after": proximity.After,
}

func (p *parser) intervalFilter(a *intervalOrder) error {
	var other intervalRule
	return p.Object(func(name string) error {
		positive, negate := strings.CutPrefix(name, "not_")
		relation, known := intervalRelations[positive]
		switch {
		case name == "script":
			var source *script.Script
			a.filter = func(b *intervalBuilder, rule proximity.Rule) (proximity.Rule, error) {
				return b.c.scriptedIntervals(source, rule)
			}
			return p.script(&source)
		case !known || negate && relation > proximity.Overlapping || other != nil:
			return p.Errorf("Unknown or repeated filter type [%s]", name)
		}
		a.filter = func(b *intervalBuilder, rule proximity.Rule) (proximity.Rule, error) {
			defer func(outside bool) { b.excluded = outside }(b.excluded)
			b.excluded = b.excluded || negate
			reference, err := other(b)
			if err != nil {
				return nil, err
			}
			return b.filtered(proximity.Filtered{Rule: rule, Relation: relation, Other: reference, Negate: negate})
		}
		return p.intervalRule(&other)
	})
}

// wordSource is where a rule's words are looked for, and how they are analysed.
type wordSource struct{ analyzer, field string }

func (s *wordSource) addOptions(p *parser, table parse.Options) parse.Options {
	table = append(table,
		parse.Var("analyzer", p.String, &s.analyzer),
		parse.Var("use_field", p.String, &s.field),
	)
	return table
}

func (p *parser) matchRule() (intervalRule, error) {
	var text *string
	var from wordSource
	var a intervalOrder
	table := from.addOptions(p, a.options(p))
	table = append(table, parse.Optional("query", p.String, &text))
	err := p.fields(nil, table)
	return func(b *intervalBuilder) (proximity.Rule, error) {
		f, analyzer, err := b.source(from)
		if err != nil {
			return nil, err
		}
		g, err := b.c.analyze(analyzer, *text)
		if err != nil {
			return nil, err
		}
		rule, err := b.fromGraph(f, g, a)
		if err != nil {
			return nil, err
		}
		return a.filter(b, rule)
	}, p.requires(err, text != nil, "query")
}

func (p *parser) combiningRule(all bool) (intervalRule, error) {
	var parts []intervalRule
	var a intervalOrder
	table := a.options(p)
	if !all {
		table = table.Only("filter")
	}
	table = append(table, parse.Func("intervals", func() error {
		return p.OneOrMany(func() error {
			parts = append(parts, nil)
			return p.intervalRule(&parts[len(parts)-1])
		})
	}))
	err := p.fields(nil, table)
	return func(b *intervalBuilder) (rule proximity.Rule, err error) {
		rules := make([]proximity.Rule, len(parts))
		for i, part := range parts {
			if rules[i], err = part(b); err != nil {
				return nil, err
			}
		}
		rule = anyInterval(rules)
		if all {
			if rule, err = b.arrange(rules, a); err != nil {
				return nil, err
			}
		}
		return a.filter(b, rule)
	}, p.requires(err, len(parts) > 0, "intervals")
}

func (p *parser) patternRule(kind string) (intervalRule, error) {
	var text string
	var from wordSource
	var in interval
	fuzzy, table := defaultFuzzyOptions, from.addOptions(p, parse.Options{})
	switch kind {
	case "range":
		for _, key := range []string{"gt", "gte", "lt", "lte"} {
			table = append(table, parse.Func(key, func() error { return in.readBound(p, key) }).Nullable())
		}
	case "fuzzy":
		table = fuzzy.addOptions(p, table, "prefix_length", "", "transpositions", "").Without("")
		fallthrough
	default:
		table = append(table, parse.Var(cmp.Or(map[string]string{"prefix": "prefix", "fuzzy": "term"}[kind], "pattern"), p.String, &text))
	}
	err := p.fields(nil, table)
	if err == nil && kind == "range" && (!in.from.Given() || !in.to.Given()) {
		err = compat.IllegalArgument("The [range] rule needs a lower and an upper bound")
	}
	return func(b *intervalBuilder) (proximity.Rule, error) {
		f, analyzer, err := b.source(from)
		if err != nil {
			return nil, err
		}
		var q search.Query
		spelling := analyzer.Normalize(text)
		switch in := in; kind {
		case "prefix":
			q, err = b.c.prefix(f, spelling, automaton.Options{})
		case "wildcard":
			spelling = normalizeWildcard(text, analyzer.Normalize)
			q, err = b.c.wildcard(f, spelling, automaton.Options{})
		case "regexp":
			q, err = b.c.regexp(f, spelling, automaton.Options{Syntax: automaton.AllSyntax})
		case "fuzzy":
			q = fuzzy.pattern(f.Name, spelling)
			spelling = fmt.Sprintf("%#v", q)
		case "range":
			in.from.Text, in.to.Text = analyzer.Normalize(in.from.Text), analyzer.Normalize(in.to.Text)
			q, err = b.c.between(f, in)
			spelling = fmt.Sprintf("%#v", in)
		}
		if err != nil {
			return nil, err
		}
		return b.anyTerm(f, q.(search.TermPattern), fmt.Sprintf("%s %q %s", kind, f.Name, spelling)), nil
	}, err
}
