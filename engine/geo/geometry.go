package geo

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/peterstace/simplefeatures/geom"
)

// GeometryType is a type of GeoJSON, or one of the two that Elasticsearch adds.
type GeometryType uint8

// The types from MultiPointType on have Parts, and the others have Paths.
const (
	PointType GeometryType = iota
	LineType
	PolygonType
	EnvelopeType
	CircleType
	MultiPointType
	MultiLineType
	MultiPolygonType
	CollectionType
)

// Position is a Point with an altitude, which is printed but never indexed.
type Position struct {
	Point
	Altitude    float64
	HasAltitude bool
}

// Geometry is a shape as a user wrote it. Its edges are straight on a flat map. It is
// empty if it has neither Paths nor Parts.
type Geometry struct {
	Type GeometryType
	// Paths holds a polygon's closed rings, with the outer one first. The other types have one
	// path: a line's positions, an envelope's top left and bottom right, or a single position.
	Paths  [][]Position
	Parts  []Geometry
	Radius float64 // of a circle, in metres
	// Clockwise says that a polygon's inside is to the right of its outer ring. That
	// matters only if the ring is wider than half of the earth.
	Clockwise bool
	// MayCross lets a polygon's outer ring cross itself, as that of a query may. A point
	// is then inside if a ray from it crosses the ring an odd number of times.
	MayCross bool
}

// maxLongitude bounds how far past the date line a line or a polygon may be written.
const maxLongitude = 3 * 180

// members visits the geometries of a simple type that make up g, except the empty ones.
func (g Geometry) members(yield func(Geometry) bool) {
	if len(g.Paths) > 0 && !yield(g) {
		return
	}
	for _, part := range g.Parts {
		for member := range part.members {
			if !yield(member) {
				return
			}
		}
	}
}

// Positions visits all that g and its parts have.
func (g Geometry) Positions(yield func(Position) bool) {
	for member := range g.members {
		for _, path := range member.Paths {
			for _, p := range path {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// Has reports whether g or one of its parts is of a simple type.
func (g Geometry) Has(t GeometryType) bool {
	for member := range g.members {
		if member.Type == t {
			return true
		}
	}
	return false
}

// Normalized checks a geometry, and returns it with all coordinates in their range. Lines and
// polygons that cross the date line are cut there.
func (g Geometry) Normalized() (Geometry, error) {
	switch {
	case len(g.Paths) == 0:
		return g.normalizedParts()
	case g.Type == PointType || g.Type == CircleType:
		p := g.Paths[0][0]
		if math.Abs(p.Lat) > 90 || math.Abs(p.Lon) > 180 {
			p.Point = p.Normalized()
			g.Paths = [][]Position{{p}}
		}
		return g, nil
	case g.Type == EnvelopeType:
		return g, checkRange(g.Paths, 180)
	}
	if err := checkRange(g.Paths, maxLongitude); err != nil {
		return g, err
	}
	if g.Type == PolygonType {
		if g.goesOverDateLine() {
			g.Paths = shiftedEast(g.Paths)
		}
		if g.leavesMap() { // the library that cuts it takes no spikes
			g.Paths = slices.Clone(g.Paths)
			for i, ring := range g.Paths {
				g.Paths[i] = withoutSpikes(ring)
			}
		}
		if err := g.checkPolygon(); err != nil {
			return g, err
		}
	}
	if g.leavesMap() {
		return g.cutAtDateLine()
	}
	return g, nil
}

func (g Geometry) normalizedParts() (Geometry, error) {
	parts := make([]Geometry, 0, len(g.Parts))
	for _, part := range g.Parts {
		part, err := part.Normalized()
		switch {
		case err != nil:
			return g, err
		case part.Type == g.Type && g.Type != CollectionType: // it was cut
			parts = append(parts, part.Parts...)
		default:
			parts = append(parts, part)
		}
	}
	g.Parts = parts
	return g, nil
}

func checkRange(paths [][]Position, maxLon float64) error {
	for _, path := range paths {
		for _, p := range path {
			if math.Abs(p.Lat) > 90 {
				return fmt.Errorf("invalid latitude %v; must be between -90.0 and 90.0", p.Lat)
			}
			if math.Abs(p.Lon) > maxLon {
				return fmt.Errorf("invalid longitude %v; must be between %.1f and %.1f", p.Lon, -maxLon, maxLon)
			}
		}
	}
	return nil
}

func longitudes(path []Position) (west, east float64) {
	west, east = math.Inf(1), math.Inf(-1)
	for _, p := range path {
		west, east = min(west, p.Lon), max(east, p.Lon)
	}
	return west, east
}

// leavesMap reports whether a line or a polygon has longitudes past the date line.
func (g Geometry) leavesMap() bool {
	west, east := longitudes(g.Paths[0])
	return west < -180 || east > 180
}

// goesOverDateLine is Elasticsearch's rule for a polygon whose longitudes are over 180 degrees
// apart: if it winds the wrong way on the map, then it is meant to go round the other side.
func (g Geometry) goesOverDateLine() bool {
	west, east := longitudes(g.Paths[0])
	if width := east - west; width <= 180 || width == 360 {
		return false
	}
	area, _ := ringCentroid(g.Paths[0])
	return (area < 0) != g.Clockwise
}

// shiftedEast moves the western hemisphere's positions to the far side of the date line.
func shiftedEast(rings [][]Position) [][]Position {
	shifted := make([][]Position, len(rings))
	for i, ring := range rings {
		shifted[i] = slices.Clone(ring)
		for j, p := range ring {
			if p.Lon < 0 {
				shifted[i][j].Lon += 360
			}
		}
	}
	return shifted
}

// checkPolygon refuses rings that cross, and holes outside the outer ring. As in Lucene, rings
// may touch. The quick check works on rounded positions, so the library confirms its doubts.
func (g Geometry) checkPolygon() error {
	rings := g.rounded()
	shell := newOutline(rings[:1])
	crosses := shell.crossesItself()
	if crosses && g.MayCross && shell.takesHoles(rings[1:]) {
		return nil
	}
	if area, _ := ringCentroid(g.Paths[0]); area == 0 {
		return errors.New("the polygon has no area: its points are collinear, or it intersects itself")
	}
	if !crosses && shell.takesHoles(rings[1:]) {
		return nil
	}
	return g.validate()
}

func (g Geometry) validate() error {
	if err := g.simpleFeature().Validate(); err != nil {
		return fmt.Errorf("invalid shape, as a ring intersects itself or another, or a hole is outside its polygon: %w", err)
	}
	return nil
}

// simpleFeature returns a line or a polygon in the library's form.
func (g Geometry) simpleFeature() geom.Geometry {
	lines := make([]geom.LineString, len(g.Paths))
	for i, path := range g.Paths {
		coordinates := make([]float64, 0, 2*len(path))
		for _, p := range path {
			coordinates = append(coordinates, p.Lon, p.Lat)
		}
		lines[i] = geom.NewLineString(geom.NewSequence(coordinates, geom.DimXY))
	}
	if g.Type == LineType {
		return lines[0].AsGeometry()
	}
	return geom.NewPolygon(lines).AsGeometry()
}

// withoutSpikes drops the positions at which a closed ring turns straight back, as Lucene does. They enclose
// nothing. A position in the middle of a level edge becomes one when the edge's end is shifted over the date line.
func withoutSpikes(ring []Position) []Position {
	isSpike := func(from, tip, to Position) bool {
		x1, y1, x2, y2 := from.Lon-tip.Lon, from.Lat-tip.Lat, to.Lon-tip.Lon, to.Lat-tip.Lat
		return x1*y2 == x2*y1 && x1*x2+y1*y2 >= 0 // or a repeated position
	}
	kept := make([]Position, 0, len(ring))
	for _, p := range ring[:len(ring)-1] {
		for len(kept) >= 2 && isSpike(kept[len(kept)-2], kept[len(kept)-1], p) {
			kept = kept[:len(kept)-1]
		}
		kept = append(kept, p)
	}
	for len(kept) >= 3 { // where the ring closes
		switch last := len(kept) - 1; {
		case isSpike(kept[last-1], kept[last], kept[0]):
			kept = kept[:last]
		case isSpike(kept[last], kept[0], kept[1]):
			kept = kept[1:]
		default:
			return append(kept, kept[0])
		}
	}
	return ring // which has no area
}

// cutAtDateLine clips a line or a polygon to each copy of the map that it reaches into.
func (g Geometry) cutAtDateLine() (Geometry, error) {
	if err := g.validate(); err != nil {
		return g, err
	}
	whole := g.simpleFeature()
	cut := Geometry{Type: g.Type - PointType + MultiPointType}
	for _, shift := range []float64{-360, 0, 360} {
		window := geom.NewEnvelope(geom.XY{X: shift - 180, Y: -91}, geom.XY{X: shift + 180, Y: 91})
		if !window.Intersects(whole.Envelope()) {
			continue
		}
		clipped, err := geom.Intersection(whole, window.AsGeometry())
		if err != nil {
			return g, fmt.Errorf("cannot cut the shape at the date line: %w", err)
		}
		for _, piece := range clipped.Dump() {
			if piece.Dimension() == whole.Dimension() && !piece.IsEmpty() {
				cut.Parts = append(cut.Parts, Geometry{Type: g.Type, Paths: pathsOf(piece, -shift)})
			}
		}
	}
	if len(cut.Parts) == 1 {
		return cut.Parts[0], nil
	}
	return cut, nil
}

// pathsOf reverses simpleFeature, and moves the result east.
func pathsOf(piece geom.Geometry, shift float64) (paths [][]Position) {
	sequences := []geom.Sequence{piece.DumpCoordinates()}
	if polygon, ok := piece.AsPolygon(); ok {
		sequences = polygon.ForceCCW().Coordinates()
	}
	for _, sequence := range sequences {
		path := make([]Position, sequence.Length())
		for i := range path {
			xy := sequence.GetXY(i)
			path[i].Point = Point{Lat: xy.Y, Lon: min(max(xy.X+shift, -180), 180)}
		}
		paths = append(paths, path)
	}
	return paths
}

// boxes returns an envelope as one box, or as two if it crosses the date line.
func (g Geometry) boxes() []Box {
	topLeft, bottomRight := g.Paths[0][0], g.Paths[0][1]
	whole := Box{MinLat: bottomRight.Lat, MaxLat: topLeft.Lat, MinLon: topLeft.Lon, MaxLon: bottomRight.Lon}
	if whole.MinLon <= whole.MaxLon {
		return []Box{whole}
	}
	west, east := whole, whole
	west.MaxLon, east.MinLon = 180, -180
	return []Box{west, east}
}

// Envelope returns the geometry of a box, which crosses the date line if its longitudes descend.
func (b Box) Envelope() Geometry {
	corners := []Position{{Point: Point{Lat: b.MaxLat, Lon: b.MinLon}}, {Point: Point{Lat: b.MinLat, Lon: b.MaxLon}}}
	return Geometry{Type: EnvelopeType, Paths: [][]Position{corners}}
}

func (b Box) polygon() Geometry {
	at := func(lat, lon float64) Position { return Position{Point: Point{Lat: lat, Lon: lon}} }
	first := at(b.MinLat, b.MinLon)
	ring := []Position{first, at(b.MinLat, b.MaxLon), at(b.MaxLat, b.MaxLon), at(b.MaxLat, b.MinLon), first}
	return Geometry{Type: PolygonType, Paths: [][]Position{ring}}
}
