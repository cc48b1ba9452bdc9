package painless

import (
	"cmp"

	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/table"
)

// A condition is a vector of kindBool, which gives 0 or 1.

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

var (
	comparisons = map[string]table.Comparison{
		"<": table.Less, "<=": table.LessOrEqual, ">": table.Greater, ">=": table.GreaterOrEqual, "==": table.Equal, "!=": table.NotEqual,
	}
	never, surely, zero = always(Bool(false)), always(Bool(true)), always(Int(0))
)

// condition returns nil unless the expression is a condition that a Formula can test.
func (c *formulaBuilder) condition(e expression) *vector {
	if c.tooLarge() {
		return nil
	}
	switch e := e.(type) {
	case *unary:
		if e.operator == "!" {
			return choice(c.condition(e.operand), never, surely)
		}
	case *binary:
		switch e.operator {
		case "&&":
			return choice(c.condition(e.left), c.condition(e.right), never)
		case "||":
			return choice(c.condition(e.left), surely, c.condition(e.right))
		}
		if equality := c.equalTexts(e); equality != nil {
			return equality
		}
		return comparison(comparisons[e.operator], c.number(e.left), c.number(e.right))
	case *conditional:
		return choice(c.condition(e.condition), c.condition(e.then), c.condition(e.otherwise))
	case *field:
		if e.name == "empty" {
			return comparison(comparisons["=="], c.size(e.object), zero)
		}
	case *methodCall:
		if test := c.stringMethod(e, kindBool); test != nil {
			return test
		}
		if e.name == "isEmpty" && len(e.arguments) == 0 {
			return comparison(comparisons["=="], c.size(e.object), zero)
		}
	}
	if v := c.constant(e); v.IsBool() {
		return always(v)
	}
	return nil
}

func comparison(wanted table.Comparison, left, right *vector) *vector {
	if wanted == 0 || left == nil || right == nil {
		return nil
	}
	k, known := promotion(left.kind, right.kind)
	if !known {
		return nil
	}
	apply := func(a, b float64) float64 {
		if k == kindFloat {
			a, b = float64(float32(a)), float64(float32(b))
		}
		return truth(wanted.Holds(cmp.Compare(a, b)))
	}
	expr := table.Compare(table.Origin{}, wanted, left.as(k), right.as(k))
	return joined(kindBool, expr, left, right, apply, func(a, b bounds.Range, _ func(a, b float64) float64) bounds.Range {
		switch {
		case !a.Join(b).Known():
			return bounds.Unknown
		case a.Hi < b.Lo || b.Hi < a.Lo || a.Lo == a.Hi && a == b:
			if r := bounds.Between(apply(a.Lo, b.Hi), apply(a.Hi, b.Lo)); r.Lo == r.Hi {
				return r
			}
		}
		return bounds.Between(0, 1)
	})
}

// choice takes one of two results for each document, and computes only that.
func choice(condition, then, otherwise *vector) *vector {
	if condition == nil || then == nil || otherwise == nil {
		return nil
	}
	k, t := then.kind, then.expr.Type()
	if k != otherwise.kind {
		if k == kindFloat || otherwise.kind == kindFloat { // the other would be rounded, unless it is a def
			return nil
		}
		k = kindVaries
	}
	if other := otherwise.expr.Type(); other.Kind > t.Kind {
		t = other
	}
	expr := table.Choose(t,
		table.Branch{When: condition.expr, Then: table.Convert(table.Origin{}, then.expr, t)},
		table.Branch{Then: table.Convert(table.Origin{}, otherwise.expr, t)})
	return &vector{kind: k, expr: expr, bounds: func() bounds.Range { return rangeOfChoice(condition.bounds(), then, otherwise) }}
}

func rangeOfChoice(condition bounds.Range, then, otherwise *vector) bounds.Range {
	switch condition {
	case bounds.Exactly(1):
		return then.bounds()
	case bounds.Exactly(0):
		return otherwise.bounds()
	case bounds.Between(0, 1):
		return then.bounds().Join(otherwise.bounds())
	}
	return bounds.Unknown
}

// outcome returns what statements give if they only branch and return, and else nil.
func outcome(statements []statement) expression {
	if len(statements) == 0 {
		return nil
	}
	switch s := statements[0].(type) {
	case *returning:
		return s.value
	case *block:
		return outcome(s.statements)
	case *branch:
		then, otherwise := outcome([]statement{s.then}), outcome(statements[1:])
		if s.otherwise != nil {
			otherwise = outcome([]statement{s.otherwise})
		}
		if then != nil && otherwise != nil {
			return &conditional{position: s.position, condition: s.condition, then: then, otherwise: otherwise}
		}
	}
	return nil
}
