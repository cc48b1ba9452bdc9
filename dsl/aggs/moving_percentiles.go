package aggs

import (
	"context"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

// movingPercentiles shows a percentiles aggregation for a window of buckets, by merging their digests.
type movingPercentiles struct {
	seriesPipeline
	window, shift int
	shown         *percentiles
}

func parseMovingPercentiles(p *parser) (aggregation, error) {
	m := new(movingPercentiles)
	err := m.parseWith(p, parse.Options{p.atLeast("window", 1, &m.window), parse.Var("shift", p.Int, &m.shift)})
	if err == nil && m.window == 0 {
		err = required("window")
	}
	return m, err
}

func (m *movingPercentiles) link(n *node) error {
	if err := m.seriesPipeline.link(n); err != nil {
		return err
	}
	if steps := m.path.steps; len(steps) > 0 {
		m.shown, _ = steps[len(steps)-1].aggregation.(*percentiles)
	}
	if m.shown == nil || m.shown.ranks {
		return compat.IllegalArgument("buckets_path must reference a percentiles aggregation, got [%s]", m.path.text)
	}
	return nil
}

func (m *movingPercentiles) run(r *reducer, n *node, buckets []bucket) ([]bucket, error) {
	var parts []*aggs.Partial
	starts := make([]int, len(buckets)+1) // of each bucket's parts
	for i := range buckets {
		res, _, err := r.follow(m.path.steps, &buckets[i])
		if err != nil {
			return nil, err
		}
		if res != nil {
			parts = append(parts, res.parts...)
		}
		starts[i+1] = len(parts)
	}
	clamp := func(i int) int { return min(max(i, 0), len(buckets)) }
	for i := range buckets {
		from, to := clamp(i+m.shift-m.window), clamp(i+m.shift)
		if from == to {
			continue
		}
		// A wide window is slow to merge, so that is done here, where the search can be cancelled.
		if err := context.Cause(r.ctx); err != nil {
			return nil, err
		}
		digest := aggs.MergeDigests(parts[starts[from]:starts[to]], m.shown.compression)
		values := make([]float64, len(m.shown.at))
		for j, point := range m.shown.at {
			values[j] = m.shown.valueAt(digest, point)
		}
		buckets[i].add(n, values...)
	}
	return buckets, nil
}

func (m *movingPercentiles) typeName(s *schema) string { return m.shown.typeName(s) }

func (m *movingPercentiles) value(_ *schema, res *result, key string) (float64, error) {
	point, err := m.shown.point(res, key)
	i := slices.Index(m.shown.at, point)
	if err != nil || i < 0 {
		return 0, unknownKey(res, key)
	}
	return res.outputs[i], nil
}

func (m *movingPercentiles) write(r *reducer, res *result) {
	m.shown.writeValues(r, r.formatOf(m.shown.valueSpec), func(i int) float64 { return res.outputs[i] })
}
