package aggs

import (
	"math/bits"
	"slices"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/values"
)

// docSet is a set of a leaf's documents, a bit for each.
type docSet []uint64

// docSets returns the live matches of a query in each leaf.
func (s scope) docSets(q search.Query) []docSet {
	sets := make([]docSet, len(s.reader.Leaves))
	if !s.reserveAtBind(s.reader.DocCount() / 8) {
		return sets
	}
	const words = len(search.Bits{})
	for i, leaf := range s.reader.Leaves {
		sets[i] = make(docSet, leaf.Segment.BlockCount()*words)
	}
	s.failure = s.scan(s.prepare(q, false), func(b *docBatch) error {
		copy(sets[b.leafIndex][b.block*words:], b.bits[:])
		return nil
	})
	return sets
}

func (s docSet) has(doc uint32) bool { return int(doc>>6) < len(s) && s[doc>>6]>>(doc&63)&1 != 0 }

// next returns the first member from doc on and before end, or else end.
func (s docSet) next(doc, end uint32) uint32 {
	for ; doc < end; doc = doc | 63 + 1 {
		if word := s[doc>>6] >> (doc & 63); word != 0 {
			return min(doc+uint32(bits.TrailingZeros64(word)), end)
		}
	}
	return end
}

// afterPrevious returns the document that follows the last member before doc, or 0.
func (s docSet) afterPrevious(doc uint32) uint32 {
	for ; doc > 0; doc = (doc - 1) &^ 63 {
		if word := s[(doc-1)>>6] << (63 - (doc-1)&63); word != 0 {
			return doc - uint32(bits.LeadingZeros64(word))
		}
	}
	return 0
}

// descendants chooses the documents of a level that are, or lie in, chosen roots.
type descendants struct {
	reader        *search.Reader
	level         docFilter
	roots, chosen []docSet
}

func (s scope) descendants(roots, level search.Query) docFilter {
	return &descendants{reader: s.reader, level: s.prepare(level, false), roots: s.docSets(search.Roots()), chosen: s.docSets(roots)}
}

func (d *descendants) Narrow(leaf *search.Leaf, block int, set *search.Bits) {
	d.level.Narrow(leaf, block, set)
	i, end := d.reader.LeafOf(leaf.Base), uint32(leaf.Segment.DocCount())
	set.Retain(uint32(block*segment.BlockDocs), func(doc uint32) bool { return d.chosen[i].has(d.roots[i].next(doc, end)) })
}

// Nested has one bucket, of the documents of To that are nested in those
// collected. From matches all documents of the level that is collected.
type Nested struct {
	From, To search.Query
	Children []Plan
}

func (n *Nested) bind(s scope) factory {
	s.nested = true
	parents, children, shared := s.docSets(n.From), s.docSets(n.To), s.layOut(1, n.Children)
	return func() aggregator {
		g := shared.newBuckets()
		return &single{g, func(b *docBatch) error { return collectNested(b, parents[b.leafIndex], children[b.leafIndex], g) }}
	}
}

// collectNested hands on a batch for each block, as children may start in an
// earlier one than their parent's.
func collectNested(b *docBatch, parents, children docSet, g *buckets) error {
	found, next := &b.space().layer, &b.space().next
	found.reset()
	next.follow(b, b.ownerCount)
	flush := func() error {
		defer found.reset()
		next.setRows(found.rows, found.owners)
		return g.addRows(next, found.rows, found.owners, found.keys)
	}
	for i, row := range b.listRows() {
		parent := b.doc(row)
		for doc := children.next(parents.afterPrevious(parent), parent); doc < parent; doc = children.next(doc+1, parent) {
			if block := int(doc / segment.BlockDocs); block != next.block {
				if err := flush(); err != nil {
					return err
				}
				next.block = block
			}
			found.push(uint16(doc%segment.BlockDocs), b.ownerOf(i), 0)
		}
	}
	return flush()
}

// deferredBucket is an aggregator with one bucket, whose documents can be found only when all
// others have been collected.
type deferredBucket struct {
	*buckets
	collected ownedIDs
	gather    func(b *docBatch, into *ownedIDs) error
	deliver   func(collected ownedIDs, to *buckets) error // nil once that is done
}

func (g *deferredBucket) collect(b *docBatch) error { return g.gather(b, &g.collected) }

func (g *deferredBucket) absorb(peer aggregator, owners []bucketID) error {
	return g.collected.absorb(g.run, peer.(*deferredBucket).collected, owners)
}

func (g *deferredBucket) partial(owner bucketID) (Partial, error) {
	if deliver := g.deliver; deliver != nil {
		g.deliver = nil
		g.collected.sortAndCompact()
		if err := deliver(g.collected, g.buckets); err != nil {
			return Partial{}, err
		}
	}
	return g.exportFirst(owner, 1)
}

// ReverseNested has one bucket, of the documents of To that the collected ones are nested in.
type ReverseNested struct {
	To       search.Query
	Children []Plan
}

func (e *ReverseNested) bind(s scope) factory {
	parents, shared := s.docSets(e.To), s.layOut(1, e.Children)
	gather := func(b *docBatch, into *ownedIDs) error {
		end := uint32(b.leaf.Segment.DocCount())
		for i, row := range b.listRows() {
			if parent := parents[b.leafIndex].next(b.doc(row), end); parent < end {
				if err := into.add(s.Run, newOwnedID(b.leaf.Base+parent, b.ownerOf(i))); err != nil {
					return err
				}
			}
		}
		return nil
	}
	deliver := func(docs ownedIDs, to *buckets) error { return docs.replay(s.Run, to.addAll) }
	return func() aggregator {
		return &deferredBucket{buckets: shared.newBuckets(), gather: gather, deliver: deliver}
	}
}

// Joined has one bucket, of the documents of To that share a term of a field
// with a collected document of From.
type Joined struct {
	Field    string
	From, To search.Query
	Children []Plan
}

func (j *Joined) bind(s scope) factory {
	s.unscored = true
	shared, source := s.layOut(1, j.Children), s.bindSource(values.Column(j.Field, values.Terms))
	from, to := s.docSets(j.From), s.prepare(j.To, false)
	return func() aggregator {
		ids := source.open()
		return &deferredBucket{
			buckets: shared.newBuckets(),
			gather:  func(b *docBatch, into *ownedIDs) error { return noteIDs(b, ids, from[b.leafIndex], into) },
			deliver: func(wanted ownedIDs, g *buckets) error {
				var docs ownedIDs
				if err := s.scan(to, func(b *docBatch) error { return relativesOf(b, ids, wanted, &docs) }); err != nil {
					return err
				}
				docs.sortAndCompact()
				return docs.replay(s.Run, g.addAll)
			},
		}
	}
}

// noteIDs records which owners want the id of each of a batch's documents that is in a set.
func noteIDs(b *docBatch, ids *sourceReader, from docSet, into *ownedIDs) error {
	list, err := ids.read(b)
	for at := 0; at < len(list.Values) && err == nil; at++ {
		if i := list.Owner(at); from.has(b.doc(b.listRows()[i])) {
			err = into.add(ids.scope.Run, newOwnedID(uint32(list.Values[at]), b.ownerOf(i)))
		}
	}
	return err
}

// relativesOf adds each of a batch's documents to every owner that wants its id.
func relativesOf(b *docBatch, ids *sourceReader, wanted ownedIDs, docs *ownedIDs) error {
	list, err := ids.read(b)
	for at, id := range list.Values {
		doc := b.leaf.Base + b.doc(b.listRows()[list.Owner(at)])
		i, _ := slices.BinarySearch(wanted, newOwnedID(uint32(id), 0))
		for ; i < len(wanted) && wanted[i].number() == uint32(id) && err == nil; i++ {
			err = push(ids.scope.Run, (*[]ownedID)(docs), newOwnedID(doc, wanted[i].owner()))
		}
	}
	return err
}
