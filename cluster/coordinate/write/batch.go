package write

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/parallel"
)

const (
	// grain is how many documents a worker takes at a time.
	grain = 32
	// freeRetries is how often an update is run again after a concurrent write of its document,
	// before retry_on_conflict starts to count. Each run reads the document anew, so none loses a write.
	freeRetries = 32
	// fetchedCopies is how often a source that an update returns is held on its way to the client.
	fetchedCopies = 4
	// requestCopies is how often other pools count a source: in the request's body, and as a write on a primary.
	requestCopies = 2
)

// primaryBatch turns ops into engine writes on one primary, and their results into outcomes.
// It belongs to one goroutine from its slotPool's begin until release, and its memory is
// then reused by another request. steps[i] is parsed into docs[i], and writes holds a
// copy of the write of each step that has one, in the same order.
type primaryBatch struct {
	*shardWrite
	slotPool *slotPool
	master   *master.Service
	index    *state.Index   // whose mapping parses the documents
	account  memory.Account // for the documents of the steps

	steps  []preparedOp
	docs   []document.Doc
	writes []engine.Write
}

// preparedOp is one op on its way through a batch.
type preparedOp struct {
	op       *Op
	write    engine.Write
	unread   bool // an update that was left for the next batch
	noop     bool
	err      *compat.Error // the op is refused
	addition []byte        // fields that the mapping lacks
	parsing  time.Duration // measured only for the slow log
}

func (s *preparedOp) writes() bool { return s.err == nil && !s.noop }

// truncate lets go of the request's memory.
func (b *primaryBatch) truncate() {
	for i := range b.steps {
		b.docs[i].Trim(i, len(b.steps[i].write.Source))
	}
	clear(b.steps)
	clear(b.writes)
	b.steps, b.writes = b.steps[:0], b.writes[:0]
}

// write gives the first of some ops their outcomes, and returns how many. It leaves
// the rest if the documents that updates have read fill the batch.
func (b *primaryBatch) write(ctx context.Context, ops []*Op) (done int, _ error) {
	for retries := 0; len(ops) > 0; retries++ {
		err := b.prepare(ctx, ops, retries == 0)
		if err != nil && !compat.IsMemoryRefusal(err) {
			return 0, err
		}
		ops, done = ops[:len(b.steps)], max(done, len(b.steps))
		if err == nil {
			err = b.reserve()
		}
		if err == nil {
			if err := b.parse(ctx); err != nil {
				return 0, err
			}
			err = b.reserveAnalysed()
		}
		if err != nil {
			refusal := compat.AsError(err)
			failAll(ops, refusal)
			if !refusal.IsPermanent() {
				b.refusal = refusal
			}
			break
		}
		for i := range b.steps {
			if b.steps[i].writes() {
				b.writes = append(b.writes, b.steps[i].write)
			}
		}
		// Apply is called even without writes. A noop or a refusal depends on what was read,
		// and that must be on every copy before the client is answered.
		start := time.Now()
		if err := b.writer.Apply(b.index, b.writes); err != nil {
			return 0, err
		}
		b.logSlow(ctx, start)
		ops = b.recordOutcomes(retries)
	}
	return done, nil
}

// reserve accounts for what writing the prepared steps will take.
func (b *primaryBatch) reserve() error {
	sources := 0
	for i := range b.steps {
		sources += len(b.steps[i].write.Source)
		b.fetchedBytes += len(b.steps[i].op.fetched)
	}
	b.account.Beside = requestCopies * sources
	return cmp.Or(b.account.Ensure(engine.WriteCopies*sources), b.fetched.Ensure(fetchedCopies*b.fetchedBytes))
}

// reserveAnalysed accounts for documents that have turned out larger than their sources suggested.
// If one step was refused memory for now, so are all, which keeps their order when they are sent again.
func (b *primaryBatch) reserveAnalysed() error {
	size := 0
	for i := range b.steps {
		s := &b.steps[i]
		if s.err != nil && compat.IsMemoryRefusal(s.err) && !s.err.IsPermanent() {
			return s.err
		}
		if s.writes() && !s.write.Delete {
			size += mapping.SourceCopies*len(s.write.Source) + s.write.Doc.WriteFootprint()
		}
	}
	return b.account.Ensure(size)
}

// logSlow charges each document with its own parsing, and with an equal share of
// the time that the engine took over all of them.
func (b *primaryBatch) logSlow(ctx context.Context, applying time.Time) {
	log := b.primary.SlowLog()
	if !log.TimesDocuments() || len(b.writes) == 0 {
		return
	}
	share := time.Since(applying) / time.Duration(len(b.writes))
	for i := range b.steps {
		if s := &b.steps[i]; s.writes() && !s.write.Delete {
			log.Document(ctx, s.parsing+share, s.write.ID, s.write.Routing, s.write.Source)
		}
	}
}

// prepare decides what each op will write, and on what condition. With mayCut, the
// steps end where the documents that updates have read reach maxBatchBytes.
func (b *primaryBatch) prepare(ctx context.Context, ops []*Op, mayCut bool) error {
	b.truncate()
	b.index = b.primary.Index()
	if len(b.docs) < len(ops) {
		b.docs = append(b.docs, make([]document.Doc, len(ops)-len(b.docs))...)
	}
	for i, op := range ops {
		b.steps = append(b.steps, preparedOp{op: op, write: engine.Write{
			Op: engine.Op{
				Delete: op.Action == bulk.Delete, ID: op.ID, Routing: op.Routing, Source: op.Source, Hints: shard.HintsOf(op.Templates),
			},
			Condition: conditionOf(op),
		}})
		if op.Action != bulk.Delete {
			b.steps[i].write.Doc = &b.docs[i]
		}
	}
	if !slices.ContainsFunc(ops, func(op *Op) bool { return op.Action == bulk.Update }) {
		return nil
	}
	opened, err := coordinate.Open(ctx, b.service.node, b.primary)
	if err != nil {
		return err
	}
	defer opened.Close()
	opened.Account = &b.account
	failures := make([]error, len(ops))
	var read atomic.Int64
	parallel.For(len(ops), grain, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			s := &b.steps[i]
			if s.op.Action != bulk.Update {
				continue
			}
			s.unread = mayCut && i > 0 && read.Load() >= maxBatchBytes
			if !s.unread {
				failures[i] = b.guardUpdate(ctx, &opened, s)
				read.Add(int64(len(s.write.Source)))
			}
		}
	})
	if cut := slices.IndexFunc(b.steps, func(s preparedOp) bool { return s.unread }); cut >= 0 {
		for _, op := range ops[cut:] {
			op.fetched = nil
		}
		clear(b.steps[cut:])
		b.steps = b.steps[:cut]
	}
	return cmp.Or(failures...)
}

// guardUpdate is prepareUpdate with a panic as the op's own error.
func (b *primaryBatch) guardUpdate(ctx context.Context, opened *coordinate.OpenShard, s *preparedOp) (shardErr error) {
	err := guardItem(b.service.log, func() error {
		shardErr = b.prepareUpdate(ctx, opened, s)
		return nil
	})
	if err != nil {
		s.err = compat.AsError(err)
	}
	return shardErr
}

func conditionOf(op *Op) engine.Condition {
	switch {
	case op.generatedID: // a resend replaces what an earlier attempt stored
		return engine.Condition{Kind: engine.Always}
	case op.Action == bulk.Create:
		return engine.Condition{Kind: engine.IfAbsent}
	case op.IfSeqNo.Set:
		return engine.Condition{Kind: engine.IfSeqNo, SeqNo: op.IfSeqNo.Value, Term: op.IfPrimaryTerm.Value}
	case op.VersionType == bulk.External:
		return engine.Condition{Kind: engine.IfExternalGreater, Version: op.Version.Value}
	case op.VersionType == bulk.ExternalGTE:
		return engine.Condition{Kind: engine.IfExternalAtLeast, Version: op.Version.Value}
	default:
		return engine.Condition{Kind: engine.Always}
	}
}

// recordOutcomes records the outcomes, and returns the updates to redo.
func (b *primaryBatch) recordOutcomes(retries int) (again []*Op) {
	written := b.writes
	for i := range b.steps {
		s, op := &b.steps[i], b.steps[i].op
		if s.err != nil {
			op.fail(s.err)
			continue
		} else if s.noop {
			op.Outcome = Noop
			b.primary.Meters.NoopUpdates.Add(1)
			continue
		}
		w := &written[0]
		written = written[1:]
		switch {
		case w.Err == nil:
			op.Outcome, op.version, op.seqNo, op.term = outcomeOf(op, w), w.Version, w.SeqNo, w.Term
		case op.Action == bulk.Update && !op.IfSeqNo.Set && retries-freeRetries < max(0, op.Change.RetryOnConflict):
			again = append(again, op)
		default:
			op.fail(coordinate.VersionConflict(b.primary.ID(), op.ID, w.Err.Error()))
		}
	}
	return again
}

func outcomeOf(op *Op, w *engine.Write) Outcome {
	switch {
	case w.Delete && w.Existed:
		return Deleted
	case w.Delete:
		return NotFound
	case w.Existed && !op.generatedID:
		return Updated
	default:
		return Created
	}
}
