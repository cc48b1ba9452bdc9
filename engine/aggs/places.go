package aggs

import (
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/values"
)

// Extent measures where points lie. Its Partial has Places, unless there are none.
type Extent struct{ Source values.Source }

// Places is the latitudes of points, and their longitudes on each side of the prime meridian.
type Places struct{ Lat, East, West Stats }

// Add merges other into p.
func (p *Places) Add(other *Places) {
	p.Lat.Add(other.Lat)
	p.East.Add(other.East)
	p.West.Add(other.West)
}

func addPoints(p *Places, points []int64) error {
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

func (e *Extent) bind(s scope) maker {
	v := s.bindSource(e.Source)
	return func() aggregator {
		source := v.open()
		return &fold[Places]{
			run:    s.Run,
			add:    func(b *batch, all []Places) error { return addValues(source, b, all, addPoints) },
			merge:  always((*Places).Add),
			export: func(p *Places) (Partial, error) { return Partial{Places: new(*p)}, nil },
		}
	}
}
