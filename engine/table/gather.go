package table

import "sync"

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
