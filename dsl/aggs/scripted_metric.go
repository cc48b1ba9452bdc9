package aggs

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/search"
)

type scriptedMetric struct {
	init, visit, combine, reduce *script.Script // init may be nil
	params                       []byte         // of the first three, beside their own
}

func (p *parser) script(target **script.Script) error { return script.Read(p.Reader, target) }

func parseScriptedMetric(p *parser) (aggregation, error) {
	m := new(scriptedMetric)
	var shared script.Script
	err := p.fields(parse.Options{
		parse.Var("init_script", p.script, &m.init),
		parse.Var("map_script", p.script, &m.visit),
		parse.Var("combine_script", p.script, &m.combine),
		parse.Var("reduce_script", p.script, &m.reduce),
		parse.Func("params", func() error { return shared.ReadParams(p.Reader) }),
	})
	m.params = shared.Params
	switch {
	case err != nil:
		return nil, err
	case m.visit == nil:
		return nil, required("map_script")
	case m.combine == nil:
		return nil, compat.IllegalArgument("[combineScript] must not be null: [%s]", p.name)
	case m.reduce == nil:
		return nil, compat.IllegalArgument("[reduceScript] must not be null: [%s]", p.name)
	}
	return m, nil
}

// shardMetric is a scriptedMetric on one shard.
type shardMetric struct {
	scripts              *perdoc.Session
	init, visit, combine *perdoc.Script
}

func (m *scriptedMetric) plan(_ *node, p *planner, _ []aggs.Plan) (aggs.Plan, error) {
	var failure error
	compile := func(source *script.Script, where *painless.Context) (compiled *perdoc.Script) {
		if source != nil && failure == nil {
			source, failure = withParams(source, m.params)
			if failure == nil {
				compiled, failure = p.Scripts().Compile(source, where)
			}
		}
		return compiled
	}
	s := shardMetric{
		scripts: p.Scripts(), init: compile(m.init, script.MetricInit), visit: compile(m.visit, perdoc.MetricMap),
		combine: compile(m.combine, script.MetricCombine),
	}
	if failure != nil {
		return nil, failure
	}
	return &aggs.Visit{Scores: s.visit.Uses("_score"), Do: s.run}, nil
}

// withParams returns a script that has more parameters.
func withParams(s *script.Script, more []byte) (*script.Script, error) {
	joined := *s
	if s.Params == nil || more == nil {
		joined.Params = slices.Concat(more, s.Params)
		return &joined, nil
	}
	own, _ := painless.ParseJSON(s.Params) // both have been read before
	all, _ := painless.ParseJSON(more)
	for name, v := range own.Map().All() {
		if _, taken := all.Map().Get(name); taken {
			return nil, compat.IllegalArgument("Parameter name \"%s\" used in both aggregation and script parameters", name)
		}
		all.Map().Put(name, v)
	}
	var err error
	joined.Params, err = painless.AppendJSON(nil, all)
	return &joined, err
}

func (s shardMetric) run(docs []aggs.Visited, reserve func(bytes int) error) ([]byte, error) {
	state := &metricState{Value: painless.Ref(painless.NewHashMap()), reserve: reserve}
	if s.init != nil {
		if _, err := s.init.Run(state.Value); err != nil {
			return nil, err
		}
	}
	var leaf *search.Leaf
	var runner *perdoc.Runner
	for _, d := range docs {
		if own := s.scripts.Reader.LeafWith(d.Doc); own != leaf {
			leaf, runner = own, s.visit.Open(own)
			runner.Set(script.OwnVariable, state.Value)
		}
		runner.SetScore(d.Score)
		runner.On(d.Doc - leaf.Base)
		if err := cmp.Or(s.scripts.Err(), state.grew(runner.Allocated())); err != nil {
			return nil, err
		}
	}
	combined, err := s.combine.Run(state.Value)
	if err != nil {
		return nil, err
	}
	return painless.Pack(combined)
}

// metricState accounts for what a script keeps from one document to the next.
type metricState struct {
	painless.Value
	reserve             func(bytes int) error
	reserved, allocated int
}

// grew takes the bytes that a run allocated. Most of those are garbage, so the state is
// measured only each time that it may have doubled.
func (s *metricState) grew(bytes int) error {
	const unnoticed = 1 << 20
	s.allocated += bytes
	if s.allocated < max(s.reserved, unnoticed) {
		return nil
	}
	more := max(painless.SizeOf(s.Value)-s.reserved, 0)
	s.reserved, s.allocated = s.reserved+more, 0
	return s.reserve(more)
}

func (m *scriptedMetric) merge(r *reducer, res *result) error {
	states := painless.NewList(nil)
	for _, part := range res.parts {
		if part.Opaque == nil {
			continue
		}
		state, err := painless.Unpack(part.Opaque)
		if err != nil {
			return err
		}
		states.Values = append(states.Values, state)
	}
	compiled, err := r.compile(m.reduce, script.MetricReduce)
	if err != nil {
		return err
	}
	reduced, err := compiled.Run(painless.Ref(states))
	if err != nil {
		return err
	} else if reduced.IsNumber() {
		res.outputs = []float64{reduced.Double()}
	}
	res.head, err = painless.AppendJSON([]byte(`"value":`), reduced)
	return cmp.Or(err, r.account.Reserve(len(res.head)))
}

func (m *scriptedMetric) value(_ *schema, res *result, key string) (float64, error) {
	if res.outputs == nil {
		return 0, notANumber(res.kind, res.name)
	}
	return singleValue(res, key, res.outputs[0])
}

func (m *scriptedMetric) write(*reducer, *result) {}
