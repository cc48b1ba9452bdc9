package search

import (
	"errors"
	"iter"
)

// scan hands a filter's matches to collectors, or counts them, or both.
func (e *execution) scan(f filter, newCollector func() Collector, count bool) {
	work := f.cost()
	if newCollector == nil {
		const docsPerCount = 16 // counting is that much cheaper than visiting
		work = int(min(int64(work), e.CountUpTo)) / docsPerCount
	} else if e.ReadsStored {
		const docsPerRead = 256 // and reading one is that much dearer
		work *= docsPerRead
	}
	endsEarly := newCollector == nil && int64(f.cost()) > e.CountUpTo
	if inMostBlocks := f.cost() > e.reader.docs/blockDocs; inMostBlocks && !endsEarly {
		const valuesPerDoc = 12 // that are compared in the time of visiting one
		work += e.compared / valuesPerDoc
	}
	split := newWorkSplit
	if newCollector == nil {
		split = newUncertainSplit
	}
	s := split(e.reader, work)
	scanners := make([]scanner, s.workers)
	for i := range scanners {
		scanners[i] = (scanner{execution: e, counting: count})
		if newCollector != nil {
			scanners[i].collector = newCollector()
		}
	}
	s.run(func(worker int, ranges iter.Seq2[*openLeaf, blockRange]) {
		var opened *openLeaf
		var m matcher
		for leaf, blocks := range ranges {
			if leaf != opened {
				opened, m = leaf, f.matcher(leaf)
			}
			if m != nil && !scanners[worker].scanRange(leaf, blocks, m) {
				return
			}
		}
	})
}

type scanner struct {
	*execution
	collector Collector
	counting  bool
	matches   Bits
}

// scanRange reports whether the scan should go on.
func (s *scanner) scanRange(leaf *openLeaf, blocks blockRange, m matcher) bool {
	if known, ok := m.(counter); ok && s.collector == nil {
		if _, all := m.(matchAll); all || leaf.Deletes == nil {
			return blocks.from > 0 || s.count(known.count()-leaf.Deletes.Count())
		}
	}
	for block := m.next(blocks.from); block < blocks.to; block = m.next(block + 1) {
		if s.stopped() {
			return false
		}
		s.matches = Bits{}
		m.add(block, &s.matches)
		leaf.DropDeleted(block, &s.matches)
		n := s.matches.Count()
		if s.counting && !s.count(n) && s.collector == nil {
			return false
		}
		if s.collector != nil && n > 0 {
			if err := s.collector.Collect(leaf.Leaf, block, &s.matches); err != nil {
				if errors.Is(err, ErrEnough) {
					return false
				}
				s.fail(err)
			}
		}
	}
	return true
}

// count adds matches to the total, and reports whether more need counting.
func (e *execution) count(n int) bool { return e.total.Add(int64(n)) <= e.CountUpTo }
