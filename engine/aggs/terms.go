package aggs

import (
	"iter"

	"github.com/taut-search/taut/engine/document"
)

// Terms groups documents by value. Its Partial has the best buckets, in Order.
type Terms struct {
	Field    string
	Numbers  bool // the field has numbers, not terms
	Encoding document.Encoding
	Missing  *Key // of documents without a value
	// Accept, if not nil, chooses the keys that may have a bucket.
	Accept func(Key) bool
	Order  Order
	Size   int
	// MinDocs leaves out smaller buckets. With WithEmpty, values that no match
	// has get a bucket too.
	MinDocs   int64
	WithEmpty bool
	Children  []Plan
}

// valueKeys is a keySpace with a key for each distinct value.
type valueKeys interface {
	keySpace
	// all yields every key of the reader.
	all() iter.Seq[int64]
	// rank orders keys as their values are ordered.
	rank(key int64) int64
	// exporter returns a function, for one goroutine, that tells a key's value.
	exporter() func(key int64) Key
	// filter returns accept as a test of keys.
	filter(accept func(Key) bool) func(key int64) bool
}

func (t *Terms) bind(r *Run, owners int) func() aggregator {
	var (
		columns    = newSource(r.reader, t.Field, !t.Numbers)
		keys       valueKeys
		missingKey *int64
	)
	if t.Numbers {
		keys, missingKey = newNumberKeys(r.reader, columns, t)
	} else {
		keys, missingKey = newOrdinalKeys(r.reader, t)
	}
	shared := r.newGrouping(columns, keys, missingKey, t.Children, owners)
	return func() aggregator { return &terms{plan: t, grouper: shared.newGrouper(), distinct: keys} }
}

type terms struct {
	plan *Terms
	*grouper
	distinct valueKeys

	// Made for the first Partial, which only one worker is asked for.
	accept func(key int64) bool
	keyOf  func(key int64) Key
}

func (t *terms) collect(b *batch) error {
	// Reading a term's frequency costs about as much as counting so many documents.
	const docsPerTerm = 16
	ordinals, ok := t.distinct.(*ordinalKeys)
	if !ok || !b.wholeLeaf || len(t.children) > 0 || t.missingKey != nil ||
		ordinals.leafSize(b.leafIndex)*docsPerTerm > b.leaf.Segment.DocCount() {
		return t.grouper.collect(b)
	}
	if b.block > 0 {
		return nil // counted with the first
	}
	if err := t.table.makeRoom(b.ownerCount, ordinals.leafSize(b.leafIndex)); err != nil {
		return err
	}
	for key, it := range ordinals.leafTerms(b.leafIndex) {
		id := t.table.bucket(b.owner, key)
		t.table.docs[id] += uint32(it.DocFreq())
	}
	return nil
}

func (t *terms) absorb(twin aggregator, owners []bucketID) error {
	return t.absorbTwin(twin.(*terms).grouper, owners)
}

func (t *terms) partial(owner bucketID) (p Partial, err error) {
	if t.keyOf == nil {
		if t.keyOf = t.distinct.exporter(); t.plan.Accept != nil {
			t.accept = t.distinct.filter(t.plan.Accept)
		}
	}
	best := shortlist{size: t.plan.Size, compare: t.plan.Order.comparer(t.distinct.rank, t.statistic)}
	// Most of many buckets fall to their count alone.
	byCount := t.plan.Order.LargestFirst()
	for c := range t.table.bucketsOf(owner) {
		if t.accept != nil && !t.accept(c.key) {
			continue
		}
		if p.OtherDocs += c.docs; c.docs >= t.plan.MinDocs && (!byCount || !best.full || c.docs >= best.worst.docs) {
			best.offer(c)
		}
	}
	if t.plan.WithEmpty && t.plan.MinDocs == 0 && (!byCount || len(best.kept) < best.size) {
		for key := range t.distinct.all() {
			if !t.table.has(owner, key) && (t.accept == nil || t.accept(key)) {
				best.offer(candidate{key: key, id: noBucket})
			}
		}
	}
	chosen := best.sorted()
	for _, c := range chosen {
		p.OtherDocs -= c.docs
	}
	p.Buckets, err = t.export(chosen, t.keyOf)
	return p, err
}

func (t *terms) statistic(id bucketID, by *Criterion) float64 {
	stats := t.children[by.Child].(*metric).stats(id)
	return stats.Value(by.Statistic)
}
