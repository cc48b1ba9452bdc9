package functions

import (
	"cmp"
	"math"
	"strings"

	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

var (
	summands   = either("date_nanos, datetime or numeric", numbers, dates, spans)
	equatable  = either("boolean, date, geometry, ip, string, version or numeric", ordered, geometries)
	sortable   = either("date, ip, string, version or numeric", dates, addresses, stringTypes, versions, numbers)
	twoNumbers = takes(numbers.named("left"), numbers.named("right"))
	conditions = takes(booleans.named("left"), booleans.named("right").repeated())
	patterns   = takes(stringTypes.named("string"), stringTypes.named("pattern").constant().repeated())
)

var operators = []*Definition{
	{Name: "+", Parameters: takes(anything.named("left"), anything.named("right")), build: additive(table.Add),
		Doc:     "Adds two numbers, two spans of time, or a span to a date.",
		Example: `"2024-01-31"::date + 1 month`, Result: `"2024-02-29T00:00:00.000Z"`},
	{Name: "-", Parameters: takes(anything.named("left"), anything.named("right")), build: additive(table.Subtract),
		Doc: "Subtracts a number from a number, or a span of time from a span or a date.", Example: `5 - 7`, Result: `-2`},
	{Name: "*", Parameters: twoNumbers, build: arithmetic(table.Multiply),
		Doc: "Multiplies two numbers.", Example: `3 * 1.5`, Result: `4.5`},
	{Name: "/", Parameters: twoNumbers, build: arithmetic(table.Divide),
		Doc: "Divides two numbers, rounding towards zero if both are whole.", Example: `7 / 2`, Result: `3`},
	{Name: "%", Parameters: twoNumbers, build: arithmetic(table.Remainder),
		Doc: "Gives the remainder of a division, with the sign of the left side.", Example: `-7 % 4`, Result: `-3`},
	{Name: "neg", Parameters: takes(either("numeric, date_period or time_duration", numbers, spans).named("value")), build: negate,
		Doc: "Reverses the sign of a number or a span of time.", Example: `-(1 + 2)`, Result: `-3`},
	comparison(table.Equal, equatable, "equals", `"1.2.3"::version == "1.2.3"`),
	comparison(table.NotEqual, equatable, "differs from", `1 != 1.5`),
	comparison(table.Less, sortable, "is less than", `"1.9.0"::version < "1.10.0"`),
	comparison(table.LessOrEqual, sortable, "is at most", `"a" <= "b"`),
	comparison(table.Greater, sortable, "is greater than", `"2024-01-01T00:00:00.000000001Z"::date_nanos > "2024-01-01"::date`),
	comparison(table.GreaterOrEqual, sortable, "is at least", `2 >= 2.0`),
	{Name: "=~", Parameters: takes(stringTypes.named("left"), stringTypes.named("right")), build: calling(equalIgnoringCase),
		Doc: "Says whether two strings are equal but for their case.", Example: `"Taut" =~ "TAUT"`, Result: `true`},
	{Name: "and", Parameters: conditions,
		build: func(c *Call) (table.Expr, error) { return table.And(c.Origin, c.expressions()...), nil },
		Doc:   "Is false if either side is, and otherwise null if either side is.", Example: `false AND null`, Result: `false`},
	{Name: "or", Parameters: conditions,
		build: func(c *Call) (table.Expr, error) { return table.Or(c.Origin, c.expressions()...), nil },
		Doc:   "Is true if either side is, and otherwise null if either side is.", Example: `false OR null`, Result: `null`},
	{Name: "not", Parameters: takes(booleans.named("condition")),
		build: func(c *Call) (table.Expr, error) { return table.Not(c.Origin, c.arg(0)), nil },
		Doc:   "Reverses a condition.", Example: `NOT 1 > 2`, Result: `true`},
	{Name: "in", Parameters: takes(equatable.named("value"), equatable.named("candidate").repeated()), build: in,
		Doc: "Says whether a value equals any in a list.", Example: `2 IN (1, 2.0)`, Result: `true`},
	{Name: "like", Parameters: patterns, build: matching(Like),
		Doc:     "Says whether a whole string fits any of some patterns, in which `*` is any text and `?` one character.",
		Example: `"search" LIKE "s?a*"`, Result: `true`},
	{Name: "rlike", Parameters: patterns, build: matching(RLike),
		Doc:     "Says whether a whole string fits any of some regular expressions, in Lucene's syntax.",
		Example: `"ab12" RLIKE "[a-z]+<1-20>"`, Result: `true`},
	{Name: "is null", Parameters: takes(anything.named("value")),
		build: func(c *Call) (table.Expr, error) { return table.IsNull(c.arg(0)), nil },
		Doc:   "Says whether there is no value.", Example: `null IS NULL`, Result: `true`},
}

func (c *Call) incompatible(op table.Operator) error {
	return c.problemf("[%s] has arguments with incompatible types [%s] and [%s]", op, typeName(c.typeOf(0)), typeName(c.typeOf(1)))
}

func arithmetic(op table.Operator) builder {
	return func(c *Call) (table.Expr, error) {
		t, err := c.unifyAll()
		switch {
		case err != nil:
			return nil, c.incompatible(op)
		case t == table.NullType:
			return table.Const(t), nil
		}
		return table.Arithmetic(c.Origin, op, c.arg(0), c.arg(1)), nil
	}
}

// additive is arithmetic that also takes dates and spans.
func additive(op table.Operator) builder {
	return func(c *Call) (_ table.Expr, err error) {
		for i := range c.Arguments {
			switch other := c.typeOf(1 - i); {
			case tabular.IsDate(other):
				c.Arguments[i], err = castLiteral(c.Arguments[i], tabular.Period)
			case tabular.IsSpan(other):
				c.Arguments[i], err = castLiteral(c.Arguments[i], tabular.Date)
			}
			if err != nil {
				return nil, err
			}
			if t := c.typeOf(i); t != table.NullType && !summands.has(t) {
				return nil, c.mustBe(i, summands.Label)
			}
		}
		a, b := c.typeOf(0), c.typeOf(1)
		if temporal := either("", dates, spans); temporal.has(a) || temporal.has(b) {
			return addTimes(c, op)
		}
		return arithmetic(op)(c)
	}
}

func addTimes(c *Call, op table.Operator) (table.Expr, error) {
	left, right := c.arg(0), c.arg(1)
	if tabular.IsDate(right.Type()) {
		if op == table.Subtract && tabular.IsSpan(left.Type()) {
			return nil, c.problemf("[-] arguments are in unsupported order: cannot subtract a [%s] value [%s] from a [%s] amount [%s]",
				strings.ToUpper(typeName(right.Type())), c.Arguments[1].Origin.Text,
				strings.ToUpper(left.Type().Name), c.Arguments[0].Origin.Text)
		}
		left, right = right, left
	}
	by, known := spanOf(right)
	if op == table.Subtract {
		by = by.negated()
	}
	switch t := left.Type(); {
	case t == table.NullType:
		return table.Const(right.Type()), nil
	case right.Type() == table.NullType:
		return table.Const(t), nil
	case !tabular.IsSpan(right.Type()) || !tabular.IsDate(t) && t != right.Type():
		return nil, c.incompatible(op)
	case !known || table.IsNullConstant(left):
		return table.Const(t), nil
	case tabular.IsDate(t):
		return shift(c.Origin, left, by), nil
	case t == tabular.Duration:
		return c.evaluate(table.Arithmetic(c.Origin, op, left, right))
	}
	from, _ := spanOf(left)
	return c.constant(span{months: from.months + by.months, days: from.days + by.days}.constant(tabular.Period))
}

// constant makes the failure of a constant a mistake in the query.
func (c *Call) constant(value *table.Constant, err error) (table.Expr, error) {
	if err != nil {
		return nil, c.problemf("invalid [%s]: %s", c.Origin.Text, causeOf(err))
	}
	return value, nil
}

func (c *Call) evaluate(e table.Expr) (table.Expr, error) { return c.constant(table.Evaluate(e)) }

func negate(c *Call) (table.Expr, error) {
	switch t := c.typeOf(0); {
	case t == table.Unsigned:
		return nil, c.problemf("negation unsupported for arguments of type [unsigned_long] in expression [%s]", c.Origin.Text)
	case t == table.NullType || table.IsNullConstant(c.arg(0)):
		return c.arg(0), nil
	case tabular.IsSpan(t):
		s, _ := spanOf(c.arg(0))
		return c.constant(s.negated().constant(t))
	}
	return table.Negate(c.Origin, c.arg(0)), nil
}

func comparison(op table.Comparison, types Types, verb, example string) *Definition {
	return &Definition{
		Name: op.String(), Parameters: takes(types.named("left"), types.named("right")),
		Doc: "Says whether the left side " + verb + " the right.", Example: example, Result: "true",
		build: func(c *Call) (table.Expr, error) {
			if err := c.makeComparable(); err != nil {
				return nil, err
			}
			if _, err := c.unifyAll(); err != nil {
				return nil, c.incomparable()
			}
			if e, err := c.compareByIndex(op); e != nil || err != nil {
				return e, err
			}
			c.roundAsStored()
			if e := cmp.Or(compareDistance(op, c.arg(0), c.arg(1)), compareDistance(op.Mirrored(), c.arg(1), c.arg(0))); e != nil {
				return e, nil
			}
			return table.Compare(c.Origin, op, c.arg(0), c.arg(1)), nil
		},
	}
}

func (c *Call) incomparable() error {
	a, b := typeName(c.typeOf(0)), typeName(c.typeOf(1))
	if c.typeOf(0) == table.Unsigned || c.typeOf(1) == table.Unsigned {
		return c.problemf("first argument of [%s] is [%s] and second is [%s]. "+
			"[unsigned_long] can only be operated on together with another [unsigned_long]", c.Origin.Text, a, b)
	}
	if tabular.IsNumber(c.typeOf(0)) {
		a = "numeric"
	}
	return c.problemf("first argument of [%s] is [%s] so second argument must also be [%s] but was [%s]", c.Origin.Text, a, a, b)
}

// makeComparable casts string literals to the type that they meet, and dates to date_nanos if they meet those.
func (c *Call) makeComparable() (err error) {
	met := table.NullType
	for _, a := range c.Arguments {
		if t := a.Type(); met == table.NullType && either("", dates, addresses, versions, booleans).has(t) || t == tabular.DateNanos {
			met = t
		}
	}
	for i := 0; i < len(c.Arguments) && met != table.NullType && err == nil; i++ {
		a := &c.Arguments[i]
		if met == tabular.DateNanos && a.Type() == tabular.Date {
			a.Expr = table.Call(c.Origin, nearestNanos, a.Expr)
		}
		*a, err = castLiteral(*a, met)
	}
	return err
}

// nearestNanos turns a date into nanoseconds. One that they cannot hold still compares rightly with all that they can.
var nearestNanos = ascending(numberFunction("nearest_nanos", tabular.DateNanos, func(millis int64) (int64, error) {
	if millis > math.MaxInt64/nanosPerMilli {
		return math.MaxInt64, nil
	}
	return max(millis, -1) * nanosPerMilli, nil
}))

func ascending(f *table.Function) *table.Function {
	f.Ascending = true
	return f
}

func in(c *Call) (table.Expr, error) {
	if err := c.makeComparable(); err != nil {
		return nil, err
	}
	if _, err := c.unifyAll(); err != nil {
		return nil, err
	}
	if e, err := c.askIndex(table.Equal, c.Arguments[0], c.expressions()[1:]); e != nil || err != nil {
		return e, err
	}
	c.roundAsStored()
	return table.In(c.Origin, c.arg(0), c.expressions()[1:]...), nil
}

var equalIgnoringCase = &table.Function{Name: "=~", Type: table.Boolean, Row: func(r *table.Row) error {
	return r.AddBool(strings.EqualFold(r.Text(0), r.Text(1)))
}}
