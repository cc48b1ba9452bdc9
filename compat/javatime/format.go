// Package javatime reads, prints and rounds dates as Elasticsearch does with
// java.time. An instant is a count of milliseconds since the epoch.
package javatime

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
)

// Format is one or more date layouts, written as "a||b". The first one that
// fits reads a date, and the first of all prints. It is safe for concurrent use.
type Format struct {
	spec    string
	layouts []layout
}

// instant is a point in time as it was written: milliseconds, and the
// nanoseconds after the last of them.
type instant struct {
	millis, nanos int64
	zone          *time.Location // may be nil
	offset        int            // seconds, if zone is atOffset
}

// atOffset is a sentinel for a fixed zone. The real Location is allocated only if a caller asks for
// it.
var atOffset = new(time.Location)

// inNanos returns nanoseconds since the epoch. It fails outside the years 1970 to 2262.
func (i instant) inNanos() (int64, error) {
	switch date := Default.Append; {
	case i.millis < 0:
		return 0, compat.IllegalArgument("date[%s] is before the epoch in 1970 and cannot be stored in nanosecond resolution",
			date(nil, i.millis, time.UTC))
	case i.millis > (math.MaxInt64-i.nanos)/1e6:
		return 0, compat.IllegalArgument("date[%s] is after 2262-04-11T23:47:16.854775807 and cannot be stored in nanosecond resolution",
			date(nil, i.millis, time.UTC))
	}
	return i.millis*1e6 + i.nanos, nil
}

// layout is one way to write a date.
type layout interface {
	// parse reads text. With roundUp, missing times of day are the latest possible.
	parse(text string, zone *time.Location, roundUp bool) (at instant, ok bool)
	append(dst []byte, t time.Time) []byte
}

// Default is the format of a date field that names none.
var Default = MustCompile("strict_date_optional_time||epoch_millis")

// Compile reads names such as "date_time" and patterns such as "yyyy/MM/dd".
func Compile(spec string) (*Format, error) { return CompileIn(spec, "") }

// CompileIn is Compile with the names of months and days in a locale's language.
func CompileIn(spec, localeTag string) (*Format, error) { return compile(spec, localeTag, javaDialect) }

// CompileWithZoneNames is CompileIn with the short and long names of all zones. A date field knows
// only the common ones, since a stored document must always be read as it was at first.
func CompileWithZoneNames(spec, localeTag string) (*Format, error) {
	return compile(spec, localeTag, zoneNameDialect)
}

func compile(spec, localeTag string, d dialect) (*Format, error) {
	locales, err := findLocales(localeTag)
	if err != nil {
		return nil, err
	}
	f := &Format{spec: spec}
	// A leading 8 is ignored. In Elasticsearch 6 it selected java.time instead of Joda.
	for _, names := range locales {
		for part := range strings.SplitSeq(strings.TrimPrefix(spec, "8"), "||") {
			l, err := compileLayout(strings.TrimSpace(part), d, names)
			if err != nil {
				return nil, compat.IllegalArgument("Invalid format: [%s]: %v", spec, err)
			}
			f.layouts = append(f.layouts, l)
		}
	}
	return f, nil
}

// MustCompile is Compile for a format that is known to be valid.
func MustCompile(spec string) *Format {
	f, err := Compile(spec)
	if err != nil {
		panic(fmt.Sprintf("BUG: %v", err))
	}
	return f
}

func (f *Format) String() string { return f.spec }

// Matches reports whether text is a date in this format.
func (f *Format) Matches(text string) bool {
	_, ok := f.parse(text, time.UTC, false)
	return ok
}

// Parse reads a date. It is in UTC unless it names a zone.
func (f *Format) Parse(text string) (int64, error) {
	at, ok := f.parse(text, time.UTC, false)
	if !ok {
		return 0, f.mismatch(text)
	}
	return at.millis, nil
}

// ParseNanos is Parse in nanoseconds.
func (f *Format) ParseNanos(text string) (int64, error) {
	at, ok := f.parse(text, time.UTC, false)
	if !ok {
		return 0, f.mismatch(text)
	}
	return at.inNanos()
}

func (f *Format) parse(text string, zone *time.Location, roundUp bool) (instant, bool) {
	for _, l := range f.layouts {
		if at, ok := l.parse(text, zone, roundUp); ok {
			return at, true
		}
	}
	return instant{}, false
}

func (f *Format) mismatch(text string) *compat.Error {
	if text == "" {
		return compat.IllegalArgument("cannot parse empty datetime")
	}
	return compat.IllegalArgument("failed to parse date field [%s] with format [%s]", text, f.spec).
		CausedBy(compat.Errorf(http.StatusBadRequest, "date_time_parse_exception", "Failed to parse with all enclosed parsers"))
}

// Append appends an instant as it reads in a zone.
func (f *Format) Append(dst []byte, millis int64, zone *time.Location) []byte {
	return f.layouts[0].append(dst, time.UnixMilli(millis).In(zone))
}

// AppendNanos is Append for a count of nanoseconds.
func (f *Format) AppendNanos(dst []byte, nanos int64, zone *time.Location) []byte {
	return f.layouts[0].append(dst, time.Unix(0, nanos).In(zone))
}
