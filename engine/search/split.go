package search

import (
	"iter"
	"sync/atomic"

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
}

func newWorkSplit(r *Reader, work int) *workSplit {
	s := &workSplit{reader: r, workers: max(1, min(parallel.Cores(), work/docsPerWorker))}
	size := noBlock
	if s.workers > 1 {
		const rangesPerWorker = 8 // so that none is left with much to do alone
		size = r.docs/blockDocs/(s.workers*rangesPerWorker) + 1
	}
	for i, leaf := range r.Leaves {
		for from, blocks := 0, leaf.Segment.BlockCount(); from < blocks; from += size {
			s.ranges = append(s.ranges, blockRange{i, from, min(from+size, blocks)})
		}
	}
	return s
}

// run calls work once for each worker, with the ranges that the worker takes. Those of one leaf
// come with the same openLeaf.
func (s *workSplit) run(work func(worker int, ranges iter.Seq2[*openLeaf, blockRange])) {
	parallel.For(s.workers, 1, func(worker, _ int) {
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
				if !yield(leaf, s.ranges[i]) {
					return
				}
			}
		})
		memory.release()
	})
}
