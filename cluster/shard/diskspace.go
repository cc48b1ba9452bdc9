package shard

import (
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/taut-search/taut/compat"
)

// The master blocks writes well before a disk is full, but looks only now and then.
// A primary therefore looks for itself, and stays readable whatever it finds.
const (
	// The last of a disk is kept for what has been acknowledged, and has yet to become segments.
	maxReserve, reserveShare = 128 << 20, 50
	// With less than minRoom nothing more is written, so Raft's log can have what is left.
	minFreeBytes          = 2 << 20
	diskMeasureInterval   = 10 * time.Millisecond
	diskFullRetryInterval = 250 * time.Millisecond
)

// diskSpace is the free space of the node's disk.
type diskSpace struct {
	measure func() (total, free int64)

	mu          sync.Mutex
	total, free int64
	measured    time.Time
}

func (r *diskSpace) get() (free, reserve int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.measured) >= diskMeasureInterval {
		r.total, r.free = r.measure()
		r.measured = time.Now()
	}
	if r.total == 0 { // it cannot be measured
		return math.MaxInt64, 0
	}
	return r.free, max(min(r.total/reserveShare, maxReserve), 2*minFreeBytes)
}

func (r *diskSpace) invalidate() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.measured = time.Time{}
}

// checkDiskSpace refuses a request as the master's block would.
func (c *Copy) checkDiskSpace() error {
	c.service.awaitDiskFlush()
	if free, reserve := c.service.disk.get(); free < reserve {
		return compat.Errorf(http.StatusTooManyRequests, "cluster_block_exception", "index [%s] blocked by: [TOO_MANY_REQUESTS/12/"+
			"disk usage exceeded flood-stage watermark, node [%s] has only [%s] left];", c.id.Index, c.service.config.Self.Name,
			compat.FormatBytes(free))
	}
	return nil
}

func (c *Copy) isDiskFull() bool {
	free, _ := c.service.disk.get()
	return free < minFreeBytes
}

// awaitDiskSpace holds up a primary's write to a full disk. A replica fails instead, as
// it would hold up its primary, and its readers have that to go to.
func (c *Copy) awaitDiskSpace() (waited bool) {
	c.service.disk.invalidate()
	for ; c.isReadable() && c.primary.Load() != nil && c.isDiskFull(); waited = true {
		sleep(c.ctx, diskFullRetryInterval)
	}
	return waited
}
