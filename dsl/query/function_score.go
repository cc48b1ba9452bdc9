package query

import (
	"math"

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

// read takes a key that belongs to the function, and reports whether it does.
func (f *weightedFunction) read(p *parser, key string) (known bool, err error) {
	if key == "weight" {
		return true, given(p.boost, &f.weight)()
	}
	parse := scoreFunctions[key]
	if parse != nil && f.function != nil {
		return true, p.Errorf("failed to parse function_score functions. already found a function, now encountering [%s].", key)
	}
	if parse != nil {
		f.function, err = parse(p, key)
	}
	return parse != nil, err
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
	table := options{
		"query": into(p.inner, &q.query), "max_boost": into(p.Float32, &q.maxBoost), "min_score": given(p.Float32, &q.minScore),
		"score_mode": choice(p, "score_mode", &q.scoreMode, "multiply", "sum", "avg", "max", "min", "first"),
		"boost_mode": choice(p, "boost_mode", &q.boostMode, "multiply", "sum", "avg", "max", "min", "replace"),
		"functions":  func() error { return p.Array(func() error { return q.parseFunction(p) }) },
	}
	var lone weightedFunction
	err := p.Object(func(key string) error {
		if known, err := lone.read(p, key); known {
			return err
		}
		return p.known(&q.common, table, key)
	})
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
	err := p.Object(func(key string) error {
		if known, err := f.read(p, key); known {
			return err
		}
		return p.known(nil, options{"filter": into(p.inner, &f.filter)}, key)
	})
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
