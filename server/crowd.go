package server

import (
	"runtime"
	"sync/atomic"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/compat"
)

// crowd shares out http.max_connections. Readers, writers and idle clients each
// have a part, so that none shuts the others out, and the parts leave some over
// for health checks.
type crowd struct {
	reads, writes quota
	maxIdle       int64
	// pooled is for the requests that reuse buffers. One from a pool is as large as
	// its largest use, which a thousand requests that only wait must not each hold.
	pooled quota
}

func newCrowd(connections int64) *crowd {
	const pooledPerCore = 16
	c := &crowd{maxIdle: connections / 4}
	c.reads.limit, c.writes.limit, c.pooled.limit = connections/3, connections/4, pooledPerCore*int64(runtime.GOMAXPROCS(0))
	return c
}

// quota bounds the requests of one kind that are in progress.
type quota struct {
	limit          int64
	taken, refused atomic.Int64
}

func (q *quota) take() bool {
	if q.taken.Add(1) <= q.limit {
		return true
	}
	q.giveBack()
	q.refused.Add(1)
	return false
}

func (q *quota) giveBack() { q.taken.Add(-1) }

// enter takes a place for a request about documents. It comes before the body is
// read, so that a refusal costs little.
func (c *crowd) enter(x *exchange, r *route) error {
	q, kind := &c.reads, "reads"
	if r.needs&access.Write != 0 {
		q, kind = &c.writes, "writes"
	} else if r.needs&access.Read == 0 {
		return nil
	}
	if !q.take() {
		return compat.Rejected("rejected execution of a request: [%d] %s are in progress, which is their share of [http.max_connections]",
			q.limit, kind)
	}
	x.place = q
	return nil
}
