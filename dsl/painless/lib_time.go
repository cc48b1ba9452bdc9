package painless

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/compat/javatime"
)

func defineTime() {
	define("java.time.temporal.TemporalAccessor", accessorMethods)
	define("java.time.temporal.Temporal", temporalMethods, "Comparable", "TemporalAccessor")
	for k, name := range map[kind]string{
		kindInstant: "Instant", kindZoned: "ZonedDateTime", kindOffset: "OffsetDateTime", kindLocalDateTime: "LocalDateTime",
		kindLocalDate: "LocalDate", kindLocalTime: "LocalTime", kindOffsetTime: "OffsetTime", kindYearMonth: "YearMonth", kindYear: "Year",
		kindMonthDay: "MonthDay",
	} {
		classOfKind[k] = define("java.time."+name, func() Methods { return forType(name, dateMethods(k)) }, "Temporal")
	}
	classes["ZoneOffset"] = define("java.time.ZoneId", zoneMethods)
	define("java.util.TimeZone", timeZoneMethods)
	define("java.time.zone.ZoneRules", zoneRulesMethods)
	define("java.time.temporal.TemporalAmount", amountMethods)
	define("java.time.Duration", durationMethods, "Comparable", "TemporalAmount").declare(moreDurationMethods)
	define("java.time.Period", periodMethods, "TemporalAmount")
	classes["TemporalAdjusters"] = define("java.time.temporal.TemporalAdjuster", adjusterMethods)
	define("java.time.temporal.WeekFields", weekRulesMethods)
	define("java.time.temporal.ValueRange", valueRangeMethods)
	classes["TemporalUnit"] = define("java.time.temporal.ChronoUnit", unitMethods)
	classes["IsoFields"] = define("java.time.temporal.ChronoField", fieldMethods)
	classes["TemporalField"] = classes["ChronoField"]
	define("java.time.DayOfWeek", func() Methods { return enumMethods("DayOfWeek", 7) }, "Comparable", "TemporalAccessor")
	define("java.time.Month", func() Methods { return enumMethods("Month", 12) }, "Comparable", "TemporalAccessor").declare(monthMethods)
	defineDateFormats()
}

// asKind keeps the instant where the other kind has one, and else the clock's reading.
func asKind(k kind, t time.Time) Value {
	switch k {
	case kindInstant:
		t = t.UTC()
	case kindOffset:
		t = t.In(offsetOf(t))
	case kindLocalDateTime:
		t = wall(t)
	case kindLocalDate:
		t = wall(t).Truncate(24 * time.Hour)
	}
	return dateOfKind(k, t)
}

// dateOfKind is temporal for a time that may have parts that the kind lacks.
func dateOfKind(k kind, t time.Time) Value {
	if k.partial() {
		t = keepParts(k, t)
	}
	return temporal(k, t)
}

func convertTo(k kind) Method { return Func1(func(t time.Time) Value { return asKind(k, t) }) }

func temporalMethods() Methods {
	return Methods{
		"boolean isAfter(Temporal)":       Func2(time.Time.After),
		"boolean isBefore(Temporal)":      Func2(time.Time.Before),
		"boolean isEqual(Temporal)":       Func2(time.Time.Equal),
		"long until(Temporal,ChronoUnit)": Func3(func(from, to Value, u *timeUnit) int64 { return u.between(from, to) }),
		"ValueRange range(ChronoField)":   Func2(func(v Value, f *timeField) valueRange { return f.rangeAt(v) }),
		"boolean isSupported(Object)": Func2(func(v, part Value) bool {
			if u, isUnit := part.ref.(*timeUnit); isUnit {
				return u.isIn(v.kind)
			}
			return reader[*timeField]()(part).isInAccessor(accessorOf(v))
		}),
	}
}

func dateMethods(k kind) Methods {
	methods := Methods{
		"static T from(TemporalAccessor)": Func1(func(v Value) Value { return mustDateFrom(k, v) }),
		"static T parse(String)":          Func1(func(text string) Value { return ownFormatters()[k].parse(k, text) }),
		"T plus(long,ChronoUnit)":         Func3(func(v Value, n int64, u *timeUnit) Value { return u.add(v, n) }),
		"T minus(long,ChronoUnit)":        Func3(func(v Value, n int64, u *timeUnit) Value { return u.add(v, -n) }),
		"T plus(TemporalAmount)":          Func2(func(v Value, a amount) Value { return a.move(v, 1) }),
		"T minus(TemporalAmount)":         Func2(func(v Value, a amount) Value { return a.move(v, -1) }),
		"T with(Object)":                  Run2(adjusted),
		"T truncatedTo(ChronoUnit)":       Func2(func(v Value, u *timeUnit) Value { return u.truncate(v) }),
		"T with(ChronoField,long)":        Func3(func(v Value, f *timeField, n int64) Value { return f.set(v, n) }),
	}
	for i := range timeUnits {
		u := &timeUnits[i]
		methods["T plus"+u.name+"(long)"] = Func2(u.add)
		methods["T minus"+u.name+"(long)"] = Func2(func(v Value, n int64) Value { return u.add(v, -n) })
	}
	if k == kindInstant {
		maps.Copy(methods, instantMethods())
		return methods
	}
	maps.Copy(methods, calendarMethods(k))
	switch {
	case k.partial():
		maps.Copy(methods, partialMethods(k))
	case k < kindLocalDateTime:
		maps.Copy(methods, zonedMethods(k))
	default:
		maps.Copy(methods, localMethods(k))
	}
	return methods
}

func instantAt(d duration) Value { return d.addTo(temporal(kindInstant, time.Unix(0, 0).UTC())) }

// These are the bounds of a LocalDateTime. Those of an Instant are a year further out.
var (
	earliestDate = time.Date(-999_999_999, time.January, 1, 0, 0, 0, 0, time.UTC)
	latestDate   = time.Date(999_999_999, time.December, 31, 23, 59, 59, 999_999_999, time.UTC)
)

func epochMilli(t time.Time) int64 {
	if time.UnixMilli(t.UnixMilli()).Unix() != t.Unix() {
		Throw("ArithmeticException", "long overflow")
	}
	return t.UnixMilli()
}

func instantMethods() Methods {
	return Methods{
		"static T EPOCH":                    constant(instantAt(duration{})),
		"static T ofEpochMilli(long)":       Func1(func(n int64) Value { return asKind(kindInstant, time.UnixMilli(n)) }),
		"static T ofEpochSecond(long)":      Func1(func(n int64) Value { return instantAt(duration{n, 0}) }),
		"static T ofEpochSecond(long,long)": Func2(func(seconds, nanos int64) Value { return instantAt(newDuration(seconds, nanos)) }),
		"static T MIN":                      constant(asKind(kindInstant, earliestDate.AddDate(-1, 0, 0))),
		"static T MAX":                      constant(asKind(kindInstant, latestDate.AddDate(1, 0, 0))),
		"long toEpochMilli()":               Func1(epochMilli),
		"long getEpochSecond()":             Func1(time.Time.Unix),
		"int getNano()":                     Func1(time.Time.Nanosecond),
		"ZonedDateTime atZone(ZoneId)":      inZone(kindZoned),
		"OffsetDateTime atOffset(ZoneId)":   inZone(kindOffset),
	}
}

func inZone(k kind) Method {
	return Func2(func(t time.Time, z zone) Value { return asKind(k, t.In(z.Location)) })
}

func clockInZone(k kind) Method {
	return Func2(func(t time.Time, z zone) Value { return asKind(k, javatime.AtZone(wall(t), z.Location)) })
}

func clockInOwnZone(k kind) Method {
	return Func1(func(t time.Time) Value { return temporal(k, javatime.AtZone(wall(t), t.Location())) })
}

func calendarMethods(k kind) Methods {
	methods := Methods{
		"static T parse(String,DateTimeFormatter)":  Func2(func(text string, f *formatter) Value { return f.parse(k, text) }),
		"static T ofInstant(Instant,ZoneId)":        inZone(k),
		"String format(DateTimeFormatter)":          Func2(func(v Value, f *formatter) string { return f.format(v) }),
		"Month getMonth()":                          Func1(func(t time.Time) enum { return enum{classes["Month"], int(t.Month())} }),
		"DayOfWeek getDayOfWeek|getDayOfWeekEnum()": Func1(func(t time.Time) enum { return enum{classes["DayOfWeek"], isoWeekday(t)} }),
		"LocalDate toLocalDate()":                   convertTo(kindLocalDate),
		"LocalTime toLocalTime()":                   convertTo(kindLocalTime),
	}
	for i := range timeFields {
		if f := &timeFields[i]; f.getter != "" && f.isIn(k) {
			methods["int get"+f.getter+"()"] = Func1(f.get)
			methods["T with"+strings.TrimSuffix(f.getter, "Value")+"(int)"] = Func2(f.set)
		}
	}
	return methods
}

func zonedMethods(k kind) Methods {
	return Methods{
		"static T of(int,int,int,int,int,int,int,ZoneId)": dateOf(k, fromYear),
		"static T of(LocalDate,LocalTime,ZoneId)":         dateOf(k, fromYear),
		"T withFixedOffsetZone()":                         Func1(func(t time.Time) Value { return temporal(k, t.In(offsetOf(t))) }),
		"T withEarlierOffsetAtOverlap()":                  clockInOwnZone(k),
		"T withLaterOffsetAtOverlap()": Func1(func(t time.Time) Value {
			return temporal(k, javatime.LaterOffset(t))
		}),
		"ZonedDateTime atZoneSimilarLocal(ZoneId)":            clockInZone(kindZoned),
		"OffsetTime toOffsetTime()":                           convertTo(kindOffsetTime),
		"static T of(LocalDateTime,ZoneId)":                   clockInZone(k),
		"T withZoneSameInstant|withOffsetSameInstant(ZoneId)": inZone(k),
		"T withZoneSameLocal|withOffsetSameLocal(ZoneId)":     clockInZone(k),
		"ZonedDateTime atZoneSameInstant(ZoneId)":             inZone(kindZoned),
		"ZoneId getZone()":                                    Func1(func(t time.Time) zone { return zone{t.Location()} }),
		"ZoneId getOffset()":                                  Func1(func(t time.Time) zone { return zone{offsetOf(t)} }),
		"long toEpochSecond()":                                Func1(time.Time.Unix),
		"long getMillis|toEpochMilli()":                       Func1(time.Time.UnixMilli),
		"Instant toInstant()":                                 convertTo(kindInstant),
		"ZonedDateTime toZonedDateTime()":                     convertTo(kindZoned),
		"OffsetDateTime toOffsetDateTime()":                   convertTo(kindOffset),
		"LocalDateTime toLocalDateTime()":                     convertTo(kindLocalDateTime),
	}
}

func localMethods(k kind) Methods {
	methods := Methods{
		"ZonedDateTime atZone|atStartOfDay(ZoneId)": clockInZone(kindZoned),
		"OffsetDateTime atOffset(ZoneId)":           clockInZone(kindOffset),
		"static T MIN":                              constant(asKind(k, earliestDate)),
		"static T MAX":                              constant(asKind(k, latestDate)),
		"Instant toInstant(ZoneId)":                 clockInZone(kindInstant),
		"LocalDateTime atStartOfDay()":              convertTo(kindLocalDateTime),
		"static T ofEpochDay(long)": Func1(func(days int64) Value {
			return asKind(k, time.Unix(days*daySeconds, 0).UTC())
		}),
		"long toEpochSecond(ZoneId)": Func2(func(t time.Time, z zone) int64 {
			return javatime.AtZone(t, z.Location).Unix()
		}),
		"long toEpochDay()":                Func1(func(t time.Time) int64 { return t.Truncate(24*time.Hour).Unix() / daySeconds }),
		"Period until(Temporal)":           Func2(periodBetween),
		"static T of(LocalDate,LocalTime)": dateOf(k, fromYear),
		"LocalDateTime atTime(LocalTime)":  dateAt(kindLocalDateTime, fromHour),
		"static T ofYearDay(int,int)": func(_ *Machine, args []Value) Value {
			return combined(k, temporal(k, partialBase), []*timeField{fieldNamed("YEAR"), fieldNamed("DAY_OF_YEAR")}, args)
		},
		"static T ofEpochSecond(long,int,ZoneId)": Func3(func(seconds, nanos int64, z zone) Value {
			return asKind(k, instantAt(newDuration(seconds, nanos)).Time().In(z.Location))
		}),
	}
	maps.Copy(methods, lengthMethods())
	methods["static T of(int,Object,int)"] = dateOf(k, fromYear)
	for n := 2; n <= 4; n++ {
		methods["static T of(int,Object,int,"+ints(n)+")"] = dateOf(k, fromYear)
		methods["LocalDateTime atTime("+ints(n)+")"] = dateAt(kindLocalDateTime, fromHour)
	}
	return methods
}

func durationMethods() Methods {
	methods := Methods{
		"static Duration ZERO":                       constant(Ref(duration{})),
		"static Duration between(Temporal,Temporal)": Func2(durationBetween),
		"static Duration of(long,ChronoUnit)":        Func2(func(n int64, u *timeUnit) duration { return u.times(n) }),
		"long getSeconds()":                          Func1(func(d duration) int64 { return d.seconds }),
		"int getNano()":                              Func1(func(d duration) int { return int(d.nanos) }),
		"boolean isNegative()":                       Func1(func(d duration) bool { return d.seconds < 0 }),
		"boolean isZero()":                           Func1(func(d duration) bool { return d == duration{} }),
		"Duration negated()":                         Func1(duration.negated),
		"Duration plus(Duration)":                    Func2(duration.plus),
		"Duration minus(Duration)":                   Func2(func(a, b duration) duration { return a.plus(b.negated()) }),
		"Duration multipliedBy(long)": Func2(func(d duration, n int64) duration {
			return newDuration(d.seconds*n+d.nanos*(n/1e9), d.nanos*(n%1e9))
		}),
		"Duration abs()": Func1(func(d duration) duration {
			if d.seconds < 0 {
				return d.negated()
			}
			return d
		}),
	}
	for i := range timeUnits {
		if u := &timeUnits[i]; u.months == 0 {
			methods["static Duration of"+u.name+"(long)"] = Func1(u.times)
			methods["Duration plus"+u.name+"(long)"] = Func2(func(d duration, n int64) duration { return d.plus(u.times(n)) })
			methods["Duration minus"+u.name+"(long)"] = Func2(func(d duration, n int64) duration { return d.plus(u.times(-n)) })
			methods["long to"+u.name+"()"] = Func1(func(d duration) int64 {
				length := u.exact + time.Duration(u.days)*24*time.Hour
				if length >= time.Second {
					d.nanos = 0 // Java counts from the seconds alone, and those are rounded down
				}
				return d.count(length)
			})
		}
	}
	return methods
}

func unitMethods() Methods {
	methods := Methods{
		"long between(Temporal,Temporal)": Func3((*timeUnit).between),
		"boolean isTimeBased()":           Func1(func(u *timeUnit) bool { return u.exact != 0 }),
		"boolean isDateBased()":           Func1(func(u *timeUnit) bool { return u.exact == 0 }),
		"Duration getDuration()": Func1(func(u *timeUnit) duration {
			const monthSeconds = 31_556_952 / 12 // on average
			return u.times(1).plus(duration{seconds: u.months * monthSeconds})
		}),
		"static ChronoUnit valueOf(String)": Func1(func(name string) *timeUnit { return unitNamed(strings.ReplaceAll(name, "_", "")) }),
	}
	for i, u := range timeUnits {
		methods["static ChronoUnit "+strings.ToUpper(strings.Replace(u.name, "fD", "f_D", 1))] = constant(Ref(&timeUnits[i]))
	}
	return methods
}

func fieldMethods() Methods {
	methods := Methods{"long getFrom(TemporalAccessor)": Func2(func(f *timeField, v Value) int64 { return int64(f.of(v)) })}
	for i, f := range timeFields {
		methods["static ChronoField "+f.constant] = constant(Ref(&timeFields[i]))
	}
	return methods
}

// enum is a day of the week or a month, counted from 1.
type enum struct {
	class *Class
	value int
}

func (e enum) Class() *Class { return e.class }
func (e enum) rank() float64 { return float64(e.value) }

var dayNames, monthNames = strings.Fields("MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY"),
	strings.Fields("JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER")

func (e enum) String() string {
	if e.class.Name == "DayOfWeek" {
		return dayNames[e.value-1]
	}
	return monthNames[e.value-1]
}

// display takes the number of letters that a pattern would have.
func (e enum) display(letters int, l locale) string {
	letter, day := "M", time.Date(2024, time.Month(e.value), 1, 0, 0, 0, 0, time.UTC)
	if e.class.Name == "DayOfWeek" {
		letter, day = "E", time.Date(2024, time.January, e.value, 0, 0, 0, 0, time.UTC) // the first was a Monday
	}
	return newFormatter(strings.Repeat(letter, letters), l).format(Time(day))
}

func monthMethods() Methods {
	length := func(e enum, leap bool) int { return daysIn(2001-int(truth(leap)), time.Month(e.value)) }
	return Methods{
		"int length(boolean)":         Func2(length),
		"int minLength()":             Func1(func(e enum) int { return length(e, false) }),
		"int maxLength()":             Func1(func(e enum) int { return length(e, true) }),
		"Month firstMonthOfQuarter()": Func1(func(e enum) enum { return enum{e.class, e.value - (e.value-1)%3} }),
	}
}

func enumMethods(name string, count int) Methods {
	moved := func(e enum, n int) enum { return enum{e.class, (e.value-1+n%count+count)%count + 1} }
	var all []Value
	methods := Methods{
		"T plus(long)":        Func2(func(e enum, n int64) enum { return moved(e, int(n)) }),
		"T minus(long)":       Func2(func(e enum, n int64) enum { return moved(e, -int(n)) }),
		"static T[] values()": func(m *Machine, _ []Value) Value { return Ref(NewArray(name, m.clone(all))) },
		"static T from(TemporalAccessor)": Func1(func(v Value) enum {
			return enum{classes[name], fieldNamed(map[string]string{"Month": "MONTH_OF_YEAR", "DayOfWeek": "DAY_OF_WEEK"}[name]).of(v)}
		}),
		"static T valueOf(String)": Run1(func(m *Machine, text string) Value {
			m.Spend(count * stepsPerPattern)
			i := slices.IndexFunc(all, func(v Value) bool { return m.ToString(v) == text })
			if i < 0 {
				Throw("IllegalArgumentException", "No enum constant java.time.%s.%s", name, text)
			}
			return all[i]
		}),
		"int getValue()": Func1(func(e enum) int { return e.value }),
		"int ordinal()":  Func1(func(e enum) int { return e.value - 1 }),
		"String name()":  Func1(enum.String),
		"static T of(int)": Func1(func(value int) enum {
			if value < 1 || value > count {
				Throw("DateTimeException", "Invalid value for %s: %d", name, value)
			}
			return enum{classes[name], value}
		}),
		"String getDisplayName(TextStyle,Locale)": Func3(func(e enum, style textStyle, l locale) string {
			return e.display(int(style), l)
		}),
	}
	for value := 1; value <= count; value++ {
		e := enum{classes[name], value}
		methods["static T "+e.String()] = constant(Ref(e))
		all = append(all, Ref(e))
	}
	return forType(name, methods)
}
