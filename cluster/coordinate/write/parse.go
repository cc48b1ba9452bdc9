package write

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"runtime"
	"slices"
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
		parsedUnder := b.index
		current := parsedUnder.Mapping.Compiled()
		parallel.For(len(b.steps), grain, func(lo, hi int) {
			timed := b.primary.SlowLog().TimesDocuments()
			for i := lo; i < hi; i++ {
				if timed {
					b.timeStep(&b.steps[i], current)
				} else {
					b.parseStep(&b.steps[i], current, discovering)
				}
			}
		})
		var extending []*preparedOp
		for i := range b.steps {
			if b.steps[i].addition != nil {
				extending = append(extending, &b.steps[i])
			}
		}
		if err := b.extendForAll(ctx, extending, parsedUnder); err != nil {
			return err
		}
		if b.index == parsedUnder {
			return nil
		}
		b.withoutSlot(func() { coordinate.AwaitAllNodes(ctx, b.master) })
	}
}

func (b *primaryBatch) timeStep(s *preparedOp, m *mapping.Mapping) {
	start := time.Now()
	b.parseStep(s, m, discovering)
	s.parsing += time.Since(start)
}

// analysis says whether a document's new fields are only found, or also tried.
type analysis bool

const discovering, trying analysis = false, true

func (b *primaryBatch) parseStep(s *preparedOp, m *mapping.Mapping, how analysis) {
	if s.writes() && !s.write.Delete {
		var err error
		if s.addition, err = b.analyseStep(s, m, how); err != nil {
			s.err, s.addition = compat.AsError(err), nil
		}
	}
}

func (b *primaryBatch) analyseStep(s *preparedOp, m *mapping.Mapping, how analysis) (addition []byte, err error) {
	w := &s.write
	in := mapping.Document{
		ID: w.ID, Routing: w.Routing, Source: w.Source, Templates: s.op.Templates,
		CheckQuery: b.service.checkQuery,
		Compute:    perdoc.Compute, Account: &b.account,
	}
	err = guardItem(b.service.log, func() (err error) {
		if how == trying {
			addition, err = m.Index(&in, w.Doc)
		} else {
			addition, err = m.Discover(&in, w.Doc)
		}
		return err
	})
	return addition, err
}

// guardItem runs one item's work, so that a panic in it fails that item alone.
func guardItem(log *slog.Logger, work func() error) error {
	err := fault.Guard(work)
	if p, panicked := errors.AsType[*fault.Panic](err); panicked {
		log.Error("an item of a write panicked", "panic", p.Cause, "stack", p.Stack)
	}
	return err
}

// extendForAll commits the fields that some documents have brought, with the same result as if each went in turn.
// A change of the mapping costs as much as the whole mapping, so it tries all at once, and else each half.
func (b *primaryBatch) extendForAll(ctx context.Context, steps []*preparedOp, discoveredUnder *state.Index) error {
	current := b.index.Mapping.Compiled()
	if b.index != discoveredUnder {
		for _, s := range steps {
			b.parseStep(s, current, discovering)
		}
		steps = slices.DeleteFunc(steps, func(s *preparedOp) bool { return s.addition == nil })
		discoveredUnder = b.index
	}
	switch len(steps) {
	case 0:
		return nil
	case 1:
		return b.extendFor(ctx, steps[0])
	}
	if combined, extended := b.combine(steps, current); extended != nil {
		var err error
		b.withoutSlot(func() { err = b.commit(ctx, combined) })
		runtime.KeepAlive(extended) // a master on this node can then use it, and need not merge again
		if err == nil || compat.AsError(err).Status != http.StatusBadRequest {
			return err
		}
	}
	if err := b.extendForAll(ctx, steps[:len(steps)/2], discoveredUnder); err != nil {
		return err
	}
	return b.extendForAll(ctx, steps[len(steps)/2:], discoveredUnder)
}

// combine returns one addition for all the steps, and the mapping with it. That is nil unless every document fits it.
func (b *primaryBatch) combine(steps []*preparedOp, current *mapping.Mapping) (combined []byte, extended *mapping.Mapping) {
	additions := make([][]byte, len(steps))
	for i, s := range steps {
		additions[i] = s.addition
	}
	combined, extended = current.Combine(additions)
	if extended == nil {
		return nil, nil
	}
	for _, s := range steps {
		if more, err := b.analyseStep(s, extended, discovering); more != nil || err != nil {
			return nil, nil
		}
	}
	return combined, extended
}

// extendFor commits the fields of one document, or refuses the document.
func (b *primaryBatch) extendFor(ctx context.Context, s *preparedOp) error {
	b.parseStep(s, b.index.Mapping.Compiled(), trying)
	if s.addition == nil {
		return nil
	}
	// Index has tried the addition, which keeps a flood of refused documents away from the master.
	var err error
	b.withoutSlot(func() { err = b.commit(ctx, s.addition) })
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
