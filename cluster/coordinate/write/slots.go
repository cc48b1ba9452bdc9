package write

import (
	"runtime"
	"sync"
)

// slotPool bounds the batches that are being parsed or written at once, and so the goroutines that
// compete with a health check. Other writes wait, and hold only their requests. The channel holds
// a token for each batch that has a slot. A batch gives its slot up while it waits for the master.
type slotPool struct {
	slots   chan struct{}
	batches sync.Pool
}

// batchSlots has separate pools, so that a small batch never waits behind large ones, or reuses
// and so keeps their memory.
type batchSlots struct{ small, large slotPool }

func newBatchSlots() *batchSlots {
	const smallPerCore, largePerCore = 16, 3
	l, cores := new(batchSlots), runtime.GOMAXPROCS(0)
	l.small.slots, l.large.slots = make(chan struct{}, smallPerCore*cores), make(chan struct{}, largePerCore*cores)
	return l
}

func (l *batchSlots) of(ops []*Op) *slotPool {
	if len(ops) <= grain && sizeOf(ops) <= maxBatchBytes/32 {
		return &l.small
	}
	return &l.large
}

func (l *slotPool) acquire() { l.slots <- struct{}{} }
func (l *slotPool) release() { <-l.slots }

// begin waits for a slot, which is held until the batch is released.
func (l *slotPool) begin() *primaryBatch {
	l.acquire()
	if b, ok := l.batches.Get().(*primaryBatch); ok {
		return b
	}
	return &primaryBatch{slotPool: l}
}

func (b *primaryBatch) release() {
	b.truncate()
	b.account.ReleaseAll()
	b.shardWrite, b.master, b.index = nil, nil, nil
	b.slotPool.release()
	b.slotPool.batches.Put(b)
}

// withoutSlot lets other batches run during a wait for other nodes.
func (b *primaryBatch) withoutSlot(wait func()) {
	b.slotPool.release()
	defer b.slotPool.acquire()
	wait()
}
