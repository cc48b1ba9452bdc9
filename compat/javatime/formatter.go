package javatime

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
)

// Parts is a set of the things that a date knows.
type Parts uint16

// The parts. An Instant has only the last two.
const (
	HasYear Parts = 1 << iota
	HasMonth
	HasDay
	HasWeekday
	HasTime
	HasOffset
	HasZone
	HasFraction
	HasInstant

	HasDate = HasYear | HasMonth | HasDay | HasWeekday
)

// Has reports whether p has all of some parts.
func (p Parts) Has(wanted Parts) bool { return p&wanted == wanted }

// Temporal is a time of which only some parts count.
type Temporal struct {
	Time  time.Time
	Parts Parts
	// Region is the zone that a text named, or nil. Time still shows the clock and the offset as they were written.
	Region *time.Location
}

// Zoned returns the instant of a date that has one, in its zone.
func (d Temporal) Zoned() time.Time {
	switch {
	case d.Region == nil || d.Region == d.Time.Location():
		return d.Time
	case d.Parts.Has(HasOffset):
		return d.Time.In(d.Region)
	}
	return AtZone(d.Time, d.Region) // the zone skips this time
}

// Formatter is Java's DateTimeFormatter. Unlike a Format, it invents no part that a date or a text lacks.
type Formatter struct {
	Zone       *time.Location // may be nil
	Resolver   ResolverStyle
	IgnoreCase bool
	Defaults   []FieldDefault

	source  string
	pattern *pattern
}

// FieldDefault is the number that a pattern letter has if a text leaves it out.
type FieldDefault struct {
	Letter byte
	Value  int
}

// CheckPattern returns an error unless Java accepts a pattern, which therefore has no directives.
func CheckPattern(text string) error {
	_, err := compilePattern(text, zoneNameDialect, &locale{englishNames, sundayWeeks})
	return err
}

// NewFormatter compiles a pattern that may have directives.
func NewFormatter(source, localeTag string) (*Formatter, error) {
	return (&Formatter{source: source}).WithLocale(localeTag)
}

// Source returns the pattern and its directives.
func (f *Formatter) Source() string { return f.source }

// WithLocale returns a copy that has the names and weeks of another locale.
func (f *Formatter) WithLocale(tag string) (*Formatter, error) {
	locales, err := findLocales(tag)
	if err != nil {
		return nil, err
	}
	copied := *f
	switch f.source {
	case isoWeekDate:
		locales[0].weeks = isoWeeks
	case rfc1123:
		locales[0].line = englishNames
	}
	if copied.pattern, err = compilePattern(f.source, formatterDialect, locales[0]); err != nil {
		return nil, compat.IllegalArgument("%v", err)
	}
	return &copied, nil
}

const (
	isoDate     = "uuuu-MM-dd"
	isoTime     = "HH:mm[:ss[{fraction 0 9 true}]]"
	isoDateTime = isoDate + "'T'" + isoTime
	isoOffset   = "{offset +HH:MM:ss Z}"
	isoRegion   = "['['{region}']']"
	isoWeekDate = "YYYY-'W'ww-e[" + isoOffset + "]"
	isoInstant  = isoDate + "'T'HH:mm:ss{fraction 0 9 true}" + isoOffset
	rfc1123     = "[EEE, ]d MMM uuuu {value H 1 2 2}:mm[:ss] {offset +HHMM GMT}"
)

// Predefined returns the constants of DateTimeFormatter by name.
func Predefined() map[string]*Formatter {
	all := map[string]*Formatter{}
	for name, source := range map[string]string{
		"ISO_LOCAL_DATE": isoDate, "ISO_OFFSET_DATE": isoDate + isoOffset, "ISO_DATE": isoDate + "[" + isoOffset + "]",
		"ISO_LOCAL_TIME": isoTime, "ISO_OFFSET_TIME": isoTime + isoOffset, "ISO_TIME": isoTime + "[" + isoOffset + "]",
		"ISO_LOCAL_DATE_TIME":  isoDateTime,
		"ISO_OFFSET_DATE_TIME": isoDateTime + isoOffset,
		"ISO_ZONED_DATE_TIME":  isoDateTime + isoOffset + isoRegion,
		"ISO_DATE_TIME":        isoDateTime + "[" + isoOffset + isoRegion + "]",
		"ISO_ORDINAL_DATE":     "uuuu-DDD[" + isoOffset + "]",
		"ISO_WEEK_DATE":        isoWeekDate,
		"ISO_INSTANT":          isoInstant,
		"BASIC_ISO_DATE":       "{value u 4 4}MMdd[{offset +HHMMss Z}]",
		"RFC_1123_DATE_TIME":   rfc1123,
	} {
		f, err := NewFormatter(source, "")
		if err != nil {
			panic(fmt.Sprintf("BUG: %v", err))
		}
		f.Resolver, f.IgnoreCase = Strict, true
		f.pattern.lenientOffsets = slices.Contains([]string{"ISO_OFFSET_DATE_TIME", "ISO_ZONED_DATE_TIME", "BASIC_ISO_DATE"}, name)
		all[name] = f
	}
	all["RFC_1123_DATE_TIME"].Resolver, all["ISO_INSTANT"].Resolver = Smart, Smart
	all["RFC_1123_DATE_TIME"].pattern.lenientOffsets = true
	return all
}

// MissingPartError says that a date lacks something that a formatter prints.
type MissingPartError struct {
	Field string // "" for the zone
}

func (e *MissingPartError) Error() string {
	if e.Field == "" {
		return "Unable to extract ZoneId from temporal"
	}
	return "Unsupported field: " + e.Field
}

// Append prints a date. It leaves out each optional section that needs a part which the date lacks.
func (f *Formatter) Append(dst []byte, date Temporal) ([]byte, *MissingPartError) {
	if f.source == isoInstant {
		return appendInstant(dst, date)
	}
	switch {
	case f.Zone == nil:
	case date.Parts.Has(HasInstant):
		date = Temporal{Time: date.Zoned().In(f.Zone), Parts: ^Parts(0)}
	case !date.Parts.Has(HasOffset):
		date = Temporal{Time: showingIn(date.Time, f.Zone), Parts: date.Parts | HasZone}
	}
	return f.appendSection(dst, f.pattern.elements, date)
}

// showingIn returns a time that has a zone's id and shows what local does, even if the zone skips that time.
func showingIn(local time.Time, zone *time.Location) time.Time {
	if t := AtZone(local, zone); t.Hour() == local.Hour() && t.Minute() == local.Minute() {
		return t
	}
	return local.In(time.FixedZone(zone.String(), 0))
}

func appendInstant(dst []byte, date Temporal) ([]byte, *MissingPartError) {
	if !date.Parts.Has(HasInstant) {
		return nil, &MissingPartError{"InstantSeconds"}
	}
	t := date.Zoned().UTC()
	if t.Year() > 9999 {
		dst = append(dst, '+')
	}
	layout := "2006-01-02T15:04:05.000000000"
	for nanos := t.Nanosecond(); nanos%1000 == 0 && strings.HasSuffix(layout, "000"); nanos /= 1000 {
		layout = strings.TrimSuffix(layout, "000")
	}
	return append(t.AppendFormat(dst, strings.TrimSuffix(layout, ".")), 'Z'), nil
}

func (f *Formatter) appendSection(dst []byte, elements []element, date Temporal) ([]byte, *MissingPartError) {
	for i := range elements {
		e := &elements[i]
		needs, name := e.needs()
		switch {
		case !date.Parts.Has(needs), e.kind == regionID && IsOffset(date.Time.Location()):
			return nil, &MissingPartError{name}
		case e.kind == padded && e.section[0].kind == optional:
			text, _ := f.appendSection(nil, e.section, date)
			dst = fmt.Appendf(dst, "%*s", e.width, text)
		case e.kind == optional:
			if longer, missing := f.appendSection(dst, e.section, date); missing == nil {
				dst = longer
			}
		case e.isYearOfEra() && date.Time.Year() < 1:
			dst = f.pattern.appendElement(dst, e, time.Date(1-date.Time.Year(), 1, 1, 0, 0, 0, 0, time.UTC))
		default:
			dst = f.pattern.appendElement(dst, e, date.Time)
		}
	}
	return dst, nil
}

func (e *element) isYearOfEra() bool {
	return e.text == "y" && (e.kind == number || e.kind == shortYear)
}

var fieldNames = [fieldCount]string{
	year: "Year", month: "MonthOfYear", day: "DayOfMonth", dayOfYear: "DayOfYear", weekYear: "WeekBasedYear", week: "WeekOfWeekBasedYear",
	weekday: "DayOfWeek", quarter: "QuarterOfYear", halfDay: "AmPmOfDay", hour: "HourOfDay", clockHour: "ClockHourOfDay",
	halfHour: "HourOfAmPm", clockHalfHour: "ClockHourOfAmPm", minute: "MinuteOfHour", second: "SecondOfMinute", nano: "NanoOfSecond",
	era: "Era", weekOfMonth: "WeekOfMonth", alignedWeek: "AlignedWeekOfMonth", julianDay: "ModifiedJulianDay", milliOfDay: "MilliOfDay",
	nanoOfDay: "NanoOfDay",
}

func (f field) needs() Parts {
	switch f {
	case year, era:
		return HasYear
	case month, quarter:
		return HasMonth
	case day:
		return HasDay
	case weekday:
		return HasWeekday
	case nano:
		return HasFraction
	case halfDay, hour, clockHour, halfHour, clockHalfHour, minute, second, milliOfDay, nanoOfDay:
		return HasTime
	}
	return HasDate
}

// needs returns the parts that an element prints, and Java's name for its field.
func (e *element) needs() (Parts, string) {
	switch e.kind {
	case number, shortYear, name:
		if e.isYearOfEra() {
			return HasYear, "YearOfEra"
		}
		return e.field.needs(), fieldNames[e.field]
	case fraction, shortFraction:
		return HasFraction, fieldNames[nano]
	case formedOffset, gmtOffset:
		return HasOffset, "OffsetSeconds"
	case zoneText, regionID:
		return HasZone, ""
	case padded:
		return e.section[0].needs()
	}
	return 0, ""
}

// Parse reads a text, and returns the parts that follow from it.
func (f *Formatter) Parse(text string) (Temporal, error) {
	r := dateParser{rest: text, ignoreCase: f.IgnoreCase, lenientOffsets: f.pattern.lenientOffsets, exact: true}
	if f.source == isoInstant {
		r.rest = strings.Replace(text, "T23:59:60", "T23:59:59", 1) // a leap second
	}
	if !r.readAll(f.pattern.elements) {
		return Temporal{}, fmt.Errorf("at index %d", len(text)-len(r.rest))
	}
	if r.rest != "" {
		return Temporal{}, fmt.Errorf("at index %d, where unparsed text begins", len(text)-len(r.rest))
	}
	for _, d := range f.Defaults {
		if field := numericLetters[d.Letter]; !r.has(field) {
			r.take(field, d.Value, 0)
		}
	}
	if f.source == isoInstant && !validDay(r.values[year], r.values[month], r.values[day]) {
		return Temporal{}, errors.New("with an invalid date")
	}
	r.zone = cmp.Or(r.zone, f.Zone)
	date, err := r.resolve(f.Resolver, f.pattern.weeks)
	if f.source == isoInstant && f.Zone == nil {
		date.Parts &= HasInstant | HasFraction
	}
	return date, err
}
