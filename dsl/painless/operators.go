package painless

import "math"

// operator is a binary operator on values of any type. Each has Java's meaning
// for the types that the values turn out to have.
type operator func(m *Machine, a, b Value) Value

var operators = map[string]operator{
	"+":   add,
	"-":   arithmetic("-", func(a, b int64) int64 { return a - b }, func(a, b float64) float64 { return a - b }),
	"*":   arithmetic("*", func(a, b int64) int64 { return a * b }, func(a, b float64) float64 { return a * b }),
	"/":   arithmetic("/", func(a, b int64) int64 { return a / divisor(b) }, func(a, b float64) float64 { return a / b }),
	"%":   arithmetic("%", func(a, b int64) int64 { return a % divisor(b) }, math.Mod),
	"&":   bitwise("&", func(a, b int64) int64 { return a & b }),
	"|":   bitwise("|", func(a, b int64) int64 { return a | b }),
	"^":   bitwise("^", func(a, b int64) int64 { return a ^ b }),
	"<<":  shift("<<", func(a int64, _ uint64, n int64) int64 { return a << n }),
	">>":  shift(">>", func(a int64, _ uint64, n int64) int64 { return a >> n }),
	">>>": shift(">>>", func(_ int64, unsigned uint64, n int64) int64 { return int64(unsigned >> n) }),
	"<":   ordering("<", func(a, b int64) bool { return a < b }, func(a, b float64) bool { return a < b }),
	"<=":  ordering("<=", func(a, b int64) bool { return a <= b }, func(a, b float64) bool { return a <= b }),
	">":   ordering(">", func(a, b int64) bool { return a > b }, func(a, b float64) bool { return a > b }),
	">=":  ordering(">=", func(a, b int64) bool { return a >= b }, func(a, b float64) bool { return a >= b }),
	"==":  func(m *Machine, a, b Value) Value { return Bool(looselyEqual(m, a, b)) },
	"!=":  func(m *Machine, a, b Value) Value { return Bool(!looselyEqual(m, a, b)) },
	"===": func(m *Machine, a, b Value) Value { return Bool(identical(m, a, b)) },
	"!==": func(m *Machine, a, b Value) Value { return Bool(!identical(m, a, b)) },
	"=~":  func(m *Machine, a, b Value) Value { return Bool(matcherFor(m, a, b).find(m)) },
	"==~": func(m *Machine, a, b Value) Value { return Bool(matcherFor(m, a, b).matches(m)) },
}

func divisor(n int64) int64 {
	if n == 0 {
		Throw("ArithmeticException", "/ by zero")
	}
	return n
}

func throwOperands(symbol string, a, b Value) {
	if a.kind == kindNull || b.kind == kindNull {
		throwNull()
	}
	Throw("ClassCastException", "Cannot apply [%s] operation to types [%s] and [%s].", symbol, a.TypeName(), b.TypeName())
}

// promote returns the kind that two numbers are computed in.
func promote(symbol string, a, b Value) kind {
	if !a.kind.numeric() || !b.kind.numeric() {
		throwOperands(symbol, a, b)
	}
	return max(a.kind, b.kind, kindInt)
}

// arithmetic computes floats as doubles, which rounds the same for these operators.
func arithmetic(symbol string, whole func(a, b int64) int64, floating func(a, b float64) float64) operator {
	return func(_ *Machine, a, b Value) Value {
		switch promote(symbol, a, b) {
		case kindInt:
			return Int(int(whole(a.bits, b.bits)))
		case kindLong:
			return Long(whole(a.bits, b.bits))
		case kindFloat:
			return Float(float32(floating(float64(a.float()), float64(b.float()))))
		}
		return Double(floating(a.Double(), b.Double()))
	}
}

var addNumbers = arithmetic("+", func(a, b int64) int64 { return a + b }, func(a, b float64) float64 { return a + b })

func add(m *Machine, a, b Value) Value {
	if a.kind == kindString || b.kind == kindString {
		return concatenate(m, a, b)
	}
	return addNumbers(m, a, b)
}

func concatenate(m *Machine, a, b Value) Value { return String(m.join(m.ToString(a), m.ToString(b))) }

func bitwise(symbol string, apply func(a, b int64) int64) operator {
	return func(_ *Machine, a, b Value) Value {
		if a.kind == kindBool && b.kind == kindBool {
			return Bool(apply(a.bits, b.bits) != 0)
		}
		if !a.kind.integral() || !b.kind.integral() {
			throwOperands(symbol, a, b)
		}
		return Value{kind: max(a.kind, b.kind, kindInt), bits: apply(a.bits, b.bits)}
	}
}

func shift(symbol string, apply func(a int64, unsigned uint64, n int64) int64) operator {
	return func(_ *Machine, a, b Value) Value {
		if !a.kind.integral() || !b.kind.integral() {
			throwOperands(symbol, a, b)
		}
		if a.kind == kindLong {
			return Long(apply(a.bits, uint64(a.bits), b.bits&63))
		}
		return Int(int(apply(a.bits, uint64(uint32(a.bits)), b.bits&31)))
	}
}

func ordering(symbol string, whole func(a, b int64) bool, floating func(a, b float64) bool) operator {
	return func(_ *Machine, a, b Value) Value {
		switch promote(symbol, a, b) {
		case kindFloat:
			return Bool(floating(float64(a.float()), float64(b.float())))
		case kindDouble:
			return Bool(floating(a.Double(), b.Double()))
		}
		return Bool(whole(a.bits, b.bits))
	}
}

var equalNumbers = ordering("==", func(a, b int64) bool { return a == b }, func(a, b float64) bool { return a == b })

// looselyEqual is ==, which unlike equals compares numbers of different types.
func looselyEqual(m *Machine, a, b Value) bool {
	if a.kind.numeric() && b.kind.numeric() {
		return equalNumbers(m, a, b).Bool()
	}
	return m.Equal(a, b)
}

func identical(m *Machine, a, b Value) bool {
	if a.kind == kindObject {
		return a.ref == b.ref
	}
	return looselyEqual(m, a, b)
}

var unaryOperators = map[string]func(v Value) Value{
	"+": func(v Value) Value { return v.as(promote("+", v, v)) },
	"-": func(v Value) Value {
		k := promote("-", v, v)
		if k >= kindFloat {
			return Double(-v.Double()).as(k)
		}
		return Long(-v.bits).as(k)
	},
	"~": func(v Value) Value {
		if !v.kind.integral() {
			throwOperands("~", v, v)
		}
		return Value{kind: max(v.kind, kindInt), bits: ^v.bits}
	},
}
