package table

import (
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/group"
	"github.com/taut-search/taut/engine/parallel"
)

// groupGatherer is the gatherer of a grouping. It divides the groups into partitions by their keys'
// hashes. Each is small enough for a core's cache, and has its own lock, so all cores can merge at once.
type groupGatherer struct {
	run        *Run
	stage      *groupStage
	terms      sharedTerms // of all keys
	partitions [partitions]partition
}

const partitions = 64

type partition struct {
	mu         sync.Mutex
	aggregator *aggregator // nil until it is needed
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
			w.aggregator.emitStates(w.aggregator.spill.pushAndMerge)
			w.aggregator.spill.merge()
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
	w.selectionOf(slots).inPortions(t.batch(slots), s.pushAndMerge)
	s.merge()
}

// spill holds batches of states, divided into partitions, until they are merged. It is for one worker.
type spill struct {
	*groupGatherer
	worker  *worker
	layouts []keyLayout // of the partitions' aggregators
	held    [partitions][]*Builder
	bytes   int // about how many are held
	first   int // the partition that merge starts with, so that workers seldom wait for each other

	hashes []uint64
	keys   []spilledKey
	rows   [partitions][]int32
}

// newSpill takes the layouts of the aggregator that will fill it. If there is only one shard, its
// ordinals can stay. All other terms are translated into the shared ones.
func (g *groupGatherer) newSpill(w *worker, layouts []keyLayout) *spill {
	s := &spill{groupGatherer: g, worker: w, layouts: make([]keyLayout, len(g.stage.keys)), keys: make([]spilledKey, len(g.stage.keys))}
	for i, key := range g.stage.keys {
		if g.run.options.LoneShard && layouts != nil && layouts[i].terms != nil {
			s.layouts[i].terms = layouts[i].terms
		} else if key.column.typ.Kind == Bytes {
			s.layouts[i].terms = &g.terms
		}
	}
	// A first key that only owns the groups of the next needs no hashing, if every partition can afford its width.
	const narrow = 1 << 12
	if g.run.options.LoneShard && len(layouts) > 1 && layouts[0].width <= narrow {
		s.layouts[0].width = layouts[0].width
	}
	return s
}

type spilledKey struct {
	translator translator
	handles    []int64
	translated Vector
}

func (s *spill) isFull() bool { return s.bytes >= s.run.batchBytes() }

func (s *spill) pushAndMerge(b *batch) {
	s.push(b)
	if s.isFull() {
		s.merge()
	}
}

func (s *spill) push(b *batch) {
	hashes := sized(s.worker, &s.hashes, b.rows)
	clear(hashes)
	for key := range s.stage.keys {
		s.hash(b, key, hashes)
	}
	for row, hash := range hashes {
		to := hash >> 26 % partitions // not by the bits that a table's slots go by
		s.rows[to] = append(s.rows[to], int32(row))
	}
	for to, rows := range s.rows {
		if len(rows) > 0 && s.held[to] == nil {
			s.held[to] = s.worker.newBuilders(s.stage.stateColumns(), forShard)
		}
		for slot := 0; len(rows) > 0 && slot < len(s.held[to]); slot++ {
			held := s.held[to][slot]
			s.bytes -= held.footprint()
			held.appendRows(b.vectors[slot], rows)
			s.bytes += held.footprint()
		}
		s.rows[to] = rows[:0]
	}
}

// hash mixes a key into each row's hash. It first gives terms the handles that the partitions know them by.
func (s *spill) hash(b *batch, key int, hashes []uint64) {
	v, k := b.vectors[key], &s.keys[key]
	if v.terms != nil && s.layouts[key].terms == lasting(&s.terms) {
		k.translator.translateBy(s.worker, v, sized(s.worker, &k.handles, len(v.Values)), func(terms []string, handles []int64) {
			s.terms.add(terms, handles, &s.rows)
		})
		k.translated = Vector{Values: k.handles, Starts: v.Starts, terms: &s.terms}
		v, b.vectors[key] = &k.translated, &k.translated
	}
	for row := range hashes {
		var value int64
		if first, end := v.Span(row); first < end {
			value = v.Values[first]
		}
		hashes[row] = group.Hash(group.ID(hashes[row]>>32), value)
	}
}

// merge passes all that is held to the partitions.
func (s *spill) merge() {
	for i := range partitions {
		to := (s.first + i) % partitions
		if s.held[to] == nil || s.held[to][0].rows == 0 {
			continue
		}
		s.worker.checkCancelled()
		b := &batch{rows: s.held[to][0].rows}
		for slot, held := range s.held[to] {
			b.set(slot, &held.Vector)
		}
		s.mergeInto(&s.partitions[to], b)
		for _, held := range s.held[to] {
			held.reset()
		}
	}
	s.bytes = 0
}

func (s *spill) mergeInto(p *partition, b *batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.aggregator == nil {
		p.aggregator = s.stage.newAggregator(s.run.newWorker(), s.layouts)
	}
	p.aggregator.merge(b)
}

// aggregators returns those of the partitions. There is one even if there were no rows.
func (g *groupGatherer) aggregators() (all []*aggregator) {
	for i := range g.partitions {
		if a := g.partitions[i].aggregator; a != nil {
			all = append(all, a)
		}
	}
	if all == nil {
		g.partitions[0].aggregator = g.stage.newAggregator(g.run.newWorker(), nil)
		return g.aggregators()
	}
	return all
}

func (g *groupGatherer) export(w *worker) *Table {
	states := w.newCollector(positions(g.stage.stateColumns()))
	for _, a := range g.aggregators() {
		a.emitStates(states.push)
	}
	return states.table()
}

func (g *groupGatherer) emit(w *worker, next operator) {
	for _, a := range g.aggregators() {
		a.emitResults(w, next)
	}
}

func (g *groupGatherer) close() {
	g.terms.close()
	for i := range g.partitions {
		if a := g.partitions[i].aggregator; a != nil {
			a.worker.close()
		}
	}
}
