package aggs

import (
	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/values"
)

// This file is about values that each stand for several, as those of a histogram field do. A plan
// for them has Totals, a stored Source with a running total of the counts for each of a document's
// values. Their buckets count those occurrences and not documents, so they have no sub-aggregations.

// countReader reads the counts of a batch's values, for one worker.
type countReader struct {
	totals *sourceReader
	counts values.List
}

// countingBy returns the scope of buckets that count occurrences, and what opens a reader of those.
// For nil totals, the scope is unchanged and the reader is nil.
func (s scope) countingBy(totals *values.Source) (scope, func() *countReader) {
	if totals == nil {
		return s, func() *countReader { return nil }
	}
	v := s.bindSource(*totals)
	s.weights = v.columns
	return s, func() *countReader { return &countReader{totals: v.open()} }
}

// read returns a batch's values, and the count of each.
func (r *countReader) read(b *docBatch, source *sourceReader) (_ *values.List, counts []int64, _ error) {
	if err := r.totals.readInto(b, &r.counts); err != nil {
		return nil, nil, err
	}
	r.counts.Differences()
	list, err := source.read(b)
	return list, r.counts.Values, err
}

func (g *grouper) collectCounted(b *docBatch) error {
	list, counts, err := g.counts.read(b, g.source)
	if err != nil {
		return err
	}
	g.keys.convert(list.Values)
	for at, key := range list.Values {
		if _, err := g.add(b.ownerOf(list.Owner(at)), key, counts[at]); err != nil {
			return err
		}
	}
	return nil
}

func (r *ranges) collectCounted(b *docBatch) error {
	list, counts, err := r.counts.read(b, r.source)
	if err != nil {
		return err
	}
	for i, l := range r.limits {
		for at, v := range list.Values {
			if v < l.first || v > l.last {
				continue
			}
			if _, err := r.add(b.ownerOf(list.Owner(at)), int64(i), counts[at]); err != nil {
				return err
			}
		}
	}
	return nil
}

// countedValue is an encoded number, and how often it occurred.
type countedValue struct{ value, count int64 }

// countedDigest is a digest, and the values that have yet to be merged into it.
type countedDigest struct {
	digest  sketch.Digest
	pending []countedValue
}

// countedDigester makes digests of counted values for one worker.
type countedDigester struct {
	*digester
	counts *countReader
	// Histograms mostly share their values, so those are summed up before they are sorted.
	sums     map[int64]int64
	distinct []int64
}

func (d *digester) sumCounts(counts *countReader) aggregator {
	c := &countedDigester{digester: d, counts: counts, sums: map[int64]int64{}}
	return &fold[countedDigest]{
		run: d.run, add: c.add,
		merge: func(into, from *countedDigest) error {
			if err := c.flush(from); err != nil {
				return err
			}
			return d.Merge(&into.digest, from.digest)
		},
		export: func(g *countedDigest) (Partial, error) {
			err := c.flush(g)
			return Partial{Digest: g.digest}, err
		},
	}
}

func (c *countedDigester) add(b *docBatch, digests []countedDigest) error {
	const flushAt = 4096 // values, which keeps the map of their sums in the CPU's cache
	list, counts, err := c.counts.read(b, c.source)
	for at := 0; err == nil && at < len(list.Values); at++ {
		g := &digests[b.ownerOf(list.Owner(at))]
		err = push(c.run, &g.pending, countedValue{list.Values[at], counts[at]})
		if err == nil && len(g.pending) >= max(flushAt, len(g.digest)) {
			err = c.flush(g)
		}
	}
	return err
}

func (c *countedDigester) flush(g *countedDigest) error {
	if len(g.pending) == 0 {
		return nil
	}
	for _, p := range g.pending {
		c.sums[p.value] += p.count
	}
	g.pending, c.distinct = g.pending[:0], c.distinct[:0]
	defer clear(c.sums)
	if err := spare(c.run, &c.distinct, len(c.sums)); err != nil {
		return err
	}
	for value := range c.sums {
		c.distinct = append(c.distinct, value)
	}
	sorted, err := c.Sort(c.distinct)
	if err != nil {
		return err
	}
	return c.AddCounted(&g.digest, len(sorted), func(i int) (int64, int64) { return sorted[i], c.sums[sorted[i]] })
}

// Summed computes the Count and the Sum of Stats, from documents that hold those of their own numbers.
type Summed struct{ Sums, Counts values.Source }

func (p *Summed) bind(s scope) factory {
	sums, counts := s.bindSource(p.Sums), s.bindSource(p.Counts)
	addSums := func(stats *Stats, encoded []int64) error {
		for _, sum := range encoded {
			stats.Sum = stats.Sum.Plus(sums.Encoding.Float(sum))
		}
		return nil
	}
	addCounts := func(stats *Stats, counts []int64) error {
		for _, count := range counts {
			stats.Count += count
		}
		return nil
	}
	return func() aggregator {
		sums, counts := sums.open(), counts.open()
		return &fold[Stats]{
			run: s.Run,
			add: func(b *docBatch, all []Stats) error {
				if err := addValues(sums, b, all, addSums); err != nil {
					return err
				}
				return addValues(counts, b, all, addCounts)
			},
			merge:  always(func(into, from *Stats) { into.Count, into.Sum = into.Count+from.Count, into.Sum.Merge(from.Sum) }),
			export: func(stats *Stats) (Partial, error) { return Partial{Stats: *stats}, nil },
		}
	}
}
