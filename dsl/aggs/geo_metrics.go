package aggs

import (
	"github.com/taut-search/taut/engine/aggs"
)

// extent is an aggregation that reads where points lie.
type extent struct{ *valueSpec }

func (e extent) plan(_ *node, p *planner, _ []aggs.Plan) (aggs.Plan, error) {
	c, err := e.resolve(p, points)
	return &aggs.Extent{Source: c.source}, err
}

// placesOf also returns the longitudes of both sides together.
func placesOf(res *result) (places aggs.Places, lon aggs.Stats) {
	for _, p := range res.parts {
		if p.Places != nil {
			places.Add(p.Places)
		}
	}
	lon = places.East
	lon.Add(places.West)
	return places, lon
}

func (w *writer) point(name string, lat, lon float64) {
	w.open(name, '{')
	w.double("lat", lat)
	w.double("lon", lon)
	w.close('}')
}

type geoBounds struct {
	extent
	wraps bool
}

func parseGeoBounds(p *parser) (_ aggregation, err error) {
	g := &geoBounds{wraps: true}
	g.valueSpec, err = p.values(options{"wrap_longitude": into(p.Bool, &g.wraps)})
	return g, err
}

func (g *geoBounds) sides(res *result) (top, left, bottom, right float64) {
	places, lon := placesOf(res)
	left, right = lon.Value(aggs.Min), lon.Value(aggs.Max)
	if east, west := places.East, places.West; g.wraps && east.Count > 0 && west.Count > 0 && (180-east.Min)+(west.Max+180) < right-left {
		left, right = east.Min, west.Max // the box over the date line is narrower
	}
	return places.Lat.Value(aggs.Max), left, places.Lat.Value(aggs.Min), right
}

func (g *geoBounds) value(_ *schema, res *result, key string) (float64, error) {
	top, left, bottom, right := g.sides(res)
	return among(res, key, []named{{"top", top}, {"left", left}, {"bottom", bottom}, {"right", right}})
}

func (g *geoBounds) write(r *reducer, res *result) {
	if top, left, bottom, right := g.sides(res); isFinite(top) {
		r.open("bounds", '{')
		r.point("top_left", top, left)
		r.point("bottom_right", bottom, right)
		r.close('}')
	}
}

type geoCentroid struct{ extent }

func parseGeoCentroid(p *parser) (aggregation, error) {
	v, err := p.values(nil)
	return geoCentroid{extent{v}}, err
}

func (geoCentroid) value(_ *schema, res *result, key string) (float64, error) {
	places, lon := placesOf(res)
	return among(res, key, []named{
		{"lat", places.Lat.Value(aggs.Avg)}, {"lon", lon.Value(aggs.Avg)}, {"count", float64(res.scaled(lon.Count))},
	})
}

func (geoCentroid) write(r *reducer, res *result) {
	places, lon := placesOf(res)
	if lon.Count > 0 {
		r.point("location", places.Lat.Value(aggs.Avg), lon.Value(aggs.Avg))
	}
	r.integer("count", res.scaled(lon.Count))
}
