package query

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/scoring"
	"github.com/taut-search/taut/engine/search"
)

// measure says how far a field's values are from an origin.
type measure struct {
	scoring.Distance
	// length reads a distance as a request writes it.
	length func(text string) (float64, error)
}

func parseMetres(text string) (float64, error) { return mapping.ParseDistance(text, "m") }

func parseMillis(text string) (float64, error) {
	d, err := compat.ParseDuration("scale", text)
	return float64(d) / 1e6, err
}

// measureFrom takes the origin as JSON, since the field's type says how to read it.
func (c *Compiler) measureFrom(name string, origin []byte) (m measure, err error) {
	var column mapping.Column
	m.Source, column, err = c.numbers(name)
	if err != nil {
		return m, err
	}
	if column.Kind == mapping.GeoPoint {
		m.Point, m.length = new(geo.Point), parseMetres
		err = parse.Read(origin, func(r *parse.Reader) (err error) {
			*m.Point, err = mapping.ReadGeoPoint(r)
			return err
		})
		return m, err
	}
	value := parse.Text("now")
	if origin != nil {
		if err := parse.Read(origin, func(r *parse.Reader) error { return r.Scalar(&value) }); err != nil {
			return m, err
		}
	}
	if !column.Kind.IsDate() {
		m.length = parse.ToFloat64
		m.Number, err = parse.ToFloat64(value.Text)
		return m, err
	}
	dates := mapping.Column{Kind: mapping.Date, DateFormat: column.DateFormat}
	millis, err := dates.ParseNumber(value, mapping.DateOptions{Clock: c.Clock})
	m.Number, m.length = float64(millis), parseMillis
	return m, err
}

var curves = map[string]scoring.Curve{"linear": scoring.Linear, "exp": scoring.Exponential, "gauss": scoring.Gaussian}

// decay is a gauss, exp or linear score function.
type decay struct {
	shape, field  string
	origin        []byte
	scale, offset string
	decay         float64
	mode          scoring.Combination // of a document's several distances
}

func parseDecay(p *parser, shape string) (scoreFunction, error) {
	d := &decay{shape: shape, offset: "0", decay: 0.5, mode: scoring.Min}
	err := p.fields(nil, parse.Options{
		choice(p, "multi_value_mode", &d.mode, "\x00", "sum", "avg", "max", "min"),
		parse.Others(func(key string) error {
			d.field = key
			return p.fields(nil, parse.Options{
				parse.Var("origin", p.Raw, &d.origin),
				parse.Var("scale", p.String, &d.scale),
				parse.Var("offset", p.String, &d.offset),
				parse.Var("decay", p.Float64, &d.decay),
			})
		}),
	})
	if err == nil && (d.decay <= 0 || d.decay >= 1) {
		err = compat.IllegalArgument("function_score : decay must be in the range [0..1].")
	}
	return d.bind, p.requires(err, d.scale != "", "scale")
}

func (d *decay) bind(c *Compiler) (scoring.Function, error) {
	if c.Mapping.Field(d.field) == nil {
		return nil, compat.IllegalArgument("unknown field [%s]", d.field)
	}
	r, err := c.measureFrom(d.field, d.origin)
	if err != nil {
		return nil, err
	}
	scale, scaleErr := r.length(d.scale)
	offset, offsetErr := r.length(d.offset)
	if err = cmp.Or(scaleErr, offsetErr); err == nil && (scale <= 0 || offset < 0) {
		err = compat.IllegalArgument("function_score : scale must be > 0.0, and offset must be >= 0.0")
	}
	return scoring.Decay{Distance: r.Distance, Curve: curves[d.shape], Offset: offset, Scale: scale, AtScale: d.decay, Mode: d.mode}, err
}

// distanceFeature scores by pivot / (pivot + distance).
type distanceFeature struct {
	common
	field, pivot string
	origin       []byte
}

func parseDistanceFeature(p *parser) (Query, error) {
	q := &distanceFeature{common: plain}
	err := p.fields(&q.common, parse.Options{
		parse.Var("field", p.String, &q.field),
		parse.Var("pivot", p.String, &q.pivot),
		parse.Var("origin", p.Raw, &q.origin),
	})
	return q, p.requires(p.requires(p.requires(err, q.field != "", "field"), q.pivot != "", "pivot"), q.origin != nil, "origin")
}

func (q *distanceFeature) compile(c *Compiler) (search.Query, error) {
	f := c.Mapping.Field(q.field)
	if f == nil {
		return search.None{}, nil
	}
	if !slices.Contains([]string{"date", "date_nanos", "geo_point"}, f.Type) {
		return nil, compat.IllegalArgument(
			"Illegal data type of [%s]![distance_feature] query can only be run on a date, date_nanos or geo_point field type!", f.Type)
	}
	r, err := c.measureFrom(f.Name, q.origin)
	if err != nil {
		return nil, err
	}
	pivot, err := r.length(q.pivot)
	if err == nil && pivot <= 0 {
		err = compat.IllegalArgument("[pivot] must be greater than 0")
	}
	present, err := c.forField(f, search.Exists{Field: f.Name}, err)
	return scoring.DistanceFeature{Query: present, Distance: r.Distance, Pivot: pivot}.Build(), err
}
