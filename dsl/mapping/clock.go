package mapping

import (
	"strings"
	"sync/atomic"
	"time"
)

// Clock is the instant that "now" means throughout one request. It records whether anything
// asked for it, since an answer that depends on the time must not be cached. It is safe for
// concurrent use. A nil Clock stands at the epoch.
type Clock struct {
	now   time.Time
	asked atomic.Bool
}

// NewClock returns a Clock that stands at an instant.
func NewClock(now time.Time) *Clock { return &Clock{now: now} }

// Now returns the instant.
func (c *Clock) Now() time.Time {
	if c == nil {
		return time.Unix(0, 0)
	}
	c.asked.Store(true)
	return c.now
}

// Asked reports whether Now has been called.
func (c *Clock) Asked() bool { return c.asked.Load() }

// nowFor is Now if date arithmetic needs it.
func (c *Clock) nowFor(expression string) time.Time {
	if strings.HasPrefix(expression, "now") {
		return c.Now()
	}
	return time.Time{}
}
