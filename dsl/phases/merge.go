package phases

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
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/dsl/suggest"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// Total is a count of matches.
type Total struct {
	Value int64
	More  bool // counting stopped at Value
}

// Page is the merged result of all shards. After Merge it knows which hits it holds,
// and SetFetched then gives it their JSON. It is for one goroutine.
type Page struct {
	Total    Total
	MaxScore float32 // NaN if there is none
	TimedOut bool
	Skipped  int // the number of shards that were ruled out without being searched

	request         *searchrequest.Request
	shards          []pageShard
	order           []int32 // the shard of each hit; nil if there is one shard
	took            Took
	aggregations    []byte
	suggestions     []byte
	terminatedEarly bool // by terminate_after
}

// pageShard is one shard's part of a Page.
type pageShard struct {
	hits    []search.Hit
	docs    [][]byte // the JSON of the next hits to write; nil if the shard was not fetched
	written int      // how many hits are in the response
	profile *ShardProfile
}

// Merge picks the page's hits and reduces the aggregations and suggestions. Of equal
// hits, the one from the earlier result comes first. A nil result is a shard that failed.
func Merge(
	ctx context.Context, q *searchrequest.Request, results []*ShardResult, account *memory.Account, scripts script.Store,
) (_ *Page, err error) {
	p := &Page{request: q, MaxScore: float32(math.NaN()), shards: make([]pageShard, len(results))}
	var partials []*aggs.Result
	var suggested []suggest.Result
	for i, r := range results {
		if r == nil {
			continue
		}
		p.addTotals(r)
		p.shards[i].profile = r.Profile
		if r.Suggest != nil {
			suggested = append(suggested, r.Suggest)
		}
		if r.Aggs != nil {
			partials = append(partials, r.Aggs)
		}
	}
	if p.Total.Value > q.CountUpTo {
		p.Total = Total{Value: q.CountUpTo, More: true}
	}
	if err := p.pickHits(results); err != nil {
		return nil, err
	}
	if partials != nil {
		p.aggregations, err = q.Aggs.Reduce(ctx, partials, account, scripts)
	}
	if suggested != nil && err == nil {
		p.suggestions, err = q.Suggest.Reduce(suggested, q.TypedKeys)
	}
	return p, err
}

func (p *Page) addTotals(r *ShardResult) {
	p.Total.Value += r.Total
	p.Total.More = p.Total.More || r.MoreThanTotal
	p.TimedOut = p.TimedOut || r.TimedOut
	p.terminatedEarly = p.terminatedEarly || r.TerminatedEarly
	if r.Skipped {
		p.Skipped++
	}
	scored := p.request.SortKeys() == 0 || p.request.TrackScores
	if scored && cmp.Less(p.MaxScore, r.MaxScore) { // NaN is less than any score
		p.MaxScore = r.MaxScore
	}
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
			h.lists = append(h.lists, hitList{shard: i, hits: r.Hits})
		}
	}
	h.order, err = commonOrder(q, results)
	if err != nil {
		return err
	}
	var groups groupSet
	if q.Collapse != nil {
		groups = groupSet{}
	}
	heap.Init(&h)
	for rank := 0; rank < q.From+q.Size && len(h.lists) > 0; h.advance() {
		best := &h.lists[0]
		if !groups.add(&best.hits[0]) {
			continue
		}
		rank++
		if rank > q.From {
			p.take(best)
		}
	}
	return nil
}

// take makes the first hit of a list the page's next. Unless hits are collapsed, those
// of one shard are neighbours in its list, so they need no copy.
func (p *Page) take(from *hitList) {
	p.order = append(p.order, int32(from.shard))
	switch shard := &p.shards[from.shard]; {
	case p.request.Collapse != nil:
		shard.hits = append(shard.hits, from.hits[0])
	case shard.hits == nil:
		shard.hits = from.hits[:1]
	default:
		shard.hits = shard.hits[:len(shard.hits)+1]
	}
}

// commonOrder returns how to compare hits of shards whose mappings may differ.
func commonOrder(q *searchrequest.Request, results []*ShardResult) (hits.Order, error) {
	var kinds [][]mapping.Kind
	group := mapping.Unmapped
	for _, r := range results {
		if r == nil || len(r.Hits) == 0 {
			continue
		}
		group = cmp.Or(group, r.GroupKind)
		if !hits.Comparable(group, r.GroupKind) {
			return nil, compat.IllegalArgument("Can't collapse on field [%s]; the field has incompatible types across shards!",
				q.Collapse.Field)
		}
		if len(r.SortKinds) > 0 && (kinds == nil || !slices.Equal(kinds[0], r.SortKinds)) {
			kinds = append(kinds, r.SortKinds)
		}
	}
	return q.Order(kinds)
}

// Hits returns those hits of the i-th result that are on the page. That shard's
// next page of a scroll starts after the last of them.
func (p *Page) Hits(i int) []search.Hit { return p.shards[i].hits }

// eachHit yields the page's hits in order, each with the position of its shard.
func (p *Page) eachHit(yield func(int, *search.Hit) bool) {
	next := make([]int, len(p.shards))
	for rank := range p.hitCount() {
		shard := p.shardAt(rank)
		if !yield(shard, &p.shards[shard].hits[next[shard]]) {
			return
		}
		next[shard]++
	}
}

func (p *Page) hitCount() int {
	if len(p.shards) == 1 {
		return len(p.shards[0].hits)
	}
	return len(p.order)
}

// shardAt returns the position of the shard that the page's hit of a rank comes from.
func (p *Page) shardAt(rank int) int {
	if p.order == nil {
		return 0
	}
	return int(p.order[rank])
}

// SetFetched gives the page what Fetch returned for Hits(i). Without it, that
// shard's hits are left out.
func (p *Page) SetFetched(i int, docs [][]byte) { p.shards[i].docs = docs }

// hitList is the hits of one shard that the merge has not yet passed. It is never empty.
type hitList struct {
	shard int
	hits  []search.Hit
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

// advance drops the best hit of all.
func (h *hitHeap) advance() {
	if best := &h.lists[0]; len(best.hits) > 1 {
		best.hits = best.hits[1:]
		heap.Fix(h, 0)
	} else {
		heap.Pop(h)
	}
}
