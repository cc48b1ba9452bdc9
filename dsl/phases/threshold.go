package phases

import (
	"slices"
	"sync"

	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/search"
)

// SharedThreshold holds what the shards of one search have found so far on one node.
// A shard that starts later counts only up to what is still missing from the total,
// and skips documents that score too low to reach the page.
//
// Only shards that have finished add to it, so the threshold never exceeds the final
// one, and the merged page is the same in whatever order the shards run. A single
// shard's result is incomplete by itself, and must not be cached. The zero value is
// ready, a nil one does nothing, and it is safe for concurrent use.
type SharedThreshold struct {
	mu     sync.Mutex
	total  int64
	scores []float32 // the best From+Size so far, ascending
}

// sharesThreshold reports whether a shard gives only a count and hits that are merged as they are.
func sharesThreshold(q *searchrequest.Request) bool {
	return q.Aggs == nil && q.Rescorers == nil && q.Collapse == nil && !q.Scroll && !q.Profile
}

// narrow spares a shard the work that others have made needless.
func (t *SharedThreshold) narrow(q *searchrequest.Request, plan *search.Request) {
	if t == nil || !sharesThreshold(q) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if plan.CountUpTo > 0 {
		plan.CountUpTo = max(plan.CountUpTo-t.total, 1)
	}
	if q.Size > 0 && len(t.scores) == q.From+q.Size {
		plan.AtLeast = t.scores[0]
	}
}

// add takes the result of a shard that has succeeded.
func (t *SharedThreshold) add(q *searchrequest.Request, result *search.Result) {
	if t == nil || !sharesThreshold(q) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total += result.Total
	if q.SortKeys() > 0 {
		return
	}
	for _, hit := range result.Hits {
		t.scores = append(t.scores, hit.Score)
	}
	slices.Sort(t.scores)
	t.scores = t.scores[max(0, len(t.scores)-q.From-q.Size):]
}
