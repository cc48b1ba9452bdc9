package sql

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/engine/table"
)

// lower checks a node, and returns what computes it.
func (c *compiler) lower(n *node, s *scope) value {
	c.step(n)
	defer c.leave()
	if s.grouping != nil && !n.aggregates {
		if v, is := c.asKey(n, s.grouping); is {
			return v
		}
	}
	v := value{at: n.at, key: s.grouping != nil && !n.aggregates}
	switch n.kind {
	case literalNode:
		v.Expr = n.constant
	case starNode:
		problem(n.at, "[%s] can only be an item of SELECT, or be counted", n.at.Text)
	case nameNode:
		column := *s.resolve(n)
		column.value.at = n.at
		v = c.read(&column, s)
		v.at = n.at
	case castNode:
		v.Expr = c.cast(n.at, c.operandOf(n.args[0], s).Expr, n.to)
	case operatorNode:
		v.Expr = c.operator(n, s)
	case callNode:
		v.Expr, v.bucketing = c.call(n, s)
	}
	return v
}

// operandOf lowers the argument of a scalar function, for which several values are an error unless the request is lenient.
func (c *compiler) operandOf(n *node, s *scope) value {
	v := c.lower(n, s)
	if c.lenient {
		v.Expr = c.single(v)
	}
	return v
}

// truth lowers a condition.
func (c *compiler) truth(n *node, s *scope) table.Expr { return asTruth(c.operandOf(n, s)) }

func asTruth(v value) table.Expr {
	if v.Type() != table.Boolean && !isNull(v.Type()) {
		problem(v.at, "Condition expression needs to be boolean, found [%s]", strings.ToUpper(typeName(v.Type())))
	}
	return table.Retype(v.Expr, table.Boolean)
}

var comparisons = map[string]table.Comparison{
	"=": table.Equal, "!=": table.NotEqual, "<": table.Less, "<=": table.LessOrEqual, ">": table.Greater, ">=": table.GreaterOrEqual,
}

func symbolOf(comparison table.Comparison) string {
	symbols := slices.Collect(maps.Keys(comparisons))
	return symbols[slices.IndexFunc(symbols, func(symbol string) bool { return comparisons[symbol] == comparison })]
}

func (c *compiler) operator(n *node, s *scope) table.Expr {
	args := make([]value, len(n.args))
	for i, arg := range n.args {
		args[i] = c.operandOf(arg, s)
	}
	switch n.name {
	case "AND", "OR":
		conditions := make([]table.Expr, len(args))
		for i, arg := range args {
			conditions[i] = asTruth(arg)
		}
		if n.name == "AND" {
			return table.And(n.at, conditions...)
		}
		return table.Or(n.at, conditions...)
	case "NOT":
		return table.Not(n.at, asTruth(args[0]))
	case "IS NULL":
		return table.IsNull(args[0].Expr)
	case "IN":
		return c.in(n, args, s)
	case "LIKE", "RLIKE":
		return like(n, args[0])
	case "NEGATE":
		return c.arithmetic(n.at, table.Multiply, value{Expr: table.Const(byteType, table.IntValue(-1))}, args[0])
	case "<=>":
		_, operands := c.unify(n.at, args)
		return table.Call(n.at, nullSafeEquals, operands...)
	}
	if comparison := comparisons[n.name]; comparison != 0 {
		operands := c.compared(n.at, args, s)
		return table.Compare(n.at, comparison, operands[0], operands[1])
	}
	return c.arithmetic(n.at, table.Operator(n.name), args[0], args[1])
}

func (c *compiler) in(n *node, args []value, s *scope) table.Expr {
	for _, item := range args[1:] {
		if _, constant := item.Expr.(*table.Constant); !constant {
			problem(item.at, "Comparisons against fields are not (currently) supported; offender [%s] in [%s]", item.at.Text, n.at.Text)
		}
	}
	operands := c.compared(n.at, args, s)
	return table.In(n.at, operands[0], operands[1:]...)
}

// compared unifies the operands of a comparison. In a condition, constants are rounded like the field that they meet.
func (c *compiler) compared(at table.Origin, args []value, s *scope) []table.Expr {
	_, operands := c.unify(at, args)
	if s.exact {
		field := cmp.Or(args[0].field, args[1].field)
		for i, operand := range operands {
			operands[i] = functions.AsStored(operand, field)
		}
	}
	return operands
}

func like(n *node, text value) table.Expr {
	if !isString(text.Type()) && !isNull(text.Type()) {
		problem(n.at, "first argument of [%s] must be [string], found value [%s] type [%s]", n.at.Text, text.at.Text, typeName(text.Type()))
	}
	matcher := functions.Like
	if n.name == "RLIKE" {
		matcher = functions.RLike
	}
	f, err := matcher(n.args[1].constant.Values[0].Term)
	if err != nil {
		problem(n.at, "%s", err)
	}
	return table.Call(n.at, f, text.Expr)
}

// unify gives some values their common type. A constant string takes that of the others.
func (c *compiler) unify(at table.Origin, values []value) (t table.Type, cells []table.Expr) {
	t = table.NullType
	quoted := false
	for _, v := range values {
		if _, constant := v.Expr.(*table.Constant); constant && isString(v.Type()) {
			quoted = true
			continue
		}
		common, exists := commonType(t, v.Type())
		if !exists {
			problem(at, "[%s] has arguments with incompatible types [%s] and [%s]", at.Text, typeName(t), typeName(v.Type()))
		}
		t = common
	}
	if quoted && isNull(t) {
		t = table.Keyword
	} else if quoted && t == dateType {
		t = datetimeType
	}
	for _, v := range values {
		cells = append(cells, c.widen(at, v.Expr, t))
	}
	return t, cells
}

// areEqual reports whether the first two arguments have the same value, or both have none.
func areEqual(r *table.Row) bool {
	return r.Count(0) == r.Count(1) && (r.Count(0) == 0 || r.Value(0, 0) == r.Value(1, 0))
}

var nullSafeEquals = &table.Function{
	Name: "<=>", Type: table.Boolean, Takes: table.WholeCells, Row: func(r *table.Row) error { return r.AddBool(areEqual(r)) },
}
