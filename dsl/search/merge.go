package search

import (
	"cmp"
	"container/heap"
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/aggs"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/search"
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

	request      *Request
	shards       []pageShard
	order        []int32 // the shard of each hit; nil if there is one shard
	aggregations []byte
}

// pageShard is a shard's part of a Page.
type pageShard struct {
	hits []Hit
	docs [][]byte
}

// Merge picks the page's hits and reduces the aggregations. Ties go to the
// earlier result. A nil result is a shard that failed.
func (q *Request) Merge(results []*ShardResult) (_ *Page, err error) {
	p := &Page{request: q, MaxScore: float32(math.NaN()), shards: make([]pageShard, len(results))}
	var partials []*aggs.Result
	for _, r := range results {
		if r == nil {
			continue
		}
		p.Total = Total{p.Total.Value + r.Total, p.Total.More || r.MoreThanTotal}
		p.TimedOut = p.TimedOut || r.TimedOut
		if (q.sort == nil || q.trackScores) && cmp.Less(p.MaxScore, r.MaxScore) { // NaN is less than any score
			p.MaxScore = r.MaxScore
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
		p.aggregations, err = q.aggs.Reduce(nil, partials)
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
	if h.keys, err = q.commonOrder(results); err != nil {
		return err
	}
	for i, r := range results {
		if r != nil && len(r.Hits) > 0 {
			h.lists = append(h.lists, hitList{i, r.Hits})
		}
	}
	heap.Init(&h)
	for rank := 0; rank < q.From+q.Size && len(h.lists) > 0; rank++ {
		best := &h.lists[0]
		if rank >= q.From {
			// A shard's winners are a run of its own list.
			if shard := &p.shards[best.shard]; shard.hits == nil {
				shard.hits = best.hits[:1]
			} else {
				shard.hits = shard.hits[:len(shard.hits)+1]
			}
			p.order = append(p.order, int32(best.shard))
		}
		if best.hits = best.hits[1:]; len(best.hits) > 0 {
			heap.Fix(&h, 0)
		} else {
			heap.Pop(&h)
		}
	}
	return nil
}

// commonOrder returns the keys that hits compare by. Indices that map a sort
// field differently cannot be merged.
func (q *Request) commonOrder(results []*ShardResult) ([]search.SortKey, error) {
	keys := make([]search.SortKey, len(q.sort))
	for i := range q.sort {
		common := mapping.Unmapped
		for _, r := range results {
			if r == nil || len(r.Hits) == 0 {
				continue
			}
			kind := r.SortKinds[i]
			if common = cmp.Or(common, kind); kind.HasTerms() != common.HasTerms() || kind.Encoding() != common.Encoding() {
				return nil, compat.IllegalArgument("Can't sort on field [%s]; the field has incompatible sort types across shards!", q.sort[i].name)
			}
		}
		keys[i] = q.sort[i].order(common.HasTerms())
	}
	return keys, nil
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
	keys  []search.SortKey
}

func (h *hitHeap) Len() int      { return len(h.lists) }
func (h *hitHeap) Swap(i, j int) { h.lists[i], h.lists[j] = h.lists[j], h.lists[i] }
func (h *hitHeap) Push(any)      { panic("BUG: a list of hits was added") }

func (h *hitHeap) Pop() any {
	h.lists = h.lists[:len(h.lists)-1]
	return nil
}

func (h *hitHeap) Less(i, j int) bool {
	a, b := &h.lists[i].hits[0], &h.lists[j].hits[0]
	if len(h.keys) == 0 && a.Score != b.Score {
		return a.Score > b.Score
	}
	for k := range h.keys {
		if order := h.keys[k].Compare(a.Values[k], b.Values[k]); order != 0 {
			return order < 0
		}
	}
	return h.lists[i].shard < h.lists[j].shard
}
