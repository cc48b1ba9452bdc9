package painless

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/taut-search/taut/compat/javatime"
)

func defineDateFormats() {
	define("java.time.format.DateTimeFormatter", formatterMethods)
	define("java.time.format.TextStyle", func() Methods {
		return Methods{
			"static TextStyle SHORT|SHORT_STANDALONE":   constant(Ref(textStyle(3))),
			"static TextStyle FULL|FULL_STANDALONE":     constant(Ref(textStyle(4))),
			"static TextStyle NARROW|NARROW_STANDALONE": constant(Ref(textStyle(5))),
		}
	})
	define("java.time.format.DateTimeFormatterBuilder", formatterBuilderMethods)
	classes["GregorianCalendar"] = define("java.util.Calendar", oldCalendarMethods, "Comparable")
	define("java.util.Date", oldDateMethods, "Comparable")
	classes["DateFormat"] = define("java.text.SimpleDateFormat", oldFormatMethods)
}

// textStyle is a number of letters in a pattern.
type textStyle int

func (textStyle) Class() *Class { return classes["TextStyle"] }

type formatter struct {
	pattern     string
	locale      locale
	zone        *time.Location // nil for the date's own
	ignoresCase bool
	// These differ for an ISO date, whose parts are optional when it is read.
	reader, printer *javatime.Format
}

func (*formatter) Class() *Class { return classes["DateTimeFormatter"] }

func newFormatter(pattern string, l locale) *formatter {
	compiled, err := javatime.CompileIn(pattern, string(l))
	Check(err)
	return &formatter{pattern: pattern, locale: l, reader: compiled.KeepingPartialTimes(), printer: compiled}
}

// isoFraction marks where an ISO formatter prints the digits that a fraction needs.
const isoFraction = "'~'"

var isoFormatters = sync.OnceValue(func() map[string]*formatter {
	const dateTime = "uuuu-MM-dd'T'HH:mm:ss" + isoFraction
	all := map[string]*formatter{}
	for name, pattern := range map[string]string{
		"ISO_LOCAL_DATE": "uuuu-MM-dd", "ISO_DATE": "uuuu-MM-dd[XXX]", "BASIC_ISO_DATE": "uuuuMMdd[XX]",
		"ISO_OFFSET_DATE": "uuuu-MM-ddXXX", "ISO_ORDINAL_DATE": "uuuu-DDD[XXX]", "ISO_OFFSET_TIME": "HH:mm:ss" + isoFraction + "XXX",
		"ISO_LOCAL_TIME":      "HH:mm:ss" + isoFraction,
		"ISO_LOCAL_DATE_TIME": dateTime, "ISO_OFFSET_DATE_TIME": dateTime + "XXX", "ISO_INSTANT": dateTime + "XXX",
		"ISO_ZONED_DATE_TIME": dateTime + "XXX", "ISO_DATE_TIME": dateTime + "XXX", "RFC_1123_DATE_TIME": "EEE, d MMM uuuu HH:mm:ss O",
	} {
		all[name] = newFormatter(pattern, "")
		if strings.HasPrefix(pattern, dateTime) {
			all[name].pattern, all[name].reader = name, javatime.MustCompile("strict_date_optional_time_nanos")
		}
	}
	all["ISO_LOCAL_TIME"].reader = javatime.MustCompile("HH:mm[:ss]||HH:mm:ss.SSS||HH:mm:ss.SSSSSS||HH:mm:ss.SSSSSSSSS")
	all["ISO_OFFSET_TIME"].reader = javatime.MustCompile("HH:mm[:ss]XXX||HH:mm:ss.SSSXXX||HH:mm:ss.SSSSSSXXX||HH:mm:ss.SSSSSSSSSXXX")
	all["ISO_INSTANT"].zone = time.UTC
	return all
})

func parseISO(k kind, text string) Value {
	switch {
	case k.partial():
		return parsePartial(k, text)
	case k == kindLocalDate:
		return isoFormatters()["ISO_LOCAL_DATE"].parse(k, text)
	}
	return isoFormatters()["ISO_DATE_TIME"].parse(k, text)
}

var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\pL+`) })

// usualCase spells words as dates do: names with a capital, and marks such as PM or T in capitals.
func usualCase(text string) string {
	return word().ReplaceAllStringFunc(text, func(w string) string {
		if letters := []rune(strings.ToLower(w)); len(letters) > 2 {
			return strings.ToUpper(string(letters[:1])) + string(letters[1:])
		}
		return strings.ToUpper(w)
	})
}

func (f *formatter) withRegion() bool {
	return f.pattern == "ISO_DATE_TIME" || f.pattern == "ISO_ZONED_DATE_TIME"
}

func (f *formatter) parse(k kind, text string) Value {
	written, region, hasRegion := text, "", false
	if f.withRegion() {
		written, region, hasRegion = strings.Cut(text, "[")
	}
	t, err := f.reader.ParseTime(written, cmp.Or(f.zone, time.UTC))
	if err != nil && f.ignoresCase {
		t, err = f.reader.ParseTime(usualCase(written), cmp.Or(f.zone, time.UTC))
	}
	if err != nil {
		Throw("DateTimeParseException", "Text '%s' could not be parsed", text)
	}
	if hasRegion {
		t = t.In(zoneOf(strings.TrimSuffix(region, "]")).Location)
	}
	return asKind(k, t)
}

func (f *formatter) format(v Value) string {
	t := v.Time()
	switch {
	case f.pattern == "ISO_INSTANT":
		return string(appendTemporal(nil, asKind(kindInstant, t)))
	case f.zone != nil && v.kind < kindLocalDateTime:
		t = t.In(f.zone)
	}
	text := string(f.printer.AppendTime(nil, t))
	if strings.Contains(f.printer.String(), isoFraction) {
		text = strings.Replace(text, "~", t.Format(".999999999"), 1)
	}
	if region := zoneName(t.Location()); f.withRegion() && region != zoneName(offsetOf(t)) {
		text += "[" + region + "]"
	}
	return text
}

func (f *formatter) in(z zone) *formatter {
	zoned := *f
	zoned.zone = z.Location
	return &zoned
}

// stepsPerPattern is the cost of compiling one.
const stepsPerPattern = 200

func ofPattern(m *Machine, pattern string, l locale) *formatter {
	m.Spend(stepsPerPattern + len(pattern))
	return newFormatter(pattern, l)
}

func formatterMethods() Methods {
	methods := Methods{
		"static DateTimeFormatter ofPattern(String)": Run1(func(m *Machine, pattern string) *formatter {
			return ofPattern(m, pattern, "")
		}),
		"static DateTimeFormatter ofPattern(String,Locale)": Run2(ofPattern),
		"DateTimeFormatter withZone(ZoneId)":                Func2((*formatter).in),
		"DateTimeFormatter withLocale(Locale)": Run2(func(m *Machine, f *formatter, l locale) *formatter {
			if strings.HasPrefix(f.pattern, "ISO_") {
				return f
			}
			return ofPattern(m, f.pattern, l).in(zone{f.zone})
		}),
		"String format(Temporal)": Func2((*formatter).format),
		"Temporal parse(String)":  Func2(func(f *formatter, text string) Value { return f.parse(kindZoned, text) }),
	}
	for name, f := range isoFormatters() {
		methods["static DateTimeFormatter "+name] = constant(Ref(f))
	}
	return methods
}

// date is a java.util.Date.
type date struct{ millis int64 }

func (*date) Class() *Class     { return classes["Date"] }
func (d *date) rank() float64   { return float64(d.millis) }
func (d *date) time() time.Time { return time.UnixMilli(d.millis).UTC() }
func (d *date) String() string  { return d.time().Format("Mon Jan 02 15:04:05 MST 2006") }

func oldDateMethods() Methods {
	return Methods{
		"new()":                     func(*Machine, []Value) Value { return Ref(&date{time.Now().UnixMilli()}) },
		"new(long)":                 Func1(func(millis int64) *date { return &date{millis} }),
		"static Date from(Instant)": Func1(func(t time.Time) *date { return &date{t.UnixMilli()} }),
		"void setTime(long)":        Func2(func(d *date, millis int64) Value { d.millis = millis; return Null }),
		"def clone()":               Func1(func(d *date) *date { return new(*d) }),
		"long getTime()":            Func1(func(d *date) int64 { return d.millis }),
		"Instant toInstant()":       Func1(func(d *date) Value { return asKind(kindInstant, d.time()) }),
		"boolean after(Date)":       Func2(func(a, b *date) bool { return a.millis > b.millis }),
		"boolean before(Date)":      Func2(func(a, b *date) bool { return a.millis < b.millis }),
	}
}
