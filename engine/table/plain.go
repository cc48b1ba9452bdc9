package table

import (
	"errors"

	"github.com/taut-search/taut/engine/document"
)

// AddFinite is Row.AddFloat, and fails if the number is infinite or NaN.
func AddFinite(r *Row, x float64) error { return addFinite(r.out, x) }

// MapFloats applies a function to a Float64. It fails where the result is not finite.
func MapFloats(name string, f func(x float64) float64, e Expr) Expr {
	return Call(Origin{}, &Function{
		Name: name, Type: Double,
		Row: func(r *Row) error { return AddFinite(r, f(r.Float(0))) },
		Block: func(out []int64, in [][]int64) bool {
			for i, n := range in[0][:len(out)] {
				out[i] = document.EncodeFloat64(f(document.DecodeFloat64(n)))
			}
			return AllFinite(out)
		},
	}, e)
}

// JoinFloats is MapFloats for two arguments.
func JoinFloats(name string, f func(x, y float64) float64, a, b Expr) Expr {
	return Call(Origin{}, &Function{
		Name: name, Type: Double,
		Row: func(r *Row) error { return AddFinite(r, f(r.Float(0), r.Float(1))) },
		Block: func(out []int64, in [][]int64) bool {
			for i := range out {
				out[i] = document.EncodeFloat64(f(document.DecodeFloat64(in[0][i]), document.DecodeFloat64(in[1][i])))
			}
			return AllFinite(out)
		},
	}, a, b)
}

var size = &Function{
	Name: "size", Type: Integer, Takes: WholeCells,
	Row: func(r *Row) error { return r.AddInt(int64(r.Count(0))) },
	Block: func(out []int64, _ [][]int64) bool {
		for i := range out {
			out[i] = 1
		}
		return true
	},
}

// Size is the number of values in a cell.
func Size(e Expr) Expr { return Call(Origin{}, size, e) }

// Required is the cells of a column in a Computation, which fails unless each has exactly one value.
func Required(c *Column) Expr { return required{c} }

type required struct{ *Column }

func (r required) arguments() []Expr        { return []Expr{r.Column} }
func (r required) open(w *worker) evaluator { return requiredEvaluator{r.Column.open(w)} }

type requiredEvaluator struct{ evaluator }

var errNotOneValue = errors.New("a cell has no value, or several")

func (e requiredEvaluator) evaluate(b *batch) *Vector {
	v := e.evaluator.evaluate(b)
	if !v.OneEach() {
		check(errNotOneValue)
	}
	return v
}
