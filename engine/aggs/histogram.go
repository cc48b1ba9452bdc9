package aggs

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/taut-search/taut/engine/values"
)

// Rounding divides numbers into buckets.
type Rounding interface {
	// Span returns the key of a value's bucket, and a range around the value
	// that has the same key. It need not be the whole bucket.
	Span(value int64) (key, first, last int64)
}

// ErrTooManyBuckets reports a Histogram that passed its MaxBuckets.
var ErrTooManyBuckets = errors.New("too many buckets")

// Scale divides numbers into buckets: a Rounded or an Interval.
type Scale interface {
	keySpace(v *boundSource) keySpace
}

// Rounded is the Scale of a Rounding of integers. A bucket's Key is the Rounding's.
type Rounded struct{ Rounding }

func (r Rounded) keySpace(v *boundSource) keySpace {
	if lo, hi, known := v.bounds(); known {
		if listed := listKeys(r.Rounding, lo, hi); listed != nil {
			return listed
		}
	}
	return computedKeys(r)
}

// Histogram groups documents by a Scale. Its Partial has the Buckets that are
// not empty, by key.
type Histogram struct {
	Source         values.Source
	Totals         *values.Source // nil unless each value stands for several
	Scale          Scale
	MinKey, MaxKey int64 // inclusive; buckets outside are dropped
	MaxBuckets     int   // if not 0, collecting stops as soon as there are more
	Children       []Plan
}

func (h *Histogram) bind(s scope) factory {
	v := s.bindSource(h.Source)
	keys := h.Scale.keySpace(v)
	s, openCounts := s.countingBy(h.Totals)
	shared := s.layOut(keys.size(), h.Children)
	return func() aggregator {
		a := &histogram{h, shared.newGrouper(v, keys), keys.exporter()}
		a.counts = openCounts()
		return a
	}
}

type histogram struct {
	plan *Histogram
	grouper
	keyOf func(key int64) Key
}

func (h *histogram) collect(b *docBatch) error {
	if limit := h.plan.MaxBuckets; limit > 0 && h.Width == 0 && h.Len() > limit {
		return ErrTooManyBuckets
	}
	return h.grouper.collect(b)
}

func (h *histogram) partial(owner bucketID) (p Partial, err error) {
	var chosen []candidate
	for c := range h.bucketsOf(owner) {
		if key := h.keyOf(c.key).Number; key >= h.plan.MinKey && key <= h.plan.MaxKey {
			chosen = append(chosen, c)
		}
		if limit := h.plan.MaxBuckets; limit > 0 && len(chosen) > limit {
			return p, ErrTooManyBuckets
		}
	}
	slices.SortFunc(chosen, func(a, b candidate) int { return cmp.Compare(a.key, b.key) })
	p.Buckets, err = h.export(chosen, h.keyOf)
	return p, err
}

// computedKeys rounds values as they come. Keys are the buckets' own.
type computedKeys struct{ Rounding }

func (computedKeys) size() int                 { return unbounded }
func (computedKeys) exporter() func(int64) Key { return numberKey }

func (k computedKeys) valueRange(value int64) (key, last int64) {
	key, _, last = k.Span(value)
	return key, last
}

func (k computedKeys) convert(values []int64) {
	var key, first, last int64 = 0, math.MaxInt64, math.MinInt64
	for i, v := range values {
		if v < first || v > last {
			key, first, last = k.Span(v)
		}
		values[i] = key
	}
}

// maxListedSpans keeps the listing of a column's buckets well under a millisecond.
const maxListedSpans = 8192

// listedKeys has every span of a column worked out beforehand, so that a value
// needs neither division nor calendar. A key is an index into buckets.
type listedKeys struct {
	buckets []int64 // ascending
	spans   []span
	// guesses[(value-origin)>>shift] is a span at or just before the value's.
	guesses []uint16
	origin  int64
	shift   int
}

type span struct{ last, key int64 }

// listKeys returns nil if the spans are too many.
func listKeys(rounding Rounding, lo, hi int64) *listedKeys {
	k := &listedKeys{origin: lo}
	for next := lo; ; {
		key, first, last := rounding.Span(next)
		// The width of the second span mostly shows early that there are too many.
		if n := len(k.spans); n == maxListedSpans || n == 1 && uint64(hi-lo)/2/maxListedSpans > uint64(last-first) {
			return nil
		}
		k.spans, k.buckets = append(k.spans, span{last, key}), append(k.buckets, key)
		if last >= hi {
			break
		}
		next = last + 1
	}
	slices.Sort(k.buckets)
	k.buckets = slices.Compact(k.buckets)
	for i := range k.spans {
		index, _ := slices.BinarySearch(k.buckets, k.spans[i].key)
		k.spans[i].key = int64(index)
	}
	const guessesPerSpan = 8 // so that most guesses are right
	k.shift = bits.Len64(uint64(hi-lo) / uint64(guessesPerSpan*len(k.spans)))
	k.guesses = make([]uint16, uint64(hi-lo)>>k.shift+1)
	at := 0
	for i := range k.guesses {
		for k.spans[at].last < lo+int64(i)<<k.shift {
			at++
		}
		k.guesses[i] = uint16(at)
	}
	return k
}

func (k *listedKeys) size() int { return len(k.buckets) }

func (k *listedKeys) exporter() func(int64) Key {
	return func(key int64) Key { return Key{Number: k.buckets[key]} }
}

func (k *listedKeys) valueRange(value int64) (key, last int64) {
	at := int(k.guesses[uint64(value-k.origin)>>(k.shift&63)])
	for k.spans[at].last < value {
		at++
	}
	return k.spans[at].key, k.spans[at].last
}

func (k *listedKeys) convert(values []int64) {
	spans, guesses, origin, shift := k.spans, k.guesses, k.origin, k.shift&63
	for i, v := range values {
		at := int(guesses[uint64(v-origin)>>shift])
		for spans[at].last < v {
			at++
		}
		values[i] = spans[at].key
	}
}
