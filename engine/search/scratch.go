package search

import (
	"sync"

	"github.com/taut-search/taut/engine/segment"
)

// scratch is one worker's reusable memory. It comes from a pool, and all that was opened with
// it is valid only until it is opened on the next leaf.
type scratch struct {
	terms    segment.TermIterator
	postings []*segment.Postings
	lent     int // the postings in use for the current leaf
	frames   stack[frame]
	byRow    stack[totals] // all zero between uses
	phrases  phraseMemory
}

// frame is the working memory of one call into a compound scorer.
type frame struct {
	scoredDocs
	totals
}

type totals struct {
	sums   [blockDocs]float64 // Lucene adds clause scores in double precision
	counts [blockDocs]uint16
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func getScratch() *scratch { return scratches.Get().(*scratch) }

// release returns the memory to the pool. It must not be deferred: after a panic its stacks may
// be unbalanced, and its totals not zero.
func (s *scratch) release() {
	const keptPostings = 64
	s.postings = s.postings[:min(len(s.postings), keptPostings)]
	clear(s.postings[len(s.postings):cap(s.postings)])
	scratches.Put(s)
}

// open starts on a leaf. Matchers and scorers of the previous one become invalid.
func (s *scratch) open(r *Reader, index int) *openLeaf {
	s.lent = 0
	return &openLeaf{Leaf: &r.Leaves[index], index: index, scratch: s}
}

func (s *scratch) read(list *segment.List) *segment.Postings {
	if s.lent == len(s.postings) {
		s.postings = append(s.postings, new(segment.Postings))
	}
	p := s.postings[s.lent]
	s.lent++
	p.Reset(list)
	return p
}

// stack lends memory for the length of a call, so that its size follows a
// query's depth and not its number of clauses.
type stack[T any] struct {
	items []*T
	depth int
}

// push returns an item as its last user left it.
func (s *stack[T]) push() *T {
	if s.depth == len(s.items) {
		s.items = append(s.items, new(T))
	}
	s.depth++
	return s.items[s.depth-1]
}

func (s *stack[T]) pop() { s.depth-- }
