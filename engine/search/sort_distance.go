package search

import (
	"math"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/values"
)

// distances is where the values of a SortKey come from, if they are those between points and some origins.
type distances struct {
	points       values.Source
	origins      []geo.Point
	south, north float64 // the origins' latitudes
	unit         float64 // in metres
}

// OfDistances says that the key's Source measures from each of some points to each of some origins, in a unit of so
// many metres. A sort then measures only the points that could be near enough, or far enough.
func (k SortKey) OfDistances(points values.Source, origins []geo.Point, unit float64) SortKey {
	d := &distances{points: points, origins: origins, south: math.Inf(1), north: math.Inf(-1), unit: unit}
	for _, origin := range origins {
		d.south, d.north = min(d.south, origin.Lat), max(d.north, origin.Lat)
	}
	if points.Verbatim() && points.Missing == nil && d.south >= -90 && d.north <= 90 {
		k.distances = d
	}
	return k
}

// distanceCandidates is sortColumn.candidates for a key that is OfDistances. Points are stored in the order of their latitudes.
func (c *sortColumn) distanceCandidates(block int, last sortCode, set *Bits) bool {
	d := c.distances
	column := d.points.Column(c.leaf.Leaf)
	if column == nil {
		return false
	}
	b := column.Block(block)
	if !b.Full && c.missing <= last {
		return false
	}
	const slack = 10 // metres, which is more than a distance is rounded by
	const degreesPerMetre = 180 / math.Pi / geo.EarthRadius
	metres := document.DecodeFloat64(last^c.flip) * d.unit
	if c.Descending {
		return b.Full && d.addFarRows(set, &b, max(metres-slack, 0)*degreesPerMetre)
	}
	degrees := (metres + slack) * degreesPerMetre
	b.MatchRange(set, int64(geo.EncodeLat(d.south-degrees))<<32, int64(geo.EncodeLatCeil(d.north+degrees))<<32|math.MaxUint32)
	return true
}

// addFarRows adds the rows of a full block that may be at least so many degrees from an origin. No distance is
// longer than the straight line on a map, drawn as wide as the earth is at the latitude nearest the equator.
func (d *distances) addFarRows(set *Bits, b *segment.Block, degrees float64) bool {
	south, north := min(d.south, geo.Decode(b.Min).Lat), max(d.north, geo.Decode(b.Max).Lat)
	width := math.Cos(max(south, -north, 0) * math.Pi / 180)
	for row := range b.Count {
		point := geo.Decode(b.Value(row))
		for _, origin := range d.origins {
			if up, across := point.Lat-origin.Lat, (point.Lon-origin.Lon)*width; up*up+across*across >= degrees*degrees {
				set.Set(uint32(row))
			}
		}
	}
	return true
}
