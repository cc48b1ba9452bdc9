package mapping

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
)

// ReadGeoPoint reads a point in any of its forms: an object with lat and lon,
// GeoJSON, [lon, lat], "lat,lon", well-known text or a geohash. It does not
// check that the coordinates are in range.
func ReadGeoPoint(r *parse.Reader) (geo.Point, error) { return pointReader{}.read(r) }

// ParseGeoPoint is ReadGeoPoint for the forms that are text.
func ParseGeoPoint(text string) (geo.Point, error) { return pointReader{}.text(text) }

type pointReader struct{ refuseZ bool }

func (g pointReader) read(r *parse.Reader) (geo.Point, error) {
	switch r.Kind() {
	case parse.Object:
		return g.object(r)
	case parse.Array:
		var coordinates []string
		if err := r.Strings(&coordinates); err != nil {
			return geo.Point{}, err
		}
		return g.coordinates(coordinates, 1, 0)
	case parse.String:
		var text string
		if err := r.String(&text); err != nil {
			return geo.Point{}, err
		}
		return g.text(text)
	}
	return geo.Point{}, compat.ParseFailed("geo_point expected")
}

// coordinates reads two or three numbers, with the latitude and longitude at the given places.
func (g pointReader) coordinates(parts []string, lat, lon int) (p geo.Point, err error) {
	switch {
	case len(parts) < 2 || len(parts) > 3:
		return p, compat.ParseFailed("a geo_point has 2 or 3 coordinates but found: [%d]", len(parts))
	case len(parts) == 3 && g.refuseZ:
		return p, compat.ParseFailed("Exception parsing coordinates: found Z value [%s] but [ignore_z_value] parameter is [false]",
			parts[2])
	}
	if p.Lat, err = parse.ToFloat64(strings.TrimSpace(parts[lat])); err != nil {
		return p, compat.ParseFailed("latitude must be a number")
	}
	if p.Lon, err = parse.ToFloat64(strings.TrimSpace(parts[lon])); err != nil {
		return p, compat.ParseFailed("longitude must be a number")
	}
	return p, nil
}

func (g pointReader) text(text string) (geo.Point, error) {
	if rest, isWKT := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "point"); isWKT {
		inside, opened := strings.CutPrefix(strings.TrimSpace(rest), "(")
		if inside, closed := strings.CutSuffix(inside, ")"); opened && closed {
			return g.coordinates(strings.Fields(inside), 1, 0)
		}
		return geo.Point{}, compat.ParseFailed("Invalid WKT format")
	}
	if strings.Contains(text, ",") {
		return g.coordinates(strings.Split(text, ","), 0, 1)
	}
	cell, err := geo.GeohashBox(text)
	if err != nil {
		return geo.Point{}, compat.ParseFailed("%v", err)
	}
	return geo.Point{Lat: cell.MinLat, Lon: cell.MinLon}, nil
}

func (g pointReader) object(r *parse.Reader) (geo.Point, error) {
	var lat, lon, hash, kind string
	var coordinates []string
	err := r.Options("geo_point", parse.Options{
		parse.Var("lat", r.String, &lat).Nullable(),
		parse.Var("lon", r.String, &lon).Nullable(),
		parse.Var("geohash", r.String, &hash).Nullable(),
		parse.Var("type", r.String, &kind).Nullable(),
		parse.Var("coordinates", r.Strings, &coordinates).Nullable(),
		parse.Others(func(key string) error {
			return compat.ParseFailed("field [%s] not supported - must be one of: lon, lat, type, coordinates, geohash", key)
		}),
	})
	switch pair, geoJSON := lat != "" || lon != "", kind != "" || coordinates != nil; {
	case err != nil:
		return geo.Point{}, err
	case hash != "" && !pair && !geoJSON:
		return g.text(hash)
	case hash == "" && !pair && strings.EqualFold(kind, "point"):
		return g.coordinates(coordinates, 1, 0)
	case hash != "" || geoJSON:
		return geo.Point{}, compat.ParseFailed("a geo_point is either lat/lon, a geohash, or coordinates with the type Point")
	case lat == "":
		return geo.Point{}, compat.ParseFailed("Required [lat]")
	case lon == "":
		return geo.Point{}, compat.ParseFailed("Required [lon]")
	}
	return g.coordinates([]string{lat, lon}, 0, 1)
}
