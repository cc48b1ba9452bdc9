package functions

import (
	"fmt"
	"math"

	"github.com/peterstace/simplefeatures/geom"

	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/table"
)

// relation says whether a geometry stands in some relation to a fixed one.
type relation func(g geo.Geometry) (bool, error)

// collection takes the values of a cell as one geometry.
func collection(values []string) geo.Geometry {
	if len(values) == 1 {
		return geo.FromWKB(values[0])
	}
	all := geo.Geometry{Type: geo.CollectionType}
	for _, wkb := range values {
		all.Parts = append(all.Parts, geo.FromWKB(wkb))
	}
	return all
}

func relating(asked geo.Relation) builder {
	return func(c *Call) (table.Expr, error) {
		geographic, swapped, err := c.pairGeometries(shapeType)
		if err != nil {
			return nil, err
		}
		how, relateTo := asked, relateOnPlane
		if swapped && (how == geo.Within || how == geo.Contains) {
			how = geo.Within + geo.Contains - how
		}
		if geographic {
			relateTo = relateOnEarth
		}
		f := &table.Function{Name: fmt.Sprint("relation ", how), Type: table.Boolean, Takes: table.WholeCells}
		var fixed relation
		if v, isConstant := table.SingleValue(c.arg(1)); isConstant {
			if fixed, err = relateTo(how, geo.FromWKB(v.Term)); err != nil {
				return nil, c.problemf("invalid geometry in [%s]: %v", c.Origin.Text, err)
			}
			if geographic && how != geo.Disjoint {
				f.Test = &table.Test{Touches: boxAround(geo.FromWKB(v.Term))}
			}
		}
		f.Row = func(r *table.Row) (err error) {
			if r.Count(0) == 0 || r.Count(1) == 0 {
				return nil
			}
			holds := fixed
			if holds == nil {
				if holds, err = relateTo(how, collection(r.Terms(1))); err != nil {
					return err
				}
			}
			verdict, err := holds(collection(r.Terms(0)))
			if err != nil {
				return err
			}
			return r.AddBool(verdict)
		}
		return c.apply(f)
	}
}

// boxAround returns a box that holds a geometry on the earth and does not cross the date line, or nil.
func boxAround(g geo.Geometry) *geo.Box {
	normalized, err := g.Normalized()
	box, ok := extentOf(normalized).box(false)
	if err != nil || !ok {
		return nil
	}
	if normalized.Has(geo.EnvelopeType) && !isPlainBox(normalized) {
		box.MinLon, box.MaxLon = -180, 180
	}
	return &box
}

func isPlainBox(g geo.Geometry) bool {
	return g.Type == geo.EnvelopeType && g.Paths[0][0].Lon <= g.Paths[0][1].Lon
}

// relateOnEarth agrees with the geo_shape query.
func relateOnEarth(how geo.Relation, other geo.Geometry) (relation, error) {
	other, err := other.Normalized()
	if err != nil {
		return nil, err
	}
	predicate := geo.NewPredicate(how, other)
	return func(g geo.Geometry) (bool, error) {
		g, err := g.Normalized()
		if err != nil {
			return false, err
		}
		var shape geo.Shape
		shape.Add(g)
		if shape.IsEmpty() || predicate.IsEmpty() {
			return how == geo.Disjoint, nil
		}
		return predicate.Matches(&shape), nil
	}, nil
}

func relateOnPlane(how geo.Relation, other geo.Geometry) (relation, error) {
	b, err := onPlane(other)
	return func(g geo.Geometry) (bool, error) {
		switch a, err := onPlane(g); {
		case err != nil:
			return false, err
		case how == geo.Contains:
			return geom.Covers(a, b)
		case how == geo.Within:
			return geom.Covers(b, a)
		default:
			return geom.Intersects(a, b) == (how == geo.Intersects), nil
		}
	}, err
}

func onPlane(g geo.Geometry) (geom.Geometry, error) {
	return geom.UnmarshalWKB(standardized(g).AppendWKB(nil))
}

// standardized drops altitudes, and replaces boxes, which are Elasticsearch's own. It changes the geometry's memory.
func standardized(g geo.Geometry) geo.Geometry {
	for i, part := range g.Parts {
		g.Parts[i] = standardized(part)
	}
	for _, path := range g.Paths {
		for i := range path {
			path[i].HasAltitude = false
		}
	}
	if g.Type != geo.EnvelopeType {
		return g
	}
	a, b := g.Paths[0][0], g.Paths[0][1]
	corners := []geom.XY{{X: a.Lon, Y: a.Lat}, {X: b.Lon, Y: b.Lat}}
	return geo.FromWKB(string(geom.NewEnvelope(corners...).AsGeometry().AsBinary()))
}

// distanceFrom is the distance of some points on the earth from a fixed one. A comparison of it can use the index.
type distanceFrom struct {
	table.Expr
	origin table.Origin
	points table.Expr
	centre geo.Point
}

// EarthDistance gives the metres between two points, rounded as a geo_point field has them.
var EarthDistance = &table.Function{Name: "st_distance", Type: table.Double, Row: func(r *table.Row) error {
	return r.AddFloat(metresBetween(geo.PointFromWKB(r.Text(0)), geo.PointFromWKB(r.Text(1))))
}}

var planeDistance = &table.Function{Name: "st_distance", Type: table.Double, Row: func(r *table.Row) error {
	a, b := geo.PointFromWKB(r.Text(0)), geo.PointFromWKB(r.Text(1))
	return addFinite(r, math.Hypot(a.Lon-b.Lon, a.Lat-b.Lat), table.ErrNotFinite)
}}

func metresBetween(a, b geo.Point) float64 {
	return geo.Decode(a.Encode()).Distance(geo.Decode(b.Encode()))
}

func distanceBetween(c *Call) (table.Expr, error) {
	geographic, _, err := c.pairGeometries(func(other table.Type) table.Type { return other })
	if err != nil {
		return nil, err
	}
	if !geographic {
		return c.apply(planeDistance)
	}
	distance := table.Call(c.Origin, EarthDistance, c.expressions()...)
	_, known := distance.(*table.Constant)
	if centre, isFixed := table.SingleValue(c.arg(1)); isFixed && !known {
		return &distanceFrom{Expr: distance, origin: c.Origin, points: c.arg(0), centre: geo.PointFromWKB(centre.Term)}, nil
	}
	return distance, nil
}

// compareDistance returns a comparison that keeps points near a fixed one, and nil for any other.
func compareDistance(op table.Comparison, distance, limit table.Expr) table.Expr {
	d, isDistance := distance.(*distanceFrom)
	v, isConstant := table.SingleValue(limit)
	if !isDistance || !isConstant || op != table.Less && op != table.LessOrEqual {
		return nil
	}
	metres := v.Float()
	test := &table.Test{Touches: boxAroundCircle(d.centre, max(metres, 0))}
	return table.Call(d.origin, predicate(fmt.Sprint("st_distance ", d.centre, op, metres), test, func(wkb string) bool {
		found := metresBetween(geo.PointFromWKB(wkb), d.centre)
		return found < metres || found == metres && op == table.LessOrEqual
	}), d.points)
}

func boxAroundCircle(centre geo.Point, metres float64) *geo.Box {
	const slack = 1 // metre, which is more than a distance is off by
	south, north := geo.Circle{Centre: centre, Radius: metres + slack}.Latitudes()
	box := &geo.Box{MinLat: south, MaxLat: north, MinLon: -180, MaxLon: 180}
	if farthest := max(-south, north); farthest < 90 {
		reach := (north - centre.Lat) / math.Cos(farthest*math.Pi/180)
		if math.Abs(centre.Lon)+reach < 180 {
			box.MinLon, box.MaxLon = centre.Lon-reach, centre.Lon+reach
		}
	}
	return box
}
