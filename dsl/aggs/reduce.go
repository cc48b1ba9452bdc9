package aggs

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
)

// result is one aggregation's result within one bucket of its parent.
type result struct {
	*node
	parts   []*aggs.Partial // of the shards; most metrics merge them only when asked
	buckets []bucket
	outputs []float64 // the numbers that merging or a pipeline computed
	head    []byte    // members that merging or a pipeline has written already
}

type bucket struct {
	aggs.Group
	children []result // the node's children, then those of its pipelines that gave a result
}

func (b *bucket) resultOf(n *node) *result {
	if i := slices.IndexFunc(b.children, func(res result) bool { return res.node == n }); i >= 0 {
		return &b.children[i]
	}
	return nil
}

// mergePosition is the result, and the bucket of it, whose sub-aggregations are being merged.
type mergePosition struct {
	result *result
	bucket *bucket
}

// reducer merges the shards' results, on one goroutine. It goes from the top down, so nothing
// is merged for a bucket that is not shown, and runs pipelines on the way back up. It may
// change the shards' results, so they can be reduced only once.
type reducer struct {
	schema
	writer
	ctx     context.Context
	scripts script.Store
	options Options
	buckets int
	current []mergePosition // by node

	// Memory that is handed out in small pieces.
	spareResults []result
	spareParts   []*aggs.Partial
}

// Reduce returns the value of "aggregations". It may change results.
func (q *Request) Reduce(ctx context.Context, results []*Result, account *memory.Account, scripts script.Store) ([]byte, error) {
	r := &reducer{ctx: ctx, scripts: scripts, schema: q.newSchema(), options: q.options, current: make([]mergePosition, len(q.nodes))}
	r.writer = writer{out: []byte{'{'}, account: account}
	if err := r.agreeOnTypes(q, results); err != nil {
		return nil, err
	}
	all := []bucket{{Group: aggs.Group{Members: make([]aggs.Member, len(results))}}}
	for i, result := range results {
		all[0].Members[i].Bucket = &aggs.Bucket{Children: result.Partials}
	}
	if _, err := r.fill(&q.root, all); err != nil {
		return nil, MemoryError(err)
	}
	r.children(&all[0])
	return append(r.out, '}'), MemoryError(r.err)
}

// fill gives each of a node's buckets its sub-aggregations.
func (r *reducer) fill(n *node, buckets []bucket) (_ []bucket, err error) {
	if len(n.children)+len(n.pipelines) == 0 {
		return buckets, nil
	}
	for i := range buckets {
		b := &buckets[i]
		if b.children, err = take(r.account, &r.spareResults, len(n.children)+len(n.pipelines)); err != nil {
			return nil, err
		}
		if n.parent != nil {
			r.current[n.index].bucket = b
		}
		for j, child := range n.children {
			b.children = append(b.children, result{node: child})
			if err := r.merge(&b.children[j], b, j); err != nil {
				return nil, err
			}
		}
	}
	for _, p := range n.pipelines {
		if buckets, err = p.aggregation.(pipeline).run(r, p, buckets); err != nil {
			return nil, err
		}
	}
	return buckets, nil
}

func (r *reducer) merge(res *result, within *bucket, child int) (err error) {
	if res.parts, err = take(r.account, &r.spareParts, len(within.Members)); err != nil {
		return err
	}
	res.parts = within.AppendChild(res.parts, child)
	if m, ok := res.aggregation.(merger); ok {
		if err := m.merge(r, res); err != nil {
			return err
		}
	}
	for i := range res.buckets {
		res.buckets[i].Docs = res.scaled(res.buckets[i].Docs)
	}
	r.current[res.index].result = res
	res.buckets, err = r.fill(res.node, res.buckets)
	return err
}

// scaled returns how many documents so many of a sample stand for.
func (n *node) scaled(docs int64) int64 {
	if n.scale == 1 {
		return docs
	}
	return int64(math.Round(float64(docs) * n.scale))
}

// take returns an empty slice with room for n elements.
func take[T any](account *memory.Account, spare *[]T, n int) ([]T, error) {
	if n > cap(*spare)-len(*spare) {
		const largestChunk = 1024
		size := max(n, min(2*cap(*spare)+4, largestChunk))
		if err := account.Reserve(size * int(unsafe.Sizeof(*new(T)))); err != nil {
			return nil, err
		}
		*spare = make([]T, 0, size)
	}
	first := len(*spare)
	*spare = (*spare)[:first+n]
	return (*spare)[first : first : first+n], nil
}

// groups merges the shards' buckets that have at least so many documents, by ascending key.
func (r *reducer) groups(res *result, minDocs int) ([]aggs.Group, error) {
	groups, err := aggs.MergeBuckets(res.parts, r.account)
	return slices.DeleteFunc(groups, func(g aggs.Group) bool { return g.Docs < int64(minDocs) }), err
}

// numbered returns a group for each key below a count.
func (r *reducer) numbered(res *result, count int) ([]aggs.Group, error) {
	if err := r.checkBuckets(count); err != nil {
		return nil, err
	}
	found, err := r.groups(res, 0)
	if len(found) == count {
		return found, err
	}
	groups := make([]aggs.Group, count)
	for i := range groups {
		groups[i].Key.Number = int64(i)
	}
	return groups, err // shards send all or none
}

// checkBuckets must be called before so many more buckets are made.
func (r *reducer) checkBuckets(n int) error {
	if r.buckets+n > r.options.MaxBuckets {
		return tooManyBuckets(r.options.MaxBuckets)
	}
	return nil
}

// show makes groups the buckets of a result.
func (r *reducer) show(res *result, groups []aggs.Group) error {
	if err := r.checkBuckets(len(groups)); err != nil {
		return err
	}
	if err := r.account.Reserve(len(groups) * int(unsafe.Sizeof(bucket{}))); err != nil {
		return err
	}
	r.buckets, res.buckets = r.buckets+len(groups), make([]bucket, len(groups))
	for i, g := range groups {
		res.buckets[i].Group = g
	}
	return nil
}

// agreeOnTypes decides how to show the fields that indices map differently.
func (r *reducer) agreeOnTypes(q *Request, results []*Result) error {
	widens := false
	for i, v := range q.values {
		var common mapping.Column
		for _, result := range results {
			column, err := v.commonColumn(common, result.Columns[i])
			if err != nil {
				return err
			}
			common, widens = column, widens || v.asKeys && common.Kind != mapping.Unmapped && result.Columns[i].Kind != common.Kind
		}
		if err := r.formats[i].set(v, common, q.options.Clock); err != nil {
			return err
		}
	}
	for i := 0; widens && i < len(results); i++ {
		r.widenKeys(q.root.children, results[i].Partials, results[i].Columns)
	}
	return r.agreeOnOrders(q, results)
}

func (r *reducer) agreeOnOrders(q *Request, results []*Result) (err error) {
	for i, sort := range q.sorts {
		var kinds [][]mapping.Kind
		for _, result := range results {
			kinds = append(kinds, result.Sorts[i])
		}
		if r.orders[i], err = sort.Order(kinds); err != nil {
			return err
		}
	}
	return nil
}

func (v *valueSpec) commonColumn(a, b mapping.Column) (mapping.Column, error) {
	switch {
	case b.Kind == mapping.Unmapped || b.Kind == a.Kind:
	case a.Kind == mapping.Unmapped:
		return b, nil
	case v.asKeys && (a.Kind.HasTerms() || b.Kind.HasTerms()),
		v.asKeys && (a.Kind == mapping.Unsigned || b.Kind == mapping.Unsigned) && !isFloat(a.Kind) && !isFloat(b.Kind):
		return a, compat.IllegalArgument("Merging/Reducing the aggregations failed when computing the agg [%s] "+
			"because the field you gave in the aggregation query existed as two different types in two different indices", v.owner.name)
	case isFloat(b.Kind):
		return b, nil
	}
	return a, nil
}

// keyed is an aggregation whose keys are values: one, or a part of the key for each.
type keyed interface{ keyValues() []*valueSpec }

// widenKeys turns one shard's integer keys into floats where another shard has floats.
func (r *reducer) widenKeys(nodes []*node, partials []aggs.Partial, columns []mapping.Column) {
	widen := func(v *valueSpec, number *int64) {
		if own := columns[v.index].Kind; v.asKeys && isFloat(r.formatOf(v).Kind) && !isFloat(own) {
			*number = document.EncodeFloat64(own.Encoding().Float(*number))
		}
	}
	for i, n := range nodes {
		var sources []*valueSpec
		if k, ok := n.aggregation.(keyed); ok {
			sources = k.keyValues()
		} else if t, ok := n.aggregation.(*topMetrics); ok && partials[i].Hits != nil {
			t.widenHits(partials[i].Hits, widen)
		}
		for j := range partials[i].Buckets {
			b := &partials[i].Buckets[j]
			for part, v := range sources {
				if len(b.Key.Parts) == 0 {
					widen(v, &b.Key.Number)
				} else {
					widen(v, &b.Key.Parts[part].Number) // zero, as of a null, stays zero
				}
			}
			r.widenKeys(n.children, b.Children, columns)
		}
	}
}
