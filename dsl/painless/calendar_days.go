package painless

import "time"

// dayFields holds the fields of a Calendar that can each decide its day. Those that were set last decide it.
type dayFields struct {
	values [calendarDayOfWeekInMonth + 1]int
	stamps [calendarDayOfWeekInMonth + 1]int // 0 for a field that is not set, and higher for one that was set later
	latest int
}

// computedDays returns the fields of the calendar's instant, none of which is later than another.
func (c *calendar) computedDays() dayFields {
	d := dayFields{latest: 1}
	for field := calendarWeekOfYear; field <= calendarDayOfWeekInMonth; field++ {
		d.values[field], d.stamps[field] = c.valueAt(c.instant, field), 1
	}
	return d
}

func (d *dayFields) set(field, value int) {
	d.latest++
	d.values[field], d.stamps[field] = value, d.latest
}

// deciding returns the field that decides the day. A week counts only together with a day of the week, unless nothing else is set.
func (d *dayFields) deciding() int {
	best, bestStamp := calendarDate, d.stamps[calendarDate]
	if d.stamps[calendarDayOfYear] > bestStamp {
		best, bestStamp = calendarDayOfYear, d.stamps[calendarDayOfYear]
	}
	week := calendarWeekOfMonth
	for _, field := range []int{calendarDayOfWeekInMonth, calendarWeekOfYear} {
		if d.stamps[field] > d.stamps[week] {
			week = field
		}
	}
	weekStamp, weekdayStamp := d.stamps[week], d.stamps[calendarDayOfWeek]
	switch {
	case weekStamp > 0 && (bestStamp == 0 || weekdayStamp > 0 && max(weekStamp, weekdayStamp) > bestStamp):
		return week
	case bestStamp == 0 && weekdayStamp > 0:
		return calendarDayOfWeekInMonth
	}
	return best
}

// resolve puts the day into a reading that has the year and the month.
func (d *dayFields) resolve(r *clockReading, weeks weekRules) {
	field := d.deciding()
	n := d.values[field]
	if d.stamps[field] == 0 {
		n = 1
	}
	if field == calendarDate {
		r.day = n
		return
	}
	weekday := weeks.firstDay
	if d.stamps[calendarDayOfWeek] > 0 {
		weekday = (d.values[calendarDayOfWeek]%7+12)%7 + 1
	}
	if field == calendarDayOfYear || field == calendarWeekOfYear {
		r.month = 0
	}
	first := time.Date(r.year, time.Month(r.month+1), 1, 0, 0, 0, 0, time.UTC)
	days := n - 1
	switch field {
	case calendarDayOfWeekInMonth:
		days = weekdayInMonth(n, weekday).days(first)
	case calendarWeekOfMonth, calendarWeekOfYear:
		inFirstWeek := first.AddDate(0, 0, weeks.minDays-1)
		days = weeks.minDays - 1 - daysSince(inFirstWeek, weeks.firstDay) + 7*(n-1) + (weekday-weeks.firstDay+7)%7
	}
	day := first.AddDate(0, 0, days)
	r.year, r.month, r.day = day.Year(), int(day.Month())-1, day.Day()
}
