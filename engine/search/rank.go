package search

import (
	"iter"
	"math"
	"slices"
	"sync/atomic"

	"github.com/taut-search/taut/engine/document"
)

// standing orders hits as one number: a higher score, then a lower document,
// is larger. The bits of floats that are not negative order as integers.
type standing uint64

func standingOf(score float32, doc uint32) standing {
	return standing(math.Float32bits(score))<<32 | standing(^doc)
}

func (s standing) score() float32 { return math.Float32frombits(uint32(s >> 32)) }
func (s standing) doc() uint32    { return ^uint32(s) }

// ranking finds the best hits by score.
type ranking struct {
	*execution
	size     int
	before   standing // only lower standings are wanted
	counting bool
	ceiling  float32
	least    float32 // of all floors, once counting is done
	// entry is a standing that size hits have reached, shared between workers.
	entry atomic.Uint64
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
		r.before = standingOf(score, after.Doc)
		if score < 0 {
			r.before = 0
		}
	}
	s := newSplit(e.reader, rankingWork(e.plan))
	heaps := make([]standings, s.workers)
	s.run(func(worker int, spans iter.Seq2[*openLeaf, span]) { r.work(&heaps[worker], spans) })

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

func (r *ranking) work(heap *standings, spans iter.Seq2[*openLeaf, span]) {
	var opened *openLeaf
	var s scorer
	for leaf, blocks := range spans {
		if r.floor(leaf.Base+firstDoc(blocks.from)) >= r.ceiling {
			return
		}
		if leaf != opened {
			opened, s = leaf, r.plan.scorer(leaf)
		}
		if s != nil {
			r.rankSpan(heap, leaf, blocks, s)
		}
	}
}

func (r *ranking) rankSpan(heap *standings, leaf *openLeaf, blocks span, s scorer) {
	found := &leaf.scratch.frames.push().batch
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

// floor returns what documents from doc on must score above to matter.
func (r *ranking) floor(doc uint32) float32 {
	entry := standing(r.entry.Load())
	switch {
	case r.counting && r.total.Load() <= r.CountUpTo:
		return noFloor
	case entry == 0 || entry.score() <= r.least:
		return r.least
	case entry.doc() < doc:
		return entry.score()
	}
	return math.Nextafter32(entry.score(), noFloor) // these would win a tie
}

func (r *ranking) offer(heap *standings, leaf *openLeaf, block int, found *batch) {
	deleted, live := leaf.Deletes.Block(block), 0
	entry := standing(r.entry.Load())
	for i, doc := range found.docs[:found.n] {
		if deleted.Has(doc) {
			continue
		}
		live++
		if s := standingOf(found.scores[i], leaf.Base+doc); s > entry && s < r.before {
			heap.add(s, r.size)
			if len(*heap) == r.size {
				entry = max(entry, (*heap)[0])
			}
		}
	}
	if r.counting {
		r.count(live)
	}
	for seen := r.entry.Load(); seen < uint64(entry) && !r.entry.CompareAndSwap(seen, uint64(entry)); {
		seen = r.entry.Load()
	}
}

// standings keeps the highest that it was given. Once full, it is a min-heap.
type standings []standing

// add takes a standing that is above the lowest, if the heap is full.
func (h *standings) add(s standing, size int) {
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
