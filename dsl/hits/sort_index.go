package hits

import (
	"cmp"
	"math"
	"slices"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// leafRanks is the key under which a reader keeps the ranks of the leaf with some base.
type leafRanks uint32

// inIndexOrder makes _doc follow index.sort. Segments stay in the order of their
// writes, so it gives each document the number that a sorted segment would have.
func inIndexOrder(s *reading.Session, key search.SortKey) search.SortKey {
	key.By = search.ByComputed
	key.Compute = func(leaf *search.Leaf) func(doc uint32) search.Value {
		ranks := search.Derived(s.Reader, leafRanks(leaf.Base), func() []uint32 { return rank(leaf.Segment, s.Mapping) })
		return func(doc uint32) search.Value { return search.Value{Number: int64(leaf.Base + ranks[doc])} }
	}
	return key
}

func rank(seg *segment.Segment, m *mapping.Mapping) []uint32 {
	order, values := make([]uint32, seg.DocCount()), make([]int64, seg.DocCount())
	for doc := range order {
		order[doc] = uint32(doc)
	}
	for i := range slices.Backward(m.Settings().Sort.Fields) {
		readSortValues(values, seg, m, i)
		slices.SortStableFunc(order, func(a, b uint32) int { return cmp.Compare(values[a], values[b]) })
	}
	ranks := make([]uint32, len(order))
	for place, doc := range order {
		ranks[doc] = uint32(place)
	}
	return ranks
}

// readSortValues gives each document a number that ascends with the i-th field of the index's sort.
func readSortValues(into []int64, seg *segment.Segment, m *mapping.Mapping, i int) {
	sort := m.Settings().Sort
	says := func(list []string, word string) bool { return len(list) > 0 && list[i] == word }
	descending, missing := says(sort.Orders, "desc"), int64(math.MaxInt64)
	if says(sort.Missing, "_first") {
		missing = math.MinInt64
	}
	field := seg.Field(sort.Fields[i])
	cursor := segment.NewCursor(cmp.Or(field.Ordinals(), field.Numbers()))
	for doc := range into {
		values := cursor.Values(uint32(doc))
		switch {
		case len(values) == 0:
			into[doc] = missing
			continue
		case says(sort.Modes, "max") || descending && !says(sort.Modes, "min"):
			into[doc] = slices.Max(values)
		default:
			into[doc] = slices.Min(values)
		}
		if descending {
			into[doc] = ^into[doc]
		}
	}
}
