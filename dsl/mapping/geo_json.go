package mapping

import (
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
)

// geometryNames has GeoJSON's name for each geo.GeometryType.
var geometryNames = []string{
	"Point", "LineString", "Polygon", "Envelope", "Circle", "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection",
}

func geometryTypeNamed(name string) (geo.GeometryType, error) {
	if strings.EqualFold(name, "bbox") {
		return geo.EnvelopeType, nil
	}
	i := slices.IndexFunc(geometryNames, func(known string) bool { return strings.EqualFold(known, name) })
	if i < 0 {
		return 0, compat.IllegalArgument("unknown geo_shape [%s]", name)
	}
	return geo.GeometryType(i), nil
}

// maxGeometryDepth bounds how deeply collections and lists of coordinates may nest.
const maxGeometryDepth = 100

// ReadGeometry reads GeoJSON or well-known text, as a query has them.
// The result is normalized.
func ReadGeometry(r *parse.Reader) (geo.Geometry, error) {
	return geometryReader{closeRings: true, mayCross: true}.normalized(r)
}

// ParseGeometry is ReadGeometry for a value that has been read. It stands for a document's, so its rings may not cross.
func ParseGeometry(value parse.Scalar) (geo.Geometry, error) {
	return geometryReader{closeRings: true}.value(value)
}

// geometryReader has the options of a geo_shape field.
type geometryReader struct {
	closeRings, refuseZ, clockwise bool
	mayCross                       bool // only in a query
	depth                          int
}

func (g geometryReader) value(value parse.Scalar) (geometry geo.Geometry, err error) {
	err = readJSON(value, func(r *parse.Reader) error {
		geometry, err = g.normalized(r)
		return err
	})
	return geometry, err
}

func (g geometryReader) normalized(r *parse.Reader) (geo.Geometry, error) {
	geometry, err := g.read(r)
	if err != nil {
		return geometry, err
	}
	if geometry, err = geometry.Normalized(); err != nil {
		return geometry, compat.IllegalArgument("%v", err)
	}
	return geometry, nil
}

func (g geometryReader) read(r *parse.Reader) (geometry geo.Geometry, err error) {
	g.depth++
	switch kind := r.Kind(); {
	case g.depth > maxGeometryDepth:
		return geometry, geometryTooDeep()
	case kind == parse.Object:
		return g.object(r)
	case kind == parse.String:
		err = r.StringTo(func(text string) error {
			geometry, err = g.wellKnownText(text)
			return err
		})
		return geometry, err
	case kind == parse.Array:
		geometry.Type = geo.CollectionType
		geometry.Parts, err = g.list(r)
		return geometry, err
	}
	return geometry, compat.ParseFailed("shape must be an object consisting of type and coordinates")
}

func geometryTooDeep() error {
	return compat.ParseFailed("maximum nested depth of %d exceeded in a shape", maxGeometryDepth)
}

func (g geometryReader) list(r *parse.Reader) (parts []geo.Geometry, err error) {
	err = r.Array(func() error {
		part, err := g.read(r)
		parts = append(parts, part)
		return err
	})
	return parts, err
}

func (g geometryReader) object(r *parse.Reader) (geo.Geometry, error) {
	var name, radius string
	var tree coordinates
	var parts []geo.Geometry
	var hasTree, hasParts bool
	err := r.Options("geojson", parse.Options{
		parse.Var("type", r.String, &name),
		parse.Var("radius", r.String, &radius),
		r.StringFunc("orientation", func(text string) (err error) {
			g.clockwise, err = isClockwise(text)
			return err
		}),
		parse.Func("coordinates", func() (err error) {
			hasTree = true
			tree, err = g.coordinates(r)
			return err
		}),
		parse.Func("geometries", func() (err error) {
			hasParts = true
			parts, err = g.list(r)
			return err
		}),
		parse.Others(func(string) error { return r.Skip() }), // GeoJSON allows foreign members, such as crs and bbox
	})
	if err != nil {
		return geo.Geometry{}, err
	}
	if name == "" {
		return geo.Geometry{}, compat.IllegalArgument("Required [type]")
	}
	kind, err := geometryTypeNamed(name)
	switch {
	case err != nil:
		return geo.Geometry{}, err
	case hasParts != (kind == geo.CollectionType):
		return geo.Geometry{}, compat.ParseFailed("a GeometryCollection needs [geometries], and no other type takes them")
	case (radius != "") != (kind == geo.CircleType):
		return geo.Geometry{}, compat.ParseFailed("a Circle needs a [radius], and no other type takes one")
	case hasParts:
		return geo.Geometry{Type: kind, Parts: parts}, nil
	case !hasTree:
		return geo.Geometry{}, compat.ParseFailed("coordinates not included")
	}
	geometry, err := g.build(kind, tree)
	if err == nil && kind == geo.CircleType {
		geometry.Radius, err = ParseDistance(radius, "m")
	}
	return geometry, err
}

func isClockwise(orientation string) (bool, error) {
	switch strings.ToLower(orientation) {
	case "right", "counterclockwise", "ccw":
		return false, nil
	case "left", "clockwise", "cw":
		return true, nil
	}
	return false, compat.IllegalArgument("Unknown orientation [%s]", orientation)
}

// coordinates is a single position, a list of positions, or a list of such lists.
type coordinates struct {
	single    bool
	positions []geo.Position
	lists     []coordinates
}

func (g geometryReader) coordinates(r *parse.Reader) (c coordinates, err error) {
	g.depth++
	if g.depth > maxGeometryDepth {
		return c, geometryTooDeep()
	}
	if r.StartsWithNumber() {
		p, err := g.position(r)
		return coordinates{single: true, positions: []geo.Position{p}}, err
	}
	err = r.Array(func() error {
		if r.StartsWithNumber() {
			p, err := g.position(r)
			c.positions = append(c.positions, p)
			return err
		}
		list, err := g.coordinates(r)
		c.lists = append(c.lists, list)
		return err
	})
	return c, err
}

func (g geometryReader) position(r *parse.Reader) (geo.Position, error) {
	var room [3]float64
	numbers := room[:0]
	err := r.Array(func() error {
		var x float64
		if r.Kind() != parse.Number {
			return compat.ParseFailed("geo coordinates must be numbers")
		}
		err := r.Float64(&x)
		numbers = append(numbers, x)
		return err
	})
	if err != nil {
		return geo.Position{}, err
	}
	return g.positionOf(numbers)
}

func (g geometryReader) positionOf(numbers []float64) (p geo.Position, err error) {
	switch {
	case len(numbers) < 2 || len(numbers) > 3:
		return p, compat.ParseFailed("a position has 2 or 3 coordinates but found: [%d]", len(numbers))
	case slices.ContainsFunc(numbers, func(x float64) bool { return math.IsNaN(x - x) }):
		return p, compat.ParseFailed("geo coordinates must be finite numbers")
	case len(numbers) == 3 && g.refuseZ:
		return p, compat.IllegalArgument("found Z value [%s] but [ignore_z_value] parameter is [false]", compat.FormatDouble(numbers[2]))
	case len(numbers) == 3:
		p.Altitude, p.HasAltitude = numbers[2], true
	}
	p.Lon, p.Lat = numbers[0], numbers[1]
	return p, nil
}

// build checks that coordinates suit a type other than a collection.
func (g geometryReader) build(kind geo.GeometryType, c coordinates) (geometry geo.Geometry, err error) {
	geometry.Type = kind
	isPoint := kind == geo.PointType || kind == geo.CircleType
	takesLists := kind == geo.PolygonType || kind > geo.MultiPointType
	switch {
	case len(c.positions)+len(c.lists) == 0:
		return geometry, nil
	case c.single != isPoint || takesLists && len(c.positions) > 0 || !takesLists && len(c.lists) > 0:
		return geometry, compat.ParseFailed("the coordinates are not nested as those of a %s must be", geometryNames[kind])
	case kind == geo.PolygonType:
		return g.polygon(c.lists)
	case kind == geo.LineType && len(c.positions) < 2:
		return geometry, compat.IllegalArgument("at least two points in the line is required")
	case kind == geo.EnvelopeType && len(c.positions) != 2:
		return geometry, compat.ParseFailed("invalid number of points [%d] provided for geo_shape [ENVELOPE] when expecting an "+
			"array of 2 coordinates", len(c.positions))
	case kind == geo.EnvelopeType && c.positions[0].Lat < c.positions[1].Lat:
		return geometry, compat.IllegalArgument("max y cannot be less than min y")
	case kind < geo.MultiPointType:
		geometry.Paths = [][]geo.Position{c.positions}
		return geometry, nil
	}
	for i := range c.positions {
		c.lists = append(c.lists, coordinates{single: true, positions: c.positions[i : i+1]})
	}
	for _, list := range c.lists {
		part, err := g.build(kind-geo.MultiPointType+geo.PointType, list)
		if err != nil {
			return geometry, err
		}
		geometry.Parts = append(geometry.Parts, part)
	}
	return geometry, nil
}

func (g geometryReader) polygon(rings []coordinates) (geo.Geometry, error) {
	polygon := geo.Geometry{Type: geo.PolygonType, Clockwise: g.clockwise, MayCross: g.mayCross}
	for _, c := range rings {
		ring := c.positions
		if len(c.lists) > 0 || len(ring) == 0 {
			return polygon, compat.ParseFailed("each ring of a Polygon must be a list of positions")
		}
		if first, last := ring[0], ring[len(ring)-1]; first.Point != last.Point {
			if !g.closeRings {
				return polygon, compat.IllegalArgument("first and last points of the linear ring must be the same (it must close "+
					"itself): x[0]=%v x[%d]=%v y[0]=%v y[%[2]d]=%[5]v", first.Lon, len(ring)-1, last.Lon, first.Lat, last.Lat)
			}
			ring = append(ring, first)
		}
		if len(ring) < 4 {
			return polygon, compat.IllegalArgument("at least 4 polygon points required")
		}
		polygon.Paths = append(polygon.Paths, ring)
	}
	return polygon, nil
}

// appendGeoJSON prints a geometry that has no circle.
func appendGeoJSON(dst []byte, g geo.Geometry) []byte {
	if g.Type == geo.CollectionType {
		dst = appendJoined(append(dst, `{"geometries":`...), "[,]", g.Parts, appendGeoJSON)
	} else {
		dst = appendCoordinates(append(dst, `{"coordinates":`...), g)
	}
	dst = compat.AppendString(append(dst, `,"type":`...), geometryNames[g.Type])
	return append(dst, '}')
}

func appendCoordinates(dst []byte, g geo.Geometry) []byte {
	position := func(dst []byte, p geo.Position) []byte {
		return appendJoined(dst, "[,]", numbersOf(p), compat.AppendDouble)
	}
	path := func(dst []byte, path []geo.Position) []byte { return appendJoined(dst, "[,]", path, position) }
	switch {
	case len(g.Paths) == 0:
		return appendJoined(dst, "[,]", g.Parts, appendCoordinates)
	case g.Type == geo.PointType:
		return position(dst, g.Paths[0][0])
	case g.Type == geo.PolygonType:
		return appendJoined(dst, "[,]", g.Paths, path)
	}
	return path(dst, g.Paths[0])
}

func numbersOf(p geo.Position) []float64 {
	if p.HasAltitude {
		return []float64{p.Lon, p.Lat, p.Altitude}
	}
	return []float64{p.Lon, p.Lat}
}

// appendJoined prints a list. Marks has an opening bracket, the separator and a closing bracket.
func appendJoined[T any](dst []byte, marks string, items []T, appendItem func([]byte, T) []byte) []byte {
	dst = append(dst, marks[0])
	for i, item := range items {
		if i > 0 {
			dst = append(dst, marks[1:len(marks)-1]...)
		}
		dst = appendItem(dst, item)
	}
	return append(dst, marks[len(marks)-1])
}
