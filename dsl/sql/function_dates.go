package sql

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

var dateFunctions = []*function{
	define("CURRENT_DATE CURDATE TODAY", "", "The date on which the query began.", current(dateType)),
	define("CURRENT_TIME CURTIME", "integer?", "The time at which it began, with so many digits of a second: 3 by default.",
		current(timeType)),
	define("CURRENT_TIMESTAMP NOW", "integer?", "Both together.", current(datetimeType)),
	define("DATEADD DATE_ADD TIMESTAMPADD TIMESTAMP_ADD", "string integer datetime", "Adds so many of a unit.", dateAdd),
	define("DATEDIFF DATE_DIFF TIMESTAMPDIFF TIMESTAMP_DIFF", "string datetime datetime",
		"How many boundaries of a unit lie between the first date and the second.", dateDiff),
	define("DATE_FORMAT", "temporal string", "Prints by a pattern of MySQL, such as `%Y-%m-%d`.", printing(mysqlLayout.print)),
	define("DATE_PARSE", "string string", "Reads a date by a pattern of Java.", parsing(dateType, javatime.HasDate)),
	define("DATEPART DATE_PART", "string datetime", "The number of a unit in a date.", datePart),
	define("DATETIME_FORMAT", "temporal string", "Prints by a pattern of Java, such as `yyyy-MM-dd`.", printing(printAsJava)),
	define("DATETIME_PARSE", "string string", "Reads a datetime by a pattern of Java.",
		parsing(datetimeType, javatime.HasDate|javatime.HasTime)),
	define("DATETRUNC DATE_TRUNC", "string any", "Rounds a date or an interval down to a unit.", dateTrunc),
	naming("DAY_NAME DAYNAME", "The day of the week, in English.", func(t time.Time) string { return t.Weekday().String() }),
	extracting("DAY_OF_MONTH DAYOFMONTH DAY DOM", "datetime", "From 1 to 31.", time.Time.Day),
	extracting("DAY_OF_WEEK DAYOFWEEK DOW", "datetime", "From 1 for Sunday to 7.", weekday),
	extracting("DAY_OF_YEAR DAYOFYEAR DOY", "datetime", "From 1 to 366.", time.Time.YearDay),
	define("FORMAT", "temporal string", "Prints by a pattern of SQL Server, such as `dd/MM/yyyy`.", printing(sqlServerLayout.print)),
	extracting("HOUR_OF_DAY HOUR", "temporal", "From 0 to 23.", time.Time.Hour),
	extracting("ISO_DAY_OF_WEEK ISODAYOFWEEK ISODOW IDOW", "datetime", "From 1 for Monday to 7.", isoWeekday),
	extracting("ISO_WEEK_OF_YEAR ISOWEEKOFYEAR ISOWEEK IWOY IW", "datetime", "The week by ISO 8601.", isoWeek),
	extracting("MINUTE_OF_DAY", "temporal", "From 0 to 1439.", func(t time.Time) int { return t.Hour()*60 + t.Minute() }),
	extracting("MINUTE_OF_HOUR MINUTE", "temporal", "From 0 to 59.", time.Time.Minute),
	naming("MONTH_NAME MONTHNAME", "The month, in English.", func(t time.Time) string { return t.Month().String() }),
	extracting("MONTH_OF_YEAR MONTH", "datetime", "From 1 to 12.", month),
	extracting("QUARTER", "datetime", "From 1 to 4.", quarter),
	extracting("SECOND_OF_MINUTE SECOND", "temporal", "From 0 to 59.", time.Time.Second),
	define("TIME_PARSE", "string string", "Reads a time by a pattern of Java.", parsing(timeType, javatime.HasTime)),
	define("TO_CHAR", "temporal string", "Prints by a pattern of PostgreSQL, such as `YYYY-MM-DD`.", printing(postgresLayout.print)),
	extracting("WEEK_OF_YEAR WEEK", "datetime", "The week, where one starts on Sunday, and the first on 1 January.", week),
	extracting("YEAR", "datetime", "The year.", time.Time.Year),
}

func month(t time.Time) int      { return int(t.Month()) }
func quarter(t time.Time) int    { return (month(t) + 2) / 3 }
func weekday(t time.Time) int    { return int(t.Weekday()) + 1 }
func isoWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }
func week(t time.Time) int       { return (t.YearDay() + 13 - weekday(t)) / 7 }

func isoWeek(t time.Time) int {
	_, week := t.ISOWeek()
	return week
}

func offsetSeconds(t time.Time) int {
	_, seconds := t.Zone()
	return seconds
}

func floorDiv(a, b int64) int64 { return (a - (a%b+b)%b) / b }

// localDay counts the days since 1970 on the calendar of a time's zone.
func localDay(t time.Time) int64 {
	return floorDiv(t.Unix()+int64(offsetSeconds(t)), dayMillis/secondMillis)
}

func current(t table.Type) func(c *call) table.Expr {
	return func(c *call) table.Expr {
		digits, t := int64(3), t
		if len(c.args) > 0 {
			digits = c.constant(0).Number
		}
		if digits < 0 || digits > 9 {
			problem(c.at, "precision needs to be between [0-9], received [%d]", digits)
		}
		if digits > 3 && t == datetimeType {
			t = nanosType
		}
		n, err := c.encode(t, c.now.Truncate(time.Duration(math.Pow10(9-int(digits)))))
		check(err)
		return table.Const(t, table.IntValue(n))
	}
}

func extracting(names, parameter, doc string, part func(time.Time) int) *function {
	return define(names, parameter, doc, func(c *call) table.Expr {
		t := c.args[0].Type()
		f := unary(c.name, table.Integer, func(n int64) (int64, error) { return int64(part(c.timeOf(t, n))), nil })
		f.Ascending = c.name == "YEAR"
		return table.Call(c.at, f, c.args[0].Expr)
	})
}

func naming(names, doc string, name func(time.Time) string) *function {
	return define(names, "datetime", doc, func(c *call) table.Expr {
		return c.rows(table.Keyword, func(r *table.Row) error { return r.AddText(name(c.time(r, 0))) })
	})
}

// time returns a row's value of a temporal argument.
func (c *call) time(r *table.Row, arg int) time.Time { return c.timeOf(c.args[arg].Type(), r.Int(arg)) }

// dateUnit is a unit that functions take by name. It is so many months, days or nanoseconds.
type dateUnit struct {
	names          string
	months, days   int
	nanos          int64
	part           func(time.Time) int // nil if DATE_PART does not take it
	calendar       javatime.Unit       // 0 if there is none
	cannotTruncate bool
}

var dateUnits = []dateUnit{
	{names: "millennium millennia", months: 12_000},
	{names: "century centuries", months: 1200},
	{names: "decade decades", months: 120},
	{names: "year years yy yyyy", months: 12, part: time.Time.Year, calendar: javatime.Year},
	{names: "quarter quarters qq q", months: 3, part: quarter, calendar: javatime.Quarter},
	{names: "month months mm m", months: 1, part: month, calendar: javatime.Month},
	{names: "week weeks wk ww", days: 7, part: week, calendar: javatime.Week},
	{names: "day days dd d", days: 1, part: time.Time.Day, calendar: javatime.Day},
	{names: "dayofyear dy y", days: 1, part: time.Time.YearDay, cannotTruncate: true},
	{names: "weekday weekdays dw", days: 1, part: weekday, cannotTruncate: true},
	{names: "hour hours hh", nanos: int64(time.Hour), part: time.Time.Hour, calendar: javatime.Hour},
	{names: "minute minutes mi n", nanos: int64(time.Minute), part: time.Time.Minute, calendar: javatime.Minute},
	{names: "second seconds ss s", nanos: 1e9, part: time.Time.Second, calendar: javatime.Second},
	{names: "millisecond milliseconds ms", nanos: 1e6, part: func(t time.Time) int { return t.Nanosecond() / 1e6 }},
	{names: "microsecond microseconds mcs", nanos: 1e3, part: func(t time.Time) int { return t.Nanosecond() / 1e3 }},
	{names: "nanosecond nanoseconds ns", nanos: 1, part: time.Time.Nanosecond},
	{names: "tzoffset tz", part: func(t time.Time) int { return offsetSeconds(t) / 60 }, cannotTruncate: true},
}

func (u *dateUnit) measures() bool {
	return u.part != nil && (u.months > 0 || u.days > 0 || u.nanos > 0)
}

// units returns what finds the unit that the first argument names, among those that pass a test. It also returns that
// unit if it is the same for all rows, and else nil.
func (c *call) units(takes func(*dateUnit) bool) (find func(name string) (*dateUnit, error), constant *dateUnit) {
	byName, listed := map[string]*dateUnit{}, []string(nil)
	for i := range dateUnits {
		if u := &dateUnits[i]; takes(u) {
			listed = append(listed, strings.ToUpper(strings.Fields(u.names)[0]))
			for name := range strings.FieldsSeq(u.names) {
				byName[name] = u
			}
		}
	}
	find = func(name string) (*dateUnit, error) {
		if u := byName[strings.ToLower(name)]; u != nil {
			return u, nil
		}
		return nil, fmt.Errorf("a value of [%s] or their aliases is required; received [%s]", strings.Join(listed, ", "), name)
	}
	if name, single := table.SingleValue(c.args[0].Expr); single {
		u, err := find(name.Term)
		if err != nil {
			problem(c.at, "%s", err)
		}
		return func(string) (*dateUnit, error) { return u, nil }, u
	}
	return find, nil
}

// withUnit applies a function to the unit and the other arguments of each row.
func (c *call) withUnit(t table.Type, takes func(*dateUnit) bool, f func(u *dateUnit, r *table.Row) (int64, error)) table.Expr {
	find, _ := c.units(takes)
	return c.rows(t, func(r *table.Row) error {
		u, err := find(r.Text(0))
		if err != nil {
			return err
		}
		n, err := f(u, r)
		if err != nil {
			return err
		}
		return r.AddInt(n)
	})
}

func datePart(c *call) table.Expr {
	return c.withUnit(table.Integer, func(u *dateUnit) bool { return u.part != nil }, func(u *dateUnit, r *table.Row) (int64, error) {
		return int64(u.part(c.time(r, 1))), nil
	})
}

func dateAdd(c *call) table.Expr {
	to := datetimeType
	if _, u := c.units((*dateUnit).measures); c.args[2].Type() == nanosType || u != nil && u.nanos > 0 && u.nanos < 1e6 {
		to = nanosType
	}
	return c.withUnit(to, (*dateUnit).measures, func(u *dateUnit, r *table.Row) (int64, error) {
		n, t := r.Int(1), c.time(r, 2)
		switch {
		case n != int64(int32(n)):
			return 0, table.OutOfRange(table.IntValue(n), table.Int64, table.Integer)
		case u.months > 0:
			return c.encode(to, functions.AddMonths(t, int(n)*u.months))
		case u.days > 0:
			return c.encode(to, t.AddDate(0, 0, int(n)*u.days))
		}
		return c.encode(to, time.Unix(t.Unix()+n*(u.nanos/1e9), int64(t.Nanosecond())+n*(u.nanos%1e9)).In(c.zone))
	})
}

func dateDiff(c *call) table.Expr {
	return c.withUnit(table.Integer, (*dateUnit).measures, func(u *dateUnit, r *table.Row) (int64, error) {
		start, end := c.time(r, 1), c.time(r, 2)
		difference, fits := u.ordinal(end)-u.ordinal(start), true
		if u.calendar == javatime.Hour { // Elasticsearch counts whole hours of minutes.
			difference = (floorDiv(end.Unix(), 60) - floorDiv(start.Unix(), 60)) / 60
		} else if u.nanos > 0 && u.nanos < 1e9 {
			difference, fits = table.MultiplyExactly(end.Unix()-start.Unix(), 1e9/u.nanos)
			difference += int64(u.part(end) - u.part(start))
		}
		return fitted(table.Integer, difference, fits)
	})
}

// ordinal counts the whole units before a time, from some fixed start. A week starts on Sunday. Parts of a second count none.
func (u *dateUnit) ordinal(t time.Time) int64 {
	const sunday = 3 // the first after 1970 began
	switch {
	case u.months > 0:
		return floorDiv(int64(t.Year()*12+month(t)-1), int64(u.months))
	case u.days > 0:
		return floorDiv(localDay(t)-sunday, int64(u.days))
	case u.nanos < 1e9:
		return 0
	}
	return floorDiv(t.Unix(), u.nanos/1e9)
}

func dateTrunc(c *call) table.Expr {
	takes, t := func(u *dateUnit) bool { return !u.cannotTruncate }, c.args[1].Type()
	switch {
	case isInterval(t):
		return c.withUnit(t, takes, func(u *dateUnit, r *table.Row) (int64, error) { return u.truncateInterval(t, r.Int(1)) })
	case !isInstant(t) && !isNull(t):
		c.wrongType(1, "date, datetime or an interval data type")
	case t != nanosType:
		t = datetimeType
	}
	if _, u := c.units(takes); u != nil && u.calendar != 0 {
		return rounded(c.at, "truncate "+u.names, c.args[1].Expr, t, javatime.Rounding{Unit: u.calendar, Zone: c.zone})
	}
	return c.withUnit(t, takes, func(u *dateUnit, r *table.Row) (int64, error) {
		moment := c.time(r, 1)
		switch {
		case u.calendar != 0:
			moment = time.UnixMilli((&javatime.Rounding{Unit: u.calendar, Zone: c.zone}).Round(moment.UnixMilli()))
		case u.months > 0:
			moment = c.midnight(int(u.ordinal(moment))*u.months/12, time.January, 1)
		default:
			moment = moment.Truncate(time.Duration(u.nanos))
		}
		return c.encode(t, moment)
	})
}

func (u *dateUnit) truncateInterval(t table.Type, n int64) (int64, error) {
	size := max(int64(u.days)*dayMillis, u.nanos/1e6, 1)
	switch {
	case u.calendar == javatime.Week:
		return 0, fmt.Errorf("truncating intervals is not supported for [WEEK] units")
	case countsMonths(t):
		size = int64(max(u.months, 1))
	case u.months > 0:
		return 0, nil
	}
	return n - n%size, nil
}

// rounded gives the start of each date's bucket.
func rounded(at table.Origin, name string, e table.Expr, t table.Type, rounding javatime.Rounding) table.Expr {
	held := tabular.Date
	if t == nanosType {
		held = tabular.DateNanos
	}
	f := functions.Stepwise(name, held, held, rounding.Span)
	f.Type, f.Takes = t, table.EachValue
	f.Ascending = rounding.Zone == time.UTC || javatime.IsOffset(rounding.Zone) // Elsewhere, clocks may be put back.
	return table.Call(at, f, e)
}
