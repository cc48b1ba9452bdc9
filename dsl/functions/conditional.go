package functions

import (
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

var rivals = takes(ordered.named("value").repeated())

var conditionals = []*Definition{
	{Name: "case", Parameters: takes(booleans.named("condition"), anything.named("value").repeated()), build: firstTrue,
		Doc:     "Takes pairs of a condition and a value, and gives the first value whose condition is true, or else an odd last one.",
		Example: `CASE(1 > 2, "a", 2 > 1, "b", "c")`, Result: `"b"`},
	{Name: "coalesce", Parameters: takes(storable.named("value").repeated()), build: unified(coalesce),
		Doc: "Gives the first argument that is not null.", Example: `COALESCE(null, 1, 2.5)`, Result: `1.0`},
	{Name: "greatest", Parameters: rivals, build: unified(Greatest),
		Doc: "Gives the greatest value of all arguments, or null if one is.", Example: `GREATEST(1, [7, 3], 5)`, Result: `7`},
	{Name: "least", Parameters: rivals, build: unified(Least),
		Doc: "Gives the least value of all arguments, or null if one is.", Example: `LEAST("b", "a")`, Result: `"a"`},
}

// unified is the builder of a function whose arguments and result have one type.
func unified(build func(origin table.Origin, t table.Type, arguments ...table.Expr) table.Expr) builder {
	return func(c *Call) (table.Expr, error) {
		t, err := c.unifyAll()
		if err != nil {
			return nil, err
		}
		return build(c.Origin, t, c.expressions()...), nil
	}
}

func coalesce(_ table.Origin, t table.Type, cells ...table.Expr) table.Expr {
	return table.Coalesce(t, cells...)
}

func firstTrue(c *Call) (table.Expr, error) {
	var results []int
	for i := range c.Arguments {
		if i%2 == 1 || i == len(c.Arguments)-1 {
			results = append(results, i)
		} else if t := c.typeOf(i); t != table.Boolean && t != table.NullType {
			return nil, c.mustBe(i, booleans.Label)
		}
	}
	t, err := c.unify(results...)
	if err != nil {
		return nil, err
	}
	branches := make([]table.Branch, len(results))
	for n, i := range results {
		branches[n].Then = c.arg(i)
		if i%2 == 1 {
			branches[n].When, branches[n].Origin = c.arg(i-1), c.Arguments[i-1].Origin
		}
	}
	if tabular.IsSpan(t) && len(table.ColumnsOf(c.expressions()...)) > 0 {
		return nil, c.problemf("a span of time must be a constant, received [%s]", c.Origin.Text)
	}
	return table.Choose(t, branches...), nil
}

// Greatest gives the greatest of all values of its arguments, which have one type. It is null if any of them is.
func Greatest(origin table.Origin, t table.Type, arguments ...table.Expr) table.Expr {
	return table.Call(origin, extreme("greatest", t, 1), arguments...)
}

// Least is the opposite of Greatest.
func Least(origin table.Origin, t table.Type, arguments ...table.Expr) table.Expr {
	return table.Call(origin, extreme("least", t, -1), arguments...)
}

// extreme picks the value that compares with all others as a sign says.
func extreme(name string, t table.Type, sign int) *table.Function {
	f := &table.Function{Name: name, Type: t, Takes: table.WholeCells, Row: func(r *table.Row) error {
		var best table.Value
		for arg := range r.Len() {
			if r.Count(arg) == 0 {
				return nil
			}
			for i := range r.Count(arg) {
				if v := r.Value(arg, i); arg+i == 0 || v.Compare(best) == sign {
					best = v
				}
			}
		}
		return r.Add(t.Kind, best)
	}}
	if t.Kind == table.Bytes {
		return f
	}
	flip := int64(sign >> 1) // Inverting all bits reverses the order.
	f.Block = func(out []int64, in [][]int64) bool {
		copy(out, in[0])
		for _, numbers := range in[1:] {
			for i, n := range numbers[:len(out)] {
				out[i] = max(out[i]^flip, n^flip) ^ flip
			}
		}
		return true
	}
	return f
}
