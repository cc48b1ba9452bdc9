package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/taut-search/taut/engine/values"
)

// leafRanks is the key under which a Reader keeps the ranks of the leaf with some Base.
type leafRanks uint32

// IndexOrder returns the number that each document would have if its segment were
// sorted by some keys. Segments themselves stay in the order of their writes. The keys
// must read stored Sources, and be the same whenever a Reader is asked. Their Missing
// is ignored: NullsFirst places the documents without a value.
func IndexOrder(r *Reader, keys []SortKey) values.Source {
	return values.Computed(values.Integers, func(leaf *Leaf) values.Fill {
		ranks := Derived(r, leafRanks(leaf.Base), func() []uint32 { return ranksOf(leaf, keys) })
		return func(b *values.Batch) error {
			out := b.OneEach()
			for i := range out {
				out[i] = int64(leaf.Base + ranks[b.Doc(i)])
			}
			return nil
		}
	})
}

// ranksOf sorts a leaf's documents stably by each key, from the last to the first.
func ranksOf(leaf *Leaf, keys []SortKey) []uint32 {
	docs := make([]uint32, leaf.Segment.DocCount())
	for doc := range docs {
		docs[doc] = uint32(doc)
	}
	byDoc := make([]int64, len(docs))
	for _, key := range slices.Backward(keys) {
		readAscending(byDoc, leaf, &key)
		slices.SortStableFunc(docs, func(a, b uint32) int { return cmp.Compare(byDoc[a], byDoc[b]) })
	}
	ranks := make([]uint32, len(docs))
	for rank, doc := range docs {
		ranks[doc] = uint32(rank)
	}
	return ranks
}

// readAscending gives each document a number that is lower the sooner a key puts it.
func readAscending(into []int64, leaf *Leaf, key *SortKey) {
	cursor := key.Source.NewCursor(leaf)
	for doc := range into {
		switch own := cursor.Values(uint32(doc)); {
		case len(own) == 0 && key.NullsFirst:
			into[doc] = math.MinInt64
		case len(own) == 0:
			into[doc] = math.MaxInt64
		case key.Descending:
			into[doc] = ^key.Reduce(own)
		default:
			into[doc] = key.Reduce(own)
		}
	}
}
