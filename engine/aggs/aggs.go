// Package aggs computes one shard's aggregations from its columns, a block of
// documents at a time, and merges the results of shards.
//
// A Plan is bound to a reader once. Each worker of the search then gets its own
// tree of aggregators. An aggregator serves all the buckets of its parent, its
// owners, from flat arrays, so a bucket costs no object. At the end one tree
// absorbs the others and turns into Partials.
package aggs

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/taut-search/taut/engine/search"
)

// Plan describes an aggregation and those below it.
type Plan interface {
	// bind returns the maker of aggregators for a reader. Owners is how many
	// buckets the parent can have, or unbounded.
	bind(r *Run, owners int) func() aggregator
}

type aggregator interface {
	collect(b *batch) error
	// absorb adds what another worker's twin collected. Its owner i is owners[i] here.
	absorb(twin aggregator, owners []bucketID) error
	// partial returns the result within one owner, which may be noBucket.
	partial(owner bucketID) (Partial, error)
}

// bucketID numbers the buckets of one aggregator, across all its owners.
type bucketID = int32

const (
	noBucket  bucketID = -1
	unbounded          = 1 << 30
)

// Options bound a Run, and say what it may assume.
type Options struct {
	MaxBytes int64
	// MatchesAll promises that every live document will be collected.
	MatchesAll bool
}

// MemoryError reports a Run that would pass Options.MaxBytes.
type MemoryError struct{ Wanted, Limit int64 }

func (e *MemoryError) Error() string {
	return fmt.Sprintf("aggregations need %d bytes, and may have %d", e.Wanted, e.Limit)
}

// Run is the aggregations of one search on one shard.
type Run struct {
	options Options
	reader  *search.Reader
	makers  []func() aggregator
	workers []*worker
	bytes   atomic.Int64
}

// NewRun prepares plans for a search of a reader.
func NewRun(reader *search.Reader, plans []Plan, options Options) *Run {
	r := &Run{options: options, reader: reader}
	r.makers = r.bindAll(plans, 1)
	return r
}

func (r *Run) bindAll(plans []Plan, owners int) []func() aggregator {
	makers := make([]func() aggregator, len(plans))
	for i, plan := range plans {
		makers[i] = plan.bind(r, owners)
	}
	return makers
}

func makeAll(makers []func() aggregator) []aggregator {
	all := make([]aggregator, len(makers))
	for i, create := range makers {
		all[i] = create()
	}
	return all
}

// NewCollector is for search.Request.
func (r *Run) NewCollector() search.Collector {
	w := &worker{run: r, roots: makeAll(r.makers), batch: batches.Get().(*batch)}
	r.workers = append(r.workers, w)
	return w
}

// Finish returns a Partial for each plan, once the search has ended.
func (r *Run) Finish() ([]Partial, error) {
	if len(r.workers) == 0 {
		r.NewCollector()
	}
	for _, w := range r.workers {
		w.batch.recycle()
	}
	roots := r.workers[0].roots
	for _, w := range r.workers[1:] {
		if err := absorbAll(roots, w.roots, []bucketID{0}); err != nil {
			return nil, err
		}
	}
	return r.partials(roots, 0)
}

func absorbAll(into, twins []aggregator, owners []bucketID) error {
	for i, a := range into {
		if err := a.absorb(twins[i], owners); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) partials(of []aggregator, owner bucketID) (partials []Partial, err error) {
	if err := grow(r, &partials, len(of)); err != nil {
		return nil, err
	}
	for i, a := range of {
		if partials[i], err = a.partial(owner); err != nil {
			return nil, err
		}
	}
	return partials, nil
}

// reserve accounts for memory that is about to be taken.
func (r *Run) reserve(bytes int) error {
	if total := r.bytes.Add(int64(bytes)); total > r.options.MaxBytes {
		return &MemoryError{total, r.options.MaxBytes}
	}
	return nil
}

// grow extends a slice with zeros to at least n elements, within the Run's memory.
func grow[T any](r *Run, s *[]T, n int) error {
	if n > cap(*s) {
		size := max(n, 2*cap(*s))
		if err := r.reserve((size - cap(*s)) * int(unsafe.Sizeof(*new(T)))); err != nil {
			return err
		}
		*s = append(make([]T, 0, size), *s...)
	}
	*s = (*s)[:max(n, len(*s))]
	return nil
}

type worker struct {
	run   *Run
	roots []aggregator
	batch *batch
}

func (w *worker) Collect(leaf *search.Leaf, block int, matches *search.Bits) error {
	b := w.batch
	if b.leaf != leaf {
		b.leaf, b.leafIndex = leaf, w.run.reader.LeafOf(leaf.Base)
	}
	b.block, b.ownerCount = block, 1
	b.setBits(matches, matches.Count(), 0)
	b.wholeLeaf = w.run.options.MatchesAll && leaf.Deletes == nil
	return collectAll(w.roots, b)
}

func collectAll(all []aggregator, b *batch) error {
	for _, a := range all {
		if err := a.collect(b); err != nil {
			return err
		}
	}
	return nil
}
