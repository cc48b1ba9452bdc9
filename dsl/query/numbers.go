package query

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// numbers reads a field's column, for queries that judge documents one by one.
type numbers struct {
	mapping.Column
	// raw returns a function for a document's ascending column values, which are
	// valid until its next call.
	raw func(leaf *search.Leaf) func(doc uint32) []int64
}

// numbers gives an unmapped field a column without values.
func (c *Compiler) numbers(name string) (n numbers, err error) {
	f := c.Mapping.Field(name)
	if f == nil {
		return numbers{raw: func(*search.Leaf) func(uint32) []int64 { return segment.NewCursor(nil).Values }}, nil
	}
	if n.Column, err = f.Column(); err == nil && n.Kind.HasTerms() {
		err = compat.IllegalArgument("Field [%s] of type [%s] is not numeric", name, f.Type)
	}
	n.raw = c.rawNumbers(f)
	return n, err
}

func (c *Compiler) rawNumbers(f *mapping.Field) func(*search.Leaf) func(doc uint32) []int64 {
	return func(leaf *search.Leaf) func(uint32) []int64 { return c.Scripts.Column(f, leaf).Numbers }
}

// open is raw for the numbers that the values stand for. Dates are milliseconds.
func (n numbers) open(leaf *search.Leaf) func(doc uint32) []float64 {
	raw, encoding, unit := n.raw(leaf), n.Kind.Encoding(), 1.0
	if n.Kind == mapping.DateNanos {
		unit = 1e6
	}
	var values []float64
	return func(doc uint32) []float64 {
		values = values[:0]
		for _, v := range raw(doc) {
			values = append(values, encoding.Float(v)/unit)
		}
		return values
	}
}

// scoreEach is a query whose matches are scored by a function alone.
func scoreEach(name string, matches search.Query, open func(*search.Leaf) func(doc uint32) float32) search.Query {
	return search.Rescored{Name: name, Query: search.ConstantScore{Query: matches}, Open: func(leaf *search.Leaf) search.ScoreFunc {
		score := open(leaf)
		return func(docs []uint32, scores []float32, _ []search.Bits) error {
			for i, doc := range docs {
				scores[i] = score(doc)
			}
			return nil
		}
	}}
}
