package sql

import (
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// nestedRows is the objects of the one nested field that a query may read. Each gives a row.
type nestedRows struct {
	at      table.Origin // of its first use
	binder  *tabular.NestedObjects
	objects *table.Column
}

func (c *compiler) nestedField(at table.Origin, f *tabular.Field, t table.Type) table.Expr {
	if c.nested == nil {
		binder := &tabular.NestedObjects{Path: f.Nested}
		objects := c.plan.Expand("object", c.plan.Field(f.Nested, table.Keyword, binder))
		c.plan.Filter(at, table.Not(at, table.IsNull(objects)))
		c.nested = &nestedRows{at: at, binder: binder, objects: objects}
		c.search.refuse("the rows of the nested field [" + f.Nested + "]")
	}
	if path := c.nested.binder.Path; path != f.Nested {
		problem(at, "Multi-nested docs not yet supported [%s, %s]", path, f.Nested)
	}
	return table.Call(at, c.nested.binder.Reader(tabular.Mapped{Name: f.Name, Type: f.Type}, t), c.nested.objects)
}
