package aggs

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"slices"
)

// Rounding divides numbers into buckets.
type Rounding interface {
	// Span returns the key of a value's bucket, and a stretch around the value
	// that has the same key. It need not be the whole bucket.
	Span(value int64) (key, first, last int64)
}

// ErrTooManyBuckets reports a Histogram that passed its MaxBuckets.
var ErrTooManyBuckets = errors.New("too many buckets")

// Histogram groups documents by a rounded integer. Its Partial has the buckets
// that are not empty, by key.
type Histogram struct {
	Field          string
	Rounding       Rounding
	Missing        *int64
	MinKey, MaxKey int64 // inclusive; buckets outside are dropped
	MaxBuckets     int   // if not 0, collecting stops as soon as there are more
	Children       []Plan
}

// roundedKeys is a keySpace of a Rounding.
type roundedKeys interface {
	keySpace
	bucketKey(key int64) Key
}

func (h *Histogram) bind(r *Run, owners int) func() aggregator {
	columns := newSource(r.reader, h.Field, false)
	var keys roundedKeys = computedKeys{h.Rounding}
	if listed := listKeys(h.Rounding, columns, h.Missing); listed != nil {
		keys = listed
	}
	var missingKey *int64
	if h.Missing != nil {
		key, _ := keys.stretch(0, *h.Missing)
		missingKey = &key
	}
	shared := r.newGrouping(columns, keys, missingKey, h.Children, owners)
	return func() aggregator { return &histogram{h, shared.newGrouper(), keys} }
}

type histogram struct {
	plan *Histogram
	*grouper
	rounded roundedKeys
}

func (h *histogram) collect(b *batch) error {
	if limit := h.plan.MaxBuckets; limit > 0 && len(h.table.entries) > limit {
		return ErrTooManyBuckets
	}
	return h.grouper.collect(b)
}

func (h *histogram) absorb(twin aggregator, owners []bucketID) error {
	return h.absorbTwin(twin.(*histogram).grouper, owners)
}

func (h *histogram) partial(owner bucketID) (p Partial, err error) {
	var chosen []candidate
	for c := range h.table.bucketsOf(owner) {
		if key := h.rounded.bucketKey(c.key).Number; key >= h.plan.MinKey && key <= h.plan.MaxKey {
			chosen = append(chosen, c)
		}
	}
	slices.SortFunc(chosen, func(a, b candidate) int { return cmp.Compare(a.key, b.key) })
	p.Buckets, err = h.export(chosen, h.rounded.bucketKey)
	return p, err
}

// computedKeys rounds values as they come. Keys are the buckets' own.
type computedKeys struct{ Rounding }

func (computedKeys) size() int               { return unbounded }
func (computedKeys) bucketKey(key int64) Key { return Key{Number: key} }

func (k computedKeys) stretch(_ int, value int64) (key, last int64) {
	key, _, last = k.Span(value)
	return key, last
}

func (k computedKeys) convert(_ int, values []int64) {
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
func listKeys(rounding Rounding, columns source, missing *int64) *listedKeys {
	lo, hi := columns.bounds(missing)
	k := &listedKeys{origin: lo}
	for next := lo; ; {
		key, first, last := rounding.Span(next)
		// The first spans are enough to tell most hopeless cases.
		if n := len(k.spans); n == maxListedSpans || n == 1 && uint64(hi-lo)/2/maxListedSpans > uint64(last-first) {
			return nil
		}
		if k.spans, k.buckets = append(k.spans, span{last, key}), append(k.buckets, key); last >= hi {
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

func (k *listedKeys) size() int               { return len(k.buckets) }
func (k *listedKeys) bucketKey(key int64) Key { return Key{Number: k.buckets[key]} }

func (k *listedKeys) stretch(_ int, value int64) (key, last int64) {
	at := int(k.guesses[uint64(value-k.origin)>>(k.shift&63)])
	for k.spans[at].last < value {
		at++
	}
	return k.spans[at].key, k.spans[at].last
}

func (k *listedKeys) convert(_ int, values []int64) {
	spans, guesses, origin, shift := k.spans, k.guesses, k.origin, k.shift&63
	for i, v := range values {
		at := int(guesses[uint64(v-origin)>>shift])
		for spans[at].last < v {
			at++
		}
		values[i] = spans[at].key
	}
}
