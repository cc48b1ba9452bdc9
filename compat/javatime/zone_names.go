package javatime

import (
	_ "embed"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// packedZoneNames holds the English names of zones in Java 25, which are the data of Unicode's CLDR. Tabs part the columns.
// A line of five has a region, its short names in standard and in daylight saving time, and then its two long names.
// A line of three has a name, the region that it is read as, and its offset in minutes.
//
//go:embed zone_names.tsv.gz
var packedZoneNames []byte

// NamedZone is what the name of a zone, such as PDT, stands for.
type NamedZone struct {
	Region string
	Offset int // seconds
}

type zoneNameTable struct {
	byRegion map[string][]string
	byName   map[string]NamedZone
}

var zoneNames = sync.OnceValue(func() zoneNameTable {
	table := zoneNameTable{byRegion: map[string][]string{}, byName: map[string]NamedZone{}}
	for line := range strings.Lines(unpack(packedZoneNames)) {
		columns := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(columns) == 3 {
			minutes, _ := strconv.Atoi(columns[2])
			table.byName[columns[0]] = NamedZone{Region: columns[1], Offset: 60 * minutes}
		} else {
			table.byRegion[columns[0]] = columns[1:]
		}
	}
	return table
})

// Regions returns the id of every region, in order.
func Regions() []string { return slices.Sorted(maps.Keys(zoneNames().byRegion)) }

// ZoneName returns a region's name in English, or "" if it has none.
func ZoneName(region string, long, daylight bool) string {
	names := zoneNames().byRegion[region]
	if names == nil {
		return ""
	}
	if long {
		names = names[2:]
	}
	if daylight {
		return names[1]
	}
	return names[0]
}

// longestZoneName bounds the search for a name, in bytes.
const longestZoneName = 64

// ReadZoneName returns the longest name of a zone that starts a text, and its size, which is 0 if there is none.
func ReadZoneName(text string) (zone NamedZone, size int) {
	for size = min(len(text), longestZoneName); size > 0; size-- {
		if zone, known := zoneNames().byName[text[:size]]; known {
			return zone, size
		}
	}
	return NamedZone{}, 0
}

// IsDaylight reports whether daylight saving time is in force. Ireland's law calls its winter the
// exception, and so does the zone database, but Java does not.
func IsDaylight(t time.Time) bool {
	if name, _ := t.Zone(); t.Year() > 1971 && (t.Location().String() == "Europe/Dublin" || t.Location().String() == "Eire") {
		return name == "IST"
	}
	return t.IsDST()
}

// ZoneID is Zone for a caller that shows the id, which it spells as Java does: "UTC+8" is UTC+08:00, and "GMT" is not Z.
func ZoneID(id string) *time.Location {
	zone := findZone(id)
	if zone == nil || id == "GMT0" {
		return zone
	}
	rest := strings.TrimLeft(id, "UTCGM")
	prefix := strings.TrimSuffix(id, rest)
	if id != "Z" && (rest != "" && rest[0] != '+' && rest[0] != '-' || rest == "" && zone != time.UTC) {
		return zone
	}
	_, seconds := time.Unix(0, 0).In(zone).Zone()
	switch {
	case prefix == "":
		return Offset(seconds)
	case seconds == 0:
		return time.FixedZone(strings.Clone(prefix), 0)
	}
	return time.FixedZone(prefix+Offset(seconds).String(), seconds)
}

// IsOffset reports whether a zone is a bare offset, and not a region.
func IsOffset(zone *time.Location) bool {
	return zone == time.UTC || strings.IndexAny(zone.String(), "+-") == 0
}

// readZoneText reads the longest id of a zone that comes next, or with names, the longest id or name.
func (r *dateParser) readZoneText(names, long bool) bool {
	size := len(r.rest) - len(strings.TrimLeft(r.rest, idCharacters))
	var zone *time.Location
	for size = min(size, longestZoneName); size > 0; size-- {
		id := r.rest[:size]
		offset := strings.TrimLeft(id, "UTCGM")
		// The date processor has always taken an offset in any form, but a Formatter wants hours and minutes with a colon.
		isOffset := strings.IndexAny(offset, "+-") == 0 && (!r.exact || strings.Contains(offset, ":"))
		if zoneNames().byRegion[id] != nil || isOffset || id == "Z" || id == "UT" {
			zone = ZoneID(id)
			if zone != nil {
				break
			}
		}
	}
	named, nameSize := ReadZoneName(r.rest)
	if name := r.rest[:nameSize]; names && nameSize > 0 && nameSize >= size && long == strings.Contains(name, " ") {
		zone, size = ZoneID(named.Region), nameSize
		r.standardTime = name == ZoneName(named.Region, long, false)
	}
	r.zone, r.rest = zone, r.rest[size:]
	return zone != nil
}

const idCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-:"

func appendZoneName(dst []byte, t time.Time, long bool) []byte {
	name := ZoneName(t.Location().String(), long, IsDaylight(t))
	if name == "" || t.Location() == time.UTC {
		return appendZone(dst, "V", t)
	}
	return append(dst, name...)
}

// LaterOffset returns the later of the two instants at which clocks show a time that occurs twice.
func LaterOffset(t time.Time) time.Time {
	_, end := t.ZoneBounds()
	if end.IsZero() {
		return t
	}
	_, before := t.Zone()
	_, after := end.Zone()
	if later := t.Add(time.Duration(before-after) * time.Second); !later.Before(end) && after < before {
		return later
	}
	return t
}
