package painless

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// amount is a TemporalAmount: a Duration or a Period.
type amount interface {
	Object
	// move adds the amount to a date, or subtracts it if the sign is -1.
	move(v Value, sign int64) Value
}

func (d duration) move(v Value, sign int64) Value {
	return unitNamed("Nanos").add(unitNamed("Seconds").add(v, sign*d.seconds), sign*d.nanos)
}

// period is a Period.
type period struct{ years, months, days int }

func (period) Class() *Class { return classes["Period"] }

func (p period) totalMonths() int64 { return 12*int64(p.years) + int64(p.months) }

func (p period) move(v Value, sign int64) Value {
	if p.months == 0 && p.years != 0 {
		v = unitNamed("Years").add(v, sign*int64(p.years))
	} else if p.totalMonths() != 0 {
		v = unitNamed("Months").add(v, sign*p.totalMonths())
	}
	if p.days != 0 {
		v = unitNamed("Days").add(v, sign*int64(p.days))
	}
	return v
}

func (p period) String() string {
	text := "P"
	for i, n := range []int{p.years, p.months, p.days} {
		if n != 0 {
			text += fmt.Sprint(n) + "YMD"[i:i+1]
		}
	}
	if text == "P" {
		return "P0D"
	}
	return text
}

func (p period) plus(other period) period {
	return period{p.years + other.years, p.months + other.months, p.days + other.days}.checked()
}

func (p period) times(n int) period { return period{p.years * n, p.months * n, p.days * n}.checked() }

func (p period) checked() period {
	if n := max(p.years, p.months, p.days, -p.years, -p.months, -p.days); n != int(int32(n)) {
		Throw("ArithmeticException", "integer overflow")
	}
	return p
}

func periodBetween(from, to Value) period {
	from, to = asKind(kindLocalDate, from.Time()), asKind(kindLocalDate, to.Time())
	months := unitNamed("Months").between(from, to)
	days := unitNamed("Days").between(unitNamed("Months").add(from, months), to)
	if a, b := from.Time(), to.Time(); b.Before(a) { // going back, Java counts the days in the earlier month
		days = int64(b.Day() - a.Day())
		if days > 0 {
			days -= int64(daysIn(b.Year(), b.Month()))
		}
	}
	return period{int(months / 12), int(months % 12), int(days)}
}

var (
	periodPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(`(?i)^([-+]?)P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?$`, "#", `([-+]?\d{1,9})`))
	})
	durationPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(`(?i)^([-+]?)P(?:#D)?(?:T(?:#H)?(?:#M)?(?:#(?:[.,](\d{0,9}))?S)?)?$`,
			"#", `([-+]?\d{1,15})`))
	})
)

// amountParts returns the groups of an amount in ISO 8601, after its sign, and their signed values.
func amountParts(pattern *regexp.Regexp, class, text string) (groups []string, numbers []int64) {
	groups = pattern.FindStringSubmatch(text)
	if groups == nil || strings.Join(groups[2:], "") == "" || strings.HasSuffix(strings.ToUpper(text), "T") {
		Throw("DateTimeParseException", "Text cannot be parsed to a %s", class)
	}
	for _, group := range groups[2:] {
		n, _ := strconv.ParseInt(group, 10, 64) // 0 for a part that is left out
		if groups[1] == "-" {
			n = -n
		}
		numbers = append(numbers, n)
	}
	return groups[2:], numbers
}

func parsePeriod(text string) period {
	_, n := amountParts(periodPattern(), "Period", text)
	return period{int(n[0]), int(n[1]), int(7*n[2] + n[3])}.checked()
}

func parseDuration(text string) (d duration) {
	groups, n := amountParts(durationPattern(), "Duration", text)
	for i, unit := range []string{"Days", "Hours", "Minutes", "Seconds"} {
		d = d.plus(unitNamed(unit).times(n[i]))
	}
	nanos := n[4]
	for range 9 - len(groups[4]) {
		nanos *= 10
	}
	if strings.HasPrefix(groups[3], "-") {
		nanos = -nanos
	}
	return d.plus(newDuration(0, nanos))
}

func periodMethods() Methods {
	methods := Methods{
		"static T ZERO":                       constant(Ref(period{})),
		"static T of(int,int,int)":            Func3(func(years, months, days int) period { return period{years, months, days} }),
		"static T ofWeeks(int)":               Func1(period{days: 7}.times),
		"static T between(Temporal,Temporal)": Func2(periodBetween),
		"static T parse(String)":              Func1(parsePeriod),
		"boolean isZero()":                    Func1(func(p period) bool { return p == period{} }),
		"boolean isNegative()":                Func1(func(p period) bool { return min(p.years, p.months, p.days) < 0 }),
		"long toTotalMonths()":                Func1(period.totalMonths),
		"T plus(T)":                           Func2(period.plus),
		"T minus(T)":                          Func2(func(a, b period) period { return a.plus(b.times(-1)) }),
		"T multipliedBy(int)":                 Func2(period.times),
		"T negated()":                         Func1(func(p period) period { return p.times(-1) }),
		"T normalized()": Func1(func(p period) period {
			return period{int(p.totalMonths() / 12), int(p.totalMonths() % 12), p.days}
		}),
	}
	for name, one := range map[string]period{"Years": {years: 1}, "Months": {months: 1}, "Days": {days: 1}} {
		get := func(p period) int { return p.years*one.years + p.months*one.months + p.days*one.days }
		methods["static T of"+name+"(int)"] = Func1(one.times)
		methods["int get"+name+"()"] = Func1(get)
		methods["T plus"+name+"(long)"] = Func2(func(p period, n int64) period { return p.plus(one.times(int(n))) })
		methods["T minus"+name+"(long)"] = Func2(func(p period, n int64) period { return p.plus(one.times(int(-n))) })
		methods["T with"+name+"(int)"] = Func2(func(p period, n int) period { return p.plus(one.times(n - get(p))) })
	}
	return forType("Period", methods)
}

func amountMethods() Methods {
	return Methods{
		"Temporal addTo(Temporal)":        Func2(func(a amount, v Value) Value { return a.move(v, 1) }),
		"Temporal subtractFrom(Temporal)": Func2(func(a amount, v Value) Value { return a.move(v, -1) }),
	}
}

func moreDurationMethods() Methods {
	methods := Methods{
		"static T parse(String)":        Func1(parseDuration),
		"static T ofSeconds(long,long)": Func2(newDuration),
		"T plus(long,ChronoUnit)":       Func3(func(d duration, n int64, u *timeUnit) duration { return d.plus(u.times(n)) }),
		"T minus(long,ChronoUnit)":      Func3(func(d duration, n int64, u *timeUnit) duration { return d.plus(u.times(-n)) }),
		"T withSeconds(long)":           Func2(func(d duration, n int64) duration { return duration{n, d.nanos} }),
		"T withNanos(int)":              Func2(func(d duration, n int64) duration { return newDuration(d.seconds, n) }),
		"long toDaysPart()":             Func1(func(d duration) int64 { return d.seconds / daySeconds }),
		"int toMillisPart()":            Func1(func(d duration) int { return int(d.nanos / 1e6) }),
		"int toNanosPart()":             Func1(func(d duration) int { return int(d.nanos) }),
		"T dividedBy(long)": Func2(func(d duration, n int64) duration {
			second := big.NewInt(int64(time.Second))
			total := new(big.Int).Mul(big.NewInt(d.seconds), second)
			total.Add(total, big.NewInt(d.nanos)).Quo(total, bigDivisor(big.NewInt(n)))
			seconds, nanos := total.QuoRem(total, second, new(big.Int))
			return newDuration(seconds.Int64(), nanos.Int64())
		}),
	}
	for name, part := range map[string]struct{ seconds, count int64 }{"Hours": {3600, 24}, "Minutes": {60, 60}, "Seconds": {1, 60}} {
		methods["int to"+name+"Part()"] = Func1(func(d duration) int { return int(d.seconds / part.seconds % part.count) })
	}
	return forType("Duration", methods)
}
