package javatime

import (
	"math"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must work on a host without a zone database

	"github.com/taut-search/taut/compat"
)

const dayMillis = 24 * 60 * 60 * 1000

// regions caches the zones that were loaded, of which there are a few hundred.
var regions sync.Map

// Zone returns the zone with an id such as "Europe/Paris", "+01:00" or "UTC".
func Zone(id string) (*time.Location, error) {
	if zone := findZone(id); zone != nil {
		return zone, nil
	}
	return nil, compat.IllegalArgument("Unknown time-zone ID: %s", id)
}

func findZone(id string) *time.Location {
	suffix := id
	for _, prefix := range []string{"UTC", "GMT", "UT"} {
		if rest, ok := strings.CutPrefix(id, prefix); ok {
			suffix = rest
			break
		}
	}
	if len(suffix) == 2 && (suffix[0] == '+' || suffix[0] == '-') {
		suffix = suffix[:1] + "0" + suffix[1:]
	}
	seconds, size := readAnyOffset(suffix)
	switch {
	case id == "":
		return nil
	case size != len(suffix):
		return findRegion(id)
	case seconds == 0:
		return time.UTC
	}
	return time.FixedZone(strings.Clone(id), seconds)
}

func findRegion(id string) *time.Location {
	if zone, ok := regions.Load(id); ok {
		return zone.(*time.Location)
	}
	// Go would accept "Local", and any path into the host's zone database. Java does not.
	if id == "Local" || id[0]-'A' >= 26 || strings.Contains(id, ".") || strings.Contains(id, "//") {
		return nil
	}
	id = strings.Clone(id)
	zone, err := time.LoadLocation(id)
	if err != nil {
		return nil
	}
	regions.Store(id, zone)
	return zone
}

// abbreviated holds the regions that the pattern letter z knows by a short name.
// As in Java, either name of a region stands for it in any season.
var abbreviated = map[string]string{
	"HST": "Pacific/Honolulu", "AKST": "America/Juneau", "AKDT": "America/Juneau",
	"PST": "America/Los_Angeles", "PDT": "America/Los_Angeles", "MST": "America/Denver", "MDT": "America/Denver",
	"CST": "America/Chicago", "CDT": "America/Chicago", "EST": "America/New_York", "EDT": "America/New_York",
	"WEST": "WET", "CEST": "CET", "EEST": "EET", "MSK": "Europe/Moscow",
	"HKT": "Asia/Hong_Kong", "JST": "Asia/Tokyo", "KST": "Asia/Seoul",
	"AEST": "Australia/Sydney", "AEDT": "Australia/Sydney", "NZST": "Pacific/Auckland", "NZDT": "Pacific/Auckland",
}

// offsetStyle is a way to write an offset from UTC.
type offsetStyle struct {
	zulu      bool // zero is Z
	colon     bool
	hoursOnly bool // minutes are left out if zero
}

func readAnyOffset(text string) (seconds, size int) {
	if len(text) > 1 && text[0] == 'Z' && text[1]-'a' < 26 {
		// This is the name of the region Zulu, and not the offset Z.
		return 0, 0
	}
	return offsetStyle{zulu: true, colon: len(text) > 3 && text[3] == ':', hoursOnly: true}.read(text)
}

// read returns the offset at the start of text and its size, which is 0 if there is none.
func (s offsetStyle) read(text string) (seconds, size int) {
	if s.zulu && strings.HasPrefix(text, "Z") {
		return 0, 1
	}
	if len(text) < 3 || text[0] != '+' && text[0] != '-' || countDigits(text[1:]) < 2 {
		return 0, 0
	}
	seconds = digitsValue(text[1:3]) * 3600
	size = 3
	for _, unit := range [...]int{60, 1} {
		rest, colon := strings.CutPrefix(text[size:], ":")
		if colon != s.colon || countDigits(rest) < 2 || rest[0] > '5' {
			break
		}
		seconds += digitsValue(rest[:2]) * unit
		size = len(text) - len(rest) + 2
	}
	if seconds > 18*3600 || size == 3 && !s.hoursOnly {
		return 0, 0
	}
	if text[0] == '-' {
		seconds = -seconds
	}
	return seconds, size
}

func (s offsetStyle) append(dst []byte, t time.Time) []byte {
	_, seconds := t.Zone()
	sign := byte('+')
	switch {
	case seconds == 0 && s.zulu:
		return append(dst, 'Z')
	case seconds < 0:
		sign, seconds = '-', -seconds
	}
	dst = appendPadded(append(dst, sign), seconds/3600, 2)
	if s.hoursOnly && seconds%3600 == 0 {
		return dst
	}
	if s.colon {
		dst = append(dst, ':')
	}
	return appendPadded(dst, seconds/60%60, 2)
}

// period is a stretch of time in which a zone keeps one offset.
type period struct{ start, end, offset int64 }

func periodAt(millis int64, zone *time.Location) period {
	p := period{start: math.MinInt64, end: math.MaxInt64}
	if zone == time.UTC {
		return p
	}
	t := time.UnixMilli(millis).In(zone)
	_, seconds := t.Zone()
	p.offset = int64(seconds) * 1000
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		p.start = start.UnixMilli()
	}
	if !end.IsZero() {
		p.end = end.UnixMilli()
	}
	if p.end <= millis {
		// Past the listed transitions, ZoneBounds ends a leap year a day early.
		p.end += dayMillis
	}
	return p
}

// fromLocal returns the instant at which a zone's clocks show a time. As in
// Java, a time that occurs twice is the earlier, and one that is skipped moves
// later by the length of the gap.
func fromLocal(local int64, zone *time.Location) int64 {
	instant, _ := resolveLocal(local, zone)
	return instant
}

// resolveLocal returns the same instant as fromLocal, and also the first instant at which clocks
// show local or later.
func resolveLocal(local int64, zone *time.Location) (instant, first int64) {
	p := periodAt(local-dayMillis, zone)
	for local-p.offset >= p.end {
		next := periodAt(p.end, zone)
		if local-next.offset < p.end {
			return local - p.offset, p.end
		}
		p = next
	}
	return local - p.offset, local - p.offset
}
