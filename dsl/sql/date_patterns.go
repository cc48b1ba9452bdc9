package sql

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/engine/table"
)

// printer appends a time by a pattern. It may keep what it has made of the pattern in the Row.
type printer func(r *table.Row, t time.Time, pattern string) ([]byte, error)

func printing(write printer) func(c *call) table.Expr {
	return func(c *call) table.Expr {
		return c.rows(table.Keyword, func(r *table.Row) error {
			if r.Text(1) == "" {
				return nil
			}
			text, err := write(r, c.time(r, 0), r.Text(1))
			if err != nil {
				return fmt.Errorf("invalid pattern [%s] is received for formatting date/time; %w", r.Text(1), err)
			}
			return r.AddBuffer(text)
		})
	}
}

// formatterOf compiles a pattern of Java, unless the row before had the same.
func formatterOf(r *table.Row, pattern string) (*javatime.Formatter, error) {
	if last, is := r.State.(*javatime.Formatter); is && last.Source() == pattern {
		return last, nil
	}
	if err := javatime.CheckPattern(pattern); err != nil {
		return nil, err
	}
	f, err := javatime.NewFormatter(strings.Clone(pattern), "")
	if err == nil {
		r.State = f
	}
	return f, err
}

func printAsJava(r *table.Row, t time.Time, pattern string) ([]byte, error) {
	f, err := formatterOf(r, pattern)
	if err != nil {
		return nil, err
	}
	text, missing := f.Append(r.Buffer, javatime.Temporal{Time: t, Parts: math.MaxUint16})
	if missing != nil {
		return nil, missing
	}
	return text, nil
}

// parsing reads a text that must have some parts. Without a zone of its own it is in the request's.
func parsing(t table.Type, needed javatime.Parts) func(c *call) table.Expr {
	return func(c *call) table.Expr {
		return c.rows(t, func(r *table.Row) error {
			if r.Text(0) == "" || r.Text(1) == "" {
				return nil
			}
			n, err := c.parseBy(r, t, needed)
			if err != nil {
				return fmt.Errorf("invalid %s string [%s] or pattern [%s] is received; %w", t, r.Text(0), r.Text(1), err)
			}
			return r.AddInt(n)
		})
	}
}

func (k clock) parseBy(r *table.Row, t table.Type, needed javatime.Parts) (int64, error) {
	f, err := formatterOf(r, r.Text(1))
	if err != nil {
		return 0, err
	}
	parsed, err := f.Parse(r.Text(0))
	switch {
	case err != nil:
		return 0, err
	case !parsed.Parts.Has(needed):
		return 0, fmt.Errorf("it does not give a whole %s", t)
	case t == dateType:
		return k.midnight(parsed.Time.Date()).UnixMilli(), nil
	case parsed.Parts&(javatime.HasOffset|javatime.HasZone) != 0:
		return k.encode(t, parsed.Zoned())
	case t == timeType:
		return nanosOfDay(parsed.Time), nil
	}
	return k.encode(t, javatime.AtZone(parsed.Time, k.zone))
}

// layout gives what each code of a pattern prints. The longest code that fits is taken, and all else is copied.
type layout struct {
	codes map[string]func(time.Time) string
	// literal returns the text of a quotation or an escape at the start of a pattern, and its size there, which is 0 if there is none.
	literal func(pattern string) (text string, size int)
	// modified is set if FM before a code drops its padding, and TH after it makes it an ordinal.
	modified bool
}

const longestCode = 9

func (l *layout) print(r *table.Row, t time.Time, pattern string) ([]byte, error) {
	out := r.Buffer
	for pattern != "" {
		text, size := l.literal(pattern)
		if size == 0 {
			text, size = l.code(t, pattern)
		}
		out, pattern = append(out, text...), pattern[size:]
	}
	return out, checkSize(float64(len(out)))
}

func (l *layout) code(t time.Time, pattern string) (text string, size int) {
	start := 0
	if l.modified && len(pattern) > 2 && strings.EqualFold(pattern[:2], "FM") {
		start = 2
	}
	for size = min(len(pattern), start+longestCode); size > start; size-- {
		write := l.codes[pattern[start:size]]
		if write == nil {
			continue
		}
		text = write(t)
		n, err := strconv.Atoi(text)
		if start > 0 && err == nil {
			text = strconv.Itoa(n)
		} else if start > 0 {
			text = strings.TrimSpace(text)
		}
		switch suffix := pattern[size:min(size+2, len(pattern))]; {
		case l.modified && err == nil && suffix == "TH":
			return text + strings.ToUpper(ordinalSuffix(n)), size + 2
		case l.modified && err == nil && suffix == "th":
			return text + ordinalSuffix(n), size + 2
		}
		return text, size
	}
	size = max(start, 1)
	return pattern[start:size], size
}

func ordinalSuffix(n int) string {
	n = max(n, -n)
	if n%100/10 != 1 && n%10 >= 1 && n%10 <= 3 {
		return []string{"st", "nd", "rd"}[n%10-1]
	}
	return "th"
}

func asGo(layout string) func(time.Time) string {
	return func(t time.Time) string { return t.Format(layout) }
}

func padded(digits int, part func(time.Time) int) func(time.Time) string {
	return func(t time.Time) string { return fmt.Sprintf("%0*d", digits, part(t)) }
}

func lastDigits(digits int, part func(time.Time) int) func(time.Time) string {
	return padded(digits, func(t time.Time) int { return part(t) % int(math.Pow10(digits)) })
}

func fraction(digits int) func(time.Time) string {
	return padded(digits, func(t time.Time) int { return t.Nanosecond() / int(math.Pow10(9-digits)) })
}

func isoYear(t time.Time) int {
	year, _ := t.ISOWeek()
	return year
}

// quotedOrEscaped returns a layout's literal for texts in some quotes, and for a character after a backslash.
func quotedOrEscaped(quotes string) func(string) (string, int) {
	return func(pattern string) (string, int) {
		if pattern[0] == '\\' && len(pattern) > 1 {
			return pattern[1:2], 2
		}
		if !strings.Contains(quotes, pattern[:1]) {
			return "", 0
		}
		text, _, _ := strings.Cut(pattern[1:], pattern[:1])
		return text, min(len(text)+2, len(pattern))
	}
}

// lastSunday returns the day on which a time's week starts, if weeks start on Sunday.
func lastSunday(t time.Time) time.Time { return t.AddDate(0, 0, 1-weekday(t)) }

var mysqlCodes = map[string]func(time.Time) string{
	"%a": asGo("Mon"), "%b": asGo("Jan"), "%c": asGo("1"), "%d": asGo("02"), "%e": asGo("2"), "%f": fraction(6), "%H": asGo("15"),
	"%h": asGo("03"), "%I": asGo("03"), "%i": asGo("04"), "%j": asGo("002"), "%k": padded(1, time.Time.Hour), "%l": asGo("3"),
	"%M": asGo("January"), "%m": asGo("01"), "%p": asGo("PM"), "%r": asGo("03:04:05 PM"), "%S": asGo("05"), "%s": asGo("05"),
	"%T": asGo("15:04:05"), "%W": asGo("Monday"), "%Y": asGo("2006"), "%y": asGo("06"), "%v": padded(2, isoWeek), "%x": padded(4, isoYear),
	"%D": func(t time.Time) string { return t.Format("2") + ordinalSuffix(t.Day()) },
	"%w": padded(1, func(t time.Time) int { return weekday(t) - 1 }),
	"%U": padded(2, func(t time.Time) int { return (t.YearDay() + 7 - weekday(t)) / 7 }),
	"%u": padded(2, func(t time.Time) int { return (t.YearDay() + 10 - isoWeekday(t)) / 7 }),
	"%V": padded(2, func(t time.Time) int { return (lastSunday(t).YearDay() + 6) / 7 }),
	"%X": padded(4, func(t time.Time) int { return lastSunday(t).Year() }),
}

var mysqlLayout = &layout{codes: mysqlCodes, literal: func(pattern string) (string, int) {
	if len(pattern) > 1 && pattern[0] == '%' && mysqlCodes[pattern[:2]] == nil {
		return pattern[1:2], 2
	}
	return "", 0
}}

var sqlServerLayout = &layout{literal: quotedOrEscaped(`"'`), codes: sqlServerCodes()}

func sqlServerCodes() map[string]func(time.Time) string {
	codes := map[string]func(time.Time) string{
		"d": asGo("2"), "dd": asGo("02"), "ddd": asGo("Mon"), "dddd": asGo("Monday"), "h": asGo("3"), "hh": asGo("03"),
		"H": padded(1, time.Time.Hour), "HH": asGo("15"), "m": asGo("4"), "mm": asGo("04"), "s": asGo("5"), "ss": asGo("05"),
		"M": asGo("1"), "MM": asGo("01"), "MMM": asGo("Jan"), "MMMM": asGo("January"), "t": asGo("PM"), "tt": asGo("PM"),
		"K": asGo("Z07:00"), "z": asGo("Z07"), "zz": asGo("Z0700"), "zzz": asGo("Z07:00"), "g": era("AD", "BC"), "gg": era("AD", "BC"),
	}
	for n := 1; n <= 9; n++ {
		year := padded(n, time.Time.Year)
		if n == 2 {
			year = asGo("06")
		}
		codes[strings.Repeat("y", n)], codes[strings.Repeat("Y", n)] = year, year
		codes[strings.Repeat("f", n)], codes[strings.Repeat("F", n)] = fraction(n), fraction(n)
	}
	return codes
}

func era(common, before string) func(time.Time) string {
	return func(t time.Time) string {
		if t.Year() > 0 {
			return common
		}
		return before
	}
}

var postgresLayout = &layout{literal: quotedOrEscaped(`"`), codes: postgresCodes(), modified: true}

func postgresCodes() map[string]func(time.Time) string {
	const julianDayOf1970 = 2440588
	secondOfDay := padded(1, func(t time.Time) int { return int(nanosOfDay(t) / 1e9) })
	romanMonths := strings.Fields("I II III IV V VI VII VIII IX X XI XII")
	wide := func(layout string) func(time.Time) string {
		return func(t time.Time) string { return fmt.Sprintf("%-9s", t.Format(layout)) }
	}
	dotted := func(t time.Time) string { return t.Format("PM")[:1] + ".M." }
	upper := map[string]func(time.Time) string{
		"HH": asGo("03"), "HH12": asGo("03"), "HH24": asGo("15"), "MI": asGo("04"), "SS": asGo("05"), "MS": fraction(3), "US": fraction(6),
		"FF1": fraction(1), "FF2": fraction(2), "FF3": fraction(3), "FF4": fraction(4), "FF5": fraction(5), "FF6": fraction(6),
		"SSSS": secondOfDay, "SSSSS": secondOfDay, "AM": asGo("PM"), "PM": asGo("PM"), "A.M.": dotted, "P.M.": dotted,
		"YYYY": asGo("2006"), "YYY": lastDigits(3, time.Time.Year), "YY": asGo("06"), "Y": lastDigits(1, time.Time.Year),
		"IYYY": padded(4, isoYear), "IYY": lastDigits(3, isoYear), "IY": lastDigits(2, isoYear), "I": lastDigits(1, isoYear),
		"AD": era("AD", "BC"), "BC": era("AD", "BC"), "A.D.": era("A.D.", "B.C."), "B.C.": era("A.D.", "B.C."),
		"MONTH": wide("January"), "MON": asGo("Jan"), "MM": asGo("01"), "DAY": wide("Monday"), "DY": asGo("Mon"),
		"DDD": asGo("002"), "DD": asGo("02"), "D": padded(1, weekday), "ID": padded(1, isoWeekday), "IW": padded(2, isoWeek),
		"Q": padded(1, quarter), "TZ": asGo("MST"), "TZH": asGo("-07"),
		"Y,YYY": func(t time.Time) string { return fmt.Sprintf("%d,%03d", t.Year()/1000, t.Year()%1000) },
		"IDDD":  padded(3, func(t time.Time) int { return (isoWeek(t)-1)*7 + isoWeekday(t) }),
		"W":     padded(1, func(t time.Time) int { return (t.Day() + 6) / 7 }),
		"WW":    padded(2, func(t time.Time) int { return (t.YearDay() + 6) / 7 }),
		"CC":    padded(2, func(t time.Time) int { return (t.Year() + 99) / 100 }),
		"J":     padded(1, func(t time.Time) int { return int(localDay(t)) + julianDayOf1970 }),
		"RM":    func(t time.Time) string { return fmt.Sprintf("%-4s", romanMonths[t.Month()-1]) },
		"TZM":   func(t time.Time) string { return t.Format("-0700")[3:] },
		"OF":    func(t time.Time) string { return strings.TrimSuffix(t.Format("-07:00"), ":00") },
	}
	codes := map[string]func(time.Time) string{"Month": upper["MONTH"], "Mon": upper["MON"], "Day": upper["DAY"], "Dy": upper["DY"]}
	for code, write := range upper {
		codes[code] = func(t time.Time) string { return strings.ToUpper(write(t)) }
		codes[strings.ToLower(code)] = func(t time.Time) string { return strings.ToLower(write(t)) }
	}
	return codes
}
