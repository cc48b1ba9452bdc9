package searcher

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

// maxPinned bounds the readers that points in time hold on one node.
const maxPinned = 100_000

// abandonedFor is how long an abandoned request may open no contexts. By then it has seen its cancellation.
const abandonedFor = time.Minute

// contexts is the table of a node's search contexts.
//
// The table owns one reference to each context's reader, and whoever is using the
// context owns another. So a context can be freed at any moment, by its timer or by
// a request, and a search that is running on it still finishes.
//
// mu guards the fields below it, and each context's expiry. finish takes mu while it
// holds a context's inUse, so nobody may wait for an inUse while holding mu. open locks
// one under mu, but only that of a new context, which nobody else can hold.
type contexts struct {
	current func() *state.State

	mu        sync.Mutex
	byID      map[uint64]*searchContext
	abandoned map[uint64]bool // by request id
	lastID    uint64
	scrolls   int
	lastUse   time.Time // of any context
}

// newContexts starts ids at random, so that a scroll id from before a restart
// finds nothing.
func newContexts(current func() *state.State) *contexts {
	return &contexts{current: current, byID: map[uint64]*searchContext{}, abandoned: map[uint64]bool{}, lastID: rand.Uint64() >> 2}
}

// open enters a context into the table, and takes over its reader even if it fails.
// On success the caller has the context in use, and must call finish.
func (cs *contexts) open(c *searchContext, maxScrolls int) error {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.abandoned[c.requestID] {
		c.release()
		return context.Canceled
	}
	if c.request.Scroll {
		if cs.scrolls >= maxScrolls {
			c.release()
			return compat.Errorf(http.StatusTooManyRequests, "too_many_scroll_contexts_exception",
				"Trying to create too many scroll contexts. Must be less than or equal to: [%d]. "+
					"This limit can be set by changing the [search.max_open_scroll_context] setting.", maxScrolls)
		}
		cs.scrolls++
	}
	if c.pinned && len(cs.byID) >= maxPinned {
		c.release()
		return compat.Rejected("this node holds [%d] shards of points in time: close some", maxPinned)
	}
	c.Copy.Meters.Contexts.Add(1)
	if c.request.Scroll || c.pinned {
		c.openSpan = c.Copy.Meters.Scrolls.Begin()
	}
	cs.lastID++
	c.id, cs.byID[cs.lastID] = cs.lastID, c
	c.Reader.Retain()
	c.inUse.Lock()
	return nil
}

// resume returns a context for the caller's sole use, until the caller calls finish.
// A context does not exist for other users, nor once its owner's restriction has changed.
func (cs *contexts) resume(ctx context.Context, id uint64, pinned bool) (*searchContext, error) {
	cs.mu.Lock()
	c := cs.byID[id]
	if c == nil || c.pinned != pinned || c.owner != transport.CallerOf(ctx).User || c.isDeletedIn(cs.current()) || !c.SameRestriction(ctx) {
		cs.mu.Unlock()
		return nil, contextMissing(id)
	}
	c.stopExpiry()
	c.Reader.Retain()
	cs.mu.Unlock()
	c.inUse.Lock()
	return c, nil
}

func contextMissing(id uint64) error {
	return compat.Errorf(http.StatusNotFound, "search_context_missing_exception", "No search context found for id [%d]", id)
}

// checkIndex refuses a context that is asked for under the name of another index. The id 0 stands for none.
func (cs *contexts) checkIndex(id uint64, index string) error {
	if id == 0 {
		return nil
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := cs.byID[id]; c != nil && c.Metadata.Name != index {
		return contextMissing(id)
	}
	return nil
}

// borrow returns the open shard of a point in time, which the caller must Close.
// It extends the keep-alive, but never shortens it.
func (cs *contexts) borrow(ctx context.Context, id uint64, keepAlive time.Duration) (searchedShard, error) {
	c, err := cs.resume(ctx, id, true)
	if err != nil {
		return searchedShard{}, err
	}
	c.keepAlive = max(c.keepAlive, keepAlive)
	defer cs.finish(c, c.keepAlive)
	c.Reader.Retain()
	return c.searchedShard, nil
}

// finish ends one use of a context, and keeps it for keepFor. It returns the
// context's id, or 0 if keepFor is 0 and the context was freed.
func (cs *contexts) finish(c *searchContext, keepFor time.Duration) uint64 {
	defer c.Reader.Release()
	defer c.inUse.Unlock()
	if keepFor == 0 {
		cs.free([]uint64{c.id})
		return 0
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.lastUse = time.Now()
	c.stopExpiry()
	if cs.byID[c.id] == c {
		c.expiry = time.AfterFunc(keepFor, func() { cs.free([]uint64{c.id}) })
	}
	return c.id
}

func (c *searchContext) stopExpiry() {
	if c.expiry != nil {
		c.expiry.Stop()
	}
}

func (c *searchContext) isDeletedIn(s *state.State) bool { return s.Index(c.Metadata.ID()) == nil }

// deletedIn lists the contexts whose index is gone.
func (cs *contexts) deletedIn(s *state.State) (ids []uint64) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for id, c := range cs.byID {
		if c.isDeletedIn(s) {
			ids = append(ids, id)
		}
	}
	return ids
}

// abandon frees the contexts that a request has opened. The request may still be
// running, or may not have started yet, so it is also barred from opening more.
func (cs *contexts) abandon(requestID uint64) {
	var ids []uint64
	cs.mu.Lock()
	cs.abandoned[requestID] = true
	for id, c := range cs.byID {
		if c.requestID == requestID {
			ids = append(ids, id)
		}
	}
	cs.mu.Unlock()
	cs.free(ids)
	time.AfterFunc(abandonedFor, func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		delete(cs.abandoned, requestID)
	})
}

// owned returns those ids whose contexts a user owns. The cluster itself, whose user is "", owns all.
func (cs *contexts) owned(user string, ids []uint64) []uint64 {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return slices.DeleteFunc(ids, func(id uint64) bool { return cs.byID[id] == nil || user != "" && cs.byID[id].owner != user })
}

// free ends contexts, and returns how many of them existed.
func (cs *contexts) free(ids []uint64) (freed int) {
	for _, id := range ids {
		if c := cs.remove(id); c != nil {
			c.release()
			freed++
		}
	}
	return freed
}

func (cs *contexts) remove(id uint64) *searchContext {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.byID[id]
	if c != nil {
		delete(cs.byID, id)
		c.stopExpiry()
		if c.request.Scroll {
			cs.scrolls--
		}
		c.Copy.Meters.Contexts.Add(-1)
		if c.request.Scroll || c.pinned {
			c.openSpan.End()
		}
	}
	return c
}

// active reports whether contexts are open, and one was used within a period.
func (cs *contexts) active(period time.Duration) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return len(cs.byID) > 0 && time.Since(cs.lastUse) < period
}

// ids lists the contexts, or only those of scrolls.
func (cs *contexts) ids(onlyScrolls bool) (ids []uint64) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for id, c := range cs.byID {
		if c.request.Scroll || !onlyScrolls {
			ids = append(ids, id)
		}
	}
	return ids
}
