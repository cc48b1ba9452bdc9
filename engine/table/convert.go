package table

import (
	"fmt"
	"math"

	"github.com/taut-search/taut/engine/document"
)

// Convert turns each number or Bool into a type of number. A fraction is rounded half up, and a
// value that the type cannot hold fails.
func Convert(origin Origin, e Expr, to Type) Expr {
	from := e.Type().Kind
	switch {
	case from == Null:
		return Const(to)
	case from == to.Kind || from < to.Kind && to.Kind <= Int64:
		return Retype(e, to)
	}
	f := &Function{Name: "to_" + to.Name, Type: to, Takes: EachValue, Ascending: true}
	f.Row = func(r *Row) error {
		if n, fits := ConvertNumber(r.Int(0), from, to.Kind); fits {
			return r.AddInt(n)
		}
		return OutOfRange(r.Value(0, 0), from, to)
	}
	f.Block = func(out []int64, in [][]int64) bool {
		if to.Kind == Float64 && from != Uint64 {
			for i, n := range in[0][:len(out)] {
				out[i] = document.EncodeFloat64(float64(n))
			}
			return true
		}
		fits := true
		for i := 0; fits && i < len(out); i++ {
			out[i], fits = ConvertNumber(in[0][i], from, to.Kind)
		}
		return fits
	}
	return Call(origin, f, e)
}

// OutOfRange is the failure of a number that a type cannot hold.
func OutOfRange(v Value, from Kind, to Type) error {
	var number any = v.Number
	switch from {
	case Float64:
		number = v.Float()
	case Uint64:
		number = v.Uint()
	}
	return fmt.Errorf("[%v] out of [%s] range", number, to.Name)
}

// ConvertNumber is Convert for one encoded number.
func ConvertNumber(n int64, from, to Kind) (converted int64, fits bool) {
	switch {
	case from == to:
		return n, true
	case to == Float64:
		return document.EncodeFloat64(from.Encoding().Float(n)), true
	case from == Float64:
		return roundTo(document.DecodeFloat64(n), to)
	case to == Uint64:
		return document.EncodeUnsigned(uint64(n)), n >= 0
	case from == Uint64:
		n = int64(document.DecodeUnsigned(n))
		return n, n >= 0 && (to == Int64 || n <= math.MaxInt32)
	}
	return n, to == Int64 || int64(int32(n)) == n
}

func roundTo(x float64, to Kind) (rounded int64, fits bool) {
	whole := math.Floor(x)
	if x-whole >= 0.5 {
		whole++
	}
	switch {
	case to == Uint64:
		return document.EncodeUnsigned(uint64(whole)), whole >= 0 && whole < 1<<64
	case to == Int32:
		return int64(whole), whole >= math.MinInt32 && whole <= math.MaxInt32
	case whole == 1<<63: // which is what the largest Int64 becomes as a Float64
		return math.MaxInt64, true
	}
	return int64(whole), whole >= math.MinInt64 && whole < 1<<63
}
