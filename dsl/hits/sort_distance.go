package hits

import (
	"math"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/values"
)

// maxOrigins bounds the distances that each point of each match costs.
const maxOrigins = 1024

// distanceSort sorts by how far a document's points are from some others.
type distanceSort struct {
	origins        []geo.Point
	unit           float64 // in metres
	plane          bool
	ignoreUnmapped bool
}

func (f *sortField) parseDistance(r *parse.Reader) (err error) {
	d, unit, formula, validation := new(distanceSort), "m", "arc", "strict"
	f.distance, f.name = d, ""
	err = r.Options("_geo_distance", parse.Options{
		r.StringFunc("order", f.setOrder),
		r.StringFunc("mode", f.setMode),
		parse.Func("nested", func() error { return f.parseNested(r) }),
		parse.Var("unit", r.String, &unit),
		parse.Var("distance_type", r.String, &formula),
		parse.Var("validation_method", r.String, &validation),
		parse.Var("ignore_unmapped", r.Bool, &d.ignoreUnmapped),
		parse.Others(func(key string) error {
			if f.name != "" {
				return r.Errorf("Trying to reset fieldName to [%s], already set to [%s].", key, f.name)
			}
			f.name = key
			return d.parseOrigins(r)
		}),
	})
	d.plane = strings.EqualFold(formula, "plane")
	switch {
	case err != nil:
		return err
	case len(d.origins) == 0 || len(d.origins) > maxOrigins:
		return compat.IllegalArgument("Geo distance sorting needs at least one point, and at most [%d].", maxOrigins)
	case !d.plane && !strings.EqualFold(formula, "arc"):
		return compat.IllegalArgument("No geo distance for [%s]", formula)
	case f.mode != nil && *f.mode == values.Sum:
		return compat.IllegalArgument("sort_mode [sum] isn't supported for sorting by geo distance")
	}
	if d.unit, err = mapping.ParseDistance("1", unit); err != nil {
		return err
	}
	if len(d.origins) == 1 && d.unit == 1 && !f.descending && f.nested == nil && (f.mode == nil || *f.mode == values.Min) {
		d.plane = false // Elasticsearch leaves the plain nearest-first sort to Lucene, which knows only arcs
	}
	return d.validate(strings.ToLower(validation))
}

func (d *distanceSort) parseOrigins(r *parse.Reader) error {
	read := func() error {
		point, err := mapping.ReadGeoPoint(r)
		d.origins = append(d.origins, point)
		return err
	}
	if r.StartsWithNumber() {
		return read()
	}
	return r.OneOrMany(read)
}

func (d *distanceSort) validate(method string) error {
	for i, point := range d.origins {
		switch method {
		case "coerce":
			d.origins[i] = point.Normalized()
		case "ignore_malformed":
		case "strict":
			if !(math.Abs(point.Lat) <= 90 && math.Abs(point.Lon) <= 180) {
				return compat.IllegalArgument("illegal latitude or longitude [%v, %v] for [_geo_distance]", point.Lat, point.Lon)
			}
		default:
			return compat.IllegalArgument("unknown validation_method [%s]", method)
		}
	}
	return nil
}

func (c *sortColumn) bindDistance(s *reading.Shard, field *mapping.Field) error {
	c.Kind, c.held = mapping.Double, mapping.Double
	switch {
	case field == nil && c.distance.ignoreUnmapped:
		return nil
	case field == nil:
		return compat.IllegalArgument("failed to find mapper for [%s] for geo distance based sort", c.name)
	case field.Type != "geo_point":
		return s.Errorf("unable to apply geo distance sort to field [%s] of type [%s]", c.name, field.Type)
	}
	c.field = field.Name
	_, err := field.Column()
	return err
}

// measure returns a distance in the sort's unit.
func (d *distanceSort) measure(origin, point geo.Point) float64 {
	if d.plane {
		return origin.PlaneDistance(point) / d.unit
	}
	return origin.Distance(point) / d.unit
}
