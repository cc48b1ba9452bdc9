package engine

import "sync"

// Budget bounds the memory of the buffers of any number of engines. Half is for
// buffers that fill, and half for those that are being written out.
type Budget struct {
	limit int

	mu       sync.Mutex
	usage    map[*Engine]usage
	total    usage
	spilling bool // in the background
}

type usage struct{ active, frozen int }

// NewBudget returns a budget of the given number of bytes.
func NewBudget(bytes int64) *Budget {
	const largest = 2 << 30 // a buffer's addresses have 32 bits
	return &Budget{limit: int(min(bytes, largest)), usage: map[*Engine]usage{}}
}

func (b *Budget) update(e *Engine, change func(u usage) usage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	old := b.usage[e]
	now := change(old)
	b.total = usage{b.total.active + now.active - old.active, b.total.frozen + now.frozen - old.frozen}
	b.usage[e] = now
	if now == (usage{}) {
		delete(b.usage, e)
	}
}

func (b *Budget) setActive(e *Engine, bytes int) {
	b.update(e, func(u usage) usage { return usage{bytes, u.frozen} })
}

func (b *Budget) freeze(e *Engine) { b.update(e, func(u usage) usage { return usage{0, u.active} }) }
func (b *Budget) dropFrozen(e *Engine) {
	b.update(e, func(u usage) usage { return usage{u.active, 0} })
}
func (b *Budget) forget(e *Engine) { b.update(e, func(usage) usage { return usage{} }) }

func (b *Budget) of(e *Engine) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.usage[e].active + b.usage[e].frozen
}

func (b *Budget) fillsShare(bytes int) bool { return bytes > b.limit/2 }

// relieve spills the largest buffer if too much is held: in the background at
// first, and on the caller's time once the whole budget is spent.
func (b *Budget) relieve() {
	b.mu.Lock()
	spent := b.total.active+b.total.frozen > b.limit
	if !spent && (b.spilling || !b.fillsShare(b.total.active)) {
		b.mu.Unlock()
		return
	}
	victim := b.largest()
	b.spilling = b.spilling || !spent
	b.mu.Unlock()
	if spent {
		victim.shed()
		return
	}
	go func() {
		victim.shed()
		b.mu.Lock()
		defer b.mu.Unlock()
		b.spilling = false
	}()
}

func (b *Budget) largest() (victim *Engine) {
	most := -1
	for e, u := range b.usage {
		if u.active+u.frozen > most {
			victim, most = e, u.active+u.frozen
		}
	}
	return victim
}

func (b *Budget) crowded() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.fillsShare(b.total.active)
}

// shed waits for the spill under way, and spills again unless that was enough.
func (e *Engine) shed() {
	err := e.mutate(func() error {
		e.spillMu.Lock()
		defer e.spillMu.Unlock()
		if !e.config.Budget.crowded() {
			return nil
		}
		return e.spillAnd(func() error { return nil })
	})
	if err != nil {
		e.config.Budget.forget(e) // or it would be chosen again and again
	}
}
