package painless

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/taut-search/taut/compat/javatime"
)

// oldFormat is a SimpleDateFormat. Unlike a DateTimeFormatter, it reads a number of any width,
// lets a day overflow into the next month, ignores text after the date, and takes S for
// milliseconds however many digits they have.
type oldFormat struct {
	pattern string
	parts   []oldPart
	locale  locale
	zone    timeZone
	strict  bool
}

// oldPart is a run of one pattern letter, or else literal text.
type oldPart struct {
	letter byte
	count  int
	text   string
}

func (*oldFormat) Class() *Class { return classes["SimpleDateFormat"] }

var oldPatternPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(?:''|'(?:[^']|'')+'|[^a-zA-Z']+)`) })

func (f *oldFormat) apply(m *Machine, pattern string) *oldFormat {
	m.Spend(stepsPerPattern + 8*len(pattern))
	var parts []oldPart
	for rest := pattern; rest != ""; {
		text := oldPatternPart().FindString(rest)
		count := len(rest) - len(strings.TrimLeft(rest, rest[:1]))
		switch {
		case len(text) > 2 && text[0] == '\'':
			parts = append(parts, oldPart{text: strings.ReplaceAll(text[1:len(text)-1], "''", "'")})
		case text != "":
			parts = append(parts, oldPart{text: strings.ReplaceAll(text, "''", "'")})
		case rest[0] == '\'':
			Throw("IllegalArgumentException", "Unterminated quote")
		case !strings.ContainsAny(rest[:1], "GyYMLwWDdFEuaHkKhmsSzZX") || rest[0] == 'X' && count > 3:
			Throw("IllegalArgumentException", "Illegal pattern character '%c'", rest[0])
		default:
			parts, text = append(parts, oldPart{letter: rest[0], count: count}), rest[:count]
		}
		rest = rest[len(text):]
	}
	f.pattern, f.parts = pattern, parts
	return f
}

// oldLetterFields has the Calendar field that each letter for a number stands for.
var oldLetterFields = map[byte]int{
	'y': calendarYear, 'w': calendarWeekOfYear, 'W': calendarWeekOfMonth, 'D': calendarDayOfYear, 'd': calendarDate,
	'F': calendarDayOfWeekInMonth, 'H': calendarHourOfDay, 'k': calendarHourOfDay, 'K': calendarHour, 'h': calendarHour,
	'm': calendarMinute, 's': calendarSecond, 'S': calendarMillisecond, 'M': calendarMonth, 'L': calendarMonth,
}

func (p oldPart) isMonth() bool { return p.letter == 'M' || p.letter == 'L' }

func (p oldPart) isNumber() bool {
	return p.letter != 0 && !strings.ContainsAny(string(p.letter), "GEazZX") && (!p.isMonth() || p.count < 3)
}

func (f *oldFormat) format(m *Machine, millis int64) string {
	m.Spend(8 * len(f.pattern))
	c := &calendar{instant: time.UnixMilli(millis).In(f.zone.Location), weeks: weekRulesOf(f.locale)}
	var text []byte
	for _, p := range f.parts {
		if p.isNumber() {
			text = fmt.Appendf(text, "%0*d", p.count, p.number(c))
		} else {
			text = append(text, f.words(m, p, c.instant)...)
		}
	}
	return string(text)
}

func (p oldPart) number(c *calendar) int {
	n := c.get(oldLetterFields[p.letter])
	switch p.letter {
	case 'Y':
		n, _ = c.weeks.yearAndWeek(c.instant)
	case 'u':
		n = isoWeekday(c.instant)
	case 'M', 'L':
		n++
	case 'k':
		n = cmp.Or(n, 24)
	case 'h':
		n = cmp.Or(n, 12)
	}
	if (p.letter == 'y' || p.letter == 'Y') && p.count == 2 {
		n %= 100
	}
	return n
}

func (f *oldFormat) words(m *Machine, p oldPart, t time.Time) string {
	switch p.letter {
	case 0:
		return p.text
	case 'G':
		return []string{"BC", "AD"}[min(max(t.Year(), 0), 1)]
	case 'a':
		return t.Format("PM")
	case 'Z':
		return t.Format("-0700")
	case 'X':
		return t.Format([]string{"Z07", "Z0700", "Z07:00"}[p.count-1])
	case 'z':
		return f.zone.displayName(javatime.IsDaylight(t), p.count > 3, f.locale)
	}
	return ofPattern(m, strings.Repeat(string(p.letter), min(max(p.count, 3), 4)), f.locale).format(Time(t))
}

// oldParser holds what has been read of a text so far.
type oldParser struct {
	*oldFormat
	m      *Machine
	rest   string
	values map[byte]int // by letter; a month counts from 1, and Monday is 1
	zone   *time.Location
}

func (f *oldFormat) parse(m *Machine, text string) *date {
	m.Spend(stepsPerPattern + 8*len(f.pattern))
	p := &oldParser{oldFormat: f, m: m, rest: text, values: map[byte]int{'y': 1970, 'M': 1, 'd': 1}, zone: f.zone.Location}
	ok := true
	for i := 0; i < len(f.parts) && ok; i++ {
		ok = p.read(f.parts[i], i+1 < len(f.parts) && f.parts[i+1].isNumber())
	}
	reading := p.reading()
	if !ok || f.strict && readingOf(reading.local()) != reading {
		Throw("ParseException", `Unparseable date: "%s"`, text)
	}
	return &date{reading.in(p.zone).UnixMilli()}
}

// read takes one part. A number that another follows at once has the width of its part.
func (p *oldParser) read(part oldPart, abuts bool) (ok bool) {
	if part.letter == 0 {
		p.rest, ok = strings.CutPrefix(p.rest, part.text)
		return ok
	}
	p.rest = strings.TrimLeft(p.rest, " \t")
	switch {
	case part.isNumber():
		return p.number(part, abuts)
	case part.isMonth():
		return p.oneOf('M', p.names("Month", 12))
	case part.letter == 'E':
		return p.oneOf('u', p.names("DayOfWeek", 7))
	case part.letter == 'a':
		return p.oneOf('a', [][]string{{"AM"}, {"PM"}})
	case part.letter == 'G':
		return p.oneOf('G', [][]string{{"BC"}, {"AD"}})
	}
	return p.offset(part.letter == 'X')
}

func (p *oldParser) number(part oldPart, abuts bool) bool {
	unsigned := strings.TrimPrefix(p.rest, "-")
	width := len(p.rest) - len(strings.TrimLeft(unsigned, "0123456789"))
	if abuts {
		width = min(width, part.count)
	}
	n, err := strconv.ParseInt(p.rest[:width], 10, 32)
	if (part.letter == 'y' || part.letter == 'Y') && part.count <= 2 && width == 2 && n >= 0 {
		earliest := int64(time.Now().Year() - 80)
		n = earliest + (n-earliest%100+100)%100
	}
	letter := part.letter
	if part.isMonth() {
		letter = 'M'
	}
	p.values[letter], p.rest = int(n), p.rest[width:]
	return err == nil
}

func (p *oldParser) names(class string, count int) (names [][]string) {
	p.m.Spend(stepsPerPattern * count)
	for value := 1; value <= count; value++ {
		e := enum{classes[class], value}
		names = append(names, []string{e.display(4, p.locale), e.display(3, p.locale)})
	}
	return names
}

// oneOf takes the longest name that comes next, and stores its place in the list, from 1.
func (p *oldParser) oneOf(letter byte, names [][]string) bool {
	longest := 0
	for i, forms := range names {
		for _, name := range forms {
			if len(name) > longest && len(name) <= len(p.rest) && strings.EqualFold(p.rest[:len(name)], name) {
				longest, p.values[letter] = len(name), i+1
			}
		}
	}
	p.rest = p.rest[longest:]
	return longest > 0
}

var oldOffsetPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:(?:GMT)?([-+])(\d\d?):?(\d\d)?|Z)`) })

// oldGeneralOffset matches the offsets that the letters z and Z take.
var oldGeneralOffset = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:GMT[-+]\d\d?:\d\d|[-+]\d{4})`) })

// offset reads an offset or a zone's name. A name that several zones have stands for the format's own if it can.
func (p *oldParser) offset(iso bool) bool {
	found := oldOffsetPattern().FindStringSubmatch(p.rest)
	if !iso && !oldGeneralOffset().MatchString(p.rest) {
		named, size := javatime.ReadZoneName(p.rest)
		if size == 0 {
			named, size = javatime.ReadZoneName(strings.ToUpper(p.rest[:min(len(p.rest), 5)]))
			size = min(size, len(p.rest))
		}
		if own := p.oldFormat.zone; p.rest[:size] == javatime.ZoneName(own.Location.String(), false, false) {
			named.Offset = own.rawOffset()
		}
		brokenOffset := strings.HasPrefix(p.rest, "GMT+") || strings.HasPrefix(p.rest, "GMT-")
		p.zone, p.rest = javatime.Offset(named.Offset), p.rest[size:]
		return size > 0 && !brokenOffset
	}
	if found == nil {
		return false
	}
	hours, _ := strconv.Atoi(found[1] + found[2])
	minutes, _ := strconv.Atoi(found[1] + found[3]) // 0 if they are left out
	p.zone, p.rest = javatime.Offset(3600*hours+60*minutes), p.rest[len(found[0]):]
	return max(hours, -hours) < 24
}

func (p *oldParser) reading() clockReading {
	v := p.values
	has := func(letter byte) bool { _, given := v[letter]; return given }
	r := clockReading{year: v['y'], month: v['M'] - 1, day: v['d'], hour: v['H'], minute: v['m'], second: v['s'], milli: v['S']}
	if v['G'] == 1 {
		r.year = 1 - r.year
	}
	switch afternoon := 12 * max(v['a']-1, 0); {
	case has('H'):
	case has('k'):
		r.hour = v['k'] % 24
	case v['h'] == 12:
		r.hour = afternoon
	default:
		r.hour = v['h'] + v['K'] + afternoon
	}
	var day time.Time
	switch weeks := weekRulesOf(p.locale); {
	case has('Y') || has('w'):
		day = time.Date(cmp.Or(v['Y'], r.year), time.January, weeks.minDays, 0, 0, 0, 0, time.UTC) // in the first week
		day = day.AddDate(0, 0, 7*(cmp.Or(v['w'], 1)-1)-daysSince(day, weeks.firstDay)+(cmp.Or(v['u'], weeks.firstDay)-weeks.firstDay+7)%7)
	case has('D'):
		day = time.Date(r.year, time.January, v['D'], 0, 0, 0, 0, time.UTC)
	default:
		return r
	}
	r.year, r.month, r.day = day.Year(), int(day.Month())-1, day.Day()
	return r
}

func oldFormatMethods() Methods {
	create := func(m *Machine, pattern string, l locale) *oldFormat {
		return (&oldFormat{locale: l, zone: defaultTimeZone}).apply(m, pattern)
	}
	return Methods{
		"new(String)":                Run1(func(m *Machine, pattern string) *oldFormat { return create(m, pattern, "") }),
		"new(String,Locale)":         Run2(create),
		"void applyPattern(String)":  Run2(func(m *Machine, f *oldFormat, pattern string) Value { f.apply(m, pattern); return Null }),
		"String toPattern()":         Func1(func(f *oldFormat) string { return f.pattern }),
		"void setTimeZone(TimeZone)": Func2(func(f *oldFormat, z timeZone) Value { f.zone = z; return Null }),
		"TimeZone getTimeZone()":     Func1(func(f *oldFormat) timeZone { return f.zone }),
		"void setLenient(boolean)":   Func2(func(f *oldFormat, lenient bool) Value { f.strict = !lenient; return Null }),
		"boolean isLenient()":        Func1(func(f *oldFormat) bool { return !f.strict }),
		"Date parse(String)":         Run2(func(m *Machine, f *oldFormat, text string) *date { return f.parse(m, text) }),
		"String format(Object)": Run2(func(m *Machine, f *oldFormat, v Value) string {
			if d, isDate := v.ref.(*date); isDate {
				return f.format(m, d.millis)
			}
			if !v.IsNumber() {
				Throw("IllegalArgumentException", "Cannot format given Object as a Date")
			}
			return f.format(m, v.Long())
		}),
	}
}
