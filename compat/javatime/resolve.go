package javatime

import (
	"errors"
	"fmt"
	"time"
)

// ResolverStyle says what a Formatter does with a number that is out of its range.
type ResolverStyle uint8

// The styles.
const (
	Smart   ResolverStyle = iota // the 30th of February is its last day, and 24:00 is the next midnight
	Strict                       // both are errors
	Lenient                      // any excess carries over
)

var fieldRanges = map[field][2]int{
	year: {-999_999_999, 999_999_999}, month: {1, 12}, day: {1, 31}, dayOfYear: {1, 366}, week: {1, 53}, weekday: {1, 7}, quarter: {1, 4},
	hour: {0, 24}, clockHour: {0, 24}, halfHour: {0, 11}, clockHalfHour: {0, 12}, minute: {0, 59}, second: {0, 59},
	nano: {0, 999_999_999}, milliOfDay: {0, dayMillis - 1}, nanoOfDay: {0, dayMillis*1e6 - 1},
}

// resolve makes a date of the fields that were read.
func (r *dateParser) resolve(style ResolverStyle, weeks weekRule) (Temporal, error) {
	if err := r.checkRanges(style); err != nil {
		return Temporal{}, err
	}
	date, err := r.resolveDate(style, weeks)
	if err != nil {
		return Temporal{}, err
	}
	if r.hasWholeTime() || style == Lenient && r.has(hour) {
		clock, err := r.resolveClock(style)
		if err != nil {
			return Temporal{}, err
		}
		if !date.Parts.Has(HasDate) {
			clock %= 24 * time.Hour
		}
		date = Temporal{Time: date.Time.Add(clock), Parts: date.Parts | HasTime | HasFraction}
	}
	return r.resolveZone(date), nil
}

func (r *dateParser) checkRanges(style ResolverStyle) error {
	for f := range fieldCount {
		limits, bounded := fieldRanges[f]
		if !bounded || !r.has(f) || style == Lenient && f != year {
			continue
		}
		if f == year && r.yearOfEra && style != Lenient || style == Strict && (f == clockHour || f == clockHalfHour) {
			limits[0] = 1
		}
		if r.values[f] < limits[0] || r.values[f] > limits[1] {
			return fmt.Errorf("with an invalid value for %s: %d", fieldNames[f], r.values[f])
		}
	}
	return nil
}

func (r *dateParser) resolveDate(style ResolverStyle, weeks weekRule) (Temporal, error) {
	y := r.or(year, 2000) // a leap year, so that any day of a month exists
	if r.or(era, 2) == 1 && r.yearOfEra {
		y = 1 - y
	}
	m, d := time.Month(r.or(month, 1)), r.or(day, 1)
	hasYear := r.has(year) && (style != Strict || !r.yearOfEra || r.has(era))
	var t time.Time
	var valid bool
	switch {
	case hasYear && r.has(month) && r.has(day):
		if style == Smart {
			d = min(d, daysIn(y, m))
		}
		t = time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
		valid = t.Day() == d
		r.values[month], r.values[day] = int(t.Month()), t.Day()
	case r.has(weekYear) && r.has(week) && r.has(weekday):
		byWeek := *r
		byWeek.given &^= 1 << year
		t, valid = byWeek.date(weeks)
	case r.has(julianDay), hasYear && r.has(dayOfYear),
		hasYear && r.has(month) && r.has(weekday) && (r.has(weekOfMonth) || r.has(alignedWeek)):
		t, valid = r.date(weeks)
	default:
		return r.partialDate(time.Date(y, m, d, 0, 0, 0, 0, time.UTC), hasYear), nil
	}
	if style == Lenient {
		return Temporal{Time: t, Parts: HasDate}, r.crossCheck(t, weeks, weekday)
	}
	if !valid {
		return Temporal{}, errors.New("with an invalid date")
	}
	return Temporal{Time: t, Parts: HasDate}, r.crossCheck(t, weeks, month, day, dayOfYear, weekYear, week, weekday, quarter, weekOfMonth)
}

// partialDate returns the parts of a date that is not whole.
func (r *dateParser) partialDate(t time.Time, hasYear bool) Temporal {
	date := Temporal{Time: t}
	if hasYear {
		date.Parts |= HasYear
	}
	if r.has(month) {
		date.Parts |= HasMonth
	}
	if r.has(day) && t.Day() == r.values[day] {
		date.Parts |= HasDay
	}
	if r.namedDay && date.Parts == 0 {
		date = Temporal{Time: t.AddDate(0, 0, r.values[weekday]-1-daysIntoWeek(t, isoWeeks)), Parts: HasWeekday}
	}
	return date
}

// crossCheck returns an error if one of some fields was read, and disagrees with the result.
func (r *dateParser) crossCheck(t time.Time, weeks weekRule, fields ...field) error {
	for _, f := range fields {
		counting := weeks
		if f == weekday && r.namedDay {
			counting = isoWeeks
		}
		if r.has(f) && r.values[f] != fieldOf(t, f, counting) {
			return fmt.Errorf("with a conflict in %s", fieldNames[f])
		}
	}
	return nil
}

func (r *dateParser) resolveClock(style ResolverStyle) (time.Duration, error) {
	if r.has(nanoOfDay) || r.has(milliOfDay) {
		return time.Duration(r.or(nanoOfDay, r.values[milliOfDay]*1e6)), nil
	}
	h := r.or(halfHour, r.values[clockHalfHour])
	if h == 12 && !r.has(halfHour) {
		h = 0
	}
	h += 12 * (r.or(halfDay, 1) - 1)
	if r.has(clockHour) {
		h = r.values[clockHour] % 24
	}
	if r.has(hour) && r.has(halfDay) && (r.has(halfHour) || r.has(clockHalfHour)) && h != r.values[hour] {
		return 0, errors.New("with a conflict in HourOfDay")
	}
	clock := time.Duration(((r.or(hour, h)*60+r.values[minute])*60+r.values[second])*1e9 + r.values[nano])
	if style == Strict && clock == 24*time.Hour || style != Lenient && clock > 24*time.Hour {
		return 0, errors.New("with an invalid value for HourOfDay: 24")
	}
	if !r.has(hour) && !r.has(clockHour) {
		return clock, nil
	}
	return clock, r.crossCheck(time.Time{}.Add(clock), isoWeeks, halfDay)
}

// resolveZone moves a local date into the zone that was read. An offset decides the instant, even beside a region.
func (r *dateParser) resolveZone(date Temporal) Temporal {
	if !r.hasOffset && r.zone == nil {
		return date
	}
	whole := date.Parts.Has(HasDate | HasTime)
	if whole {
		date.Parts |= HasInstant
	}
	if r.zone != nil {
		date.Parts |= HasZone
	}
	switch {
	case r.hasOffset:
		date.Time = AtZone(date.Time, Offset(r.offset))
		date.Parts |= HasOffset
		if whole {
			date.Region = r.zone
		}
	case IsOffset(r.zone):
		date.Time = AtZone(date.Time, r.zone)
		date.Parts |= HasOffset
	default:
		date.Time, date.Region = showingIn(date.Time, r.zone), r.zone
		if r.standardTime {
			date.Time = LaterOffset(date.Time)
		}
	}
	return date
}
