package query

import (
	"math"

	"github.com/taut-search/taut/engine/search"
)

// combination is a score_mode or boost_mode.
type combination uint8

const (
	multiply combination = iota
	sum
	average
	maximum
	minimum
	firstOrReplace
)

func (m combination) of(a, b float64) float64 {
	switch m {
	case multiply:
		return a * b
	case maximum:
		return max(a, b)
	case minimum:
		return min(a, b)
	}
	return a + b
}

// scoreFunction is a parsed function, to be bound to a shard and opened on its leaves.
type scoreFunction func(c *Compiler) (func(*search.Leaf) leafFunction, error)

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
	scoreMode, boostMode combination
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
		q.scoreMode = firstOrReplace // so that an average does not cancel a lone weight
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

func (q *functionScore) compile(c *Compiler) (_ search.Query, err error) {
	rescored := search.Rescored{Name: "function score", BoostsQuery: true}
	rescored.Query, err = c.compile(q.query)
	bound := make([]boundFunction, len(q.functions))
	for i := 0; i < len(bound) && err == nil; i++ {
		bound[i], err = q.functions[i].bind(c, &rescored.Filters)
	}
	rescored.Open = func(leaf *search.Leaf) search.ScoreFunc { return q.open(bound, leaf).score }
	rescored.Bound = func(leaf *search.Leaf) search.BoundFunc { return q.open(bound, leaf).most }
	var compiled search.Query = rescored
	if len(bound) == 0 {
		compiled = rescored.Query
	}
	if q.minScore != nil {
		compiled = search.MinScore{Query: compiled, Min: *q.minScore}
	}
	return compiled, err
}

func (f *weightedFunction) bind(c *Compiler, filters *[]search.Query) (b boundFunction, err error) {
	b = (boundFunction{filter: -1, weight: 1, open: weightAlone})
	if f.weight != nil {
		b.weight = float64(*f.weight)
	}
	if f.filter != nil {
		filter, err := c.compile(f.filter)
		b.filter, *filters = len(*filters), append(*filters, filter)
		if err != nil {
			return b, err
		}
	}
	if f.function != nil {
		b.open, err = f.function(c)
	}
	return b, err
}
