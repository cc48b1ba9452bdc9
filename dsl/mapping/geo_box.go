package mapping

import (
	"fmt"
	"math"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
)

// ReadGeoBox reads a box by its sides, its corners or well-known text. It crosses the
// date line if its longitudes descend. The owner is for errors.
func ReadGeoBox(r *parse.Reader, owner string) (geo.Box, error) {
	b := geo.Box{MinLat: math.NaN(), MaxLat: math.NaN(), MinLon: math.NaN(), MaxLon: math.NaN()}
	var cell geo.Box
	corner := func(lat, cellLat, lon, cellLon *float64) func() error {
		return func() (err error) {
			cell, err = readCell(r)
			*lat, *lon = *cellLat, *cellLon
			return err
		}
	}
	err := r.Options(owner, parse.Options{
		parse.Var("top", r.Float64, &b.MaxLat),
		parse.Var("bottom", r.Float64, &b.MinLat),
		parse.Var("left", r.Float64, &b.MinLon),
		parse.Var("right", r.Float64, &b.MaxLon),
		parse.Func("top_left", corner(&b.MaxLat, &cell.MaxLat, &b.MinLon, &cell.MinLon)),
		parse.Func("top_right", corner(&b.MaxLat, &cell.MaxLat, &b.MaxLon, &cell.MaxLon)),
		parse.Func("bottom_left", corner(&b.MinLat, &cell.MinLat, &b.MinLon, &cell.MinLon)),
		parse.Func("bottom_right", corner(&b.MinLat, &cell.MinLat, &b.MaxLon, &cell.MaxLon)),
		parse.Func("wkt", func() error { return readEnvelope(r, &b) }),
	})
	switch {
	case err != nil:
	case math.IsNaN(b.MinLat + b.MaxLat + b.MinLon + b.MaxLon):
		err = r.Errorf("failed to parse bounding box. Expected top, left, bottom and right")
	case b.MaxLat < b.MinLat:
		err = compat.IllegalArgument("top is below bottom corner: %v vs. %v", b.MaxLat, b.MinLat)
	}
	return b, err
}

// readCell reads a point as a box without extent, and a geohash as the whole of its cell.
func readCell(r *parse.Reader) (cell geo.Box, err error) {
	var value parse.Scalar
	if err := r.Value(&value); err != nil {
		return cell, err
	}
	if cell, err := geo.GeohashBox(value.Text); err == nil && value.Kind == parse.String {
		return cell, nil
	}
	err = readJSON(value, func(r *parse.Reader) error {
		p, err := ReadGeoPoint(r)
		cell = geo.Box{MinLat: p.Lat, MaxLat: p.Lat, MinLon: p.Lon, MaxLon: p.Lon}
		return err
	})
	return cell, err
}

func readEnvelope(r *parse.Reader, b *geo.Box) error {
	return r.StringTo(func(text string) error {
		plain := strings.ToUpper(strings.Join(strings.Fields(text), ""))
		if _, err := fmt.Sscanf(plain, "BBOX(%g,%g,%g,%g)", &b.MinLon, &b.MaxLon, &b.MaxLat, &b.MinLat); err != nil {
			return r.Errorf("failed to parse WKT bounding box [%s]", text)
		}
		return nil
	})
}
