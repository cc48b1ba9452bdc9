package painless

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/taut-search/taut/compat/javatime"
)

// The arithmetic of java.time. A date without a zone is held as if it were in UTC.

// timeUnit is a ChronoUnit: a fixed time, or else some days or months of the calendar.
type timeUnit struct {
	name         string
	exact        time.Duration
	days, months int64
}

var timeUnits = []timeUnit{
	{name: "Nanos", exact: 1}, {name: "Micros", exact: time.Microsecond}, {name: "Millis", exact: time.Millisecond},
	{name: "Seconds", exact: time.Second}, {name: "Minutes", exact: time.Minute}, {name: "Hours", exact: time.Hour},
	{name: "HalfDays", exact: 12 * time.Hour}, {name: "Days", days: 1}, {name: "Weeks", days: 7},
	{name: "Months", months: 1}, {name: "Years", months: 12}, {name: "Decades", months: 120}, {name: "Centuries", months: 1200},
}

const (
	daySeconds = 24 * 60 * 60
	// maxSeconds is how far from 1970 a date may be: a hundred million years.
	maxSeconds = 100_000_000 * 366 * daySeconds
)

func (u *timeUnit) Class() *Class  { return classes["ChronoUnit"] }
func (u *timeUnit) String() string { return u.name }

// wall returns what a time's clock shows, as a time in UTC.
func wall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// showing returns a date like v whose clock shows another time. It keeps v's offset if it can.
func showing(v Value, local time.Time) Value {
	t := v.Time()
	if kept := local.Add(t.Sub(wall(t))).In(t.Location()); wall(kept).Equal(local) {
		return temporal(v.kind, kept)
	}
	return temporal(v.kind, javatime.AtZone(local, t.Location()))
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

func addMonths(local time.Time, months int64) time.Time {
	year, month, day := local.Date()
	month += time.Month(months)
	return local.AddDate(0, int(months), min(day, daysIn(year, month))-day)
}

func (u *timeUnit) check(v Value) {
	if v.kind == kindLocalDate && u.exact != 0 || v.kind == kindInstant && u.exact == 0 && u.days != 1 {
		Throw("UnsupportedTemporalTypeException", "Unsupported unit: %s", u.name)
	}
}

// times returns n units as a duration, in which a day is 24 hours.
func (u *timeUnit) times(n int64) duration {
	size := u.exact + time.Duration(u.days)*24*time.Hour
	if math.Abs(float64(n)*(size.Seconds()+float64(u.months)*31*daySeconds)) > maxSeconds {
		Throw("DateTimeException", "The date is out of range")
	}
	if size >= time.Second || size == 0 {
		return duration{n * int64(size/time.Second), 0}
	}
	perSecond := int64(time.Second / size)
	return newDuration(n/perSecond, n%perSecond*int64(size))
}

func (u *timeUnit) add(v Value, n int64) Value {
	u.check(v)
	if amount := u.times(n); u.exact != 0 {
		return amount.addTo(v)
	}
	return showing(v, addMonths(wall(v.Time()), n*u.months).AddDate(0, 0, int(n*u.days)))
}

// between counts whole units.
func (u *timeUnit) between(from, to Value) int64 {
	u.check(from)
	a, b := from.Time(), to.Time().In(from.Time().Location())
	if u.exact != 0 {
		return durationBetween(a, b).count(u.exact)
	}
	a, b = wall(a), wall(b)
	if u.days != 0 {
		return durationBetween(a, b).count(24*time.Hour) / u.days
	}
	months := int64(b.Year()-a.Year())*12 + int64(b.Month()-a.Month())
	intoMonth := func(t time.Time) time.Duration { return t.Sub(time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC)) }
	switch {
	case months > 0 && intoMonth(b) < intoMonth(a):
		months--
	case months < 0 && intoMonth(b) > intoMonth(a):
		months++
	}
	return months / u.months
}

func (u *timeUnit) truncate(v Value) Value {
	if u.exact == 0 && u.days != 1 {
		Throw("UnsupportedTemporalTypeException", "Unit is too large to be used for truncation")
	}
	return showing(v, wall(v.Time()).Truncate(u.exact+time.Duration(u.days)*24*time.Hour))
}

// timeField is a ChronoField. One without a unit can be read but not set.
type timeField struct {
	constant, getter, unit string
	least, most            int64
	get                    func(t time.Time) int
}

func (*timeField) Class() *Class { return classes["ChronoField"] }

func isoWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

func sinceMidnight(t time.Time, unit time.Duration) int {
	return int(wall(t).Sub(wall(t).Truncate(24*time.Hour)) / unit)
}

var timeFields = []timeField{
	{"YEAR", "Year", "Years", -100_000_000, 100_000_000, time.Time.Year},
	{"MONTH_OF_YEAR", "MonthValue", "Months", 1, 12, func(t time.Time) int { return int(t.Month()) }},
	{"DAY_OF_MONTH", "DayOfMonth", "Days", 1, 31, time.Time.Day},
	{"DAY_OF_YEAR", "DayOfYear", "Days", 1, 366, time.Time.YearDay},
	{"DAY_OF_WEEK", "", "Days", 1, 7, isoWeekday},
	{"HOUR_OF_DAY", "Hour", "Hours", 0, 23, time.Time.Hour},
	{"MINUTE_OF_HOUR", "Minute", "Minutes", 0, 59, time.Time.Minute},
	{"SECOND_OF_MINUTE", "Second", "Seconds", 0, 59, time.Time.Second},
	{"NANO_OF_SECOND", "Nano", "Nanos", 0, 999_999_999, time.Time.Nanosecond},
	{constant: "MILLI_OF_SECOND", get: func(t time.Time) int { return t.Nanosecond() / 1e6 }},
	{constant: "MICRO_OF_SECOND", get: func(t time.Time) int { return t.Nanosecond() / 1e3 }},
	{constant: "MILLI_OF_DAY", get: func(t time.Time) int { return sinceMidnight(t, time.Millisecond) }},
	{constant: "SECOND_OF_DAY", get: func(t time.Time) int { return sinceMidnight(t, time.Second) }},
	{constant: "MINUTE_OF_DAY", get: func(t time.Time) int { return sinceMidnight(t, time.Minute) }},
	{constant: "EPOCH_DAY", get: func(t time.Time) int { return int(wall(t).Truncate(24*time.Hour).Unix() / daySeconds) }},
	{constant: "INSTANT_SECONDS", get: func(t time.Time) int { return int(t.Unix()) }},
	{constant: "ALIGNED_WEEK_OF_YEAR", get: func(t time.Time) int { return (t.YearDay() + 6) / 7 }},
	{constant: "QUARTER_OF_YEAR", get: func(t time.Time) int { return (int(t.Month()) + 2) / 3 }},
	{constant: "WEEK_BASED_YEAR", get: func(t time.Time) int { year, _ := t.ISOWeek(); return year }},
	{constant: "WEEK_OF_WEEK_BASED_YEAR", get: func(t time.Time) int { _, week := t.ISOWeek(); return week }},
}

func (f *timeField) set(v Value, n int64) Value {
	for i := range timeUnits {
		if u := &timeUnits[i]; u.name == f.unit {
			u.check(v)
			local := u.add(temporal(kindLocalDateTime, wall(v.Time())), n-int64(f.get(v.Time()))).Time()
			if n < f.least || n > f.most || int64(f.get(local)) != n {
				Throw("DateTimeException", "Invalid value for %s: %d", f.constant, n)
			}
			return showing(v, local)
		}
	}
	Throw("UnsupportedTemporalTypeException", "Unsupported field: %s", f.constant)
	return Null
}

// duration has nanos from 0 up, whatever its sign.
type duration struct{ seconds, nanos int64 }

func newDuration(seconds, nanos int64) duration {
	t := time.Unix(seconds, nanos)
	return duration{t.Unix(), int64(t.Nanosecond())}
}

func durationBetween(from, to time.Time) duration {
	return newDuration(to.Unix()-from.Unix(), int64(to.Nanosecond()-from.Nanosecond()))
}

func (duration) Class() *Class       { return classes["Duration"] }
func (d duration) rank() float64     { return float64(d.seconds) + float64(d.nanos)/1e9 }
func (d duration) negated() duration { return newDuration(-d.seconds, -d.nanos) }

func (d duration) plus(other duration) duration {
	return newDuration(d.seconds+other.seconds, d.nanos+other.nanos)
}

func (d duration) addTo(v Value) Value {
	return temporal(v.kind, time.Unix(v.bits+d.seconds, int64(v.nanos)+d.nanos).In(v.Time().Location()))
}

// count rounds towards zero.
func (d duration) count(unit time.Duration) int64 {
	if d.seconds < 0 && d.nanos > 0 {
		d.seconds, d.nanos = d.seconds+1, d.nanos-1e9
	}
	if unit >= time.Second {
		return d.seconds / int64(unit/time.Second)
	}
	return d.seconds*int64(time.Second/unit) + d.nanos/int64(unit)
}

func (d duration) String() string {
	sign, text := "", "PT"
	if d.seconds < 0 {
		sign, d = "-", d.negated()
	}
	if d.seconds >= 3600 {
		text += fmt.Sprint(sign, d.seconds/3600, "H")
	}
	if d.seconds/60%60 > 0 {
		text += fmt.Sprint(sign, d.seconds/60%60, "M")
	}
	if d.seconds%60 > 0 || d.nanos > 0 || text == "PT" {
		text += sign + strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%09d", d.seconds%60, d.nanos), "0"), ".") + "S"
	}
	return text
}

func zoneName(z *time.Location) string {
	if z == time.UTC {
		return "Z"
	}
	return z.String()
}

func offsetOf(t time.Time) *time.Location {
	_, seconds := t.Zone()
	return javatime.Offset(seconds)
}

// appendTemporal prints as toString does: fractions in threes, and but for an instant, no seconds that are zero.
func appendTemporal(dst []byte, v Value) []byte {
	t, layout := v.Time(), "2006-01-02T15:04:05"
	switch {
	case v.kind == kindLocalDate:
		layout = time.DateOnly
	case v.nanos%1e3 != 0:
		layout += ".000000000"
	case v.nanos%1e6 != 0:
		layout += ".000000"
	case v.nanos != 0:
		layout += ".000"
	case t.Second() == 0 && v.kind != kindInstant:
		layout = "2006-01-02T15:04"
	}
	if t.Year() > 9999 {
		dst = append(dst, '+')
	}
	dst = t.AppendFormat(dst, layout)
	if v.kind >= kindLocalDateTime {
		return dst
	}
	offset, region := zoneName(offsetOf(t)), zoneName(t.Location())
	dst = append(dst, offset...)
	if region != offset {
		dst = fmt.Appendf(dst, "[%s]", region)
	}
	return dst
}
