package search

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/segment"
)

// control ends a search early, for an error, a cancellation or a deadline. All workers of a
// search share one, and it keeps only the first error. The zero value ends nothing.
type control struct {
	ctx      context.Context
	deadline time.Time
	timedOut atomic.Bool
	failure  atomic.Pointer[error]
}

func (c *control) fail(err error) { c.failure.CompareAndSwap(nil, &err) }

func (c *control) err() error {
	if err := c.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// stopped is cheap enough to ask once a block.
func (c *control) stopped() bool {
	if c.ctx != nil && c.ctx.Err() != nil {
		c.fail(context.Cause(c.ctx))
	}
	if !c.deadline.IsZero() && time.Until(c.deadline) < 0 {
		c.timedOut.Store(true)
	}
	return c.timedOut.Load() || c.failure.Load() != nil
}

func (c *control) requirePositions(f *segment.Field) bool {
	if f.Postings() < document.Positions {
		c.fail(fmt.Errorf("field [%s] was indexed without positions, so it cannot match a phrase", f.Name()))
	}
	return f.Postings() >= document.Positions
}

// stoppedAt is stopped for a loop over terms: it looks only now and then.
func (c *control) stoppedAt(iteration int) bool { return iteration%4096 == 4095 && c.stopped() }
