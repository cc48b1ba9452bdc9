package functions

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// Types is the types that a parameter accepts.
type Types struct {
	// Label describes them in errors and in the reference.
	Label string
	has   func(table.Type) bool
	// literal, if set, is the type that a string literal is cast to, in a function that is neither an operator nor an aggregate.
	literal table.Type
}

func (t Types) named(name string) Parameter { return Parameter{Name: name, Types: t} }

func (t Types) casting(literal table.Type) Types { t.literal = literal; return t }

func oneOf(label string, types ...table.Type) Types {
	return Types{Label: label, has: func(t table.Type) bool { return slices.Contains(types, t) }}
}

func either(label string, sets ...Types) Types {
	return Types{Label: label, has: func(t table.Type) bool {
		return slices.ContainsFunc(sets, func(set Types) bool { return set.has(t) })
	}}
}

var (
	anything = Types{Label: "any type", has: func(table.Type) bool { return true }}
	// storable is what a column can hold.
	storable = Types{Label: "any type except counter types, _source or spans of time", has: func(t table.Type) bool {
		return !tabular.IsCounter(t) && !tabular.IsSpan(t) && t != tabular.Source && t != tabular.Unsupported
	}}
	stringTypes = Types{Label: "string", has: tabular.IsString}
	numbers     = Types{Label: "numeric", has: tabular.IsNumber, literal: table.Double}
	signed      = oneOf("numeric except unsigned_long or counter types", table.Integer, table.Long, table.Double).casting(table.Double)
	integers    = oneOf("integer", table.Integer).casting(table.Integer)
	whole       = oneOf("whole number except unsigned_long or counter types", table.Integer, table.Long).casting(table.Long)
	booleans    = oneOf("boolean", table.Boolean).casting(table.Boolean)
	dates       = Types{Label: "datetime or date_nanos", has: tabular.IsDate, literal: tabular.Date}
	spans       = Types{Label: "dateperiod or timeduration", has: tabular.IsSpan, literal: tabular.Period}
	addresses   = oneOf("ip", tabular.IP).casting(tabular.IP)
	versions    = oneOf("version", tabular.Version)
	geometries  = Types{Label: "geo_point, cartesian_point, geo_shape or cartesian_shape", has: tabular.IsSpatial}
	points      = oneOf("geo_point or cartesian_point", tabular.GeoPoint, tabular.CartesianPoint)
	ordered     = either("boolean, date, ip, string, version or numeric", booleans, dates, addresses, stringTypes, versions, numbers)
)

// typeName is a type's name in messages.
func typeName(t table.Type) string {
	if t == tabular.Date {
		return "datetime"
	}
	return t.Name
}

// withoutText returns the type that a function gives for values of a type.
func withoutText(t table.Type) table.Type {
	if t == tabular.Text {
		return table.Keyword
	}
	return t
}

// commonType returns the type that two are both turned into. An unsigned_long goes with no other number.
func commonType(a, b table.Type) (_ table.Type, ok bool) {
	a, b = withoutText(a), withoutText(b)
	switch {
	case a == b || b == table.NullType:
		return a, true
	case a == table.NullType:
		return b, true
	case !signed.has(a) || !signed.has(b):
		return a, false
	case a.Kind < b.Kind:
		return b, true
	}
	return a, true
}

// widen turns an expression into a type that commonType has given for it.
func widen(a Argument, t table.Type) table.Expr {
	if a.Type().Kind == t.Kind {
		return table.Retype(a.Expr, t)
	}
	return table.Convert(a.Origin, a.Expr, t)
}

// unify gives the arguments at some positions one type, and returns that.
func (c *Call) unify(positions ...int) (table.Type, error) {
	t := table.NullType
	for _, i := range positions {
		common, ok := commonType(t, c.typeOf(i))
		if !ok {
			return t, c.mustBe(i, typeName(t))
		}
		t = common
	}
	for _, i := range positions {
		c.Arguments[i].Expr = widen(c.Arguments[i], t)
	}
	return t, nil
}

// unifyAll is unify for all arguments.
func (c *Call) unifyAll() (table.Type, error) {
	positions := make([]int, len(c.Arguments))
	for i := range positions {
		positions[i] = i
	}
	return c.unify(positions...)
}

// castLiteral reads a string literal as a type, or as either kind of span. It leaves other arguments as they are.
func castLiteral(a Argument, to table.Type) (Argument, error) {
	literal, isConstant := a.Expr.(*table.Constant)
	if !isConstant || a.Type() != table.Keyword {
		return a, nil
	}
	var cast *table.Constant
	var err error
	var text string
	if len(literal.Values) > 0 {
		text = literal.Values[0].Term
	}
	wanted := strings.ToUpper(typeName(to))
	if tabular.IsSpan(to) {
		wanted = "DATE_PERIOD or TIME_DURATION"
		cast, err = parseSpan(text)
	} else {
		cast, err = table.Evaluate(Parse(a.Origin, literal, to))
	}
	if err != nil {
		return a, tabular.Problemf(a.Origin, "Cannot convert string [%s] to [%s], error [%s]", text, wanted, causeOf(err))
	}
	a.Expr = cast
	return a, nil
}
