package search

import (
	"iter"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/engine/parallel"
)

// docsPerWorker is the least work, in documents visited, that pays for waking
// another core: about 100 µs.
const docsPerWorker = 1 << 16

// blockRange is the blocks [from, to) of one leaf.
type blockRange struct{ leaf, from, to int }

// workSplit divides a reader's blocks into ranges, which workers take in document order through
// an atomic counter. So each range is searched exactly once, and the ranges of one worker
// ascend.
type workSplit struct {
	reader  *Reader
	workers int
	ranges  []blockRange
	taken   atomic.Int32
	onTrial bool // one worker starts, and the others join only if it is slow
}

func newWorkSplit(r *Reader, work int) *workSplit {
	return splitBetween(r, max(1, min(parallel.Cores(), work/docsPerWorker)))
}

// newUncertainSplit is newWorkSplit for work that may well be more than is estimated, as skipping depends on the data.
func newUncertainSplit(r *Reader, work int) *workSplit {
	const leastBlocks, mostWorkers = 32, 4
	if work >= 2*docsPerWorker || r.docs < leastBlocks*blockDocs || parallel.Cores() == 1 {
		return newWorkSplit(r, work)
	}
	s := splitBetween(r, min(parallel.Cores(), mostWorkers))
	s.onTrial = true
	return s
}

func splitBetween(r *Reader, workers int) *workSplit {
	s := &workSplit{reader: r, workers: workers}
	size := noBlock
	if s.workers > 1 {
		const rangesPerWorker = 8 // so that none is left with much to do alone
		size = r.docs/blockDocs/(s.workers*rangesPerWorker) + 1
		s.ranges = make([]blockRange, 0, s.workers*rangesPerWorker+len(r.Leaves))
	}
	for i, leaf := range r.Leaves {
		for from, blocks := 0, leaf.Segment.BlockCount(); from < blocks; from += size {
			s.ranges = append(s.ranges, blockRange{i, from, min(from+size, blocks)})
		}
	}
	return s
}

// rangeWork is what a worker does with the ranges that it takes. Those of one leaf come with the same openLeaf.
type rangeWork func(worker int, ranges iter.Seq2[*openLeaf, blockRange])

// trialTime is how long one worker may take for the first half of an uncertain split.
const trialTime = 120 * time.Microsecond

// run calls work for each worker. After a trial, it calls it for the first one again.
func (s *workSplit) run(work rangeWork) {
	if s.onTrial {
		started, slow := time.Now(), false
		s.runWorker(0, work, func() bool {
			slow = 2*int(s.taken.Load()) <= len(s.ranges) && time.Since(started) > trialTime
			return !slow
		})
		if !slow {
			return
		}
	}
	parallel.For(s.workers, 1, func(worker, _ int) { s.runWorker(worker, work, func() bool { return true }) })
}

func (s *workSplit) runWorker(worker int, work rangeWork, goOn func() bool) {
	memory := getScratch()
	work(worker, func(yield func(*openLeaf, blockRange) bool) {
		var leaf *openLeaf
		for {
			i := int(s.taken.Add(1)) - 1
			if i >= len(s.ranges) {
				return
			}
			if leaf == nil || leaf.index != s.ranges[i].leaf {
				leaf = memory.open(s.reader, s.ranges[i].leaf)
			}
			if !yield(leaf, s.ranges[i]) || !goOn() {
				return
			}
		}
	})
	memory.release()
}
