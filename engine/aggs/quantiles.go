package aggs

import (
	"math"

	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/values"
)

// Quantiles learns how numbers are distributed. Its Partial has a Digest.
type Quantiles struct {
	Source      values.Source
	Totals      *values.Source // nil unless each value stands for several
	Compression float64
	HDR         *sketch.HDR // if not nil, numbers are rounded instead of compressed
}

func (q *Quantiles) bind(s scope) factory {
	v := s.bindSource(q.Source)
	keys := newValueKeys(v)
	_, openCounts := s.countingBy(q.Totals)
	return func() aggregator {
		d := &digester{run: s.Run, source: v.open()}
		d.Encoding, d.Compression, d.Reserve = v.Encoding, q.Compression, s.reserve
		if q.HDR != nil {
			d.Round, d.Compression = q.HDR.Rounder(), math.Inf(1)
		}
		if q.Totals != nil {
			return d.sumCounts(openCounts())
		}
		// Each count is cleared and read once, so they must not far outnumber the documents.
		if s.owners*keys.size() <= min(maxDenseCounts, max(s.reader.DocCount(), 1024)) {
			return d.countKeys(keys)
		}
		return d.sortValues()
	}
}

// digester makes digests for one worker.
type digester struct {
	sketch.Digester
	run    *Run
	source *sourceReader
}

// countKeys counts each of few distinct values, which needs no sorting.
func (d *digester) countKeys(keys *valueKeys) aggregator {
	origin := keys.origin
	count := func(counts *[]int64, values []int64) error {
		if err := grow(d.run, counts, keys.size()); err != nil {
			return err
		}
		table := *counts
		for _, v := range values {
			table[v-origin]++
		}
		return nil
	}
	return &fold[[]int64]{
		run: d.run,
		add: func(b *docBatch, counts [][]int64) error { return addValues(d.source, b, counts, count) },
		merge: func(into, from *[]int64) error {
			err := grow(d.run, into, len(*from))
			for i := 0; i < len(*from) && err == nil; i++ {
				(*into)[i] += (*from)[i]
			}
			return err
		},
		export: func(counts *[]int64) (p Partial, err error) {
			const chunk = 1 << 14 // bounds the centroids that wait to be compressed
			for first := 0; first < len(*counts) && err == nil; first += chunk {
				err = d.AddCounted(&p.Digest, min(chunk, len(*counts)-first), func(i int) (int64, int64) {
					return origin + int64(first+i), (*counts)[first+i]
				})
			}
			return p, err
		},
	}
}

func (d *digester) sortValues() aggregator {
	add := d.Add
	return &fold[sketch.Growing]{
		run: d.run,
		add: func(b *docBatch, all []sketch.Growing) error { return addValues(d.source, b, all, add) },
		merge: func(into, from *sketch.Growing) error {
			if err := d.Add(into, from.Pending); err != nil {
				return err
			}
			return d.Merge(&into.Digest, from.Digest)
		},
		export: func(g *sketch.Growing) (Partial, error) {
			err := d.Flush(g)
			return Partial{Digest: g.Digest}, err
		},
	}
}

// MergeDigests merges the results of Quantiles. That of an HDR takes an infinite compression.
func MergeDigests(parts []*Partial, compression float64) (merged sketch.Digest) {
	if len(parts) == 1 {
		return parts[0].Digest
	}
	var space sketch.Digest
	for _, p := range parts {
		merged, space = sketch.Merge(space[:0], merged, p.Digest).Compress(compression), merged
	}
	return merged
}
