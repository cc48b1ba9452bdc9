package painless

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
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
	{name: "Millennia", months: 12_000},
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
		return dateOfKind(v.kind, kept)
	}
	return dateOfKind(v.kind, javatime.AtZone(local, t.Location()))
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

func addMonths(local time.Time, months int64) time.Time {
	year, month, day := local.Date()
	month += time.Month(months)
	return local.AddDate(0, int(months), min(day, daysIn(year, month))-day)
}

func unitNamed(name string) *timeUnit {
	i := slices.IndexFunc(timeUnits, func(u timeUnit) bool { return len(u.name) == len(name) && strings.EqualFold(u.name, name) })
	if i < 0 {
		Throw("IllegalArgumentException", "No enum constant java.time.temporal.ChronoUnit.%s", name)
	}
	return &timeUnits[i]
}

// isIn reports whether a kind of date can be moved by the unit.
func (u *timeUnit) isIn(k kind) bool {
	needs := withYear
	switch {
	case k == kindInstant:
		return u.exact != 0 || u.days == 1
	case u.exact != 0:
		needs = withTime
	case u.days != 0:
		needs = withDate
	case u.months == 1:
		needs = withYear | withMonth
	}
	return partsOf(k)&needs == needs
}

func (u *timeUnit) check(v Value) {
	if !u.isIn(v.kind) {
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
	if from.kind >= kindLocalDateTime {
		b = asKind(from.kind, to.Time()).Time()
	}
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
	needs                  dateParts // none stands for a whole date
	get                    func(t time.Time) int
}

func (*timeField) Class() *Class { return classes["ChronoField"] }

func isoWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

func sinceMidnight(t time.Time, unit time.Duration) int {
	return int(wall(t).Sub(wall(t).Truncate(24*time.Hour)) / unit)
}

func ofDay(unit time.Duration) func(time.Time) int {
	return func(t time.Time) int { return sinceMidnight(t, unit) }
}

func epochDay(t time.Time) int { return int(wall(t).Truncate(24*time.Hour).Unix() / daySeconds) }

func dayOfQuarter(t time.Time) int {
	return t.YearDay() - time.Date(t.Year(), t.Month()-(t.Month()-1)%3, 1, 0, 0, 0, 0, time.UTC).YearDay() + 1
}

// timeFields starts with the seven that make up a date and a time, from the largest.
var timeFields = []timeField{
	{constant: "YEAR", getter: "Year", unit: "Years", least: -100_000_000, most: 100_000_000, needs: withYear, get: time.Time.Year},
	{
		constant: "MONTH_OF_YEAR", getter: "MonthValue", unit: "Months", least: 1, most: 12, needs: withMonth,
		get: func(t time.Time) int { return int(t.Month()) },
	},
	{constant: "DAY_OF_MONTH", getter: "DayOfMonth", unit: "Days", least: 1, most: 31, needs: withDay, get: time.Time.Day},
	{constant: "HOUR_OF_DAY", getter: "Hour", unit: "Hours", most: 23, needs: withTime, get: time.Time.Hour},
	{constant: "MINUTE_OF_HOUR", getter: "Minute", unit: "Minutes", most: 59, needs: withTime, get: time.Time.Minute},
	{constant: "SECOND_OF_MINUTE", getter: "Second", unit: "Seconds", most: 59, needs: withTime, get: time.Time.Second},
	{constant: "NANO_OF_SECOND", getter: "Nano", unit: "Nanos", most: 1e9 - 1, needs: withTime, get: time.Time.Nanosecond},
	{constant: "DAY_OF_YEAR", getter: "DayOfYear", unit: "Days", least: 1, most: 366, get: time.Time.YearDay},
	{constant: "DAY_OF_WEEK", unit: "Days", least: 1, most: 7, needs: javatime.HasWeekday, get: isoWeekday},
	{
		constant: "MILLI_OF_SECOND", unit: "Millis", most: 999, needs: withTime,
		get: func(t time.Time) int { return t.Nanosecond() / 1e6 },
	},
	{
		constant: "MICRO_OF_SECOND", unit: "Micros", most: 1e6 - 1, needs: withTime,
		get: func(t time.Time) int { return t.Nanosecond() / 1e3 },
	},
	{constant: "NANO_OF_DAY", unit: "Nanos", most: daySeconds*1e9 - 1, needs: withTime, get: ofDay(time.Nanosecond)},
	{constant: "MICRO_OF_DAY", unit: "Micros", most: daySeconds*1e6 - 1, needs: withTime, get: ofDay(time.Microsecond)},
	{constant: "MILLI_OF_DAY", unit: "Millis", most: daySeconds*1e3 - 1, needs: withTime, get: ofDay(time.Millisecond)},
	{constant: "SECOND_OF_DAY", unit: "Seconds", most: daySeconds - 1, needs: withTime, get: ofDay(time.Second)},
	{constant: "MINUTE_OF_DAY", unit: "Minutes", most: 24*60 - 1, needs: withTime, get: ofDay(time.Minute)},
	{constant: "AMPM_OF_DAY", unit: "HalfDays", most: 1, needs: withTime, get: ofDay(12 * time.Hour)},
	{constant: "HOUR_OF_AMPM", unit: "Hours", most: 11, needs: withTime, get: func(t time.Time) int { return t.Hour() % 12 }},
	{constant: "CLOCK_HOUR_OF_AMPM", needs: withTime, get: func(t time.Time) int { return (t.Hour()+11)%12 + 1 }},
	{constant: "CLOCK_HOUR_OF_DAY", needs: withTime, get: func(t time.Time) int { return (t.Hour()+23)%24 + 1 }},
	{constant: "EPOCH_DAY", unit: "Days", least: -maxSeconds / daySeconds, most: maxSeconds / daySeconds, get: epochDay},
	{constant: "INSTANT_SECONDS", needs: withDate | withTime, get: func(t time.Time) int { return int(t.Unix()) }},
	{constant: "OFFSET_SECONDS", needs: withTime, get: func(t time.Time) int { _, seconds := t.Zone(); return seconds }},
	{constant: "ALIGNED_WEEK_OF_YEAR", unit: "Weeks", least: 1, most: 53, get: func(t time.Time) int { return (t.YearDay() + 6) / 7 }},
	{constant: "ALIGNED_WEEK_OF_MONTH", unit: "Weeks", least: 1, most: 5, get: func(t time.Time) int { return (t.Day() + 6) / 7 }},
	{
		constant: "ALIGNED_DAY_OF_WEEK_IN_YEAR", unit: "Days", least: 1, most: 7,
		get: func(t time.Time) int { return (t.YearDay()-1)%7 + 1 },
	},
	{constant: "ALIGNED_DAY_OF_WEEK_IN_MONTH", unit: "Days", least: 1, most: 7, get: func(t time.Time) int { return (t.Day()-1)%7 + 1 }},
	{constant: "PROLEPTIC_MONTH", needs: withYear | withMonth, get: func(t time.Time) int { return 12*t.Year() + int(t.Month()) - 1 }},
	{constant: "YEAR_OF_ERA", needs: withYear, get: func(t time.Time) int { return max(t.Year(), 1-t.Year()) }},
	{constant: "ERA", needs: withYear, get: func(t time.Time) int { return min(max(t.Year(), 0), 1) }},
	{constant: "QUARTER_OF_YEAR", needs: withMonth, get: func(t time.Time) int { return (int(t.Month()) + 2) / 3 }},
	{constant: "DAY_OF_QUARTER", get: dayOfQuarter},
	{constant: "WEEK_BASED_YEAR", get: func(t time.Time) int { year, _ := t.ISOWeek(); return year }},
	{
		constant: "WEEK_OF_WEEK_BASED_YEAR", unit: "Weeks", least: 1, most: 53,
		get: func(t time.Time) int { _, week := t.ISOWeek(); return week },
	},
}

var clockFields = sync.OnceValue(func() (fields []*timeField) {
	for i := range 7 {
		fields = append(fields, &timeFields[i])
	}
	return fields
})

func fieldNamed(constant string) *timeField {
	return &timeFields[slices.IndexFunc(timeFields, func(f timeField) bool { return f.constant == constant })]
}

func (f *timeField) isIn(k kind) bool {
	needs := cmp.Or(f.needs, withDate)
	return partsOf(k)&needs == needs
}

func (f *timeField) check(v Value) {
	if !f.isIn(v.kind) {
		Throw("UnsupportedTemporalTypeException", "Unsupported field: %s", f.constant)
	}
}

func (f *timeField) of(v Value) int {
	if !v.IsTime() {
		return f.ofAccessor(accessorOf(v))
	}
	f.check(v)
	return f.get(v.Time())
}

// set clears the smaller digits of a fraction of a second, and keeps every other part.
func (f *timeField) set(v Value, n int64) Value {
	if f.unit == "" {
		Throw("UnsupportedTemporalTypeException", "Unsupported field: %s", f.constant)
	}
	u, old := unitNamed(f.unit), int64(f.of(v))
	if v.kind == kindInstant {
		u.check(v)
	}
	local := wall(v.Time())
	if n >= f.least && n <= f.most {
		local = u.add(temporal(kindLocalDateTime, local), n-old).Time()
	}
	if int64(f.get(local)) != n {
		Throw("DateTimeException", "Invalid value for %s: %d", f.constant, n)
	}
	if u.exact < time.Second {
		local = local.Truncate(u.exact)
	}
	return showing(v, local)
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
	return dateOfKind(v.kind, time.Unix(v.bits+d.seconds, int64(v.nanos)+d.nanos).In(v.Time().Location()))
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
	case partsOf(v.kind)&withTime == 0:
		layout = partialLayouts[v.kind]
	case v.nanos%1e3 != 0:
		layout += ".000000000"
	case v.nanos%1e6 != 0:
		layout += ".000000"
	case v.nanos != 0:
		layout += ".000"
	case t.Second() == 0 && v.kind != kindInstant:
		layout = "2006-01-02T15:04"
	}
	if partsOf(v.kind) == withTime {
		layout = strings.TrimPrefix(layout, "2006-01-02T")
	}
	if t.Year() > 9999 && v.kind != kindYearMonth && v.kind != kindYear {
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
