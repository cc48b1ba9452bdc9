package query

import (
	"cmp"
	"math"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/search"
)

// ruler measures how far a field's values are from an origin.
type ruler struct {
	// open returns a function for a document's distances, valid until its next call.
	open func(*search.Leaf) func(doc uint32) []float64
	// length reads a distance as a request writes it.
	length func(text string) (float64, error)
}

// rulerFor takes the origin as JSON, since the field's type says how to read it.
func (c *Compiler) rulerFor(name string, origin []byte) (r ruler, err error) {
	column, err := c.numbers(name)
	if err != nil {
		return r, err
	}
	if column.Kind == mapping.GeoPoint {
		var from geo.Point
		err = parse.Read(origin, func(r *parse.Reader) (err error) {
			from, err = mapping.ReadGeoPoint(r)
			return err
		})
		return ruler{column.metresFrom(from), func(text string) (float64, error) { return mapping.ParseDistance(text, "m") }}, err
	}
	value := parse.Text("now")
	if origin != nil {
		if err := parse.Read(origin, func(r *parse.Reader) error { return r.Scalar(&value) }); err != nil {
			return r, err
		}
	}
	if column.Kind != mapping.Date && column.Kind != mapping.DateNanos {
		from, err := parse.ToFloat64(value.Text)
		return ruler{column.distancesFrom(from), parse.ToFloat64}, err
	}
	millis, err := mapping.Column{Kind: mapping.Date, DateFormat: column.DateFormat}.ParseNumber(value, mapping.DateOptions{Clock: c.Clock})
	return ruler{column.distancesFrom(float64(millis)), func(text string) (float64, error) {
		d, err := compat.ParseDuration("scale", text)
		return float64(d) / 1e6, err
	}}, err
}

func (n numbers) distancesFrom(origin float64) func(*search.Leaf) func(uint32) []float64 {
	return func(leaf *search.Leaf) func(uint32) []float64 {
		valuesOf := n.open(leaf)
		return func(doc uint32) []float64 {
			values := valuesOf(doc)
			for i, v := range values {
				values[i] = math.Abs(v - origin)
			}
			return values
		}
	}
}

func (n numbers) metresFrom(origin geo.Point) func(*search.Leaf) func(uint32) []float64 {
	return func(leaf *search.Leaf) func(uint32) []float64 {
		pointsOf := n.raw(leaf)
		var metres []float64
		return func(doc uint32) []float64 {
			metres = metres[:0]
			for _, point := range pointsOf(doc) {
				metres = append(metres, origin.Distance(geo.Decode(point)))
			}
			return metres
		}
	}
}

// decay is a gauss, exp or linear score function.
type decay struct {
	shape, field  string
	origin        []byte
	scale, offset string
	decay         float64
	mode          combination // of a document's several distances
}

func parseDecay(p *parser, shape string) (scoreFunction, error) {
	d := &decay{shape: shape, offset: "0", decay: 0.5, mode: minimum}
	err := p.Object(func(key string) error {
		if key == "multi_value_mode" {
			return choice(p, key, &d.mode, "\x00", "sum", "avg", "max", "min")()
		}
		d.field = key
		return p.fields(nil, options{
			"origin": into(p.Raw, &d.origin), "scale": into(p.String, &d.scale), "offset": into(p.String, &d.offset),
			"decay": into(p.Float64, &d.decay),
		})
	})
	if err == nil && (d.decay <= 0 || d.decay >= 1) {
		err = compat.IllegalArgument("function_score : decay must be in the range [0..1].")
	}
	return d.bind, p.requires(err, d.scale != "", "scale")
}

func (d *decay) bind(c *Compiler) (func(*search.Leaf) leafFunction, error) {
	if c.Mapping.Field(d.field) == nil {
		return nil, compat.IllegalArgument("unknown field [%s]", d.field)
	}
	r, err := c.rulerFor(d.field, d.origin)
	if err != nil {
		return nil, err
	}
	scale, scaleErr := r.length(d.scale)
	offset, offsetErr := r.length(d.offset)
	if err = cmp.Or(scaleErr, offsetErr); err == nil && (scale <= 0 || offset < 0) {
		err = compat.IllegalArgument("function_score : scale must be > 0.0, and offset must be >= 0.0")
	}
	curve := d.curve(scale)
	return func(leaf *search.Leaf) leafFunction {
		distancesOf := r.open(leaf)
		return eachWithin(0, 1, func(doc uint32) float64 { return curve(d.beyond(distancesOf(doc), offset)) })
	}, err
}

// curve is 1 at no distance, and d.decay at the scale.
func (d *decay) curve(scale float64) func(distance float64) float64 {
	rate := math.Log(d.decay) / scale
	switch d.shape {
	case "gauss":
		return func(distance float64) float64 { return math.Exp(rate / scale * distance * distance) }
	case "exp":
		return func(distance float64) float64 { return math.Exp(rate * distance) }
	}
	reach := scale / (1 - d.decay)
	return func(distance float64) float64 { return max(0, (reach-distance)/reach) }
}

// beyond returns a document's distance past the offset; none if it has no value.
func (d *decay) beyond(distances []float64, offset float64) (total float64) {
	for i, distance := range distances {
		distance = max(0, distance-offset)
		if i > 0 {
			distance = d.mode.of(total, distance)
		}
		total = distance
	}
	if d.mode == average && len(distances) > 1 {
		return total / float64(len(distances))
	}
	return total
}

// distanceFeature scores by pivot / (pivot + distance).
type distanceFeature struct {
	common
	field, pivot string
	origin       []byte
}

func parseDistanceFeature(p *parser) (Query, error) {
	q := &distanceFeature{common: plain}
	err := p.fields(&q.common, options{
		"field": into(p.String, &q.field), "pivot": into(p.String, &q.pivot), "origin": into(p.Raw, &q.origin),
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
	r, err := c.rulerFor(f.Name, q.origin)
	if err != nil {
		return nil, err
	}
	pivot, err := r.length(q.pivot)
	if err == nil && pivot <= 0 {
		err = compat.IllegalArgument("[pivot] must be greater than 0")
	}
	present, err := c.forField(f, search.Exists{Field: f.Name}, err)
	return scoreEach("distance score", present, func(leaf *search.Leaf) func(uint32) float32 {
		distancesOf := r.open(leaf)
		return func(doc uint32) float32 {
			if distances := distancesOf(doc); len(distances) > 0 {
				return float32(pivot / (pivot + slices.Min(distances)))
			}
			return 0
		}
	}), err
}
