package aggs

import (
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// Terms groups documents by value. Its Partial has the best Buckets, in Order, and OtherDocs.
type Terms struct {
	Source values.Source
	Totals *values.Source // nil unless each value stands for several
	Ranking
	// Accept, if not nil, chooses the keys that may have a bucket.
	Accept func(Key) bool
	// WithEmpty gives a bucket to values that no match has, too.
	WithEmpty bool
	// RareUpTo, if not 0, leaves the sub-aggregations of larger buckets empty.
	RareUpTo int64
	Children []Plan
}

func (t *Terms) bind(s scope) factory {
	v := s.bindSource(t.Source)
	keys := newValueKeys(v)
	shared := &termsShared{Terms: t, keys: keys}
	children := t.Children
	if t.ranksFirst(s, keys) {
		children, shared.winners = nil, s.layOut(t.Size, t.Children)
	}
	if t.WithEmpty && (v.ordinals == nil || s.reader.Restricted()) { // ordinals include the terms of hidden documents
		shared.everywhere = newKeyCounter(s, keys, s.prepare(search.All{}, false))
	}
	s, openCounts := s.countingBy(t.Totals)
	counts := s.layOut(keys.size(), children)
	return func() aggregator {
		a := &terms{termsShared: shared, grouper: counts.newGrouper(v, keys)}
		a.counts = openCounts()
		return a
	}
}

// ranksFirst reports whether to choose the buckets in one pass and run the sub-aggregations in
// a second, which Elasticsearch calls breadth_first. That pays if most buckets will be dropped,
// and each would hold more than a few numbers.
func (t *Terms) ranksFirst(s scope, keys keySpace) bool {
	const fewKeys = 1024
	isLarge := func(p Plan) bool { _, small := p.(*Metric); return !small }
	return s.owners == 1 && keys.size()/8 > max(t.Size, fewKeys) && slices.ContainsFunc(t.Children, isLarge) &&
		!slices.ContainsFunc(t.Order, func(c Criterion) bool { return c.By == ByMetric })
}

// newKeyCounter returns a function that counts the chosen live documents by key. Only its first
// call does the work.
func newKeyCounter(s scope, keys *valueKeys, docs docFilter) func() (*table, error) {
	s.owners, s.weights = 1, nil
	counts := s.layOut(keys.size(), nil)
	return sync.OnceValues(func() (*table, error) {
		g := counts.newGrouper(keys.values, keys)
		return &g.table, s.scan(docs, g.collect)
	})
}

// acceptor returns accept as a test of keys.
func (k *valueKeys) acceptor(accept func(Key) bool) func(key int64) bool {
	switch ordinals := k.values.ordinals; {
	case accept == nil:
		return nil
	case ordinals != nil:
		accepted := tabulate(ordinals, func(term []byte) bool { return accept(Key{Term: term}) })
		return func(key int64) bool { return accepted[key] }
	}
	keyOf := k.exporter()
	return func(key int64) bool { return accept(keyOf(key)) }
}

type termsShared struct {
	*Terms
	keys       *valueKeys
	winners    *layout                // of the sub-aggregations, if they wait for the ranking
	everywhere func() (*table, error) // the keys of all documents, if they are needed and not ordinals
}

type terms struct {
	*termsShared
	grouper
	recording recording // for the winners

	// Made for the first Partial, which only one worker is asked for.
	ranker *ranker
	accept func(key int64) bool
	keyOf  func(key int64) Key
}

func (t *terms) collect(b *docBatch) error {
	if t.winners != nil {
		if err := t.recording.add(t.run, b); err != nil {
			return err
		}
	}
	// Reading a term's frequency costs about as much as counting so many documents.
	const docsPerTerm = 16
	ordinals := t.source.ordinals
	if ordinals == nil || !b.wholeLeaf || !t.onlyCounts() || t.source.missing != nil ||
		ordinals.stored.LeafLen(b.leafIndex)*docsPerTerm > b.leaf.Segment.DocCount() {
		return t.grouper.collect(b)
	}
	if b.block > 0 {
		return nil // counted with the first
	}
	if err := t.MakeRoom(b.ownerCount, ordinals.stored.LeafLen(b.leafIndex)); err != nil {
		return err
	}
	for key, it := range ordinals.stored.LeafTerms(b.leafIndex) {
		id := t.Group(b.owner, key)
		t.Counts[id] += uint32(it.DocFreq())
	}
	return nil
}

func (t *terms) absorb(peer aggregator, owners []bucketID) error {
	if err := t.recording.absorb(t.run, peer.(*terms).recording); err != nil {
		return err
	}
	return t.buckets.absorb(peer, owners)
}

func (t *terms) partial(owner bucketID) (p Partial, err error) {
	if t.ranker == nil {
		t.ranker = t.newRanker(t.buckets, t.source.compare)
		t.accept, t.keyOf = t.termsShared.keys.acceptor(t.Accept), t.termsShared.keys.exporter()
	}
	for c := range t.bucketsOf(owner) {
		if t.accept == nil || t.accept(c.key) {
			t.ranker.consider(c)
		}
	}
	if t.WithEmpty && t.MinDocs == 0 && (!t.ranker.byCount || len(t.ranker.kept) < t.Size) {
		if err := t.considerEmpty(owner); err != nil {
			return p, err
		}
	}
	chosen, otherDocs, err := t.ranker.finish()
	holder := t.buckets
	if err == nil && t.winners != nil {
		holder, err = t.collectWinners(owner, chosen)
	}
	if err != nil {
		return p, err
	}
	for i := 0; t.RareUpTo > 0 && i < len(chosen); i++ {
		if chosen[i].docs > t.RareUpTo {
			chosen[i].id = noBucket
		}
	}
	p.OtherDocs = otherDocs
	p.Buckets, err = holder.export(chosen, t.keyOf)
	return p, err
}

func (t *terms) considerEmpty(owner bucketID) error {
	consider := func(key int64) {
		if t.find(owner, key) == noBucket && (t.accept == nil || t.accept(key)) {
			t.ranker.consider(candidate{key: key, id: noBucket})
		}
	}
	if ordinals := t.source.ordinals; t.everywhere == nil {
		for key := 0; key < ordinals.size() && (!t.ranker.byCount || !t.ranker.full); key++ {
			consider(int64(key))
		}
		return t.run.ctx.Err()
	}
	all, err := t.everywhere()
	if err != nil {
		return err
	}
	for c := range all.bucketsOf(0) {
		consider(c.key)
	}
	return t.run.ctx.Err()
}

// collectWinners runs the sub-aggregations of the chosen buckets, and renumbers those.
func (t *terms) collectWinners(owner bucketID, chosen []candidate) (*buckets, error) {
	var ranks []int32 // by bucket of the first pass, plus one
	if err := grow(t.run, &ranks, len(t.Counts)); err != nil {
		return nil, err
	}
	for i, c := range chosen {
		if c.id != noBucket {
			ranks[c.id] = int32(i) + 1
		}
	}
	winners, recording := t.winners.newBuckets(), t.recording
	if owner == noBucket {
		recording = nil
	}
	err := recording.replay(t.run, func(b *docBatch) error {
		list, err := t.source.read(b)
		if err != nil {
			return err
		}
		t.grouper.keys.convert(list.Values)
		kept := &b.space().spare
		kept.Reset()
		for at, key := range list.Values {
			if id := t.find(0, key); id != noBucket && ranks[id] > 0 {
				kept.Add(list.Owner(at), int64(ranks[id]-1))
			}
		}
		return winners.addKeys(b, kept)
	})
	for i := range chosen {
		chosen[i].id = winners.find(0, int64(i))
	}
	return winners, err
}
