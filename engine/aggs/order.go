package aggs

import (
	"cmp"
	"math"
	"slices"
)

// OrderBy is what a Criterion compares.
type OrderBy uint8

// The things that buckets can be ordered by.
const (
	ByDocs OrderBy = iota
	ByKey
	ByMetric
)

// Criterion is one step of an Order.
type Criterion struct {
	By         OrderBy
	Descending bool
	Child      int // for ByMetric, the index of a sub-aggregation that is a Metric
	Statistic  Statistic
}

// Order ranks buckets. It is never empty. Ties break by ascending key.
type Order []Criterion

// LargestFirst reports whether buckets go by descending count before all else.
func (o Order) LargestFirst() bool { return o[0].By == ByDocs && o[0].Descending }

// candidate is a bucket while it is being ranked.
type candidate struct {
	key  int64
	docs int64
	id   bucketID
}

// comparer returns the Order as a comparison. A statistic without a value comes last.
func (o Order) comparer(rank func(key int64) int64, statistic func(bucketID, *Criterion) float64) func(a, b candidate) int {
	return func(a, b candidate) int {
		for i := range o {
			by, order := &o[i], 0
			switch by.By {
			case ByDocs:
				order = cmp.Compare(a.docs, b.docs)
			case ByKey:
				order = cmp.Compare(rank(a.key), rank(b.key))
			case ByMetric:
				x, y := statistic(a.id, by), statistic(b.id, by)
				if order = cmp.Compare(x, y); math.IsNaN(x) != math.IsNaN(y) {
					return -order // Compare puts NaN first
				}
			}
			if by.Descending {
				order = -order
			}
			if order != 0 {
				return order
			}
		}
		return cmp.Compare(rank(a.key), rank(b.key))
	}
}

// shortlist keeps the first size candidates of those offered. It lets twice as
// many gather before it sorts and cuts, which beats a heap when most are refused.
type shortlist struct {
	size    int
	compare func(a, b candidate) int
	kept    []candidate
	full    bool
	worst   candidate // if full, nothing after it can be among the first
}

func (s *shortlist) offer(c candidate) {
	if s.full && s.compare(c, s.worst) > 0 {
		return
	}
	if s.kept = append(s.kept, c); len(s.kept)/2 >= s.size {
		s.full, s.worst = true, s.sorted()[s.size-1]
	}
}

func (s *shortlist) sorted() []candidate {
	slices.SortFunc(s.kept, s.compare)
	s.kept = s.kept[:min(len(s.kept), s.size)]
	return s.kept
}
