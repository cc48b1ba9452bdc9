package painless

import (
	"cmp"
	"strings"

	"github.com/taut-search/taut/compat/javatime"
)

// parsedDate is what a DateTimeFormatter has read, before it becomes one kind of date.
type parsedDate javatime.Temporal

func (parsedDate) Class() *Class { return classes["TemporalAccessor"] }

// knownParts returns what a kind of date can print. Unlike partsOf, it gives an instant no calendar.
func knownParts(k kind) dateParts {
	parts := partsOf(k)
	if parts.Has(withTime) {
		parts |= javatime.HasFraction
	}
	switch k {
	case kindInstant:
		return javatime.HasInstant | javatime.HasFraction
	case kindZoned:
		return parts | javatime.HasInstant | javatime.HasOffset | javatime.HasZone
	case kindOffset:
		return parts | javatime.HasInstant | javatime.HasOffset
	case kindOffsetTime:
		return parts | javatime.HasOffset
	}
	return parts
}

// accessorOf takes any TemporalAccessor.
func accessorOf(v Value) javatime.Temporal {
	if v.IsTime() {
		return javatime.Temporal{Time: v.Time(), Parts: knownParts(v.kind)}
	}
	e, isEnum := v.ref.(enum)
	switch {
	case !isEnum:
		return javatime.Temporal(reader[parsedDate]()(v))
	case e.class.Name == "Month":
		return javatime.Temporal{Time: partialBase.AddDate(0, e.value-1, 0), Parts: withMonth}
	}
	return javatime.Temporal{Time: partialBase.AddDate(0, 0, daysUntil(partialBase, e.value)), Parts: javatime.HasWeekday}
}

// dateFrom makes a kind of date, and reports whether the parts are enough for it.
func dateFrom(k kind, date javatime.Temporal) (Value, bool) {
	needs, t := knownParts(k)&^javatime.HasFraction, date.Time
	switch k {
	case kindZoned:
		needs, t = javatime.HasInstant|withDate, date.Zoned()
	case kindInstant:
		t = date.Zoned()
	}
	return asKind(k, t), date.Parts.Has(needs)
}

func mustDateFrom(k kind, v Value) Value {
	date, ok := dateFrom(k, accessorOf(v))
	if !ok {
		Throw("DateTimeException", "Unable to obtain %s from TemporalAccessor of type %s", classOfKind[k], v.TypeName())
	}
	return date
}

func (f *timeField) isInAccessor(date javatime.Temporal) bool {
	switch f.constant {
	case "INSTANT_SECONDS":
		return date.Parts.Has(javatime.HasInstant)
	case "OFFSET_SECONDS":
		return date.Parts.Has(javatime.HasOffset)
	}
	isFraction := strings.HasSuffix(f.constant, "_OF_SECOND")
	return date.Parts.Has(cmp.Or(f.needs, withDate)) || isFraction && date.Parts.Has(javatime.HasFraction)
}

func (f *timeField) ofAccessor(date javatime.Temporal) int {
	if !f.isInAccessor(date) {
		Throw("UnsupportedTemporalTypeException", "Unsupported field: %s", f.constant)
	}
	return f.get(date.Time)
}

func accessorMethods() Methods {
	return Methods{
		"int get(ChronoField)":             Func2(func(v Value, f *timeField) int { return f.of(v) }),
		"long getLong(ChronoField)":        Func2(func(v Value, f *timeField) int64 { return int64(f.of(v)) }),
		"boolean isSupported(ChronoField)": Func2(func(v Value, f *timeField) bool { return f.isInAccessor(accessorOf(v)) }),
		"def query(Function)":              Run2(func(m *Machine, v Value, query *closure) Value { return query.call(m, v) }),
	}
}
