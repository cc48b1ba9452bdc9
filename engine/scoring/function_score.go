// Package scoring holds the queries that score documents by their values, or change
// the scores of another query. Each is a plain struct whose Build method returns a
// search.Rescored. They read values through a values.Source, a block at a time, and
// where they can bound a block's scores, ranking goes on skipping blocks.
package scoring

import (
	"fmt"
	"slices"

	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/search"
)

// Combination makes one number of several.
type Combination uint8

// The combinations. First is for functions, and Replace, its twin, for the query's score.
const (
	Multiply Combination = iota
	Sum
	Average
	Max
	Min
	First
	Replace = First
)

// of combines two numbers. For an Average, the caller divides at the end.
func (m Combination) of(a, b float64) float64 {
	switch m {
	case Multiply:
		return a * b
	case Max:
		return max(a, b)
	case Min:
		return min(a, b)
	}
	return a + b
}

// FunctionScore changes the scores of a query's matches by functions.
type FunctionScore struct {
	Query     search.Query
	Functions []WeightedFunction
	// ScoreMode combines the functions that apply to a document into a factor, which is
	// 1 if none does, and at most MaxBoost. BoostMode combines that with the score.
	ScoreMode, BoostMode Combination
	MaxBoost             float32
}

// WeightedFunction is one function of a FunctionScore.
type WeightedFunction struct {
	Filter   search.Query // nil if it applies to all documents
	Function Function     // nil for the weight alone
	Weight   float64
}

// InvalidScoreError reports that functions made a score negative, or NaN.
type InvalidScoreError struct {
	Score float32
	Doc   uint32 // within its leaf
}

func (e *InvalidScoreError) Error() string {
	return fmt.Sprintf("function score query returned an invalid score: %v for doc: %d; score must be a non-negative real number",
		e.Score, e.Doc)
}

// Build returns the query.
func (q FunctionScore) Build() search.Query {
	if len(q.Functions) == 0 {
		return q.Query
	}
	rescored := search.Rescored{Name: "function score", Query: q.Query, BoostsQuery: true}
	for _, f := range q.Functions {
		if f.Filter != nil {
			rescored.Filters = append(rescored.Filters, f.Filter)
		}
	}
	rescored.Open = func(leaf *search.Leaf) search.ScoreFunc { return q.open(leaf).score }
	rescored.Bound = func(leaf *search.Leaf) search.BoundFunc { return q.open(leaf).maxScore }
	return rescored
}

// functionScorer is a FunctionScore on one leaf, for one goroutine.
type functionScorer struct {
	*FunctionScore
	opened  []leafFunction // beside Functions
	factors []factor       // of each document of a call

	// The documents of a call that one function applies to:
	indexes []int
	docs    []uint32
	scores  []float32
	results []float64
}

// factor combines the functions that apply to one document.
type factor struct {
	value, weights float64
	applied        bool
}

func (q *FunctionScore) open(leaf *search.Leaf) *functionScorer {
	s := &functionScorer{FunctionScore: q, opened: make([]leafFunction, len(q.Functions))}
	for i, f := range q.Functions {
		s.opened[i] = one{}
		if f.Function != nil {
			s.opened[i] = f.Function.open(leaf)
		}
	}
	return s
}

func (s *functionScorer) score(docs []uint32, scores []float32, filters []search.Bits) error {
	s.factors = slices.Grow(s.factors[:0], len(docs))[:len(docs)]
	clear(s.factors)
	for i, f := range s.Functions {
		var filter *search.Bits
		if f.Filter != nil {
			filter, filters = &filters[0], filters[1:]
		}
		if err := s.addFunction(i, docs, scores, filter); err != nil {
			return err
		}
	}
	for i, f := range s.factors {
		scores[i] = s.apply(scores[i], f.result(s.ScoreMode))
		if !(scores[i] >= 0) {
			return &InvalidScoreError{Score: scores[i], Doc: docs[i]}
		}
	}
	return nil
}

// addFunction adds the i-th function to the factors of the documents that it applies
// to. Its filter may be nil.
func (s *functionScorer) addFunction(i int, docs []uint32, scores []float32, filter *search.Bits) error {
	toAll := filter == nil && (i == 0 || s.ScoreMode != First)
	if !toAll {
		s.choose(docs, scores, filter)
		docs, scores = s.docs, s.scores
	}
	s.results = slices.Grow(s.results[:0], len(docs))[:len(docs)]
	if err := s.opened[i].evaluate(docs, scores, s.results); err != nil {
		return err
	}
	weight := s.Functions[i].Weight
	for at, result := range s.results {
		if !toAll {
			at = s.indexes[at]
		}
		s.factors[at].add(s.ScoreMode, result*weight, weight)
	}
	return nil
}

// choose picks the documents that a function applies to.
func (s *functionScorer) choose(docs []uint32, scores []float32, filter *search.Bits) {
	s.indexes, s.docs, s.scores = s.indexes[:0], s.docs[:0], s.scores[:0]
	for i, doc := range docs {
		if (filter == nil || filter.Has(doc)) && (s.ScoreMode != First || !s.factors[i].applied) {
			s.indexes, s.docs, s.scores = append(s.indexes, i), append(s.docs, doc), append(s.scores, scores[i])
		}
	}
}

func (f *factor) add(mode Combination, value, weight float64) {
	if f.applied {
		value = mode.of(f.value, value)
	}
	*f = factor{value: value, weights: f.weights + weight, applied: true}
}

func (f factor) result(mode Combination) float64 {
	switch {
	case !f.applied, f.weights == 0 && (mode == Sum || mode == Average):
		return 1
	case mode == Average:
		return f.value / f.weights
	}
	return f.value
}

func (q *FunctionScore) apply(score float32, factor float64) float32 {
	factor = min(factor, float64(q.MaxBoost))
	switch q.BoostMode {
	case Replace:
		return float32(factor)
	case Average:
		return float32((factor + float64(score)) / 2)
	}
	return float32(q.BoostMode.of(float64(score), factor))
}

// maxScore is the search.BoundFunc. Where a bound is known, neither factors nor scores
// are negative, so every mode is monotonic.
func (s *functionScorer) maxScore(block int, score float32) float32 {
	apply := func(factor float64) float64 { return float64(s.apply(score, factor)) }
	return s.factorBounds(block, score).Through(apply).NotNegative().Score()
}

// factorBounds returns a range from 0 to the most that any choice of the functions gives.
func (s *functionScorer) factorBounds(block int, score float32) bounds.Range {
	var most float64
	alwaysApplied := false // some function with a weight applies to every document
	for i, f := range s.Functions {
		value := s.opened[i].bounds(block, score).NotNegative().Hi
		if s.ScoreMode != Average {
			value *= f.Weight
		}
		switch {
		case s.ScoreMode == Multiply && f.Filter != nil:
			value = max(value, 1)
		case f.Filter == nil && f.Weight > 0:
			alwaysApplied = true
		}
		if i > 0 && (s.ScoreMode == Multiply || s.ScoreMode == Sum) {
			most = s.ScoreMode.of(most, value)
		} else {
			most = max(most, value)
		}
	}
	if !alwaysApplied {
		most = max(most, 1)
	}
	return bounds.Between(0, most).Padded()
}
