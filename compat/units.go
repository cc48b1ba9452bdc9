package compat

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

type unit struct {
	suffix string
	size   int64
}

// Both lists start with the largest unit, which is the order in which formatting tries them.
var (
	timeUnits = []unit{
		{"d", int64(24 * time.Hour)}, {"h", int64(time.Hour)}, {"m", int64(time.Minute)}, {"s", int64(time.Second)},
		{"ms", int64(time.Millisecond)}, {"micros", int64(time.Microsecond)}, {"nanos", 1},
	}
	byteUnits = []unit{{"pb", 1 << 50}, {"tb", 1 << 40}, {"gb", 1 << 30}, {"mb", 1 << 20}, {"kb", 1 << 10}, {"b", 1}}
)

func unitSize(units []unit, suffix string) (int64, bool) {
	i := slices.IndexFunc(units, func(u unit) bool { return u.suffix == suffix })
	if i < 0 {
		return 0, false
	}
	return units[i].size, true
}

// byteUnit returns the size of a unit of bytes. It also accepts one-letter spellings, such as "k".
func byteUnit(suffix string) (int64, bool) {
	if len(suffix) == 1 && suffix != "b" {
		suffix += "b"
	}
	return unitSize(byteUnits, suffix)
}

func splitUnit(text string) (number, suffix string) {
	text = strings.ToLower(strings.TrimSpace(text))
	number = strings.TrimRight(text, "abcdefghijklmnopqrstuvwxyz")
	return strings.TrimSpace(number), text[len(number):]
}

// ParseDuration reads a time value such as "30s". "-1", which means "never",
// gives a negative duration. The name is for the error message.
func ParseDuration(name, text string) (time.Duration, error) {
	number, suffix := splitUnit(text)
	size, ok := unitSize(timeUnits, suffix)
	if suffix == "" && (number == "0" || number == "-1") {
		size = int64(time.Millisecond)
		ok = true
	}
	problem := "unit is missing or unrecognized"
	n, err := strconv.ParseInt(number, 10, 64)
	switch {
	case !ok:
	case err != nil && strings.Contains(number, "."):
		problem = "fractional time values are not supported"
	case err != nil:
		problem = "not a whole number"
	case n < -1:
		problem = "negative durations are not supported"
	case n > math.MaxInt64/size:
		return math.MaxInt64, nil
	default:
		return time.Duration(n * size), nil
	}
	return 0, IllegalArgument("failed to parse setting [%s] with value [%s] as a time value: %s", name, text, problem)
}

// ParseBytes reads a size such as "512mb". The name is for the error message.
func ParseBytes(name, text string) (int64, error) {
	number, suffix := splitUnit(text)
	size, ok := byteUnit(suffix)
	if suffix == "" && (number == "0" || number == "-1") {
		size, ok = 1, true
	}
	problem := "unit is missing or unrecognized"
	n, err := strconv.ParseFloat(number, 64)
	if bytes := n * float64(size); ok && err == nil && bytes >= -1 && bytes < math.MaxInt64 {
		return int64(bytes), nil
	}
	if ok {
		problem = "the number is malformed or out of range"
	}
	return 0, IllegalArgument("failed to parse setting [%s] with value [%s] as a size in bytes: %s", name, text, problem)
}

// ParseBool accepts only "true" and "false", as Elasticsearch does.
func ParseBool(text string) (bool, error) {
	if text != "true" && text != "false" {
		return false, IllegalArgument("Failed to parse value [%s] as only [true] or [false] are allowed.", text)
	}
	return text == "true", nil
}

// FormatDuration prints d in its largest unit, such as "1.5m".
func FormatDuration(d time.Duration) string {
	switch {
	case d < 0:
		return "-1"
	case d == 0:
		return "0s"
	}
	return formatUnits(int64(d), timeUnits)
}

// FormatBytes prints a size in its largest unit, such as "4.2kb".
func FormatBytes(n int64) string { return formatUnits(n, byteUnits) }

// formatUnits prints n in the largest unit that fits, truncated to one decimal.
func formatUnits(n int64, units []unit) string {
	for _, u := range units {
		if n >= u.size {
			text := strconv.FormatInt(n/u.size, 10)
			if tenths := n % u.size * 10 / u.size; tenths > 0 {
				text += "." + strconv.FormatInt(tenths, 10)
			}
			return text + u.suffix
		}
	}
	return strconv.FormatInt(n, 10) + units[len(units)-1].suffix
}

// ByteUnit returns the size of a unit such as "kb", for _cat's bytes parameter.
func ByteUnit(name string) (int64, error) {
	if size, ok := byteUnit(name); ok {
		return size, nil
	}
	return 0, IllegalArgument("unknown byte unit [%s]", name)
}

// TimeUnit returns the length of a unit such as "ms", for _cat's time parameter.
func TimeUnit(name string) (time.Duration, error) {
	if size, ok := unitSize(timeUnits, name); ok {
		return time.Duration(size), nil
	}
	return 0, IllegalArgument("unknown time unit [%s]", name)
}
