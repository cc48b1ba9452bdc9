package aggs

import (
	"cmp"
	"context"
	"math"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
)

// compile also ends a search that was cancelled, since scripts are all that can make reducing slow.
func (r *reducer) compile(source *script.Script, where *painless.Context) (*script.Compiled, error) {
	if err := context.Cause(r.ctx); err != nil {
		return nil, err
	}
	compiled, err := source.Compile(where, r.scripts)
	if err == nil {
		compiled.Memory = r.account.Pool
	}
	return compiled, err
}

// bucketsScript is a script that gets numbers of each bucket as parameters.
type bucketsScript struct {
	input
	script *script.Script
	names  []string
	inputs []*path
}

func (s *bucketsScript) parse(p *parser, without ...string) error {
	add := func(name string) error {
		s.names, s.inputs = append(s.names, name), append(s.inputs, new(path))
		return p.String(&s.inputs[len(s.inputs)-1].text)
	}
	err := p.fields(s.commonOptions(p).Without(without...).With(parse.Options{
		parse.Var("script", p.script, &s.script),
		parse.Func("buckets_path", func() error {
			switch p.Kind() {
			case parse.Object:
				return p.Object(add)
			case parse.Array:
				return p.Array(func() error { return add("_value" + strconv.Itoa(len(s.names))) })
			}
			return add("_value")
		}),
	}))
	if err == nil && (s.script == nil || s.inputs == nil) {
		err = required("buckets_path, script")
	}
	return err
}

func (s *bucketsScript) paths() []*path { return s.inputs }

func (s *bucketsScript) link(n *node) (err error) {
	for _, p := range s.inputs {
		err = cmp.Or(err, linkPath(p, n))
	}
	return cmp.Or(needsBuckets(n), err)
}

// each runs the script for every bucket, unless it skips gaps and the bucket has one.
func (s *bucketsScript) each(
	r *reducer, n *node, where *painless.Context, skips bool, buckets []bucket, take func(*bucket, painless.Value),
) error {
	compiled, err := r.compile(s.script, where)
	if err != nil {
		return err
	}
	machine, params := compiled.NewMachine(nil), compiled.Params()
	machine.Set(0, painless.Ref(params))
	for i := range buckets {
		hasGap, err := s.setParams(r, n, &buckets[i], params)
		if err = cmp.Or(err, context.Cause(r.ctx)); err != nil {
			return err
		} else if hasGap && skips {
			continue
		}
		v, err := machine.Run()
		if err != nil {
			return err
		}
		take(&buckets[i], v)
	}
	return nil
}

func (s *bucketsScript) setParams(r *reducer, n *node, b *bucket, params *painless.Map) (hasGap bool, err error) {
	for i, p := range s.inputs {
		x, found, err := s.gaps.read(r, p, n.parent, b)
		if err != nil {
			return false, err
		}
		params.Put(s.names[i], painless.Double(x))
		if !found && s.gaps != insertZeros {
			params.Put(s.names[i], painless.Null)
		}
		hasGap = hasGap || math.IsNaN(x)
	}
	return hasGap, nil
}

type bucketScript struct{ bucketsScript }

func parseBucketScript(p *parser) (aggregation, error) {
	s := new(bucketScript)
	return s, s.parse(p)
}

func (s *bucketScript) run(r *reducer, n *node, buckets []bucket) ([]bucket, error) {
	return buckets, s.each(r, n, script.BucketScript, s.gaps == skipGaps, buckets, func(b *bucket, v painless.Value) {
		if !v.IsNull() {
			b.add(n, v.Double())
		}
	})
}

// bucketSelector drops buckets of its parent. It has no result of its own.
type bucketSelector struct{ bucketsScript }

func parseBucketSelector(p *parser) (aggregation, error) {
	s := new(bucketSelector)
	return s, s.parse(p, "format")
}

func (s *bucketSelector) run(r *reducer, n *node, buckets []bucket) ([]bucket, error) {
	kept := buckets[:0]
	err := s.each(r, n, script.BucketSelector, false, buckets, func(b *bucket, v painless.Value) {
		if v.Bool() {
			kept = append(kept, *b)
		}
	})
	return kept, err
}

type movingFunction struct {
	seriesPipeline
	script        *script.Script
	window, shift int
}

func parseMovingFunction(p *parser) (aggregation, error) {
	f := new(movingFunction)
	switch err := f.parse(p, parse.Options{
		parse.Var("script", p.script, &f.script),
		parse.Var("window", p.Int, &f.window),
		parse.Var("shift", p.Int, &f.shift),
	}); {
	case err != nil:
		return nil, err
	case f.window <= 0:
		return nil, compat.IllegalArgument("[window] must be a positive, non-zero integer.")
	case f.script == nil:
		return nil, required("script")
	}
	return f, nil
}

// run leaves gaps out of the series: they neither get a result nor take a place in a window.
func (f *movingFunction) run(r *reducer, n *node, buckets []bucket) ([]bucket, error) {
	var series []painless.Value
	var owners []*bucket
	_, err := f.each(r, n, buckets, func(b *bucket, x float64, found bool) {
		if found && !math.IsNaN(x) {
			series, owners = append(series, painless.Double(x)), append(owners, b)
		}
	})
	compiled, compileErr := r.compile(f.script, script.MovingFunction)
	if err = cmp.Or(err, compileErr); err != nil {
		return nil, err
	}
	machine, window := compiled.NewMachine(nil), painless.NewArray("double", nil)
	machine.Set(1, painless.Ref(window))
	within := func(i int) int { return min(max(i, 0), len(series)) }
	for i, b := range owners {
		window.Values = append(window.Values[:0], series[within(i+f.shift-f.window):within(i+f.shift)]...)
		v, err := machine.Run()
		if err = cmp.Or(err, context.Cause(r.ctx)); err != nil {
			return nil, err
		}
		b.add(n, v.Double())
	}
	return buckets, nil
}
