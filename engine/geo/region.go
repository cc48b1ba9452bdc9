package geo

import (
	"cmp"
	"math"
	"slices"
)

// Region is an area that points can lie in.
type Region interface {
	// Latitudes returns a band that holds the whole region.
	Latitudes() (south, north float64)
	Contains(p Point) bool
}

// EncodedRange returns the column values between which all points of a region lie.
// The latitude leads a point's encoding, so a band of latitudes is such a range.
func EncodedRange(r Region) (lo, hi int64) {
	south, north := r.Latitudes()
	return int64(EncodeLat(max(-90, south))) << 32, int64(EncodeLat(min(90, north)))<<32 | math.MaxUint32
}

// Circle is the points within a distance of a centre, along the surface.
type Circle struct {
	Centre Point
	Radius float64 // in metres
}

func (c Circle) Latitudes() (south, north float64) {
	const metresPerDegree = 111_000 // rounded down, so that the band is too wide rather than too narrow
	return c.Centre.Lat - c.Radius/metresPerDegree, c.Centre.Lat + c.Radius/metresPerDegree
}

func (c Circle) Contains(p Point) bool { return c.Centre.Distance(p) <= c.Radius }

// rectangle is a Box whose edges have moved inward to the grid that points are stored on.
type rectangle struct {
	box                  Box
	southWest, northEast Point
}

// Rectangle returns the region of a box, which crosses the date line if its longitudes descend.
func Rectangle(b Box) Region {
	return &rectangle{
		box:       b,
		southWest: Decode(int64(EncodeLatCeil(b.MinLat))<<32 | int64(uint32(EncodeLonCeil(b.MinLon)))),
		northEast: Decode(Point{Lat: b.MaxLat, Lon: b.MaxLon}.Encode()),
	}
}

func (r *rectangle) Latitudes() (south, north float64) { return r.southWest.Lat, r.northEast.Lat }

func (r *rectangle) Contains(p Point) bool {
	if p.Lat < r.southWest.Lat || p.Lat > r.northEast.Lat || r.box.MinLat >= 90 {
		return false
	}
	east := p.Lon >= r.southWest.Lon && r.box.MinLon < 180
	west := p.Lon <= r.northEast.Lon
	if r.box.MinLon > r.box.MaxLon {
		return east || west
	}
	return east && west
}

// Polygon is a ring of at least three corners. Its edges are straight on a flat map.
type Polygon []Point

func (ring Polygon) Latitudes() (south, north float64) {
	byLatitude := func(a, b Point) int { return cmp.Compare(a.Lat, b.Lat) }
	return slices.MinFunc(ring, byLatitude).Lat, slices.MaxFunc(ring, byLatitude).Lat
}

// Contains counts the edges that a ray from the point to the east crosses.
func (ring Polygon) Contains(p Point) (inside bool) {
	previous := ring[len(ring)-1]
	for _, next := range ring {
		if (next.Lat > p.Lat) != (previous.Lat > p.Lat) &&
			p.Lon <= next.Lon+(previous.Lon-next.Lon)*(p.Lat-next.Lat)/(previous.Lat-next.Lat) {
			inside = !inside
		}
		previous = next
	}
	return inside
}

// cellRegion is the points that a grid puts in one of its cells.
type cellRegion struct {
	grid Grid
	cell int64
	box  Box
}

// CellRegion takes a box whose inside is the cell's, and that holds the whole cell.
func CellRegion(grid Grid, cell int64, box Box) Region { return &cellRegion{grid, cell, box} }

// cellMargin is in degrees, and well beyond the rounding of points and of a cell's edges.
const cellMargin = 1e-6

// WithoutMargin returns the part of a cell's box that is surely the cell's. The smallest cells have none.
func (b Box) WithoutMargin() (_ Box, hasRoom bool) {
	b = Box{MinLat: b.MinLat + cellMargin, MaxLat: b.MaxLat - cellMargin, MinLon: b.MinLon + cellMargin, MaxLon: b.MaxLon - cellMargin}
	return b, b.MinLat < b.MaxLat && b.MinLon < b.MaxLon
}

func (c *cellRegion) Latitudes() (south, north float64) {
	return c.box.MinLat - cellMargin, c.box.MaxLat + cellMargin
}

// Contains asks the grid only near an edge, since placing a point in a tile takes a sine and a logarithm.
func (c *cellRegion) Contains(p Point) bool {
	depth := min(p.Lat-c.box.MinLat, c.box.MaxLat-p.Lat, p.Lon-c.box.MinLon, c.box.MaxLon-p.Lon)
	return depth > cellMargin || depth > -cellMargin && c.grid.Cell(p) == c.cell
}
