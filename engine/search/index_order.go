package search

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/values"
)

// Segments always hold their documents in the order of the writes. An index that is sorted by some
// keys gets the answers that depend on that order from this file: which matches come before
// Request.TerminateAfter, how ties break, and a sort by document.

// firstInOrder returns the n matches that come first by the request's Order.
func (e *execution) firstInOrder(n int64) Query {
	const pageSize = 1 << 16 // bounds the memory of the hits
	first := make(leafSets, len(e.reader.Leaves))
	for i, leaf := range e.reader.Leaves {
		first[i] = make([]Bits, leaf.Segment.BlockCount())
	}
	page := &execution{control: e.control, reader: e.reader, plan: e.plan, Request: Request{Sort: e.Order, Memory: e.Memory}}
	for ; n > 0; n -= pageSize {
		page.Size = int(min(n, pageSize))
		for _, hit := range page.sortByKeys() {
			leaf := e.reader.LeafOf(hit.Doc)
			doc := hit.Doc - e.reader.Leaves[leaf].Base
			first[leaf][doc>>blockShift].Set(doc)
			page.After = &hit
		}
	}
	return first
}

// findHitsInOrder is findHits with ties broken by the request's Order. That takes a
// second, slower pass, unless the first shows that there are no ties.
func (e *execution) findHitsInOrder(result *Result, count bool) {
	unsorted, size := len(e.Sort) == 0, e.Size
	e.Size++
	e.findHits(result, count)
	e.Size = size
	// A group hides the ties among its members, and a page of a scroll those with the page before.
	mayTie := e.Collapse != nil || e.continuesAmongTies() || e.hasTies(result.Hits)
	if !mayTie || slices.ContainsFunc(e.Sort, func(k SortKey) bool { return k.By == ByDoc || k.ranks != nil }) {
		result.Hits = result.Hits[:min(len(result.Hits), size)]
		return
	}
	result.Hits = e.sortWithOrder()
	if e.TrackScores && !e.ranks() {
		e.trackScores(result)
	}
	for i := 0; unsorted && i < len(result.Hits); i++ {
		result.Hits[i].Values = nil
	}
}

func (e *execution) continuesAmongTies() bool { return e.After != nil && e.After.Doc != LastDoc }

func (e *execution) hasTies(hits []Hit) bool {
	for i := 1; i < len(hits); i++ {
		if e.ranks() && hits[i-1].Score == hits[i].Score || !e.ranks() && e.compareValues(&hits[i-1], &hits[i]) == 0 {
			return true
		}
	}
	return false
}

// sortWithOrder sorts by the request's keys and then by its Order. The hits have values only for the former.
func (e *execution) sortWithOrder() []Hit {
	// Leaving out a score that all matches share lets the first key of the Order skip blocks.
	alike, isConstant := e.plan.(*constantPlan)
	skipsScore := isConstant && e.ranks() && (e.After == nil || e.continuesAmongTies())
	skipped := oneIf(skipsScore)
	pass := &execution{control: e.control, reader: e.reader, plan: e.plan, Request: e.Request}
	pass.Sort = slices.Concat(e.Sort[skipped:], e.Order)
	if e.continuesAmongTies() {
		pass.After = &Hit{Doc: e.After.Doc, Values: slices.Concat(e.After.Values[skipped:], e.orderValuesOf(e.After.Doc))}
	}
	hits := pass.sortByKeys()
	for i := range hits {
		hit := &hits[i]
		hit.Values = hit.Values[:len(e.Sort)]
		if skipsScore {
			hit.Score, hit.Values[0] = alike.score, Value{Number: document.EncodeFloat32(alike.score)}
		}
	}
	return hits
}

func (e *execution) orderValuesOf(doc uint32) []Value {
	leaf, found := e.reader.LeafWith(doc), make([]Value, len(e.Order))
	for i, key := range e.Order {
		cursor := key.Source.NewCursor(leaf)
		switch own := cursor.Values(doc - leaf.Base); {
		case len(own) == 0:
			found[i] = key.Missing
		case key.Source.Terms:
			found[i].Term = append([]byte{}, cursor.Term(key.Reduce(own))...)
		default:
			found[i].Number = key.Reduce(own)
		}
	}
	return found
}

// ranksKey names a segment's ranks in the cache. An index's keys change only while the first is not mapped yet.
type ranksKey struct{ firstField string }

// InIndexOrder turns a key for ByDoc into one for the number that each document would have if its segment
// were sorted by an order. The order's keys must read stored Sources. The budget, which may be nil, caches
// the numbers for as long as their segment.
func (k SortKey) InIndexOrder(order []SortKey, budget *memory.Budget) SortKey {
	k.ranks = func(leaf *Leaf) []uint32 {
		build := sync.OnceValue(func() []uint32 { return ranksOf(leaf, order) })
		if budget == nil {
			return build()
		}
		entry := memory.Entry{
			Key: ranksKey{order[0].Source.Field()}, Value: build, Bytes: int64(memory.SizeOf[uint32](leaf.Segment.DocCount())),
			Pool: &budget.Fielddata,
		}
		return budget.Cache.Add(leaf.Segment, entry).(func() []uint32)()
	}
	k.By = ByValue
	k.Source = values.Computed(values.Integers, func(leaf *Leaf) values.Fill {
		ranks := k.ranks(leaf)
		return func(b *values.Batch) error {
			out := b.OneEach()
			for i := range out {
				out[i] = int64(leaf.Base + ranks[b.Doc(i)])
			}
			return nil
		}
	})
	return k
}

// sortByRanks is the rest of sortLeaf for a first key that is InIndexOrder. Ranks have no gaps, so it can tell about
// how many of them fill a page. It looks at those, and then at ever more until the page is full.
func (s *sorter) sortByRanks() {
	flip, base := s.columns[0].flip, sortCode(s.leaf.Base)
	first, last := ordered(base^flip, (base+sortCode(s.leaf.Segment.DocCount())-1)^flip)
	if s.after != nil {
		first = max(first, s.after[0])
	}
	width := sortCode(s.Size*s.reader.docs/max(s.plan.cost(), 1)) + 2
	for ; first <= last && (s.kept.limit == nil || first <= s.kept.limit[0]); first, width = first+width, 4*width {
		for block := 0; block < s.leaf.Segment.BlockCount() && !s.stopped(); block++ {
			s.sortBlock(block, first, first+width-1)
		}
		s.kept.trim()
	}
	s.keepHits()
}

// rankCandidates adds the rows of a block whose codes are in [first, last].
func (c *sortColumn) rankCandidates(block int, first, last sortCode, set *Bits) {
	if c.leafRanks == nil {
		c.leafRanks = c.ranks(c.leaf.Leaf)
	}
	lo, hi := ordered(first^c.flip, last^c.flip)
	base := sortCode(c.leaf.Base)
	lo, hi = max(lo, base)-base, min(hi, math.MaxUint32)-base
	for row, rank := range c.leafRanks[firstDoc(block):][:c.leaf.Segment.DocsInBlock(block)] {
		if uint64(sortCode(rank)-lo) <= uint64(hi-lo) {
			set.Set(uint32(row))
		}
	}
}

// ranksOf sorts a leaf's documents stably by each key, from the last to the first.
func ranksOf(leaf *Leaf, keys []SortKey) []uint32 {
	type row struct {
		code      sortCode
		rank, doc uint32
	}
	rows, ranks := make([]row, leaf.Segment.DocCount()), make([]uint32, leaf.Segment.DocCount())
	for doc := range ranks {
		ranks[doc] = uint32(doc)
	}
	for _, key := range slices.Backward(keys) {
		cursor := key.Source.NewCursor(leaf)
		for doc, rank := range ranks {
			rows[rank] = row{code: key.orderCode(cursor.Values(uint32(doc))), rank: rank, doc: uint32(doc)}
		}
		slices.SortFunc(rows, func(a, b row) int {
			if a.code != b.code {
				return cmp.Compare(a.code, b.code)
			}
			return int(a.rank) - int(b.rank)
		})
		for rank, r := range rows {
			ranks[r.doc] = uint32(rank)
		}
	}
	return ranks
}

// orderCode returns a number that is lower the sooner the key puts a document with some values.
func (k *SortKey) orderCode(own []int64) sortCode {
	switch {
	case len(own) == 0 && k.NullsFirst:
		return math.MinInt64
	case len(own) == 0:
		return math.MaxInt64
	case k.Descending:
		return ^k.Reduce(own)
	}
	return k.Reduce(own)
}
