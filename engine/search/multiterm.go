package search

import (
	"iter"

	"github.com/taut-search/taut/engine/parallel"
	"github.com/taut-search/taut/engine/segment"
)

// TermPattern is a query for the documents that have any of a set of terms, with
// the score 1. Expanded scores such terms one by one.
type TermPattern interface {
	Query
	field() string
	accepts(term []byte) bool
	// terms yields once for each selected term, with the iterator on it.
	terms(it *segment.TermIterator, c *control) iter.Seq[*segment.TermIterator]
}

// FieldOf returns the field whose terms a pattern selects.
func FieldOf(q TermPattern) string { return q.field() }

// ordinalSelector is a TermPattern whose terms are neighbours.
type ordinalSelector interface {
	ordinals(it *segment.TermIterator) (first, end int)
}

// separateLists is how many terms' postings are read side by side, which lets
// a search stop early or skip. More are gathered into one set beforehand.
const separateLists = 16

// multiTermFilter matches the documents that have any selected term.
type multiTermFilter struct {
	field    string
	leaves   []selection
	estimate int
}

// selection is a leaf's selected terms, in the form that is cheapest to match.
type selection struct {
	lists      []segment.List
	first, end int // a range of the ordinals column
	gathered   []Bits
}

func (b *binder) bindTerms(q TermPattern, boost float32) plan {
	if b.recorded != nil {
		return nil // there are no statistics to record
	}
	if b.usesCache(eagerUses) && isCostly(q) {
		if p, ok := b.bindCached(q, boost, eagerUses); ok {
			return p
		}
	}
	f := &multiTermFilter{field: q.field(), leaves: make([]selection, len(b.reader.Leaves))}
	docs := make([]int, len(f.leaves))
	b.eachDictionary(q, func(leaf int, it *segment.TermIterator) {
		docs[leaf] = f.leaves[leaf].fill(b.reader.Leaves[leaf].Segment, q, it, b.control)
	})
	for _, n := range docs {
		f.estimate += n
	}
	if f.estimate == 0 {
		return nil
	}
	return constant(q, f, boost)
}

// eachDictionary visits the leaves that have the pattern's field: on all cores,
// if the pattern has much to read.
func (b *binder) eachDictionary(q TermPattern, visit func(leaf int, it *segment.TermIterator)) {
	const termsPerWorker = 1 << 16
	leaves, terms := b.reader.Leaves, 0
	switch q.(type) {
	case Automaton, Accepted, Fuzzy, TermFilter:
		for _, leaf := range leaves {
			if dictionary := leaf.Segment.Field(q.field()).Terms(); dictionary != nil {
				terms += dictionary.Len()
			}
		}
	}
	grain := max(1, len(leaves))
	if terms > termsPerWorker {
		grain = 1
	}
	parallel.For(len(leaves), grain, func(from, to int) {
		it := new(segment.TermIterator)
		for i := from; i < to; i++ {
			if dictionary := leaves[i].Segment.Field(q.field()).Terms(); dictionary != nil {
				visit(i, it.Reset(dictionary))
			}
		}
	})
}

// fill selects a segment's terms, and estimates how many documents match.
func (s *selection) fill(seg *segment.Segment, q TermPattern, it *segment.TermIterator, c *control) (docs int) {
	var postings *segment.Postings
	for range q.terms(it, c) {
		docs += it.DocFreq()
		s.lists = append(s.lists, it.List())
		if s.gathered == nil && len(s.lists) <= separateLists {
			continue
		}
		if neighbours, ok := q.(ordinalSelector); ok && seg.Field(q.field()).Ordinals() != nil {
			s.first, s.end = neighbours.ordinals(it)
			return max(docs, int(estimateMatches(seg.Field(q.field()).Ordinals(), int64(s.first), int64(s.end-1))))
		}
		if s.gathered == nil {
			s.gathered, postings = make([]Bits, seg.BlockCount()), new(segment.Postings)
		}
		s.gather(postings)
	}
	return min(docs, seg.DocCount())
}

func (s *selection) gather(postings *segment.Postings) {
	for i := range s.lists {
		postings.Reset(&s.lists[i])
		for block := range postings.BlockCount() {
			postings.Load(block)
			for _, doc := range postings.Docs() {
				s.gathered[doc>>blockShift].Set(doc)
			}
		}
	}
	s.lists = s.lists[:0]
}

func (f *multiTermFilter) cost() int { return f.estimate }

func (f *multiTermFilter) matcher(leaf *openLeaf) matcher {
	s := &f.leaves[leaf.index]
	switch {
	case s.gathered != nil:
		return gatheredMatcher(s.gathered)
	case s.first < s.end:
		return newColumnMatcher(leaf, leaf.Segment.Field(f.field).Ordinals(), int64(s.first), int64(s.end-1), nil)
	}
	matchers := make([]matcher, len(s.lists))
	for i := range s.lists {
		matchers[i] = new(newTermMatcher(leaf, &s.lists[i]))
	}
	return newUnion(matchers, 1)
}

type gatheredMatcher []Bits

func (m gatheredMatcher) add(block int, set *Bits)    { set.Or(&m[block]) }
func (m gatheredMatcher) narrow(block int, set *Bits) { set.And(&m[block]) }

func (m gatheredMatcher) next(block int) int {
	for ; block < len(m); block++ {
		if !m[block].Empty() {
			return block
		}
	}
	return noBlock
}
