package hits

import (
	"slices"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/search"
)

// gatherer appends what a document of one leaf is sorted by.
type gatherer[T any] func(dst []T, doc uint32) []T

// computedIfNeeded makes a key computed unless it can read its column as it is.
// A script may ask for the scores of a query.
func (c *sortColumn) computedIfNeeded(
	s *reading.Session, within *mapping.Nested, key search.SortKey, scored search.Query,
) (_ search.SortKey, err error) {
	field, session := s.Mapping.Field(c.field), s.Scripts()
	open := func(leaf *search.Leaf) perdoc.Column { return session.Column(field, leaf) }
	switch {
	case c.script != nil:
		if open, err = c.script.bind(s, scored); err != nil {
			return key, err
		}
	case c.nested == nil && within == nil && !s.Mapping.NestedOf(c.field).ReadableFrom(nil):
		return key, s.Errorf("it is mandatory to set the [nested] option on the nested sort field: [%s].", c.name)
	case c.nested == nil && c.distance == nil && c.converter() == nil && field.Runtime == nil:
		return key, nil
	}
	family, err := c.nested.bind(s, within)
	plain := key
	key.By, key.ComputesTerms = search.ByComputed, c.Kind.HasTerms()
	if c.script != nil && c.Kind == mapping.Double && c.nested == nil && within == nil && c.converter() == nil {
		key.ComputeFloats = func(leaf *search.Leaf) func([]uint32) []float64 {
			runner := open(leaf).(*scripted)
			return func(docs []uint32) []float64 { return runner.Doubles(docs, nil) }
		}
	}
	key.Compute = func(leaf *search.Leaf) func(doc uint32) search.Value {
		column := open(leaf)
		if c.Kind.HasTerms() {
			return termReducer(&plain, overChildren(family, leaf, func(dst []string, doc uint32) []string {
				return append(dst, column.Terms(doc)...)
			}))
		}
		return numberReducer(&plain, overChildren(family, leaf, c.gatherNumbers(column)))
	}
	return key, err
}

func (c *sortColumn) gatherNumbers(column perdoc.Column) gatherer[int64] {
	convert := c.converter()
	return func(dst []int64, doc uint32) []int64 {
		for _, v := range column.Numbers(doc) {
			switch {
			case c.distance != nil:
				dst = c.distance.appendDistances(dst, v)
			case convert != nil:
				dst = append(dst, convert(v))
			default:
				dst = append(dst, v)
			}
		}
		return dst
	}
}

// numberReducer makes one sort value of those that are gathered.
func numberReducer(key *search.SortKey, gather gatherer[int64]) func(doc uint32) search.Value {
	var values []int64
	return func(doc uint32) search.Value {
		values = gather(values[:0], doc)
		if len(values) == 0 {
			return key.Missing
		}
		slices.Sort(values)
		return search.Value{Number: key.Reduce(values)}
	}
}

func termReducer(key *search.SortKey, gather gatherer[string]) func(doc uint32) search.Value {
	var terms []string
	return func(doc uint32) search.Value {
		terms = gather(terms[:0], doc)
		switch {
		case len(terms) == 0:
			return key.Missing
		case key.Mode == search.Max:
			return search.Value{Term: parse.Text(slices.Max(terms)).Bytes()}
		}
		return search.Value{Term: parse.Text(slices.Min(terms)).Bytes()}
	}
}
