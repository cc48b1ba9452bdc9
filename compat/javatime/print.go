package javatime

import (
	"bytes"
	"fmt"
	"strconv"
	"time"
)

func (p *pattern) append(dst []byte, t time.Time) []byte { return p.appendAll(dst, p.elements, t) }

func (p *pattern) appendAll(dst []byte, elements []element, t time.Time) []byte {
	for i := range elements {
		dst = p.appendElement(dst, &elements[i], t)
	}
	return dst
}

func (p *pattern) appendElement(dst []byte, e *element, t time.Time) []byte {
	switch e.kind {
	case literal:
		return append(dst, e.text...)
	case number:
		n := fieldOf(t, e.field, p.weeks)
		if n < 0 {
			dst = append(dst, '-')
			n = -n
		} else if e.width == 4 && n > 9999 && (e.field == year || e.field == weekYear) {
			dst = append(dst, '+')
		}
		return appendPadded(dst, n, e.width)
	case shortYear:
		return appendPadded(dst, (fieldOf(t, e.field, p.weeks)%100+100)%100, 2)
	case name:
		return append(dst, e.names[fieldOf(t, e.field, isoWeeks)-1]...)
	case pointFraction:
		digits := appendPadded(append(dst, '.'), t.Nanosecond(), 9)[:len(dst)+1+e.width]
		return digits[:max(len(bytes.TrimRight(digits, "0")), len(dst)+len(".000"))]
	case fraction:
		return appendPadded(dst, t.Nanosecond(), 9)[:len(dst)+e.width]
	case offset:
		return e.offset.append(dst, t)
	case gmtOffset:
		return appendGMTOffset(dst, t, e.width > 1)
	case padded:
		text := p.appendAll(nil, e.section, t)
		return fmt.Appendf(dst, "%*s", e.width, text)
	case shortFraction:
		return appendShortFraction(dst, t, e)
	case formedOffset:
		return appendFormedOffset(dst, t, e.names[0], e.text)
	case regionID, zoneText:
		if e.text == "z" {
			return appendZoneName(dst, t, e.width == 4)
		}
		return appendZone(dst, "V", t)
	case zoneID:
		return appendZone(dst, e.text, t)
	default:
		return p.appendAll(dst, e.section, t)
	}
}

func appendGMTOffset(dst []byte, t time.Time, wide bool) []byte {
	switch _, seconds := t.Zone(); {
	case seconds == 0:
		return append(dst, "GMT"...)
	case wide:
		return t.AppendFormat(append(dst, "GMT"...), "-07:00")
	case seconds%3600 == 0:
		return fmt.Appendf(dst, "GMT%+d", seconds/3600)
	case seconds < 0:
		return fmt.Appendf(dst, "GMT-%d:%02d", -seconds/3600, -seconds/60%60)
	default:
		return fmt.Appendf(dst, "GMT+%d:%02d", seconds/3600, seconds/60%60)
	}
}

// appendZone prints the zone's id for the letter V, its abbreviation for z,
// and otherwise its offset.
func appendZone(dst []byte, letter string, t time.Time) []byte {
	switch abbreviation, _ := t.Zone(); {
	case letter == "" || t.Location() == time.UTC:
		return offsetStyle{zulu: true, colon: true}.append(dst, t)
	case letter == "z":
		return append(dst, abbreviation...)
	}
	return append(dst, t.Location().String()...)
}

func fieldOf(t time.Time, f field, weeks weekRule) int {
	switch f {
	case year:
		return t.Year()
	case month:
		return int(t.Month())
	case day:
		return t.Day()
	case dayOfYear:
		return t.YearDay()
	case weekYear:
		return decidingDay(t, weeks).Year()
	case week:
		return (decidingDay(t, weeks).YearDay() + 6) / 7
	case weekday:
		return daysIntoWeek(t, weeks) + 1
	case quarter:
		return (int(t.Month()) + 2) / 3
	case era:
		return min(max(t.Year(), 0), 1) + 1
	case weekOfMonth:
		before := daysIntoWeek(t.AddDate(0, 0, 1-t.Day()), weeks)
		if 7-before < weeks.leastDays { // too few days to be the first week
			before -= 7
		}
		return (t.Day() + before + 6) / 7
	case alignedWeek:
		return (t.Day() + 6) / 7
	case julianDay:
		return int(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC).Unix()/86400) + julianEpoch
	}
	return clockFieldOf(t, f)
}

func clockFieldOf(t time.Time, f field) int {
	switch f {
	case milliOfDay:
		return clockFieldOf(t, nanoOfDay) / 1e6
	case nanoOfDay:
		return ((t.Hour()*60+t.Minute())*60+t.Second())*1e9 + t.Nanosecond()
	case halfDay:
		return t.Hour()/12 + 1
	case hour:
		return t.Hour()
	case clockHour:
		return (t.Hour()+23)%24 + 1
	case halfHour:
		return t.Hour() % 12
	case clockHalfHour:
		return (t.Hour()+11)%12 + 1
	case minute:
		return t.Minute()
	case second:
		return t.Second()
	default:
		return t.Nanosecond()
	}
}

// decidingDay returns the day whose year is that of t's whole week: the Thursday of an ISO week.
func decidingDay(t time.Time, weeks weekRule) time.Time {
	deciding := 7 - weeks.leastDays
	return time.Date(t.Year(), t.Month(), t.Day()+deciding-daysIntoWeek(t, weeks), 0, 0, 0, 0, time.UTC)
}

func appendPadded(dst []byte, n, width int) []byte {
	for bound := 10; width > 1; bound, width = bound*10, width-1 {
		if n < bound {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, int64(n), 10)
}
