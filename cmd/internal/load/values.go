package load

import (
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"
)

// maxDigits is how many digits always fit a long. A value with more is treated as a code.
const maxDigits = 18

// pattern returns a regular expression that is compiled on first use, because a serving node never
// needs these.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// A number is a sign, whole digits that may be grouped, a fraction and an exponent.
// A leading zero or plus makes a code or a telephone number.
var numberPatterns = map[string]func() *regexp.Regexp{
	"point": pattern(
		`^([-−]?)(0|[1-9]\d*|[1-9]\d{0,2}(?:[,'’\x{a0}\x{202f} ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})?(?:\.(\d+))?([eE][-+]\d{1,3})?$`),
	"comma": pattern(`^([-−]?)(0|[1-9]\d*|[1-9]\d{0,2}(?:[.'’\x{a0}\x{202f} ]\d{3})+)?(?:,(\d+))?([eE][-+]\d{1,3})?$`),
}

// readNumber converts a number to JSON's notation. If mark is empty, it fails for a value that a
// decimal point and a decimal comma would read differently.
func readNumber(value, mark string) (string, bool) {
	if len(value) <= maxDigits && value != "" && value[0] != '0' && strings.Trim(value, "0123456789") == "" {
		return value, true
	}
	if mark == "" {
		number, fits := readIfUnambiguous(readNumber, value, "point", "comma")
		return number, fits && !dottedGroups().MatchString(value)
	}
	parts := numberPatterns[mark]().FindStringSubmatch(value)
	if parts == nil || parts[2] == "" && parts[3] == "" {
		return "", false
	}
	number := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, parts[2])
	if len(number) > maxDigits {
		return "", false
	}
	if number == "" {
		number = "0"
	}
	if parts[1] != "" {
		number = "-" + number
	}
	if parts[3] != "" {
		number += "." + parts[3]
	}
	return number + parts[4], true
}

// readIfUnambiguous reads a value under two notations. It succeeds if only one of them fits, or if
// both give the same result.
func readIfUnambiguous(read func(value, choice string) (string, bool), value, a, b string) (string, bool) {
	first, firstFits := read(value, a)
	second, secondFits := read(value, b)
	if !firstFits {
		return second, secondFits
	}
	return first, !secondFits || first == second
}

func isNumber(value string) bool {
	_, point := readNumber(value, "point")
	_, comma := readNumber(value, "comma")
	return point || comma
}

// isAmount is isNumber, but lets a currency sign, a percent sign or an accountant's minus pass.
func isAmount(value string) bool {
	return isNumber(strings.TrimFunc(value, func(r rune) bool {
		return unicode.In(r, unicode.Sc, unicode.Zs) || strings.ContainsRune("%()-", r)
	}))
}

var (
	dayAndClock = pattern(`^(.{6,30}?)(?:(?:T|,? +)(\d\d?:\d\d.*))?$`)
	shortYear   = pattern(`^(\d\d?/\d\d?/|\d\d\.\d\d\.|\d\d?-[A-Za-z]{3}-)\d\d( \d\d?:\d\d.*)?$`)

	// A date with dots has its day first in every country.
	plainDays = []string{
		"2006-1-2", "2006/1/2", "2.1.2006", "2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006",
	}
	orderedDays = map[string][]string{"dmy": {"2/1/2006", "2-1-2006"}, "mdy": {"1/2/2006", "1-2-2006"}}
	clocks      = []string{
		"15:04:05Z07:00", "15:04:05", "15:04", "15:04Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04:05UTC", "3:04:05PM", "3:04PM",
	}
)

// readDate converts a date to ISO 8601. If order is empty, it fails for a value that dmy and mdy
// would read differently. A time without a zone is in UTC, as in Elasticsearch.
func readDate(value, order string) (string, bool) {
	parts := dayAndClock().FindStringSubmatch(value)
	if parts == nil {
		return "", false
	}
	day, ok := parseTime(plainDays, parts[1])
	if !ok && order == "" {
		return readIfUnambiguous(readDate, value, "dmy", "mdy")
	}
	if !ok {
		day, ok = parseTime(orderedDays[order], parts[1])
	}
	if !ok {
		return "", false
	}
	if parts[2] == "" {
		return day.Format(time.DateOnly), true
	}
	clock, ok := parseTime(clocks, strings.ToUpper(strings.Join(strings.Fields(parts[2]), "")))
	return day.Format(time.DateOnly) + clock.Format("T15:04:05.999999999Z07:00"), ok
}

func parseTime(layouts []string, value string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, value); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func isDate(value string) bool {
	if !strings.ContainsAny(value, "0123456789") {
		return false
	}
	_, dayFirst := readDate(value, "dmy")
	if dayFirst {
		return true
	}
	_, monthFirst := readDate(value, "mdy")
	return monthFirst
}

func hasShortYear(value string) bool { return shortYear().MatchString(value) }
