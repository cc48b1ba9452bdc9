package aggs

import (
	"cmp"
	"math"
	"slices"

	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// RandomSample has one bucket, which takes each document with a probability.
type RandomSample struct {
	Probability float64
	Seed        uint64
	Children    []Plan
}

func (r *RandomSample) bind(s scope) factory {
	seed, limit := sketch.HashNumber(int64(r.Seed)), uint64(r.Probability*(1<<53))
	narrow := func(b *docBatch, set *search.Bits) error {
		set.Retain(b.leaf.Base+b.doc(0), func(doc uint32) bool { return sketch.HashNumber(int64(seed)+int64(doc))>>11 < limit })
		return nil
	}
	return s.narrowing(r.Children, func() func(*docBatch, *search.Bits) error { return narrow })
}

// Sample has one bucket, of the documents that score best.
type Sample struct {
	Size int
	// Diversity, if not nil, lets only PerValue documents share a value.
	Diversity *values.Source
	PerValue  int
	Children  []Plan
}

type sampled struct {
	value int64
	doc   uint32
	score float32
}

// sample is an owner's best documents, and those that have come since it was cut.
type sample struct {
	docs  []sampled
	worst *sampled // nil until there are enough
}

func betterFirst(a, b sampled) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.doc, b.doc))
}

func (p *Sample) bind(s scope) factory {
	shared := s.layOut(1, p.Children)
	var diversity *boundSource
	if p.Diversity != nil {
		diversity = s.bindSource(*p.Diversity)
	}
	return func() aggregator {
		a := &sampler{Sample: p, chosen: shared.newBuckets(), scorer: scorer{scope: s}}
		if diversity != nil {
			a.diversity = diversity.open()
		}
		a.fold = fold[sample]{
			run: s.Run, add: a.addBatch, merge: func(into, from *sample) error { return push(s.Run, &into.docs, from.docs...) },
		}
		return a
	}
}

type sampler struct {
	*Sample
	fold[sample]
	scorer    scorer
	diversity *sourceReader
	chosen    *buckets
	delivered bool
}

func (a *sampler) addBatch(b *docBatch, samples []sample) (err error) {
	list := &b.space().values
	list.Reset()
	if a.Diversity != nil {
		if _, err := a.diversity.read(b); err != nil {
			return err
		}
	}
	scores, rows := a.scorer.score(b), b.listRows()
	for i, own := range list.ByDoc(b.count) {
		doc := sampled{math.MinInt64, b.leaf.Base + b.doc(rows[i]), scores[i]}
		if len(own) > 1 {
			return ValueError("Sample diversifying key must be a single valued-field")
		} else if len(own) == 1 {
			doc.value = own[0]
		}
		if s := &samples[b.ownerOf(i)]; s.worst == nil || betterFirst(doc, *s.worst) < 0 {
			if err := push(a.run, &s.docs, doc); err != nil {
				return err
			} else if len(s.docs)/2 > a.Size {
				a.cut(s)
			}
		}
	}
	return nil
}

func (a *sampler) cut(s *sample) {
	slices.SortFunc(s.docs, betterFirst)
	if a.Diversity != nil {
		taken := map[int64]int{}
		s.docs = slices.DeleteFunc(s.docs, func(doc sampled) bool {
			taken[doc.value]++
			return taken[doc.value] > a.PerValue
		})
	}
	if len(s.docs) >= a.Size {
		s.docs, s.worst = s.docs[:a.Size], new(s.docs[a.Size-1])
	}
}

func (a *sampler) absorb(peer aggregator, owners []bucketID) error {
	return a.absorbStates(peer.(*sampler).states, owners)
}

func (a *sampler) partial(owner bucketID) (Partial, error) {
	if !a.delivered {
		a.delivered = true
		if err := a.deliver(); err != nil {
			return Partial{}, err
		}
	}
	return a.chosen.exportFirst(owner, 1)
}

func (a *sampler) deliver() error {
	var docs ownedIDs
	for owner := range a.states {
		a.cut(&a.states[owner])
		for _, doc := range a.states[owner].docs {
			if err := docs.add(a.run, newOwnedID(doc.doc, bucketID(owner))); err != nil {
				return err
			}
		}
	}
	docs.sortAndCompact()
	return docs.replay(a.run, a.chosen.addAll)
}
