package functions

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

var dateFunctions = []*Definition{
	{Name: "bucket", Aliases: []string{"bin"}, Role: GroupKey, build: bucket,
		Parameters: takes(either("datetime or numeric", dates, numbers).casting(tabular.Date).named("value"),
			either("numeric, date_period or time_duration", numbers, spans).casting(tabular.Period).named("size").constant(),
			datable.named("from").constant().optional(), datable.named("to").constant().optional()),
		Doc:     "Groups dates or numbers by a size, or, given a range, by a round size that makes about that many buckets.",
		Example: `BUCKET("2024-05-17"::date, 20, "2024-01-01", "2025-01-01")`, Result: `"2024-05-01T00:00:00.000Z"`},
	{Name: "date_diff", Parameters: takes(stringTypes.named("unit"), dates.named("start"), dates.named("end")), build: dateDiff,
		Doc:     "Counts the whole units, from `nanosecond` to `year`, that pass between two dates.",
		Example: `DATE_DIFF("month", "2024-01-31", "2024-03-30")`, Result: `1`},
	{Name: "date_extract", Parameters: takes(stringTypes.named("part"), dates.named("date")), build: dateExtract,
		Doc:     "Gives a part of a date, named as in Java's ChronoField: `year`, `month_of_year`, `hour_of_day` and so on.",
		Example: `DATE_EXTRACT("day_of_week", "2024-05-19")`, Result: `7`},
	{Name: "date_format", Parameters: takes(stringTypes.named("format").optional(), dates.named("date")), build: dateFormat,
		Doc:     "Writes a date in a format, which is ISO 8601 by default.",
		Example: `DATE_FORMAT("d MMM yyyy", "2024-05-19")`, Result: `"19 May 2024"`},
	{Name: "date_parse", Parameters: takes(stringTypes.named("format").optional(), aString), build: dateParse,
		Doc:     "Reads a date in a format, which is ISO 8601 by default.",
		Example: `DATE_PARSE("dd/MM/yyyy", "19/05/2024")`, Result: `"2024-05-19T00:00:00.000Z"`},
	{Name: "date_trunc", Parameters: takes(spans.named("interval").constant(), dates.named("date")),
		build:   func(c *Call) (table.Expr, error) { return c.truncate(c.arg(1), c.arg(0)) },
		Doc:     "Rounds a date down to an interval; a week starts on Monday.",
		Example: `DATE_TRUNC(1 week, "2024-05-19T10:00")`, Result: `"2024-05-13T00:00:00.000Z"`},
	{Name: "now", Doc: "Is the time at which the query started.", Example: `NOW() > "2024-01-01"`, Result: `true`,
		build: func(c *Call) (table.Expr, error) {
			return table.Const(tabular.Date, table.IntValue(c.Now.UnixMilli())), nil
		}},
}

// named returns what finds a name in a table, in any case.
func named[T any](what string, known map[string]T) func(name string) (T, error) {
	return func(name string) (T, error) {
		found, ok := known[strings.ToLower(name)]
		if !ok {
			return found, fmt.Errorf("[%s] is not a %s, which are %v", name, what, slices.Sorted(maps.Keys(known)))
		}
		return found, nil
	}
}

// elapsed counts the whole units between two times in UTC.
type elapsed func(start, end time.Time) int64

var elapsedUnits = byEachName(map[string]elapsed{
	"year years yyyy yy": inMonths(12), "quarter quarters qq q": inMonths(3), "month months mm m": inMonths(1),
	"week weeks wk ww": inSeconds(7 * day / second), "day days dd d dayofyear dy y weekday weekdays dw": inSeconds(day / second),
	"hour hours hh": inSeconds(hour / second), "minute minutes mi n": inSeconds(minute / second), "second seconds ss s": inSeconds(1),
	"millisecond milliseconds ms": inFractions(time.Millisecond), "microsecond microseconds mcs": inFractions(time.Microsecond),
	"nanosecond nanoseconds ns": inFractions(time.Nanosecond),
})

func inMonths(unit int64) elapsed {
	intoMonth := func(t time.Time) time.Duration { return t.Sub(time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC)) }
	return func(start, end time.Time) int64 {
		months := (end.Year()-start.Year())*12 + int(end.Month()-start.Month())
		return wholeUnits(int64(months), int64(intoMonth(end)-intoMonth(start))) / unit
	}
}

func inSeconds(unit int64) elapsed {
	return func(start, end time.Time) int64 {
		return wholeUnits(end.Unix()-start.Unix(), int64(end.Nanosecond()-start.Nanosecond())) / unit
	}
}

// inFractions need not be right beyond what a Duration holds, as no integer holds that either.
func inFractions(unit time.Duration) elapsed {
	return func(start, end time.Time) int64 { return int64(end.Sub(start) / unit) }
}

// wholeUnits leaves out a last unit that is not complete, which the rest shows by having the other sign.
func wholeUnits(units, rest int64) int64 {
	switch {
	case units > 0 && rest < 0:
		return units - 1
	case units < 0 && rest > 0:
		return units + 1
	}
	return units
}

func dateDiff(c *Call) (table.Expr, error) {
	startType, endType := c.typeOf(1), c.typeOf(2)
	return withPrepared(c, "date_diff", table.Integer, 0, named("unit", elapsedUnits), func(r *table.Row, count elapsed) error {
		n := count(instant(startType, r.Int(1)), instant(endType, r.Int(2)))
		if int64(int32(n)) != n {
			return table.OutOfRange(table.IntValue(n), table.Int64, table.Integer)
		}
		return r.AddInt(n)
	})
}

// datePart is a part of a time in UTC.
type datePart struct {
	of func(t time.Time) int
	// steady is a number of milliseconds. The part is the same from each multiple of it to the next. It may be 0.
	steady int64
}

func secondOfDay(t time.Time) int { return int(floorMod(t.Unix(), day/second)) }
func nanoOfDay(t time.Time) int   { return secondOfDay(t)*1e9 + t.Nanosecond() }

var dateParts = map[string]datePart{
	"aligned_day_of_week_in_month": {func(t time.Time) int { return (t.Day()-1)%7 + 1 }, day},
	"aligned_day_of_week_in_year":  {func(t time.Time) int { return (t.YearDay()-1)%7 + 1 }, day},
	"aligned_week_of_month":        {func(t time.Time) int { return (t.Day()-1)/7 + 1 }, day},
	"aligned_week_of_year":         {func(t time.Time) int { return (t.YearDay()-1)/7 + 1 }, day},
	"ampm_of_day":                  {func(t time.Time) int { return t.Hour() / 12 }, hour},
	"clock_hour_of_ampm":           {func(t time.Time) int { return (t.Hour()+11)%12 + 1 }, hour},
	"clock_hour_of_day":            {func(t time.Time) int { return (t.Hour()+23)%24 + 1 }, hour},
	"day_of_month":                 {time.Time.Day, day},
	"day_of_week":                  {func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }, day},
	"day_of_year":                  {time.Time.YearDay, day},
	"epoch_day":                    {func(t time.Time) int { return (int(t.Unix()) - secondOfDay(t)) / (day / second) }, day},
	"era":                          {func(t time.Time) int { return min(max(t.Year(), 0), 1) }, day},
	"hour_of_ampm":                 {func(t time.Time) int { return t.Hour() % 12 }, hour},
	"hour_of_day":                  {time.Time.Hour, hour},
	"instant_seconds":              {func(t time.Time) int { return int(t.Unix()) }, second},
	"micro_of_day":                 {func(t time.Time) int { return nanoOfDay(t) / 1e3 }, 0},
	"micro_of_second":              {func(t time.Time) int { return t.Nanosecond() / 1e3 }, 0},
	"milli_of_day":                 {func(t time.Time) int { return nanoOfDay(t) / 1e6 }, 0},
	"milli_of_second":              {func(t time.Time) int { return t.Nanosecond() / 1e6 }, 0},
	"minute_of_day":                {func(t time.Time) int { return secondOfDay(t) / 60 }, minute},
	"minute_of_hour":               {time.Time.Minute, minute},
	"month_of_year":                {func(t time.Time) int { return int(t.Month()) }, day},
	"nano_of_day":                  {nanoOfDay, 0},
	"nano_of_second":               {time.Time.Nanosecond, 0},
	"offset_seconds":               {func(time.Time) int { return 0 }, day},
	"proleptic_month":              {func(t time.Time) int { return t.Year()*12 + int(t.Month()) - 1 }, day},
	"second_of_day":                {secondOfDay, second},
	"second_of_minute":             {time.Time.Second, second},
	"year":                         {time.Time.Year, day},
	"year_of_era":                  {func(t time.Time) int { return max(t.Year(), 1-t.Year()) }, day},
}

func dateExtract(c *Call) (table.Expr, error) {
	t, name := c.typeOf(1), strings.ToLower(c.value(0).Term)
	if part := dateParts[name]; part.steady > 0 {
		periods := fixedPeriods(part.steady, 0)
		return table.Call(c.Origin, Stepwise("date_extract "+name, t, table.Long, func(millis int64) (value, first, last int64) {
			_, first, last = periods(millis)
			return int64(part.of(instant(tabular.Date, millis))), first, last
		}), c.arg(1)), nil
	}
	return withPrepared(c, "date_extract", table.Long, 0, named("part of a date", dateParts), func(r *table.Row, part datePart) error {
		return r.AddInt(int64(part.of(instant(t, r.Int(1)))))
	})
}

func (c *Call) compileFormat(format string) (*javatime.Format, error) {
	return javatime.CompileWithZoneNames(format, c.Locale)
}

func dateFormat(c *Call) (table.Expr, error) {
	if len(c.Arguments) == 1 {
		iso := table.Const(table.Keyword, table.TermValue(isoMillis.String()))
		c.Arguments = []Argument{{Expr: iso}, c.Arguments[0]}
	}
	t := c.typeOf(1)
	return withPrepared(c, "date_format", table.Keyword, 0, c.compileFormat, func(r *table.Row, format *javatime.Format) error {
		return r.AddBuffer(format.AppendTime(r.Buffer, instant(t, r.Int(1))))
	})
}

func dateParse(c *Call) (table.Expr, error) {
	if len(c.Arguments) == 1 {
		return table.Call(c.Origin, parsing(tabular.Date), c.arg(0)), nil
	}
	return withPrepared(c, "date_parse", tabular.Date, 0, c.compileFormat, func(r *table.Row, format *javatime.Format) error {
		millis, err := format.Parse(r.Text(1))
		if err != nil {
			return reasonOf(err)
		}
		return r.AddInt(millis)
	})
}
