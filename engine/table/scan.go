package table

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/group"
	"github.com/taut-search/taut/engine/search"
)

// scan is a Run on one shard. It is set up on one goroutine, and then only read by its workers,
// apart from the fields that say otherwise.
type scan struct {
	ctx          context.Context
	run          *Run
	shard        Shard
	bindings     map[*Column]*Binding
	steps        []step // the last is the sink's
	layouts      []keyLayout
	prepared     map[*Column]*search.Prepared
	acrossLeaves map[*Column]*storedTerms // the columns whose terms are numbered across all leaves
	memory       *worker                  // pays for those
	kept         keptRuns
	workers      []*scanWorker
	description  string // for a profile
	started      time.Time
	// cutoff is the document from which on a limit without a sort needs none.
	cutoff atomic.Uint32

	mu        sync.Mutex
	leafTerms map[leafField]*storedTerms
}

type leafField struct {
	leaf  *search.Leaf
	field string
}

func (r *Run) newScan(shard Shard) *scan {
	s := &scan{
		run: r, shard: shard, memory: r.newWorker(), bindings: map[*Column]*Binding{}, prepared: map[*Column]*search.Prepared{},
		acrossLeaves: map[*Column]*storedTerms{}, leafTerms: map[leafField]*storedTerms{},
	}
	s.kept.account.Pool, s.kept.account.Label = r.options.Memory, memoryLabel
	s.kept.limit = 2 * int64(r.batchBytes())
	s.cutoff.Store(math.MaxUint32)
	return s
}

func (s *scan) close() {
	for _, w := range s.workers {
		w.close()
	}
	s.memory.close()
	s.kept.account.ReleaseAll()
}

// binding must not be called once the workers have started.
func (s *scan) binding(c *Column) *Binding {
	if s.bindings[c] == nil {
		b, err := Binding{}, error(nil)
		if c != s.run.plan.position {
			b, err = s.shard.Bind(c)
		}
		check(err)
		s.bindings[c] = &b
	}
	return s.bindings[c]
}

// collect finds the shard's rows, and leaves them in the sinks of the workers.
func (s *scan) collect() {
	r := s.run
	pushed := s.pushDown(r.onShards)
	stages := prune(append(pushed.stages, r.sink), r.gathered)
	stages[len(stages)-1] = r.sink
	s.steps, _ = schedule(stages, r.gathered, s.newLoad)
	if sort, is := r.sink.(*sortStage); is && len(stages) == 1 {
		if request := s.sortRequest(sort, pushed); request != nil {
			s.collectFirst(request)
			return
		}
	}
	query := pushed.query(nil)
	s.run.describe(s, query)
	_, err := s.shard.Search(&search.Request{Query: query, Expect: s.expect, NewCollector: s.newWorker, ReadsStored: s.readsStored()})
	check(err)
}

func (s *scan) readsStored() bool {
	return slices.ContainsFunc(s.steps, func(step step) bool {
		load, is := step.stage.(*loadStage)
		return is && len(load.stored) > 0
	})
}

// collectFirst lets the index find the first rows of a sort, which then take the usual way.
func (s *scan) collectFirst(request *search.Request) {
	s.run.describe(s, request.Query)
	result, err := s.shard.Search(request)
	check(err)
	list := make([]uint32, len(result.Hits))
	for i, hit := range result.Hits {
		list[i] = hit.Doc
	}
	if len(list) > 0 {
		s.newWorker()
		s.workers[0].found += len(list)
		s.workers[0].first.push(&batch{rows: len(list), docs: docs{list: list}})
	}
}

// rowsPerTerm is how many times the terms of a field may outnumber the rows, for work on each of them to pay.
const rowsPerTerm = 4

// expect numbers terms across the leaves, for those columns that are grouped, counted or joined, if there will be enough rows.
func (s *scan) expect(rows int) {
	stage, is := s.run.sink.(*groupStage)
	if !is || s.run.options.Memory == nil {
		return
	}
	for _, step := range s.steps {
		if join, is := step.stage.(*joinStage); is {
			s.numberTerms(join.key, rows)
		}
	}
	for _, m := range stage.states {
		if m.counts && m.open != nil {
			s.numberTerms(m.of, rows)
		}
	}
	s.layouts = stage.layOut(func(c *Column) *storedTerms { return s.numberTerms(c, rows) }, rows)
}

func (s *scan) numberTerms(c *Column, rows int) *storedTerms {
	if c.Field == nil || s.acrossLeaves[c] != nil {
		return s.acrossLeaves[c]
	}
	const fewTerms = 1024
	source, reader, budget := s.binding(c).Values, s.shard.Reader(), s.run.options.Memory.Budget()
	if source == nil || !source.Terms || !source.Stored() || group.TermsInLeaves(reader, source.Field()) > max(rowsPerTerm*rows, fewTerms) {
		return nil
	}
	ordinals, err := group.OrdinalsOf(budget, reader, source.Field(), s.memory.tryReserve)
	check(err)
	terms := newStoredTerms(ordinals, &s.kept)
	terms.hashes = sync.OnceValue(func() []uint64 { return ordinals.Hashes(budget, reader) })
	if slices.ContainsFunc(s.run.sink.(*groupStage).states, func(m measure) bool { return m.of == c }) {
		s.memory.reserve(8 * ordinals.Len())
	}
	s.acrossLeaves[c] = terms
	return terms
}

// termsOf returns the dictionary of a field in a leaf.
func (s *scan) termsOf(leaf *search.Leaf, field string) *storedTerms {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := leafField{leaf, field}
	if s.leafTerms[key] == nil {
		s.leafTerms[key] = newStoredTerms(group.OrdinalsOfLeaf(leaf, field), &s.kept)
	}
	return s.leafTerms[key]
}

// scanWorker feeds one worker's matches to its operators.
type scanWorker struct {
	*worker
	scan       *scan
	first      operator
	sorter     *sorter // one of these two is the sink
	aggregator *aggregator
	batch      batch
	rows       []uint16
	portion    int // how many documents make a batch, if their cells can be large; else 0
	found      int
}

// firstPortion is how many documents are read before anything is known of their size.
const firstPortion = 16

func (s *scan) newWorker() search.Collector {
	w := &scanWorker{worker: s.run.newWorker(), scan: s}
	w.ctx = s.ctx
	s.workers = append(s.workers, w)
	streaming, last := s.steps[:len(s.steps)-1], s.steps[len(s.steps)-1]
	var sink operator
	switch stage := last.stage.(type) {
	case *groupStage:
		w.aggregator = stage.newAggregator(w.worker, s.layouts)
		w.aggregator.spill = s.run.gatherer.(*groupGatherer).newSpill(w.worker, s.layouts)
		sink = w.aggregator
	case *sortStage:
		if s.run.inDocumentOrder() {
			stage = &sortStage{limit: stage.limit}
		}
		w.sorter = stage.newSorter(w.worker, append(slices.Clip(last.keep.columns), last.reads()...), forShard)
		if !s.run.inDocumentOrder() {
			w.sorter.after = s.run.options.After
		}
		sink = w.sorter
	}
	w.first = w.chain(streaming, w.timed(last.stage, sink))
	for _, step := range streaming {
		if load, is := step.stage.(*loadStage); is && load.mayBeLarge() {
			w.portion = firstPortion
		}
	}
	return w
}

func (w *scanWorker) Collect(leaf *search.Leaf, block int, matches *search.Bits) error {
	start := leaf.Base + uint32(block*codec.BlockDocs)
	if start >= w.scan.cutoff.Load() {
		return search.ErrEnough
	}
	b := &w.batch
	b.rows, b.docs = matches.Count(), docs{leaf: leaf, block: block, bits: matches, rows: w.rows[:0]}
	err := fault.Guard(w.pushBlock)
	if err != nil || !w.enough {
		return err
	}
	for cutoff := w.scan.cutoff.Load(); start < cutoff && !w.scan.cutoff.CompareAndSwap(cutoff, start); {
		cutoff = w.scan.cutoff.Load()
	}
	return search.ErrEnough
}

func (w *scanWorker) pushBlock() error {
	b := &w.batch
	if w.portion == 0 {
		w.found += b.rows
		w.first.push(b)
		w.rows = b.docs.rows
		return nil
	}
	w.rows = b.docs.inBlock()
	b.docs.bits = nil
	for rest := w.rows; len(rest) > 0 && !w.enough; rest = rest[b.rows:] {
		w.checkCancelled()
		b.rows = min(len(rest), w.portion)
		b.docs.rows, w.loadedBytes = rest[:b.rows], 0
		w.found += b.rows
		w.first.push(b)
		// Expressions hold the text several times over, and all workers have a batch at once.
		const growth, shareOfBatch = 4, 8
		fitting := w.scan.run.batchBytes() / shareOfBatch * b.rows / max(w.loadedBytes, 1)
		w.portion = max(1, min(fitting, growth*w.portion, batchRows))
	}
	return nil
}

// sortedRows returns the shard's rows of a sort, with all the columns that are gathered. It returns nil if there are none.
func (s *scan) sortedRows() (*batch, *worker) {
	if len(s.workers) == 0 {
		return nil, nil
	}
	w := s.workers[0]
	all := w.sorter
	if len(s.workers) > 1 {
		all = s.run.sink.(*sortStage).newSorter(w.worker, all.columns, forShard)
		for _, other := range s.workers {
			if b := other.sorter.result(); b.rows > 0 {
				all.pushFrom(b, other.sorter.slots)
			}
		}
	}
	b := all.result()
	if b.rows == 0 {
		return nil, nil
	}
	for _, position := range b.vectors[w.slot(s.run.plan.position)].Values {
		b.docs.list = append(b.docs.list, uint32(position))
	}
	missing := slices.DeleteFunc(slices.Clone(s.run.gathered), func(c *Column) bool { return slices.Contains(all.columns, c) })
	w.timersBefore = len(w.timers)
	w.chain([]step{{stage: s.newLoad(missing)}}, discard{}).push(b)
	return b, w.worker
}

// discard is the operator that drops all rows.
type discard struct{}

func (discard) push(*batch) {}
func (discard) finish()     {}
