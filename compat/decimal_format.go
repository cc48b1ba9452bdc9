package compat

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// DecimalFormat prints numbers by a pattern of Java's DecimalFormat, such as "#,##0.00".
type DecimalFormat struct {
	Scale                  float64 // 100 with a per cent sign, 1000 with a per mille sign, and otherwise 1
	MinWhole, MaxWhole     int     // digits before the point; the most matters only with an exponent
	MinFraction, Fractions int     // the least and the most digits after the point
	Group                  int     // digits between commas, or 0
	Point, Comma           rune

	positive, negative affixes
	exponent           int // the least digits of the exponent; 0 if there is none
	alwaysPoint        bool
}

type affixes struct{ prefix, suffix string }

// ParseDecimalFormat compiles a pattern.
func ParseDecimalFormat(pattern string) (*DecimalFormat, error) {
	f := &DecimalFormat{Scale: 1, Point: '.', Comma: ','}
	number, rest, ok := f.cutSubpattern(pattern, &f.positive)
	f.negative = affixes{"-" + f.positive.prefix, f.positive.suffix}
	if ok && rest != "" {
		_, rest, ok = f.cutSubpattern(rest, &f.negative)
	}
	const longest = 1000
	if !ok || rest != "" || len(pattern) > longest || !f.readNumber(number) {
		return nil, IllegalArgument("Malformed pattern \"%s\"", pattern)
	}
	return f, nil
}

// cutSubpattern splits off the text around the digits, up to a semicolon.
func (f *DecimalFormat) cutSubpattern(pattern string, into *affixes) (number, rest string, ok bool) {
	*into = affixes{}
	text := &into.prefix
	quoted := false
	previous := rune(0)
	for i, c := range pattern {
		switch {
		case c == '\'':
			quoted = !quoted
			if previous == c && quoted || previous == c && i > 0 && !strings.HasSuffix(pattern[:i], "''") {
				*text += "'"
			}
		case quoted:
			*text += string(c)
		case c == ';':
			return number, pattern[i+1:], true
		case strings.ContainsRune("#0,.", c) || c == 'E' && number != "" && into.suffix == "":
			number += string(c)
			text = &into.suffix
		default:
			*text += string(c)
			switch c {
			case '%':
				f.Scale = 100
			case '‰':
				f.Scale = 1000
			}
		}
		previous = c
	}
	return number, "", !quoted
}

func (f *DecimalFormat) readNumber(number string) bool {
	number, exponent, scientific := strings.Cut(number, "E")
	whole, fraction, point := strings.Cut(number, ".")
	if comma := strings.LastIndexByte(whole, ','); comma >= 0 {
		f.Group = len(whole) - comma - 1
		if f.Group == 0 {
			return false
		}
	}
	whole = strings.ReplaceAll(whole, ",", "")
	f.MinWhole = strings.Count(whole, "0")
	f.MaxWhole = len(whole)
	f.exponent = len(exponent)
	f.MinFraction = strings.Count(fraction, "0")
	f.Fractions = len(fraction)
	f.alwaysPoint = point && fraction == ""
	switch {
	case f.MinWhole+f.MinFraction > 0 || !point:
	case whole == "":
		f.MinFraction = min(1, f.Fractions) // Java reads ".##" as ".0#"
	default:
		f.MinWhole = 1 // Java reads "#.##" as "0.##"
	}
	return strings.Trim(exponent, "0") == "" && scientific == (exponent != "") &&
		strings.TrimRight(strings.TrimLeft(whole, "#"), "0") == "" && strings.TrimRight(strings.TrimLeft(fraction, "0"), "#") == ""
}

// Append appends a number, rounded half to even.
func (f *DecimalFormat) Append(dst []byte, x float64) []byte {
	if math.IsNaN(x) {
		return append(dst, "NaN"...)
	}
	around := f.around(math.Signbit(x))
	dst = append(dst, around.prefix...)
	x = math.Abs(x * f.Scale)
	switch {
	case math.IsInf(x, 0):
		dst = append(dst, "∞"...)
	case f.exponent > 0:
		dst = f.appendScientific(dst, x)
	default:
		whole, fraction, _ := strings.Cut(strconv.FormatFloat(x, 'f', -1, 64), ".")
		if len(fraction) > f.Fractions {
			whole, fraction, _ = strings.Cut(strconv.FormatFloat(x, 'f', f.Fractions, 64), ".")
		}
		dst = f.appendDigits(dst, whole, fraction)
	}
	return append(dst, around.suffix...)
}

// AppendInt is like Append, but keeps all digits of a large integer.
func (f *DecimalFormat) AppendInt(dst []byte, n int64) []byte {
	if f.Scale != 1 || f.exponent > 0 {
		return f.Append(dst, float64(n))
	}
	return f.AppendDigits(dst, n < 0, strings.TrimPrefix(strconv.FormatInt(n, 10), "-"), "")
}

// AppendDigits appends a number that the caller has scaled and rounded. The format must not be scientific.
func (f *DecimalFormat) AppendDigits(dst []byte, negative bool, whole, fraction string) []byte {
	around := f.around(negative)
	return append(f.appendDigits(append(dst, around.prefix...), whole, fraction), around.suffix...)
}

// IsScientific reports whether the pattern has an exponent.
func (f *DecimalFormat) IsScientific() bool { return f.exponent > 0 }

// SignificantDigits returns how many digits a scientific format shows at most.
func (f *DecimalFormat) SignificantDigits() int { return max(f.MaxWhole+f.Fractions, 1) }

// Affixes returns the text before and after a number.
func (f *DecimalFormat) Affixes(negative bool) (prefix, suffix string) {
	around := f.around(negative)
	return around.prefix, around.suffix
}

func (f *DecimalFormat) around(negative bool) affixes {
	if negative {
		return f.negative
	}
	return f.positive
}

func zeros(n int) string { return strings.Repeat("0", max(n, 0)) }

func (f *DecimalFormat) appendDigits(dst []byte, whole, fraction string) []byte {
	whole = strings.TrimLeft(whole, "0")
	fraction = strings.TrimRight(fraction, "0")
	whole = zeros(f.MinWhole-len(whole)) + whole
	fraction += zeros(f.MinFraction - len(fraction))
	if whole+fraction == "" {
		whole = "0"
	}
	for i := range len(whole) {
		if i > 0 && f.Group > 0 && (len(whole)-i)%f.Group == 0 {
			dst = utf8.AppendRune(dst, f.Comma)
		}
		dst = append(dst, whole[i])
	}
	if fraction != "" || f.alwaysPoint {
		dst = utf8.AppendRune(dst, f.Point)
	}
	return append(dst, fraction...)
}

func (f *DecimalFormat) appendScientific(dst []byte, x float64) []byte {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', f.SignificantDigits()-1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	digits := strings.Replace(mantissa, ".", "", 1)
	whole := f.MinWhole
	if f.MaxWhole > 1 && f.MaxWhole > f.MinWhole {
		// In engineering notation, the exponent is a multiple of maxWhole.
		whole = (exponent%f.MaxWhole+f.MaxWhole)%f.MaxWhole + 1
	}
	if x != 0 {
		exponent -= whole - 1
	}
	dst = append(f.appendDigits(dst, digits[:whole], digits[whole:]), 'E')
	if exponent < 0 {
		dst = append(dst, '-')
		exponent = -exponent
	}
	power = strconv.Itoa(exponent)
	return append(append(dst, zeros(f.exponent-len(power))...), power...)
}
