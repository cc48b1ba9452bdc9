package painless

import (
	"strings"
	"time"

	"github.com/taut-search/taut/compat/javatime"
)

// The numbers of a Calendar's fields.
const (
	calendarEra = iota
	calendarYear
	calendarMonth
	calendarWeekOfYear
	calendarWeekOfMonth
	calendarDate
	calendarDayOfYear
	calendarDayOfWeek
	calendarDayOfWeekInMonth
	calendarAMPM
	calendarHour
	calendarHourOfDay
	calendarMinute
	calendarSecond
	calendarMillisecond
	calendarZoneOffset
	calendarDSTOffset
)

var calendarFieldNames = strings.Fields(`ERA YEAR MONTH WEEK_OF_YEAR WEEK_OF_MONTH DATE|DAY_OF_MONTH DAY_OF_YEAR DAY_OF_WEEK
	DAY_OF_WEEK_IN_MONTH AM_PM HOUR HOUR_OF_DAY MINUTE SECOND MILLISECOND ZONE_OFFSET DST_OFFSET`)

// calendar is a GregorianCalendar, whose rules hold for all time.
type calendar struct {
	instant time.Time
	zoneID  string
	weeks   weekRules
	strict  bool
	// pending, if not nil, has what set was given. As in Java, a day that its month lacks
	// overflows only when the calendar is next read, so the order of the calls does not matter.
	pending *clockReading
	days    dayFields // of pending
	// These are the fields AM_PM and HOUR of pending, which setting HOUR_OF_DAY leaves as they were.
	halfDay, hour int
}

// clockReading has the numbers that a clock shows, which may be out of their ranges. Months count from 0.
type clockReading struct{ year, month, day, hour, minute, second, milli int }

func readingOf(t time.Time) clockReading {
	return clockReading{
		year: t.Year(), month: int(t.Month()) - 1, day: t.Day(),
		hour: t.Hour(), minute: t.Minute(), second: t.Second(), milli: t.Nanosecond() / 1e6,
	}
}

func (r clockReading) local() time.Time {
	return time.Date(r.year, time.Month(r.month+1), r.day, r.hour, r.minute, r.second, r.milli*1e6, time.UTC)
}

// in returns the instant at which a zone's clocks show the reading. Of two such instants, it is the later.
func (r clockReading) in(z *time.Location) time.Time {
	return javatime.LaterOffset(javatime.AtZone(r.local(), z))
}

func (*calendar) Class() *Class   { return classes["Calendar"] }
func (c *calendar) rank() float64 { return float64(c.time().UnixMilli()) }

func (c *calendar) time() time.Time {
	if r := c.pending; r != nil {
		c.days.resolve(r, c.weeks)
		if c.strict && readingOf(r.local()) != *r {
			Throw("IllegalArgumentException", "a field of the calendar is out of its range")
		}
		c.instant, c.pending = r.in(c.instant.Location()), nil
	}
	return c.instant
}

func (c *calendar) setMillis(millis int64) Value {
	c.instant, c.pending = time.UnixMilli(millis).In(c.instant.Location()), nil
	return Null
}

func (c *calendar) setZone(z timeZone) Value {
	c.instant, c.zoneID = c.instant.In(z.Location), z.id
	return Null
}

// savings returns the seconds by which daylight saving time moves a zone's clocks at t.
func savings(t time.Time) int {
	if !javatime.IsDaylight(t) {
		return 0
	}
	_, offset := t.Zone()
	start, _ := t.ZoneBounds()
	_, before := start.Add(-time.Second).Zone()
	return max(offset-before, 0)
}

func (c *calendar) valueAt(t time.Time, field int) int {
	_, offset := t.Zone()
	_, week := c.weeks.yearAndWeek(t)
	values := [...]int{
		calendarEra: min(max(t.Year(), 0), 1), calendarYear: max(t.Year(), 1-t.Year()), calendarMonth: int(t.Month()) - 1,
		calendarWeekOfYear: week, calendarWeekOfMonth: c.weeks.week(t, t.Day()), calendarDate: t.Day(), calendarDayOfYear: t.YearDay(),
		calendarDayOfWeek: int(t.Weekday()) + 1, calendarDayOfWeekInMonth: (t.Day() + 6) / 7,
		calendarAMPM: t.Hour() / 12, calendarHour: t.Hour() % 12, calendarHourOfDay: t.Hour(),
		calendarMinute: t.Minute(), calendarSecond: t.Second(), calendarMillisecond: t.Nanosecond() / 1e6,
		calendarZoneOffset: 1000 * (offset - savings(t)), calendarDSTOffset: 1000 * savings(t),
	}
	return values[Position(Int(field), len(values))]
}

func (c *calendar) get(field int) int { return c.valueAt(c.time(), field) }

// calendarStep returns how far one step of a field moves a date.
func calendarStep(field int) (unit *timeUnit) {
	name := [...]string{
		calendarYear: "Years", calendarMonth: "Months", calendarWeekOfYear: "Weeks", calendarWeekOfMonth: "Weeks", calendarDate: "Days",
		calendarDayOfYear: "Days", calendarDayOfWeek: "Days", calendarDayOfWeekInMonth: "Weeks", calendarAMPM: "HalfDays",
		calendarHour: "Hours", calendarHourOfDay: "Hours", calendarMinute: "Minutes", calendarSecond: "Seconds",
		calendarMillisecond: "Millis",
	}
	if field <= calendarEra || field >= len(name) {
		Throw("IllegalArgumentException", "The field %d of a Calendar cannot be changed", field)
	}
	return unitNamed(name[field])
}

func (c *calendar) add(field int, n int64) Value {
	c.instant = calendarStep(field).add(Time(c.time()), n).Time()
	return Null
}

func (c *calendar) set(field, value int) Value {
	if c.pending == nil {
		c.pending, c.days = new(readingOf(c.instant)), c.computedDays()
		c.halfDay, c.hour = c.instant.Hour()/12, c.instant.Hour()%12
	}
	r := c.pending
	if field >= calendarWeekOfYear && field <= calendarDayOfWeekInMonth {
		c.days.set(field, value)
		return Null
	}
	direct := map[int]*int{
		calendarYear: &r.year, calendarMonth: &r.month,
		calendarHourOfDay: &r.hour, calendarMinute: &r.minute, calendarSecond: &r.second, calendarMillisecond: &r.milli,
	}
	if target := direct[field]; target != nil {
		*target = value
		return Null
	}
	switch field {
	case calendarHour:
		c.hour = value
	case calendarAMPM:
		c.halfDay = value
	default:
		Throw("IllegalArgumentException", "The field %d of a Calendar cannot be changed", field)
	}
	r.hour = 12*c.halfDay + c.hour
	return Null
}

// limits returns the least and the most that a field can be in the present month or year.
func (c *calendar) limits(field int) (least, most int) {
	t := c.time()
	switch field {
	case calendarDate:
		return 1, daysIn(t.Year(), t.Month())
	case calendarDayOfYear:
		return 1, yearLength(t)
	case calendarDayOfWeek:
		return 1, 7
	}
	most, known := map[int]int{
		calendarMonth: 11, calendarAMPM: 1, calendarHour: 11, calendarHourOfDay: 23, calendarMinute: 59, calendarSecond: 59,
		calendarMillisecond: 999,
	}[field]
	if !known {
		Throw("UnsupportedOperationException", "The range of the field %d of a Calendar is not supported by taut", field)
	}
	return 0, most
}

func (c *calendar) roll(field, n int) Value {
	if field == calendarYear {
		return c.add(field, int64(n))
	}
	least, most := c.limits(field)
	count, old := most-least+1, c.get(field)
	value := least + ((old-least+n)%count+count)%count
	if field == calendarMonth { // which keeps the day within the month
		return c.add(field, int64(value-old))
	}
	return c.set(field, value)
}

// newCalendar takes a zone, a locale, both or neither.
func newCalendar(_ *Machine, args []Value) Value {
	c := &calendar{instant: time.UnixMilli(time.Now().UnixMilli()).In(namedUTC), zoneID: "UTC", weeks: weekRulesOf("")}
	for _, arg := range args {
		if l, ok := arg.ref.(locale); ok {
			c.weeks = weekRulesOf(l)
		} else {
			c.setZone(reader[timeZone]()(arg))
		}
	}
	return Ref(c)
}

// setAll sets the year, the month and so on, as far as the arguments go.
func (c *calendar) setAll(args []Value) Value {
	for i, arg := range args {
		c.set([]int{calendarYear, calendarMonth, calendarDate, calendarHourOfDay, calendarMinute, calendarSecond}[i], arg.Int())
	}
	return Null
}

func (c *calendar) clear() Value {
	c.pending, c.days = &clockReading{year: 1970, day: 1}, dayFields{}
	c.halfDay, c.hour = 0, 0
	return Null
}

func oldCalendarMethods() Methods {
	methods := Methods{
		"int get(int)":       Func2((*calendar).get),
		"void set(int,int)":  Func3((*calendar).set),
		"void add(int,int)":  Func3((*calendar).add),
		"void roll(int,int)": Func3((*calendar).roll),
		"void clear()":       Func1((*calendar).clear),
		"void clear(int)": Func2(func(c *calendar, field int) Value {
			return c.set(field, c.valueAt(time.Unix(0, 0).UTC(), field))
		}),
		"int getActualMinimum(int)":   Func2(func(c *calendar, field int) int { least, _ := c.limits(field); return least }),
		"int getActualMaximum(int)":   Func2(func(c *calendar, field int) int { _, most := c.limits(field); return most }),
		"long getTimeInMillis()":      Func1(func(c *calendar) int64 { return c.time().UnixMilli() }),
		"void setTimeInMillis(long)":  Func2((*calendar).setMillis),
		"Date getTime()":              Func1(func(c *calendar) *date { return &date{c.time().UnixMilli()} }),
		"void setTime(Date)":          Func2(func(c *calendar, d *date) Value { return c.setMillis(d.millis) }),
		"TimeZone getTimeZone()":      Func1(func(c *calendar) timeZone { return timeZone{c.instant.Location(), c.zoneID} }),
		"void setTimeZone(TimeZone)":  Func2((*calendar).setZone),
		"void setLenient(boolean)":    Func2(func(c *calendar, lenient bool) Value { c.strict = !lenient; return Null }),
		"boolean isLenient()":         Func1(func(c *calendar) bool { return !c.strict }),
		"int getFirstDayOfWeek()":     Func1(func(c *calendar) int { return c.weeks.firstDay%7 + 1 }),
		"void setFirstDayOfWeek(int)": Func2(func(c *calendar, day int) Value { c.weeks.firstDay = (day%7+12)%7 + 1; return Null }),
		"int getWeekYear()":           Func1(func(c *calendar) int { year, _ := c.weeks.yearAndWeek(c.time()); return year }),
		"boolean after(Calendar)":     Func2(func(a, b *calendar) bool { return a.time().After(b.time()) }),
		"boolean before(Calendar)":    Func2(func(a, b *calendar) bool { return a.time().Before(b.time()) }),
		"boolean isLeapYear(int)":     Func2(func(_ *calendar, year int) bool { return daysIn(year, time.February) == 29 }),
		"Instant toInstant()":         Func1(func(c *calendar) Value { return asKind(kindInstant, c.time()) }),
		"def clone()": Func1(func(c *calendar) *calendar {
			return &calendar{instant: c.time(), zoneID: c.zoneID, weeks: c.weeks, strict: c.strict}
		}),

		"ZonedDateTime toZonedDateTime()":     Func1(func(c *calendar) time.Time { return c.time() }),
		"int getMinimalDaysInFirstWeek()":     Func1(func(c *calendar) int { return c.weeks.minDays }),
		"void setMinimalDaysInFirstWeek(int)": Func2(func(c *calendar, n int) Value { c.weeks.minDays = min(max(n, 1), 7); return Null }),
		"static Calendar from(ZonedDateTime)": Func1(func(t time.Time) *calendar {
			id := timeZoneOf(Ref(zone{t.Location()})).id
			return &calendar{instant: t.Truncate(time.Millisecond), zoneID: id, weeks: weekRules{firstDay: 1, minDays: 4}}
		}),
	}
	for _, parameters := range []string{"", "Object", "TimeZone,Locale"} {
		methods["new("+parameters+")"], methods["static Calendar getInstance("+parameters+")"] = newCalendar, newCalendar
	}
	for _, n := range []int{3, 5, 6} {
		methods["void set("+ints(n)+")"] = func(_ *Machine, args []Value) Value { return args[0].ref.(*calendar).setAll(args[1:]) }
		methods["new("+ints(n)+")"] = func(m *Machine, args []Value) Value {
			c := newCalendar(m, nil)
			c.ref.(*calendar).clear()
			c.ref.(*calendar).setAll(args)
			return c
		}
	}
	for i, name := range calendarFieldNames {
		methods["static int "+name] = constant(Int(i))
	}
	for month := time.January; month <= time.December; month++ {
		methods["static int "+strings.ToUpper(month.String())] = constant(Int(int(month) - 1))
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		methods["static int "+strings.ToUpper(day.String())] = constant(Int(int(day) + 1))
	}
	methods["static int AM|BC"], methods["static int PM|AD"] = constant(Int(0)), constant(Int(1))
	return methods
}
