package javatime

import (
	"math"
	"time"
)

// Unit is a unit of the calendar.
type Unit uint8

// The units. The zero Unit is none.
const (
	Second Unit = iota + 1
	Minute
	Hour
	Day
	Week
	Month
	Quarter
	Year
)

var (
	unitMillis = [...]int64{Second: 1000, Minute: 60_000, Hour: 3_600_000, Day: dayMillis, Week: 7 * dayMillis}
	unitMonths = [...]int{Month: 1, Quarter: 3, Year: 12}
)

// Rounding divides time into buckets by a zone's clocks.
type Rounding struct {
	Unit     Unit
	Interval int64 // in milliseconds, if there is no Unit
	Offset   int64 // moves every bucket
	Zone     *time.Location
}

// Round returns the start of the bucket that holds an instant.
func (r *Rounding) Round(millis int64) int64 {
	key, _, _ := r.Span(millis)
	return key
}

// Next returns the start of the bucket after the one that starts at key.
func (r *Rounding) Next(key int64) int64 {
	for at := key; ; {
		next, _, last := r.Span(at)
		if next > key {
			return next
		}
		if last == math.MaxInt64 {
			return last
		}
		at = last + 1
	}
}

// Span returns the start of the bucket that holds an instant, and a stretch
// around the instant, first to last, that lies in the same bucket. That is the
// whole bucket unless clocks change during it.
func (r *Rounding) Span(millis int64) (key, first, last int64) {
	// Instants at the very ends of int64 share a bucket, so that nothing overflows.
	const limit = 1 << 61
	at := min(max(millis, -limit), limit) - r.Offset
	p := periodAt(at, r.Zone)
	from, to := r.localBucket(at + p.offset)
	key = r.start(from, p) + r.Offset
	first = max(from-p.offset, p.start) + r.Offset
	last = min(to-p.offset, p.end) - 1 + r.Offset
	if first <= -limit {
		first = math.MinInt64
	}
	if last >= limit {
		last = math.MaxInt64
	}
	return key, first, last
}

// start returns the instant at which a bucket began, given its local start time and a period that
// it overlaps.
func (r *Rounding) start(local int64, p period) int64 {
	if r.Unit >= Day {
		_, first := resolveLocal(local, r.Zone)
		return first
	}
	for local-p.offset < p.start {
		// The zone's offset changed after the local start time, so the bucket is the one that was
		// current just before the change.
		before := periodAt(p.start-1, r.Zone)
		if skipped := local-before.offset >= p.start; skipped && r.Unit == 0 && before.offset < p.offset {
			return p.start
		}
		local, _ = r.localBucket(p.start - 1 + before.offset)
		p = before
	}
	return local - p.offset
}

// localBucket returns the bounds of the bucket that holds a local time.
func (r *Rounding) localBucket(local int64) (from, to int64) {
	size := r.Interval
	origin := int64(0)
	switch {
	case r.Unit >= Month:
		months := time.Month(unitMonths[r.Unit])
		y, m, _ := time.UnixMilli(local).UTC().Date()
		start := time.Date(y, m-(m-1)%months, 1, 0, 0, 0, 0, time.UTC)
		return start.UnixMilli(), start.AddDate(0, int(months), 0).UnixMilli()
	case r.Unit == Week:
		size, origin = unitMillis[Week], -3*dayMillis // 1970 began on a Thursday
	case r.Unit != 0:
		size = unitMillis[r.Unit]
	}
	from = floorDiv(local-origin, size)*size + origin
	return from, from + size
}
