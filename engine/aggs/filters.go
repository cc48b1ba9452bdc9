package aggs

import (
	"math"
	"slices"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// Filters has a bucket for the matches of each query, whose Key is its index.
// Its Partial has all of those Buckets, in order.
type Filters struct {
	Queries []search.Query
	// Other adds a last bucket, for the documents that match none.
	Other bool
	// Pairs adds a bucket for the matches of each two queries i < j, with the key
	// (i+1)*len(Queries)+j. Empty buckets are then left out.
	Pairs    bool
	Children []Plan
}

func (f *Filters) keys() int {
	switch n := len(f.Queries); {
	case f.Pairs:
		return n * (n + 1)
	case f.Other:
		return n + 1
	default:
		return n
	}
}

func (f *Filters) bind(s scope) factory {
	shared, queries := s.layOut(f.keys(), f.Children), make([]*search.Prepared, len(f.Queries))
	for i, q := range f.Queries {
		queries[i] = s.prepare(q, false)
	}
	return func() aggregator {
		a := &filters{Filters: f, buckets: shared.newBuckets(), queries: make([]*search.Prepared, len(queries))}
		for i, q := range queries {
			a.queries[i] = q.Fork()
		}
		return a
	}
}

type filters struct {
	*Filters
	*buckets
	queries   []*search.Prepared
	all, rest search.Bits
	matched   []matchedSet // of the batch, for Pairs
}

type matchedSet struct {
	query int
	set   search.Bits
}

func (f *filters) collect(b *docBatch) error {
	b.copyTo(&f.all)
	f.rest, f.matched = f.all, f.matched[:0]
	set := &b.space().bits
	for i, q := range f.queries {
		*set = f.all
		q.Narrow(b.leaf, b.block, set)
		if set.Empty() {
			continue
		}
		f.rest.AndNot(set)
		if f.Pairs {
			f.matched = append(f.matched, matchedSet{i, *set})
		}
		if err := f.addSet(b, int64(i), set); err != nil {
			return err
		}
	}
	if f.Other {
		return f.addSet(b, int64(len(f.queries)), &f.rest)
	}
	return f.collectPairs(b, set)
}

func (f *filters) collectPairs(b *docBatch, set *search.Bits) error {
	for i := range f.matched {
		for j := i + 1; j < len(f.matched); j++ {
			first, second := &f.matched[i], &f.matched[j]
			*set = first.set
			set.And(&second.set)
			if err := f.addSet(b, int64((first.query+1)*len(f.queries)+second.query), set); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *filters) partial(owner bucketID) (p Partial, err error) {
	if !f.Pairs {
		return f.exportFirst(owner, f.keys())
	}
	p.Buckets, err = f.export(slices.Collect(f.bucketsOf(owner)), numberKey)
	return p, err
}

// single is an aggregator with one bucket for each owner.
type single struct {
	*buckets
	collector func(b *docBatch) error
}

func (s *single) collect(b *docBatch) error               { return s.collector(b) }
func (s *single) partial(owner bucketID) (Partial, error) { return s.exportFirst(owner, 1) }

// narrowing returns the maker of a single that takes the rows that a function leaves in a set.
func (s scope) narrowing(children []Plan, open func() func(b *docBatch, set *search.Bits) error) factory {
	shared := s.layOut(1, children)
	return func() aggregator {
		g, narrow := shared.newBuckets(), open()
		return &single{g, func(b *docBatch) error {
			set := &b.space().bits
			b.copyTo(set)
			if err := narrow(b, set); err != nil {
				return err
			}
			return g.addSet(b, 0, set)
		}}
	}
}

// MissingValue has one bucket, of the documents without a value.
type MissingValue struct {
	Source   values.Source
	Children []Plan
}

func (a *MissingValue) bind(s scope) factory {
	v := s.bindForCounting(a.Source)
	return s.narrowing(a.Children, func() func(*docBatch, *search.Bits) error {
		source := v.open()
		return func(b *docBatch, set *search.Bits) error {
			var present search.Bits
			if block, ok := v.storedBlock(b); !ok {
				list, err := source.read(b)
				if err != nil {
					return err
				}
				for i := range list.Values {
					present.Set(uint32(b.listRows()[list.Owner(i)]))
				}
			} else if block.Count > 0 {
				block.MatchRange(&present, math.MinInt64, math.MaxInt64)
			}
			set.AndNot(&present)
			return nil
		}
	})
}

// Global has one bucket, of the matches of its own query in place of the
// search's. It cannot have a parent.
type Global struct {
	Query    search.Query
	Children []Plan
}

func (g *Global) bind(s scope) factory {
	s.unscored = true
	shared, request := s.layOut(1, g.Children), &search.Request{Query: g.Query, Deadline: s.options.Search.Deadline}
	own := s.newPass([]factory{func() aggregator {
		all := shared.newBuckets()
		return &single{all, all.addAll}
	}}, request)
	request.NewCollector = own.newCollector
	return func() aggregator { return &global{own, request} }
}

type global struct {
	*pass
	request *search.Request
}

func (*global) collect(*docBatch) error             { return nil }
func (*global) absorb(aggregator, []bucketID) error { return nil }

func (g *global) partial(bucketID) (Partial, error) {
	if _, err := search.Search(g.run.ctx, g.run.reader, g.request); err != nil {
		return Partial{}, err
	}
	partials, err := g.finish()
	if err != nil {
		return Partial{}, err
	}
	return partials[0], nil
}
