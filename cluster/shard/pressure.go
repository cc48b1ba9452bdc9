package shard

import (
	"sync"

	"github.com/taut-search/taut/compat"
)

// pressure counts the bytes of writes in progress. A slow disk or replica makes
// each last longer, so they add up to the limit, and further ones are refused.
type pressure struct {
	mu sync.Mutex
	Pressure
}

// Pressure is the load of writes on this node's primaries.
type Pressure struct {
	Limit, Held, Admitted       int64 // bytes
	Active, Completed, Rejected int64 // requests
}

// Pressure returns the figures as they are now.
func (s *Service) Pressure() Pressure {
	s.pressure.mu.Lock()
	defer s.pressure.mu.Unlock()
	return s.pressure.Pressure
}

// Reserve claims room for a request to one of this node's primaries, or refuses
// it with 429. An idle node admits any size, or some requests could never run.
func (s *Service) Reserve(size int64) (release func(), err error) {
	p := &s.pressure
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Held > 0 && p.Held+size > p.Limit {
		p.Rejected++
		return nil, compat.Rejected(
			"rejected execution of primary operation [primary_bytes=%d, primary_operation_bytes=%d, max_primary_bytes=%d]",
			p.Held, size, p.Limit)
	}
	p.Held, p.Admitted, p.Active = p.Held+size, p.Admitted+size, p.Active+1
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.Held, p.Active, p.Completed = p.Held-size, p.Active-1, p.Completed+1
	}, nil
}
