// Package tabular joins the table engine to indices, for both ES|QL and SQL. It says which columns
// some mappings have, binds those to a shard, and writes a result as JSON or as text.
package tabular

import (
	"fmt"

	"github.com/taut-search/taut/engine/table"
)

// The types beside the engine's plain ones, as ES|QL names them. An IP and a Version are held as
// their fields' terms, and a geometry as little-endian well-known binary.
var (
	Text           = table.Type{Name: "text", Kind: table.Bytes}
	IP             = table.Type{Name: "ip", Kind: table.Bytes}
	Version        = table.Type{Name: "version", Kind: table.Bytes}
	Date           = table.Type{Name: "date", Kind: table.Int64}       // milliseconds since 1970
	DateNanos      = table.Type{Name: "date_nanos", Kind: table.Int64} // nanoseconds
	GeoPoint       = table.Type{Name: "geo_point", Kind: table.Bytes}
	GeoShape       = table.Type{Name: "geo_shape", Kind: table.Bytes}
	CartesianPoint = table.Type{Name: "cartesian_point", Kind: table.Bytes}
	CartesianShape = table.Type{Name: "cartesian_shape", Kind: table.Bytes}
	Source         = table.Type{Name: "_source", Kind: table.Bytes} // JSON
	CounterInteger = table.Type{Name: "counter_integer", Kind: table.Int32}
	CounterLong    = table.Type{Name: "counter_long", Kind: table.Int64}
	CounterDouble  = table.Type{Name: "counter_double", Kind: table.Float64}
	// Unsupported is that of a field which can be listed, but not read.
	Unsupported = table.Type{Name: "unsupported", Kind: table.Null}

	// Only constants have these two types.
	Period   = table.Type{Name: "date_period", Kind: table.Int64}   // see PeriodValue
	Duration = table.Type{Name: "time_duration", Kind: table.Int64} // milliseconds
)

// PeriodValue returns the value of a Period.
func PeriodValue(months, days int32) table.Value {
	return table.IntValue(int64(months)<<32 | int64(uint32(days)))
}

// PeriodOf reverses PeriodValue.
func PeriodOf(v table.Value) (months, days int32) { return int32(v.Number >> 32), int32(v.Number) }

// IsString reports whether a type is a keyword or a text.
func IsString(t table.Type) bool { return t == table.Keyword || t == Text }

// IsNumber reports whether a type is one that arithmetic takes.
func IsNumber(t table.Type) bool {
	return t == table.Integer || t == table.Long || t == table.Unsigned || t == table.Double
}

// IsDate reports whether a type is one of instants.
func IsDate(t table.Type) bool { return t == Date || t == DateNanos }

// IsSpatial reports whether a type is one of geometries.
func IsSpatial(t table.Type) bool {
	return t == GeoPoint || t == GeoShape || t == CartesianPoint || t == CartesianShape
}

// IsCounter reports whether a type is that of a counter in a time series.
func IsCounter(t table.Type) bool {
	return t == CounterInteger || t == CounterLong || t == CounterDouble
}

// IsSpan reports whether a type is a Period or a Duration.
func IsSpan(t table.Type) bool { return t == Period || t == Duration }

// Problem is a mistake at one place of a query that could be parsed.
type Problem struct {
	table.Origin
	Message string
}

// Problemf returns a Problem.
func Problemf(at table.Origin, format string, args ...any) *Problem {
	return &Problem{Origin: at, Message: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string { return fmt.Sprintf("line %d:%d: %s", p.Line, p.Column, p.Message) }
