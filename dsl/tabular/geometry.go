package tabular

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/table"
	"github.com/taut-search/taut/engine/values"
)

// AppendWKT appends a value of a spatial type as well-known text.
func AppendWKT(dst []byte, wkb string) []byte { return mapping.AppendWKT(dst, geo.FromWKB(wkb)) }

// bindGeometry prefers the source, since a column has rounded the coordinates.
func (s *Shard) bindGeometry(f *mapping.Field, c *table.Column) (table.Binding, error) {
	written := f.Runtime == nil && f.Scripted == nil && (s.Mapping.InSource(f) || f.Stored())
	if !written && c.Type() == GeoPoint && f.DocValues {
		return table.Binding{Values: new(s.Scripts().Values(f).Derive(values.Terms, values.Stateless(spellPoints)))}, nil
	}
	binding := s.BindSource(f, c, func() func(*parse.Reader, *table.Builder) error {
		var wkb []byte
		return func(r *parse.Reader, out *table.Builder) error {
			return f.EachGeometry(r, func(g geo.Geometry) {
				wkb = g.AppendWKB(wkb[:0])
				out.AddBytes(wkb)
			})
		}
	})
	binding.Candidates = func(test *table.Test) search.Query { return s.touching(f, test.Touches) }
	return binding, nil
}

func spellPoints(b *values.Batch) error {
	var wkb []byte
	for at, n := range b.Input.Values {
		wkb = geo.Decode(n).AppendWKB(wkb[:0])
		b.Add(b.Input.Owner(at), b.Intern(wkb))
	}
	return nil
}

// touching finds the documents that may have a point in a box. It returns nil if the index cannot tell.
func (s *Shard) touching(f *mapping.Field, box *geo.Box) search.Query {
	if box == nil {
		return nil
	}
	const margin = 1e-6 // degrees, which is more than the index rounds by
	wider := geo.Box{
		MinLat: max(box.MinLat-margin, -90), MaxLat: min(box.MaxLat+margin, 90),
		MinLon: max(box.MinLon-margin, -180), MaxLon: min(box.MaxLon+margin, 180),
	}
	json := compat.AppendString([]byte(`{"geo_shape":{`), f.Name)
	json = mapping.AppendWKT(append(json, `:{"shape":"`...), wider.Envelope())
	q, err := query.ParseJSON(append(json, `"}}}`...))
	if err != nil {
		return nil
	}
	compiled, err := s.Compile(q, nil)
	if err != nil {
		return nil
	}
	return compiled.Query
}
