package search

import (
	"iter"
	"sync/atomic"

	"github.com/taut-search/taut/engine/parallel"
)

// docsPerWorker is the least work, in documents visited, that pays for waking
// another core: about 100 µs.
const docsPerWorker = 1 << 16

// span is the blocks [from, to) of one leaf.
type span struct{ leaf, from, to int }

// split deals a reader's blocks out to workers, in document order.
type split struct {
	reader  *Reader
	workers int
	spans   []span
	taken   atomic.Int32
}

func newSplit(r *Reader, work int) *split {
	s := &split{reader: r, workers: max(1, min(parallel.Cores(), work/docsPerWorker))}
	size := noBlock
	if s.workers > 1 {
		const spansPerWorker = 8 // so that none is left with much to do alone
		size = r.docs/blockDocs/(s.workers*spansPerWorker) + 1
	}
	for i, leaf := range r.Leaves {
		for from, blocks := 0, leaf.Segment.BlockCount(); from < blocks; from += size {
			s.spans = append(s.spans, span{i, from, min(from+size, blocks)})
		}
	}
	return s
}

// run calls work once for each worker, with the spans that it gets. Spans of one
// leaf come with the same openLeaf.
func (s *split) run(work func(worker int, spans iter.Seq2[*openLeaf, span])) {
	parallel.For(s.workers, 1, func(worker, _ int) {
		memory := borrowScratch()
		work(worker, func(yield func(*openLeaf, span) bool) {
			var leaf *openLeaf
			for {
				i := int(s.taken.Add(1)) - 1
				if i >= len(s.spans) {
					return
				}
				if leaf == nil || leaf.index != s.spans[i].leaf {
					leaf = memory.open(s.reader, s.spans[i].leaf)
				}
				if !yield(leaf, s.spans[i]) {
					return
				}
			}
		})
		memory.giveBack()
	})
}
