// Package javatime reads, prints and rounds dates as Elasticsearch does with
// java.time. An instant is a count of milliseconds since the epoch.
package javatime

import (
	"fmt"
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

// layout is one way to write a date.
type layout interface {
	// parse reads text. With roundUp, missing times of day are the latest possible.
	parse(text string, zone *time.Location, roundUp bool) (millis int64, ok bool)
	append(dst []byte, t time.Time) []byte
}

// Default is the format of a date field that names none.
var Default = MustCompile("strict_date_optional_time||epoch_millis")

// Compile reads names such as "date_time" and patterns such as "yyyy/MM/dd".
func Compile(spec string) (*Format, error) {
	f := &Format{spec: spec}
	// A leading 8 once chose java.time over Joda.
	for part := range strings.SplitSeq(strings.TrimPrefix(spec, "8"), "||") {
		l, err := compileLayout(part)
		if err != nil {
			return nil, compat.IllegalArgument("Invalid format: [%s]: %v", spec, err)
		}
		f.layouts = append(f.layouts, l)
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
	millis, ok := f.parse(text, time.UTC, false)
	if !ok {
		return 0, f.mismatch(text)
	}
	return millis, nil
}

func (f *Format) parse(text string, zone *time.Location, roundUp bool) (int64, bool) {
	for _, l := range f.layouts {
		if millis, ok := l.parse(text, zone, roundUp); ok {
			return millis, true
		}
	}
	return 0, false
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
