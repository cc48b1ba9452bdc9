package aggs

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/aggs/sketch"
)

type variableWidth struct {
	*valueSpec
	size, shardSize int
}

func parseVariableWidth(p *parser) (_ aggregation, err error) {
	h, buffer := &variableWidth{size: 10}, 0
	h.valueSpec, err = p.values(parse.Options{
		p.atLeast("buckets", 1, &h.size),
		p.atLeast("shard_size", 2, &h.shardSize),
		p.atLeast("initial_buffer", 1, &buffer), // only checked, as the first pass sees every value
	})
	h.shardSize = cmp.Or(h.shardSize, 50*h.size)
	switch {
	case err != nil:
	case h.size > p.request.options.MaxBuckets:
		err = compat.IllegalArgument("buckets must be less than %d", p.request.options.MaxBuckets)
	case buffer > 0 && buffer < h.size:
		err = compat.IllegalArgument("initial_buffer must be at least buckets but was [%d<%d] for [%s]", buffer, h.size, p.name)
	case h.shardSize*3/4 < h.size:
		err = compat.IllegalArgument("3/4 of shard_size must be at least buckets but was [%d<%d] for [%s]", h.shardSize*3/4, h.size, p.name)
	}
	return h, err
}

func hasManyBuckets(n *node) bool { return n.shape == manyBuckets }

func (h *variableWidth) link(n *node) error {
	if n.above(hasManyBuckets) != nil {
		return compat.IllegalArgument("[%s] cannot be nested inside an aggregation that collects more than a single bucket.", n.kind)
	}
	return nil
}

func (h *variableWidth) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	c, err := h.resolve(p, numbers)
	return &aggs.Clusters{Source: c.source, Size: h.shardSize, Children: children}, err
}

func numbersOf(members ...aggs.Member) (all aggs.Stats) {
	for _, m := range members {
		all.Add(m.Children[len(m.Children)-1].Stats)
	}
	return all
}

func centreOf(members ...aggs.Member) float64 { return new(numbersOf(members...)).Value(aggs.Avg) }

// merge leaves each bucket's min and max in the outputs, by its key.
func (h *variableWidth) merge(r *reducer, res *result) error {
	var members []aggs.Member
	found, err := r.groups(res, 1)
	for _, g := range found {
		members = append(members, g.Members...)
	}
	if err != nil || len(members) == 0 {
		return err
	}
	slices.SortStableFunc(members, func(a, b aggs.Member) int { return cmp.Compare(centreOf(a), centreOf(b)) })
	var centres sketch.Digest
	for _, m := range members {
		centres = append(centres, sketch.Centroid{Mean: centreOf(m), Weight: m.Docs})
	}
	distinct := len(slices.CompactFunc(slices.Clone(centres), func(a, b sketch.Centroid) bool { return a.Mean == b.Mean }))
	starts := append(sketch.Cluster(centres, min(h.size, distinct)), len(members))
	groups := make([]aggs.Group, len(starts)-1)
	for i := range groups {
		own := members[starts[i]:starts[i+1]]
		groups[i] = aggs.Group{Key: aggs.Key{Number: int64(i)}, Members: own, Docs: centres[starts[i]:starts[i+1]].Count()}
		numbers := numbersOf(own...)
		res.outputs = append(res.outputs, numbers.Min, numbers.Max)
		if ends := res.outputs; i > 0 && ends[2*i] < ends[2*i-1] { // neighbours that overlap meet halfway
			ends[2*i] = (ends[2*i] + ends[2*i-1]) / 2
			ends[2*i-1] = ends[2*i]
		}
	}
	return r.show(res, groups)
}

func (h *variableWidth) label(r *reducer, _ *result, b *bucket) string {
	return string(r.formatOf(h.valueSpec).appendFloat(nil, centreOf(b.Members...)))
}

func (h *variableWidth) write(r *reducer, res *result) {
	f := r.formatOf(h.valueSpec)
	r.writeBuckets(res, false, func(b *bucket) {
		ends := endsOf(res, b.Key)
		r.output("min", ends[0], f)
		r.output("key", centreOf(b.Members...), f)
		r.output("max", ends[1], f)
		r.integer("doc_count", b.Docs)
	})
}
