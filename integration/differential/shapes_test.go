package differential

import (
	"fmt"
	"math"
	"strings"
)

// The atlas has shapes of every type, around the prime meridian and around the date line.

func atlas(g *generator) index {
	// With doc values, OpenSearch takes only one shape for each document.
	ix := index{RefreshEvery: pick(g, 0, 30), Mapping: object(properties(field("area", "geo_shape", `"doc_values":false`)))}
	for range 80 {
		shape := func() string { return g.geometry(pick(g, 1.0, 4, 12), true) }
		ix.Documents = append(ix.Documents, object(g.values("area", shape)))
	}
	return ix
}

type position struct{ lon, lat float64 }

func (g *generator) site() position {
	return position{lon: pick(g, 0.0, 0, 0, 180) + g.Float64()*20 - 10, lat: 40 + g.Float64()*10}
}

// star returns a closed counter-clockwise ring, whose corners are from least to most degrees from a centre.
// Near the date line its longitudes go on past 180.
func (g *generator) star(centre position, least, most float64) []position {
	ring := make([]position, 5+g.IntN(8))
	for i := range ring {
		sine, cosine := math.Sincos(2 * math.Pi * (float64(i) + g.Float64()/2) / float64(len(ring)))
		radius := least + g.Float64()*(most-least)
		ring[i] = position{lon: centre.lon + radius*cosine, lat: centre.lat + radius*sine}
	}
	return append(ring, ring[0])
}

// geometry returns GeoJSON or well-known text, which reaches up to size degrees from its centre.
func (g *generator) geometry(size float64, withLines bool) string {
	asText := g.IntN(3) == 0
	list := func(items ...string) string {
		if asText {
			return "(" + strings.Join(items, ", ") + ")"
		}
		return array(items...)
	}
	path := func(positions ...position) string {
		var items []string
		for _, p := range positions {
			if asText {
				items = append(items, fmt.Sprintf("%.4f %.4f", p.lon, p.lat))
			} else {
				items = append(items, fmt.Sprintf("[%.4f,%.4f]", p.lon, p.lat))
			}
		}
		return list(items...)
	}
	polygon := func(centre position) string {
		rings := []string{path(g.star(centre, size/2, size)...)}
		if g.IntN(3) == 0 {
			rings = append(rings, path(g.star(centre, size/8, size/4)...))
		}
		return list(rings...)
	}
	centre := g.site()
	corners := g.star(centre, size/2, size)
	for i := range corners { // for points and lines
		corners[i].lon = math.Remainder(corners[i].lon, 360)
	}
	west, east := math.Remainder(centre.lon-size, 360), math.Remainder(centre.lon+size, 360)
	kind, coordinates := "Polygon", polygon(centre)
	switch choice := g.IntN(8); {
	case choice == 0:
		kind, coordinates = "Point", path(corners[0])
		if !asText {
			coordinates = coordinates[1 : len(coordinates)-1]
		}
	case choice == 1:
		kind, coordinates = "MultiPoint", path(corners[:3]...)
	case choice == 2 && withLines:
		kind, coordinates = "LineString", path(corners[:3]...)
	case choice == 3:
		kind, coordinates = "MultiPolygon", list(coordinates, polygon(position{lon: centre.lon, lat: centre.lat - 2.1*size}))
	case choice == 4: // only its winding tells whether this one crosses the date line
		south, north := centre.lat-size, centre.lat+size
		coordinates = list(path(position{west, south}, position{east, centre.lat}, position{east, north}, position{west, north},
			position{west, south}))
	case choice == 5:
		return quote(fmt.Sprintf("BBOX (%.4f, %.4f, %.4f, %.4f)", west, east, centre.lat+size, centre.lat-size))
	}
	if asText {
		return quote(strings.ToUpper(kind) + " " + coordinates)
	}
	return object(member("type", quote(kind)), member("coordinates", coordinates))
}

func shapesRequest(g *generator) request {
	relation := pick(g, "intersects", "disjoint", "within", "contains")
	size := pick(g, 0.1, 2, 8, 15)
	shape := object(member("shape", g.geometry(size, relation != "within")), member("relation", quote(relation)))
	centre := g.site()
	query := pick(g,
		named("geo_shape", member("area", shape)), named("geo_shape", member("area", shape)), named("geo_shape", member("area", shape)),
		named("geo_distance", member("distance", pick(g, quoted("20km 300km")...)), member("area", g.point())),
		named("geo_bounding_box", member("area", fmt.Sprintf(`{"top":%.3f,"left":%.3f,"bottom":%.3f,"right":%.3f}`,
			centre.lat+size, math.Remainder(centre.lon-size, 360), centre.lat-size, math.Remainder(centre.lon+size, 360)))),
	)
	// Elasticsearch rounds a query's corners as it does a document's, and OpenSearch does not. So none may be on another's edge.
	query = replaced(query, `\.\d+`, "${0}05")
	query = named("constant_score", member("filter", query)) // OpenSearch scores a shape 0, and Elasticsearch 1
	return request{Path: "/_search", Body: object(member("query", query), `"size":100,"_source":false`)}
}
