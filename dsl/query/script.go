package query

import (
	"cmp"
	"sync"

	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/proximity"
	"github.com/taut-search/taut/engine/scoring"
	"github.com/taut-search/taut/engine/search"
)

func (p *parser) script(into **script.Script) error { return script.Read(p.Reader, into) }

type scriptQuery struct {
	common
	script *script.Script
}

func parseScriptQuery(p *parser) (Query, error) {
	q := &scriptQuery{common: plain}
	err := p.fields(&q.common, parse.Options{parse.Var("script", p.script, &q.script)})
	return q, p.requires(err, q.script != nil, "script")
}

func (q *scriptQuery) compile(c *Compiler) (search.Query, error) {
	compiled, err := c.Scripts.ForQuery().Compile(q.script, perdoc.Filter)
	return search.Where{Name: "script", Query: search.All{}, Test: search.IsTrue(compiled.Booleans())}, cmp.Or(c.expensive("script"), err)
}

type scriptScore struct {
	common
	query    Query
	script   *script.Script
	minScore *float32
}

func parseScriptScore(p *parser) (Query, error) {
	q := &scriptScore{common: plain}
	err := p.fields(&q.common, parse.Options{
		parse.Var("query", p.inner, &q.query),
		parse.Var("script", p.script, &q.script),
		parse.Optional("min_score", p.Float32, &q.minScore),
	})
	return q, p.requires(p.requires(err, q.query != nil, "query"), q.script != nil, "script")
}

func (q *scriptScore) compile(c *Compiler) (search.Query, error) {
	inner, err := c.compile(q.query)
	if err != nil {
		return nil, err
	}
	compiled, err := c.Scripts.ForQuery().Compile(q.script, perdoc.Score)
	if err = cmp.Or(c.expensive("script score"), err); err != nil {
		return nil, err
	}
	if !compiled.Uses("_score") {
		inner = search.ConstantScore{Query: inner}
	}
	scored := scoring.ComputedScore{Script: cmp.Or(q.script.ID, q.script.Source), Query: inner, Source: compiled.Doubles()}
	return withMinScore(scored.Build(), q.minScore), nil
}

func parseScriptFunction(p *parser, _ string) (scoreFunction, error) {
	var source *script.Script
	err := p.fields(nil, parse.Options{parse.Var("script", p.script, &source)})
	return func(c *Compiler) (scoring.Function, error) {
		compiled, err := c.Scripts.ForQuery().Compile(source, perdoc.Score)
		return scoring.Computed{Source: compiled.Doubles()}, err
	}, p.requires(err, source != nil, "script")
}

// scriptedInterval is the variable of a script that filters intervals.
type scriptedInterval struct{ proximity.Match }

// IntervalContext is that of the scripts that filter intervals.
var (
	IntervalContext = script.NewContext("interval", "boolean", "def interval")
	intervalClass   = painless.NewClass("org.elasticsearch.index.query.IntervalFilterScript$Interval", func() painless.Methods {
		return painless.Methods{
			"int getStart()": painless.Func1(func(i *scriptedInterval) int { return i.Start }),
			"int getEnd()":   painless.Func1(func(i *scriptedInterval) int { return i.End - 1 }),
			"int getGaps()":  painless.Func1(func(i *scriptedInterval) int { return i.Slack }),
		}
	})
)

func (*scriptedInterval) Class() *painless.Class { return intervalClass }

func (c *Compiler) scriptedIntervals(source *script.Script, rule proximity.Rule) (proximity.Rule, error) {
	compiled, err := c.Scripts.Compile(source, IntervalContext)
	// A rule is shared by all the goroutines of a search.
	machines := &sync.Pool{New: func() any { return compiled.NewMachine(new(scriptedInterval)) }}
	return proximity.Where{Rule: rule, Keep: func(match proximity.Match) bool {
		if c.Scripts.Err() != nil {
			return false
		}
		m := machines.Get().(*painless.Machine)
		defer machines.Put(m)
		current := m.Host.(*scriptedInterval)
		current.Match = match
		m.Set(1, painless.Ref(current))
		keep, err := m.Run()
		c.Scripts.Fail(err)
		return keep.Bool()
	}}, err
}
