package write

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/parallel"
)

// masterTimeout bounds the wait for a new index or field to be committed.
const masterTimeout = 30 * time.Second

// parse analyses the batch's documents, all under one mapping. Fields that they
// add are committed to the cluster state first, and the documents are then parsed
// again under the mapping that won.
func (b *primaryBatch) parse(ctx context.Context) error {
	for {
		parallel.For(len(b.steps), grain, func(lo, hi int) {
			timed := b.primary.SlowLog().TimesDocuments()
			for i := lo; i < hi; i++ {
				if timed {
					b.timeStep(&b.steps[i])
				} else {
					b.parseStep(&b.steps[i])
				}
			}
		})
		parsedUnder := b.index
		for i := range b.steps {
			if err := b.extendMapping(ctx, &b.steps[i], parsedUnder); err != nil {
				return err
			}
		}
		if b.index == parsedUnder {
			return nil
		}
		b.withoutSlot(func() { coordinate.AwaitAllNodes(ctx, b.master) })
	}
}

func (b *primaryBatch) timeStep(s *preparedOp) {
	start := time.Now()
	b.parseStep(s)
	s.parsing += time.Since(start)
}

func (b *primaryBatch) parseStep(s *preparedOp) {
	if w := &s.write; s.writes() && !w.Delete {
		in := mapping.Document{
			ID: w.ID, Routing: w.Routing, Source: w.Source, Templates: s.op.Templates,
			CheckQuery: b.service.checkQuery,
			Compute:    perdoc.Compute, Account: &b.account,
		}
		err := guardItem(b.service.log, func() (err error) {
			s.addition, err = b.index.Mapping.Index(&in, w.Doc)
			return err
		})
		if err != nil {
			s.err, s.addition = compat.AsError(err), nil
		}
	}
}

// guardItem runs one item's work, so that a panic in it fails that item alone.
func guardItem(log *slog.Logger, work func() error) error {
	err := fault.Guard(work)
	if p, panicked := errors.AsType[*fault.Panic](err); panicked {
		log.Error("an item of a write panicked", "panic", p.Cause, "stack", p.Stack)
	}
	return err
}

// extendMapping commits the fields of one document, if the documents before it
// have not brought them. Going in order gives a field the type of its first value.
func (b *primaryBatch) extendMapping(ctx context.Context, s *preparedOp, parsedUnder *state.Index) error {
	if s.addition != nil && b.index != parsedUnder {
		b.parseStep(s)
	}
	if s.addition == nil {
		return nil
	}
	// Trying it here first keeps a flood of refused documents away from the master.
	_, err := b.index.Mapping.MergeDynamic(s.addition)
	if err == nil {
		b.withoutSlot(func() { err = b.commit(ctx, s.addition) })
	}
	s.addition = nil
	if err != nil && compat.AsError(err).Status == http.StatusBadRequest {
		s.err = compat.AsError(err)
		return nil
	}
	return err
}

func (b *primaryBatch) commit(ctx context.Context, addition []byte) error {
	ctx, cancel := context.WithTimeout(ctx, masterTimeout)
	defer cancel()
	committed, err := b.master.Submit(ctx, &state.PutMapping{Indices: []state.IndexID{b.index.ID()}, Mapping: addition, Dynamic: true})
	index := committed.Index(b.index.ID())
	switch {
	case err != nil && index != nil && index.MappingVersion > b.index.MappingVersion && compat.AsError(err).Status == http.StatusBadRequest:
		// Other fields came first. Under those the document may need less, or fail for good.
	case err != nil:
		return err
	case index == nil:
		return compat.IndexNotFound(b.index.Name)
	case index.MappingVersion == b.index.MappingVersion:
		return compat.IllegalArgument("the document's new fields %s cannot be added to the mapping", addition)
	}
	b.index = index
	return nil
}
