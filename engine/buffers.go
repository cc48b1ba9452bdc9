package engine

import (
	"sync"

	"github.com/taut-search/taut/engine/memory"
)

// BufferBudget keeps the indexing buffers of any number of engines within the limit of
// one memory pool. Half of it is for active buffers, which are filling, and half for
// frozen ones, which are being written as segments. A buffer is never refused memory.
// Instead the largest is written out, and writers wait for that once the limit is passed.
//
// mu guards usage, total and spilling. It is taken under an engine's locks, so no
// engine is called while it is held. The account holds exactly the sum of total.
type BufferBudget struct {
	limit   int
	account memory.Account

	mu       sync.Mutex
	usage    map[*Engine]bufferUsage
	total    bufferUsage
	spilling bool // a background spill is under way
}

type bufferUsage struct{ active, frozen int }

func (u bufferUsage) sum() int { return u.active + u.frozen }

// NewBufferBudget returns a BufferBudget that keeps to the pool's present limit.
func NewBufferBudget(pool *memory.Pool) *BufferBudget {
	const largest = 2 << 30 // a buffer's addresses have 32 bits
	return &BufferBudget{limit: int(min(pool.Limit(), largest)), account: memory.Account{Pool: pool}, usage: map[*Engine]bufferUsage{}}
}

// standaloneBuffers returns the budget of an engine that shares none.
func standaloneBuffers() *BufferBudget {
	pool := &memory.New(memory.Unlimited).Buffers
	pool.SetLimit(defaultBufferBytes, 1)
	return NewBufferBudget(pool)
}

func (b *BufferBudget) update(e *Engine, change func(u bufferUsage) bufferUsage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	old := b.usage[e]
	now := change(old)
	b.total.active += now.active - old.active
	b.total.frozen += now.frozen - old.frozen
	b.account.Charge(now.sum() - old.sum())
	if now.sum() == 0 {
		delete(b.usage, e)
	} else {
		b.usage[e] = now
	}
}

func (b *BufferBudget) setActive(e *Engine, bytes int) {
	b.update(e, func(u bufferUsage) bufferUsage { return bufferUsage{active: bytes, frozen: u.frozen} })
}

func (b *BufferBudget) freeze(e *Engine) {
	b.update(e, func(u bufferUsage) bufferUsage { return bufferUsage{frozen: u.active} })
}

func (b *BufferBudget) dropFrozen(e *Engine) {
	b.update(e, func(u bufferUsage) bufferUsage { return bufferUsage{active: u.active} })
}

func (b *BufferBudget) forget(e *Engine) {
	b.update(e, func(bufferUsage) bufferUsage { return bufferUsage{} })
}

func (b *BufferBudget) bytesOf(e *Engine) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.usage[e].sum()
}

// exceedsHalf reports whether so many bytes are more than active buffers may hold.
func (b *BufferBudget) exceedsHalf(bytes int) bool { return bytes > b.limit/2 }

// spillIfFull writes out the largest buffer if too much is held. That happens in the
// background at first, and makes the caller wait once the whole limit is passed.
func (b *BufferBudget) spillIfFull() {
	b.mu.Lock()
	overLimit := b.total.sum() > b.limit
	if !overLimit && (b.spilling || !b.exceedsHalf(b.total.active)) {
		b.mu.Unlock()
		return
	}
	victim := b.largest()
	b.spilling = b.spilling || !overLimit
	b.mu.Unlock()
	if overLimit {
		victim.spillForRoom()
		return
	}
	go func() {
		victim.spillForRoom()
		b.mu.Lock()
		defer b.mu.Unlock()
		b.spilling = false
	}()
}

// largest returns the engine whose buffers hold the most. The caller holds mu.
func (b *BufferBudget) largest() (victim *Engine) {
	most := -1
	for e, u := range b.usage {
		if u.sum() > most {
			victim, most = e, u.sum()
		}
	}
	return victim
}

func (b *BufferBudget) needsSpill() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.exceedsHalf(b.total.active)
}

// spillForRoom waits for the spill under way, and spills again unless that was enough.
func (e *Engine) spillForRoom() {
	err := e.mutate(func() error {
		e.spillMu.Lock()
		defer e.spillMu.Unlock()
		if !e.config.Buffers.needsSpill() {
			return nil
		}
		return e.spillAnd(func() error { return nil })
	})
	if err != nil {
		e.config.Buffers.forget(e) // A stopped engine would otherwise be chosen again and again.
	}
}
