// Package memory is a node's one budget for the memory that requests, indexing
// buffers and caches hold.
//
// A Budget has a Pool for each use, with a limit of its own, and a limit on their
// sum. Whoever is about to hold memory reserves it on an Account of a pool, and
// releases it afterwards. Nothing is allocated here: the figures are the holders'
// own estimates, and the collector's headroom comes on top of them.
//
// Work that could be of any size goes in batches of BatchBytes, and passes its
// response on through an Output. Only what cannot be divided is refused.
package memory

import (
	"math"
	"sync/atomic"
)

// Unlimited is the limit of a pool that only the total bounds.
const Unlimited = math.MaxInt64

// Budget is safe for concurrent use, and must not be copied.
//
// The total is not stored. It is the sum of the pools, so the two always agree. A
// reservation is added first and checked afterwards, so two that race may both be
// refused, but never both pass a limit.
type Budget struct {
	Requests     Pool // parsed requests, scripts, aggregations, hits, documents and responses that are being built
	InFlight     Pool // request bodies, and the items that they are cut into
	Primaries    Pool // writes that this node's primaries have yet to acknowledge
	WriteBatches Pool // writes that are in pipelines, on their way to a primary, or being analysed there
	Buffers      Pool // indexing buffers
	Responses    Pool // responses that clients have yet to read
	AsyncResults Pool // what async searches keep
	Scrolls      Pool // the requests that open scrolls keep
	Transport    Pool // messages between nodes, while they are sent, received or answered
	Merges       Pool // the tables of running merges
	Fielddata    Pool // cached tables that were computed from a whole field, and restricted readers
	RequestCache Pool // cached answers of shards
	QueryCache   Pool // cached matches of filters, and parsed queries of percolators

	// Cache holds the entries of Fielddata, RequestCache and QueryCache.
	Cache Cache

	pools      []*Pool
	limit      atomic.Int64
	refusals   atomic.Int64
	batchBytes int
}

// New returns the Budget of a node with so many bytes of memory. The total is
// limited to that, and no pool has a limit yet.
func New(nodeBytes int64) *Budget {
	// A batch is held about three times over, and dozens of them must fit at once.
	// Batches above the maximum would save no more round trips worth having.
	const batchesPerNode, minBatch, maxBatch = 64, 64 << 10, 32 << 20
	b := &Budget{batchBytes: int(min(max(nodeBytes/batchesPerNode, minBatch), maxBatch))}
	b.limit.Store(nodeBytes)
	b.add(&b.Requests, "request")
	b.add(&b.InFlight, "inflight_requests")
	b.add(&b.Primaries, "primary_writes")
	b.add(&b.WriteBatches, "write_batches")
	b.add(&b.Buffers, "indexing_buffers")
	b.add(&b.Responses, "responses")
	b.add(&b.AsyncResults, "async_search")
	b.add(&b.Scrolls, "scrolls")
	b.add(&b.Transport, "transport")
	b.add(&b.Merges, "merges")
	b.add(&b.Fielddata, "fielddata")
	b.add(&b.RequestCache, "request_cache")
	b.add(&b.QueryCache, "query_cache")
	b.InFlight.admitsOne = true
	b.Primaries.admitsOne = true
	return b
}

func (b *Budget) add(p *Pool, name string) {
	p.name, p.budget = name, b
	p.SetLimit(Unlimited, 1)
	b.pools = append(b.pools, p)
}

// Pools returns all pools, in a fixed order.
func (b *Budget) Pools() []*Pool { return b.pools }

// SetLimit sets the limit on the sum of all pools.
func (b *Budget) SetLimit(bytes int64) { b.limit.Store(bytes) }

// BatchBytes is how much of a large job is handled at a time.
func (b *Budget) BatchBytes() int { return b.batchBytes }

// TotalName is the Name in the Usage and the errors of a Budget as a whole.
const TotalName = "parent"

// Usage returns the figures of all pools together.
func (b *Budget) Usage() Usage {
	return Usage{Name: TotalName, Used: b.used(), Limit: b.limit.Load(), Overhead: 1, Refusals: b.refusals.Load()}
}

func (b *Budget) used() (sum int64) {
	for _, p := range b.pools {
		sum += p.used.Load()
	}
	return sum
}

// Usage is the state of a Pool or a Budget at one moment.
type Usage struct {
	Name        string
	Used, Limit int64
	Overhead    float64 // the factor on Used before it is compared with Limit
	Refusals    int64
}

// Pool is the part of a Budget that has one use.
type Pool struct {
	name   string
	budget *Budget
	// admitsOne lets an account pass the pool's limit while no other holds anything.
	// Otherwise a request that is larger than that limit could never run.
	admitsOne bool

	limit          atomic.Pointer[poolLimit]
	used, refusals atomic.Int64
}

type poolLimit struct {
	bytes    int64
	overhead float64
	usable   int64 // bytes divided by overhead
}

// SetLimit takes effect for later reservations. What the pool holds is multiplied
// by overhead before it is compared with the limit.
func (p *Pool) SetLimit(bytes int64, overhead float64) {
	limit := &poolLimit{bytes: bytes, overhead: overhead, usable: Unlimited}
	if usable := float64(bytes) / overhead; usable < Unlimited {
		limit.usable = int64(usable)
	}
	p.limit.Store(limit)
}

// Limit returns how many bytes the pool may hold.
func (p *Pool) Limit() int64 { return p.limit.Load().usable }

// Used returns how many bytes the pool holds.
func (p *Pool) Used() int64 { return p.used.Load() }

// Budget returns the Budget that the pool is part of.
func (p *Pool) Budget() *Budget { return p.budget }

// Usage returns the pool's figures.
func (p *Pool) Usage() Usage {
	limit := p.limit.Load()
	return Usage{Name: p.name, Used: p.used.Load(), Limit: limit.bytes, Overhead: limit.overhead, Refusals: p.refusals.Load()}
}

// reserve adds bytes to the pool for an account, unless that passes a limit.
func (p *Pool) reserve(bytes int64, a *Account) error {
	used, own := p.used.Add(bytes), a.held.Load()+bytes
	if limit := p.Limit(); used > limit && (!p.admitsOne || used > own) {
		p.used.Add(-bytes)
		p.refusals.Add(1)
		return &LimitError{Pool: p.name, Label: a.Label, Wanted: used, Limit: limit}
	}
	b := p.budget
	total, limit := b.used(), b.limit.Load()
	couldFit := own+int64(a.Beside) <= limit
	if total > limit && couldFit {
		total -= b.Cache.evict(total - limit)
	}
	if total > limit {
		p.used.Add(-bytes)
		b.refusals.Add(1)
		return &LimitError{Pool: TotalName, Label: a.Label, Wanted: total, Limit: limit, Permanent: !couldFit}
	}
	return nil
}
