// Package cron reads Elasticsearch's cron expressions, which are Quartz's:
//
//	seconds minutes hours day-of-month month day-of-week [year]
//
// A field is a list of values, ranges and steps, as in "1,5-9,0/15". Sunday is 1. One of the
// two day fields is "?". The day of the month may be L, L-3, LW or 15W, and the day of the week
// 6L or 6#3. All times are in UTC.
package cron

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Schedule is a parsed expression.
type Schedule struct {
	seconds, minutes, hours, months, years set
	onDay                                  func(day time.Time) bool
}

// set says, by value, which ones a field allows.
type set []bool

// field is the range of one field's values, and their names if they have any.
type field struct {
	name         string
	first, last  int
	valuesByName []string
}

var (
	seconds  = field{name: "second", last: 59}
	minutes  = field{name: "minute", last: 59}
	hours    = field{name: "hour", last: 23}
	days     = field{name: "day of the month", first: 1, last: 31}
	months   = field{name: "month", first: 1, last: 12, valuesByName: strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")}
	weekdays = field{name: "day of the week", first: 1, last: 7, valuesByName: strings.Fields("SUN MON TUE WED THU FRI SAT")}
	years    = field{name: "year", first: 1970, last: 2199}
)

// Parse reads an expression.
func Parse(expression string) (*Schedule, error) {
	parts := strings.Fields(strings.ToUpper(expression))
	if len(parts) == 6 {
		parts = append(parts, "*")
	}
	if len(parts) != 7 {
		return nil, errors.New("a cron expression has six or seven fields, starting with the seconds")
	}
	s := new(Schedule)
	var errs [6]error
	s.seconds, errs[0] = seconds.set(parts[0])
	s.minutes, errs[1] = minutes.set(parts[1])
	s.hours, errs[2] = hours.set(parts[2])
	s.months, errs[3] = months.set(parts[4])
	s.years, errs[4] = years.set(parts[6])
	switch ofMonth, ofWeek := parts[3], parts[5]; {
	case (ofMonth == "?") == (ofWeek == "?"):
		errs[5] = errors.New("exactly one of the day of the month and the day of the week must be '?'")
	case ofWeek == "?":
		s.onDay, errs[5] = dayOfMonth(ofMonth)
	default:
		s.onDay, errs[5] = dayOfWeek(ofWeek)
	}
	return s, errors.Join(errs[:]...)
}

func (f field) value(text string) (int, error) {
	if i := slices.Index(f.valuesByName, text); i >= 0 {
		return f.first + i, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < f.first || n > f.last {
		return f.first, fmt.Errorf("the %s must be from %d to %d, but is [%s]", f.name, f.first, f.last, text)
	}
	return n, nil
}

// set reads a list. A range whose end is before its start wraps around, as in FRI-MON.
func (f field) set(text string) (set, error) {
	allowed, size := make(set, f.last+1), f.last-f.first+1
	for item := range strings.SplitSeq(text, ",") {
		span, stepText, hasStep := strings.Cut(item, "/")
		fromText, toText, hasEnd := strings.Cut(span, "-")
		from, to, step := f.first, f.last, 1
		var errs [3]error
		if span != "*" && (span != "" || !hasStep) {
			from, errs[0] = f.value(fromText)
			if hasEnd {
				to, errs[1] = f.value(toText)
			} else if !hasStep {
				to = from
			}
		}
		if hasStep {
			step, errs[2] = field{name: "step of the " + f.name, first: 1, last: f.last}.value(stepText)
		}
		if err := errors.Join(errs[:]...); err != nil {
			return nil, err
		}
		for offset := 0; offset <= (to-from+size)%size; offset += step {
			allowed[f.first+(from-f.first+offset)%size] = true
		}
	}
	return allowed, nil
}

func daysIn(month time.Time) int {
	return time.Date(month.Year(), month.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

func dayOfMonth(text string) (func(time.Time) bool, error) {
	text, onWeekday := strings.CutSuffix(text, "W")
	rest, fromEnd := strings.CutPrefix(text, "L")
	var n int
	var err error
	switch {
	case !fromEnd && !onWeekday:
		allowed, err := days.set(text)
		return func(day time.Time) bool { return allowed[day.Day()] }, err
	case !fromEnd:
		n, err = days.value(text)
	case rest != "":
		n, err = field{name: "offset from the last day", first: -30}.value(rest)
	}
	return func(day time.Time) bool {
		wanted := n
		if fromEnd {
			wanted += daysIn(day)
		}
		if onWeekday && wanted >= 1 && wanted <= daysIn(day) {
			wanted = nearestWeekday(day.AddDate(0, 0, wanted-day.Day()))
		}
		return day.Day() == wanted
	}, err
}

// nearestWeekday never leaves the day's month.
func nearestWeekday(day time.Time) int {
	switch n := day.Day(); {
	case day.Weekday() == time.Saturday && n == 1:
		return 3
	case day.Weekday() == time.Saturday:
		return n - 1
	case day.Weekday() == time.Sunday && n == daysIn(day):
		return n - 2
	case day.Weekday() == time.Sunday:
		return n + 1
	default:
		return n
	}
}

func dayOfWeek(text string) (func(time.Time) bool, error) {
	if text == "L" {
		text = "SAT"
	}
	text, isLast := strings.CutSuffix(text, "L")
	text, nthText, isNth := strings.Cut(text, "#")
	allowed, err := weekdays.set(text)
	var nth int
	if isNth && err == nil {
		nth, err = field{name: "number after #", first: 1, last: 5}.value(nthText)
	}
	return func(day time.Time) bool {
		return allowed[1+day.Weekday()] && (!isLast || day.Day()+7 > daysIn(day)) && (!isNth || (day.Day()+6)/7 == nth)
	}, err
}

// Next returns the first scheduled time after t, or the zero time if there is none.
func (s *Schedule) Next(t time.Time) time.Time {
	const day = 24 * time.Hour
	t = t.UTC().Truncate(time.Second).Add(time.Second)
	for t.Year() <= years.last {
		switch {
		case !s.years[t.Year()] || !s.months[t.Month()]:
			t = time.Date(t.Year(), t.Month()+1, 1, 0, 0, 0, 0, time.UTC)
		case !s.onDay(t):
			t = t.Truncate(day).Add(day)
		case !s.hours[t.Hour()]:
			t = t.Truncate(time.Hour).Add(time.Hour)
		case !s.minutes[t.Minute()]:
			t = t.Truncate(time.Minute).Add(time.Minute)
		case !s.seconds[t.Second()]:
			t = t.Add(time.Second)
		default:
			return t
		}
	}
	return time.Time{}
}
