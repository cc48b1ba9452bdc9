package query

import (
	"math"

	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/scoring"
	"github.com/taut-search/taut/engine/search"
)

// scoreFunction is a parsed function, to be compiled for a shard.
type scoreFunction func(c *Compiler) (scoring.Function, error)

var scoreFunctions = map[string]func(p *parser, name string) (scoreFunction, error){
	"field_value_factor": parseFieldValueFactor, "random_score": parseRandomScore, "gauss": parseDecay, "exp": parseDecay,
	"linear":       parseDecay,
	"script_score": parseScriptFunction,
}

type weightedFunction struct {
	filter   Query         // nil for all documents
	function scoreFunction // nil for the weight alone
	weight   *float32
}

// options lists the weight and every kind of function, of which an object may hold one.
func (f *weightedFunction) options(p *parser) parse.Options {
	table := parse.Options{parse.Optional("weight", p.boost, &f.weight)}
	for kind, read := range scoreFunctions {
		table = append(table, parse.Func(kind, func() (err error) {
			if f.function != nil {
				return p.Errorf("failed to parse function_score functions. already found a function, now encountering [%s].", kind)
			}
			f.function, err = read(p, kind)
			return err
		}))
	}
	return table
}

// readFilter reads a query, or a list of queries that must all match.
func (f *weightedFunction) readFilter(p *parser) error {
	if p.Kind() != parse.Array {
		return p.inner(&f.filter)
	}
	all := &boolQuery{common: plain}
	f.filter = all
	return p.clauses(&all.filter)
}

func (f *weightedFunction) given() bool { return f.function != nil || f.weight != nil }

type functionScore struct {
	common
	query                Query
	functions            []weightedFunction
	scoreMode, boostMode scoring.Combination
	maxBoost             float32
	minScore             *float32
}

func parseFunctionScore(p *parser) (Query, error) {
	q := &functionScore{common: plain, query: MatchAll, maxBoost: math.MaxFloat32}
	table := parse.Options{
		parse.Var("query", p.inner, &q.query),
		parse.Var("max_boost", p.Float32, &q.maxBoost),
		parse.Optional("min_score", p.Float32, &q.minScore),
		choice(p, "score_mode", &q.scoreMode, "multiply", "sum", "avg", "max", "min", "first"),
		choice(p, "boost_mode", &q.boostMode, "multiply", "sum", "avg", "max", "min", "replace"),
		parse.Func("functions", func() error { return p.OneOrMany(func() error { return q.parseFunction(p) }) }),
	}
	var lone weightedFunction
	err := p.fields(&q.common, table.With(lone.options(p)))
	if lone.given() {
		q.functions = append(q.functions, lone)
		if err == nil && len(q.functions) > 1 {
			err = p.Errorf(
				"failed to parse [function_score] query. [you can either define [functions] array or a single function, not both.]")
		}
	}
	if len(q.functions) == 1 && q.functions[0].filter == nil {
		q.scoreMode = scoring.First // so that an average does not cancel a lone weight
	}
	return q, err
}

func (q *functionScore) parseFunction(p *parser) error {
	var f weightedFunction
	err := p.fields(nil, append(f.options(p), parse.Func("filter", func() error { return f.readFilter(p) })))
	q.functions = append(q.functions, f)
	if err == nil && !f.given() {
		err = p.Errorf("failed to parse [function_score] query. no function found")
	}
	return err
}

func (q *functionScore) compile(c *Compiler) (search.Query, error) {
	inner, err := c.compile(q.query)
	if err != nil {
		return nil, err
	}
	scored := scoring.FunctionScore{Query: inner, ScoreMode: q.scoreMode, BoostMode: q.boostMode, MaxBoost: q.maxBoost}
	for _, f := range q.functions {
		compiled, err := f.compile(c)
		if err != nil {
			return nil, err
		}
		scored.Functions = append(scored.Functions, compiled)
	}
	return withMinScore(scored.Build(), q.minScore), nil
}

func withMinScore(q search.Query, least *float32) search.Query {
	if least == nil {
		return q
	}
	return search.MinScore{Query: q, Min: *least}
}

func (f *weightedFunction) compile(c *Compiler) (compiled scoring.WeightedFunction, err error) {
	compiled.Weight = 1
	if f.weight != nil {
		compiled.Weight = float64(*f.weight)
	}
	if f.filter != nil {
		compiled.Filter, err = c.compile(f.filter)
	}
	if f.function != nil && err == nil {
		compiled.Function, err = f.function(c)
	}
	return compiled, err
}
