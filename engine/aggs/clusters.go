package aggs

import (
	"slices"

	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/values"
)

// Clusters groups numbers that lie close together. It must have a single owner.
// Its Partial has up to Size Buckets. Each has one more child than was planned,
// with the Stats of its numbers.
//
// One pass learns how the numbers are spread, and a second places the documents.
type Clusters struct {
	Source   values.Source
	Size     int
	Children []Plan
}

func (c *Clusters) bind(s scope) factory {
	const leastCompression = 100
	digests := (&Quantiles{Source: c.Source, Compression: float64(max(c.Size/4, leastCompression))}).bind(s)
	v, shared := s.bindSource(c.Source), s.layOut(c.Size, c.Children)
	return func() aggregator {
		return &clusters{Clusters: c, buckets: shared.newBuckets(), source: v.open(), spread: digests()}
	}
}

type clusters struct {
	*Clusters
	*buckets
	source    *sourceReader
	spread    aggregator
	recording recording
}

func (c *clusters) collect(b *docBatch) error {
	if err := c.recording.add(c.run, b); err != nil {
		return err
	}
	return c.spread.collect(b)
}

func (c *clusters) absorb(peer aggregator, owners []bucketID) error {
	other := peer.(*clusters)
	if err := c.recording.absorb(c.run, other.recording); err != nil {
		return err
	}
	return c.spread.absorb(other.spread, owners)
}

func (c *clusters) partial(owner bucketID) (p Partial, err error) {
	spread, err := c.spread.partial(owner)
	if err != nil || len(spread.Digest) == 0 {
		return p, err
	}
	var borders []float64 // between each two clusters
	for _, first := range sketch.Cluster(spread.Digest, c.Size)[1:] {
		borders = append(borders, spread.Digest[first-1].Mean/2+spread.Digest[first].Mean/2)
	}
	stats, err := c.placeDocuments(borders)
	if err != nil {
		return p, err
	}
	chosen := slices.Collect(c.bucketsOf(0))
	p.Buckets, err = c.export(chosen, numberKey)
	for i := range p.Buckets {
		p.Buckets[i].Children = append(p.Buckets[i].Children, Partial{Stats: stats[chosen[i].key]})
	}
	return p, err
}

func (c *clusters) placeDocuments(borders []float64) (stats []Stats, err error) {
	if err := grow(c.run, &stats, len(borders)+1); err != nil {
		return nil, err
	}
	return stats, c.recording.replay(c.run, func(b *docBatch) error {
		list, err := c.source.read(b)
		if err != nil {
			return err
		}
		for i, v := range list.Values {
			x := c.source.Encoding.Float(v)
			cluster, _ := slices.BinarySearch(borders, x)
			stats[cluster].Observe(x)
			list.Values[i] = int64(cluster)
		}
		return c.addKeys(b, list)
	})
}
