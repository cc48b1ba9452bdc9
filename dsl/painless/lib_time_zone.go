package painless

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/taut-search/taut/compat/javatime"
)

// timeZone is a java.util.TimeZone. Its ids differ from those of a ZoneId.
type timeZone struct {
	*time.Location
	id string
}

func (timeZone) Class() *Class    { return classes["TimeZone"] }
func (z timeZone) String() string { return z.id }

var defaultTimeZone = timeZone{namedUTC, "UTC"}

// shortZones has the regions that TimeZone knows by three letters.
var shortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare", "CNT": "America/St_Johns",
	"CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa", "EST": "America/Panama",
	"ECT": "Europe/Paris", //nolint:misspell // European Central Time
	"HST": "Pacific/Honolulu", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia",
	"MST": "America/Phoenix", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix",
	"PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
}

// customZoneID matches GMT+5, GMT+530, GMT+5:30 and GMT+5:30:15.
var customZoneID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^GMT([-+])(?:(\d\d?)(?::([0-5]\d)(?::([0-5]\d))?)?|(\d\d?)([0-5]\d))$`)
})

// timeZoneOf is TimeZone.getTimeZone, which gives GMT for an id that it does not know.
func timeZoneOf(from Value) timeZone {
	id := from.Text()
	if z, ok := from.ref.(zone); ok {
		id = z.String()
		if offset := strings.TrimLeft(id, "UTCGM"); strings.IndexAny(offset, "+-") == 0 {
			id = "GMT" + offset
		} else if id == "Z" || id == "UT" {
			id = "UTC"
		}
	}
	if region := cmp.Or(shortZones[id], id); javatime.ZoneName(region, false, false) != "" {
		return timeZone{zoneOf(region).Location, id}
	}
	if parts := customZoneID().FindStringSubmatch(id); parts != nil {
		signed := func(digits string) int { n, _ := strconv.Atoi(parts[1] + digits); return n }
		seconds := 3600*signed(parts[2]+parts[5]) + 60*signed(parts[3]+parts[6]) + signed(parts[4])
		if max(seconds, -seconds) < daySeconds {
			id = gmtName(seconds)
			return timeZone{time.FixedZone(id, seconds), id}
		}
	}
	return timeZone{zoneOf("GMT").Location, "GMT"}
}

func gmtName(seconds int) string {
	if seconds == 0 {
		return "GMT+00:00"
	}
	return "GMT" + javatime.Offset(seconds).String()
}

func (z timeZone) rawOffset() int { return standardOffset(time.Now().In(z.Location)) }

// savings returns the seconds by which daylight saving time moves the clocks within a year from now.
func (z timeZone) savings() (seconds int) {
	now := time.Now().In(z.Location)
	for quarter := range 4 {
		seconds = max(seconds, savings(now.AddDate(0, 3*quarter, 0)))
	}
	return seconds
}

func (z timeZone) displayName(daylight, long bool, l locale) string {
	name := javatime.ZoneName(z.Location.String(), long, daylight)
	if name != "" && long && l != "" && !strings.HasPrefix(string(l), "en") {
		Throw("UnsupportedOperationException", "The long name of a time zone in the locale [%s] is not supported by taut", l)
	}
	return cmp.Or(name, z.id)
}

func timeZoneMethods() Methods {
	return Methods{
		"static int SHORT":                    constant(Int(0)),
		"static int LONG":                     constant(Int(1)),
		"static TimeZone getTimeZone(Object)": Func1(timeZoneOf),
		"static TimeZone getDefault()":        constant(Ref(defaultTimeZone)),
		"String getID()":                      Func1(func(z timeZone) string { return z.id }),
		"ZoneId toZoneId()":                   Func1(func(z timeZone) zone { return zoneOf(z.Location.String()) }),
		"boolean inDaylightTime(Date)": Func2(func(z timeZone, d *date) bool {
			return javatime.IsDaylight(d.time().In(z.Location))
		}),
		"int getRawOffset()":      Func1(func(z timeZone) int { return 1000 * z.rawOffset() }),
		"int getDSTSavings()":     Func1(func(z timeZone) int { return 1000 * z.savings() }),
		"String getDisplayName()": Func1(func(z timeZone) string { return z.displayName(false, true, "") }),
		"String getDisplayName(boolean,int)": Func3(func(z timeZone, daylight bool, style int) string {
			return z.displayName(daylight, style == 1, "")
		}),
		"boolean useDaylightTime|observesDaylightTime()": Func1(func(z timeZone) bool { return z.savings() != 0 }),
		"int getOffset(long)": Func2(func(z timeZone, millis int64) int {
			_, seconds := time.UnixMilli(millis).In(z.Location).Zone()
			return 1000 * seconds
		}),
	}
}
