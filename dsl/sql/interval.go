package sql

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/engine/table"
)

// An interval is a number of months, or else of milliseconds. Its type names its first and last unit.

const (
	secondMillis = 1000
	minuteMillis = 60 * secondMillis
	hourMillis   = 60 * minuteMillis
	dayMillis    = 24 * hourMillis
)

type intervalUnit struct {
	name      string
	size      int64
	separator string // that comes before it in a literal
}

var intervalUnits = []intervalUnit{
	{"year", 12, ""}, {"month", 1, "-"},
	{"day", dayMillis, ""}, {"hour", hourMillis, " "}, {"minute", minuteMillis, ":"}, {"second", secondMillis, ":"},
}

// Positions in intervalUnits.
const (
	monthUnit  = 1
	secondUnit = 5
)

func unitCalled(name string) int {
	name = strings.TrimSuffix(strings.ToLower(name), "s")
	return slices.IndexFunc(intervalUnits, func(u intervalUnit) bool { return u.name == name })
}

func intervalType(first, last int) table.Type {
	name := "interval_" + intervalUnits[first].name
	if last != first {
		name += "_to_" + intervalUnits[last].name
	}
	return table.Type{Name: name, Kind: table.Int64}
}

func isInterval(t table.Type) bool { return strings.HasPrefix(t.Name, "interval_") }

// unitsOf reverses intervalType.
func unitsOf(t table.Type) (first, last int) {
	names := strings.Split(t.Name, "_")
	return unitCalled(names[1]), unitCalled(names[len(names)-1])
}

// countsMonths reports whether a type is an interval of years or months.
func countsMonths(t table.Type) bool {
	return strings.HasPrefix(t.Name, "interval_year") || t.Name == "interval_month"
}

// atInterval tells the keyword INTERVAL from a column of that name.
func (p *parser) atInterval() bool {
	next := p.peek()
	return next.kind == numberToken || next.kind == stringToken || next.is("-") || next.is("+") || next.is("?")
}

func (p *parser) interval() *table.Constant {
	start := p.advance()
	negative := !p.accept("+") && p.accept("-")
	var text string
	switch {
	case p.token.kind == numberToken:
		text = p.advance().text
	case p.is("?") && len(p.params) > 0 && isInteger(p.params[0].Type()) && len(p.params[0].Values) == 1:
		text = strconv.FormatInt(p.param().Values[0].Number, 10)
	default:
		text = p.text()
	}
	first := p.intervalUnit()
	last := first
	if p.accept("TO") {
		last = p.intervalUnit()
		if last <= first || first <= monthUnit && last > monthUnit {
			syntaxError(start.line, start.column, "Invalid interval declaration; [%s] has no such range of units", p.since(start).Text)
		}
	}
	n, err := parseInterval(text, first, last)
	if err != nil {
		syntaxError(start.line, start.column, "%s", err)
	}
	if negative {
		n = -n
	}
	return table.Const(intervalType(first, last), table.IntValue(n))
}

func (p *parser) intervalUnit() int {
	unit := unitCalled(p.token.text)
	if unit < 0 || p.token.kind != wordToken {
		p.unexpected("{'YEAR', 'MONTH', 'DAY', 'HOUR', 'MINUTE', 'SECOND'}")
	}
	p.advance()
	return unit
}

// parseInterval reads a literal such as '3 04:05:06.7'.
func parseInterval(text string, first, last int) (total int64, err error) {
	invalid := fmt.Errorf("invalid [%s] value [%s]", strings.ToUpper(strings.ReplaceAll(intervalType(first, last).Name, "_", " ")), text)
	rest, negative := strings.CutPrefix(strings.TrimPrefix(strings.TrimSpace(text), "+"), "-")
	for i := first; i <= last; i++ {
		unit, separated := intervalUnits[i], true
		if i > first {
			rest, separated = strings.CutPrefix(rest, unit.separator)
		}
		digits := span(rest, isDigit)
		n, err := strconv.ParseInt(rest[:digits], 10, 32)
		if !separated || err != nil || i > first && n*unit.size >= intervalUnits[i-1].size {
			return 0, invalid
		}
		total, rest = total+n*unit.size, rest[digits:]
	}
	if fraction, found := strings.CutPrefix(rest, "."); found && last == secondUnit {
		millis, err := strconv.ParseUint(fraction+"000"[min(len(fraction), 3):], 10, 16)
		if err != nil || millis >= secondMillis {
			return 0, invalid
		}
		total, rest = total+int64(millis), ""
	}
	if rest != "" {
		return 0, invalid
	}
	if negative {
		total = -total
	}
	return total, nil
}

var isoInterval = regexp.MustCompile(`^P(?:(-?\d{1,9})Y)?(?:(-?\d{1,9})M)?(?:(-?\d{1,9})D)?` +
	`(?:T(?:(-?\d{1,9})H)?(?:(-?\d{1,9})M)?(?:(-?\d{1,9}(?:\.\d+)?)S)?)?$`)

// intervalFromText reads a text as an interval of a type, in SQL's notation or in that of ISO 8601.
func intervalFromText(text string, t table.Type) (total int64, err error) {
	parts := isoInterval.FindStringSubmatch(text)
	for i := 1; i < len(parts); i++ {
		if amount, err := strconv.ParseFloat(parts[i], 64); err == nil && amount != 0 {
			if i-1 <= monthUnit != countsMonths(t) {
				return 0, cannotCast(text, t)
			}
			total += int64(math.Round(amount * float64(intervalUnits[i-1].size)))
		}
	}
	if parts != nil {
		return total, nil
	}
	first, last := unitsOf(t)
	return parseInterval(text, first, last)
}

// appendISOInterval prints an interval as Java prints a Period or a Duration.
func appendISOInterval(dst []byte, t table.Type, n int64) []byte {
	part := func(amount int64, letter string) {
		if amount != 0 {
			dst = append(strconv.AppendInt(dst, amount, 10), letter...)
		}
	}
	switch {
	case countsMonths(t) && n == 0:
		return append(dst, "P0D"...)
	case t.Name == "interval_month":
		return fmt.Appendf(dst, "P%dM", n)
	case countsMonths(t):
		dst = append(dst, 'P')
		part(n/12, "Y")
		part(n%12, "M")
		return dst
	}
	dst = append(dst, "PT"...)
	part(n/hourMillis, "H")
	part(n%hourMillis/minuteMillis, "M")
	if millis := n % minuteMillis; millis != 0 || n == 0 {
		dst = append(strconv.AppendFloat(dst, float64(millis)/secondMillis, 'f', -1, 64), 'S')
	}
	return dst
}

// appendInterval prints an interval in SQL's notation.
func appendInterval(dst []byte, t table.Type, n int64) []byte {
	sign := '+'
	if n < 0 {
		sign, n = '-', -n
	}
	if t.Name == "interval_month" {
		return fmt.Appendf(dst, "%c0-%d", sign, n)
	}
	if countsMonths(t) {
		return fmt.Appendf(dst, "%c%d-%d", sign, n/12, n%12)
	}
	dst = fmt.Appendf(dst, "%c%d %02d:%02d:%02d", sign, n/dayMillis, n/hourMillis%24, n/minuteMillis%60, n/secondMillis%60)
	if millis := n % secondMillis; millis != 0 {
		dst = append(dst, strings.TrimRight(fmt.Sprintf(".%03d", millis), "0")...)
	}
	return dst
}
