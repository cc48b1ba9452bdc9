package painless

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// The arithmetic of BigDecimal, with Java's rules for the scale of each result.

// decimal is a BigDecimal: unscaled / 10^scale.
type decimal struct {
	unscaled bigInteger
	scale    int64
}

// roundingMode is a RoundingMode, by its ordinal.
type roundingMode int

const (
	roundUp roundingMode = iota
	roundDown
	roundCeiling
	roundFloor
	roundHalfUp
	roundHalfDown
	roundHalfEven
	roundUnnecessary
)

// mathContext is a MathContext. A precision of 0 means an exact result.
type mathContext struct {
	precision int64
	mode      roundingMode
}

func (decimal) Class() *Class { return classes["BigDecimal"] }

func (m *Machine) decimal(unscaled *big.Int, scale int64) decimal {
	return decimal{unscaled: m.bigInteger(unscaled)}.withScale(scale)
}

// withScale moves the point, and keeps the digits.
func (d decimal) withScale(scale int64) decimal {
	if scale != int64(int32(scale)) {
		Throw("ArithmeticException", "The scale is out of range")
	}
	return decimal{d.unscaled, scale}
}

func parseDecimal(m *Machine, text string) decimal {
	mantissa, power, hasPower := strings.Cut(strings.ToUpper(text), "E")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	exponent, err := strconv.ParseInt(power, 10, 32)
	if hasPower && err != nil || strings.ContainsAny(fraction, "+-") {
		throwNumberFormat(text)
	}
	return decimal{unscaled: parseBigInteger(m, whole+fraction, 10)}.withScale(int64(len(fraction)) - exponent)
}

// exactDecimal returns all the digits of a finite double.
func exactDecimal(m *Machine, x float64) decimal {
	exact := new(big.Rat).SetFloat64(x)
	return parseDecimal(m, exact.FloatString(exact.Denom().BitLen()-1))
}

func (d decimal) digits() string   { return strings.TrimPrefix(string(d.unscaled), "-") }
func (d decimal) precision() int64 { return int64(len(d.digits())) }
func (d decimal) sign() string     { return string(d.unscaled[:len(d.unscaled)-len(d.digits())]) }

// magnitude is the power of ten of the first digit.
func (d decimal) magnitude() int64 { return d.precision() - d.scale - 1 }

func (d decimal) String() string {
	if d.scale >= 0 && d.magnitude() >= -6 {
		return d.plain()
	}
	mantissa := decimal{d.unscaled, d.precision() - 1}
	return fmt.Sprintf("%sE%+d", mantissa.plain(), d.magnitude())
}

// engineering is String with an exponent that is a multiple of three.
func (d decimal) engineering() string {
	if d.scale >= 0 && d.magnitude() >= -6 {
		return d.plain()
	}
	exponent := d.magnitude() - (d.magnitude()%3+3)%3
	if d.digits() == "0" && exponent != d.magnitude() { // zeros after the point keep the scale
		exponent += 3
	}
	mantissa := decimal{d.unscaled, d.scale + exponent}.plain()
	if exponent == 0 {
		return mantissa
	}
	return fmt.Sprintf("%sE%+d", mantissa, exponent)
}

// plain prints without an exponent, so its length follows from the scale.
func (d decimal) plain() string {
	digits := d.digits()
	switch {
	case d.scale <= 0 && digits == "0":
		return digits
	case d.scale <= 0:
		return string(d.unscaled) + strings.Repeat("0", int(-d.scale))
	}
	digits = strings.Repeat("0", int(max(-d.magnitude(), 0))) + digits
	point := len(digits) - int(d.scale)
	return d.sign() + digits[:point] + "." + digits[point:]
}

func (d decimal) AppendJSON(dst []byte) []byte { return append(dst, d.String()...) }

func (d decimal) approximate(m *Machine, k kind) Value {
	if k < kindFloat {
		return d.rescaled(m, 0, roundDown).unscaled.approximate(m, k)
	}
	m.Spend(len(d.unscaled) / 8)
	f, _ := strconv.ParseFloat(fmt.Sprintf("%se%d", d.unscaled, -d.scale), 64)
	return Double(f)
}

func (d decimal) compareTo(m *Machine, other Object) int {
	e, sign := other.(decimal), d.unscaled.signum()
	if order := cmp.Or(cmp.Compare(sign, e.unscaled.signum()), sign*cmp.Compare(d.magnitude(), e.magnitude())); order != 0 || sign == 0 {
		return order
	}
	scale := max(d.scale, e.scale)
	return d.at(m, scale).Cmp(e.at(m, scale))
}

// at returns the unscaled value for a scale that is not below the number's own.
func (d decimal) at(m *Machine, scale int64) *big.Int {
	m.spendOnDigits(scale - d.scale)
	n := d.unscaled.value(m)
	return n.Mul(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(scale-d.scale), nil))
}

// divide returns the quotient of whole numbers.
func (mode roundingMode) divide(a, b *big.Int) *big.Int {
	quotient, rest := new(big.Int).QuoRem(a, bigDivisor(b), new(big.Int))
	if rest.Sign() == 0 {
		return quotient
	}
	if mode == roundUnnecessary {
		Throw("ArithmeticException", "Rounding necessary")
	}
	sign, half := a.Sign()*b.Sign(), rest.Lsh(rest, 1).CmpAbs(b)
	away := [...]bool{
		roundUp: true, roundCeiling: sign > 0, roundFloor: sign < 0, roundHalfUp: half >= 0, roundHalfDown: half > 0,
		roundHalfEven: half > 0 || half == 0 && quotient.Bit(0) == 1,
	}
	if away[mode] {
		quotient.Add(quotient, big.NewInt(int64(sign)))
	}
	return quotient
}

// dividedAt returns d / e with a given scale.
func (d decimal) dividedAt(m *Machine, e decimal, scale int64, mode roundingMode) decimal {
	shift := scale + e.scale - d.scale
	return m.decimal(mode.divide(d.at(m, d.scale+max(shift, 0)), e.at(m, e.scale+max(-shift, 0))), scale)
}

func (d decimal) rescaled(m *Machine, scale int64, mode roundingMode) decimal {
	if scale >= d.scale && d.widthAt(scale) <= longDigits {
		return m.smallDecimal(d.longAt(scale), scale)
	}
	return d.dividedAt(m, decimal{unscaled: "1"}, scale, mode)
}

func (d decimal) rounded(m *Machine, c mathContext) decimal {
	for c.precision > 0 && d.precision() > c.precision { // rounding 999 up gives one digit more
		d = d.rescaled(m, d.scale-(d.precision()-c.precision), c.mode)
	}
	return d
}

// stripped drops trailing zeros, but not below a scale.
func (d decimal) stripped(least int64) decimal {
	if d.unscaled == "0" {
		return d.withScale(least)
	}
	zeros := int64(len(d.unscaled) - len(strings.TrimRight(string(d.unscaled), "0")))
	zeros = max(min(zeros, d.scale-least), 0)
	return decimal{unscaled: d.unscaled[:int64(len(d.unscaled))-zeros]}.withScale(d.scale - zeros)
}

// nearScale returns the same number with the scale that is nearest to a preferred one.
func (d decimal) nearScale(m *Machine, preferred int64) decimal {
	if d.scale < preferred {
		return d.rescaled(m, preferred, roundUnnecessary)
	}
	return d.stripped(preferred)
}

func (d decimal) negated(m *Machine) decimal {
	n := d.unscaled.value(m)
	return m.decimal(n.Neg(n), d.scale)
}

// longDigits is how many digits two numbers may have if their sum is to fit a long. Amounts of money have fewer.
const longDigits = 18

func (d decimal) widthAt(scale int64) int64 { return d.precision() + scale - d.scale }

// longAt is at, for a result of no more than longDigits.
func (d decimal) longAt(scale int64) (n int64) {
	for _, digit := range []byte(d.digits()) {
		n = 10*n + int64(digit-'0')
	}
	for range scale - d.scale {
		n *= 10
	}
	return n * int64(d.unscaled.signum())
}

func (m *Machine) smallDecimal(unscaled, scale int64) decimal {
	return decimal{unscaled: m.smallInteger(unscaled)}.withScale(scale)
}

func (d decimal) plus(m *Machine, e decimal) decimal {
	scale := max(d.scale, e.scale)
	if max(d.widthAt(scale), e.widthAt(scale)) <= longDigits {
		return m.smallDecimal(d.longAt(scale)+e.longAt(scale), scale)
	}
	return m.decimal(new(big.Int).Add(d.at(m, scale), e.at(m, scale)), scale)
}

func (d decimal) minus(m *Machine, e decimal) decimal { return d.plus(m, e.negated(m)) }

func (d decimal) times(m *Machine, e decimal) decimal {
	if d.precision()+e.precision() <= longDigits {
		return m.smallDecimal(d.longAt(d.scale)*e.longAt(e.scale), d.scale+e.scale)
	}
	return m.decimal(new(big.Int).Mul(d.unscaled.value(m), e.unscaled.value(m)), d.scale+e.scale)
}

// divided gives an exact quotient the scale that is nearest to the difference of the two scales.
func (d decimal) divided(m *Machine, e decimal, c mathContext) decimal {
	precision := c.precision
	if precision == 0 { // a quotient that ends has no more digits than this
		precision = d.precision() + int64(math.Ceil(10*float64(e.precision())/3))
	}
	scale := precision - 1 - (d.magnitude() - e.magnitude())
	if (decimal{bigInteger(d.digits()), d.precision()}).compareTo(m, decimal{bigInteger(e.digits()), e.precision()}) < 0 {
		scale++
	}
	quotient := d.dividedAt(m, e, scale, c.mode).rounded(m, c)
	switch {
	case quotient.times(m, e).compareTo(m, d) == 0:
		return quotient.nearScale(m, d.scale-e.scale).rounded(m, c)
	case c.precision == 0:
		Throw("ArithmeticException", "Non-terminating decimal expansion; no exact representable decimal result.")
	}
	return quotient
}

func (d decimal) wholeQuotient(m *Machine, e decimal) decimal {
	return d.dividedAt(m, e, 0, roundDown).nearScale(m, d.scale-e.scale)
}

func (d decimal) remainder(m *Machine, e decimal) decimal {
	return d.minus(m, d.wholeQuotient(m, e).times(m, e))
}
