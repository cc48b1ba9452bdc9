package search

import (
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/search"
)

// Rivals holds what the shards of one search have found so far on a node. A shard
// that starts later need only count what is left to count, and rank what can
// still make the page. The zero value is ready, and is safe for concurrent use.
type Rivals struct {
	mu     sync.Mutex
	total  int64
	scores []float32 // the best, ascending
}

// competes reports whether all that a shard gives is a count, and hits that are merged as they are.
func (q *Request) competes() bool {
	return q.aggs == nil && q.rescorers == nil && q.collapse == nil && !q.Scroll && !q.Profile
}

// narrow spares a shard the work that others have made needless.
func (r *Rivals) narrow(q *Request, request *search.Request) {
	if r == nil || !q.competes() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if request.CountUpTo > 0 {
		request.CountUpTo = max(request.CountUpTo-r.total, 1)
	}
	if q.Size > 0 && len(r.scores) == q.From+q.Size {
		request.AtLeast = r.scores[0]
	}
}

// add takes the result of a shard that has succeeded.
func (r *Rivals) add(q *Request, result *search.Result) {
	if r == nil || !q.competes() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total += result.Total
	if q.SortKeys() > 0 {
		return
	}
	for _, hit := range result.Hits {
		r.scores = append(r.scores, hit.Score)
	}
	slices.Sort(r.scores)
	r.scores = r.scores[max(0, len(r.scores)-q.From-q.Size):]
}
