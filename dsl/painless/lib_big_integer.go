package painless

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"
)

// bigInteger is a BigInteger, as its decimal digits. So equal numbers are equal Go values, and
// a document's long numbers cost nothing until a script computes with them.
type bigInteger string

// bigNumber is a Number that is no primitive.
type bigNumber interface {
	// approximate keeps the low bits for an integer, and the nearest value for a float.
	approximate(m *Machine, k kind) Value
}

func (bigInteger) Class() *Class                  { return classes["BigInteger"] }
func (b bigInteger) String() string               { return string(b) }
func (b bigInteger) AppendJSON(dst []byte) []byte { return append(dst, b...) }

func (b bigInteger) approximate(m *Machine, k kind) Value {
	m.Spend(len(b) / 8)
	if k >= kindFloat {
		f, _ := strconv.ParseFloat(string(b), 64)
		return Double(f)
	}
	digits, negative := strings.CutPrefix(string(b), "-")
	var n int64
	for _, d := range digits {
		n = 10*n + int64(d-'0')
	}
	if negative {
		n = -n
	}
	return Long(n)
}

func (b bigInteger) compareTo(m *Machine, other Object) int {
	return b.value(m).Cmp(other.(bigInteger).value(m))
}

// spendOnDigits charges for work on a number of some digits, before it is done. Converting,
// multiplying and dividing take at most quadratic time.
func (m *Machine) spendOnDigits(digits int64) {
	digits = min(max(digits, 0), MaxSteps)
	m.Spend(int(min(8+digits/4+digits*digits/2000, MaxSteps+1)))
}

func (b bigInteger) value(m *Machine) *big.Int {
	m.spendOnDigits(int64(len(b)))
	n, _ := new(big.Int).SetString(string(b), 10)
	return n
}

func (m *Machine) bigInteger(n *big.Int) bigInteger {
	m.spendOnDigits(int64(n.BitLen() / 3))
	m.Allocate(n.BitLen() / 3)
	return bigInteger(n.String())
}

func (m *Machine) smallInteger(n int64) bigInteger {
	digits := strconv.FormatInt(n, 10)
	m.spendOnDigits(int64(len(digits)))
	m.Allocate(len(digits))
	return bigInteger(digits)
}

func parseBigInteger(m *Machine, text string, radix int) bigInteger {
	m.spendOnDigits(int64(len(text)))
	if radix < 2 || radix > 36 {
		Throw("NumberFormatException", "Radix out of range")
	}
	if n, err := strconv.ParseInt(text, radix, 64); err == nil {
		return m.smallInteger(n)
	}
	n, ok := new(big.Int).SetString(text, radix)
	if !ok {
		throwNumberFormat(text)
	}
	return m.bigInteger(n)
}

func (b bigInteger) signum() int {
	switch b[0] {
	case '-':
		return -1
	case '0':
		return 0
	}
	return 1
}

func (b bigInteger) exactly(m *Machine, k kind) Value {
	v := b.approximate(m, k).as(k)
	if strconv.FormatInt(v.bits, 10) != string(b) {
		Throw("ArithmeticException", "BigInteger out of %s range", primitiveOfKind[k].Name)
	}
	return v
}

func shifted(m *Machine, b bigInteger, left int) bigInteger {
	if left < 0 {
		return m.bigInteger(new(big.Int).Rsh(b.value(m), uint(-left)))
	}
	m.spendOnDigits(int64(left / 3))
	return m.bigInteger(new(big.Int).Lsh(b.value(m), uint(left)))
}

func (b bigInteger) pow(m *Machine, exponent int) bigInteger {
	if exponent < 0 {
		Throw("ArithmeticException", "Negative exponent")
	}
	n := b.value(m)
	m.spendOnDigits(int64(n.BitLen()-1) * int64(exponent) / 3)
	return m.bigInteger(n.Exp(n, big.NewInt(int64(exponent)), nil))
}

func bigDivisor(n *big.Int) *big.Int {
	if n.Sign() == 0 {
		Throw("ArithmeticException", "Division by zero")
	}
	return n
}

func modulus(n *big.Int) *big.Int {
	if n.Sign() <= 0 {
		Throw("ArithmeticException", "BigInteger: modulus not positive")
	}
	return n
}

func invertible(n *big.Int) *big.Int {
	if n == nil {
		Throw("ArithmeticException", "BigInteger not invertible.")
	}
	return n
}

// magnitudeBits returns the bits of a number in two's complement that differ from its sign.
func (b bigInteger) magnitudeBits(m *Machine) *big.Int {
	n := b.value(m)
	if n.Sign() < 0 {
		n.Not(n)
	}
	return n
}

func bigIntegerMethods() Methods {
	methods := Methods{
		"new(String)":                     Run1(func(m *Machine, text string) bigInteger { return parseBigInteger(m, text, 10) }),
		"new(String,int)":                 Run2(parseBigInteger),
		"static BigInteger valueOf(long)": Func1(func(n int64) bigInteger { return bigInteger(strconv.FormatInt(n, 10)) }),
		"int signum()":                    Func1(bigInteger.signum),
		"BigInteger pow(int)":             Run2(func(m *Machine, b bigInteger, exponent int) bigInteger { return b.pow(m, exponent) }),
		"BigInteger shiftLeft(int)":       Run2(shifted),
		"BigInteger shiftRight(int)":      Run2(func(m *Machine, b bigInteger, n int) bigInteger { return shifted(m, b, -n) }),
		"int bitLength()":                 Run1(func(m *Machine, b bigInteger) int { return b.magnitudeBits(m).BitLen() }),
		"int bitCount()": Run1(func(m *Machine, b bigInteger) int {
			return strings.Count(b.magnitudeBits(m).Text(2), "1")
		}),
		"boolean testBit(int)": Run2(func(m *Machine, b bigInteger, i int) bool { return b.value(m).Bit(bitIndex(i)) == 1 }),
		"String toString(int)": Run2(func(m *Machine, b bigInteger, radix int) string {
			if radix < 2 || radix > 36 {
				radix = 10
			}
			return b.value(m).Text(radix)
		}),
		"BigInteger modPow(BigInteger,BigInteger)": Run3(func(m *Machine, b, exponent, mod bigInteger) bigInteger {
			m.Spend(min(len(exponent)*(1+len(mod)*len(mod)/500), MaxSteps+1))
			return m.bigInteger(invertible(new(big.Int).Exp(b.value(m), exponent.value(m), modulus(mod.value(m)))))
		}),
		"BigInteger[] divideAndRemainder(BigInteger)": Run2(func(m *Machine, a, b bigInteger) *List {
			quotient, rest := new(big.Int).QuoRem(a.value(m), bigDivisor(b.value(m)), new(big.Int))
			return NewArray("BigInteger", []Value{Ref(m.bigInteger(quotient)), Ref(m.bigInteger(rest))})
		}),
	}
	for name, n := range map[string]bigInteger{"ZERO": "0", "ONE": "1", "TWO": "2", "TEN": "10"} {
		methods["static BigInteger "+name] = constant(Ref(n))
	}
	for name, apply := range map[string]func(z, x *big.Int) *big.Int{
		"abs": (*big.Int).Abs, "negate": (*big.Int).Neg, "not": (*big.Int).Not,
	} {
		methods["BigInteger "+name+"()"] = Run1(func(m *Machine, b bigInteger) bigInteger {
			return m.bigInteger(apply(new(big.Int), b.value(m)))
		})
	}
	for name, apply := range bigIntegerOperators {
		methods["BigInteger "+name+"(BigInteger)"] = Run2(func(m *Machine, a, b bigInteger) bigInteger {
			return m.bigInteger(apply(new(big.Int), a.value(m), b.value(m)))
		})
	}
	for name, bit := range map[string]func(old uint) uint{
		"set": func(uint) uint { return 1 }, "clear": func(uint) uint { return 0 }, "flip": func(old uint) uint { return 1 - old },
	} {
		methods["BigInteger "+name+"Bit(int)"] = Run2(func(m *Machine, b bigInteger, i int) bigInteger {
			m.spendOnDigits(int64(i / 3))
			n := b.value(m)
			return m.bigInteger(n.SetBit(n, i, bit(n.Bit(bitIndex(i)))))
		})
	}
	addBigNumberMethods(methods, "BigInteger", func(_ *Machine, v Value) bigInteger { return reader[bigInteger]()(v) })
	return methods
}

func bitIndex(i int) int {
	if i < 0 {
		Throw("ArithmeticException", "Negative bit address")
	}
	return i
}

var bigIntegerOperators = map[string]func(z, x, y *big.Int) *big.Int{
	"add": (*big.Int).Add, "subtract": (*big.Int).Sub, "multiply": (*big.Int).Mul,
	"and": (*big.Int).And, "or": (*big.Int).Or, "xor": (*big.Int).Xor, "andNot": (*big.Int).AndNot,
	"divide":     func(z, x, y *big.Int) *big.Int { return z.Quo(x, bigDivisor(y)) },
	"remainder":  func(z, x, y *big.Int) *big.Int { return z.Rem(x, bigDivisor(y)) },
	"mod":        func(z, x, y *big.Int) *big.Int { return z.Mod(x, modulus(y)) },
	"modInverse": func(z, x, y *big.Int) *big.Int { return invertible(z.ModInverse(x, modulus(y))) },
	"gcd":        func(z, x, y *big.Int) *big.Int { return z.GCD(nil, nil, x, y) },
}

// addBigNumberMethods adds what BigInteger and BigDecimal share. Whole throws for a number with a fraction.
func addBigNumberMethods(methods Methods, class string, whole func(*Machine, Value) bigInteger) {
	for _, k := range []kind{kindByte, kindShort, kindInt, kindLong} {
		name := primitiveOfKind[k].Name
		methods[name+" "+name+"ValueExact()"] = Run1(func(m *Machine, v Value) Value { return whole(m, v).exactly(m, k) })
	}
	for name, loses := range map[string]int{"min": 1, "max": -1} {
		methods[class+" "+name+"("+class+")"] = Run2(func(m *Machine, a, b Value) Value {
			if cmp.Compare(m.Compare(a, b), 0) == loses {
				return b
			}
			return a
		})
	}
}
