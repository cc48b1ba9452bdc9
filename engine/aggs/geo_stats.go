package aggs

import (
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/values"
)

// GeoMetric collects the bounds and the centroid of points. Its Partial has GeoStats, unless
// there are none.
type GeoMetric struct{ Source values.Source }

// GeoStats has the latitudes of points, and their longitudes on each side of the prime
// meridian.
type GeoStats struct{ Lat, East, West Stats }

// Add merges other into p.
func (p *GeoStats) Add(other *GeoStats) {
	p.Lat.Add(other.Lat)
	p.East.Add(other.East)
	p.West.Add(other.West)
}

func addPoints(p *GeoStats, points []int64) error {
	for _, encoded := range points {
		point := geo.Decode(encoded)
		p.Lat.Observe(point.Lat)
		if point.Lon >= 0 {
			p.East.Observe(point.Lon)
		} else {
			p.West.Observe(point.Lon)
		}
	}
	return nil
}

func (e *GeoMetric) bind(s scope) factory {
	v := s.bindSource(e.Source)
	return func() aggregator {
		source := v.open()
		return &fold[GeoStats]{
			run:    s.Run,
			add:    func(b *docBatch, all []GeoStats) error { return addValues(source, b, all, addPoints) },
			merge:  always((*GeoStats).Add),
			export: func(p *GeoStats) (Partial, error) { return Partial{GeoStats: new(*p)}, nil },
		}
	}
}

// ShapeCentroid collects the centroid of shapes, in which each counts by its geo.Mass. Its
// Partial has the GeoStats of as many points as there are shapes, all at that centroid. So
// shards weigh by their number of shapes, as they do in Elasticsearch.
type ShapeCentroid struct{ Shapes *values.ShapeColumns }

type shapeCentroid struct {
	centre geo.Centroid
	count  int64
}

func (c *shapeCentroid) merge(other *shapeCentroid) {
	c.centre.Add(other.centre)
	c.count += other.count
}

func (c *shapeCentroid) export() (Partial, error) {
	repeated := func(x float64) Stats {
		return Stats{Count: c.count, Min: x, Max: x, Sum: Total{}.Plus(x * float64(c.count))}
	}
	return Partial{GeoStats: &GeoStats{Lat: repeated(c.centre.Lat), East: repeated(c.centre.Lon)}}, nil
}

func (e *ShapeCentroid) bind(s scope) factory {
	boundCentres, boundMasses := s.bindSource(e.Shapes.Centroids()), s.bindSource(e.Shapes.Masses())
	return func() aggregator {
		centres, masses := boundCentres.open(), boundMasses.open()
		var list values.List
		add := func(b *docBatch, all []shapeCentroid) error {
			if err := masses.readInto(b, &list); err != nil {
				return err
			}
			next := 0 // each shape has one centre and one mass, so the two lists are in step
			return addValues(centres, b, all, func(c *shapeCentroid, points []int64) error {
				for _, point := range points {
					c.centre.Add(geo.Centroid{Point: geo.Decode(point), Mass: geo.DecodeMass(list.Values[next])})
					next++
				}
				c.count += int64(len(points))
				return nil
			})
		}
		return &fold[shapeCentroid]{run: s.Run, add: add, merge: always((*shapeCentroid).merge), export: (*shapeCentroid).export}
	}
}
