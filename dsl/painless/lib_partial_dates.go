package painless

import (
	"strings"
	"time"

	"github.com/taut-search/taut/compat/javatime"
)

// The dates that lack a year, a day or the like: LocalTime, OffsetTime, YearMonth, Year and
// MonthDay. Each is held as a whole time, whose other parts are those of partialBase.

// partialBase is in a leap year, so that a MonthDay can be the 29th of February.
var partialBase = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// dateParts is a set of the parts of a date.
type dateParts = javatime.Parts

const (
	withYear  = javatime.HasYear
	withMonth = javatime.HasMonth
	withDay   = javatime.HasDay
	withTime  = javatime.HasTime
	withDate  = javatime.HasDate
)

// partsOf returns what a kind of date has. An instant is read as a time in UTC.
func partsOf(k kind) dateParts {
	switch k {
	case kindLocalDate:
		return withDate
	case kindLocalTime, kindOffsetTime:
		return withTime
	case kindYearMonth:
		return withYear | withMonth
	case kindYear:
		return withYear
	case kindMonthDay:
		return withMonth | withDay
	}
	return withDate | withTime
}

func (k kind) partial() bool { return k == kindOffsetTime || k > kindLocalDate && k.temporal() }

// keepParts returns a time in which the parts that a kind lacks are those of partialBase.
func keepParts(k kind, t time.Time) time.Time {
	year, month, day := partialBase.Date()
	switch k {
	case kindOffsetTime:
		return time.Date(year, month, day, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), offsetOf(t))
	case kindLocalTime:
		return partialBase.Add(time.Duration(sinceMidnight(t, 1)))
	case kindYearMonth:
		year, month = t.Year(), t.Month()
	case kindYear:
		year = t.Year()
	default:
		month, day = t.Month(), t.Day()
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// partialLayouts has the ISO form of each kind without a time, as Go writes it.
var partialLayouts = map[kind]string{kindYearMonth: "2006-01", kindYear: "2006", kindMonthDay: "--01-02"}

// combined returns a date of a kind with the parts of v, and then the following parts from the arguments.
func combined(k kind, v Value, fields []*timeField, args []Value) Value {
	result, in := temporal(kindLocalDateTime, wall(v.Time())), time.UTC
	for i, arg := range args {
		switch given := arg.ref.(type) {
		case zone:
			in = given.Location
		case enum:
			result = fields[i].set(result, int64(given.value))
		default:
			if !arg.IsTime() {
				result = fields[i].set(result, cast(arg, intType, false).Long())
				continue
			}
			result = adjusted(nil, result, arg)
			if arg.kind == kindOffsetTime {
				in = arg.Time().Location()
			}
		}
	}
	return asKind(k, javatime.AtZone(result.Time(), in))
}

// The places in clockFields.
const (
	fromYear = iota
	fromMonth
	fromDay
	fromHour
)

// dateOf makes a date of its parts: numbers from one of clockFields on, or smaller dates, and last perhaps a zone.
func dateOf(k kind, first int) Method {
	return func(_ *Machine, args []Value) Value {
		return combined(k, temporal(kindLocalDateTime, partialBase), clockFields()[first:], args)
	}
}

// dateAt is like dateOf, but starts from the receiver.
func dateAt(k kind, first int) Method {
	return func(_ *Machine, args []Value) Value { return combined(k, args[0], clockFields()[first:], args[1:]) }
}

func ints(n int) string { return strings.TrimSuffix(strings.Repeat("int,", n), ",") }

func lengthMethods() Methods {
	return Methods{
		"int lengthOfMonth()":  Func1(func(t time.Time) int { return daysIn(t.Year(), t.Month()) }),
		"int lengthOfYear()":   Func1(yearLength),
		"boolean isLeapYear()": Func1(isLeap),
	}
}

func isLeap(t time.Time) bool { return yearLength(t) == 366 }

func partialMethods(k kind) Methods {
	sinceMidnightAt := func(unit string) Method {
		return Func1(func(n int64) Value { return fieldNamed(unit).set(temporal(k, partialBase), n) })
	}
	switch k {
	case kindLocalTime:
		methods := Methods{
			"static T MIN|MIDNIGHT":           constant(temporal(k, partialBase)),
			"static T NOON":                   constant(temporal(k, partialBase.Add(12*time.Hour))),
			"static T MAX":                    constant(asKind(k, partialBase.Add(-1))),
			"static T ofSecondOfDay(long)":    sinceMidnightAt("SECOND_OF_DAY"),
			"static T ofNanoOfDay(long)":      sinceMidnightAt("NANO_OF_DAY"),
			"int toSecondOfDay()":             Func1(fieldNamed("SECOND_OF_DAY").get),
			"long toNanoOfDay()":              Func1(func(t time.Time) int64 { return int64(sinceMidnight(t, 1)) }),
			"LocalDateTime atDate(LocalDate)": dateAt(kindLocalDateTime, fromYear),
			"OffsetTime atOffset(ZoneId)":     dateAt(kindOffsetTime, fromYear),
		}
		for n := 2; n <= 4; n++ {
			methods["static T of("+ints(n)+")"] = dateOf(k, fromHour)
		}
		return methods
	case kindOffsetTime:
		return Methods{
			"static T of(LocalTime,ZoneId)":       dateOf(k, fromHour),
			"static T of(int,int,int,int,ZoneId)": dateOf(k, fromHour),
			"T withOffsetSameInstant(ZoneId)":     inZone(k),
			"T withOffsetSameLocal(ZoneId)":       clockInZone(k),
			"ZoneId getOffset()":                  Func1(func(t time.Time) zone { return zone{t.Location()} }),
		}
	case kindYearMonth:
		methods := lengthMethods()
		methods["static T of(int,Object)"] = dateOf(k, fromYear)
		methods["LocalDate atDay(int)"] = dateAt(kindLocalDate, fromDay)
		methods["LocalDate atEndOfMonth()"] = Func1(func(t time.Time) Value { return temporal(kindLocalDate, t.AddDate(0, 1, -1)) })
		methods["boolean isValidDay(int)"] = Func2(func(t time.Time, day int) bool {
			return day >= 1 && day <= daysIn(t.Year(), t.Month())
		})
		return methods
	case kindYear:
		return Methods{
			"static T of(int)":            dateOf(k, fromYear),
			"static boolean isLeap(long)": Func1(func(year int64) bool { return daysIn(int(year%400), time.February) == 29 }),
			"boolean isLeap()":            Func1(isLeap),
			"int getValue()":              Func1(time.Time.Year),
			"int length()":                Func1(yearLength),
			"YearMonth atMonth(Object)":   dateAt(kindYearMonth, fromMonth),
			"LocalDate atDay(int)": Func2(func(t time.Time, day int64) Value {
				return fieldNamed("DAY_OF_YEAR").set(temporal(kindLocalDate, t), day)
			}),
		}
	}
	return Methods{"static T of(Object,int)": dateOf(k, fromMonth), "LocalDate atYear(int)": dateAt(kindLocalDate, fromYear)}
}
