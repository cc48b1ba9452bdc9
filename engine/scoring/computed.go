package scoring

import (
	"fmt"

	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// Computed is the Function whose results a Source computes, such as a script. The
// Source must give each document exactly one of values.Doubles, and may use its score.
type Computed struct{ Source values.Source }

// ComputedScore replaces the scores of a query's matches by what a Source computes,
// under the same rules as for Computed.
type ComputedScore struct {
	Script string // names the Source in explanations
	Query  search.Query
	Source values.Source
}

// NegativeResultError reports that a Source computed a negative score, or NaN.
type NegativeResultError struct {
	Result     float64
	InFunction bool // it was for a Computed, and not for a ComputedScore
}

func (e *NegativeResultError) Error() string {
	return fmt.Sprintf("the computed score %v is invalid", e.Result)
}

type leafComputed struct{ in *input }

func (f Computed) open(leaf *search.Leaf) leafFunction {
	return leafComputed{in: openInput(f.Source, leaf)}
}

func (f leafComputed) bounds(block int, maxScore float32) bounds.Range {
	return f.in.bounds(block, maxScore)
}

func (f leafComputed) evaluate(docs []uint32, scores []float32, out []float64) error {
	if err := f.in.read(docs, scores); err != nil {
		return err
	}
	for i, encoded := range f.in.Values {
		out[i] = document.DecodeFloat64(encoded)
		if !(out[i] >= 0) {
			return &NegativeResultError{Result: out[i], InFunction: true}
		}
	}
	return nil
}

// Build returns the query.
func (q ComputedScore) Build() search.Query {
	return search.Rescored{Name: "script score function [" + q.Script + "]", Query: q.Query, Open: q.open, Bound: q.bound}
}

func (q ComputedScore) open(leaf *search.Leaf) search.ScoreFunc {
	in := openInput(q.Source, leaf)
	return func(docs []uint32, scores []float32, _ []search.Bits) error {
		if err := in.read(docs, scores); err != nil {
			return err
		}
		for i, encoded := range in.Values {
			score := document.DecodeFloat64(encoded)
			if !(score >= 0) {
				return &NegativeResultError{Result: score}
			}
			scores[i] = float32(score)
		}
		return nil
	}
}

func (q ComputedScore) bound(leaf *search.Leaf) search.BoundFunc {
	in := openInput(q.Source, leaf)
	return func(block int, score float32) float32 { return in.bounds(block, score).Score() }
}
