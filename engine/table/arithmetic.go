package table

import (
	"errors"
	"math"
	"math/bits"

	"github.com/taut-search/taut/engine/document"
)

// Operator is one of arithmetic.
type Operator string

// The operators. A quotient of integers is cut towards zero, and a remainder has the sign of the dividend.
const (
	Add       Operator = "+"
	Subtract  Operator = "-"
	Multiply  Operator = "*"
	Divide    Operator = "/"
	Remainder Operator = "%"
)

// The failures of arithmetic.
var (
	ErrDivisionByZero   = errors.New("/ by zero")
	ErrIntegerOverflow  = errors.New("integer overflow")
	ErrLongOverflow     = errors.New("long overflow")
	ErrUnsignedOverflow = errors.New("unsigned_long overflow")
	ErrNotFinite        = errors.New("not a finite double number")
)

// Arithmetic applies an operator to two numbers of one Kind. The result has the type of the
// first, and fails if that cannot hold it.
func Arithmetic(origin Origin, op Operator, a, b Expr) Expr {
	f := &Function{Name: string(op), Type: a.Type()}
	switch kind := a.Type().Kind; kind {
	case Float64:
		f.Row, f.Block = op.floatRow, op.floatBlock
	case Uint64:
		f.Row = op.unsignedRow
	default:
		f.Row = func(r *Row) error { return op.integerRow(r, kind) }
		block := op.integerBlock(b)
		f.Block = func(out []int64, in [][]int64) bool {
			return block(out, in[0][:len(out)], in[1][:len(out)]) && (kind == Int64 || allFitInt32(out))
		}
	}
	if constant, ok := SingleValue(b); ok && f.Block != nil {
		f.Ascending = op == Add || op == Subtract || op != Remainder && constant.Number > 0
	}
	return Call(origin, f, a, b)
}

func (op Operator) integerRow(r *Row, kind Kind) error {
	a, b := r.Int(0), r.Int(1)
	var result int64
	fits := true
	switch {
	case op == Add:
		result = a + b
		fits = (result^a)&(result^b) >= 0
	case op == Subtract:
		result = a - b
		fits = (a^b)&(result^a) >= 0
	case op == Multiply:
		result, fits = MultiplyExactly(a, b)
	case b == 0:
		return ErrDivisionByZero
	case op == Divide:
		result, fits = a/b, a != math.MinInt64 || b != -1
	default:
		result = a % b
	}
	if !fits {
		return ErrLongOverflow
	}
	if kind == Int32 && int64(int32(result)) != result {
		return ErrIntegerOverflow
	}
	return r.AddInt(result)
}

// MultiplyExactly returns a product, and whether that fits.
func MultiplyExactly(a, b int64) (product int64, fits bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	signedHigh := int64(high) - a>>63&b - b>>63&a
	return int64(low), signedHigh == int64(low)>>63
}

func allFitInt32(numbers []int64) bool {
	var outside int64
	for _, n := range numbers {
		outside |= n - math.MinInt32
	}
	return outside>>32 == 0
}

// integerKernel works on slices of one length, and reports false if any result does not fit.
type integerKernel func(out, a, b []int64) bool

func (op Operator) integerBlock(second Expr) integerKernel {
	switch op {
	case Add:
		return addIntegers
	case Subtract:
		return subtractIntegers
	case Multiply:
		return multiplyIntegers
	}
	if divisor, ok := SingleValue(second); ok && divisor.Number > 1 && divisor.Number <= math.MaxUint32 {
		return func(out, a, b []int64) bool {
			return op.divideSmall(out, a, uint64(divisor.Number)) || op.divideIntegers(out, a, b)
		}
	}
	return op.divideIntegers
}

func addIntegers(out, a, b []int64) bool {
	var overflow int64
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		sum := a[i] + b[i]
		overflow |= (sum ^ a[i]) & (sum ^ b[i])
		out[i] = sum
	}
	return overflow >= 0
}

func subtractIntegers(out, a, b []int64) bool {
	var overflow int64
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		difference := a[i] - b[i]
		overflow |= (a[i] ^ b[i]) & (difference ^ a[i])
		out[i] = difference
	}
	return overflow >= 0
}

func multiplyIntegers(out, a, b []int64) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		product, fits := MultiplyExactly(a[i], b[i])
		if !fits {
			return false
		}
		out[i] = product
	}
	return true
}

func (op Operator) divideIntegers(out, a, b []int64) bool {
	a, b, remainders := a[:len(out)], b[:len(out)], op == Remainder
	for i := range out {
		switch {
		case b[i] == 0 || b[i] == -1 && a[i] == math.MinInt64:
			return false
		case remainders:
			out[i] = a[i] % b[i]
		default:
			out[i] = a[i] / b[i]
		}
	}
	return true
}

// divideSmall multiplies by the divisor's reciprocal, which is exact for 32-bit numbers (Lemire, Kaser
// and Kurz, "Faster remainder by direct computation"). It reports false if a dividend is no such number.
func (op Operator) divideSmall(out, dividends []int64, divisor uint64) bool {
	reciprocal, all := math.MaxUint64/divisor+1, int64(0)
	dividends = dividends[:len(out)]
	for i, n := range dividends {
		quotient, _ := bits.Mul64(reciprocal, uint64(n))
		out[i] = int64(quotient)
		all |= n
	}
	if op == Remainder {
		for i, n := range dividends {
			out[i] = n - out[i]*int64(divisor)
		}
	}
	return all>>32 == 0
}

func (op Operator) unsignedRow(r *Row) error {
	a, b := r.Uint(0), r.Uint(1)
	var result, overflow uint64
	switch {
	case op == Add:
		result, overflow = bits.Add64(a, b, 0)
	case op == Subtract:
		result, overflow = bits.Sub64(a, b, 0)
	case op == Multiply:
		overflow, result = bits.Mul64(a, b)
	case b == 0:
		return ErrDivisionByZero
	case op == Divide:
		result = a / b
	default:
		result = a % b
	}
	if overflow != 0 {
		return ErrUnsignedOverflow
	}
	return r.AddUint(result)
}

func (op Operator) floatRow(r *Row) error {
	var result [1]int64
	if op.floatBlock(result[:], [][]int64{r.Numbers(0), r.Numbers(1)}) {
		return r.AddInt(result[0])
	}
	if r.Float(1) == 0 && (op == Divide || op == Remainder) {
		return ErrDivisionByZero
	}
	return ErrNotFinite
}

func (op Operator) floatBlock(out []int64, in [][]int64) bool {
	encode, decode := document.EncodeFloat64, document.DecodeFloat64
	a, b := in[0][:len(out)], in[1][:len(out)]
	switch op {
	case Add:
		for i := range out {
			out[i] = encode(decode(a[i]) + decode(b[i]))
		}
	case Subtract:
		for i := range out {
			out[i] = encode(decode(a[i]) - decode(b[i]))
		}
	case Multiply:
		for i := range out {
			out[i] = encode(decode(a[i]) * decode(b[i]))
		}
	case Divide:
		for i := range out {
			out[i] = encode(decode(a[i]) / decode(b[i]))
		}
	default:
		for i := range out {
			out[i] = encode(remainder(decode(a[i]), decode(b[i])))
		}
	}
	return AllFinite(out)
}

// AllFinite reports whether no encoded Float64 is infinite or NaN.
func AllFinite(encoded []int64) bool {
	const largest = 0x7FEF_FFFF_FFFF_FFFF // of the bits of a finite number, without the sign
	var beyond int64
	for _, n := range encoded {
		beyond |= largest - (n ^ n>>63)
	}
	return beyond >= 0
}

// Negate returns a signed number with the opposite sign.
func Negate(origin Origin, e Expr) Expr {
	if e.Type().Kind == Float64 {
		return Arithmetic(origin, Multiply, e, Const(e.Type(), FloatValue(-1)))
	}
	return Arithmetic(origin, Subtract, Const(e.Type(), IntValue(0)), e)
}
