package geo

import "math"

// Mass is how much a shape counts towards a centroid: its number of points, its length or its
// area, in degrees. Only the parts of the highest dimension count.
type Mass struct {
	Dimension int
	Weight    float64
}

const weightBits = 61 // a float64 without its sign and its two lowest bits

// Encode returns the mass as a column value.
func (m Mass) Encode() int64 {
	return int64(m.Dimension)<<weightBits | int64(math.Float64bits(m.Weight)>>2)
}

// DecodeMass reverses Mass.Encode.
func DecodeMass(n int64) Mass {
	return Mass{Dimension: int(n >> weightBits), Weight: math.Float64frombits(uint64(n) % (1 << weightBits) << 2)}
}

// Centroid is a centre of mass. The zero value has no mass.
type Centroid struct {
	Point
	Mass
}

// Add moves the centre towards another one.
func (c *Centroid) Add(other Centroid) {
	switch {
	case other.Weight == 0 || other.Dimension < c.Dimension:
	case c.Weight == 0 || other.Dimension > c.Dimension:
		*c = other
	default:
		c.Weight += other.Weight
		c.Lat += (other.Lat - c.Lat) * (other.Weight / c.Weight)
		c.Lon += (other.Lon - c.Lon) * (other.Weight / c.Weight)
	}
}

// centroid is for a point, a line or a polygon. One that has collapsed counts in a lower dimension.
func (g Geometry) centroid() (c Centroid) {
	if g.Type == PolygonType {
		for i, ring := range g.Paths {
			area, centre := ringCentroid(ring)
			area = math.Abs(area)
			if i > 0 {
				area = -area
			}
			c.Add(Centroid{Point: centre, Mass: Mass{Dimension: 2, Weight: area}})
		}
		if c.Weight > 0 {
			return c
		}
	}
	path := g.Paths[0]
	c = Centroid{Point: path[0].Point, Mass: Mass{Weight: 1}}
	for i, b := range path[1:] {
		a := path[i]
		middle := Point{Lat: (a.Lat + b.Lat) / 2, Lon: (a.Lon + b.Lon) / 2}
		c.Add(Centroid{Point: middle, Mass: Mass{Dimension: 1, Weight: math.Hypot(b.Lat-a.Lat, b.Lon-a.Lon)}})
	}
	return c
}

// ringCentroid returns a ring's centre and its area, which is negative if it winds clockwise.
// It measures from the first corner, so that a small ring far from the origin keeps its digits.
func ringCentroid(ring []Position) (area float64, centre Point) {
	origin := ring[0]
	var twice, lat, lon float64
	for i, b := range ring[1:] {
		ax, ay := ring[i].Lon-origin.Lon, ring[i].Lat-origin.Lat
		bx, by := b.Lon-origin.Lon, b.Lat-origin.Lat
		cross := float64(ax*by) - float64(ay*bx)
		twice += cross
		lon += (ax + bx) * cross
		lat += (ay + by) * cross
	}
	return twice / 2, Point{Lat: origin.Lat + lat/(3*twice), Lon: origin.Lon + lon/(3*twice)}
}
