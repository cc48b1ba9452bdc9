package write

import (
	"runtime"
	"sync"
)

// lane bounds the batches that are being parsed or written, and so the memory of
// parsed documents and the goroutines that compete with a health check. Other
// writes wait, and hold only their requests.
type lane struct {
	turns   chan struct{}
	batches sync.Pool
}

// lanes keep small batches from waiting behind large ones, and from holding their memory.
type lanes struct{ small, large lane }

func newLanes() *lanes {
	const smallPerCore, largePerCore = 16, 3
	l, cores := new(lanes), runtime.GOMAXPROCS(0)
	l.small.turns, l.large.turns = make(chan struct{}, smallPerCore*cores), make(chan struct{}, largePerCore*cores)
	return l
}

func (l *lanes) of(ops []*Op) *lane {
	if len(ops) <= grain && sizeOf(ops) <= maxBatchBytes/32 {
		return &l.small
	}
	return &l.large
}

func (l *lane) takeTurn() { l.turns <- struct{}{} }
func (l *lane) endTurn()  { <-l.turns }

// begin waits for a turn, which lasts until the batch is released.
func (l *lane) begin() *batch {
	l.takeTurn()
	if b, ok := l.batches.Get().(*batch); ok {
		return b
	}
	return &batch{lane: l}
}

func (b *batch) release() {
	b.truncate()
	b.account.ReleaseAll()
	b.shardWrite, b.master, b.index = nil, nil, nil
	b.lane.endTurn()
	b.lane.batches.Put(b)
}

// outOfTurn lets other batches run during a wait for other nodes.
func (b *batch) outOfTurn(wait func()) {
	b.lane.endTurn()
	defer b.lane.takeTurn()
	wait()
}
