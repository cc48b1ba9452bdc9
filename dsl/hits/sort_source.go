package hits

import (
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// source returns the values that the documents of a nested level, or the roots, are
// sorted by. A script may ask for the scores of a query.
func (c *sortColumn) source(s *reading.Session, within *mapping.Nested, scored search.Query) (source values.Source, err error) {
	switch {
	case c.script != nil:
		source, err = c.script.bind(s, scored)
	case c.field == "":
		return values.Empty(c.Kind.Type()), nil
	case c.nested == nil && within == nil && !s.Mapping.NestedOf(c.field).ReadableFrom(nil):
		err = s.Errorf("it is mandatory to set the [nested] option on the nested sort field: [%s].", c.name)
	default:
		source = s.Scripts().Values(s.Mapping.Field(c.field))
	}
	if err != nil {
		return source, err
	}
	if c.distance != nil {
		source = source.Distances(c.distance.origins, c.distance.measure)
	} else if convert := c.converter(); convert != nil {
		source = source.MapNumbers(c.Kind.Type(), func(n int64) (int64, bool) { return convert(n), true })
	}
	if c.nested == nil {
		return source, nil
	}
	nested, err := c.nested.bind(s, within)
	return nested.Of(source), err
}
