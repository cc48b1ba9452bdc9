package shard

import (
	"errors"
	"sync/atomic"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/memory"
)

// pressure counts the writes in progress on this node's primaries. A slow disk or
// replica makes each last longer, so their bytes add up to the limit, and further ones are refused.
type pressure struct{ admittedBytes, active, completed, rejected atomic.Int64 }

// Pressure is the load of writes on this node's primaries.
type Pressure struct {
	Limit, Held, Admitted       int64 // bytes
	Active, Completed, Rejected int64 // requests
}

// Pressure returns the figures as they are now.
func (s *Service) Pressure() Pressure {
	p, pool := &s.pressure, &s.config.Memory.Primaries
	return Pressure{
		Limit: pool.Limit(), Held: pool.Used(), Admitted: p.admittedBytes.Load(),
		Active: p.active.Load(), Completed: p.completed.Load(), Rejected: p.rejected.Load(),
	}
}

// Reserve claims room for a request to one of this node's primaries, or refuses
// it with 429. An idle node admits any size that fits into its memory.
func (s *Service) Reserve(size int64) (release func(), err error) {
	p := &s.pressure
	account := s.config.Memory.Primaries.Open("primary operation")
	if err := account.Reserve(int(size)); err != nil {
		p.rejected.Add(1)
		if e, ok := errors.AsType[*memory.LimitError](err); ok && e.Pool != memory.TotalName {
			return nil, compat.Rejected(
				"rejected execution of primary operation [primary_bytes=%d, primary_operation_bytes=%d, max_primary_bytes=%d]",
				e.Wanted-size, size, e.Limit)
		}
		return nil, compat.AsError(err)
	}
	p.admittedBytes.Add(size)
	p.active.Add(1)
	return func() {
		account.ReleaseAll()
		p.active.Add(-1)
		p.completed.Add(1)
	}, nil
}
