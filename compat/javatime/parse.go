package javatime

import (
	"strings"
	"time"
)

// dateParser holds the remaining text and the fields that have been read so far. It is copied
// before an optional section, so that it can backtrack.
type dateParser struct {
	rest         string
	values       [fieldCount]int
	given        uint32 // a bit for each field
	zone         *time.Location
	offset       int // seconds
	hasOffset    bool
	namedDay     bool // the weekday was a name, and so counts from Monday
	yearOfEra    bool // the year was the letter y
	standardTime bool // the zone was named by its standard time

	ignoreCase, lenientOffsets bool
	exact                      bool // signs and offsets must be written just as Java wants them
}

func (p *pattern) parse(text string, zone *time.Location, roundUp bool) (instant, bool) {
	r := dateParser{rest: text, zone: zone}
	if text == "" || !r.readAll(p.elements) || r.rest != "" {
		return instant{}, false
	}
	date, dateOK := r.date(p.weeks)
	if r.namedDay && r.has(day) { // a day's name must agree with its date
		dateOK = dateOK && r.values[weekday] == 1+daysIntoWeek(date, isoWeeks)
	}
	clock, clockOK := r.clock(roundUp)
	if !r.hasWholeTime() && r.hasDate() && !roundUp {
		clock = 0 // Java makes no time of such parts, and Elasticsearch then takes the start of the day.
	}
	local := date.UnixMilli() + clock/1e6
	if r.hasOffset {
		if r.zone == zone {
			r.zone = atOffset
		}
		return instant{millis: local - int64(r.offset)*1000, nanos: clock % 1e6, zone: r.zone, offset: r.offset}, dateOK && clockOK
	}
	return instant{millis: fromLocal(local, r.zone), nanos: clock % 1e6, zone: r.zone}, dateOK && clockOK
}

func (r *dateParser) has(f field) bool { return r.given&(1<<f) != 0 }

func (r *dateParser) hasDate() bool {
	return r.has(year) || r.has(weekYear) || r.has(month) || r.has(dayOfYear) || r.has(julianDay)
}

// hasWholeTime reports whether the hour of the day is known, which "hh" alone does not tell, and
// no unit is left out between it and the smallest one given.
func (r *dateParser) hasWholeTime() bool {
	if r.has(nanoOfDay) || r.has(milliOfDay) {
		return true
	}
	hasHour := r.has(hour) || r.has(clockHour) || r.has(halfDay) && (r.has(halfHour) || r.has(clockHalfHour))
	return hasHour && (r.has(minute) || !r.has(second)) && (r.has(second) || !r.has(nano))
}

func (r *dateParser) or(f field, fallback int) int {
	if r.has(f) {
		return r.values[f]
	}
	return fallback
}

// take sets a field and consumes size bytes of the text. It returns false if the field already had
// another value.
func (r *dateParser) take(f field, value, size int) bool {
	agrees := r.or(f, value) == value
	r.values[f] = value
	r.given |= 1 << f
	r.rest = r.rest[size:]
	return agrees
}

func (r *dateParser) readAll(elements []element) bool {
	for i := range elements {
		if !r.read(&elements[i]) {
			return false
		}
	}
	return true
}

func (r *dateParser) read(e *element) (ok bool) {
	switch e.kind {
	case literal:
		if ok = r.hasPrefix(e.text); ok {
			r.rest = r.rest[len(e.text):]
		}
		return ok
	case shortFraction:
		return r.readShortFraction(e)
	case formedOffset:
		if r.lenientOffsets {
			return r.readFormedOffset(strings.Replace(e.names[0], "MM", "mm", 1), e.text)
		}
		return r.readFormedOffset(e.names[0], e.text)
	case regionID, zoneText:
		return r.readZoneText(e.text == "z", e.width == 4)
	case number:
		r.yearOfEra = r.yearOfEra || e.isYearOfEra()
		return r.readNumber(e)
	case shortYear:
		r.yearOfEra = r.yearOfEra || e.isYearOfEra()
		return countDigits(r.rest) >= 2 && r.take(e.field, 2000+digitsValue(r.rest[:2]), 2)
	case name:
		return r.readName(e)
	case fraction:
		return countDigits(r.rest) >= e.width && r.take(nano, fractionNanos(r.rest[:e.width]), e.width)
	case pointFraction:
		if r.rest == "" || r.rest[0] != '.' && r.rest[0] != ',' {
			return false
		}
		n := min(countDigits(r.rest[1:]), 9)
		return n > 0 && r.take(nano, fractionNanos(r.rest[1:1+n]), 1+n)
	case offset:
		return r.readOffset(e.offset)
	case gmtOffset:
		return r.readGMTOffset()
	case zoneID:
		return r.readZone(e.text == "z")
	case padded:
		r.rest = strings.TrimLeft(r.rest, " ")
		return r.readAll(e.section)
	default:
		if before := *r; !r.readAll(e.section) {
			*r = before
		}
		return true
	}
}

func (r *dateParser) hasPrefix(text string) bool {
	return strings.HasPrefix(r.rest, text) || r.ignoreCase && len(r.rest) >= len(text) && strings.EqualFold(r.rest[:len(text)], text)
}

// readName takes the longest name that fits, as one may start another.
func (r *dateParser) readName(e *element) bool {
	value, size := 0, 0
	for i, name := range e.names {
		if len(name) > size && r.hasPrefix(name) {
			value = i + 1
			size = len(name)
		}
	}
	r.namedDay = r.namedDay || e.field == weekday
	return size > 0 && r.take(e.field, value, size)
}

// readGMTOffset reads GMT, GMT+8 or GMT+08:00.
func (r *dateParser) readGMTOffset() (ok bool) {
	if r.rest, ok = strings.CutPrefix(r.rest, "GMT"); !ok {
		return false
	}
	r.offset, r.hasOffset = 0, true
	if r.rest == "" || r.rest[0] != '+' && r.rest[0] != '-' {
		return true
	}
	if countDigits(r.rest[1:]) == 1 {
		r.rest = r.rest[:1] + "0" + r.rest[1:]
	}
	seconds, size := readAnyOffset(r.rest)
	r.offset, r.rest = seconds, r.rest[size:]
	return size > 0
}

func (r *dateParser) readNumber(e *element) bool {
	isYear := e.field == year || e.field == weekYear
	sign := 1
	signed := isYear && r.rest != "" && (r.rest[0] == '-' || r.rest[0] == '+')
	if signed {
		if r.rest[0] == '-' {
			sign = -1
		}
		r.rest = r.rest[1:]
	}
	if signed && sign > 0 && r.exact && e.width >= 4 && countDigits(r.rest) <= e.width {
		return false
	}
	limit := e.max
	if isYear && e.width >= 4 && !signed {
		// A longer year needs a sign, which distinguishes it from epoch_millis.
		limit = e.width
	}
	n := min(max(countDigits(r.rest)-e.reserved, e.min), limit)
	return countDigits(r.rest) >= n && r.take(e.field, sign*digitsValue(r.rest[:n]), n)
}

func (r *dateParser) readOffset(style offsetStyle) bool {
	seconds, size := style.read(r.rest)
	r.offset = seconds
	r.hasOffset = true
	r.rest = r.rest[size:]
	return size > 0
}

func (r *dateParser) readZone(byName bool) bool {
	if seconds, size := readAnyOffset(r.rest); size > 0 {
		r.offset = seconds
		r.hasOffset = true
		r.rest = r.rest[size:]
		return true
	}
	size := strings.IndexAny(r.rest, " ])")
	if size < 0 {
		size = len(r.rest)
	}
	id := r.rest[:size]
	if region, known := abbreviated[id]; known && byName {
		id = region
	}
	zone := findZone(id)
	r.zone, r.rest = zone, r.rest[size:]
	return zone != nil
}

// maxYear is the year in which an int64 of milliseconds ends.
const maxYear = 292_278_994

// date returns the start of the day that was read, as if in UTC.
func (r *dateParser) date(weeks weekRule) (time.Time, bool) {
	y := r.or(year, r.or(weekYear, 1970))
	if r.or(era, 2) == 1 {
		y = 1 - y
	}
	if y < -maxYear || y > maxYear {
		return time.Time{}, false
	}
	switch {
	case r.has(weekYear) && !r.has(year):
		w := r.or(week, 1)
		d := r.or(weekday, 1)
		if r.namedDay {
			d = (d+7-int(weeks.firstDay))%7 + 1
		}
		t := firstWeek(y, weeks).AddDate(0, 0, 7*(w-1)+d-1)
		return t, w >= 1 && d >= 1 && d <= 7 && t.Before(firstWeek(y+1, weeks))
	case r.has(julianDay):
		return time.Date(1970, 1, 1+r.values[julianDay]-julianEpoch, 0, 0, 0, 0, time.UTC), true
	case r.has(dayOfYear):
		t := time.Date(y, 1, r.values[dayOfYear], 0, 0, 0, 0, time.UTC)
		return t, t.Year() == y
	}
	m := r.or(month, 3*r.or(quarter, 1)-2)
	d := r.or(day, 1)
	if !r.has(day) && r.has(weekday) && (r.has(weekOfMonth) || r.has(alignedWeek)) {
		d = r.dayInMonth(time.Date(y, time.Month(m), 1, 0, 0, 0, 0, time.UTC), weeks)
	}
	return time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC), validDay(y, m, d)
}

// dayInMonth returns the day of the month for the parsed weekday and week of the month.
func (r *dateParser) dayInMonth(first time.Time, weeks weekRule) int {
	counting := weeks
	if r.namedDay {
		counting = isoWeeks
	}
	ahead := r.values[weekday] - 1 - daysIntoWeek(first, counting)
	if r.has(alignedWeek) {
		return 1 + (ahead+7)%7 + 7*(r.values[alignedWeek]-1)
	}
	d := 1 + (ahead+7)%7
	return d + 7*(r.values[weekOfMonth]-fieldOf(first.AddDate(0, 0, d-1), weekOfMonth, weeks))
}

// clock returns the nanoseconds since midnight.
func (r *dateParser) clock(roundUp bool) (int64, bool) {
	if r.has(nanoOfDay) || r.has(milliOfDay) {
		nanos := int64(r.or(nanoOfDay, r.values[milliOfDay]*1e6))
		return nanos, nanos < int64(24*time.Hour)
	}
	var h, m, s, n int
	if roundUp {
		h = 23
		m = 59
		s = 59
		n = 999_999_999
	}
	afternoon := 12 * (r.or(halfDay, 1) - 1)
	ok := true
	switch {
	case r.has(clockHour):
		h = r.values[clockHour] % 24
		ok = r.values[clockHour] >= 1 && r.values[clockHour] <= 24
	case r.has(clockHalfHour):
		h = r.values[clockHalfHour]%12 + afternoon
		ok = r.values[clockHalfHour] >= 1 && r.values[clockHalfHour] <= 12
	case r.has(halfHour):
		h, ok = r.values[halfHour]+afternoon, r.values[halfHour] < 12
	}
	h = r.or(hour, h)
	m = r.or(minute, m)
	s = r.or(second, s)
	n = r.or(nano, n)
	return int64(((h*60+m)*60+s)*1e9 + n), ok && h < 24 && m < 60 && s < 60
}

func validDay(y, m, d int) bool {
	return m >= 1 && m <= 12 && d >= 1 && (d <= 28 || d <= daysIn(y, time.Month(m)))
}

func daysIn(y int, m time.Month) int { return time.Date(y, m+1, 0, 0, 0, 0, 0, time.UTC).Day() }

// firstWeek returns the first day of a year's first week.
func firstWeek(y int, weeks weekRule) time.Time {
	inside := time.Date(y, 1, weeks.leastDays, 0, 0, 0, 0, time.UTC)
	return inside.AddDate(0, 0, -daysIntoWeek(inside, weeks))
}

func daysIntoWeek(t time.Time, weeks weekRule) int {
	return int(t.Weekday()+7-weeks.firstDay) % 7
}
