package painless

import "github.com/taut-search/taut/engine/table"

// Emission is Formula for a script that emits at most one value, of a type, and does nothing else but branch.
func (p *Program) Emission(t table.Type, params *Map, inputs Inputs) *Formula {
	c := newFormulaBuilder(params, inputs)
	return c.finish(c.emitted(t, p.body))
}

// emitted returns what a statement emits, which is null where it emits nothing. It returns nil if the statement does more.
func (c *formulaBuilder) emitted(t table.Type, s statement) *vector {
	switch s := s.(type) {
	case *block:
		if len(s.statements) == 1 {
			return c.emitted(t, s.statements[0])
		}
	case *branch:
		then, otherwise := c.emitted(t, s.then), &vector{expr: table.Const(t), bounds: unbounded}
		if s.otherwise != nil {
			otherwise = c.emitted(t, s.otherwise)
		}
		return choice(c.condition(s.condition), then, otherwise)
	case *evaluation:
		if call, ok := s.expression.(*functionCall); ok && call.name == "emit" && len(call.arguments) == 1 {
			return c.ofType(t, call.arguments[0])
		}
	}
	return nil
}

// ofType returns nil unless an expression can be passed as a type without a cast.
func (c *formulaBuilder) ofType(t table.Type, e expression) *vector {
	var v *vector
	switch t {
	case table.Keyword:
		v = c.text(e)
	case table.Boolean:
		v = c.condition(e)
	default:
		v = c.number(e)
	}
	if v == nil || v.expr.Type().Kind > t.Kind {
		return nil
	}
	return &vector{expr: table.Convert(table.Origin{}, v.expr, t), bounds: unbounded}
}
