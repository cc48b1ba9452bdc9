package mapping

import (
	"cmp"
	"fmt"
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
)

var (
	ignoreZ = flag("ignore_z_value", true).changing(freely)

	geoPointType = &fieldType{
		name: "geo_point",
		parameters: []*parameter{
			index, docValues, store, ignoreMalformed, ignoreZ, nullValue, copyTo, meta, indexScript, onScriptError, metric,
		},
		build: func(d *definition, f *Field, _ *Mapping) (Values, error) {
			f.takesObjects = true
			return GeoPoints{refuseZ: !d.flag(ignoreZ), normalize: f.ignoreMalformed}, nil
		},
	}
)

// GeoPoints is the Values of a geo_point field: a column of geo.Point.Encode.
type GeoPoints struct{ refuseZ, normalize bool }

func (g GeoPoints) point(value parse.Scalar) (p geo.Point, err error) {
	reader := pointReader{refuseZ: g.refuseZ}
	err = readJSON(value, func(r *parse.Reader) error {
		p, err = reader.read(r)
		return err
	})
	switch {
	case err != nil:
	case g.normalize && !math.IsNaN(p.Lat-p.Lat+p.Lon-p.Lon):
		p = p.Normalized()
	case !(math.Abs(p.Lat) <= 90):
		err = compat.IllegalArgument("illegal latitude value [%s]", compat.FormatDouble(p.Lat))
	case !(math.Abs(p.Lon) <= 180):
		err = compat.IllegalArgument("illegal longitude value [%s]", compat.FormatDouble(p.Lon))
	}
	return p, err
}

func (g GeoPoints) add(w *writer, f *Field, value parse.Scalar) error {
	p, err := g.point(value)
	if err == nil {
		w.addNumber(f, p.Encode())
	}
	return err
}

func (g GeoPoints) summarize(value parse.Scalar) []string {
	if p, err := g.point(value); err == nil {
		return []string{p.Geohash(geo.MaxGeohashLength)}
	}
	return nil
}

func (g GeoPoints) appendStored(dst []byte, value parse.Scalar) []byte {
	p, _ := g.point(value)
	return appendLatLon(dst, p)
}

func appendLatLon(dst []byte, p geo.Point) []byte {
	return fmt.Appendf(dst, `"%s, %s"`, compat.FormatDouble(p.Lat), compat.FormatDouble(p.Lon))
}

func pointFormat(format string) (func(dst []byte, p geo.Point) []byte, error) {
	layout := map[string]string{"geojson": `{"coordinates":[%s,%s],"type":"Point"}`, "wkt": `"POINT (%s %s)"`}[cmp.Or(format, "geojson")]
	if layout == "" {
		return nil, compat.Unsupported("The geometry format [%s]", format)
	}
	return func(dst []byte, p geo.Point) []byte {
		return fmt.Appendf(dst, layout, compat.FormatDouble(p.Lon), compat.FormatDouble(p.Lat))
	}, nil
}

func (g GeoPoints) printer(format string) (printer, error) {
	show, err := pointFormat(format)
	return func(dst []byte, value parse.Scalar) []byte {
		p, _ := g.point(value)
		return show(dst, p)
	}, err
}

// PointPrinter prints the values of a column of points in a geometry format.
func PointPrinter(format string) (func(dst []byte, n int64) []byte, error) {
	show, err := pointFormat(format)
	return func(dst []byte, n int64) []byte { return show(dst, geo.Decode(n)) }, err
}

func (GeoPoints) column() Column { return Column{Kind: GeoPoint} }
