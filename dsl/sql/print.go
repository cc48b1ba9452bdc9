package sql

import (
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// appendText appends a value as CAST writes it.
func (k clock) appendText(dst []byte, t table.Type, v table.Value) []byte {
	switch {
	case isTemporal(t):
		return appendTime(dst, k.timeOf(t, v.Number), t != timeType)
	case isInterval(t):
		return appendInterval(dst, t, v.Number)
	case (t == floatType || t == halfFloat) && table.AllFinite([]int64{v.Number}):
		return compat.AppendFloat(dst, float32(v.Float()))
	case t.Kind == table.Float64:
		return append(dst, compat.FormatDouble(v.Float())...)
	case isGeometry(t):
		return tabular.AppendWKT(dst, v.Term)
	}
	return tabular.PrinterOf(t).AppendText(dst, v)
}

// Printed returns rows of a Program as they are written.
func Printed(headings []tabular.Heading, rows *table.Table, zoneID string) *tabular.Page {
	zone, _ := javatime.Zone(zoneID) // The request has been read.
	k, page := newClock(zone, time.Now()), &tabular.Page{End: rows.Rows}
	for i, heading := range headings {
		printer := k.printerOf(heading.Type)
		heading.Type.Name = typeName(heading.Type)
		page.Columns = append(page.Columns, tabular.PageColumn{Heading: heading, Cells: &rows.Columns[i], Printer: printer})
	}
	return page
}

func (k clock) printerOf(t table.Type) tabular.Printer {
	switch {
	case isInterval(t):
		return tabular.Printer{Append: func(dst []byte, v table.Value) []byte { return appendISOInterval(dst, t, v.Number) }}
	case isTemporal(t) || isGeometry(t):
		return tabular.Printer{Append: func(dst []byte, v table.Value) []byte { return k.appendText(dst, t, v) }}
	case t == floatType || t == halfFloat:
		return tabular.Printer{Bare: true, Append: func(dst []byte, v table.Value) []byte {
			return compat.AppendFloat(dst, float32(v.Float()))
		}}
	}
	return tabular.PrinterOf(t)
}

// appendTime prints ISO 8601 with three to nine digits of a second.
func appendTime(dst []byte, t time.Time, withDate bool) []byte {
	if withDate {
		if t.Year() > 9999 {
			dst = append(dst, '+')
		}
		dst = t.AppendFormat(dst, "2006-01-02T")
	}
	fraction := strconv.Itoa(1e9 + t.Nanosecond())[1:]
	dst = append(t.AppendFormat(dst, "15:04:05."), fraction[:max(3, len(strings.TrimRight(fraction, "0")))]...)
	return t.AppendFormat(dst, "Z07:00")
}
