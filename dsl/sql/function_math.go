package sql

import (
	"cmp"
	"math"

	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/table"
)

var mathFunctions = []*function{
	define("ABS", "number", "The absolute value.", absolute),
	onDouble("ACOS", "The arccosine, in radians.", math.Acos),
	onDouble("ASIN", "The arcsine, in radians.", math.Asin),
	onDouble("ATAN", "The arctangent, in radians.", math.Atan),
	onDoubles("ATAN2", "The angle of the point (second, first), in radians.", math.Atan2),
	onDouble("CBRT", "The cube root.", math.Cbrt),
	define("CEIL CEILING", "number", "The least whole number that is not below it.", whole(math.Ceil)),
	onDouble("COS", "The cosine.", math.Cos),
	onDouble("COSH", "The hyperbolic cosine.", math.Cosh),
	onDouble("COT", "The cotangent.", func(x float64) float64 { return 1 / math.Tan(x) }),
	onDouble("DEGREES", "Radians as degrees.", func(x float64) float64 { return x * (180 / math.Pi) }),
	fixed("E", "Euler's number.", math.E),
	onDouble("EXP", "e to a power.", math.Exp),
	onDouble("EXPM1", "e to a power, less 1.", math.Expm1),
	define("FLOOR", "number", "The greatest whole number that is not above it.", whole(math.Floor)),
	onDouble("LOG", "The natural logarithm.", math.Log),
	onDouble("LOG10", "The logarithm to base 10.", math.Log10),
	define("MOD", "number number", "The remainder, as of `%`.", func(c *call) table.Expr {
		return c.arithmetic(c.at, table.Remainder, c.args[0], c.args[1])
	}),
	fixed("PI", "π.", math.Pi),
	onDoubles("POWER", "The first to the power of the second.", math.Pow),
	onDouble("RADIANS", "Degrees as radians.", func(x float64) float64 { return x * (math.Pi / 180) }),
	onDouble("RANDOM RAND", "A number from 0 up to 1, which follows from a seed.", random),
	define("ROUND", "number integer?", "Rounds to some digits after the point, or before it if negative.", toDigits(math.Round)),
	define("SIGN SIGNUM", "number", "-1, 0 or 1.", func(c *call) table.Expr {
		encoding := c.args[0].Type().Kind.Encoding()
		sign := func(n int64) (int64, error) { return int64(cmp.Compare(encoding.Float(n), 0)), nil }
		return table.Call(c.at, unary(c.name, table.Integer, sign), c.args[0].Expr)
	}),
	onDouble("SIN", "The sine.", math.Sin),
	onDouble("SINH", "The hyperbolic sine.", math.Sinh),
	onDouble("SQRT", "The square root.", math.Sqrt),
	onDouble("TAN", "The tangent.", math.Tan),
	define("TRUNCATE TRUNC", "number integer?", "`ROUND`, but towards zero.", toDigits(math.Trunc)),
}

func fixed(name, doc string, x float64) *function {
	return define(name, "", doc, func(*call) table.Expr { return table.Const(table.Double, table.FloatValue(x)) })
}

func onDouble(names, doc string, f func(float64) float64) *function {
	return define(names, "number", doc, func(c *call) table.Expr {
		return onFloats(c.at, c.name, table.Double, func(x, _ float64) float64 { return f(x) }, c.args[0].Expr)
	})
}

func onDoubles(names, doc string, f func(a, b float64) float64) *function {
	return define(names, "number number", doc, func(c *call) table.Expr {
		return onFloats(c.at, c.name, table.Double, f, c.args[0].Expr, c.args[1].Expr)
	})
}

// random is the first double of java.util.Random.
func random(seed float64) float64 {
	const multiplier, mask = 0x5DEECE66D, 1<<48 - 1
	first := ((int64(seed)^multiplier)*multiplier + 11) & mask
	second := (first*multiplier + 11) & mask
	return float64(first>>22<<27+second>>21) / (1 << 53)
}

func absolute(c *call) table.Expr {
	e := c.args[0].Expr
	if e.Type().Kind == table.Float64 {
		return onFloats(c.at, c.name, e.Type(), func(x, _ float64) float64 { return math.Abs(x) }, e)
	}
	return functions.Abs(c.at, e)
}

// fitted fails unless a number is right, and an integer type can hold it.
func fitted(t table.Type, n int64, right bool) (int64, error) {
	if !right {
		return 0, table.ErrLongOverflow
	}
	if t.Kind == table.Int32 && int64(int32(n)) != n {
		return 0, table.ErrIntegerOverflow
	}
	return n, nil
}

func whole(round func(float64) float64) func(c *call) table.Expr {
	return func(c *call) table.Expr {
		e := c.args[0].Expr
		if e.Type().Kind != table.Float64 {
			return e
		}
		return table.Convert(c.at, onFloats(c.at, c.name, table.Double, func(x, _ float64) float64 { return round(x) }, e), table.Long)
	}
}

func toDigits(round func(float64) float64) func(c *call) table.Expr {
	return func(c *call) table.Expr {
		e, digits := c.args[0].Expr, table.Expr(integerConstant(0))
		if len(c.args) > 1 {
			digits = c.cells()[1]
		}
		t := e.Type()
		if t.Kind == table.Float64 {
			return onFloats(c.at, c.name, t, func(x, digits float64) float64 { return roundFloat(x, int(digits), round) }, e, digits)
		}
		f := binary(c.name, t, func(n, digits int64) (int64, error) { return roundInteger(t, n, digits, round) })
		return table.Call(c.at, f, e, digits)
	}
}

func roundFloat(x float64, digits int, round func(float64) float64) float64 {
	scale := math.Pow10(max(digits, -digits))
	switch {
	case digits < 0 && math.IsInf(scale, 0):
		return 0
	case digits < 0:
		return round(x/scale) * scale
	case !(math.Abs(x*scale) < 1<<53): // It has no such digits.
		return x
	}
	return round(x*scale) / scale
}

func roundInteger(t table.Type, n, digits int64, round func(float64) float64) (int64, error) {
	const mostDigits = 19
	if digits >= 0 {
		return n, nil
	}
	size, negative := uint64(max(n, -n)), n < 0
	if t.Kind == table.Uint64 {
		size, negative = document.DecodeUnsigned(n), false
	}
	rounded, right := uint64(0), true
	if digits >= -mostDigits {
		scale := uint64(math.Pow10(int(-digits)))
		rounded = size - size%scale
		if size%scale >= scale/2 && round(0.5) > 0 {
			rounded += scale
			right = rounded > size
		}
	}
	switch {
	case t.Kind == table.Uint64:
		return fitted(t, document.EncodeUnsigned(rounded), right)
	case negative:
		return fitted(t, -int64(rounded), right && rounded <= 1<<63)
	}
	return fitted(t, int64(rounded), right && rounded < 1<<63)
}
