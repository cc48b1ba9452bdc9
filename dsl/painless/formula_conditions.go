package painless

import (
	"slices"

	"github.com/taut-search/taut/engine/bounds"
)

// A condition is a vector of kindBool, which gives 0 or 1.

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

var (
	comparisons = map[string]func(a, b float64) float64{
		"<": func(a, b float64) float64 { return truth(a < b) }, "<=": func(a, b float64) float64 { return truth(a <= b) },
		">": func(a, b float64) float64 { return truth(a > b) }, ">=": func(a, b float64) float64 { return truth(a >= b) },
		"==": func(a, b float64) float64 { return truth(a == b) }, "!=": func(a, b float64) float64 { return truth(a != b) },
	}
	never, surely = always(kindBool, 0), always(kindBool, 1)
)

// condition returns nil unless the expression is a condition that a Formula can test.
func (c *formulaBuilder) condition(e expression) *vector {
	if c.tooLarge() {
		return nil
	}
	switch e := e.(type) {
	case *unary:
		if e.operator == "!" {
			return c.choice(c.condition(e.operand), never, surely)
		}
	case *binary:
		switch e.operator {
		case "&&":
			return c.choice(c.condition(e.left), c.condition(e.right), never)
		case "||":
			return c.choice(c.condition(e.left), surely, c.condition(e.right))
		}
		return comparison(comparisons[e.operator], c.number(e.left), c.number(e.right))
	case *conditional:
		return c.choice(c.condition(e.condition), c.condition(e.then), c.condition(e.otherwise))
	case *field:
		if e.name == "empty" {
			return comparison(comparisons["=="], c.size(e.object), always(kindInt, 0))
		}
	case *methodCall:
		if e.name == "isEmpty" && len(e.arguments) == 0 {
			return comparison(comparisons["=="], c.size(e.object), always(kindInt, 0))
		}
	}
	if v := c.constant(e); v.IsBool() {
		return always(kindBool, truth(v.Bool()))
	}
	return nil
}

func comparison(compare func(a, b float64) float64, left, right *vector) *vector {
	if compare == nil || left == nil || right == nil {
		return nil
	}
	apply := compare
	if left.kind == kindFloat || right.kind == kindFloat {
		if k, known := promotion(left.kind, right.kind); !known {
			return nil
		} else if k == kindFloat {
			apply = func(a, b float64) float64 { return compare(float64(float32(a)), float64(float32(b))) }
		}
	}
	return joined(kindBool, left, right, apply, func(a, b bounds.Range, _ func(a, b float64) float64) bounds.Range {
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

// choice takes one of two results for each document. Unless all take the same, it computes both for
// all of them, and marks as skipped those whose result it will drop.
func (f *Formula) choice(condition, then, otherwise *vector) *vector {
	if condition == nil || then == nil || otherwise == nil {
		return nil
	}
	k := then.kind
	if k != otherwise.kind {
		if k == kindFloat || otherwise.kind == kindFloat { // the other would be rounded, unless it is a def
			return nil
		}
		k = kindVaries
	}
	var holds, others []float64
	var skipped []bool
	fillWhere := func(wanted float64, branch *vector, out []float64) bool {
		outer := f.skipped
		skipped = skipped[:0]
		for i, result := range holds {
			skipped = append(skipped, result != wanted || outer != nil && outer[i])
		}
		f.skipped = skipped
		ok := branch.fill(out)
		f.skipped = outer
		return ok
	}
	fill := func(out []float64) bool {
		holds, others = sized(holds, len(out)), sized(others, len(out))
		switch {
		case !condition.fill(holds):
			return false
		case !slices.Contains(holds, 0):
			return then.fill(out)
		case !slices.Contains(holds, 1):
			return otherwise.fill(out)
		}
		ok := fillWhere(1, then, out) && fillWhere(0, otherwise, others)
		for i, other := range others {
			if holds[i] == 0 {
				out[i] = other
			}
		}
		return ok
	}
	return &vector{kind: k, fill: fill, bounds: func() bounds.Range { return rangeOfChoice(condition.bounds(), then, otherwise) }}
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
