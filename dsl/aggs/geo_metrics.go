package aggs

import (
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

// geoMetric is what geo_bounds and geo_centroid share.
type geoMetric struct{ *valueSpec }

func (e geoMetric) plan(n *node, p *planner, _ []aggs.Plan) (aggs.Plan, error) {
	switch shapes, err := e.shapes(p); {
	case err != nil:
		return nil, err
	case shapes != nil && n.kind == "geo_centroid":
		return &aggs.ShapeCentroid{Shapes: shapes}, nil
	case shapes != nil:
		return &aggs.GeoMetric{Source: shapes.Extremes()}, nil
	}
	c, err := e.resolve(p, points)
	return &aggs.GeoMetric{Source: c.source}, err
}

// geoStatsOf merges a result's parts. It also returns the longitudes of both hemispheres
// together.
func geoStatsOf(res *result) (geoStats aggs.GeoStats, lon aggs.Stats) {
	for _, p := range res.parts {
		if p.GeoStats != nil {
			geoStats.Add(p.GeoStats)
		}
	}
	lon = geoStats.East
	lon.Add(geoStats.West)
	return geoStats, lon
}

func (w *writer) point(name string, lat, lon float64) {
	w.open(name, '{')
	w.double("lat", lat)
	w.double("lon", lon)
	w.close('}')
}

type geoBounds struct {
	geoMetric
	wraps bool
}

func parseGeoBounds(p *parser) (_ aggregation, err error) {
	g := &geoBounds{wraps: true}
	g.valueSpec, err = p.values(parse.Options{parse.Var("wrap_longitude", p.Bool, &g.wraps)})
	return g, err
}

func (g *geoBounds) sides(res *result) (top, left, bottom, right float64) {
	geoStats, lon := geoStatsOf(res)
	left, right = lon.Value(aggs.Min), lon.Value(aggs.Max)
	east, west := geoStats.East, geoStats.West
	if g.wraps && east.Count > 0 && west.Count > 0 && (180-east.Min)+(west.Max+180) < right-left {
		left, right = east.Min, west.Max // the box over the date line is narrower
	}
	return geoStats.Lat.Value(aggs.Max), left, geoStats.Lat.Value(aggs.Min), right
}

func (g *geoBounds) value(_ *schema, res *result, key string) (float64, error) {
	top, left, bottom, right := g.sides(res)
	return namedValue(res, key, []namedNumber{{"top", top}, {"left", left}, {"bottom", bottom}, {"right", right}})
}

func (g *geoBounds) write(r *reducer, res *result) {
	if top, left, bottom, right := g.sides(res); isFinite(top) {
		r.open("bounds", '{')
		r.point("top_left", top, left)
		r.point("bottom_right", bottom, right)
		r.close('}')
	}
}

type geoCentroid struct{ geoMetric }

func parseGeoCentroid(p *parser) (aggregation, error) {
	v, err := p.values(nil)
	return geoCentroid{geoMetric{v}}, err
}

func (geoCentroid) value(_ *schema, res *result, key string) (float64, error) {
	geoStats, lon := geoStatsOf(res)
	return namedValue(res, key, []namedNumber{
		{"lat", geoStats.Lat.Value(aggs.Avg)}, {"lon", lon.Value(aggs.Avg)}, {"count", float64(res.scaled(lon.Count))},
	})
}

func (geoCentroid) write(r *reducer, res *result) {
	geoStats, lon := geoStatsOf(res)
	if lon.Count > 0 {
		r.point("location", geoStats.Lat.Value(aggs.Avg), lon.Value(aggs.Avg))
	}
	r.integer("count", res.scaled(lon.Count))
}
