// Package meter counts work as it is done. It takes no lock and allocates nothing,
// so it can stand in the path of every request.
package meter

import (
	"sync/atomic"
	"time"
)

// epoch makes a reading of the clock a monotonic one, which costs half of time.Now.
var epoch = time.Now()

// Meter counts calls of one kind. The zero value is ready.
type Meter struct{ current, count, nanoseconds atomic.Int64 }

// Span is a call in progress.
type Span struct {
	meter *Meter
	start time.Duration
}

// Begin starts a call, which the caller must End.
func (m *Meter) Begin() Span {
	m.current.Add(1)
	return Span{m, time.Since(epoch)}
}

// End returns how long the call took.
func (s Span) End() time.Duration {
	took := time.Since(epoch) - s.start
	s.meter.Add(took)
	s.meter.current.Add(-1)
	return took
}

// Add counts a call that another Meter has timed.
func (m *Meter) Add(took time.Duration) {
	m.count.Add(1)
	m.nanoseconds.Add(int64(took))
}

// Reading is the calls that have ended, their time in all, and those in progress.
type Reading struct{ Count, Millis, Current int64 }

// Read returns the figures as they are now.
func (m *Meter) Read() Reading {
	return Reading{m.count.Load(), time.Duration(m.nanoseconds.Load()).Milliseconds(), m.current.Load()}
}

// Pool is the load on something that admits work, in the words of a thread pool.
type Pool struct {
	Size, QueueSize                     int64 // -1 for no limit
	Active, Queued, Rejected, Completed int64
}
