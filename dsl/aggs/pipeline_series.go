package aggs

import (
	"cmp"
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/aggs/sketch"
)

// seriesPipeline is a pipeline that goes along the buckets of a histogram.
type seriesPipeline struct{ input }

func (s *seriesPipeline) link(n *node) error { return cmp.Or(needsHistogram(n), linkPath(&s.path, n)) }

// each visits the number at the path in each bucket.
func (s *seriesPipeline) each(r *reducer, n *node, buckets []bucket, visit func(b *bucket, x float64, found bool)) ([]bucket, error) {
	for i := range buckets {
		x, found, err := s.gaps.read(r, &s.path, n.parent, &buckets[i])
		if err != nil {
			return nil, err
		}
		visit(&buckets[i], x, found)
	}
	return buckets, nil
}

type derivative struct {
	seriesPipeline
	unit float64 // of the keys; 0 for no normalized_value
}

func parseDerivative(p *parser) (aggregation, error) {
	d := new(derivative)
	return d, d.parse(p, parse.Options{
		p.StringFunc("unit", func(text string) error {
			if unit := calendarUnits[text]; unit != 0 {
				d.unit = float64(unitMillis[unit])
				return nil
			}
			length, err := compat.ParseDuration("derivative.unit", text)
			d.unit = float64(length.Milliseconds())
			return err
		}),
	})
}

func (d *derivative) run(r *reducer, n *node, buckets []bucket) ([]bucket, error) {
	var previous, previousKey float64
	hasPrevious := false
	return d.each(r, n, buckets, func(b *bucket, x float64, found bool) {
		key, _ := r.numericKey(n.parent, b)
		if found && hasPrevious {
			b.add(n, x-previous, (key-previousKey)/d.unit)
		}
		previous, previousKey, hasPrevious = x, key, found
	})
}

// normalizes looks at the second output: the units since the previous bucket.
func (d *derivative) normalizes(res *result) bool { return d.unit > 0 && res.outputs[1] > 0 }

func (d *derivative) typeName(*schema) string { return "derivative" }

func (d *derivative) value(s *schema, res *result, key string) (float64, error) {
	switch {
	case key != "normalized_value":
		return d.input.value(s, res, key)
	case !d.normalizes(res):
		return res.outputs[0], nil
	}
	return res.outputs[0] / res.outputs[1], nil
}

func (d *derivative) write(r *reducer, res *result) {
	d.input.write(r, res)
	if d.normalizes(res) {
		r.output("normalized_value", res.outputs[0]/res.outputs[1], &d.format)
	}
}

type serialDiff struct {
	seriesPipeline
	lag int
}

func parseSerialDiff(p *parser) (aggregation, error) {
	d := &serialDiff{lag: 1}
	return d, d.parse(p, parse.Options{p.atLeast("lag", 1, &d.lag)})
}

func (d *serialDiff) run(r *reducer, n *node, buckets []bucket) ([]bucket, error) {
	var seen []float64
	return d.each(r, n, buckets, func(b *bucket, x float64, found bool) {
		if !found {
			x = math.NaN()
		}
		if len(seen) >= d.lag && !math.IsNaN(x-seen[len(seen)-d.lag]) {
			b.add(n, x-seen[len(seen)-d.lag])
		}
		seen = append(seen, x)
	})
}

type cumulativeSum struct{ seriesPipeline }

func parseCumulativeSum(p *parser) (aggregation, error) {
	s := new(cumulativeSum)
	return s, s.parse(p, nil)
}

func (s *cumulativeSum) run(r *reducer, n *node, buckets []bucket) ([]bucket, error) {
	sum := 0.0
	return s.each(r, n, buckets, func(b *bucket, x float64, _ bool) {
		if isFinite(x) {
			sum += x
		}
		b.add(n, sum)
	})
}

type cumulativeCardinality struct {
	seriesPipeline
	counted *cardinality
}

func parseCumulativeCardinality(p *parser) (aggregation, error) {
	c := new(cumulativeCardinality)
	return c, c.parse(p, nil)
}

func (c *cumulativeCardinality) link(n *node) error {
	if err := c.seriesPipeline.link(n); err != nil {
		return err
	}
	if steps := c.path.steps; len(steps) > 0 {
		c.counted, _ = steps[len(steps)-1].aggregation.(*cardinality)
	}
	if c.counted == nil {
		return compat.IllegalArgument("buckets_path must reference a cardinality aggregation, got [%s]", c.path.text)
	}
	return nil
}

func (c *cumulativeCardinality) run(r *reducer, n *node, buckets []bucket) ([]bucket, error) {
	var seen sketch.Distinct
	for i := range buckets {
		res, _, err := r.follow(c.path.steps, &buckets[i])
		if res != nil && err == nil {
			err = seen.Merge(aggs.MergeDistinct(res.parts, c.counted.precision), c.counted.precision, r.account.Reserve)
		}
		if err != nil {
			return nil, err
		}
		buckets[i].add(n, float64(seen.Count()))
	}
	return buckets, nil
}

func (c *cumulativeCardinality) typeName(*schema) string { return "simple_long_value" }

func (c *cumulativeCardinality) write(r *reducer, res *result) {
	r.integer("value", int64(res.outputs[0]))
	r.shown("value_as_string", res.outputs[0], &c.format)
}
