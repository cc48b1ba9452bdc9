package query

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/search"
)

// forField adapts a query that was built as if a field were indexed. A runtime field has no
// index, so its query becomes a test of each document's values. This is the only place where
// queries tell the two apart.
func (c *Compiler) forField(f *mapping.Field, q search.Query, err error) (search.Query, error) {
	if f.Runtime == nil || q == nil || err != nil {
		return q, err
	}
	if c.RefuseExpensive {
		return nil, compat.IllegalArgument(
			"queries cannot be executed against runtime fields while [search.allow_expensive_queries] is set to [false].")
	}
	var termOf func(int64) []byte
	if f.Type == "boolean" {
		termOf = mapping.BooleanTerm
	}
	test, known := search.AsIfIndexed(q, c.Scripts.ForQuery().Values(f), termOf)
	if !known {
		return nil, compat.Unsupported("The query [%s] on the runtime field [%s]", q, f.Name)
	}
	return search.Where{Name: q.String(), Query: search.All{}, Test: test}, nil
}
