package painless

import (
	"strings"
	"sync"
	"time"

	"github.com/taut-search/taut/compat/javatime"
)

func defineDateFormats() {
	define("java.time.format.DateTimeFormatter", formatterMethods)
	define("java.time.format.ResolverStyle", resolverStyleMethods)
	define("java.time.format.SignStyle", signStyleMethods)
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

// resolverStyle is a ResolverStyle.
type resolverStyle javatime.ResolverStyle

func (resolverStyle) Class() *Class    { return classes["ResolverStyle"] }
func (s resolverStyle) String() string { return [...]string{"SMART", "STRICT", "LENIENT"}[s] }

func resolverStyleMethods() Methods {
	methods := Methods{}
	for s := range resolverStyle(javatime.Lenient + 1) {
		methods["static ResolverStyle "+s.String()] = constant(Ref(s))
	}
	return methods
}

// formatter is a DateTimeFormatter. It is never changed.
type formatter struct {
	javatime.Formatter
	locale locale
}

func (*formatter) Class() *Class { return classes["DateTimeFormatter"] }

// newFormatter takes a pattern that may have directives.
func newFormatter(source string, l locale) *formatter {
	compiled, err := javatime.NewFormatter(source, string(l))
	Check(err)
	return &formatter{*compiled, l}
}

var isoFormatters = sync.OnceValue(func() map[string]*formatter {
	all := map[string]*formatter{}
	for name, f := range javatime.Predefined() {
		all[name] = &formatter{Formatter: *f}
	}
	return all
})

// ownFormatters has the formatter with which each kind of date parses by default.
var ownFormatters = sync.OnceValue(func() map[kind]*formatter {
	iso := isoFormatters()
	return map[kind]*formatter{
		kindInstant: iso["ISO_INSTANT"], kindZoned: iso["ISO_ZONED_DATE_TIME"], kindOffset: iso["ISO_OFFSET_DATE_TIME"],
		kindOffsetTime: iso["ISO_OFFSET_TIME"], kindLocalDateTime: iso["ISO_LOCAL_DATE_TIME"], kindLocalDate: iso["ISO_LOCAL_DATE"],
		kindLocalTime: iso["ISO_LOCAL_TIME"], kindYearMonth: newFormatter("uuuu-MM", ""), kindYear: newFormatter("u", ""),
		kindMonthDay: newFormatter("--MM-dd", ""),
	}
})

func (f *formatter) read(text string) parsedDate {
	date, err := f.Parse(text)
	if err != nil {
		Throw("DateTimeParseException", "Text '%s' could not be parsed %v", text, err)
	}
	return parsedDate(date)
}

func (f *formatter) parse(k kind, text string) Value {
	v, ok := dateFrom(k, javatime.Temporal(f.read(text)))
	if !ok {
		Throw("DateTimeParseException", "Text '%s' could not be parsed: Unable to obtain %s from TemporalAccessor", text, classOfKind[k])
	}
	return v
}

func (f *formatter) format(v Value) string {
	text, missing := f.Append(nil, accessorOf(v))
	switch {
	case missing == nil:
	case missing.Field == "":
		Throw("DateTimeException", "%v", missing)
	default:
		Throw("UnsupportedTemporalTypeException", "%v", missing)
	}
	return string(text)
}

// stepsPerPattern is the cost of compiling one.
const stepsPerPattern = 200

func ofPattern(m *Machine, pattern string, l locale) *formatter {
	m.Spend(stepsPerPattern + len(pattern))
	if strings.Contains(pattern, "{") {
		Check(javatime.CheckPattern(pattern))
	}
	return newFormatter(pattern, l)
}

func formatterMethods() Methods {
	methods := forType("DateTimeFormatter", Methods{
		"static T ofPattern(String)":        Run1(func(m *Machine, pattern string) *formatter { return ofPattern(m, pattern, "") }),
		"static T ofPattern(String,Locale)": Run2(ofPattern),
		"T withZone(ZoneId?)": Func2(func(f *formatter, z zone) *formatter {
			changed := *f
			changed.Zone = z.Location
			return &changed
		}),
		"T withResolverStyle(ResolverStyle)": Func2(func(f *formatter, style resolverStyle) *formatter {
			changed := *f
			changed.Resolver = javatime.ResolverStyle(style)
			return &changed
		}),
		"T withLocale(Locale)": Run2(func(m *Machine, f *formatter, l locale) *formatter {
			m.Spend(stepsPerPattern + len(f.Source()))
			changed, err := f.WithLocale(string(l))
			Check(err)
			return &formatter{*changed, l}
		}),
		"ZoneId getZone()": Func1(func(f *formatter) Value {
			if f.Zone == nil {
				return Null
			}
			return Ref(zone{f.Zone})
		}),
		"Locale getLocale()":               Func1(func(f *formatter) locale { return f.locale }),
		"ResolverStyle getResolverStyle()": Func1(func(f *formatter) resolverStyle { return resolverStyle(f.Resolver) }),
		"String format(TemporalAccessor)":  Func2((*formatter).format),
		"TemporalAccessor parse(String)":   Func2((*formatter).read),
		"def parse(String,Function)": Run3(func(m *Machine, f *formatter, text string, query *closure) Value {
			return query.call(m, Ref(f.read(text)))
		}),
	})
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
