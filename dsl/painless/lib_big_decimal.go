package painless

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

func defineBigNumbers() {
	define("java.math.BigInteger", bigIntegerMethods, "Number", "Comparable")
	define("java.math.BigDecimal", bigDecimalMethods, "Number", "Comparable")
	define("java.math.RoundingMode", roundingModeMethods, "Comparable")
	define("java.math.MathContext", mathContextMethods)
}

var roundingModeNames = strings.Fields("UP DOWN CEILING FLOOR HALF_UP HALF_DOWN HALF_EVEN UNNECESSARY")

func (roundingMode) Class() *Class       { return classes["RoundingMode"] }
func (mode roundingMode) String() string { return roundingModeNames[mode] }
func (mode roundingMode) rank() float64  { return float64(mode) }

func roundingModeMethods() Methods {
	methods := Methods{
		"String name()": Func1(roundingMode.String),
		"int ordinal()": Func1(func(mode roundingMode) int { return int(mode) }),
		"static RoundingMode valueOf(String)": Func1(func(name string) roundingMode {
			i := slices.Index(roundingModeNames, name)
			if i < 0 {
				Throw("IllegalArgumentException", "No enum constant java.math.RoundingMode.%s", name)
			}
			return roundingMode(i)
		}),
	}
	for i, name := range roundingModeNames {
		methods["static RoundingMode "+name] = constant(Ref(roundingMode(i)))
	}
	return methods
}

func (mathContext) Class() *Class { return classes["MathContext"] }
func (c mathContext) String() string {
	return fmt.Sprintf("precision=%d roundingMode=%s", c.precision, c.mode)
}

func newMathContext(precision int64, mode roundingMode) mathContext {
	if precision < 0 {
		Throw("IllegalArgumentException", "Digits < 0")
	}
	return mathContext{precision, mode}
}

func mathContextMethods() Methods {
	return Methods{
		"new(int)":                       Func1(func(precision int64) mathContext { return newMathContext(precision, roundHalfUp) }),
		"new(int,RoundingMode)":          Func2(newMathContext),
		"static MathContext UNLIMITED":   constant(Ref(mathContext{0, roundHalfUp})),
		"static MathContext DECIMAL32":   constant(Ref(mathContext{7, roundHalfEven})),
		"static MathContext DECIMAL64":   constant(Ref(mathContext{16, roundHalfEven})),
		"static MathContext DECIMAL128":  constant(Ref(mathContext{34, roundHalfEven})),
		"int getPrecision()":             Func1(func(c mathContext) int { return int(c.precision) }),
		"RoundingMode getRoundingMode()": Func1(func(c mathContext) roundingMode { return c.mode }),
	}
}

// shortestDecimal is BigDecimal.valueOf, which has the digits that the double prints.
func shortestDecimal(m *Machine, x float64) decimal {
	if math.IsNaN(x - x) {
		Throw("NumberFormatException", "Infinite or NaN")
	}
	return parseDecimal(m, m.ToString(Double(x)))
}

func (d decimal) movedLeft(m *Machine, places int64) decimal {
	d = d.withScale(d.scale + places)
	return d.rescaled(m, max(d.scale, 0), roundUnnecessary)
}

func bigDecimalMethods() Methods {
	methods := Methods{
		"new(String)":              Run1(parseDecimal),
		"static T valueOf(double)": Run1(shortestDecimal),
		"static T ZERO":            constant(Ref(decimal{unscaled: "0"})),
		"static T ONE":             constant(Ref(decimal{unscaled: "1"})),
		"static T TEN":             constant(Ref(decimal{unscaled: "10"})),
		"int signum()":             Func1(func(d decimal) int { return d.unscaled.signum() }),
		"int scale()":              Func1(func(d decimal) int { return int(d.scale) }),
		"int precision()":          Func1(func(d decimal) int { return int(d.precision()) }),
		"T ulp()":                  Func1(func(d decimal) decimal { return decimal{"1", d.scale} }),
		"T scaleByPowerOfTen(int)": Func2(func(d decimal, n int64) decimal { return d.withScale(d.scale - n) }),
		"T movePointLeft(int)":     Run2(func(m *Machine, d decimal, n int64) decimal { return d.movedLeft(m, n) }),
		"T movePointRight(int)":    Run2(func(m *Machine, d decimal, n int64) decimal { return d.movedLeft(m, -n) }),
		"T round(MathContext)":     Run2(func(m *Machine, d decimal, c mathContext) decimal { return d.rounded(m, c) }),
		"T divide(T)":              Run2(func(m *Machine, d, e decimal) decimal { return d.divided(m, e, mathContext{}) }),
		"T divide(T,MathContext)":  Run3(func(m *Machine, d, e decimal, c mathContext) decimal { return d.divided(m, e, c) }),
		"T setScale(int)": Run2(func(m *Machine, d decimal, scale int64) decimal {
			return d.rescaled(m, scale, roundUnnecessary)
		}),
		"BigInteger toBigInteger()": Run1(func(m *Machine, d decimal) bigInteger { return d.rescaled(m, 0, roundDown).unscaled }),
		"T setScale(int,RoundingMode)": Run3(func(m *Machine, d decimal, scale int64, mode roundingMode) decimal {
			return d.rescaled(m, scale, mode)
		}),
		"T divide(T,int,RoundingMode)": func(m *Machine, args []Value) Value {
			return Ref(args[0].ref.(decimal).dividedAt(m, args[1].ref.(decimal), args[2].Long(), args[3].ref.(roundingMode)))
		},
		"T[] divideAndRemainder(T)": Run2(func(m *Machine, d, e decimal) *List {
			return NewArray("BigDecimal", []Value{Ref(d.wholeQuotient(m, e)), Ref(d.remainder(m, e))})
		}),
		"T pow(int)": Run2(func(m *Machine, d decimal, n int) decimal {
			return decimal{unscaled: d.unscaled.pow(m, n)}.withScale(d.scale * int64(n))
		}),
		"T stripTrailingZeros()": Func1(func(d decimal) decimal {
			if d.unscaled == "0" {
				return d.withScale(0)
			}
			return d.stripped(math.MinInt32)
		}),
		"String toEngineeringString()": Func1(decimal.engineering),
		"String toPlainString()": Run1(func(m *Machine, d decimal) string {
			m.Allocate(int(max(d.scale, -d.scale)))
			return d.plain()
		}),
	}
	for name, apply := range map[string]func(decimal, *Machine) decimal{
		"negate": decimal.negated,
		"plus":   func(d decimal, _ *Machine) decimal { return d },
		"abs":    func(d decimal, _ *Machine) decimal { return decimal{bigInteger(d.digits()), d.scale} },
	} {
		methods["T "+name+"()"] = Run1(func(m *Machine, d decimal) decimal { return apply(d, m) })
		methods["T "+name+"(MathContext)"] = Run2(func(m *Machine, d decimal, c mathContext) decimal { return apply(d, m).rounded(m, c) })
	}
	for name, apply := range map[string]func(decimal, *Machine, decimal) decimal{
		"add": decimal.plus, "subtract": decimal.minus, "multiply": decimal.times,
		"remainder": decimal.remainder, "divideToIntegralValue": decimal.wholeQuotient,
	} {
		methods["T "+name+"(T)"] = Run2(func(m *Machine, d, e decimal) decimal { return apply(d, m, e) })
		if name != "remainder" && name != "divideToIntegralValue" {
			methods["T "+name+"(T,MathContext)"] = Run3(func(m *Machine, d, e decimal, c mathContext) decimal {
				return apply(d, m, e).rounded(m, c)
			})
		}
	}
	whole := func(m *Machine, v Value) bigInteger { return v.ref.(decimal).rescaled(m, 0, roundUnnecessary).unscaled }
	methods["BigInteger toBigIntegerExact()"] = Run1(whole)
	addBigNumberMethods(methods, "T", whole)
	return forType("BigDecimal", methods)
}
