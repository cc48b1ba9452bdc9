package sql

import (
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/functions"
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
	}
	return functions.AppendValue(dst, t, v)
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
