package painless

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/taut-search/taut/compat/javatime"
)

// zone is a ZoneId or a ZoneOffset.
type zone struct{ *time.Location }

func (zone) Class() *Class    { return classes["ZoneId"] }
func (z zone) String() string { return zoneName(z.Location) }

func (z zone) isFixed() bool {
	start, end := time.Unix(0, 0).In(z.Location).ZoneBounds()
	return start.IsZero() && end.IsZero()
}

// namedUTC prints as UTC, where time.UTC stands for the offset Z.
var namedUTC = time.FixedZone("UTC", 0)

func zoneOf(id string) zone {
	if id == "UTC" {
		return zone{namedUTC}
	}
	z := javatime.ZoneID(id)
	if z == nil {
		Throw("ZoneRulesException", "Unknown time-zone ID: %s", id)
	}
	return zone{z}
}

func zoneAtOffset(seconds int) zone {
	if max(seconds, -seconds) > 18*3600 {
		Throw("DateTimeException", "Zone offset not in valid range: -18:00 to +18:00")
	}
	return zone{javatime.Offset(seconds)}
}

func shortIDs() *Map {
	aliases := NewMap()
	for _, id := range slices.Sorted(maps.Keys(shortZones)) {
		aliases.Put(id, String(shortZones[id]))
	}
	aliases.readOnly = true
	return aliases
}

func zoneMethods() Methods {
	return forType("ZoneId", Methods{
		"static T UTC":             constant(Ref(zone{time.UTC})),
		"static T systemDefault()": constant(Ref(zone{namedUTC})),
		"static T of(String)":      Func1(zoneOf),
		"static T of(String,Map)": Run2(func(m *Machine, id Value, aliases *Map) zone {
			return zoneOf(cmp.Or(aliases.Lookup(m, id).Text(), id.Text()))
		}),
		"static T ofOffset(String,ZoneId)": Func2(func(prefix string, z zone) zone {
			return zoneOf(prefix + time.Unix(0, 0).In(z.Location).Format("-07:00:00"))
		}),
		"static T ofHours(int)":            Func1(func(hours int) zone { return zoneAtOffset(hours * 3600) }),
		"static T ofHoursMinutes(int,int)": Func2(func(hours, minutes int) zone { return zoneAtOffset(hours*3600 + minutes*60) }),
		"static T ofHoursMinutesSeconds(int,int,int)": Func3(func(hours, minutes, seconds int) zone {
			return zoneAtOffset(hours*3600 + minutes*60 + seconds)
		}),
		"static T ofTotalSeconds(int)": Func1(zoneAtOffset),
		"static T from(TemporalAccessor)": Func1(func(v Value) zone {
			date := accessorOf(v)
			if date.Parts&(javatime.HasZone|javatime.HasOffset) == 0 {
				Throw("DateTimeException", "Unable to obtain ZoneId from TemporalAccessor")
			}
			return zone{date.Zoned().Location()}
		}),
		"static Map SHORT_IDS": constant(Ref(shortIDs())),
		"static Set getAvailableZoneIds()": func(m *Machine, _ []Value) Value {
			return Ref(m.newSet("HashSet", StringList(javatime.Regions()).List().Values))
		},
		"String getId()":       Func1(zone.String),
		"ZoneRules getRules()": Func1(func(z zone) zoneRules { return zoneRules(z) }),
		"T normalized()": Func1(func(z zone) zone {
			if z.isFixed() {
				return zone{offsetOf(time.Unix(0, 0).In(z.Location))}
			}
			return z
		}),
		"int getTotalSeconds()": Func1(func(z zone) int {
			_, seconds := time.Unix(0, 0).In(z.Location).Zone()
			return seconds
		}),
	})
}

func standardOffset(t time.Time) int {
	_, seconds := t.Zone()
	return seconds - savings(t)
}

// zoneRules is a ZoneRules.
type zoneRules zone

func (zoneRules) Class() *Class { return classes["ZoneRules"] }

func zoneRulesMethods() Methods {
	return Methods{
		"boolean isFixedOffset()": Func1(func(r zoneRules) bool { return zone(r).isFixed() }),
		"ZoneId getOffset(Temporal)": Func2(func(r zoneRules, v Value) zone {
			if v.kind >= kindLocalDateTime {
				return zone{offsetOf(javatime.AtZone(v.Time(), r.Location))}
			}
			return zone{offsetOf(v.Time().In(r.Location))}
		}),
		"ZoneId getStandardOffset(Instant)": Func2(func(r zoneRules, t time.Time) zone {
			return zone{javatime.Offset(standardOffset(t.In(r.Location)))}
		}),
		"boolean isDaylightSavings(Instant)": Func2(func(r zoneRules, t time.Time) bool { return javatime.IsDaylight(t.In(r.Location)) }),
		"Duration getDaylightSavings(Instant)": Func2(func(r zoneRules, t time.Time) duration {
			return duration{seconds: int64(savings(t.In(r.Location)))}
		}),
	}
}
