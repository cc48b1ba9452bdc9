package query

import (
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/search"
)

type validation uint8

const (
	strictly validation = iota
	coercing
	ignoringMalformed
)

// geoQuery matches the documents with a point inside a region, or a shape that intersects it.
type geoQuery struct {
	common
	kind, field    string
	ignoreUnmapped bool
	validation     validation
	points         []geo.Point       // that describe the region
	region         func() geo.Region // of the points, once they have been validated
	// geometry is the same for a field of shapes. It is nil if the query takes none.
	geometry func() geo.Geometry
}

func (q *geoQuery) parse(p *parser, table parse.Options, readField func() error) (Query, error) {
	q.common, q.kind = plain, p.kind
	table = append(table, parse.Var("ignore_unmapped", p.Bool, &q.ignoreUnmapped))
	table = append(table, choice(p, "validation_method", &q.validation, "strict", "coerce", "ignore_malformed"))
	table = append(table, parse.Others(func(key string) error {
		if q.field != "" {
			return p.unsupported(key)
		}
		q.field = key
		return readField()
	}))
	err := p.fields(&q.common, table)
	for i, point := range q.points {
		switch legal := math.Abs(point.Lat) <= 90 && math.Abs(point.Lon) <= 180; {
		case legal || err != nil:
		case q.validation == coercing:
			q.points[i] = point.Normalized()
		case q.validation == strictly:
			err = compat.IllegalArgument("illegal latitude or longitude [%v, %v] for [%s]", point.Lat, point.Lon, p.kind)
		}
	}
	return q, p.requires(err, q.field != "", "field")
}

func (q *geoQuery) addPoint(p *parser) error {
	point, err := mapping.ReadGeoPoint(p.Reader)
	q.points = append(q.points, point)
	return err
}

func (q *geoQuery) compile(c *Compiler) (search.Query, error) {
	f := c.Mapping.Field(q.field)
	switch {
	case f == nil && q.ignoreUnmapped:
		return search.None{}, nil
	case f == nil:
		return nil, c.errorf("failed to find geo field [%s]", q.field)
	case f.Type == "geo_shape" && q.geometry != nil:
		return c.related(f, q.kind, geo.NewPredicate(geo.Intersects, q.geometry()))
	case f.Type != "geo_point":
		return nil, c.errorf("Field [%s] is of unsupported type [%s] for [%s] query", f.Name, f.Type, q.kind)
	}
	return c.inRegion(f, q.kind, q.region())
}

// inRegion matches the documents that have one of a field's points in a region.
func (c *Compiler) inRegion(f *mapping.Field, kind string, region geo.Region) (search.Query, error) {
	band := search.NumberRange{Field: f.Name}
	band.Min, band.Max = geo.EncodedRange(region)
	inBand, err := c.forField(f, band, nil)
	return search.Where{Name: kind, Query: inBand, Test: search.InRegion(c.Scripts.ForQuery().Values(f), region)}, err
}

func parseGeoDistance(p *parser) (Query, error) {
	q, distance, unit := new(geoQuery), "", "m"
	var formula uint8 // as in Elasticsearch, a filter always measures along the arc
	_, err := q.parse(p, parse.Options{
		parse.Var("distance", p.String, &distance),
		parse.Var("unit", p.String, &unit),
		choice(p, "distance_type", &formula, "arc", "plane"),
	}, func() error { return q.addPoint(p) })
	if err = p.requires(err, distance != "", "distance"); err != nil {
		return nil, err
	}
	radius, err := mapping.ParseDistance(distance, unit)
	if err == nil && radius <= 0 {
		err = compat.IllegalArgument("distance must be greater than zero")
	}
	q.region = func() geo.Region { return geo.Circle{Centre: q.points[0], Radius: radius} }
	q.geometry = func() geo.Geometry {
		return geo.Geometry{Type: geo.CircleType, Paths: [][]geo.Position{{{Point: q.points[0]}}}, Radius: radius}
	}
	return q, err
}

func parseGeoBoundingBox(p *parser) (Query, error) {
	q := new(geoQuery)
	box := func() geo.Box {
		topLeft, bottomRight := q.points[0], q.points[1]
		return geo.Box{MinLat: bottomRight.Lat, MaxLat: topLeft.Lat, MinLon: topLeft.Lon, MaxLon: bottomRight.Lon}
	}
	q.region = func() geo.Region { return geo.Rectangle(box()) }
	q.geometry = func() geo.Geometry { return box().Envelope() }
	return q.parse(p, parse.Options{}, func() error {
		b, err := mapping.ReadGeoBox(p.Reader, p.kind)
		q.points = []geo.Point{{Lat: b.MaxLat, Lon: b.MinLon}, {Lat: b.MinLat, Lon: b.MaxLon}}
		if err == nil && (b.MinLat == b.MaxLat || b.MinLon == b.MaxLon) {
			return compat.IllegalArgument("top cannot be the same as bottom, nor left as right")
		}
		return err
	})
}

func parseGeoPolygon(p *parser) (Query, error) {
	q := new(geoQuery)
	q.region = func() geo.Region { return geo.Polygon(q.points) }
	_, err := q.parse(p, parse.Options{}, func() error {
		return p.fields(nil, parse.Options{
			parse.Func("points", func() error { return p.Array(func() error { return q.addPoint(p) }) }),
		})
	})
	if n := len(q.points); err == nil && (n < 3 || n == 3 && q.points[0] == q.points[2] || n > MaxClauses) {
		err = compat.IllegalArgument("too few points defined for geo_polygon query, or more than %d", MaxClauses)
	}
	return q, err
}
