package functions

import (
	"cmp"
	"math"

	"github.com/x448/float16"

	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// narrowings give the value that a type of field stores for a number.
var narrowings = map[string]func(float64) float64{
	"float":      func(x float64) float64 { return float64(float32(x)) },
	"half_float": func(x float64) float64 { return float64(float16.Fromfloat32(float32(x)).Float32()) },
}

// AsStored rounds a constant as a field rounds its values, which a term or a range query does too. So a filter for 19.99 finds
// the float that was written as 19.99. Any other expression stays as it is, and so does one for a field with several mapped types.
func AsStored(e table.Expr, f *tabular.Field) table.Expr {
	constant, is := e.(*table.Constant)
	if !is || len(constant.Values) != 1 || e.Type().Kind != table.Float64 || f == nil || len(f.Variants) != 1 {
		return e
	}
	narrow := narrowings[f.Variants[0].Mapped]
	if narrow == nil {
		return e
	}
	stored := narrow(constant.Values[0].Float())
	if math.IsInf(stored, 0) {
		return e
	}
	return table.Const(e.Type(), table.FloatValue(stored))
}

// roundAsStored applies AsStored to the arguments of a comparison that filters documents.
func (c *Call) roundAsStored() {
	if !c.Filtering {
		return
	}
	field := cmp.Or(c.Arguments[0].Field, c.Arguments[1].Field)
	for i := range c.Arguments {
		c.Arguments[i].Expr = AsStored(c.arg(i), field)
	}
}
