package table

import (
	"github.com/taut-search/taut/engine/group"
	"github.com/taut-search/taut/engine/parallel"
)

// spill holds batches of states, divided into partitions, until it hands them over to the gatherer. It is for one worker.
type spill struct {
	*groupGatherer
	worker  *worker
	layouts []keyLayout // of the partitions' aggregators
	held    [partitions]heldStates
	bytes   int // that the worker has reserved for them
	first   int // the partition that handOver starts with, so that workers seldom wait for each other

	hashes []uint64
	keys   []spilledKey
	rows   [partitions][]int32
}

// heldStates are the states of one partition, in chunks of a Builder for each column. Only the last has room.
type heldStates struct {
	chunks [][]*Builder
	bytes  int
}

// chunkRows is when a chunk is full. Larger ones would have to grow by copying, or leave much room unused.
const chunkRows = 2048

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

func (s *spill) isFull() bool { return s.bytes >= s.run.waitingBytes()/parallel.Cores() }

func (s *spill) pushWithinLimit(b *batch) {
	s.push(b)
	if s.isFull() {
		s.handOver()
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
		if len(rows) > 0 {
			s.hold(&s.held[to], b, rows)
		}
		s.rows[to] = rows[:0]
	}
}

func (s *spill) hold(held *heldStates, b *batch, rows []int32) {
	before, count := s.worker.used, len(held.chunks)
	if count == 0 || held.chunks[count-1][0].rows+len(rows) > chunkRows {
		chunk := s.worker.newBuilders(s.stage.stateColumns(), forShard)
		for slot := 0; count > 0 && slot < len(chunk); slot++ {
			spare(s.worker, &chunk[slot].Values, min(chunkRows, cap(held.chunks[count-1][slot].Values)))
		}
		held.chunks = append(held.chunks, chunk)
	}
	for slot, column := range held.chunks[len(held.chunks)-1] {
		column.appendRows(b.vectors[slot], rows)
	}
	held.bytes += s.worker.used - before
	s.bytes += s.worker.used - before
}

// handOver passes all that is held to the partitions.
func (s *spill) handOver() {
	for i := range partitions {
		to := (s.first + i) % partitions
		held := &s.held[to]
		if len(held.chunks) == 0 {
			continue
		}
		states := make([]*batch, len(held.chunks))
		for at, chunk := range held.chunks {
			states[at] = &batch{rows: chunk[0].rows}
			for slot, column := range chunk {
				states[at].set(slot, &column.Vector)
			}
		}
		s.add(&s.partitions[to], s.layouts, states, held.bytes)
		s.worker.release(held.bytes)
		*held = heldStates{}
	}
	s.bytes = 0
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
