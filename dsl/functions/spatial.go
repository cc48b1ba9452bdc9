package functions

import (
	"fmt"
	"math"
	"strings"

	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/table"
)

var (
	onePoint      = takes(points.casting(tabular.GeoPoint).named("point"))
	oneGeometry   = takes(geometries.casting(tabular.GeoShape).named("geometry"))
	twoGeometries = takes(orGeometry.named("a"), orGeometry.named("b"))
	// orGeometry lets a string literal through, to be read as the other argument is.
	orGeometry = either(geometries.Label, geometries, oneOf("", table.Keyword))
)

const exampleLine = `TO_GEOSHAPE("LINESTRING(1 2, 3 5)")`

var spatialFunctions = []*Definition{
	{Name: "st_centroid_agg", Role: Aggregate, Parameters: onePoint, build: centroid, Doc: "Averages points.",
		Example: `ST_CENTROID_AGG(TO_GEOPOINT(["POINT(0 0)", "POINT(2 4)"]))`, Result: `"POINT (1.0 2.0)"`},
	{Name: "st_contains", Parameters: twoGeometries, build: relating(geo.Contains),
		Doc:     "Says whether the first geometry contains the second.",
		Example: `ST_CONTAINS(TO_GEOSHAPE("BBOX(0, 9, 9, 0)"), TO_GEOPOINT("POINT(1 1)"))`, Result: `true`},
	{Name: "st_disjoint", Parameters: twoGeometries, build: relating(geo.Disjoint),
		Doc:     "Says whether two geometries have no point in common.",
		Example: `ST_DISJOINT(TO_CARTESIANSHAPE("BBOX(0, 900, 900, 0)"), TO_CARTESIANPOINT("POINT(901 1)"))`, Result: `true`},
	{Name: "st_distance", Parameters: takes(orString(points.Label, tabular.GeoPoint, tabular.CartesianPoint).named("a"),
		orString(points.Label, tabular.GeoPoint, tabular.CartesianPoint).named("b")), build: distanceBetween,
		Doc:     "Gives the distance between two points: in metres on the earth, and in their own units on a plane.",
		Example: `ROUND(ST_DISTANCE(TO_GEOPOINT("POINT(0 0)"), TO_GEOPOINT("POINT(1 0)")))`, Result: `111195.0`},
	{Name: "st_envelope", Parameters: oneGeometry, build: envelope, Doc: "Gives the least box around a geometry.",
		Example: `ST_ENVELOPE(` + exampleLine + `)`, Result: `"BBOX (1.0, 3.0, 5.0, 2.0)"`},
	{Name: "st_extent_agg", Role: Aggregate, Parameters: oneGeometry, build: extentOfAll,
		Doc:     "Gives the least box around all geometries, which on the earth may cross the date line.",
		Example: `ST_EXTENT_AGG(TO_GEOPOINT(["POINT(170 0)", "POINT(-170 4)"]))`, Result: `"BBOX (170.0, -170.0, 4.0, 0.0)"`},
	{Name: "st_intersects", Parameters: twoGeometries, build: relating(geo.Intersects),
		Doc:     "Says whether two geometries have a point in common.",
		Example: `ST_INTERSECTS(` + exampleLine + `, TO_GEOSHAPE("LINESTRING(1 5, 3 2)"))`, Result: `true`},
	{Name: "st_within", Parameters: twoGeometries, build: relating(geo.Within), Doc: "Says whether the first geometry lies in the second.",
		Example: `ST_WITHIN(` + exampleLine + `, TO_GEOSHAPE("BBOX(0, 2, 9, 0)"))`, Result: `false`},
	{Name: "st_x", Parameters: onePoint, build: calling(PointX),
		Doc: "Gives a point's x, or longitude.", Example: `ST_X(TO_GEOPOINT("POINT(1 2)"))`, Result: `1.0`},
	boxSide("st_xmax", "greatest x", `3.0`, func(b geo.Box) float64 { return b.MaxLon }),
	boxSide("st_xmin", "least x", `1.0`, func(b geo.Box) float64 { return b.MinLon }),
	{Name: "st_y", Parameters: onePoint, build: calling(PointY),
		Doc: "Gives a point's y, or latitude.", Example: `ST_Y(TO_GEOPOINT("POINT(1 2)"))`, Result: `2.0`},
	boxSide("st_ymax", "greatest y", `5.0`, func(b geo.Box) float64 { return b.MaxLat }),
	boxSide("st_ymin", "least y", `2.0`, func(b geo.Box) float64 { return b.MinLat }),
}

// PointX and PointY give the coordinates of each point.
var (
	PointX = coordinate("st_x", func(p geo.Point) float64 { return p.Lon })
	PointY = coordinate("st_y", func(p geo.Point) float64 { return p.Lat })
)

func coordinate(name string, of func(geo.Point) float64) *table.Function {
	return &table.Function{Name: name, Type: table.Double, Takes: table.EachValue, Row: func(r *table.Row) error {
		return r.AddFloat(of(geo.PointFromWKB(r.Text(0))))
	}}
}

func centroid(c *Call) (table.Expr, error) {
	mean := func(f *table.Function) table.Expr { return c.reduce(table.Mean(), table.Call(c.Origin, f, c.arg(0))) }
	return table.Call(c.Origin, &table.Function{Name: "point", Type: c.typeOf(0), Row: func(r *table.Row) error {
		return r.AddBuffer(geo.Point{Lon: r.Float(0), Lat: r.Float(1)}.AppendWKB(r.Buffer))
	}}, mean(PointX), mean(PointY)), nil
}

// extent is the least of each of some measures of positions, or infinity if there is none. A
// greatest coordinate is the least of the negated ones. Each side of x = 0 is measured by itself.
type extent [6]float64

// The measures.
const (
	leastY = iota
	greatestY
	leastWest
	greatestWest
	leastEast
	greatestEast
)

func extentOf(g geo.Geometry) (e extent) {
	for i := range e {
		e[i] = math.Inf(1)
	}
	include := func(least int, x float64) { e[least], e[least+1] = min(e[least], x), min(e[least+1], -x) }
	for p := range g.Positions {
		include(leastY, p.Lat)
		if p.Lon < 0 {
			include(leastWest, p.Lon)
		} else {
			include(leastEast, p.Lon)
		}
	}
	return e
}

// box crosses the date line if it may, and is narrower so. It reports false if there are no positions.
func (e extent) box(mayWrap bool) (_ geo.Box, ok bool) {
	b := geo.Box{
		MinLat: e[leastY], MaxLat: -e[greatestY], MinLon: min(e[leastWest], e[leastEast]), MaxLon: -min(e[greatestWest], e[greatestEast]),
	}
	if wrapped := 360 - e[leastEast] - e[greatestWest]; mayWrap && !math.IsInf(wrapped, 0) && wrapped < b.MaxLon-b.MinLon {
		b.MinLon, b.MaxLon = e[leastEast], -e[greatestWest]
	}
	return b, b.MinLat <= b.MaxLat
}

// ofBox is the builder of a function of the box around each geometry.
func ofBox(name string, t table.Type, add func(r *table.Row, b geo.Box) error) builder {
	return func(c *Call) (table.Expr, error) {
		mayWrap := isGeographic(c.typeOf(0))
		return c.apply(&table.Function{Name: name, Type: t, Takes: table.EachValue, Row: func(r *table.Row) error {
			if b, ok := extentOf(geo.FromWKB(r.Text(0))).box(mayWrap); ok {
				return add(r, b)
			}
			return nil
		}})
	}
}

func boxSide(name, what, result string, side func(geo.Box) float64) *Definition {
	return &Definition{
		Name: name, Parameters: oneGeometry,
		Doc:     "Gives the " + what + " of the box around a geometry.",
		Example: strings.ToUpper(name) + "(" + exampleLine + ")", Result: result,
		build: ofBox(name, table.Double, func(r *table.Row, b geo.Box) error { return r.AddFloat(side(b)) }),
	}
}

// shapeType returns the type of shapes that goes with any spatial type.
func shapeType(t table.Type) table.Type {
	if t == tabular.CartesianPoint || t == tabular.CartesianShape {
		return tabular.CartesianShape
	}
	return tabular.GeoShape
}

func addBox(r *table.Row, b geo.Box) error { return r.AddBuffer(b.Envelope().AppendWKB(r.Buffer)) }

func envelope(c *Call) (table.Expr, error) {
	return ofBox("st_envelope", shapeType(c.typeOf(0)), addBox)(c)
}

func extentOfAll(c *Call) (table.Expr, error) {
	var least []table.Expr
	for i := range (extent{}) {
		measure := &table.Function{Name: fmt.Sprint("extent ", i), Type: table.Double, Takes: table.EachValue}
		measure.Row = func(r *table.Row) error { return r.AddFloat(extentOf(geo.FromWKB(r.Text(0)))[i]) }
		least = append(least, c.reduce(table.Min(table.Double), table.Call(c.Origin, measure, c.arg(0))))
	}
	t := shapeType(c.typeOf(0))
	return table.Call(c.Origin, &table.Function{Name: "st_extent_agg", Type: t, Row: func(r *table.Row) error {
		var e extent
		for i := range e {
			e[i] = r.Float(i)
		}
		if b, ok := e.box(isGeographic(t)); ok {
			return addBox(r, b)
		}
		return nil
	}}, least...), nil
}

// pairGeometries checks that two arguments are both on the earth or both on a plane, and puts a constant second.
// It reads a string literal as the type that it is given for the other argument.
func (c *Call) pairGeometries(literalType func(other table.Type) table.Type) (geographic, swapped bool, err error) {
	for i := range c.Arguments {
		if other := c.typeOf(1 - i); tabular.IsSpatial(other) {
			if c.Arguments[i], err = castLiteral(c.Arguments[i], literalType(other)); err != nil {
				return false, false, err
			}
		}
		if tabular.IsString(c.typeOf(i)) {
			return false, false, c.mustBe(i, geometries.Label)
		}
	}
	a, b := c.typeOf(0), c.typeOf(1)
	if a != table.NullType && b != table.NullType && shapeType(a) != shapeType(b) {
		return false, false, c.mustBe(1, a.Name)
	}
	_, swapped = c.arg(0).(*table.Constant)
	if swapped {
		c.Arguments[0], c.Arguments[1] = c.Arguments[1], c.Arguments[0]
	}
	return isGeographic(a), swapped, nil
}
