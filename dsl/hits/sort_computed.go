package hits

import (
	"slices"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// gatherer appends what a document of one leaf is sorted by.
type gatherer func(dst []int64, doc uint32) []int64

// computedIfNeeded makes a key computed unless it can read its column as it is.
func (c *sortColumn) computedIfNeeded(s *Scope, within *mapping.Nested, key search.SortKey) (search.SortKey, error) {
	convert := c.converter()
	switch {
	case c.nested == nil && !s.Mapping.NestedOf(c.field).ReadableFrom(within):
		return key, s.errorf("it is mandatory to set the [nested] option on the nested sort field: [%s].", c.name)
	case c.nested == nil && c.distance == nil && convert == nil:
		return key, nil
	}
	family, err := c.nested.bind(s, within)
	plain := key
	key.By, key.ComputesTerms = search.ByComputed, c.Kind.HasTerms()
	key.Compute = func(leaf *search.Leaf) func(doc uint32) search.Value {
		field := leaf.Segment.Field(c.field)
		gather := c.gatherer(field, convert)
		if family != nil {
			gather = family.gatherer(leaf, gather)
		}
		return reducer(&plain, field, gather)
	}
	return key, err
}

func (c *sortColumn) gatherer(field *segment.Field, convert func(int64) int64) gatherer {
	column := field.Numbers()
	if c.Kind.HasTerms() {
		column = field.Ordinals()
	}
	cursor := segment.NewCursor(column)
	return func(dst []int64, doc uint32) []int64 {
		for _, v := range cursor.Values(doc) {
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

// reducer makes one sort value of those that are gathered.
func reducer(key *search.SortKey, field *segment.Field, gather gatherer) func(doc uint32) search.Value {
	var values []int64
	var terms *segment.TermIterator
	return func(doc uint32) search.Value {
		if values = gather(values[:0], doc); len(values) == 0 {
			return key.Missing
		}
		if slices.Sort(values); key.By != search.ByTerm {
			return search.Value{Number: key.Reduce(values)}
		}
		if terms == nil {
			terms = field.Terms().Iterator()
		}
		terms.SeekOrdinal(int(key.Reduce(values)))
		return search.Value{Term: terms.Term()}
	}
}
