package query

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// forField passes a query, if one was built, to its field's Adapt.
func (c *Compiler) forField(f *mapping.Field, q search.Query, err error) (search.Query, error) {
	if q == nil || err != nil {
		return q, err
	}
	return f.Adapt(q, c)
}

// ValuesForQuery implements mapping.ValuesForQuery.
func (c *Compiler) ValuesForQuery(f *mapping.Field) (values.Source, error) {
	if c.RefuseExpensive {
		return values.Source{}, compat.IllegalArgument(
			"queries cannot be executed against runtime fields while [search.allow_expensive_queries] is set to [false].")
	}
	return c.Scripts.ForQuery().Values(f), nil
}
