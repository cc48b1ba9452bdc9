package shard

import (
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/taut-search/taut/compat"
)

// The master blocks writes well before a disk is full, but it checks only at intervals. So a
// primary also checks the disk before each write, and stays readable even if the disk is full.
const (
	// The last part of a disk is reserved for turning acknowledged writes into segments.
	maxReserve, reserveShare = 128 << 20, 50
	// With less than minFreeBytes no shard writes anything, so that Raft's log can have what is
	// left.
	minFreeBytes          = 2 << 20
	diskMeasureInterval   = 10 * time.Millisecond
	diskFullRetryInterval = 250 * time.Millisecond
)

// diskSpace caches the free space of the node's disk for diskMeasureInterval. It is safe for
// concurrent use: mu guards the last measurement.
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
	if r.total == 0 {
		// The disk cannot be measured.
		return math.MaxInt64, 0
	}
	return r.free, max(min(r.total/reserveShare, maxReserve), 2*minFreeBytes)
}

func (r *diskSpace) invalidate() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.measured = time.Time{}
}

// checkDiskSpace refuses a write if the disk is down to its reserve, with the same error as the
// master's flood-stage block.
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

// awaitDiskSpace blocks a primary's write while the disk is full, and reports whether it waited. A
// replica does not wait but fails, because it would block its primary, and reads can go to the
// primary instead.
func (c *Copy) awaitDiskSpace() (waited bool) {
	c.service.disk.invalidate()
	for ; c.isReadable() && c.primary.Load() != nil && c.isDiskFull(); waited = true {
		sleep(c.ctx, diskFullRetryInterval)
	}
	return waited
}
