package aggs

import (
	"bytes"
	"cmp"
	"slices"
)

// Partial is one shard's result of one aggregation. It is plain data.
type Partial struct {
	Stats     Stats
	Buckets   []Bucket
	OtherDocs int64 // the sum of the buckets that were left out
}

// Bucket is a part of a Partial.
type Bucket struct {
	Key      Key
	Docs     int64
	Children []Partial
}

// Key is a term or a number. Floats of any width are in the Float64 encoding.
type Key struct {
	Number int64
	Term   []byte
}

// Compare orders keys of one kind.
func (k Key) Compare(other Key) int {
	if k.Number != other.Number {
		return cmp.Compare(k.Number, other.Number)
	}
	return bytes.Compare(k.Term, other.Term)
}

// MergeStats merges the results of a Metric.
func MergeStats(parts []*Partial) (merged Stats) {
	for _, p := range parts {
		merged.Add(p.Stats)
	}
	return merged
}

// Group is the buckets that shards have for one key. Their sub-aggregations
// are not merged until they are wanted, as most groups are never shown.
type Group struct {
	Key     Key
	Docs    int64
	Members []Member
}

// Member is one shard's share of a Group.
type Member struct {
	*Bucket
	Part int // the index of its Partial among those merged
}

// MergeBuckets merges the results of a bucket aggregation, by ascending key.
func MergeBuckets(parts []*Partial) []Group {
	total := 0
	for _, p := range parts {
		total += len(p.Buckets)
	}
	members := make([]Member, 0, total)
	for i, p := range parts {
		for j := range p.Buckets {
			members = append(members, Member{&p.Buckets[j], i})
		}
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Or(a.Key.Compare(b.Key), a.Part-b.Part) })
	groups := make([]Group, 0, total/max(1, len(parts)))
	for len(members) > 0 {
		g, n := Group{Key: members[0].Key}, 0
		for ; n < len(members) && members[n].Key.Compare(g.Key) == 0; n++ {
			g.Docs += members[n].Docs
		}
		g.Members, members = members[:n], members[n:]
		groups = append(groups, g)
	}
	return groups
}

// AppendChild appends the shards' results of one sub-aggregation.
func (g *Group) AppendChild(dst []*Partial, child int) []*Partial {
	for _, m := range g.Members {
		dst = append(dst, &m.Children[child])
	}
	return dst
}

// Best returns the first n groups in this Order. They must come by ascending key.
func (o Order) Best(groups []Group, n int) []Group {
	var parts []*Partial
	best := shortlist{size: n, compare: o.comparer(
		func(key int64) int64 { return key },
		func(id bucketID, by *Criterion) float64 {
			parts = groups[id].AppendChild(parts[:0], by.Child)
			stats := MergeStats(parts)
			return stats.Value(by.Statistic)
		})}
	for i, g := range groups {
		best.offer(candidate{int64(i), g.Docs, bucketID(i)})
	}
	chosen := make([]Group, 0, min(n, len(groups)))
	for _, c := range best.sorted() {
		chosen = append(chosen, groups[c.id])
	}
	return chosen
}
