package table

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/engine/parallel"
)

// groupGatherer is the gatherer of a grouping. It divides the groups into partitions by their keys'
// hashes. Each is small enough for a core's cache, and has its own lock, so all cores can merge at once.
//
// States wait in their partition until the end, if there is room. One aggregator for each core then
// merges a partition at a time and passes its groups on, so no table of all groups is ever built.
type groupGatherer struct {
	run        *Run
	stage      *groupStage
	terms      sharedTerms // of all keys
	partitions [partitions]partition
}

const partitions = 64

type partition struct {
	mu         sync.Mutex
	layouts    []keyLayout // of the waiting states
	waiting    []*batch
	payer      *worker     // for the waiting states; nil if there are none
	aggregator *aggregator // has the states that could not wait; may be nil
}

// waitingBytes is how many bytes of states may wait to be merged.
func (r *Run) waitingBytes() int {
	const most, shareOfPool = 128 << 20, 8
	if r.options.Memory == nil {
		return most
	}
	return max(r.batchBytes(), int(min(most, r.options.Memory.Limit()/shareOfPool)))
}

func (g *groupGatherer) absorb(s *scan) (keepsScan bool) {
	if len(s.workers) == 0 {
		return false
	}
	parts, lone := s.workers, g.run.options.LoneShard
	spilled := slices.ContainsFunc(parts, func(w *scanWorker) bool { return w.aggregator.spill.bytes > 0 })
	if first := parts[0].aggregator; !spilled && (first.isDense() || first.last.Len() < cachedGroups) {
		for _, other := range parts[1:] {
			first.absorb(other.aggregator)
		}
		parts = parts[:1]
		if lone {
			g.partitions[0].aggregator = first
			return true
		}
	}
	g.run.merging(func() {
		parallel.For(len(parts), 1, func(i, _ int) {
			w := parts[i]
			w.aggregator.spill.first = i * partitions / len(parts)
			w.aggregator.emitStates(w.aggregator.spill.pushWithinLimit)
			w.aggregator.spill.handOver()
			w.aggregator, w.first = nil, nil
			w.close()
		})
	})
	return lone
}

func (g *groupGatherer) receive(t *Table) {
	w := g.run.newWorker()
	defer w.close()
	slots := positions(len(t.Columns))
	s := g.newSpill(w, nil)
	w.selectionOf(slots).inPortions(t.batch(slots), s.pushWithinLimit)
	s.handOver()
}

// add takes batches of states that have so many bytes. It merges all that wait, if those are too many.
func (g *groupGatherer) add(p *partition, layouts []keyLayout, states []*batch, bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.payer == nil {
		p.payer = g.run.newWorker()
	}
	p.layouts, p.waiting = layouts, append(p.waiting, states...)
	if p.payer.used+bytes <= g.run.waitingBytes()/partitions {
		p.payer.reserve(bytes)
		return
	}
	if p.aggregator == nil {
		p.aggregator = g.stage.newAggregator(g.run.newWorker(), layouts)
	}
	p.mergeInto(p.aggregator)
}

// mergeInto leaves no states waiting.
func (p *partition) mergeInto(a *aggregator) {
	for _, states := range p.waiting {
		a.worker.checkCancelled()
		a.merge(states)
	}
	if p.payer != nil {
		p.payer.close()
	}
	p.waiting, p.payer = nil, nil
}

// eachAggregator visits aggregators that have all the groups between them, one at a time but on any
// goroutine, until a worker has enough. There is one even if there were no rows.
func (g *groupGatherer) eachAggregator(w *worker, visit func(a *aggregator)) {
	var filled []*partition
	waiting := 0
	for i := range g.partitions {
		p := &g.partitions[i]
		if p.aggregator != nil || len(p.waiting) > 0 {
			filled = append(filled, p)
		}
		for _, states := range p.waiting {
			waiting += states.rows
		}
	}
	if filled == nil {
		visit(g.stage.newAggregator(w, nil))
		return
	}
	var next atomic.Int32
	var visiting sync.Mutex
	ended := false // by an error, too
	visitAlone := func(a *aggregator) (more bool) {
		visiting.Lock()
		defer visiting.Unlock()
		if !ended {
			ended = true
			visit(a)
			ended = w.enough
		}
		return !ended
	}
	parallel.For(min(parallel.Cores(), 1+waiting/cachedGroups), 1, func(int, int) {
		own := g.run.newWorker()
		defer own.close()
		var reused *aggregator
		for at := int(next.Add(1)) - 1; at < len(filled); at = int(next.Add(1)) - 1 {
			p := filled[at]
			a := p.aggregator
			if a == nil {
				if reused == nil {
					reused = g.stage.newAggregator(own, p.layouts)
				}
				a = reused
				a.empty()
			}
			p.mergeInto(a)
			if !visitAlone(a) {
				return
			}
		}
	})
}

func (g *groupGatherer) export(w *worker) *Table {
	states := w.newCollector(positions(g.stage.stateColumns()))
	g.eachAggregator(w, func(a *aggregator) { a.emitStates(states.push) })
	return states.table()
}

func (g *groupGatherer) emit(w *worker, next operator) {
	g.eachAggregator(w, func(a *aggregator) { a.emitResults(w, next) })
}

func (g *groupGatherer) close() {
	g.terms.close()
	for i := range g.partitions {
		p := &g.partitions[i]
		if p.aggregator != nil {
			p.aggregator.worker.close()
		}
		if p.payer != nil {
			p.payer.close()
		}
	}
}
