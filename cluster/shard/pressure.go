package shard

import (
	"sync"

	"github.com/taut-search/taut/compat"
)

// pressure counts the bytes of writes in progress. A slow disk or replica makes
// each last longer, so they add up to the limit, and further ones are refused.
type pressure struct {
	limit int64

	mu   sync.Mutex
	held int64
}

// Reserve claims room for a request to one of this node's primaries, or refuses
// it with 429. An idle node admits any size, or some requests could never run.
func (s *Service) Reserve(size int64) (release func(), err error) {
	p := &s.pressure
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held > 0 && p.held+size > p.limit {
		return nil, compat.Rejected("rejected execution of primary operation [primary_bytes=%d, primary_operation_bytes=%d, max_primary_bytes=%d]",
			p.held, size, p.limit)
	}
	p.held += size
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.held -= size
	}, nil
}
