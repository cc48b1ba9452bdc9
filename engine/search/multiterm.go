package search

import (
	"iter"
	"sync"

	"github.com/taut-search/taut/engine/segment"
)

// termSelector picks terms out of a dictionary.
type termSelector interface {
	// terms yields once for each selected term, with the iterator on it.
	terms(it *segment.TermIterator) iter.Seq[*segment.TermIterator]
}

// ordinalSelector is a termSelector whose terms are neighbours.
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
	gathered   func() []Bits
}

func (b *binder) bindTerms(field string, selector termSelector, boost float32) plan {
	f := &multiTermFilter{field: field, leaves: make([]selection, len(b.reader.Leaves))}
	for i, leaf := range b.reader.Leaves {
		if leaf.Segment.Field(field).Terms() != nil {
			f.estimate += b.selectTerms(&f.leaves[i], leaf.Segment, field, selector)
		}
	}
	if f.estimate == 0 {
		return nil
	}
	return constant(f, boost)
}

// selectTerms fills s and estimates how many documents match.
func (b *binder) selectTerms(s *selection, seg *segment.Segment, name string, selector termSelector) (docs int) {
	field := seg.Field(name)
	for it := range selector.terms(b.terms.Reset(field.Terms())) {
		docs += it.DocFreq()
		if s.lists = append(s.lists, it.List()); len(s.lists) > separateLists {
			break
		}
	}
	if len(s.lists) <= separateLists {
		return docs
	}
	s.lists = nil
	if neighbours, ok := selector.(ordinalSelector); ok && field.Ordinals() != nil {
		s.first, s.end = neighbours.ordinals(b.terms)
		return max(docs, int(estimateMatches(field.Ordinals(), int64(s.first), int64(s.end-1))))
	}
	control := b.control
	s.gathered = sync.OnceValue(func() []Bits { return gather(seg, field.Terms(), selector, control) })
	return max(docs, seg.DocCount()/separateLists) // a guess: the rest is yet unread
}

func gather(seg *segment.Segment, terms *segment.Terms, selector termSelector, control *control) []Bits {
	const termsPerCheck = 1024
	blocks := make([]Bits, seg.BlockCount())
	var postings segment.Postings
	seen := 0
	for it := range selector.terms(terms.Iterator()) {
		if seen++; seen%termsPerCheck == 0 && control.stopped() {
			break
		}
		list := it.List()
		postings.Reset(&list)
		for i := range postings.BlockCount() {
			postings.Load(i)
			for _, doc := range postings.Docs() {
				blocks[doc>>blockShift].Set(doc)
			}
		}
	}
	return blocks
}

func (f *multiTermFilter) cost() int { return f.estimate }

func (f *multiTermFilter) matcher(leaf *openLeaf) matcher {
	s := &f.leaves[leaf.index]
	switch {
	case s.gathered != nil:
		return gatheredMatcher(s.gathered())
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
