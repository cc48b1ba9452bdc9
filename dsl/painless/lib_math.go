package painless

import (
	"math"
	"math/rand/v2"
)

var mathOfOne = map[string]func(float64) float64{
	"abs": math.Abs, "acos": math.Acos, "asin": math.Asin, "atan": math.Atan, "cbrt": math.Cbrt, "ceil": math.Ceil, "cos": math.Cos,
	"cosh": math.Cosh, "exp": math.Exp, "expm1": math.Expm1, "floor": math.Floor, "log": math.Log, "log10": log10, "log1p": math.Log1p,
	"rint": math.RoundToEven, "signum": signum, "sin": math.Sin, "sinh": math.Sinh, "sqrt": math.Sqrt, "tan": math.Tan, "tanh": math.Tanh,
	"toDegrees": func(f float64) float64 { return f * (180 / math.Pi) },
	"toRadians": func(f float64) float64 { return f * (math.Pi / 180) },
	"nextUp":    func(f float64) float64 { return math.Nextafter(f, math.Inf(1)) },
	"nextDown":  func(f float64) float64 { return math.Nextafter(f, math.Inf(-1)) },
}

var mathOfTwo = map[string]func(a, b float64) float64{
	"atan2": math.Atan2, "copySign": math.Copysign, "hypot": math.Hypot, "IEEEremainder": math.Remainder,
	"nextAfter": math.Nextafter, "pow": pow,
	"max": func(a, b float64) float64 { return max(a, b) },
	"min": func(a, b float64) float64 { return min(a, b) },
}

// As Painless has no overloading by type, these take and give doubles only: Math.max(1, 2) is 2.0.
func mathMethods() Methods {
	methods := Methods{
		"static double PI": constant(Double(math.Pi)), "static double E": constant(Double(math.E)),
		"static double random()":    func(*Machine, []Value) Value { return Double(rand.Float64()) },
		"static long round(double)": Func1(round),
	}
	for name, f := range mathOfOne {
		methods["static double "+name+"(double)"] = func(_ *Machine, args []Value) Value { return Double(f(args[0].Double())) }
	}
	for name, f := range mathOfTwo {
		methods["static double "+name+"(double,double)"] = func(_ *Machine, args []Value) Value {
			return Double(f(args[0].Double(), args[1].Double()))
		}
	}
	return methods
}

// round takes halves upward, unlike math.Round.
func round(f float64) int64 {
	whole := math.Floor(f)
	if f-whole >= 0.5 {
		whole++
	}
	return Double(whole).Long()
}

func signum(f float64) float64 {
	if f == 0 || math.IsNaN(f) {
		return f
	}
	return math.Copysign(1, f)
}

// log10 is exact at powers of ten, as Java's is and Go's is not.
func log10(f float64) float64 {
	result := math.Log10(f)
	if whole := math.Round(result); math.Abs(whole) < 300 && math.Pow10(int(whole)) == f {
		return whole
	}
	return result
}

func pow(base, exponent float64) float64 {
	if math.Abs(base) == 1 && (math.IsNaN(exponent) || math.IsInf(exponent, 0)) {
		return math.NaN()
	}
	return math.Pow(base, exponent)
}
