package painless

import (
	"strings"
	"time"

	"github.com/taut-search/taut/compat/javatime"
)

// shortZones has the regions that TimeZone knows by three letters.
var shortZones = map[string]string{
	"PST": "America/Los_Angeles", "CST": "America/Chicago", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo",
	"CTT": "Asia/Shanghai", "AET": "Australia/Sydney", "BET": "America/Sao_Paulo", "AST": "America/Anchorage", "NST": "Pacific/Auckland",
}

// oldZoneOf is TimeZone.getTimeZone, which gives GMT for an id that it does not know.
func oldZoneOf(id Value) zone {
	if z, ok := id.ref.(zone); ok {
		return z
	}
	name := id.Text()
	if region := shortZones[name]; region != "" {
		name = region
	}
	if _, err := javatime.Zone(name); err != nil || strings.ContainsAny(name[:min(len(name), 1)], "+-") {
		return zone{time.FixedZone("GMT", 0)}
	}
	return zoneOf(name)
}

// timeZoneMethods are those of TimeZone, which is one class with ZoneId.
func timeZoneMethods() Methods {
	return Methods{
		"static ZoneId getTimeZone(Object)": Func1(oldZoneOf),
		"static ZoneId getDefault()":        constant(Ref(zone{namedUTC})),
		"String getID()":                    Func1(zone.String),
		"ZoneId toZoneId()":                 receiver,
		"ZoneRules getRules()":              Func1(func(z zone) zoneRules { return zoneRules(z) }),
		"boolean inDaylightTime(Date)":      Func2(func(z zone, d *date) bool { return d.time().In(z.Location).IsDST() }),
		"int getOffset(long)": Func2(func(z zone, millis int64) int {
			_, seconds := time.UnixMilli(millis).In(z.Location).Zone()
			return 1000 * seconds
		}),
		"int getRawOffset()": Func1(func(z zone) int { return 1000 * standardOffset(time.Now().In(z.Location)) }),
	}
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
		"ZoneId getOffset(Temporal)": Func2(func(r zoneRules, v Value) zone {
			if v.kind >= kindLocalDateTime {
				return zone{offsetOf(javatime.AtZone(v.Time(), r.Location))}
			}
			return zone{offsetOf(v.Time().In(r.Location))}
		}),
		"ZoneId getStandardOffset(Instant)": Func2(func(r zoneRules, t time.Time) zone {
			return zone{javatime.Offset(standardOffset(t.In(r.Location)))}
		}),
		"boolean isDaylightSavings(Instant)": Func2(func(r zoneRules, t time.Time) bool { return t.In(r.Location).IsDST() }),
		"Duration getDaylightSavings(Instant)": Func2(func(r zoneRules, t time.Time) duration {
			return duration{seconds: int64(savings(t.In(r.Location)))}
		}),
	}
}
