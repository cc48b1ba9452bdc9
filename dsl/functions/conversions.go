package functions

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/table"
)

var (
	counters  = Types{has: tabular.IsCounter}
	countable = either("boolean, date, numeric or string", booleans, dates, numbers, stringTypes)
	datable   = either("date, numeric or string", dates, numbers, stringTypes)
)

func orString(label string, types ...table.Type) Types {
	return either(label+" or string", oneOf("", types...), stringTypes)
}

var conversions = []*Definition{
	conversion("to_boolean to_bool", table.Boolean, either("boolean, numeric or string", booleans, numbers, stringTypes),
		"Is true of a number other than 0, and of the string `true` in any case.", `TO_BOOLEAN(["TRUE", "yes"])`, `[true,false]`),
	conversion("to_cartesianpoint", tabular.CartesianPoint, orString("cartesian_point", tabular.CartesianPoint),
		"Reads a point on a plane from well-known text.", `TO_CARTESIANPOINT("POINT(4297 -1475.5)")`, `"POINT (4297.0 -1475.5)"`),
	conversion("to_cartesianshape", tabular.CartesianShape,
		orString("cartesian_point, cartesian_shape", tabular.CartesianPoint, tabular.CartesianShape),
		"Reads a shape on a plane from well-known text.", `TO_CARTESIANSHAPE("LINESTRING(0 0, 500 1)")`, `"LINESTRING (0.0 0.0, 500.0 1.0)"`),
	conversion("to_date_nanos to_datenanos", tabular.DateNanos, datable,
		"Makes a date with nanoseconds, from 1970 to 2262, of ISO 8601 or a count since 1970.",
		`TO_DATE_NANOS(1500)`, `"1970-01-01T00:00:00.0000015Z"`),
	spanConversion("to_dateperiod", tabular.Period, `"2024-01-01"::date + TO_DATEPERIOD("2 weeks")`, `"2024-01-15T00:00:00.000Z"`),
	conversion("to_datetime to_dt", tabular.Date, datable,
		"Makes a date of ISO 8601, or of milliseconds since 1970.", `TO_DATETIME("2024-05-01T12:00+02:00")`, `"2024-05-01T10:00:00.000Z"`),
	{Name: "to_degrees", Parameters: takes(numbers.named("radians")), build: eachDouble(Degrees),
		Doc: "Turns radians into degrees.", Example: `TO_DEGREES(PI())`, Result: `180.0`},
	conversion("to_double to_dbl", table.Double, either(countable.Label, countable, counters),
		"Makes a double.", `TO_DOUBLE("1e3")`, `1000.0`),
	conversion("to_geopoint", tabular.GeoPoint, orString("geo_point", tabular.GeoPoint),
		"Reads a point on the earth from well-known text.", `TO_GEOPOINT("POINT(2.35 48.85)")`, `"POINT (2.35 48.85)"`),
	conversion("to_geoshape", tabular.GeoShape, orString("geo_point, geo_shape", tabular.GeoPoint, tabular.GeoShape),
		"Reads a shape on the earth from well-known text.", `TO_GEOSHAPE("BBOX(0, 2, 3, 1)")`, `"BBOX (0.0, 2.0, 3.0, 1.0)"`),
	conversion("to_integer to_int", table.Integer, either(countable.Label, countable, oneOf("", tabular.CounterInteger)),
		"Makes an integer, rounding a fraction.", `TO_INTEGER(2.5)`, `3`),
	{Name: "to_ip", Converts: true, Options: true, Parameters: takes(orString("ip", tabular.IP).named("value")), build: toIP,
		Doc:     "Reads an IP address; the option `leading_zeros` is `reject`, `octal` or `decimal`.",
		Example: `TO_IP("10.0.0.010", {"leading_zeros": "octal"})`, Result: `"10.0.0.8"`},
	conversion("to_long", table.Long, either(countable.Label, countable, oneOf("", tabular.CounterInteger, tabular.CounterLong)),
		"Makes a long, rounding a fraction.", `TO_LONG("1970-01-02"::date)`, `86400000`),
	{Name: "to_radians", Parameters: takes(numbers.named("degrees")), build: eachDouble(Radians),
		Doc: "Turns degrees into radians.", Example: `TO_RADIANS(90)`, Result: `1.5707963267948966`},
	conversion("to_string to_str", table.Keyword, equatable, "Writes a value as a string.", `TO_STRING([1.0, 1e7])`, `["1.0","1.0E7"]`),
	spanConversion("to_timeduration", tabular.Duration, `"2024-01-01"::date + TO_TIMEDURATION("90 min")`, `"2024-01-01T01:30:00.000Z"`),
	conversion("to_unsigned_long to_ulong to_ul", table.Unsigned, countable,
		"Makes an unsigned_long, dropping a fraction.", `TO_UNSIGNED_LONG("18446744073709551615")`, `18446744073709551615`),
	conversion("to_version to_ver", tabular.Version, orString("version", tabular.Version),
		"Reads a version, which then sorts by the rules of semantic versioning.", `TO_VERSION("1.2.3-rc1")`, `"1.2.3-rc1"`),
}

var conversionNames = byEachName(map[string]string{
	"boolean bool": "to_boolean", "cartesian_point": "to_cartesianpoint", "cartesian_shape": "to_cartesianshape",
	"date_nanos": "to_date_nanos", "date_period": "to_dateperiod", "datetime date": "to_datetime", "double": "to_double",
	"geo_point": "to_geopoint", "geo_shape": "to_geoshape", "integer int": "to_integer", "ip": "to_ip", "long": "to_long",
	"keyword string text": "to_string", "time_duration": "to_timeduration", "unsigned_long": "to_unsigned_long", "version": "to_version",
})

// Conversion returns the function that ::typeName stands for, or nil.
func Conversion(typeName string) *Definition {
	return byName[conversionNames[strings.ToLower(typeName)]]
}

func conversion(names string, to table.Type, from Types, doc, example, result string) *Definition {
	all := strings.Fields(names)
	return &Definition{
		Name: all[0], Aliases: all[1:], Converts: true, Parameters: takes(from.named("value")), Doc: doc, Example: example, Result: result,
		build: func(c *Call) (table.Expr, error) { return Convert(c.Origin, c.arg(0), to), nil },
	}
}

func spanConversion(name string, to table.Type, example, result string) *Definition {
	return &Definition{
		Name: name, Parameters: takes(orString(to.Name, to).casting(to).named("value").constant()),
		Doc: "Reads a " + to.Name + " from a constant with a number and a unit.", Example: example, Result: result,
		build: func(c *Call) (table.Expr, error) {
			if c.typeOf(0) != to {
				return nil, c.problemf("Invalid interval value in [%s], expected a [%s] but got a [%s]", c.Origin.Text, to, c.typeOf(0))
			}
			return c.arg(0), nil
		},
	}
}

// Convert gives each value another type, as the to_TYPE function of that does. It must accept the values' type.
func Convert(origin table.Origin, e table.Expr, to table.Type) table.Expr {
	each := func(f *table.Function) table.Expr { return table.Call(origin, eachValue(f), e) }
	switch from := withoutText(e.Type()); {
	case from == table.NullType:
		return table.Const(to)
	case from == to || tabular.IsSpatial(from) && tabular.IsSpatial(to):
		return table.Retype(e, to)
	case from == table.Keyword:
		return Parse(origin, e, to)
	case to == table.Keyword:
		return each(&table.Function{Name: "to_string", Type: to, Row: func(r *table.Row) error {
			return r.AddBuffer(appendValue(r.Buffer, from, r.Value(0, 0)))
		}})
	case to == table.Boolean:
		encoding := from.Kind.Encoding()
		return each(numberFunction("to_boolean", to, func(n int64) (int64, error) {
			return table.BoolValue(encoding.Float(n) != 0).Number, nil
		}))
	case from == tabular.DateNanos && to == tabular.Date:
		return each(nanosToMillis)
	case from == tabular.Date && to == tabular.DateNanos:
		return each(millisToNanos)
	case to == tabular.DateNanos:
		return table.Call(origin, eachValue(checkedNanos), table.Convert(origin, e, table.Long))
	case to == table.Unsigned && from.Kind == table.Float64:
		return table.Convert(origin, each(truncated), to)
	}
	return table.Convert(origin, e, to)
}

// eachValue returns a function that does to each value of a cell what another does to a single one.
func eachValue(f *table.Function) *table.Function {
	each := *f
	each.Name, each.Takes = "each "+f.Name, table.EachValue
	return &each
}

var (
	nanosToMillis = &table.Function{
		Name: "to_datetime", Type: tabular.Date, Ascending: true,
		Row: func(r *table.Row) error { return r.AddInt(r.Int(0) / nanosPerMilli) },
		Block: func(out []int64, in [][]int64) bool {
			for i, nanos := range in[0][:len(out)] {
				out[i] = nanos / nanosPerMilli
			}
			return true
		},
	}
	millisToNanos = ascending(numberFunction("to_date_nanos", tabular.DateNanos, func(millis int64) (int64, error) {
		if uint64(millis) > math.MaxInt64/nanosPerMilli {
			return 0, errNanosRange
		}
		return millis * nanosPerMilli, nil
	}))
	checkedNanos = ascending(numberFunction("as_date_nanos", tabular.DateNanos, func(nanos int64) (int64, error) {
		if nanos < 0 {
			return 0, errNanosRange
		}
		return nanos, nil
	}))
	// truncated leaves a negative number as one that no unsigned_long holds.
	truncated = doubleFunction("truncated", math.Floor, nil)
)

// Degrees and Radians turn a double that is an angle into the other unit.
var (
	Degrees = ascending(doubleFunction("to_degrees", func(x float64) float64 { return x * (180 / math.Pi) }, nil))
	Radians = ascending(doubleFunction("to_radians", func(x float64) float64 { return x * (math.Pi / 180) }, nil))
)

func eachDouble(f *table.Function) builder { return onDoubles(eachValue(f)) }

// onDoubles is the builder of a function whose arguments are all turned into doubles.
func onDoubles(f *table.Function) builder {
	return func(c *Call) (table.Expr, error) {
		for i, a := range c.Arguments {
			c.Arguments[i].Expr = table.Convert(a.Origin, a.Expr, table.Double)
		}
		return c.apply(f)
	}
}

// doubleFunction returns a function of a double. Where its result is not finite, it fails with the given error, if any.
func doubleFunction(name string, apply func(float64) float64, failure error) *table.Function {
	if failure == nil {
		failure = table.ErrNotFinite
	}
	return &table.Function{
		Name: name, Type: table.Double,
		Row: func(r *table.Row) error { return addFinite(r, apply(r.Float(0)), failure) },
		Block: func(out []int64, in [][]int64) bool {
			for i, n := range in[0][:len(out)] {
				out[i] = document.EncodeFloat64(apply(document.DecodeFloat64(n)))
			}
			return table.AllFinite(out)
		},
	}
}

func addFinite(r *table.Row, x float64, failure error) error {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return failure
	}
	return r.AddFloat(x)
}

// causeOf describes an error without saying where it was found.
func causeOf(err error) string {
	if warning, is := errors.AsType[*table.Warning](err); is {
		return warning.Cause
	}
	return fmt.Sprint(err)
}
