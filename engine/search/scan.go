package search

import "iter"

// scan counts the matches and hands them to the collectors.
func (e *execution) scan() {
	work := e.plan.cost()
	if e.NewCollector == nil {
		const docsPerCount = 16 // counting is that much cheaper than visiting
		work = int(min(int64(work), e.CountUpTo)) / docsPerCount
	}
	s := newSplit(e.reader, work)
	collectors := make([]Collector, s.workers)
	for i := range collectors {
		if e.NewCollector != nil {
			collectors[i] = e.NewCollector()
		}
	}
	s.run(func(worker int, spans iter.Seq2[*openLeaf, span]) {
		var opened *openLeaf
		var m matcher
		for leaf, blocks := range spans {
			if leaf != opened {
				opened, m = leaf, e.plan.matcher(leaf)
			}
			if m != nil && !e.scanSpan(leaf, blocks, m, collectors[worker]) {
				return
			}
		}
	})
}

// scanSpan reports whether the scan should go on.
func (e *execution) scanSpan(leaf *openLeaf, blocks span, m matcher, collector Collector) bool {
	if known, ok := m.(counter); ok && collector == nil {
		if _, all := m.(everything); all || leaf.Deletes == nil {
			return blocks.from > 0 || e.count(known.count()-leaf.Deletes.Count())
		}
	}
	matches := new(Bits)
	for block := m.next(blocks.from); block < blocks.to; block = m.next(block + 1) {
		if e.stopped() {
			return false
		}
		*matches = Bits{}
		m.add(block, matches)
		leaf.dropDeleted(block, matches)
		n := matches.Count()
		if wantsMore := e.count(n); collector == nil && !wantsMore {
			return false
		}
		if collector != nil && n > 0 {
			if err := collector.Collect(leaf.Leaf, block, matches); err != nil {
				e.fail(err)
			}
		}
	}
	return true
}

// count adds matches to the total, and reports whether more need counting.
func (e *execution) count(n int) bool { return e.total.Add(int64(n)) <= e.CountUpTo }

func (l *Leaf) dropDeleted(block int, set *Bits) {
	if l.Deletes != nil {
		set.AndNot(l.Deletes.Block(block))
	}
}
