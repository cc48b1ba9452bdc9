package aggs

import (
	"math"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/document"
)

// schema holds the formats and sort orders that mappings give a request's aggregations. While a
// shard plans, it is that shard's. While results are reduced, it is what all shards agree on.
type schema struct {
	formats []format     // by values
	orders  []hits.Order // by sort
}

func (s *schema) formatOf(v *valueSpec) *format { return &s.formats[v.index] }

// format reads and shows the values of a column. The zero value shows plain numbers.
// As keys, floats of any width are in the Float64 encoding.
type format struct {
	mapping.Column
	dateOptions mapping.DateOptions
	dates       *javatime.Format
	decimal     *compat.DecimalFormat
}

func isFloat(k mapping.Kind) bool { return k == mapping.Float || k == mapping.Double }

func (f *format) set(v *valueSpec, column mapping.Column, clock *mapping.Clock) (err error) {
	*f = format{Column: column, dateOptions: mapping.DateOptions{Clock: clock, Zone: v.zone}}
	switch {
	case column.Kind == mapping.Date:
		f.Column = v.asDates(column)
		f.dates, err = f.Dates()
		if v.format != "" {
			f.dateOptions.Format = f.dates
		}
	case v.format == "":
	case column.Kind == mapping.Unmapped:
		f.decimal, _ = compat.ParseDecimalFormat(v.format) // it may be meant for dates
	case column.Kind.HasTerms() || column.Kind == mapping.Boolean || column.Kind.IsGeo():
		err = compat.IllegalArgument("Field [%s] does not support custom formats", v.field)
	default:
		f.decimal, err = compat.ParseDecimalFormat(v.format)
	}
	return err
}

// parseKey reads a value in a request.
func (f *format) parseKey(value parse.Scalar) (key aggs.Key, err error) {
	switch {
	case f.Kind == mapping.GeoShape:
		shape, err := parseShape(value)
		return aggs.Key{Number: shape.Centroid.Point.Encode()}, err
	case f.Kind == mapping.GeoPoint:
		point, err := parsePoint(value)
		return aggs.Key{Number: point.Normalized().Encode()}, err
	case value.Kind == parse.Object || value.Kind == parse.Array:
		err = compat.IllegalArgument("[%s] is not a single value", value.Text)
	case f.Kind.HasTerms() || f.Kind == mapping.Unmapped:
		key.Term, err = f.Kind.ParseTerm(value)
	case isFloat(f.Kind):
		var x float64
		x, err = parse.ToFloat64(value.Text)
		key.Number = document.EncodeFloat64(x)
	default:
		key.Number, err = f.ParseNumber(value, f.dateOptions)
	}
	return key, err
}

// float returns a key that is a number.
func (f *format) float(key int64) float64 {
	if isFloat(f.Kind) {
		return document.DecodeFloat64(key)
	}
	return f.Kind.Encoding().Float(key)
}

// hasText reports whether numbers are also shown as a string.
func (f *format) hasText() bool {
	return f.Kind == mapping.Date || f.Kind == mapping.Boolean || f.decimal != nil
}

// appendFloat appends the text of an output.
func (f *format) appendFloat(dst []byte, x float64) []byte {
	switch {
	case f.decimal != nil:
		return f.decimal.Append(dst, x)
	case f.Kind == mapping.Boolean:
		return strconv.AppendBool(dst, x != 0)
	case f.Kind != mapping.Date:
		return append(dst, compat.FormatDouble(x)...)
	case math.IsNaN(x):
		x = 0
	}
	const largest = 1<<63 - 1024 // the last float below 2^63
	return f.dates.Append(dst, int64(min(max(x, -largest), largest)), f.dateOptions.Zone)
}

// appendKey appends the text of a key.
func (f *format) appendKey(dst []byte, key aggs.Key) []byte {
	switch {
	case f.Kind.HasTerms():
		return append(dst, f.Kind.TermText(key.Term)...)
	case f.Kind == mapping.Date:
		return f.dates.Append(dst, key.Number, f.dateOptions.Zone)
	case isFloat(f.Kind) || f.Kind == mapping.Boolean || f.Kind == mapping.Unsigned && f.decimal != nil:
		return f.appendFloat(dst, f.float(key.Number))
	case f.decimal != nil:
		return f.decimal.AppendInt(dst, key.Number)
	}
	return f.AppendValue(dst, key.Number, nil)
}

func (f *format) keyText(key aggs.Key) string { return string(f.appendKey(nil, key)) }

// appendRaw appends a key as JSON, with numbers of every kind as numbers.
func (f *format) appendRaw(dst []byte, key aggs.Key) []byte {
	switch {
	case key.Null:
		return append(dst, "null"...)
	case f.Kind.HasTerms():
		return compat.AppendString(dst, f.Kind.TermText(key.Term))
	case isFloat(f.Kind):
		return compat.AppendDouble(dst, f.float(key.Number))
	case f.Kind == mapping.Unsigned:
		return f.AppendValue(dst, key.Number, nil)
	}
	return strconv.AppendInt(dst, key.Number, 10)
}

// appendShown appends a key as JSON, as text if it has one.
func (f *format) appendShown(dst []byte, key aggs.Key) []byte {
	switch {
	case key.Null || !f.hasText():
		return f.appendRaw(dst, key)
	case f.Kind == mapping.Boolean:
		return f.appendKey(dst, key)
	}
	return compat.AppendString(dst, f.keyText(key))
}
