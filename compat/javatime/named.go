package javatime

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"time"
)

// namedPatterns spells Elasticsearch's named formats, with two letters that
// Java lacks: f is a point and a fraction of any length, which prints
// milliseconds (ff: nanoseconds), and I is any zone.
var namedPatterns = map[string]string{
	"basic_date":                        "uuuuMMdd",
	"basic_date_time":                   "uuuuMMdd'T'HHmmssfI",
	"basic_date_time_no_millis":         "uuuuMMdd'T'HHmmssI",
	"basic_ordinal_date":                "uuuuDDD",
	"basic_ordinal_date_time":           "uuuuDDD'T'HHmmssfI",
	"basic_ordinal_date_time_no_millis": "uuuuDDD'T'HHmmssI",
	"basic_time":                        "HHmmssfI",
	"basic_time_no_millis":              "HHmmssI",
	"basic_t_time":                      "'T'HHmmssfI",
	"basic_t_time_no_millis":            "'T'HHmmssI",
	"basic_week_date":                   "YYYY'W'wwe",
	"basic_week_date_time":              "YYYY'W'wwe'T'HHmmssfI",
	"basic_week_date_time_no_millis":    "YYYY'W'wwe'T'HHmmssI",
	"date":                              "uuuu-MM-dd",
	"date_hour":                         "uuuu-MM-dd'T'HH",
	"date_hour_minute":                  "uuuu-MM-dd'T'HH:mm",
	"date_hour_minute_second":           "uuuu-MM-dd'T'HH:mm:ss",
	"date_hour_minute_second_fraction":  "uuuu-MM-dd'T'HH:mm:ssf",
	"date_hour_minute_second_millis":    "uuuu-MM-dd'T'HH:mm:ssf",
	"date_optional_time":                optionalTime,
	"date_optional_time_nanos":          strings.Replace(optionalTime, "f", "ff", 1),
	"date_time":                         "uuuu-MM-dd'T'HH:mm:ss[f]I",
	"date_time_no_millis":               "uuuu-MM-dd'T'HH:mm:ssI",
	"hour":                              "HH",
	"hour_minute":                       "HH:mm",
	"hour_minute_second":                "HH:mm:ss",
	"hour_minute_second_fraction":       "HH:mm:ssf",
	"hour_minute_second_millis":         "HH:mm:ssf",
	"iso8601":                           optionalTime,
	"ordinal_date":                      "uuuu-DDD",
	"ordinal_date_time":                 "uuuu-DDD'T'HH:mm:ss[f]I",
	"ordinal_date_time_no_millis":       "uuuu-DDD'T'HH:mm:ssI",
	"time":                              "HH:mm:ssfI",
	"time_no_millis":                    "HH:mm:ssI",
	"t_time":                            "'T'HH:mm:ssfI",
	"t_time_no_millis":                  "'T'HH:mm:ssI",
	"week_date":                         "YYYY-'W'ww-e",
	"week_date_time":                    "YYYY-'W'ww-e'T'HH:mm:ssfI",
	"week_date_time_no_millis":          "YYYY-'W'ww-e'T'HH:mm:ssI",
	"weekyear":                          "YYYY",
	"weekyear_week":                     "YYYY-'W'ww",
	"weekyear_week_day":                 "YYYY-'W'ww-e",
	"year":                              "uuuu",
	"year_month":                        "uuuu-MM",
	"year_month_day":                    "uuuu[-MM[-dd]]",
}

const optionalTime = "uuuu[-MM[-dd]]['T'[HH[:mm[:ss[f]]][I]]]"

func compileLayout(name string, d dialect, names *locale) (layout, error) {
	switch name {
	case "":
		return nil, errors.New("a pattern cannot be empty")
	case "epoch_millis":
		return epoch(1), nil
	case "epoch_second":
		return epoch(1000), nil
	}
	base, strict := strings.CutPrefix(name, "strict_")
	text, named := namedPatterns[base]
	if !named {
		return compilePattern(name, d, names)
	}
	dialect := lenientDialect
	if strict || strings.HasPrefix(base, "basic_") || base == "iso8601" {
		dialect = strictDialect
	}
	p, err := compilePattern(text, dialect, names)
	if text == optionalTime {
		return iso{p}, err
	}
	return p, err
}

// epoch is a count of units since 1970. Its value is the unit in milliseconds.
type epoch int64

func (unit epoch) parse(text string, _ *time.Location, roundUp bool) (instant, bool) {
	whole, fraction, hasFraction := strings.Cut(text, ".")
	if !isDigits(strings.TrimPrefix(whole, "-")) || hasFraction && (!isDigits(fraction) || len(fraction) > 9) {
		return instant{}, false
	}
	n, err := strconv.ParseInt(whole, 10, 64)
	millis := n * int64(unit)
	if err != nil || millis/int64(unit) != n {
		return instant{}, false
	}
	if !hasFraction && roundUp {
		return instant{millis: millis + int64(unit) - 1, nanos: 999_999}, true
	}
	nanos := int64(fractionNanos(fraction)) * int64(unit) / 1000
	if text[0] == '-' {
		nanos = -nanos
	}
	carried := floorDiv(nanos, 1e6)
	return instant{millis: millis + carried, nanos: nanos - carried*1e6}, true
}

func (unit epoch) append(dst []byte, t time.Time) []byte {
	millis := t.UnixMilli()
	nanos := t.Nanosecond() % 1e6
	switch {
	case nanos != 0 && millis >= 0:
		billionths := (int(millis%int64(unit))*1e6 + nanos) * int(1000/unit)
		return bytes.TrimRight(appendPadded(append(strconv.AppendInt(dst, millis/int64(unit), 10), '.'), billionths, 9), "0")
	case millis%int64(unit) == 0:
		return strconv.AppendInt(dst, millis/int64(unit), 10)
	}
	return strconv.AppendFloat(dst, float64(millis)/float64(unit), 'f', -1, 64)
}

// iso is the optionalTime pattern, with fast paths for the form that nearly
// every date has: 2006-01-02T15:04:05Z, with or without milliseconds.
type iso struct{ *pattern }

func (l iso) parse(text string, zone *time.Location, roundUp bool) (instant, bool) {
	const seconds = len("2006-01-02T15:04:05")
	hasMillis := len(text) == seconds+len(".000Z") && text[seconds] == '.'
	if (hasMillis || len(text) == seconds+1 && !roundUp) && text[len(text)-1] == 'Z' &&
		text[4] == '-' && text[7] == '-' && text[10] == 'T' && text[13] == ':' && text[16] == ':' {
		year := digitsValue(text[:4])
		month := digitsValue(text[5:7])
		day := digitsValue(text[8:10])
		hour := digitsValue(text[11:13])
		minute := digitsValue(text[14:16])
		second := digitsValue(text[17:19])
		millis := 0
		if hasMillis {
			millis = digitsValue(text[20:23])
		}
		if year|hour|minute|second|millis >= 0 && validDay(year, month, day) && hour < 24 && minute < 60 && second < 60 {
			return instant{
				millis: time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC).UnixMilli() + int64(millis),
			}, true
		}
	}
	return l.pattern.parse(text, zone, roundUp)
}

func (l iso) append(dst []byte, t time.Time) []byte {
	if _, offset := t.Zone(); offset%60 == 0 && uint(t.Year()) <= 9999 {
		return t.AppendFormat(dst, "2006-01-02T15:04:05.000Z07:00")
	}
	return l.pattern.append(dst, t)
}

// digitsValue returns the value of a few decimal digits, or -1.
func digitsValue(text string) (n int) {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return -1
		}
		n = n*10 + int(text[i]-'0')
	}
	return n
}

func countDigits(text string) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

func isDigits(text string) bool { return text != "" && countDigits(text) == len(text) }

// fractionNanos scales up to nine digits after a decimal point.
func fractionNanos(digits string) int {
	n := digitsValue(digits)
	for range 9 - len(digits) {
		n *= 10
	}
	return n
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
