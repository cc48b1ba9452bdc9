package mapping

import (
	"testing"

	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
)

// FuzzGeometry checks that whatever is accepted can be stored and printed.
func FuzzGeometry(f *testing.F) {
	f.Add(`"GEOMETRYCOLLECTION (POINT (1 2 3), BBOX (170, -170, 3, 1), MULTIPOINT ((1 1), EMPTY), LINESTRING (170 0, 190 1))"`)
	f.Add(`"MULTIPOLYGON (((170 0, -170 0, -170 9, 170 9, 170 0), (175 1, 176 1, 176 2, 175 1)), EMPTY)"`)
	f.Add(`{"type":"MultiPolygon","orientation":"cw","coordinates":[[[[0,0],[1,0],[1,1]]]]}`)
	f.Fuzz(func(t *testing.T, text string) {
		geometry, err := ParseGeometry(parse.Scalar{Kind: parse.Object, Text: text})
		if err != nil || geometry.Has(geo.CircleType) {
			return
		}
		var shape geo.Shape
		shape.Add(geometry)
		if predicate := geo.NewPredicate(geo.Intersects, geometry); !shape.IsEmpty() && !predicate.Matches(&shape) {
			t.Errorf("%s does not intersect itself", AppendWKT(nil, geometry))
		}
		if err := parse.Read(appendGeoJSON(nil, geometry), (*parse.Reader).Skip); err != nil {
			t.Error(err)
		}
	})
}
