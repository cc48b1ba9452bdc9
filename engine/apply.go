package engine

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/parallel"
	"github.com/taut-search/taut/engine/translog"
)

// Apply adds operations that a primary has numbered. Repeats are skipped. It
// changes nothing if it returns ErrGap or ErrDiverged.
func (e *Engine) Apply(schema Schema, ops []Op) error {
	parsed, err := e.parse(schema, ops)
	if err != nil {
		return err
	}
	defer parsed.release(ops)
	var refusal error
	err = e.ingest(func() error {
		now := e.config.now().UnixMilli()
		e.mu.Lock()
		defer e.mu.Unlock()
		refusal = e.history.admit(ops)
		if refusal != nil {
			return nil
		}
		for i := range ops {
			if op := &ops[i]; op.SeqNo > e.history.MaxSeqNo {
				e.reserve(op, &parsed.docs[i], e.log.Stage(schema, op), now)
				e.counters.countOp(op)
			}
		}
		return e.log.Commit()
	})
	if err != nil {
		return err
	}
	return refusal
}

func (h *History) admit(ops []Op) error {
	next := h.MaxSeqNo + 1
	for i := range ops {
		switch op := &ops[i]; {
		case op.SeqNo > next:
			return fmt.Errorf("%w: got %d, expected %d", ErrGap, op.SeqNo, next)
		case op.SeqNo == next:
			next++
		case op.SeqNo <= h.MaxSeqNo && h.TermOf(op.SeqNo) != op.Term:
			return fmt.Errorf("%w: %d in term %d, not %d", ErrDiverged, op.SeqNo, h.TermOf(op.SeqNo), op.Term)
		}
	}
	return nil
}

// replay puts operations of the translog back into the buffer, while opening.
func (e *Engine) replay(b *translog.Batch) error {
	parsed, err := e.parse(b.Schema, b.Ops)
	if err != nil {
		return err
	}
	defer parsed.release(b.Ops)
	now := e.config.now().UnixMilli()
	e.mu.Lock() // merges may be running already
	for i := range b.Ops {
		e.reserve(&b.Ops[i], &parsed.docs[i], b.Offsets[i], now)
	}
	e.mu.Unlock()
	e.active.Fill(e.contents)
	e.contents = nil
	if e.config.Buffers.exceedsHalf(e.active.Size()) {
		return e.spill()
	}
	return nil
}

// ReadOps visits the operations numbered from..to, in batches that are valid
// during the call. A Pin keeps them from being trimmed meanwhile.
func (e *Engine) ReadOps(from, to int64, visit func(Schema, []Op) error) error {
	if err := e.lifetime.Err(); err != nil {
		return ErrClosed
	}
	return e.log.Scan(from, to, func(b *translog.Batch) error { return visit(b.Schema, b.Ops) })
}

type compiledSchema struct {
	Schema
	parse Parser
}

type parsedBatch struct{ docs []document.Doc }

var parsedBatches = sync.Pool{New: func() any { return new(parsedBatch) }}

// release returns the batch, which was parsed from ops, for reuse.
func (b *parsedBatch) release(ops []Op) {
	for i := range ops {
		b.docs[i].Trim(i, len(ops[i].Source))
	}
	parsedBatches.Put(b)
}

func (e *Engine) parse(schema Schema, ops []Op) (*parsedBatch, error) {
	const docsPerTask = 32
	batch := parsedBatches.Get().(*parsedBatch)
	batch.docs = append(batch.docs, make([]document.Doc, max(0, len(ops)-len(batch.docs)))...)
	parser := sync.OnceValues(func() (Parser, error) { return e.parserFor(schema) }) // deletes need none
	var failure atomic.Pointer[error]
	parallel.For(len(ops), docsPerTask, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if ops[i].Delete {
				continue
			}
			parse, err := parser()
			batch.docs[i].Reset()
			if err == nil {
				err = parse(&ops[i], &batch.docs[i])
			}
			if err != nil {
				failure.Store(new(fmt.Errorf("parsing operation %d: %w", ops[i].SeqNo, err)))
			}
		}
	})
	if err := failure.Load(); err != nil {
		return nil, *err
	}
	return batch, nil
}

func (e *Engine) parserFor(schema Schema) (Parser, error) {
	if last := e.parser.Load(); last != nil && last.Equal(schema) {
		return last.parse, nil
	}
	parse, err := e.config.NewParser(schema)
	if err == nil {
		e.parser.Store(&compiledSchema{Schema: schema, parse: parse})
	}
	return parse, err
}
