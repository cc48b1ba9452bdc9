package functions

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/table"
)

var (
	isoMillis = javatime.MustCompile("strict_date_optional_time")
	isoNanos  = javatime.MustCompile("strict_date_optional_time_nanos")
)

// appendValue appends a value as TO_STRING writes it.
func appendValue(dst []byte, t table.Type, v table.Value) []byte {
	switch {
	case t == tabular.Date:
		return isoMillis.Append(dst, v.Number, time.UTC)
	case t == tabular.DateNanos:
		return isoNanos.AppendNanos(dst, v.Number, time.UTC)
	case t == tabular.IP:
		return append(dst, mapping.IP.TermText([]byte(v.Term))...)
	case t == tabular.Version:
		return mapping.AppendVersionText(dst, []byte(v.Term))
	case tabular.IsSpatial(t):
		return tabular.AppendWKT(dst, v.Term)
	case t.Kind == table.Bytes:
		return append(dst, v.Term...)
	case t.Kind == table.Bool:
		return strconv.AppendBool(dst, v.Number != 0)
	case t.Kind == table.Uint64:
		return strconv.AppendUint(dst, v.Uint(), 10)
	case t.Kind == table.Float64:
		return append(dst, compat.FormatDouble(v.Float())...)
	}
	return strconv.AppendInt(dst, v.Number, 10)
}

// Parse reads each string as a value of a type: a boolean, a number, a date, an IP address, a version or a geometry.
func Parse(origin table.Origin, e table.Expr, to table.Type) table.Expr {
	return table.Call(origin, eachValue(parsing(to)), e)
}

func parsing(to table.Type) *table.Function {
	read := parserOf(to)
	return &table.Function{Name: "parse_" + to.Name, Type: to, Row: func(r *table.Row) error {
		v, err := read(r.Text(0))
		if err != nil {
			return reasonOf(err)
		}
		return r.Add(to.Kind, v)
	}}
}

// reasonOf leaves out the type of an error in Elasticsearch's shape.
func reasonOf(err error) error {
	if shaped, is := errors.AsType[*compat.Error](err); is {
		return errors.New(shaped.Reason)
	}
	return err
}

func parserOf(t table.Type) func(text string) (table.Value, error) {
	switch {
	case t.Kind == table.Bool:
		return func(text string) (table.Value, error) { return table.BoolValue(strings.EqualFold(text, "true")), nil }
	case t == tabular.Date:
		return func(text string) (table.Value, error) { return asNumber(isoMillis.Parse(text)) }
	case t == tabular.DateNanos:
		return func(text string) (table.Value, error) { return asNumber(isoNanos.ParseNanos(text)) }
	case t == tabular.IP:
		return func(text string) (table.Value, error) {
			return asTerm(mapping.IPs{}.Term(parse.Scalar{Kind: parse.String, Text: text}))
		}
	case t == tabular.Version:
		return func(text string) (table.Value, error) { return asTerm(mapping.AppendVersion(nil, []byte(text)), nil) }
	case tabular.IsSpatial(t):
		return func(text string) (table.Value, error) { return asTerm(parseGeometry(text, t)) }
	case t.Kind == table.Uint64:
		return parseUnsigned
	}
	return func(text string) (table.Value, error) { return parseNumber(text, t) }
}

func asNumber(n int64, err error) (table.Value, error)   { return table.IntValue(n), err }
func asTerm(term []byte, err error) (table.Value, error) { return table.TermValue(string(term)), err }

func parseDouble(text string) (float64, error) {
	x, err := compat.ParseFloat(text, 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, fmt.Errorf("Cannot parse number [%s]", text) //nolint:staticcheck // Elasticsearch's words
	}
	return x, nil
}

// parseNumber reads a signed number. A whole one keeps all its digits.
func parseNumber(text string, to table.Type) (table.Value, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	v, kind := table.IntValue(n), table.Int64
	if errors.Is(err, strconv.ErrRange) && to.Kind != table.Float64 && !strings.ContainsAny(text, ".eE") {
		return v, fmt.Errorf("[%s] out of [%s] range", text, to)
	}
	if err != nil || to.Kind == table.Float64 {
		x, err := parseDouble(text)
		if err != nil {
			return v, err
		}
		v, kind = table.FloatValue(x), table.Float64
	}
	if n, fits := table.ConvertNumber(v.Number, kind, to.Kind); fits {
		return table.Value{Number: n}, nil
	}
	return v, table.OutOfRange(v, kind, to)
}

func parseUnsigned(text string) (table.Value, error) {
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return table.UintValue(n), nil
	}
	x, err := parseDouble(text)
	if err != nil || math.Abs(x) < 1 {
		return table.UintValue(0), err
	}
	const precision, mostDigits = 128, 100
	exact, _, err := big.ParseFloat(text[:min(len(text), mostDigits)], 10, precision, big.ToZero)
	if err == nil && len(text) <= mostDigits {
		if n, _ := exact.Int(nil); n.IsUint64() {
			return table.UintValue(n.Uint64()), nil
		}
	}
	return table.Value{}, fmt.Errorf("[%s] out of [unsigned_long] range", text)
}

func isGeographic(t table.Type) bool { return t == tabular.GeoPoint || t == tabular.GeoShape }

func parseGeometry(text string, t table.Type) (wkb []byte, err error) {
	g, err := mapping.ParseWKT(text)
	switch {
	case err != nil:
	case points.has(t) && (g.Type != geo.PointType || len(g.Paths) == 0):
		err = errors.New("the geometry is not a point")
	default:
		err = checkGeometry(g, isGeographic(t))
	}
	if err != nil {
		return nil, fmt.Errorf("Failed to parse WKT: %w", reasonOf(err)) //nolint:staticcheck // Elasticsearch's words
	}
	return g.AppendWKB(nil), nil
}

func checkGeometry(g geo.Geometry, geographic bool) error {
	if g.Has(geo.CircleType) {
		return errors.New("CIRCLE geometry is not supported")
	}
	for p := range g.Positions {
		switch {
		case math.IsNaN(p.Lon*0 + p.Lat*0 + p.Altitude*0):
			return errors.New("a coordinate is not finite")
		case geographic && math.Abs(p.Lon) > 180:
			return fmt.Errorf("invalid longitude %s; must be between -180.0 and 180.0", compat.FormatDouble(p.Lon))
		case geographic && math.Abs(p.Lat) > 90:
			return fmt.Errorf("invalid latitude %s; must be between -90.0 and 90.0", compat.FormatDouble(p.Lat))
		}
	}
	return nil
}
