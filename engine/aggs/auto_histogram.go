package aggs

import (
	"math"

	"github.com/taut-search/taut/engine/values"
)

// AutoHistogram groups integers by the finest of several roundings that suits
// their spread. Its Partial has that Level, and Buckets of that or finer ones,
// in no order.
type AutoHistogram struct {
	Source   values.Source
	Levels   []Level // from the finest; a bucket of one lies within a bucket of the next
	Children []Plan
}

// Level is a Rounding, and how far apart its keys may be before the next must be used.
type Level struct {
	Rounding  Rounding
	MaxSpread int64
}

func (h *AutoHistogram) bind(s scope) factory {
	v, shared := s.bindSource(h.Source), s.layOut(unbounded, h.Children)
	return func() aggregator {
		return &autoHistogram{AutoHistogram: h, buckets: shared.newBuckets(), source: v.open()}
	}
}

type autoHistogram struct {
	*AutoHistogram
	*buckets
	source  *sourceReader
	spreads []spread // by owner
}

// spread is the range of one owner's values so far, and the Level that the range calls for.
type spread struct {
	runningStats
	level            int
	key, first, last int64 // the last Span of that level
}

func (h *autoHistogram) widen(s *spread, lo, hi int64) {
	if s.count > 0 && lo >= s.min && hi <= s.max {
		return
	}
	s.cover(1, lo, hi)
	for s.first, s.last = math.MaxInt64, math.MinInt64; s.level < len(h.Levels)-1; s.level++ {
		level := h.Levels[s.level]
		first, _, _ := level.Rounding.Span(s.min)
		if last, _, _ := level.Rounding.Span(s.max); uint64(last-first) <= uint64(level.MaxSpread) {
			break
		}
	}
}

func (h *autoHistogram) collect(b *docBatch) error {
	if err := grow(h.run, &h.spreads, b.ownerCount); err != nil {
		return err
	}
	list, err := h.source.read(b)
	if err != nil {
		return err
	}
	var run runningStats // of neighbours with one owner, as widening for each ascending value is slow
	for i, v := range list.Values {
		owner := b.ownerOf(list.Owner(i))
		run.cover(1, v, v)
		if i+1 == len(list.Values) || b.ownerOf(list.Owner(i+1)) != owner {
			h.widen(&h.spreads[owner], run.min, run.max)
			run.count = 0
		}
	}
	for i, v := range list.Values {
		s := &h.spreads[b.ownerOf(list.Owner(i))]
		if v < s.first || v > s.last {
			s.key, s.first, s.last = h.Levels[s.level].Rounding.Span(v)
		}
		list.Values[i] = s.key
	}
	return h.addKeys(b, list)
}

func (h *autoHistogram) absorb(peer aggregator, owners []bucketID) error {
	for i, from := range peer.(*autoHistogram).spreads {
		if from.count == 0 {
			continue
		}
		if err := grow(h.run, &h.spreads, int(owners[i])+1); err != nil {
			return err
		}
		h.widen(&h.spreads[owners[i]], from.min, from.max)
	}
	return h.buckets.absorb(peer, owners)
}

func (h *autoHistogram) partial(owner bucketID) (p Partial, err error) {
	var chosen []candidate
	for c := range h.bucketsOf(owner) {
		chosen, p.Level = append(chosen, c), h.spreads[owner].level
	}
	p.Buckets, err = h.export(chosen, numberKey)
	return p, err
}
