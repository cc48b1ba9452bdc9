package table

import (
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/taut-search/taut/engine/group"
	"github.com/taut-search/taut/engine/parallel"
)

// gatherer merges what shards, and other nodes, have found for the stage that needs all rows.
// absorb and receive may be called concurrently, and then one of the other methods, once.
type gatherer interface {
	// absorb takes the results of a scan. It reports whether it still needs the scan's memory and shard.
	absorb(s *scan) (keepsScan bool)
	// receive takes what export gave on another node.
	receive(t *Table)
	export(w *worker) *Table
	// emit passes the stage's rows to an operator of a worker.
	emit(w *worker, next operator)
	close()
}

// rowGatherer is the gatherer of a sort.
type rowGatherer struct {
	mu     sync.Mutex
	sorter *sorter
}

func (g *rowGatherer) absorb(s *scan) bool {
	if b, w := s.sortedRows(); b != nil {
		s.run.merging(func() { g.push(b, w.slotsOf(g.sorter.columns)) })
	}
	return false
}

func (g *rowGatherer) receive(t *Table) {
	slots := positions(len(t.Columns))
	g.push(t.batch(slots), slots)
}

func (g *rowGatherer) push(b *batch, slots []int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sorter.pushFrom(b, slots)
}

// isFullBefore reports whether there are enough rows, the last of which has a lesser first key than a number.
func (g *rowGatherer) isFullBefore(n int64) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.sorter.bound != nil && g.sorter.bound[0].Number < n
}

func (g *rowGatherer) export(w *worker) *Table {
	rows := w.newCollector(g.sorter.slots)
	rows.push(g.sorter.result())
	return rows.table()
}

func (g *rowGatherer) emit(w *worker, next operator) {
	sorted, b := g.sorter.result(), new(batch)
	for i, c := range g.sorter.columns {
		b.set(w.slot(c), sorted.vectors[g.sorter.slots[i]])
	}
	b.rows = sorted.rows
	if b.rows > 0 {
		next.push(b)
	}
}

func (g *rowGatherer) close() { g.sorter.worker.close() }

// groupGatherer is the gatherer of a grouping. It divides the groups into partitions by their keys'
// hashes, so that several goroutines can merge at once, each partition under its own lock.
type groupGatherer struct {
	run        *Run
	stage      *groupStage
	layouts    []keyLayout // nil unless there is only one shard, whose ordinals can stay
	partitions []partition
}

type partition struct {
	mu         sync.Mutex
	aggregator *aggregator // nil until it is needed
}

func (r *Run) newGroupGatherer(stage *groupStage) *groupGatherer {
	const perCore = 4 // so that goroutines seldom want the same
	count := perCore * parallel.Cores()
	if len(stage.keys) == 0 {
		count = 1
	}
	return &groupGatherer{run: r, stage: stage, partitions: make([]partition, count)}
}

// fewGroups is how many one core merges about as soon as several could.
const fewGroups = 1 << 15

func (g *groupGatherer) absorb(s *scan) (keepsScan bool) {
	if len(s.workers) == 0 {
		return false
	}
	parts, lone := s.workers, g.run.options.LoneShard
	if first := parts[0].aggregator; first.isDense() || first.last.Len() < fewGroups {
		for _, other := range parts[1:] {
			other.aggregator.emitStates(first.merge)
		}
		parts = parts[:1]
	}
	if lone && len(parts) == 1 {
		g.partitions[0].aggregator = parts[0].aggregator
		return true
	}
	if lone {
		for _, layout := range s.layouts {
			g.layouts = append(g.layouts, keyLayout{stored: layout.stored})
		}
	}
	g.run.merging(func() {
		parallel.For(len(parts), 1, func(i, _ int) {
			parts[i].aggregator.emitStates(g.newDistributor(parts[i].worker, i*len(g.partitions)/len(parts)).push)
			parts[i].aggregator, parts[i].first = nil, nil
			parts[i].close()
		})
	})
	return lone
}

func (g *groupGatherer) receive(t *Table) {
	w := g.run.newWorker()
	defer w.close()
	slots := positions(len(t.Columns))
	all, d, portion := t.batch(slots), g.newDistributor(w, 0), w.selectionOf(slots)
	for rows := w.firstRows(t.Rows); len(rows) > 0; rows = rows[min(len(rows), batchRows):] {
		w.checkCancelled()
		d.push(portion.take(all, rows[:min(len(rows), batchRows)]))
	}
}

// distributor hands batches of states to the partitions, for one goroutine.
type distributor struct {
	*groupGatherer
	worker  *worker
	first   int // the partition that it starts with
	hashes  []uint64
	spelled []*Builder // by key
	rows    [][]int32  // by partition
	share   *selection
}

func (g *groupGatherer) newDistributor(w *worker, first int) *distributor {
	return &distributor{
		groupGatherer: g, worker: w, first: first, spelled: w.newBuilders(len(g.stage.keys), forBatch),
		rows: make([][]int32, len(g.partitions)), share: w.selectionOf(positions(g.stage.stateColumns())),
	}
}

func (d *distributor) push(b *batch) {
	hashes := sized(d.worker, &d.hashes, b.rows)
	clear(hashes)
	for key := range d.stage.keys {
		d.hash(b, key, hashes)
	}
	for i := range d.rows {
		d.rows[i] = d.rows[i][:0]
	}
	for row, hash := range hashes {
		to := uint64(uint32(hash>>8)) * uint64(len(d.rows)) >> 32 // not by the bits that a table's slots go by
		d.rows[to] = append(d.rows[to], int32(row))
	}
	for i := range d.rows {
		if to := (d.first + i) % len(d.rows); len(d.rows[to]) > 0 {
			d.mergeInto(&d.partitions[to], d.share.subset(b, d.rows[to]))
		}
	}
}

// hash mixes a key into each row's hash. Terms that other shards may have too are spelled out, once.
func (d *distributor) hash(b *batch, key int, hashes []uint64) {
	v := b.vectors[key]
	byTerm := v.terms != nil && (d.layouts == nil || d.layouts[key].stored == nil)
	if byTerm {
		spelled := d.spelled[key]
		spelled.take(v, d.worker.firstRows(b.rows))
		spelled.copyTerms(v.terms, spelled.Values)
		v, b.vectors[key] = &spelled.Vector, &spelled.Vector
	}
	for row := range hashes {
		var value int64
		if first, end := v.Span(row); first < end {
			value = v.Values[first]
			if byTerm {
				value = int64(xxhash.Sum64String(d.spelled[key].own.terms[value]))
			}
		}
		hashes[row] = group.Hash(group.ID(hashes[row]>>32), value)
	}
}

func (g *groupGatherer) mergeInto(p *partition, b *batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.aggregator == nil {
		p.aggregator = g.stage.newAggregator(g.run.newWorker(), g.layouts)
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
	for i := range g.partitions {
		if a := g.partitions[i].aggregator; a != nil {
			a.worker.close()
		}
	}
}
