package search

import (
	"cmp"
	"container/heap"
	"context"
	"math"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/aggs"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/suggest"
)

// Total is a count of matches.
type Total struct {
	Value int64
	More  bool // counting stopped at Value
}

// Page is the merged result of all shards.
type Page struct {
	Total    Total
	MaxScore float32 // NaN if there is none
	TimedOut bool
	Skipped  int // shards

	request      *Request
	shards       []pageShard
	order        []int32 // the shard of each hit; nil if there is one shard
	aggregations []byte
	suggestions  []byte
	cutShort     bool // by terminate_after
}

// pageShard is a shard's part of a Page.
type pageShard struct {
	hits    []Hit
	docs    [][]byte
	profile *ShardProfile
}

// Merge picks the page's hits and reduces the aggregations. Ties go to the
// earlier result. A nil result is a shard that failed.
func (q *Request) Merge(ctx context.Context, results []*ShardResult, memory *Account, scripts script.Store) (_ *Page, err error) {
	p := &Page{request: q, MaxScore: float32(math.NaN()), shards: make([]pageShard, len(results))}
	var partials []*aggs.Result
	var suggested []suggest.Result
	for i, r := range results {
		if r == nil {
			continue
		}
		p.Total = Total{p.Total.Value + r.Total, p.Total.More || r.MoreThanTotal}
		p.TimedOut, p.cutShort, p.shards[i].profile = p.TimedOut || r.TimedOut, p.cutShort || r.TerminatedEarly, r.Profile
		if r.Skipped {
			p.Skipped++
		}
		if (q.SortKeys() == 0 || q.TrackScores) && cmp.Less(p.MaxScore, r.MaxScore) { // NaN is less than any score
			p.MaxScore = r.MaxScore
		}
		if r.Suggest != nil {
			suggested = append(suggested, r.Suggest)
		}
		if r.Aggs != nil {
			partials = append(partials, r.Aggs)
		}
	}
	if p.Total.Value > q.countUpTo {
		p.Total = Total{q.countUpTo, true}
	}
	if err := p.pickHits(results); err != nil {
		return nil, err
	}
	if partials != nil {
		p.aggregations, err = q.aggs.Reduce(ctx, partials, memory, scripts)
	}
	if suggested != nil && err == nil {
		p.suggestions, err = q.suggest.Reduce(suggested, q.typedKeys)
	}
	return p, err
}

func (p *Page) pickHits(results []*ShardResult) (err error) {
	q := p.request
	if len(results) == 1 && results[0] != nil {
		p.shards[0].hits = results[0].Hits[min(q.From, len(results[0].Hits)):]
		return nil
	}
	var h hitHeap
	for i, r := range results {
		if r != nil && len(r.Hits) > 0 {
			h.lists = append(h.lists, hitList{i, r.Hits})
		}
	}
	if h.order, err = q.commonOrder(results); err != nil {
		return err
	}
	var groups groupSet
	if q.collapse != nil {
		groups = groupSet{}
	}
	heap.Init(&h)
	for rank := 0; rank < q.From+q.Size && len(h.lists) > 0; h.advance() {
		if best := &h.lists[0]; groups.admits(&best.hits[0]) {
			rank++
			if rank > q.From {
				p.take(best)
			}
		}
	}
	return nil
}

// take makes the first hit of a list the page's next.
func (p *Page) take(from *hitList) {
	p.order = append(p.order, int32(from.shard))
	switch shard := &p.shards[from.shard]; {
	case p.request.Collapses():
		shard.hits = append(shard.hits, from.hits[0])
	case shard.hits == nil: // otherwise a shard's winners are a run of its own list
		shard.hits = from.hits[:1]
	default:
		shard.hits = shard.hits[:len(shard.hits)+1]
	}
}

// Collapses reports whether a shard's winners may have gaps between them.
func (q *Request) Collapses() bool { return q.collapse != nil }

func (q *Request) commonOrder(results []*ShardResult) (hits.Order, error) {
	var kinds [][]mapping.Kind
	group := mapping.Unmapped
	for _, r := range results {
		if r == nil || len(r.Hits) == 0 {
			continue
		}
		group = cmp.Or(group, r.GroupKind)
		if !hits.Comparable(group, r.GroupKind) {
			return nil, compat.IllegalArgument("Can't collapse on field [%s]; the field has incompatible types across shards!",
				q.collapse.field)
		}
		if len(r.SortKinds) > 0 && (kinds == nil || !slices.Equal(kinds[0], r.SortKinds)) {
			kinds = append(kinds, r.SortKinds)
		}
	}
	return q.Order(kinds)
}

// Hits returns the winners among the i-th result's hits. The last is where
// that shard's next page of a scroll starts.
func (p *Page) Hits(i int) []Hit { return p.shards[i].hits }

// SetFetched gives the page what Fetch returned for Hits(i). Without it, that
// shard's hits are left out.
func (p *Page) SetFetched(i int, docs [][]byte) { p.shards[i].docs = docs }

type hitList struct {
	shard int
	hits  []Hit
}

// hitHeap orders lists by their first hits. It only shrinks.
type hitHeap struct {
	lists []hitList
	order hits.Order
}

func (h *hitHeap) Len() int      { return len(h.lists) }
func (h *hitHeap) Swap(i, j int) { h.lists[i], h.lists[j] = h.lists[j], h.lists[i] }
func (h *hitHeap) Push(any)      { panic("BUG: a list of hits was added") }

func (h *hitHeap) Pop() any {
	h.lists = h.lists[:len(h.lists)-1]
	return nil
}

func (h *hitHeap) Less(i, j int) bool {
	a, b := &h.lists[i], &h.lists[j]
	return cmp.Or(h.order.Compare(&a.hits[0], &b.hits[0]), a.shard-b.shard) < 0
}

// advance drops the first hit of all.
func (h *hitHeap) advance() {
	if best := &h.lists[0]; len(best.hits) > 1 {
		best.hits = best.hits[1:]
		heap.Fix(h, 0)
	} else {
		heap.Pop(h)
	}
}
