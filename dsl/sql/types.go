package sql

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// The types that only SQL has, beside its intervals.
var (
	byteType    = table.Type{Name: "byte", Kind: table.Int32}
	shortType   = table.Type{Name: "short", Kind: table.Int32}
	floatType   = table.Type{Name: "float", Kind: table.Float64}
	halfFloat   = table.Type{Name: "half_float", Kind: table.Float64}
	scaledFloat = table.Type{Name: "scaled_float", Kind: table.Float64}

	// A datetime is milliseconds since 1970. Nanoseconds reach only from 1677 to 2262, so a datetime
	// that needs them has a type of its own, which users know by the same name.
	datetimeType = table.Type{Name: "datetime", Kind: table.Int64}
	nanosType    = table.Type{Name: "datetime_nanos", Kind: table.Int64}
	dateType     = table.Type{Name: "date", Kind: table.Int64} // the datetime of a midnight in the request's zone
	timeType     = table.Type{Name: "time", Kind: table.Int64} // nanoseconds since such a midnight
)

// typeName returns what users call a type.
func typeName(t table.Type) string { return strings.TrimSuffix(t.Name, "_nanos") }

// dataType is a type with the standard's name for it, and the other names that CAST takes.
type dataType struct {
	table.Type
	standard string
	others   string
}

// dataTypes has the numbers in the order in which they widen.
var dataTypes = []dataType{
	{byteType, "TINYINT", ""}, {shortType, "SMALLINT", ""}, {table.Integer, "INTEGER", "int"}, {table.Long, "BIGINT", ""},
	{table.Unsigned, "NUMERIC", ""}, {halfFloat, "FLOAT", ""}, {floatType, "REAL", ""}, {scaledFloat, "DOUBLE", ""},
	{table.Double, "DOUBLE", "float decimal"},
	{table.Boolean, "BOOLEAN", "bool bit"}, {table.NullType, "NULL", ""},
	{table.Keyword, "VARCHAR", "string char wchar wvarchar guid"}, {tabular.Text, "VARCHAR", "longvarchar wlongvarchar"},
	{tabular.IP, "VARCHAR", ""}, {tabular.Version, "VARCHAR", ""},
	{datetimeType, "TIMESTAMP", ""}, {nanosType, "TIMESTAMP", ""}, {dateType, "DATE", ""}, {timeType, "TIME", ""},
	{tabular.GeoPoint, "GEOMETRY", ""}, {tabular.GeoShape, "GEOMETRY", ""},
}

func positionOf(t table.Type) int {
	return slices.IndexFunc(dataTypes, func(d dataType) bool { return d.Type == t })
}

// typeCalled finds a type by any of its names. FLOAT is the standard's, and so a double.
func typeCalled(name string) (_ table.Type, known bool) {
	name = strings.TrimPrefix(strings.ToLower(name), "sql_")
	for first := range intervalUnits {
		for last := first; last < len(intervalUnits) && first <= monthUnit == (last <= monthUnit); last++ {
			if t := intervalType(first, last); t.Name == name {
				return t, true
			}
		}
	}
	for _, matches := range []func(dataType) bool{
		func(d dataType) bool { return slices.Contains(strings.Fields(d.others), name) },
		func(d dataType) bool { return typeName(d.Type) == name },
		func(d dataType) bool { return strings.EqualFold(d.standard, name) },
	} {
		if at := slices.IndexFunc(dataTypes, matches); at >= 0 {
			return dataTypes[at].Type, true
		}
	}
	return table.NullType, false
}

// fieldType returns the type of a field as some indices have it.
func fieldType(v tabular.Variant) table.Type {
	switch v.Mapped {
	case "date":
		return datetimeType
	case "date_nanos":
		return nanosType
	}
	if tabular.IsCounter(v.Type) {
		return map[table.Kind]table.Type{table.Int32: table.Integer, table.Int64: table.Long, table.Float64: table.Double}[v.Type.Kind]
	}
	for _, d := range dataTypes {
		if d.Name == v.Mapped && v.Type != tabular.Unsupported {
			return d.Type
		}
	}
	return v.Type
}

func isNull(t table.Type) bool     { return t == table.NullType }
func isString(t table.Type) bool   { return tabular.IsString(t) }
func isNumber(t table.Type) bool   { return uint(positionOf(t)) <= uint(positionOf(table.Double)) }
func isInteger(t table.Type) bool  { return isNumber(t) && t.Kind != table.Float64 }
func isInstant(t table.Type) bool  { return t == datetimeType || t == nanosType || t == dateType }
func isTemporal(t table.Type) bool { return isInstant(t) || t == timeType }
func isGeometry(t table.Type) bool { return tabular.IsSpatial(t) }

// commonType returns the type that values of two others are compared or chosen as.
func commonType(a, b table.Type) (_ table.Type, exists bool) {
	switch {
	case a == b || isNull(b):
		return a, true
	case isNull(a):
		return b, true
	case isString(a) && isString(b):
		return table.Keyword, true
	case isNumber(a) && isNumber(b):
		return dataTypes[max(positionOf(a), positionOf(b))].Type, true
	case isInstant(a) && isInstant(b):
		if a == nanosType || b == nanosType {
			return nanosType, true
		}
		return datetimeType, true
	case isInterval(a) && isInterval(b) && countsMonths(a) == countsMonths(b):
		firstOfA, lastOfA := unitsOf(a)
		firstOfB, lastOfB := unitsOf(b)
		return intervalType(min(firstOfA, firstOfB), max(lastOfA, lastOfB)), true
	case isString(a):
		return b, isTemporal(b) || b == tabular.IP || b == tabular.Version
	case isString(b):
		return commonType(b, a)
	}
	return a, false
}
