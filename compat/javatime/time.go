package javatime

import (
	"cmp"
	"time"
)

// ParseTime reads a date, and keeps the zone or offset that it names. Without one it is in zone.
func (f *Format) ParseTime(text string, zone *time.Location) (time.Time, error) {
	at, ok := f.parse(text, zone, false)
	if !ok {
		return time.Time{}, f.mismatch(text)
	}
	if at.zone == atOffset {
		at.zone = Offset(at.offset)
	}
	return time.UnixMilli(at.millis).Add(time.Duration(at.nanos)).In(cmp.Or(at.zone, zone)), nil
}

// AppendTime appends a time as it reads in its own zone.
func (f *Format) AppendTime(dst []byte, t time.Time) []byte { return f.layouts[0].append(dst, t) }

// Offset returns the zone that is a fixed number of seconds ahead of UTC.
func Offset(seconds int) *time.Location {
	if seconds == 0 {
		return time.UTC
	}
	name := appendFormedOffset(nil, time.Unix(0, 0).In(time.FixedZone("", seconds)), "+HH:MM:ss", "Z")
	return time.FixedZone(string(name), seconds)
}

// AtZone returns when a zone's clocks show what local does in UTC, by Java's
// rules for times that are skipped or repeated.
func AtZone(local time.Time, zone *time.Location) time.Time {
	if year := local.Year(); max(year, -year) >= maxYear { // it has no count of milliseconds
		return time.Date(year, local.Month(), local.Day(), local.Hour(), local.Minute(), local.Second(), local.Nanosecond(), zone)
	}
	return time.UnixMilli(fromLocal(local.UnixMilli(), zone)).Add(time.Duration(local.Nanosecond() % 1e6)).In(zone)
}
