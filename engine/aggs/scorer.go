package aggs

import (
	"slices"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// scorer gives one worker the scores that the search's query gives documents.
type scorer struct {
	scope  scope
	query  *search.Prepared
	docs   []uint32
	scores []float32
}

// score returns the score of each of a batch's rows.
func (s *scorer) score(b *docBatch) []float32 {
	s.scores = slices.Grow(s.scores[:0], b.count)[:b.count]
	if s.scope.unscored {
		for i := range s.scores {
			s.scores[i] = 1
		}
		return s.scores
	}
	if s.query == nil {
		s.query = s.scope.scoring().Fork()
	}
	s.docs = s.docs[:0]
	for _, row := range b.listRows() {
		s.docs = append(s.docs, b.doc(row))
	}
	if s.scope.nested {
		s.scoreRoots(b.leaf)
	} else {
		s.query.Score(b.leaf, b.block, s.docs, s.scores)
	}
	return s.scores
}

func (s *scorer) scoreRoots(leaf *search.Leaf) {
	root := []uint32{0}
	for i, doc := range s.docs {
		if i > 0 && doc <= root[0] {
			s.scores[i] = s.scores[i-1]
			continue
		}
		root[0] = s.scope.reader.RootOf(leaf.Base+doc) - leaf.Base
		s.query.Score(leaf, int(root[0]/segment.BlockDocs), root, s.scores[i:])
	}
}
