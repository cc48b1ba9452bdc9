package engine

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// segmentSet is an immutable set of segments and deletes that holds exactly the operations of its
// history. It is counted by its Reader: whoever keeps one retains it, and the last release unmaps
// the segments that no other set has.
type segmentSet struct {
	*search.Reader
	history History
	maxID   func() []byte
}

func newSegmentSet(leaves []search.Leaf, history History) *segmentSet {
	return &segmentSet{Reader: search.NewReader(leaves), history: history, maxID: sync.OnceValue(func() (last []byte) {
		for _, leaf := range leaves {
			if id := leaf.Segment.MaxID(); bytes.Compare(id, last) > 0 {
				last = id
			}
		}
		return last
	})}
}

// markDeleted marks the documents of the given sequence numbers as deleted.
func markDeleted(leaves []search.Leaf, seqNos []int64) {
	slices.Sort(seqNos)
	for i := range leaves {
		leaf := &leaves[i]
		n, _ := slices.BinarySearch(seqNos, leaf.Segment.MaxSeqNo()+1)
		if n == 0 {
			continue
		}
		deletes := leaf.Deletes.Bitmap()
		for _, seqNo := range seqNos[:n] {
			addRange(deletes, leaf.Segment, seqNo)
		}
		leaf.Deletes, seqNos = segment.NewDocSet(deletes), seqNos[n:]
	}
}

func addRange(deletes *roaring.Bitmap, s *segment.Segment, seqNo int64) {
	for doc, end := s.DocsOf(seqNo); doc < end; doc++ {
		deletes.Add(doc)
	}
}

// searchable holds the segmentSet that searches see, and one reference to it. It has a mutex of
// its own, which guards all its fields, so that searches never wait for a write.
type searchable struct {
	mu      sync.Mutex
	shown   *segmentSet   // nil once closed
	changed chan struct{} // nil if nobody waits
	waiting int
}

// show makes searches see another set, if accept returns true for the present one. It wakes all
// who wait.
func (v *searchable) show(s *segmentSet, accept func(shown *segmentSet) bool) {
	v.mu.Lock()
	old := v.shown
	if old == nil || !accept(old) {
		v.mu.Unlock()
		return
	}
	v.shown = s
	if s != nil {
		s.Retain()
	}
	if v.changed != nil {
		close(v.changed)
		v.changed, v.waiting = nil, 0
	}
	v.mu.Unlock()
	old.Release() // This may unmap segments, which is too slow to do under the lock.
}

func always(*segmentSet) bool { return true }

func (v *searchable) close() { v.show(nil, always) }

func (v *searchable) seqNo() int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.shown == nil {
		return -1
	}
	return v.shown.history.MaxSeqNo
}

func (v *searchable) waiters() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.waiting
}

// await returns a channel to wait on, or nil if the operation is visible.
func (v *searchable) await(seqNo int64) (changed <-chan struct{}, waiting int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.shown != nil && v.shown.history.MaxSeqNo >= seqNo {
		return nil, 0
	}
	if v.changed == nil {
		v.changed = make(chan struct{})
	}
	v.waiting++
	return v.changed, v.waiting
}

func (e *Engine) acquire() (*segmentSet, error) {
	e.searchable.mu.Lock()
	defer e.searchable.mu.Unlock()
	if e.lifetime.Err() != nil {
		return nil, context.Cause(e.lifetime)
	}
	e.searchable.shown.Retain()
	return e.searchable.shown, nil
}

// Acquire returns what searches see now. The caller must Release it. It stays
// valid through merges, Close and the removal of the shard's folder.
func (e *Engine) Acquire() (*search.Reader, error) {
	s, err := e.acquire()
	if err != nil {
		return nil, err
	}
	return s.Reader, nil
}

// maxRefreshWaiters is Elasticsearch's index.max_refresh_listeners.
const maxRefreshWaiters = 1000

// WaitVisible returns once searches see an operation. It refreshes only if too
// many are waiting.
func (e *Engine) WaitVisible(ctx context.Context, seqNo int64) error {
	for {
		changed, waiting := e.searchable.await(seqNo)
		if changed == nil {
			return nil
		}
		if waiting > maxRefreshWaiters {
			return e.Refresh()
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-e.lifetime.Done():
			return context.Cause(e.lifetime)
		}
	}
}
