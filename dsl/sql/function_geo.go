package sql

import (
	"errors"
	"strings"

	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/table"
)

var geoFunctions = []*function{
	define("ST_ASTEXT ST_ASWKT", "geometry", "As well-known text.", func(c *call) table.Expr {
		return c.convert(c.at, c.args[0].Expr, table.Keyword)
	}),
	define("ST_DISTANCE", "geometry geometry", "The metres between two points.", byRow(table.Double, func(r *table.Row) error {
		a, b := geo.FromWKB(r.Text(0)), geo.FromWKB(r.Text(1))
		if a.Type != geo.PointType || b.Type != geo.PointType || len(a.Paths) == 0 || len(b.Paths) == 0 {
			return errors.New("distance calculation is only supported for points")
		}
		return r.AddFloat(a.Paths[0][0].Distance(b.Paths[0][0].Point))
	})),
	define("ST_GEOMETRYTYPE", "geometry", "The type, such as `POINT`.", byRow(table.Keyword, func(r *table.Row) error {
		name, _, _ := strings.Cut(string(mapping.AppendWKT(nil, geo.Geometry{Type: geo.FromWKB(r.Text(0)).Type})), " ")
		return r.AddText(strings.Replace(name, "BBOX", "ENVELOPE", 1))
	})),
	define("ST_GEOMFROMTEXT ST_WKTTOSQL", "string", "Reads well-known text.", func(c *call) table.Expr {
		return table.Retype(functions.Parse(c.at, c.args[0].Expr, tabular.CartesianShape), tabular.GeoShape)
	}),
	coordinate("ST_X", "The longitude of the first point.", func(p geo.Position) (float64, bool) { return p.Lon, true }),
	coordinate("ST_Y", "The latitude of the first point.", func(p geo.Position) (float64, bool) { return p.Lat, true }),
	coordinate("ST_Z", "The altitude of the first point.", func(p geo.Position) (float64, bool) { return p.Altitude, p.HasAltitude }),
}

func coordinate(name, doc string, of func(geo.Position) (x float64, exists bool)) *function {
	return define(name, "geometry", doc, byRow(table.Double, func(r *table.Row) error {
		g := geo.FromWKB(r.Text(0))
		for len(g.Parts) > 0 {
			g = g.Parts[0]
		}
		if len(g.Paths) == 0 || len(g.Paths[0]) == 0 {
			return nil
		}
		if x, exists := of(g.Paths[0][0]); exists {
			return r.AddFloat(x)
		}
		return nil
	}))
}
