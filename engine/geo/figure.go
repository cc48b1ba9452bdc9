package geo

import (
	"math"
	"slices"
)

// figure is one connected part of the shape that a query asks about: a rect, which may be a
// single point, an outline or a disc. Its border belongs to it.
type figure interface {
	bounds() rect
	// anchor is any one of its points.
	anchor() vertex
	holds(v vertex) bool
	// touches is true for an edge that meets the border, and false for one that is wholly outside.
	touches(e edge) bool
	// covers reports whether it holds all of a point, a line or a polygon.
	covers(part []path) bool
	// locate may answer across when it cannot tell.
	locate(r rect) placement
}

// placement is where a rectangle lies in relation to a figure.
type placement uint8

const (
	outside placement = iota
	across
	inside
)

// figuresOf takes a normalized geometry of a simple type.
func figuresOf(g Geometry) (figures []figure) {
	switch g.Type {
	case PointType:
		return []figure{g.rounded()[0].bounds()}
	case CircleType:
		return []figure{newDisc(Circle{Centre: g.Paths[0][0].Point, Radius: g.Radius})}
	case EnvelopeType:
		for _, box := range g.boxes() {
			figures = append(figures, rectOf(box))
		}
		return figures
	}
	o := newOutline(g.rounded())
	for i := range g.Paths[1:] {
		hole := Geometry{Type: PolygonType, Paths: g.Paths[1+i : 2+i]}
		if xy, ok := hole.simpleFeature().PointOnSurface().XY(); ok {
			o.inHole = append(o.inHole, vertexOf(Point{Lat: xy.Y, Lon: xy.X}))
		}
	}
	return []figure{o}
}

func (r rect) bounds() rect            { return r }
func (r rect) anchor() vertex          { return vertex{r.minX, r.minY} }
func (r rect) isPoint() bool           { return r.minX == r.maxX && r.minY == r.maxY }
func (r rect) covers(part []path) bool { return r.includes(part[0].bounds()) }

func (r rect) locate(other rect) placement {
	switch {
	case r.includes(other):
		return inside
	case r.overlaps(other):
		return across
	}
	return outside
}

// disc is the figure of a Circle.
type disc struct {
	Circle
	box rect
}

func newDisc(c Circle) *disc {
	south, north := c.Latitudes()
	box := Box{MinLat: max(south, -90), MaxLat: min(north, 90), MinLon: -180, MaxLon: 180}
	if south > -90 && north < 90 {
		const margin = 1e-6 // degrees, for what rounding can add to a distance
		reach := math.Asin(math.Sin(c.Radius/EarthRadius)/math.Cos(radians(c.Centre.Lat)))*180/math.Pi + margin
		if math.Abs(c.Centre.Lon)+reach < 180 {
			box.MinLon, box.MaxLon = c.Centre.Lon-reach, c.Centre.Lon+reach
		}
	}
	return &disc{Circle: c, box: rectOf(box)}
}

func (d *disc) bounds() rect        { return d.box }
func (d *disc) anchor() vertex      { return vertexOf(d.Centre) }
func (d *disc) holds(v vertex) bool { return d.box.holds(v) && d.Contains(v.point()) }
func (d *disc) lacks(v vertex) bool { return !d.holds(v) }

// covers looks only at the corners, as Lucene does.
func (d *disc) covers(part []path) bool { return !slices.ContainsFunc(part[0].vertices, d.lacks) }

// touches measures to the edge's ends, and to its point that is nearest on a flat map, as Lucene does.
func (d *disc) touches(e edge) bool {
	if !d.box.overlaps(e.bounds()) {
		return false
	}
	a, b := e.a.point(), e.b.point()
	dLat, dLon := b.Lat-a.Lat, b.Lon-a.Lon
	for _, lon := range [...]float64{d.Centre.Lon, d.Centre.Lon - math.Copysign(360, d.Centre.Lon)} {
		share := ((lon-a.Lon)*dLon + (d.Centre.Lat-a.Lat)*dLat) / (dLon*dLon + dLat*dLat)
		if share > 0 && share < 1 && d.Contains(Point{Lat: a.Lat + share*dLat, Lon: a.Lon + share*dLon}) {
			return true
		}
	}
	return d.holds(e.a) || d.holds(e.b)
}

// locate relies on a corner being a box's farthest point, which holds within 90 degrees of the centre.
func (d *disc) locate(r rect) placement {
	if !d.box.overlaps(r) {
		return outside
	}
	for _, corner := range r.corners() {
		if math.Abs(corner.point().Lon-d.Centre.Lon) >= 90 || d.lacks(corner) {
			return across
		}
	}
	return inside
}
