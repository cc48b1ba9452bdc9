package functions

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// The lengths of units, in milliseconds.
const (
	second = 1000
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour

	nanosPerMilli = 1_000_000
)

// span is a length of time. A date_period has no millis, and a time_duration nothing else.
type span struct{ months, days, millis int64 }

var spanUnits = byEachName(map[string]span{
	"millisecond milliseconds ms": {millis: 1}, "second seconds sec s": {millis: second},
	"minute minutes min m": {millis: minute}, "hour hours h": {millis: hour},
	"day days d": {days: 1}, "week weeks w": {days: 7},
	"month months mo": {months: 1}, "quarter quarters q": {months: 3}, "year years yr y": {months: 12},
})

// byEachName splits keys that list several names.
func byEachName[T any](listed map[string]T) map[string]T {
	all := map[string]T{}
	for names, value := range listed {
		for name := range strings.FieldsSeq(names) {
			all[name] = value
		}
	}
	return all
}

// endlessMonths stands for all counts of years that are too many to hold as months. No date can be moved so far.
const endlessMonths = math.MaxInt32

var errSpanTooLong = errors.New("the span of time is too long")

// Span returns a literal such as 1 hour.
func Span(n int64, unit string) (*table.Constant, error) {
	one, known := spanUnits[strings.ToLower(unit)]
	if !known {
		return nil, fmt.Errorf("Unexpected temporal unit: '%s'", unit) //nolint:staticcheck // Elasticsearch's words
	}
	if _, fits := table.MultiplyExactly(n, one.months+one.days+one.millis); !fits {
		return nil, errSpanTooLong
	}
	t := tabular.Period
	if one.millis != 0 {
		t = tabular.Duration
	}
	s := span{n * one.months, n * one.days, n * one.millis}
	if int64(int32(n)) == n {
		s.months = min(max(s.months, -endlessMonths), endlessMonths)
	}
	return s.constant(t)
}

// parseSpan reads a text such as "3 days".
func parseSpan(text string) (*table.Constant, error) {
	text = strings.TrimSpace(text)
	unit := strings.TrimLeft(text, "+-0123456789")
	n, err := strconv.ParseInt(text[:len(text)-len(unit)], 10, 64)
	if err != nil {
		return nil, fmt.Errorf("cannot parse [%s] as a number and a unit of time", text)
	}
	return Span(n, strings.TrimSpace(unit))
}

func (s span) constant(t table.Type) (*table.Constant, error) {
	if t == tabular.Duration {
		return table.Const(t, table.IntValue(s.millis)), nil
	}
	if max(s.months, s.days) > math.MaxInt32 || min(s.months, s.days) < -math.MaxInt32 {
		return nil, errSpanTooLong
	}
	return table.Const(t, tabular.PeriodValue(int32(s.months), int32(s.days))), nil
}

// spanOf returns the value of an expression that has a type of span. It reports false for null.
func spanOf(e table.Expr) (_ span, ok bool) {
	v, ok := table.SingleValue(e)
	if e.Type() == tabular.Duration {
		return span{millis: v.Number}, ok
	}
	months, days := tabular.PeriodOf(v)
	return span{months: int64(months), days: int64(days)}, ok
}

func (s span) negated() span { return span{-s.months, -s.days, -s.millis} }

// AddMonths moves a time by months of the calendar. A day that the month lacks becomes its last.
func AddMonths(t time.Time, months int) time.Time {
	moved := t.AddDate(0, months, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

// ticksPerMilli returns how many of the units of a type of date make a millisecond.
func ticksPerMilli(t table.Type) int64 {
	if t == tabular.DateNanos {
		return nanosPerMilli
	}
	return 1
}

// instant returns a value of a type of date, in UTC.
func instant(t table.Type, n int64) time.Time {
	if t == tabular.DateNanos {
		return time.Unix(0, n).UTC()
	}
	return time.UnixMilli(n).UTC()
}

var errNanosRange = errors.New("date_nanos must be between 1970-01-01T00:00:00Z and 2262-04-11T23:47:16.854775807Z")

// shift adds a span to a date.
func shift(origin table.Origin, date table.Expr, by span) table.Expr {
	t := date.Type()
	ticks := ticksPerMilli(t)
	f := numberFunction(fmt.Sprint("shift ", by), t, func(n int64) (int64, error) {
		millis := by.millis + by.days*day
		if by.months != 0 {
			from := instant(t, n)
			millis += AddMonths(from, int(by.months)).UnixMilli() - from.UnixMilli()
		}
		step, fits := table.MultiplyExactly(millis, ticks)
		sum := n + step
		switch {
		case max(by.months, -by.months) == endlessMonths:
			return 0, errSpanTooLong
		case t == tabular.DateNanos && (!fits || sum < 0):
			return 0, errNanosRange
		case (sum^n)&(sum^step) < 0:
			return 0, table.ErrLongOverflow
		}
		return sum, nil
	})
	f.Ascending = by.months == 0 // Several days can become the last of a month, each with its own times.
	return table.Call(origin, f, date)
}

// numberFunction returns a function of one encoded number.
func numberFunction(name string, t table.Type, apply func(n int64) (int64, error)) *table.Function {
	return &table.Function{
		Name: name, Type: t,
		Row: func(r *table.Row) error {
			n, err := apply(r.Int(0))
			if err != nil {
				return err
			}
			return r.AddInt(n)
		},
		Block: func(out []int64, in [][]int64) bool {
			var err error
			for i := 0; i < len(out) && err == nil; i++ {
				out[i], err = apply(in[0][i])
			}
			return err == nil
		},
	}
}
