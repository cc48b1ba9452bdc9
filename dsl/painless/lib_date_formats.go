package painless

import (
	"cmp"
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
	define("java.util.Date", oldDateMethods, "Comparable")
	classes["DateFormat"] = define("java.text.SimpleDateFormat", oldFormatMethods)
}

// textStyle is a number of letters in a pattern.
type textStyle int

func (textStyle) Class() *Class { return classes["TextStyle"] }

type formatter struct {
	pattern string
	locale  locale
	zone    *time.Location // nil for the date's own
	// These differ for an ISO date, whose parts are optional when it is read.
	reader, printer *javatime.Format
}

func (*formatter) Class() *Class { return classes["DateTimeFormatter"] }

func newFormatter(pattern string, l locale) *formatter {
	compiled, err := javatime.CompileIn(pattern, string(l))
	Check(err)
	return &formatter{pattern: pattern, locale: l, reader: compiled, printer: compiled}
}

// isoFraction marks where an ISO formatter prints the digits that a fraction needs.
const isoFraction = "'~'"

var isoFormatters = sync.OnceValue(func() map[string]*formatter {
	const dateTime = "uuuu-MM-dd'T'HH:mm:ss" + isoFraction
	all := map[string]*formatter{}
	for name, pattern := range map[string]string{
		"ISO_LOCAL_DATE": "uuuu-MM-dd", "ISO_DATE": "uuuu-MM-dd[XXX]", "BASIC_ISO_DATE": "uuuuMMdd[XX]",
		"ISO_LOCAL_TIME":      "HH:mm:ss" + isoFraction,
		"ISO_LOCAL_DATE_TIME": dateTime, "ISO_OFFSET_DATE_TIME": dateTime + "XXX", "ISO_INSTANT": dateTime + "XXX",
		"ISO_ZONED_DATE_TIME": dateTime + "XXX", "ISO_DATE_TIME": dateTime + "XXX", "RFC_1123_DATE_TIME": "EEE, d MMM uuuu HH:mm:ss O",
	} {
		all[name] = newFormatter(pattern, "")
		if strings.HasPrefix(pattern, dateTime) {
			all[name].pattern, all[name].reader = name, javatime.MustCompile("strict_date_optional_time_nanos")
		}
	}
	all["ISO_INSTANT"].zone = time.UTC
	return all
})

func isoFormatter(k kind) *formatter {
	if k == kindLocalDate {
		return isoFormatters()["ISO_LOCAL_DATE"]
	}
	return isoFormatters()["ISO_DATE_TIME"]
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
		"long getTime()":            Func1(func(d *date) int64 { return d.millis }),
		"Instant toInstant()":       Func1(func(d *date) Value { return asKind(kindInstant, d.time()) }),
		"boolean after(Date)":       Func2(func(a, b *date) bool { return a.millis > b.millis }),
		"boolean before(Date)":      Func2(func(a, b *date) bool { return a.millis < b.millis }),
	}
}

// oldFormat is a SimpleDateFormat.
type oldFormat struct{ *formatter }

func (*oldFormat) Class() *Class { return classes["SimpleDateFormat"] }

func oldFormatMethods() Methods {
	return Methods{
		"new(String)": Run1(func(m *Machine, pattern string) *oldFormat { return &oldFormat{ofPattern(m, pattern, "")} }),
		"new(String,Locale)": Run2(func(m *Machine, pattern string, l locale) *oldFormat {
			return &oldFormat{ofPattern(m, pattern, l)}
		}),
		"void setTimeZone(ZoneId)": Func2(func(f *oldFormat, z zone) Value { f.formatter = f.in(z); return Null }),
		"String format(Object)": Func2(func(f *oldFormat, v Value) string {
			if v.IsNumber() {
				v = Ref(&date{v.Long()})
			}
			return f.format(Time(reader[*date]()(v).time()))
		}),
		"Date parse(String)": Func2(func(f *oldFormat, text string) *date {
			t, err := f.reader.ParseTime(text, cmp.Or(f.zone, time.UTC))
			if err != nil {
				Throw("ParseException", `Unparseable date: "%s"`, text)
			}
			return &date{t.UnixMilli()}
		}),
	}
}
