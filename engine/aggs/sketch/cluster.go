package sketch

import (
	"container/heap"
	"slices"
)

// Cluster joins the two nearest centroids until no more than size are left. It
// returns the index at which each cluster starts.
func Cluster(d Digest, size int) (starts []int) {
	clusters := slices.Clone(d)
	previous, next := make([]int, len(d)), make([]int, len(d))
	var open gaps
	gapAfter := func(i int) float64 { return clusters[next[i]].Mean - clusters[i].Mean }
	for i := range d {
		previous[i], next[i] = i-1, i+1
		if i+1 < len(d) {
			open = append(open, gap{gapAfter(i), i})
		}
	}
	heap.Init(&open)
	for left := len(d); left > max(size, 1) && len(open) > 0; {
		g := heap.Pop(&open).(gap)
		i, j := g.after, next[g.after]
		if clusters[i].Weight == 0 || j == len(d) || gapAfter(i) != g.width {
			continue // one of the two has changed since
		}
		a, b := &clusters[i], &clusters[j]
		a.Mean = (a.Mean*float64(a.Weight) + b.Mean*float64(b.Weight)) / float64(a.Weight+b.Weight)
		a.Weight, b.Weight, next[i], left = a.Weight+b.Weight, 0, next[j], left-1
		if next[i] < len(d) {
			previous[next[i]] = i
			heap.Push(&open, gap{gapAfter(i), i})
		}
		if previous[i] >= 0 {
			heap.Push(&open, gap{gapAfter(previous[i]), previous[i]})
		}
	}
	for i := 0; i < len(d); i = next[i] {
		starts = append(starts, i)
	}
	return starts
}

type gap struct {
	width float64
	after int
}

// gaps is a heap with the narrowest first, and of those the lowest.
type gaps []gap

func (h gaps) Len() int      { return len(h) }
func (h gaps) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *gaps) Push(g any)   { *h = append(*h, g.(gap)) }

func (h gaps) Less(i, j int) bool {
	return h[i].width < h[j].width || h[i].width == h[j].width && h[i].after < h[j].after
}

func (h *gaps) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
