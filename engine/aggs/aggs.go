// Package aggs computes one shard's aggregations from its columns, a block of
// documents at a time, and merges the results of shards.
//
// A Plan is bound to a reader once. Each worker of the search then gets its own tree of
// aggregators, so collecting needs no locks. One aggregator serves all the buckets of its
// parent, which are called its owners. It keeps their states in flat arrays, so a bucket costs
// no object.
//
// When the search has ended, one tree absorbs the others, and is then asked for Partials. All
// of that happens on one goroutine. An aggregator that must see every document before it can
// put any in a bucket does that work when it is first asked.
//
// Every value comes through a values.Source.
package aggs

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/engine/group"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/values"
)

// Plan describes an aggregation and those below it.
type Plan interface {
	bind(s scope) factory
}

// factory returns a new aggregator, for one worker.
type factory func() aggregator

// aggregator is one aggregation within one worker's tree. Its methods are called in order:
// collect for any number of batches, absorb for each other worker, and then partial.
type aggregator interface {
	collect(b *docBatch) error
	// absorb adds what the same aggregator of another worker has collected. Its owner i is owners[i] here.
	absorb(peer aggregator, owners []bucketID) error
	// partial returns the result within one owner, which may be noBucket.
	partial(owner bucketID) (Partial, error)
}

// bucketID numbers the buckets of one aggregator, across all its owners.
type bucketID = group.ID

const (
	noBucket  = group.None
	unbounded = 1 << 30
)

// scope is what an aggregation inherits from its position in the tree.
type scope struct {
	*Run
	owners   int     // how many buckets the parent can have, or unbounded
	nested   bool    // the documents may be nested ones, which score as their roots do
	unscored bool    // the query did not choose the documents, so they all score 1
	weights  columns // nil if every document counts once
}

func (s scope) bindAll(plans []Plan, owners int) []factory {
	s.owners = owners
	factories := make([]factory, len(plans))
	for i, plan := range plans {
		factories[i] = plan.bind(s)
	}
	return factories
}

// Options say what a Run may take and assume.
type Options struct {
	// Memory pays for the Run, and then for its Partials.
	Memory *memory.Account
	// Search is the request whose matches are collected.
	Search *search.Request
	// Weights names a column that says how many documents each one counts as.
	Weights string
}

// Run is the aggregations of one search on one shard. Binding and Finish run on one goroutine.
// In between, workers only reserve memory through it, which is atomic, and read what binding
// left. It counts all that it has reserved, so that Finish can give that back.
type Run struct {
	ctx     context.Context
	options Options
	reader  *search.Reader
	top     *pass
	scoring func() *search.Prepared // the search's query, for its scores
	queries []*search.Prepared      // all that were prepared, for their errors
	failure error                   // of binding
	bytes   atomic.Int64
}

// NewRun prepares plans for a search of a reader. The caller must call Finish.
func NewRun(ctx context.Context, reader *search.Reader, plans []Plan, options Options) *Run {
	r := &Run{ctx: ctx, options: options, reader: reader}
	top := scope{Run: r}
	if weights := columnsOf(reader, values.Column(options.Weights, values.Integers)); weights.any() {
		top.weights = weights
	}
	r.scoring = sync.OnceValue(func() *search.Prepared { return r.prepare(options.Search.Query, true) })
	r.top = r.newPass(top.bindAll(plans, 1), options.Search)
	return r
}

// NewCollector is for search.Request.
func (r *Run) NewCollector() search.Collector { return r.top.newCollector() }

// Finish takes the error of the search, and returns a Partial for each plan.
// Of the Run's memory, only theirs stays on the Account.
func (r *Run) Finish(err error) (partials []Partial, _ error) {
	if err == nil {
		partials, err = r.top.finish()
	}
	for _, q := range r.queries {
		if err == nil {
			err = q.Err()
		}
	}
	r.release(r.bytes.Load())
	if err != nil {
		return nil, err
	}
	return partials, r.options.Memory.Reserve(SizeOf(partials))
}

// prepare binds a query. Each worker needs a Fork of it.
func (r *Run) prepare(q search.Query, scoring bool) *search.Prepared {
	request := *r.options.Search
	request.Query = q
	r.queries = append(r.queries, search.Prepare(r.ctx, r.reader, &request, scoring))
	return r.queries[len(r.queries)-1]
}

// pass is one run of a query, with a tree of aggregators for each worker. The search is one
// pass, and each Global aggregation adds another.
type pass struct {
	run        *Run
	factories  []factory
	matchesAll bool
	workers    []*worker
}

func (r *Run) newPass(factories []factory, of *search.Request) *pass {
	_, all := of.Query.(search.All)
	return &pass{run: r, factories: factories, matchesAll: all && of.TerminateAfter == 0}
}

func (p *pass) newCollector() search.Collector {
	w := &worker{pass: p, roots: newAggregators(p.factories), docBatch: getBatch()}
	p.workers = append(p.workers, w)
	return w
}

func (p *pass) finish() ([]Partial, error) {
	if p.run.failure != nil {
		return nil, p.run.failure
	}
	if len(p.workers) == 0 {
		p.newCollector()
	}
	for _, w := range p.workers {
		w.docBatch.release()
	}
	roots := p.workers[0].roots
	for _, w := range p.workers[1:] {
		if err := absorbAll(roots, w.roots, []bucketID{0}); err != nil {
			return nil, err
		}
	}
	return p.run.partials(roots, 0)
}

type worker struct {
	*pass
	roots    []aggregator
	docBatch *docBatch
}

func (w *worker) Collect(leaf *search.Leaf, block int, matches *search.Bits) error {
	if w.run.failure != nil {
		return w.run.failure
	}
	b := w.docBatch
	if b.leaf != leaf {
		b.leaf, b.leafIndex = leaf, w.run.reader.LeafOf(leaf.Base)
		b.wholeLeaf = w.matchesAll && leaf.Deletes == nil && leaf.Segment.Field(segment.ChildField) == nil
	}
	b.block, b.ownerCount = block, 1
	b.setBits(matches, matches.Count(), 0)
	return collectAll(w.roots, b)
}

func newAggregators(factories []factory) []aggregator {
	all := make([]aggregator, len(factories))
	for i, create := range factories {
		all[i] = create()
	}
	return all
}

func collectAll(all []aggregator, b *docBatch) error {
	for _, a := range all {
		if err := a.collect(b); err != nil {
			return err
		}
	}
	return nil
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
