package functions

import (
	"fmt"
	"math"
	"time"

	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/table"
)

// Steps gives the value for an instant, and a stretch around that, first to last, for which it is
// the same. All instants are in milliseconds. The Span of a javatime.Rounding is one.
type Steps func(millis int64) (value, first, last int64)

// Stepwise returns a function of a type of date that changes only now and then. As times are mostly
// nearly sorted, it seldom needs to work out a step. A result of date_nanos is given in milliseconds.
func Stepwise(name string, from, to table.Type, steps Steps) *table.Function {
	scale := ticksPerMilli(to)
	step := steps
	if from == tabular.DateNanos {
		step = func(nanos int64) (value, first, last int64) {
			value, first, last = steps(nanos / nanosPerMilli)
			if last >= math.MaxInt64/nanosPerMilli {
				return value, max(first, 0) * nanosPerMilli, math.MaxInt64
			}
			return value, max(first, 0) * nanosPerMilli, (last+1)*nanosPerMilli - 1
		}
	}
	f := numberFunction(name, to, func(n int64) (int64, error) {
		value, _, _ := step(n)
		if to == tabular.DateNanos && value < 0 {
			return 0, errNanosRange
		}
		return value * scale, nil
	})
	f.Block = func(out []int64, in [][]int64) bool {
		var value, first, last int64 = 0, 1, 0
		for i, n := range in[0][:len(out)] {
			if n < first || n > last {
				value, first, last = step(n)
				if to == tabular.DateNanos && value < 0 {
					return false
				}
				value *= scale
			}
			out[i] = value
		}
		return true
	}
	return f
}

func floorMod(n, divisor int64) int64 {
	rest := n % divisor
	return rest + rest>>63&divisor
}

// farthest is an instant beyond all real ones. Those past it share its bucket, so that nothing overflows.
const farthest = 1 << 61

// fixedPeriods rounds down to a multiple of a length, plus an offset.
func fixedPeriods(length, offset int64) Steps {
	length = min(length, farthest)
	return func(millis int64) (key, first, last int64) {
		millis = min(max(millis, -farthest), farthest)
		key = millis - floorMod(millis-offset, length)
		return key, key, key + length - 1
	}
}

// monthlyPeriods rounds down to a multiple of months since the start of the year 1.
func monthlyPeriods(months int64) Steps {
	if unit := map[int64]javatime.Unit{1: javatime.Month, 3: javatime.Quarter, 12: javatime.Year}[months]; unit != 0 {
		return (&javatime.Rounding{Unit: unit, Zone: time.UTC}).Span
	}
	start := func(month int64) int64 { return time.Date(1, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC).UnixMilli() }
	return func(millis int64) (key, first, last int64) {
		t := instant(tabular.Date, min(max(millis, -farthest), farthest))
		month := int64(t.Year()-1)*12 + int64(t.Month()-1)
		month -= floorMod(month, months)
		key = start(month)
		return key, key, start(month+months) - 1
	}
}

// periods divides time by a positive span that has only one part.
func (s span) periods() Steps {
	const firstMonday = 4 * day
	switch {
	case s.months > 0:
		return monthlyPeriods(s.months)
	case s.days == 7:
		return fixedPeriods(7*day, firstMonday)
	}
	return fixedPeriods(s.days*day+s.millis, 0)
}

func (s span) truncate(origin table.Origin, date table.Expr) table.Expr {
	t := date.Type()
	if t == table.NullType {
		return table.Const(tabular.Date)
	}
	return table.Call(origin, ascending(Stepwise(fmt.Sprint("date_trunc ", s), t, t, s.periods())), date)
}

func (c *Call) truncate(date, interval table.Expr) (table.Expr, error) {
	s, _ := spanOf(interval)
	switch {
	case s == span{} || min(s.months, s.days, s.millis) < 0:
		return nil, c.problemf("Zero or negative time interval is not supported in [%s]", c.Origin.Text)
	case s.months > 0 && s.days > 0:
		return nil, c.problemf("Time interval with multiple periods is not supported in [%s]", c.Origin.Text)
	}
	return s.truncate(c.Origin, date), nil
}

func bucket(c *Call) (table.Expr, error) {
	ofDates, bySpan, count := tabular.IsDate(c.typeOf(0)), tabular.IsSpan(c.typeOf(1)), len(c.Arguments)
	switch {
	case c.typeOf(0) == table.NullType:
		return c.arg(0), nil
	case bySpan && !ofDates:
		return nil, c.mustBe(1, numbers.Label)
	case count == 3 || bySpan && count != 2 || ofDates && !bySpan && count != 4:
		return nil, c.problemf("function expects two arguments if the second is a size, and four if it is a count, in [%s]", c.Origin.Text)
	case bySpan:
		return c.truncate(c.arg(0), c.arg(1))
	case count == 4 && c.typeOf(1) == table.Double:
		return nil, c.mustBe(1, "integral, date_period or time_duration")
	case ofDates:
		return bucketDates(c)
	}
	return bucketNumbers(c)
}

// roundSpans are those that BUCKET chooses from.
var roundSpans = []span{
	{months: 12}, {months: 1}, {days: 7}, {days: 1}, {millis: 12 * hour}, {millis: 3 * hour}, {millis: hour},
	{millis: 30 * minute}, {millis: 10 * minute}, {millis: 5 * minute}, {millis: minute},
	{millis: 30 * second}, {millis: 10 * second}, {millis: 5 * second}, {millis: second},
	{millis: 100}, {millis: 50}, {millis: 10}, {millis: 1},
}

// bucketDates takes the shortest round span that covers the range with no more buckets than are asked for.
func bucketDates(c *Call) (table.Expr, error) {
	var ends [2]int64
	for i := range ends {
		if tabular.IsNumber(c.typeOf(2 + i)) {
			return nil, c.mustBe(2+i, "datetime or string")
		}
		end, err := castLiteral(c.Arguments[2+i], tabular.Date)
		if err != nil {
			return nil, err
		}
		v, _ := table.SingleValue(Convert(c.Origin, end.Expr, tabular.Date))
		ends[i] = v.Number
	}
	chosen := roundSpans[0]
	for _, s := range roundSpans[1:] {
		if s.bucketsOver(ends[0], ends[1]) > c.float(1) {
			break
		}
		chosen = s
	}
	return chosen.truncate(c.Origin, c.arg(0)), nil
}

func (s span) bucketsOver(from, to int64) float64 {
	const averageMonth = 30.436875 * day
	periods := s.periods()
	first, _, _ := periods(from)
	last, _, _ := periods(to)
	return math.Round(float64(last-first)/float64(s.months*averageMonth+s.days*day+s.millis)) + 1
}

func bucketNumbers(c *Call) (table.Expr, error) {
	size := c.float(1)
	if len(c.Arguments) == 4 {
		for i := 2; i < 4; i++ {
			if !tabular.IsNumber(c.typeOf(i)) {
				return nil, c.mustBe(i, numbers.Label)
			}
		}
		precise := (c.float(3) - c.float(2)) / size
		size = math.Pow(10, math.Ceil(log10(precise)))
		if precise < size/2 {
			size /= 2
		}
	}
	return FloorToMultiple(c.Origin, c.arg(0), size), nil
}

// FloorToMultiple rounds any type of number down to a multiple of a size, as a double.
func FloorToMultiple(origin table.Origin, e table.Expr, size float64) table.Expr {
	f := doubleFunction(fmt.Sprint("bucket ", size), func(x float64) float64 { return math.Floor(x/size) * size }, nil)
	f.Ascending = size > 0
	f.Block = func(out []int64, in [][]int64) bool {
		for i, n := range in[0][:len(out)] {
			out[i] = document.EncodeFloat64(math.Floor(document.DecodeFloat64(n)/size) * size)
		}
		return table.AllFinite(out)
	}
	return table.Call(origin, f, table.Convert(origin, e, table.Double))
}
