package settings

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
)

// String accepts any text.
func String(_, text string) (string, error) { return text, nil }

// List accepts an array, or items separated by commas.
func List(_, text string) ([]string, error) { return compat.SplitList(text), nil }

// Bool accepts true and false.
func Bool(name, text string) (bool, error) {
	value, err := compat.ParseBool(text)
	if err != nil {
		return false, Invalid(name, text, "must be [true] or [false]")
	}
	return value, nil
}

// Duration accepts a time value such as 30s, or -1.
func Duration(name, text string) (time.Duration, error) { return compat.ParseDuration(name, text) }

// Bytes accepts a size such as 512mb.
func Bytes(name, text string) (int64, error) {
	size, err := compat.ParseBytes(name, text)
	if size < 0 {
		return 0, Invalid(name, text, "must be >= 0b")
	}
	return size, err
}

// DurationAtLeast accepts time values from low up.
func DurationAtLeast(low time.Duration) Parser[time.Duration] {
	return func(name, text string) (time.Duration, error) {
		d, err := compat.ParseDuration(name, text)
		if err == nil && d < low {
			return 0, Invalid(name, text, "must be >= "+compat.FormatDuration(low))
		}
		return d, err
	}
}

// AtLeast accepts 32-bit integers from low up.
func AtLeast(low int) Parser[int] { return Between(low, math.MaxInt32) }

// Between accepts integers from low to high.
func Between(low, high int) Parser[int] {
	return func(name, text string) (int, error) {
		n, err := strconv.Atoi(text)
		switch {
		case err != nil:
			return 0, Invalid(name, text, "must be a whole number")
		case n < low:
			return 0, Invalid(name, text, "must be >= "+strconv.Itoa(low))
		case n > high:
			return 0, Invalid(name, text, "must be <= "+strconv.Itoa(high))
		}
		return n, nil
	}
}

// numberBetween accepts decimal numbers from low to high.
func numberBetween(low, high float64) Parser[float64] {
	return func(name, text string) (float64, error) {
		n, err := compat.ParseFloat(text, 64)
		switch {
		case err != nil || math.IsNaN(n):
			return 0, Invalid(name, text, "must be a number")
		case n < low:
			return 0, Invalid(name, text, fmt.Sprint("must be >= ", low))
		case n > high:
			return 0, Invalid(name, text, fmt.Sprint("must be <= ", high))
		}
		return n, nil
	}
}

// OneOf accepts the given lower-case words, in any letter case.
func OneOf(words ...string) Parser[string] {
	return func(name, text string) (string, error) {
		if word := strings.ToLower(text); slices.Contains(words, word) {
			return word, nil
		}
		return "", Invalid(name, text, "must be one of ["+strings.Join(words, ", ")+"]")
	}
}

// ListOf accepts a list of the given words.
func ListOf(words ...string) Parser[[]string] {
	return func(name, text string) (items []string, err error) {
		items = compat.SplitList(text)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = OneOf(words...)(name, items[i])
		}
		return items, err
	}
}

// AllCopies is the value of ActiveShards for "all".
const AllCopies = -1

// ActiveShards accepts a number of shard copies, or "all".
func ActiveShards(name, text string) (int, error) {
	if text == "all" {
		return AllCopies, nil
	}
	return AtLeast(0)(name, text)
}

// Invalid is the error of a Parser; rule reads like "must be >= 1".
func Invalid(name, text, rule string) error {
	return compat.IllegalArgument("Failed to parse value [%s] for setting [%s] %s", text, name, rule)
}
