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
