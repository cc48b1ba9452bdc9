package table

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/memory"
)

// Options say how a Plan is run.
type Options struct {
	// Memory pays for all that the Run holds. With none, there is no limit.
	Memory *memory.Pool
	// Fatal makes the failure of a row end the query, with its *Warning as the error.
	Fatal bool
	// LoneShard promises that only one Scan will succeed, that nothing is received, and that the
	// shard stays open until Finish has returned. Terms can then stay ordinals to the end.
	LoneShard bool
	Profile   bool
	// After, if not nil, leaves out the rows up to one that an earlier Run of the Plan has given.
	After Bookmark
	// Find reads what the Plan joins.
	Find Finder
}

const memoryLabel = "table query"

// Run is a Plan being run on one node.
//
// Each node calls Scan for its shards. Those that only hold shards then Export what they have
// found, and the one that answers Receives that, and calls Finish. Scan and Receive may be called
// concurrently. A Scan that fails has added nothing, so it can be tried on another copy. If
// merging fails, the whole Run has, and every later call says so.
type Run struct {
	ctx     context.Context
	plan    *Plan
	options Options

	// The stages, divided at the first that needs all rows:
	onShards []stage
	sink     stage
	final    []step
	gathered []*Column // what a sort takes from the shards, for the final steps

	gatherer gatherer // nil if the Plan starts with a table
	worker   *worker  // of Export or Finish
	failures failures
	joins    joins

	mu     sync.Mutex // guards what follows
	broken error
	kept   []*scan
	report Report
}

// Report is what a Run has to say beside its rows.
type Report struct {
	Warnings       []Warning
	DocumentsFound int
	ValuesLoaded   int
	Profiles       []Profile
}

// Start returns a Run, which the caller must Close.
func (p *Plan) Start(ctx context.Context, options Options) *Run {
	r := &Run{ctx: ctx, plan: p, options: options}
	r.failures.fatal, r.joins.run = options.Fatal, r
	r.worker = r.newWorker()
	if p.input != nil {
		r.final, _ = schedule(p.stages, p.output, nil)
		return r
	}
	at := slices.IndexFunc(p.stages, func(s stage) bool {
		_, byRow := s.(rowStage)
		return !byRow
	})
	rest := []stage(nil)
	r.onShards, r.sink = p.stages, &sortStage{limit: unbounded}
	if at >= 0 {
		r.onShards, r.sink, rest = p.stages[:at], p.stages[at], p.stages[at+1:]
	}
	r.final, r.gathered = schedule(rest, p.output, nil)
	switch sink := r.sink.(type) {
	case *groupStage:
		r.gathered = sink.makes()
		r.gatherer = &groupGatherer{run: r, stage: sink, terms: sharedTerms{run: r}}
	case *sortStage:
		sink = sink.thenBy(p.position)
		r.sink, r.gatherer = sink, &rowGatherer{sorter: sink.newSorter(r.newWorker(), r.gathered, forGood)}
	}
	return r
}

func (r *Run) newWorker() *worker {
	w := &worker{ctx: r.ctx, failures: &r.failures, joins: &r.joins, profiled: r.options.Profile}
	w.account.Pool, w.account.Label = r.options.Memory, memoryLabel
	w.largeDocument.Pool, w.largeDocument.Label = r.options.Memory, memoryLabel
	return w
}

// batchBytes is how much of something that could be of any size is handled at a time.
func (r *Run) batchBytes() int {
	const withoutBudget = 16 << 20
	if r.options.Memory == nil {
		return withoutBudget
	}
	return r.options.Memory.Budget().BatchBytes()
}

// inDocumentOrder reports whether the shards are asked for their first rows, with no sort.
func (r *Run) inDocumentOrder() bool {
	sort, is := r.sink.(*sortStage)
	return is && len(sort.keys) == 1
}

// Needs reports whether a shard could still change the result. It cannot once those before it have filled a plain limit.
func (r *Run) Needs(ordinal int) bool {
	return !r.inDocumentOrder() || !r.gatherer.(*rowGatherer).isFullBefore(int64(ordinal)<<32)
}

// Scan adds the rows of a shard.
func (r *Run) Scan(shard Shard) error { return r.ScanWithin(r.ctx, shard) }

// ScanWithin is Scan under a context that may end before the Run's does. That fails only this shard.
func (r *Run) ScanWithin(ctx context.Context, shard Shard) error {
	s, keep := r.newScan(shard), false
	s.ctx = ctx
	err := r.guard(func() {
		s.collect()
		for _, w := range s.workers {
			w.ctx = r.ctx // They go on to merge.
		}
		keep = r.gatherer.absorb(s)
	})
	if !keep {
		s.close()
	}
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if keep {
		r.kept = append(r.kept, s)
	}
	for _, w := range s.workers {
		r.report.DocumentsFound += w.found
		r.report.ValuesLoaded += w.loadedValues
		r.addProfile(w.worker, s.description, s.started)
	}
	return nil
}

// guard does some work, unless the Run has failed, and returns what that raises.
func (r *Run) guard(work func()) error {
	if err := r.Err(); err != nil {
		return err
	}
	return fault.Guard(func() error {
		work()
		return nil
	})
}

// merging does work that changes what has been gathered, so that its failure is the Run's.
func (r *Run) merging(work func()) {
	if err := r.guard(work); err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.broken = cmp.Or(r.broken, err)
		check(err)
	}
}

// Err returns the error that has ended the whole Run, if any.
func (r *Run) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.broken
}

// Partial is what the shards of one node have found. It is plain data.
type Partial struct {
	Table  *Table
	Report Report
}

// Export ends the Run on a node that does not answer. The result is paid for until Close.
func (r *Run) Export() (*Partial, error) {
	p := new(Partial)
	err := r.guard(func() { p.Table = r.gatherer.export(r.worker) })
	p.Report = r.Report()
	return p, err
}

// Receive adds what another node has exported for the same Plan.
func (r *Run) Receive(p *Partial) error {
	for _, warning := range p.Report.Warnings {
		r.failures.add(warning)
	}
	r.mu.Lock()
	r.report.DocumentsFound += p.Report.DocumentsFound
	r.report.ValuesLoaded += p.Report.ValuesLoaded
	r.report.Profiles = append(r.report.Profiles, p.Report.Profiles...)
	r.mu.Unlock()
	if p.Table.Rows == 0 {
		return nil
	}
	return r.guard(func() { r.merging(func() { r.gatherer.receive(p.Table) }) })
}

// Finish runs the last stages, and returns the result. That is paid for until Close.
func (r *Run) Finish() (result *Table, err error) {
	w, started := r.worker, time.Now()
	err = r.guard(func() {
		rows := w.newCollector(w.slotsOf(r.plan.output))
		first := w.chain(r.final, rows)
		if input := r.plan.input; input == nil {
			r.gatherer.emit(w, first)
		} else if input.Rows > 0 {
			first.push(input.batch(w.slotsOf(r.plan.inputColumns)))
		}
		first.finish()
		result = rows.table()
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.addProfile(w, "", started)
	return result, err
}

// Report returns what the Run has to say so far.
func (r *Run) Report() Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failures.mu.Lock()
	defer r.failures.mu.Unlock()
	report := r.report
	report.Warnings = slices.Clone(r.failures.warnings)
	return report
}

// Close gives back all memory.
func (r *Run) Close() {
	for _, s := range r.kept {
		s.close()
	}
	if r.gatherer != nil {
		r.gatherer.close()
	}
	r.joins.close()
	r.worker.close()
}
