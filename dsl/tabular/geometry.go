package tabular

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/table"
)

// AppendWKT appends a value of a spatial type as well-known text.
func AppendWKT(dst []byte, wkb string) []byte { return mapping.AppendWKT(dst, geo.FromWKB(wkb)) }

func (s *Shard) bindGeometry(f *mapping.Field, _ *table.Column) (table.Binding, error) {
	return table.Binding{}, compat.Unsupported("reading the geometries of field [%s] into a table", f.Name)
}
