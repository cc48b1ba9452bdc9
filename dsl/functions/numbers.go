package functions

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/table"
)

//nolint:staticcheck // Elasticsearch's words
var (
	errLogDomain = errors.New("Log of non-positive number")
	errLogBase   = errors.New("Log of base 1")
)

// The functions of one double.
//
//nolint:staticcheck // Elasticsearch's words
var (
	Acos   = doubleFunction("acos", math.Acos, errors.New("Acos input out of range"))
	Asin   = doubleFunction("asin", math.Asin, errors.New("Asin input out of range"))
	Atan   = doubleFunction("atan", math.Atan, nil)
	Cbrt   = doubleFunction("cbrt", math.Cbrt, nil)
	Cos    = doubleFunction("cos", math.Cos, nil)
	Cosh   = doubleFunction("cosh", math.Cosh, errors.New("cosh overflow"))
	Exp    = doubleFunction("exp", math.Exp, nil)
	Log    = doubleFunction("log", math.Log, errLogDomain)
	Log10  = doubleFunction("log10", log10, errLogDomain)
	Signum = doubleFunction("signum", signum, nil)
	Sin    = doubleFunction("sin", math.Sin, nil)
	Sinh   = doubleFunction("sinh", math.Sinh, errors.New("sinh overflow"))
	Sqrt   = doubleFunction("sqrt", math.Sqrt, errors.New("Square root of negative"))
	Tan    = doubleFunction("tan", math.Tan, nil)
	Tanh   = doubleFunction("tanh", math.Tanh, nil)
)

// The functions of two doubles.
var (
	Atan2 = doublesFunction("atan2", math.Atan2)
	Hypot = doublesFunction("hypot", math.Hypot)
	Pow   = doublesFunction("pow", math.Pow)
)

var (
	anyNumber = takes(numbers.named("number"))
	floor     = ascending(doubleFunction("floor", math.Floor, nil))
	ceil      = ascending(doubleFunction("ceil", math.Ceil, nil))
)

var numberFunctions = []*Definition{
	{Name: "abs", Parameters: anyNumber, build: ofOne(Abs), Doc: "Drops a number's sign.", Example: `ABS(-3)`, Result: `3`},
	ofDouble(Acos, "Gives the arccosine, in radians.", `ACOS(1)`, `0.0`),
	ofDouble(Asin, "Gives the arcsine, in radians.", `ASIN(1)`, `1.5707963267948966`),
	ofDouble(Atan, "Gives the arctangent, in radians.", `ATAN(1)`, `0.7853981633974483`),
	{Name: "atan2", Parameters: takes(numbers.named("y"), numbers.named("x")), build: onDoubles(Atan2),
		Doc: "Gives the angle from the x axis to a point, in radians.", Example: `ATAN2(0, -1)`, Result: `3.141592653589793`},
	ofDouble(Cbrt, "Gives the cube root.", `CBRT(-27)`, `-3.0`),
	{Name: "ceil", Parameters: anyNumber, build: ofOne(Ceil), Doc: "Rounds up, and keeps the type.", Example: `CEIL(1.2)`, Result: `2.0`},
	ofDouble(Cos, "Gives the cosine of radians.", `COS(PI())`, `-1.0`),
	ofDouble(Cosh, "Gives the hyperbolic cosine.", `COSH(0)`, `1.0`),
	namedNumber("e", math.E, "Is Euler's number.", `E()`, `2.718281828459045`),
	ofDouble(Exp, "Raises e to a power.", `EXP(0)`, `1.0`),
	{Name: "floor", Parameters: anyNumber, build: ofOne(Floor),
		Doc: "Rounds down, and keeps the type.", Example: `FLOOR(-1.2)`, Result: `-2.0`},
	{Name: "hypot", Parameters: takes(numbers.named("a"), numbers.named("b")), build: onDoubles(Hypot),
		Doc: "Gives the hypotenuse of a right triangle.", Example: `HYPOT(3, 4)`, Result: `5.0`},
	{Name: "log", Parameters: takes(numbers.named("base").optional(), numbers.named("number")), build: logarithm,
		Doc: "Gives the logarithm to a base, which is e by default.", Example: `LOG(2, 8)`, Result: `3.0`},
	ofDouble(Log10, "Gives the logarithm to the base 10.", `LOG10(1000)`, `3.0`),
	namedNumber("pi", math.Pi, "Is a circle's circumference over its diameter.", `PI()`, `3.141592653589793`),
	{Name: "pow", Parameters: takes(numbers.named("base"), numbers.named("exponent")), build: onDoubles(Pow),
		Doc: "Raises a number to a power, as a double.", Example: `POW(2, 10)`, Result: `1024.0`},
	{Name: "round", Parameters: takes(numbers.named("number"), whole.named("decimals").optional()), build: round,
		Doc:     "Rounds to some decimals, or with a negative count to tens and so on; a half goes away from zero.",
		Example: `ROUND(-1.25, 1)`, Result: `-1.3`},
	{Name: "round_to", Parameters: takes(roundable.named("value"), roundable.named("point").constant().repeated()), build: roundTo,
		Doc: "Rounds down to one of some points, or up to the least of them.", Example: `ROUND_TO(17, 20, 5, 10)`, Result: `10`},
	{Name: "scalb", Parameters: takes(numbers.named("number"), whole.named("exponent")), build: onDoubles(scalb),
		Doc: "Multiplies a number by a power of 2.", Example: `SCALB(3, 4)`, Result: `48.0`},
	ofDouble(Signum, "Gives the sign as -1, 0 or 1.", `SIGNUM(-7)`, `-1.0`),
	ofDouble(Sin, "Gives the sine of radians.", `SIN(PI() / 2)`, `1.0`),
	ofDouble(Sinh, "Gives the hyperbolic sine.", `ROUND(SINH(1), 4)`, `1.1752`),
	ofDouble(Sqrt, "Gives the square root.", `SQRT(6.25)`, `2.5`),
	ofDouble(Tan, "Gives the tangent of radians.", `ROUND(TAN(1), 4)`, `1.5574`),
	ofDouble(Tanh, "Gives the hyperbolic tangent.", `ROUND(TANH(1), 4)`, `0.7616`),
	namedNumber("tau", 2*math.Pi, "Is a circle's circumference over its radius.", `TAU()`, `6.283185307179586`),
}

func ofDouble(f *table.Function, doc, example, result string) *Definition {
	return &Definition{Name: f.Name, Parameters: anyNumber, build: onDoubles(f), Doc: doc, Example: example, Result: result}
}

func namedNumber(name string, x float64, doc, example, result string) *Definition {
	return &Definition{Name: name, Doc: doc, Example: example, Result: result,
		build: func(*Call) (table.Expr, error) { return table.Const(table.Double, table.FloatValue(x)), nil }}
}

func ofOne(build func(table.Origin, table.Expr) table.Expr) builder {
	return func(c *Call) (table.Expr, error) { return build(c.Origin, c.arg(0)), nil }
}

// doublesFunction is doubleFunction for two.
func doublesFunction(name string, apply func(a, b float64) float64) *table.Function {
	return &table.Function{
		Name: name, Type: table.Double,
		Row: func(r *table.Row) error { return addFinite(r, apply(r.Float(0), r.Float(1)), table.ErrNotFinite) },
		Block: func(out []int64, in [][]int64) bool {
			for i := range out {
				out[i] = document.EncodeFloat64(apply(document.DecodeFloat64(in[0][i]), document.DecodeFloat64(in[1][i])))
			}
			return table.AllFinite(out)
		},
	}
}

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	y := math.Log(x) / math.Ln10
	if nearest := math.Round(y); math.Abs(y-nearest) < 1e-9 && math.Pow10(int(nearest)) == x {
		return nearest
	}
	return y
}

func signum(x float64) float64 {
	if x == 0 {
		return x
	}
	return math.Copysign(1, x)
}

var scalb = doublesFunction("scalb", func(x, exponent float64) float64 {
	return math.Ldexp(x, int(min(max(exponent, math.MinInt16), math.MaxInt16)))
})

var logToBase = &table.Function{Name: "log", Type: table.Double, Row: func(r *table.Row) error {
	switch base, x := r.Float(0), r.Float(1); {
	case base <= 0 || x <= 0:
		return errLogDomain
	case base == 1:
		return errLogBase
	case base == 2:
		return r.AddFloat(math.Log2(x))
	default:
		return r.AddFloat(log10(x) / log10(base))
	}
}}

func logarithm(c *Call) (table.Expr, error) {
	if len(c.Arguments) == 1 {
		return onDoubles(Log)(c)
	}
	return c.apply(logToBase)
}

var absDouble = doubleFunction("abs", math.Abs, nil)

// Abs drops the sign of any type of number.
func Abs(origin table.Origin, e table.Expr) table.Expr {
	least, overflow := int64(math.MinInt64), table.ErrLongOverflow
	switch e.Type().Kind {
	case table.Null, table.Uint64:
		return e
	case table.Float64:
		return table.Call(origin, absDouble, e)
	case table.Int32:
		least, overflow = math.MinInt32, table.ErrIntegerOverflow
	}
	return table.Call(origin, numberFunction("abs", e.Type(), func(n int64) (int64, error) {
		if n == least {
			return 0, overflow
		}
		return max(n, -n), nil
	}), e)
}

// Floor rounds any type of number down.
func Floor(origin table.Origin, e table.Expr) table.Expr { return ifFractional(origin, floor, e) }

// Ceil rounds any type of number up.
func Ceil(origin table.Origin, e table.Expr) table.Expr { return ifFractional(origin, ceil, e) }

func ifFractional(origin table.Origin, f *table.Function, e table.Expr) table.Expr {
	if e.Type().Kind != table.Float64 {
		return e
	}
	return table.Retype(table.Call(origin, f, e), e.Type())
}

func round(c *Call) (table.Expr, error) {
	if len(c.Arguments) == 1 {
		return Round(c.Origin, c.arg(0), table.Const(table.Integer, table.IntValue(0))), nil
	}
	return Round(c.Origin, c.arg(0), c.arg(1)), nil
}

// Round rounds any type of number to a count of decimals, and keeps the type.
func Round(origin table.Origin, e, decimals table.Expr) table.Expr {
	kind := e.Type().Kind
	f := &table.Function{Name: "round", Type: e.Type(), Row: func(r *table.Row) error {
		n, err := roundNumber(kind, r.Int(0), r.Int(1))
		if err != nil {
			return err
		}
		return r.AddInt(n)
	}}
	if count, isConstant := table.SingleValue(decimals); isConstant && kind == table.Float64 {
		scale := powerOfTen(count.Number)
		f.Block = func(out []int64, in [][]int64) bool {
			for i, n := range in[0][:len(out)] {
				out[i] = document.EncodeFloat64(roundScaled(document.DecodeFloat64(n), scale))
			}
			return table.AllFinite(out)
		}
	} else if isConstant && count.Number >= 0 {
		return e
	}
	return table.Call(origin, f, e, decimals)
}

func powerOfTen(n int64) float64 { return math.Pow10(int(min(max(n, math.MinInt16), math.MaxInt16))) }

func roundScaled(x, scale float64) float64 {
	if scale == 0 || x == 0 {
		return 0
	}
	if scaled := x * scale; math.Abs(scaled) < 1<<63 {
		return math.Round(scaled) / scale
	}
	return x
}

func roundNumber(kind table.Kind, n, decimals int64) (int64, error) {
	switch kind {
	case table.Float64:
		rounded := document.EncodeFloat64(roundScaled(document.DecodeFloat64(n), powerOfTen(decimals)))
		if !table.AllFinite([]int64{rounded}) {
			return 0, table.ErrNotFinite
		}
		return rounded, nil
	case table.Uint64:
		rounded, fits := roundMagnitude(document.DecodeUnsigned(n), decimals)
		if !fits {
			return 0, table.ErrUnsignedOverflow
		}
		return document.EncodeUnsigned(rounded), nil
	}
	magnitude, _ := roundMagnitude(uint64(max(n, -n)), decimals)
	switch rounded := int64(magnitude) * (n>>63 | 1); {
	case decimals < 0 && magnitude > math.MaxInt64:
		return 0, table.ErrLongOverflow
	case kind == table.Int32 && int64(int32(rounded)) != rounded:
		return 0, table.ErrIntegerOverflow
	default:
		return rounded, nil
	}
}

// roundMagnitude gives 0 if no digit is kept, as Elasticsearch does: 75 to hundreds is not 100.
func roundMagnitude(n uint64, decimals int64) (rounded uint64, fits bool) {
	unit := uint64(1)
	for ; decimals < 0; decimals++ {
		if unit > n/10 {
			return 0, true
		}
		unit *= 10
	}
	rest := n % unit
	if rest < unit-rest {
		return n - rest, true
	}
	rounded, carry := bits.Add64(n-rest, unit, 0)
	return rounded, carry == 0
}

var roundable = either("date or numeric except unsigned_long", signed, dates)

func roundTo(c *Call) (table.Expr, error) {
	if err := c.makeComparable(); err != nil {
		return nil, err
	}
	t, err := c.unifyAll()
	if err != nil {
		return nil, err
	}
	var steps []int64
	for i := 1; i < len(c.Arguments); i++ {
		steps = append(steps, c.value(i).Number)
	}
	slices.Sort(steps)
	return table.Call(c.Origin, ascending(numberFunction(fmt.Sprint("round_to ", steps), t, func(n int64) (int64, error) {
		at, found := slices.BinarySearch(steps, n)
		if !found {
			at = max(at-1, 0)
		}
		return steps[at], nil
	})), c.arg(0)), nil
}
