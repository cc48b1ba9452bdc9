package javatime

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
)

var mathUnits = map[byte]Unit{'y': Year, 'M': Month, 'w': Week, 'd': Day, 'h': Hour, 'H': Hour, 'm': Minute, 's': Second}

// ParseMath reads a date with arithmetic, such as "now-1d/d" or
// "2024-01-31||+1M". With roundUp, rounding and missing times of day go to the
// last millisecond instead of the first.
func (f *Format) ParseMath(text string, now time.Time, zone *time.Location, roundUp bool) (int64, error) {
	at, err := f.parseMath(text, now, zone, roundUp)
	return at.millis, err
}

// ParseMathNanos is ParseMath in nanoseconds. A date that they cannot hold
// gives -1 or the largest int64, so that it still bounds a range.
func (f *Format) ParseMathNanos(text string, now time.Time, zone *time.Location, roundUp bool) (int64, error) {
	at, err := f.parseMath(text, now, zone, roundUp)
	switch nanos, outside := at.inNanos(); {
	case outside == nil:
		return nanos, err
	case at.millis < 0:
		return -1, err
	}
	return math.MaxInt64, err
}

func (f *Format) parseMath(text string, now time.Time, zone *time.Location, roundUp bool) (at instant, err error) {
	steps, ok := strings.CutPrefix(text, "now")
	at.millis = now.UnixMilli()
	if !ok {
		date, rest, hasSteps := strings.Cut(text, "||")
		if at, ok = f.parse(date, zone, roundUp && !hasSteps); !ok {
			cause := f.mismatch(date)
			return at, compat.ParseFailed("%s: [%s]", cause.Reason, cause.Reason).CausedBy(cause)
		}
		steps = rest
	}
	if strings.Contains(steps, "/") {
		at.nanos = 0
	}
	at.millis, err = applyMath(steps, at.millis, zone, roundUp)
	return at, err
}

func applyMath(steps string, millis int64, zone *time.Location, roundUp bool) (int64, error) {
	for rest := steps; rest != ""; {
		operator := rest[0]
		digits := countDigits(rest[1:])
		if operator != '+' && operator != '-' && operator != '/' {
			return 0, compat.ParseFailed("operator not supported for date math [%s]", steps)
		}
		if 1+digits == len(rest) {
			return 0, compat.ParseFailed("truncated date math [%s]", steps)
		}
		count := int64(1)
		if digits > 0 {
			// On overflow, ParseInt returns the largest value.
			count, _ = strconv.ParseInt(rest[1:1+digits], 10, 32)
		}
		unit, known := mathUnits[rest[1+digits]]
		switch {
		case !known:
			return 0, compat.ParseFailed("unit [%c] not supported for date math [%s]", rest[1+digits], steps)
		case operator == '/' && count != 1:
			return 0, compat.ParseFailed("rounding `/` can only be used on single unit types [%s]", steps)
		case operator == '/':
			millis = roundTo(unit, millis, zone, roundUp)
		case operator == '-':
			count = -count
			fallthrough
		default:
			if y := int64(time.UnixMilli(millis).Year()); max(y, -y)+max(count, -count)*int64(unitMonths[unit])/12 > maxYear/2 {
				return 0, compat.ParseFailed("date math [%s] is out of range", steps)
			}
			millis = add(count, unit, millis, zone)
		}
		rest = rest[2+digits:]
	}
	return millis, nil
}

func roundTo(unit Unit, millis int64, zone *time.Location, up bool) int64 {
	r := Rounding{Unit: unit, Zone: zone}
	if up {
		return r.Next(r.Round(millis)) - 1
	}
	return r.Round(millis)
}

// add moves the calendar for days and longer units, and the instant for shorter ones.
func add(count int64, unit Unit, millis int64, zone *time.Location) int64 {
	if unit < Day {
		return millis + count*unitMillis[unit]
	}
	offset := periodAt(millis, zone).offset
	local := millis + offset
	if unit < Month {
		local += count * unitMillis[unit]
	} else {
		t := time.UnixMilli(local).UTC()
		months := int(count) * unitMonths[unit]
		lastDay := daysIn(t.Year(), t.Month()+time.Month(months))
		local = t.AddDate(0, months, min(0, lastDay-t.Day())).UnixMilli()
	}
	if periodAt(local-offset, zone).offset == offset {
		return local - offset // Java keeps the offset where a time occurs twice
	}
	return fromLocal(local, zone)
}
