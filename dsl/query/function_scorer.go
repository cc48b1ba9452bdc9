package query

import (
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bounds"
	"github.com/taut-search/taut/engine/search"
)

// leafFunction is a score function on one leaf.
type leafFunction struct {
	// values fills out for ascending documents of one block, which the query gave scores.
	values func(docs []uint32, scores []float32, out []float64) error
	// within bounds the values of a block's documents that score at most so much.
	within func(block int, score float32) bounds.Range
}

// eachWithin makes a leafFunction of one that cannot fail and keeps to a range.
func eachWithin(lo, hi float64, value func(doc uint32) float64) leafFunction {
	return leafFunction{
		values: func(docs []uint32, _ []float32, out []float64) error {
			for i, doc := range docs {
				out[i] = value(doc)
			}
			return nil
		},
		within: func(int, float32) bounds.Range { return bounds.Between(lo, hi) },
	}
}

func weightAlone(*search.Leaf) leafFunction {
	return eachWithin(1, 1, func(uint32) float64 { return 1 })
}

// boundFunction is a weightedFunction on one shard.
type boundFunction struct {
	filter int // its place among the filters, or -1
	weight float64
	open   func(*search.Leaf) leafFunction
}

// functionScorer is a function_score query on one leaf.
type functionScorer struct {
	*functionScore
	bound  []boundFunction
	opened []leafFunction

	factors []factor // of each document of a call
	// The documents that one function applies to:
	indexes []int
	docs    []uint32
	scores  []float32
	values  []float64
}

// factor combines the functions that apply to one document.
type factor struct {
	value, weights float64
	applied        bool
}

func (q *functionScore) open(bound []boundFunction, leaf *search.Leaf) *functionScorer {
	s := &functionScorer{functionScore: q, bound: bound, opened: make([]leafFunction, len(bound))}
	for i, b := range bound {
		s.opened[i] = b.open(leaf)
	}
	return s
}

func (s *functionScorer) score(docs []uint32, scores []float32, filters []search.Bits) error {
	s.factors = slices.Grow(s.factors[:0], len(docs))[:len(docs)]
	clear(s.factors)
	for i, b := range s.bound {
		s.choose(b, docs, scores, filters)
		if len(s.docs) == 0 {
			continue
		}
		if err := s.opened[i].values(s.docs, s.scores, s.values); err != nil {
			return err
		}
		for at, index := range s.indexes {
			s.factors[index].add(s.scoreMode, s.values[at]*b.weight, b.weight)
		}
	}
	for i, f := range s.factors {
		scores[i] = s.apply(scores[i], f.result(s.scoreMode))
		if !(scores[i] >= 0) {
			return compat.IllegalArgument(
				"function score query returned an invalid score: %v for doc: %d; score must be a non-negative real number",
				scores[i], docs[i])
		}
	}
	return nil
}

// choose picks the documents that a function applies to.
func (s *functionScorer) choose(b boundFunction, docs []uint32, scores []float32, filters []search.Bits) {
	s.indexes, s.docs, s.scores = s.indexes[:0], s.docs[:0], s.scores[:0]
	for i, doc := range docs {
		if (b.filter < 0 || filters[b.filter].Has(doc)) && (s.scoreMode != firstOrReplace || !s.factors[i].applied) {
			s.indexes, s.docs, s.scores = append(s.indexes, i), append(s.docs, doc), append(s.scores, scores[i])
		}
	}
	s.values = slices.Grow(s.values[:0], len(s.docs))[:len(s.docs)]
}

func (f *factor) add(mode combination, value, weight float64) {
	if f.applied {
		value = mode.of(f.value, value)
	}
	*f = factor{value, f.weights + weight, true}
}

func (f factor) result(mode combination) float64 {
	switch {
	case !f.applied, f.weights == 0 && (mode == sum || mode == average):
		return 1
	case mode == average:
		return f.value / f.weights
	}
	return f.value
}

func (q *functionScore) apply(score float32, factor float64) float32 {
	factor = min(factor, float64(q.maxBoost))
	switch q.boostMode {
	case firstOrReplace:
		return float32(factor)
	case average:
		return float32((factor + float64(score)) / 2)
	}
	return float32(q.boostMode.of(float64(score), factor))
}

// most bounds score. Neither factors nor scores are negative there, so every mode is monotonic.
func (s *functionScorer) most(block int, score float32) float32 {
	factors := s.factorBounds(block, score)
	return factors.Through(func(factor float64) float64 { return float64(s.apply(score, factor)) }).NotNegative().Score()
}

// factorBounds returns a range from 0 to the most that any choice of the functions gives.
func (s *functionScorer) factorBounds(block int, score float32) bounds.Range {
	var most float64
	surely := false // whether some function with a weight applies to every document
	for i, b := range s.bound {
		value := s.opened[i].within(block, score).NotNegative().Hi
		if s.scoreMode != average {
			value *= b.weight
		}
		switch {
		case s.scoreMode == multiply && b.filter >= 0:
			value = max(value, 1)
		case b.filter < 0 && b.weight > 0:
			surely = true
		}
		if i > 0 && (s.scoreMode == multiply || s.scoreMode == sum) {
			most = s.scoreMode.of(most, value)
		} else {
			most = max(most, value)
		}
	}
	if !surely {
		most = max(most, 1)
	}
	return bounds.Between(0, most).Padded()
}
