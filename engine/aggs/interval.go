package aggs

import (
	"math"

	"github.com/taut-search/taut/engine/document"
)

// Interval is the Scale of buckets of one width. A bucket's Key is its start,
// in the Float64 encoding.
type Interval struct{ Width, Offset float64 }

// Index returns how many buckets lie between the Offset and a number's.
func (i Interval) Index(x float64) float64 { return math.Floor((x - i.Offset) / i.Width) }

// Start returns where the bucket with an index starts.
func (i Interval) Start(index float64) float64 { return float64(index*i.Width) + i.Offset }

// intervalKeys numbers the buckets from the smallest value's, if they are few.
type intervalKeys struct {
	Interval
	encoding document.Encoding
	first    float64
	count    int
	largest  int64 // value
}

func (i Interval) keySpace(v *boundSource) keySpace {
	k := &intervalKeys{Interval: i, encoding: v.Encoding, count: unbounded}
	if lo, hi, known := v.bounds(); known {
		const exactIntegers = 1 << 52
		first, last := i.Index(v.Encoding.Float(lo)), i.Index(v.Encoding.Float(hi))
		k.largest = hi
		if last-first < maxDenseParents && math.Abs(first) < exactIntegers {
			k.first, k.count = first, int(last-first)+1
		}
	}
	return k
}

func (k *intervalKeys) size() int { return k.count }

func (k *intervalKeys) keyOf(value int64) int64 {
	index := k.Index(k.encoding.Float(value))
	if k.count == unbounded {
		return document.EncodeFloat64(k.Start(index))
	}
	return int64(index - k.first)
}

func (k *intervalKeys) convert(values []int64) {
	if k.encoding != document.Integer || k.count == unbounded {
		for i, v := range values {
			values[i] = k.keyOf(v)
		}
		return
	}
	interval, first := k.Interval, k.first
	for i, v := range values {
		values[i] = int64(interval.Index(float64(v)) - first)
	}
}

// valueRange finds the end of the range by bisection, as only that agrees with keyOf in every
// encoding and rounding.
func (k *intervalKeys) valueRange(value int64) (key, last int64) {
	key = k.keyOf(value)
	if next, found := Least(value, k.largest, func(v int64) bool { return k.keyOf(v) != key }); found {
		return key, next - 1
	}
	return key, k.largest
}

// Least returns the least number from lo to hi that passes a test, which all after it must too.
func Least(lo, hi int64, passes func(int64) bool) (_ int64, found bool) {
	if !passes(hi) {
		return 0, false
	} else if passes(lo) {
		return lo, true
	}
	for lo < hi {
		if middle := lo + int64(uint64(hi-lo)/2); passes(middle) {
			hi = middle
		} else {
			lo = middle + 1
		}
	}
	return lo, true
}

func (k *intervalKeys) exporter() func(int64) Key {
	if k.count == unbounded {
		return numberKey
	}
	return func(key int64) Key { return Key{Number: document.EncodeFloat64(k.Start(k.first + float64(key)))} }
}
