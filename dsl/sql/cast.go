package sql

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

func cannotCast(text string, to table.Type) error {
	return fmt.Errorf("cannot cast [%s] to [%s]", text, typeName(to))
}

// widen is a cast that the user has not asked for. A datetime beyond the reach of nanoseconds becomes the first or last of them.
// A string without an offset is in the request's zone, as it is in a query on a field.
func (c *compiler) widen(at table.Origin, e table.Expr, to table.Type) table.Expr {
	if isString(e.Type()) && isInstant(to) {
		return c.parse(at, e, to, c.zone)
	}
	if to != nanosType || !isInstant(e.Type()) || e.Type() == to {
		return c.convert(at, e, to)
	}
	return table.Call(at, unary("as_nanos", to, func(millis int64) (int64, error) {
		return min(max(millis, math.MinInt64/1_000_000), math.MaxInt64/1_000_000) * 1e6, nil
	}), e)
}

// cast is CAST. A datetime keeps any digits that it has beyond milliseconds, unless it is read from a string that is not constant.
func (c *compiler) cast(at table.Origin, e table.Expr, to table.Type) table.Expr {
	if to == datetimeType && e.Type() == nanosType {
		return e
	}
	if text, constant := table.SingleValue(e); constant && to == datetimeType && isString(e.Type()) {
		if t, err := parseDatetime(text.Term, time.UTC); err == nil && t.Nanosecond()%1e6 != 0 && fitsNanos(t) {
			to = nanosType
		}
	}
	return c.convert(at, e, to)
}

func (c *compiler) convert(at table.Origin, e table.Expr, to table.Type) table.Expr {
	from := e.Type()
	name := from.Name + " to " + to.Name
	switch {
	case isNull(from) || isNull(to):
		return table.Const(to)
	case from == to, isString(from) && isString(to), isGeometry(from) && isGeometry(to),
		isInterval(from) && isInterval(to) && countsMonths(from) == countsMonths(to):
		return table.Retype(e, to)
	case isString(to):
		return table.Call(at, &table.Function{Name: name, Type: to, Row: func(r *table.Row) error {
			return r.AddBuffer(c.appendText(r.Buffer, from, r.Value(0, 0)))
		}}, e)
	case isString(from):
		return c.parse(at, e, to, time.UTC) // as in Elasticsearch, whatever the request's zone is
	case isTemporal(from) && isTemporal(to) && from != timeType:
		return table.Call(at, unary(name, to, func(n int64) (int64, error) { return c.encode(to, c.timeOf(from, n)) }), e)
	case isTemporal(from) && (isNumber(to) || to == table.Boolean):
		millis := unary(name, table.Long, func(n int64) (int64, error) { return c.timeOf(from, n).UnixMilli(), nil })
		return c.convert(at, table.Call(at, millis, e), to)
	case !isNumber(from) && from != table.Boolean:
	case isTemporal(to):
		return c.convert(at, table.Retype(table.Convert(at, e, table.Long), datetimeType), to)
	case to == table.Boolean:
		return functions.Convert(at, e, to)
	case isNumber(to):
		return toNumber(at, e, to)
	}
	problem(at, "Cannot cast [%s] to [%s]", typeName(from), typeName(to))
	return nil
}

// toNumber rounds a fraction, and fails for a number that the type cannot hold.
func toNumber(at table.Origin, e table.Expr, to table.Type) table.Expr {
	switch to {
	case floatType, halfFloat:
		return onFloats(at, "narrow", to, func(x, _ float64) float64 { return x }, e)
	case byteType, shortType:
		limit := int64(math.MaxInt16)
		if to == byteType {
			limit = math.MaxInt8
		}
		return table.Call(at, unary("to "+to.Name, to, func(n int64) (int64, error) {
			if n > limit || n < -limit-1 {
				return 0, table.OutOfRange(table.IntValue(n), table.Int64, to)
			}
			return n, nil
		}), table.Convert(at, e, table.Long))
	}
	return table.Convert(at, e, to)
}

// parse reads each string as a value of a type. The zone is for a datetime without an offset.
func (c *compiler) parse(at table.Origin, e table.Expr, to table.Type, zone *time.Location) table.Expr {
	if to == tabular.IP || to == tabular.Version || to == table.Unsigned {
		return functions.Parse(at, e, to)
	}
	if isGeometry(to) {
		problem(at, "Cannot cast [%s] to [%s]", typeName(e.Type()), typeName(to))
	}
	readAs := to
	if isInteger(to) {
		readAs = table.Long
	}
	parsed := table.Call(at, &table.Function{Name: "parse " + readAs.Name, Type: readAs, Row: func(r *table.Row) error {
		n, err := c.parseText(r.Text(0), readAs, zone)
		if err != nil {
			return cannotCast(r.Text(0), to)
		}
		return r.AddInt(n)
	}}, e)
	if isNumber(to) {
		return toNumber(at, parsed, to)
	}
	return parsed
}

func (k clock) parseText(text string, to table.Type, zone *time.Location) (int64, error) {
	switch {
	case to == table.Long:
		return strconv.ParseInt(text, 10, 64)
	case isNumber(to):
		x, err := compat.ParseFloat(text, 64)
		return table.FloatValue(x).Number, err
	case to == table.Boolean:
		truth, err := compat.ParseBool(strings.ToLower(text))
		return table.BoolValue(truth).Number, err
	case isInterval(to):
		return intervalFromText(text, to)
	case to == timeType:
		text = "1970-01-01T" + text
	}
	if to == dateType {
		text, zone = text[:min(len(text), len(time.DateOnly))], k.zone
	}
	t, err := parseDatetime(text, zone)
	if err != nil {
		return 0, err
	}
	if to == timeType {
		t = t.In(k.offset)
		return nanosOfDay(t), nil
	}
	return k.encode(to, t)
}

var isoDatetime = javatime.MustCompile("strict_date_optional_time_nanos")

// parseDatetime reads ISO 8601, which may have a space in place of its T.
func parseDatetime(text string, zone *time.Location) (time.Time, error) {
	return isoDatetime.ParseTime(strings.Replace(text, " ", "T", 1), zone)
}

// timeOf returns a value of a temporal type in the request's zone.
func (k clock) timeOf(t table.Type, n int64) time.Time {
	switch t {
	case nanosType:
		return time.Unix(0, n).In(k.zone)
	case timeType:
		return time.Date(1970, time.January, 1, 0, 0, 0, 0, k.offset).Add(time.Duration(n))
	}
	return time.UnixMilli(n).In(k.zone)
}

func fitsNanos(t time.Time) bool {
	return t.Unix() > math.MinInt64/1_000_000_000 && t.Unix() < math.MaxInt64/1_000_000_000
}

func nanosOfDay(t time.Time) int64 {
	hour, minute, second := t.Clock()
	return int64((hour*60+minute)*60+second)*1e9 + int64(t.Nanosecond())
}

// midnight returns the start of a day in the request's zone.
func (k clock) midnight(year int, month time.Month, day int) time.Time {
	return javatime.AtZone(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), k.zone)
}

// encode reverses timeOf. It drops what the type does not hold.
func (k clock) encode(to table.Type, t time.Time) (int64, error) {
	switch {
	case to == timeType && t.Location() == k.zone:
		return nanosOfDay(t), nil
	case to == timeType:
		return nanosOfDay(t.In(k.offset)), nil
	case to == nanosType && fitsNanos(t):
		return t.UnixNano(), nil
	case to == nanosType || t.Unix() <= math.MinInt64/1000 || t.Unix() >= math.MaxInt64/1000:
		return 0, errDateOverflow
	case to == dateType:
		t = k.midnight(t.In(k.zone).Date())
	}
	return t.UnixMilli(), nil
}
