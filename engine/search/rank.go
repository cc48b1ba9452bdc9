package search

import (
	"iter"
	"math"
	"slices"
	"sync/atomic"

	"github.com/taut-search/taut/engine/document"
)

// scoreDoc packs a hit into one number, which is larger for a better hit: the score is in the
// upper half, and the inverted document in the lower. Scores are never negative, so their bits
// order as integers do.
type scoreDoc uint64

func newScoreDoc(score float32, doc uint32) scoreDoc {
	return scoreDoc(math.Float32bits(score))<<32 | scoreDoc(^doc)
}

func (s scoreDoc) score() float32 { return math.Float32frombits(uint32(s >> 32)) }
func (s scoreDoc) doc() uint32    { return ^uint32(s) }

// ranking finds the best hits by score, on several workers.
//
// Each worker keeps its own heap. They share only threshold, which is the worst hit of some
// full heap and never falls. At least size hits are as good as it, so no worker needs a
// document that is worse, and a stale read of it costs only time.
type ranking struct {
	*execution
	size     int
	before   scoreDoc // only hits after this one are wanted
	counting bool
	ceiling  float32
	least    float32 // the lowest floor, once counting is done
	// entry is a scoreDoc that size hits have reached, or 0.
	threshold atomic.Uint64
}

// rank returns the best hits after a given one. If asked to count as well, it
// skips nothing until it has counted enough.
func (e *execution) rank(size int, after *Hit, count bool) []Hit {
	r := &ranking{execution: e, size: size, before: math.MaxUint64, counting: count && e.CountUpTo > 0, ceiling: e.plan.ceiling()}
	r.least = noFloor
	if e.AtLeast > 0 {
		r.least = math.Nextafter32(e.AtLeast, noFloor)
	}
	if after != nil {
		score := document.DecodeFloat32(after.Values[0].Number)
		r.before = newScoreDoc(score, after.Doc)
		if score < 0 {
			r.before = 0
		}
	}
	if after == nil && !r.counting {
		r.least = max(r.least, e.firstFloor(size))
	}
	s := newWorkSplit(e.reader, rankingWork(e.plan))
	heaps := make([]scoreDocHeap, s.workers)
	s.run(func(worker int, ranges iter.Seq2[*openLeaf, blockRange]) { r.work(&heaps[worker], ranges) })

	best := slices.Concat(heaps...)
	slices.Sort(best)
	hits := make([]Hit, min(size, len(best)))
	for i := range hits {
		s := best[len(best)-1-i]
		hits[i] = Hit{Doc: s.doc(), Score: s.score()}
	}
	return hits
}

// rankingWork estimates the documents that ranking visits.
func rankingWork(p plan) int {
	switch p.(type) {
	case *constantPlan:
		return 0
	case *phrasePlan:
		const positionCost = 8
		return p.cost() * positionCost
	case *rescoredPlan:
		return p.cost()
	}
	if p.cheapToCount() {
		return p.cost() / pruningGain
	}
	return p.cost()
}

func (r *ranking) work(heap *scoreDocHeap, ranges iter.Seq2[*openLeaf, blockRange]) {
	var opened *openLeaf
	var s scorer
	for leaf, blocks := range ranges {
		if r.floor(leaf.Base+firstDoc(blocks.from)) >= r.ceiling {
			return
		}
		if leaf != opened {
			opened, s = leaf, r.plan.scorer(leaf)
		}
		if s != nil {
			r.rankRange(heap, leaf, blocks, s)
		}
	}
}

func (r *ranking) rankRange(heap *scoreDocHeap, leaf *openLeaf, blocks blockRange, s scorer) {
	found := &leaf.scratch.frames.push().scoredDocs
	defer leaf.scratch.frames.pop()
	for block := s.next(blocks.from); block < blocks.to && !r.stopped(); block = s.next(block + 1) {
		floor := r.floor(leaf.Base + firstDoc(block))
		if floor >= r.ceiling {
			return
		}
		s.collect(block, floor, found)
		if found.n > 0 {
			r.offer(heap, leaf, block, found)
		}
	}
}

// floor returns the score that the documents from doc on must exceed to become hits. It is
// noFloor while every match must still be counted.
func (r *ranking) floor(doc uint32) float32 {
	threshold := scoreDoc(r.threshold.Load())
	switch {
	case r.counting && r.total.Load() <= r.CountUpTo:
		return noFloor
	case threshold == 0 || threshold.score() <= r.least:
		return r.least
	case threshold.doc() < doc:
		return threshold.score()
	}
	return math.Nextafter32(threshold.score(), noFloor) // these would win a tie
}

func (r *ranking) offer(heap *scoreDocHeap, leaf *openLeaf, block int, found *scoredDocs) {
	deleted, live := leaf.Deletes.Block(block), 0
	threshold := scoreDoc(r.threshold.Load())
	for i, doc := range found.docs[:found.n] {
		if deleted.Has(doc) {
			continue
		}
		live++
		if s := newScoreDoc(found.scores[i], leaf.Base+doc); s > threshold && s < r.before {
			heap.add(s, r.size)
			if len(*heap) == r.size {
				threshold = max(threshold, (*heap)[0])
			}
		}
	}
	if r.counting {
		r.count(live)
	}
	for seen := r.threshold.Load(); seen < uint64(threshold) && !r.threshold.CompareAndSwap(seen, uint64(threshold)); {
		seen = r.threshold.Load()
	}
}

// scoreDocHeap keeps the best hits that it was given. Once it is full, it is a min-heap.
type scoreDocHeap []scoreDoc

// add adds a hit. If the heap is full, the hit must be better than the worst, which it
// replaces.
func (h *scoreDocHeap) add(s scoreDoc, size int) {
	if len(*h) < size {
		*h = append(*h, s)
		if len(*h) == size {
			slices.Sort(*h)
		}
		return
	}
	heap, at := *h, 0
	for child := 1; child < len(heap); child = 2*at + 1 {
		if child+1 < len(heap) && heap[child+1] < heap[child] {
			child++
		}
		if heap[child] >= s {
			break
		}
		heap[at], at = heap[child], child
	}
	heap[at] = s
}
