package merge

import (
	"context"
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/memory"
)

// largeMerge is the size of the sources from which a merge takes seconds or more.
const largeMerge = 64 << 20

// Scheduler bounds the merges that run at once on all shards of a node, and so their
// memory and their share of the processors and the disk. Merges start in the order
// in which they asked, except that large ones never take the last slot. Small merges,
// which writers may be waiting for, thus always get through.
//
// It is safe for concurrent use. Whenever mu is free, no merge waits that could start.
type Scheduler struct {
	// Memory, if set before the first merge, counts what running merges hold. None is refused: writers may wait for it.
	Memory *memory.Pool

	slots int

	mu             sync.Mutex
	running, large int
	waiting        []*ticket
}

// ticket is one merge's request for a slot.
type ticket struct {
	large   bool
	granted chan struct{} // closed once it has the slot
}

// NewScheduler returns a Scheduler with a slot for each core, and one more for small merges.
func NewScheduler(cores int) *Scheduler { return &Scheduler{slots: cores + 1} }

// Run calls merge once there is a slot for sources of so many bytes, unless ctx ends first.
func (s *Scheduler) Run(ctx context.Context, bytes int64, merge func() error) error {
	t := &ticket{large: bytes >= largeMerge, granted: make(chan struct{})}
	s.mu.Lock()
	s.waiting = append(s.waiting, t)
	s.grant()
	s.mu.Unlock()
	defer s.finish(t)
	select {
	case <-t.granted:
		return merge()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// finish takes a ticket out of the queue or, if it was granted, frees its slot.
func (s *Scheduler) finish(t *ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.waiting, t); i >= 0 {
		s.waiting = slices.Delete(s.waiting, i, i+1)
		return
	}
	s.running--
	if t.large {
		s.large--
	}
	s.grant()
}

// grant starts the waiting merges that there are slots for. The caller holds mu.
func (s *Scheduler) grant() {
	for s.running < s.slots {
		i := slices.IndexFunc(s.waiting, func(t *ticket) bool { return !t.large || s.large < s.slots-1 })
		if i < 0 {
			return
		}
		t := s.waiting[i]
		s.waiting = slices.Delete(s.waiting, i, i+1)
		s.running++
		if t.large {
			s.large++
		}
		close(t.granted)
	}
}

// Load returns how many merges may run at once, how many do, and how many wait.
func (s *Scheduler) Load() (slots, running, waiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.slots, s.running, len(s.waiting)
}
