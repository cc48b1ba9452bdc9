package tabular

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/table"
)

func (s *Shard) bindGeometry(f *mapping.Field, _ *table.Column) (table.Binding, error) {
	return table.Binding{}, compat.Unsupported("reading the geometries of field [%s] into a table", f.Name)
}
