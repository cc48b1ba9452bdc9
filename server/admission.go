package server

import (
	"runtime"
	"sync/atomic"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/compat"
)

// admission divides http.max_connections between reads, writes and idle connections, so that no
// kind shuts the others out. The shares add up to less than the whole, which leaves connections
// for health checks. It is safe for concurrent use.
type admission struct {
	reads, writes quota
	maxIdle       int64
	// pooled bounds the requests that take their buffers from the pools. Such a buffer is as large
	// as its largest use so far, and a thousand waiting requests must not each hold one.
	pooled quota
}

func newAdmission(connections int64) *admission {
	const pooledPerCore = 16
	c := &admission{maxIdle: connections / 4}
	c.reads.limit, c.writes.limit, c.pooled.limit = connections/3, connections/4, pooledPerCore*int64(runtime.GOMAXPROCS(0))
	return c
}

// quota bounds the requests of one kind that are in progress.
type quota struct {
	limit int64
	taken atomic.Int64
}

func (q *quota) acquire() bool {
	if q.taken.Add(1) <= q.limit {
		return true
	}
	q.release()
	return false
}

func (q *quota) release() { q.taken.Add(-1) }

// enter counts a request that reads or writes documents against its quota. It is called before the
// body is read, so that a refusal costs little.
func (c *admission) enter(x *exchange, r *route) error {
	q, kind := &c.reads, "reads"
	if r.needs&access.Write != 0 {
		q, kind = &c.writes, "writes"
	} else if r.needs&access.Read == 0 {
		return nil
	}
	if !q.acquire() {
		return compat.Rejected("rejected execution of a request: [%d] %s are in progress, which is their share of [http.max_connections]",
			q.limit, kind)
	}
	x.quota = q
	return nil
}
