package shard

import (
	"math"
	"slices"
	"sort"

	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/memory"
)

const (
	// recoveryCacheSize bounds what a primary keeps in memory for a recovering copy.
	recoveryCacheSize = 16 << 20
	// messageSize is how far small batches are joined into one message.
	messageSize = 1 << 20
)

// opBatch is a run of encoded operations under one schema.
type opBatch struct {
	schema      engine.Schema
	first, last int64
	ops         []byte
}

// opCache holds the latest batches until every link has sent them. A link that falls behind the
// cache reads the translog instead. The primary's mu guards it, and the bytes of a cached batch
// never change.
type opCache struct {
	batches []opBatch
	size    int
	account memory.Account // holds size
	closed  bool
}

func (t *opCache) push(b opBatch) {
	if t.closed {
		return
	}
	t.batches = append(t.batches, b)
	t.size += len(b.ops)
	t.account.Charge(len(b.ops))
}

// close empties the cache for good.
func (t *opCache) close() {
	t.trim(math.MaxInt64)
	t.closed = true
}

// shrink drops the oldest batches, but none past seqNo, until the cache is no larger than size.
func (t *opCache) shrink(size int, seqNo int64) {
	for t.size > size && t.batches[0].last <= seqNo {
		t.trim(t.batches[0].last)
	}
}

// trim forgets the batches up to a sequence number.
func (t *opCache) trim(seqNo int64) {
	for len(t.batches) > 0 && t.batches[0].last <= seqNo {
		t.size -= len(t.batches[0].ops)
		t.account.Release(len(t.batches[0].ops))
		t.batches[0] = opBatch{}
		t.batches = t.batches[1:]
	}
}

// after returns the first batch that starts after a sequence number, joined with
// those that can share its message.
func (t *opCache) after(seqNo int64) (b opBatch, found bool) {
	i := sort.Search(len(t.batches), func(i int) bool { return t.batches[i].first > seqNo })
	if i == len(t.batches) {
		return opBatch{}, false
	}
	b = t.batches[i]
	// Clipping makes append copy the bytes, which other links share.
	b.ops = slices.Clip(b.ops)
	for _, next := range t.batches[i+1:] {
		if next.first != b.last+1 || next.schema.Version != b.schema.Version || len(b.ops)+len(next.ops) > messageSize {
			break
		}
		b.ops = append(b.ops, next.ops...)
		b.last = next.last
	}
	return b, true
}
