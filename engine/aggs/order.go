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
	// For ByMetric: the index of a sub-aggregation, and what to make of its results.
	Child       int
	MetricValue func(parts []*Partial) float64
}

// Order ranks buckets. It is never empty. Ties break by ascending key.
type Order []Criterion

// LargestFirst reports whether buckets go by descending count before all else.
func (o Order) LargestFirst() bool { return o[0].By == ByDocs && o[0].Descending }

// candidate is a bucket while it is being ranked.
type candidate struct {
	key         int64
	docs        int64
	metricValue float64 // for the first Criterion, if that is ByMetric
	id          bucketID
}

// metricFunc returns a bucket's value for a Criterion that is ByMetric.
type metricFunc func(id bucketID, by *Criterion) float64

// comparer returns the Order as a comparison. A bucket whose metric is NaN comes last in either
// direction.
func (o Order) comparer(compareKeys func(a, b int64) int, metricValue metricFunc) func(a, b candidate) int {
	return func(a, b candidate) int {
		for i := range o {
			by, order := &o[i], 0
			switch by.By {
			case ByDocs:
				order = cmp.Compare(a.docs, b.docs)
			case ByKey:
				order = compareKeys(a.key, b.key)
			case ByMetric:
				x, y := a.metricValue, b.metricValue
				if i > 0 {
					x, y = metricValue(a.id, by), metricValue(b.id, by)
				}
				order = cmp.Compare(x, y)
				if math.IsNaN(x) != math.IsNaN(y) {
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
		return compareKeys(a.key, b.key)
	}
}

// Ranking chooses the buckets that a shard reports.
type Ranking struct {
	Order   Order
	Size    int
	MinDocs int64 // leaves out smaller buckets
}

// ranker applies a Ranking to one owner's buckets at a time.
type ranker struct {
	Ranking
	topCandidates
	metricValue metricFunc
	byCount     bool
	otherDocs   int64
	err         error
}

func (r Ranking) newRanker(g *buckets, compareKeys func(a, b int64) int) *ranker {
	k := &ranker{Ranking: r, byCount: r.Order.LargestFirst()}
	parts := []*Partial{new(Partial)}
	k.metricValue = func(id bucketID, by *Criterion) float64 {
		if k.err == nil {
			before := g.run.bytes.Load()
			*parts[0], k.err = g.children[by.Child].partial(id)
			if taken := g.run.bytes.Load() - before; taken > 0 { // the Partial is dropped at once
				g.run.release(min(taken, int64(SizeOf([]Partial{*parts[0]}))))
			}
		}
		return by.MetricValue(parts)
	}
	k.topCandidates = topCandidates{size: r.Size, compare: r.Order.comparer(compareKeys, k.metricValue)}
	k.err = g.run.reserve(sizeOf[candidate](2 * min(r.Size, len(g.Counts))))
	return k
}

func (k *ranker) consider(c candidate) {
	// Where buckets are many, most are ruled out by their count alone.
	k.otherDocs += c.docs
	if !k.byCount || c.docs >= k.worst.docs {
		k.admit(c)
	}
}

func (k *ranker) admit(c candidate) {
	if c.docs < k.MinDocs {
		return
	}
	if first := &k.Order[0]; first.By == ByMetric {
		c.metricValue = k.metricValue(c.id, first)
	}
	k.offer(c)
}

// finish returns the best buckets and the sum of the others, and starts afresh.
func (k *ranker) finish() (chosen []candidate, otherDocs int64, err error) {
	chosen, otherDocs = k.sorted(), k.otherDocs
	for _, c := range chosen {
		otherDocs -= c.docs
	}
	k.kept, k.full, k.worst, k.otherDocs = chosen[:0], false, candidate{}, 0
	return chosen, otherDocs, k.err
}

// topCandidates keeps the first size candidates of those offered. It lets twice as many gather
// before it sorts and drops the rest, which is faster than a heap when most are refused.
type topCandidates struct {
	size    int
	compare func(a, b candidate) int
	kept    []candidate
	full    bool
	worst   candidate // if full, nothing after it can be among the first
}

func (s *topCandidates) offer(c candidate) {
	if s.full && s.compare(c, s.worst) > 0 {
		return
	}
	s.kept = append(s.kept, c)
	if len(s.kept)/2 >= s.size {
		s.full, s.worst = true, s.sorted()[s.size-1]
	}
}

func (s *topCandidates) sorted() []candidate {
	slices.SortFunc(s.kept, s.compare)
	s.kept = s.kept[:min(len(s.kept), s.size)]
	return s.kept
}
