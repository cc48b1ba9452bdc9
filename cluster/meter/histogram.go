package meter

import (
	"sync/atomic"
	"time"
)

// Bounds are the upper ends of a Histogram's buckets. One more holds the rest.
var Bounds = [...]time.Duration{
	250 * time.Microsecond, time.Millisecond, 2500 * time.Microsecond, 10 * time.Millisecond, 25 * time.Millisecond,
	100 * time.Millisecond, 250 * time.Millisecond, time.Second, 2500 * time.Millisecond, 10 * time.Second, time.Minute,
}

// Histogram counts calls by how long they took. The zero value is ready.
type Histogram struct {
	buckets     [len(Bounds) + 1]atomic.Int64
	nanoseconds atomic.Int64
}

// Add counts one call.
func (h *Histogram) Add(took time.Duration) {
	i := 0
	for i < len(Bounds) && took > Bounds[i] {
		i++
	}
	h.buckets[i].Add(1)
	h.nanoseconds.Add(int64(took))
}

// Distribution is a reading of a Histogram, or the sum of several.
type Distribution struct {
	AtMost [len(Bounds)]int64 // the calls within each bound
	Count  int64
	Total  time.Duration
}

// Plus returns d with the calls that h has counted so far.
func (d Distribution) Plus(h *Histogram) Distribution {
	var calls int64
	for i := range h.buckets {
		calls += h.buckets[i].Load()
		if i < len(d.AtMost) {
			d.AtMost[i] += calls
		}
	}
	d.Count += calls
	d.Total += time.Duration(h.nanoseconds.Load())
	return d
}
