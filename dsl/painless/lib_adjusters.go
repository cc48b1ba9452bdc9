package painless

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
)

// dateAdjuster is what TemporalAdjusters makes. It moves a date by whole days.
type dateAdjuster struct{ days func(local time.Time) int }

func (*dateAdjuster) Class() *Class { return classes["TemporalAdjuster"] }

// adjusted is with(TemporalAdjuster). A date, a time, a month or a weekday replaces those parts of v.
func adjusted(m *Machine, v, adjuster Value) Value {
	local := wall(v.Time())
	switch a := adjuster.ref.(type) {
	case *dateAdjuster:
		return unitNamed("Days").add(v, int64(a.days(local)))
	case *closure:
		return cast(a.call(m, v), v.Class(), false)
	case enum:
		if a.class.Name == "Month" {
			return fieldNamed("MONTH_OF_YEAR").set(v, int64(a.value))
		}
		return fieldNamed("DAY_OF_WEEK").set(v, int64(a.value))
	}
	switch {
	case !adjuster.IsTime():
		Throw("ClassCastException", "class %s is no TemporalAdjuster", adjuster.TypeName())
	case adjuster.kind == kindInstant || adjuster.kind == v.kind:
		return asKind(v.kind, adjuster.Time().In(v.Time().Location()))
	}
	result := temporal(kindLocalDateTime, local)
	for _, f := range clockFields() {
		if f.isIn(adjuster.kind) {
			f.check(v)
			result = f.set(result, int64(f.get(adjuster.Time())))
		}
	}
	return showing(v, result.Time())
}

// daysUntil counts from one weekday to the next that has an ISO number, from 0 to 6.
func daysUntil(from time.Time, weekday int) int { return (weekday - isoWeekday(from) + 7) % 7 }

func daysSince(from time.Time, weekday int) int { return (isoWeekday(from) - weekday + 7) % 7 }

// weekdayInMonth counts from the month's end if n is negative.
func weekdayInMonth(n, weekday int) *dateAdjuster {
	return &dateAdjuster{func(t time.Time) int {
		if n < 0 {
			toLast := daysIn(t.Year(), t.Month()) - t.Day()
			return toLast - daysSince(t.AddDate(0, 0, toLast), weekday) + 7*(n+1)
		}
		toFirst := 1 - t.Day()
		return toFirst + daysUntil(t.AddDate(0, 0, toFirst), weekday) + 7*(n-1)
	}}
}

func yearLength(t time.Time) int { return 337 + daysIn(t.Year(), time.February) }

func adjusterMethods() Methods {
	methods := Methods{
		"static T firstInMonth(DayOfWeek)":         Func1(func(day enum) *dateAdjuster { return weekdayInMonth(1, day.value) }),
		"static T lastInMonth(DayOfWeek)":          Func1(func(day enum) *dateAdjuster { return weekdayInMonth(-1, day.value) }),
		"static T dayOfWeekInMonth(int,DayOfWeek)": Func2(func(n int, day enum) *dateAdjuster { return weekdayInMonth(n, day.value) }),
		"Temporal adjustInto(Temporal)":            Run2(func(m *Machine, adjuster, v Value) Value { return adjusted(m, v, adjuster) }),
	}
	for name, days := range map[string]func(time.Time) int{
		"firstDayOfMonth":     func(t time.Time) int { return 1 - t.Day() },
		"lastDayOfMonth":      func(t time.Time) int { return daysIn(t.Year(), t.Month()) - t.Day() },
		"firstDayOfNextMonth": func(t time.Time) int { return daysIn(t.Year(), t.Month()) - t.Day() + 1 },
		"firstDayOfYear":      func(t time.Time) int { return 1 - t.YearDay() },
		"lastDayOfYear":       func(t time.Time) int { return yearLength(t) - t.YearDay() },
		"firstDayOfNextYear":  func(t time.Time) int { return yearLength(t) - t.YearDay() + 1 },
	} {
		methods["static T "+name+"()"] = constant(Ref(&dateAdjuster{days}))
	}
	for name, days := range map[string]func(t time.Time, weekday int) int{
		"nextOrSame":     daysUntil,
		"next":           func(t time.Time, weekday int) int { return 7 - daysSince(t, weekday) },
		"previousOrSame": func(t time.Time, weekday int) int { return -daysSince(t, weekday) },
		"previous":       func(t time.Time, weekday int) int { return daysUntil(t, weekday) - 7 },
	} {
		methods["static T "+name+"(DayOfWeek)"] = Func1(func(day enum) *dateAdjuster {
			return &dateAdjuster{func(t time.Time) int { return days(t, day.value) }}
		})
	}
	return forType("TemporalAdjuster", methods)
}

// weekRules is a WeekFields: the ISO number of the day that starts a week, and how many days
// of a year or a month its first week must have.
type weekRules struct{ firstDay, minDays int }

func (weekRules) Class() *Class { return classes["WeekFields"] }

// The regions whose weeks start on Sunday, and those that count weeks as ISO does, after CLDR.
const (
	sundayRegions = "AG AS BD BR BS BT BW BZ CA CO DM DO ET GT GU HK HN ID IL IN JM JP KE KH KR LA MH MM MO MT MX MZ NI NP PA PE PH PK " +
		"PR PT PY SA SG SV TH TT TW UM US VE VI WS YE ZA ZW"
	isoWeekRegions = "AD AT AX BE BG CH CZ DE DK EE ES FI FJ FO FR GB GF GG GI GP GR HU IE IM IS IT JE LI LT LU MC MQ NL NO PL PT RE RU " +
		"SE SJ SK SM VA"
)

func weekRulesOf(l locale) weekRules {
	rules := weekRules{firstDay: 7, minDays: 1}
	region, confidence := language.Make(string(l)).Region()
	if confidence != language.Exact {
		return rules
	}
	if !strings.Contains(sundayRegions, region.String()) {
		rules.firstDay = 1
	}
	if strings.Contains(isoWeekRegions, region.String()) {
		rules.minDays = 4
	}
	return rules
}

// week numbers the week of a date that is the n-th day of its year or month. Days before the first week are in week 0.
func (w weekRules) week(t time.Time, n int) int {
	lastDayOfWeek := n + 6 - daysSince(t, w.firstDay)
	return (lastDayOfWeek - w.minDays + 7) / 7
}

// yearAndWeek gives a week wholly to the year that it has enough days of.
func (w weekRules) yearAndWeek(t time.Time) (year, week int) {
	deciding := wall(t).AddDate(0, 0, 7-w.minDays-daysSince(t, w.firstDay))
	return deciding.Year(), (deciding.YearDay() + 6) / 7
}

func weekRulesMethods() Methods {
	methods := Methods{
		"static WeekFields ISO":          constant(Ref(weekRules{firstDay: 1, minDays: 4})),
		"static WeekFields SUNDAY_START": constant(Ref(weekRules{firstDay: 7, minDays: 1})),
		"static WeekFields of(Locale)":   Func1(weekRulesOf),
		"static WeekFields of(DayOfWeek,int)": Func2(func(day enum, minDays int) weekRules {
			if minDays < 1 || minDays > 7 {
				Throw("IllegalArgumentException", "Minimal number of days is invalid")
			}
			return weekRules{day.value, minDays}
		}),
		"DayOfWeek getFirstDayOfWeek()":   Func1(func(w weekRules) enum { return enum{classes["DayOfWeek"], w.firstDay} }),
		"int getMinimalDaysInFirstWeek()": Func1(func(w weekRules) int { return w.minDays }),
	}
	for _, f := range []struct {
		name, unit  string
		least, most int64
		get         func(weekRules, time.Time) int
	}{
		{
			name: "dayOfWeek", unit: "Days", least: 1, most: 7,
			get: func(w weekRules, t time.Time) int { return daysSince(t, w.firstDay) + 1 },
		},
		{name: "weekOfMonth", unit: "Weeks", most: 6, get: func(w weekRules, t time.Time) int { return w.week(t, t.Day()) }},
		{name: "weekOfYear", unit: "Weeks", most: 54, get: func(w weekRules, t time.Time) int { return w.week(t, t.YearDay()) }},
		{name: "weekBasedYear", get: func(w weekRules, t time.Time) int { year, _ := w.yearAndWeek(t); return year }},
		{
			name: "weekOfWeekBasedYear", unit: "Weeks", least: 1, most: 53,
			get: func(w weekRules, t time.Time) int { _, week := w.yearAndWeek(t); return week },
		},
	} {
		methods["ChronoField "+f.name+"()"] = Func1(func(w weekRules) *timeField {
			get := func(t time.Time) int { return f.get(w, t) }
			return &timeField{constant: f.name, unit: f.unit, least: f.least, most: f.most, get: get}
		})
	}
	return methods
}

// valueRange is a ValueRange.
type valueRange struct{ least, most int64 }

func (valueRange) Class() *Class    { return classes["ValueRange"] }
func (r valueRange) String() string { return fmt.Sprintf("%d - %d", r.least, r.most) }

// rangeAt returns the values that a field can have in the month or year of a date.
func (f *timeField) rangeAt(v Value) valueRange {
	f.check(v)
	t, r := v.Time(), valueRange{f.least, f.most}
	switch {
	case f.unit == "" || slices.Contains([]string{"weekOfMonth", "weekOfYear", "weekOfWeekBasedYear"}, f.constant):
		Throw("UnsupportedTemporalTypeException", "The range of %s is not supported by taut", f.constant)
	case f.constant == "DAY_OF_MONTH":
		r.most = int64(daysIn(t.Year(), t.Month()))
	case f.constant == "DAY_OF_YEAR":
		r.most = int64(yearLength(t))
	case f.constant == "WEEK_OF_WEEK_BASED_YEAR":
		year, _ := t.ISOWeek()
		r.most = int64(f.get(time.Date(year, time.December, 28, 0, 0, 0, 0, time.UTC)))
	}
	return r
}

func valueRangeMethods() Methods {
	return Methods{
		"long getMinimum()":          Func1(func(r valueRange) int64 { return r.least }),
		"long getMaximum()":          Func1(func(r valueRange) int64 { return r.most }),
		"boolean isValidValue(long)": Func2(func(r valueRange, n int64) bool { return r.least <= n && n <= r.most }),
	}
}
