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

// snapshot is the segments and deletes that hold exactly the operations of a history.
type snapshot struct {
	*search.Reader
	history History
	maxID   func() []byte
}

func newSnapshot(leaves []search.Leaf, history History) *snapshot {
	return &snapshot{Reader: search.NewReader(leaves), history: history, maxID: sync.OnceValue(func() (last []byte) {
		for _, leaf := range leaves {
			if id := leaf.Segment.MaxID(); bytes.Compare(id, last) > 0 {
				last = id
			}
		}
		return last
	})}
}

// retire marks the documents of the given sequence numbers as deleted.
func retire(leaves []search.Leaf, seqNos []int64) {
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

// view is the snapshot that searches see. It has a lock of its own, so that
// they never wait for a write.
type view struct {
	mu      sync.Mutex
	shown   *snapshot     // nil once closed
	changed chan struct{} // nil if nobody waits
	waiting int
}

// show replaces the snapshot, if accept agrees to the one that is shown.
func (v *view) show(s *snapshot, accept func(shown *snapshot) bool) {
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
	old.Release() // may unmap, which is slow
}

func always(*snapshot) bool { return true }

func (v *view) close() { v.show(nil, always) }

func (v *view) seqNo() int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.shown == nil {
		return -1
	}
	return v.shown.history.MaxSeqNo
}

func (v *view) waiters() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.waiting
}

// await returns a channel to wait on, or nil if the operation is visible.
func (v *view) await(seqNo int64) (changed <-chan struct{}, waiting int) {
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

func (e *Engine) acquire() (*snapshot, error) {
	e.view.mu.Lock()
	defer e.view.mu.Unlock()
	if e.life.Err() != nil {
		return nil, context.Cause(e.life)
	}
	e.view.shown.Retain()
	return e.view.shown, nil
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
		changed, waiting := e.view.await(seqNo)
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
		case <-e.life.Done():
			return context.Cause(e.life)
		}
	}
}
