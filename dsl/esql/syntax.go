package esql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// node is an expression as it was written: a *literal, a *reference or an *application.
type node interface{ origin() table.Origin }

type literal struct {
	table.Origin
	*table.Constant
}

// reference names a column.
type reference struct {
	table.Origin
	name string
}

// application is a call of a function, an operator or a cast.
type application struct {
	table.Origin
	name      string // in lower case
	arguments []node
	options   []byte // JSON
}

func (l *literal) origin() table.Origin     { return l.Origin }
func (r *reference) origin() table.Origin   { return r.Origin }
func (a *application) origin() table.Origin { return a.Origin }

// sameSyntax reports whether two expressions differ only in spacing, brackets and the case of functions.
func sameSyntax(a, b node) bool {
	switch a := a.(type) {
	case *literal:
		b, is := b.(*literal)
		return is && a.Type() == b.Type() && slices.Equal(a.Values, b.Values)
	case *reference:
		b, is := b.(*reference)
		return is && a.name == b.name
	case *application:
		b, is := b.(*application)
		return is && a.name == b.name && string(a.options) == string(b.options) && slices.EqualFunc(a.arguments, b.arguments, sameSyntax)
	}
	return false
}

func (p *parser) apply(start mark, name string, arguments ...node) *application {
	return &application{Origin: p.since(start), name: name, arguments: arguments}
}

// deeper counts a level of an expression. The caller restores depth.
func (p *parser) deeper() {
	p.depth++
	if p.depth > maxDepth {
		p.fail(p.mark, "ESQL statement exceeded the maximum expression depth allowed (%d)", maxDepth)
	}
}

func (p *parser) restoreDepth(depth int) { p.depth = depth }

func (p *parser) expression() node {
	return p.junction("or", func() node { return p.junction("and", p.negation) })
}

func (p *parser) junction(operator string, operand func() node) node {
	start := p.mark
	operands := []node{operand()}
	for p.keyword(operator) {
		operands = append(operands, operand())
	}
	return p.balanced(start, operator, operands)
}

// balanced joins operands in pairs, so that a long list makes no deep expression.
func (p *parser) balanced(start mark, operator string, operands []node) node {
	if len(operands) == 1 {
		return operands[0]
	}
	half := (len(operands) + 1) / 2
	return p.apply(start, operator, p.balanced(start, operator, operands[:half]), p.balanced(start, operator, operands[half:]))
}

func (p *parser) negation() node {
	defer p.restoreDepth(p.depth)
	p.deeper()
	start := p.mark
	if p.keyword("not") {
		return p.apply(start, "not", p.negation())
	}
	return p.predicate()
}

func (p *parser) predicate() node {
	start := p.mark
	value := p.comparison()
	if !p.sees("::") && p.accept(":") {
		return p.apply(start, ":", value, p.operand())
	}
	var test node
	var negated bool
	if p.keyword("is") {
		negated = p.keyword("not")
		p.expectKeyword("null")
		test = p.apply(start, "is null", value)
	} else {
		negated = p.keyword("not")
		test = p.membership(start, value, negated)
	}
	if negated {
		return p.apply(start, "not", test)
	}
	return test
}

// membership reads an IN, a LIKE or an RLIKE, if one follows a value.
func (p *parser) membership(start mark, value node, required bool) node {
	operator := strings.ToLower(p.peekWord())
	if operator != "in" && operator != "like" && operator != "rlike" {
		if required {
			p.expected("{'in', 'like', 'rlike'}")
		}
		return value
	}
	p.take(len(operator))
	if operator != "in" && !p.sees("(") {
		return p.apply(start, operator, value, p.operand())
	}
	p.expect("(")
	arguments := append([]node{value}, separated(p, p.expression)...)
	p.expect(")")
	return p.apply(start, operator, arguments...)
}

// operator takes the first of some symbols that comes next, and returns it, or "".
func (p *parser) operator(symbols ...string) string {
	if at := slices.IndexFunc(symbols, p.accept); at >= 0 {
		return symbols[at]
	}
	return ""
}

func (p *parser) comparison() node {
	start := p.mark
	left := p.sum()
	if operator := p.operator("==", "=~", "!=", "<=", ">=", "<", ">"); operator != "" {
		return p.apply(start, operator, left, p.sum())
	}
	return left
}

func (p *parser) sum() node {
	return p.chain(func() node { return p.chain(p.signed, "*", "/", "%") }, "+", "-")
}

// chain reads operands with operators between them, which apply from the left.
func (p *parser) chain(operand func() node, operators ...string) node {
	defer p.restoreDepth(p.depth)
	start := p.mark
	left := operand()
	for operator := p.operator(operators...); operator != ""; operator = p.operator(operators...) {
		p.deeper()
		left = p.apply(start, operator, left, operand())
	}
	return left
}

func (p *parser) signed() node {
	start := p.mark
	if p.seesNumber() || !p.sees("-") && !p.sees("+") {
		return p.operand()
	}
	defer p.restoreDepth(p.depth)
	p.deeper()
	if p.operator("-", "+") == "+" {
		return p.signed()
	}
	return p.apply(start, "neg", p.signed())
}

// operand reads a primary expression with its casts.
func (p *parser) operand() node {
	defer p.restoreDepth(p.depth)
	start := p.mark
	value := p.primary()
	for p.accept("::") {
		p.deeper()
		at, typeName := p.mark, p.namePart()
		conversion := functions.Conversion(strings.ToLower(typeName))
		if conversion == nil {
			p.fail(at, "Unknown data type named [%s]", typeName)
			break
		}
		value = p.apply(start, conversion.Name, value)
	}
	return value
}

func (p *parser) primary() node {
	start := p.mark
	if p.accept("(") {
		inner := p.expression()
		p.expect(")")
		return inner
	}
	if c := p.constant(); c != nil {
		return &literal{Origin: p.since(start), Constant: c}
	}
	if word := p.peekWord(); isReserved(word) || word == "" && !p.sees("`") && !p.sees("?") {
		p.expected("an expression")
	}
	column := p.name()
	if p.accept("(") {
		return p.call(start, strings.ToLower(column.name))
	}
	return column
}

// call reads what follows the opening bracket of a function.
func (p *parser) call(start mark, name string) node {
	var arguments []node
	var options []byte
	if name != "count" || !p.accept("*") {
		for more := !p.sees(")"); more && options == nil; more = options == nil && p.accept(",") {
			if p.sees("{") {
				options = p.options()
			} else {
				arguments = append(arguments, p.expression())
			}
		}
	}
	p.expect(")")
	call := p.apply(start, name, arguments...)
	call.options = options
	return call
}

// options reads a map of constants, and returns it as JSON.
func (p *parser) options() []byte {
	p.expect("{")
	entries := separated(p, func() string {
		entry := append(compat.AppendString(nil, p.quotedString()), ':')
		p.expect(":")
		start := p.mark
		value := p.constant()
		if value == nil || len(value.Values) != 1 {
			p.fail(start, "Invalid named function argument: the value must be one constant that is not null")
			return ""
		}
		return string(tabular.PrinterOf(value.Type()).AppendJSON(entry, value.Values[0]))
	})
	p.expect("}")
	return []byte("{" + strings.Join(entries, ",") + "}")
}

// constant reads a literal, a list of them, or a parameter that is a value. It returns nil if none comes next.
func (p *parser) constant() *table.Constant {
	switch {
	case p.keyword("null"):
		return table.Const(table.NullType)
	case p.sees("["):
		return p.list()
	case p.sees("?"):
		return p.valueParameter()
	}
	start := p.mark
	c := p.scalar()
	if unit := p.peekWord(); c != nil && (c.Type() == table.Integer || c.Type() == table.Long) && unit != "" && !isReserved(unit) {
		span, err := functions.Span(c.Values[0].Number, strings.ToLower(p.take(len(unit))))
		if err != nil {
			p.fail(start, "%s", err)
		}
		return span
	}
	return c
}

func (p *parser) scalar() *table.Constant {
	switch {
	case p.keyword("true"):
		return table.Const(table.Boolean, table.BoolValue(true))
	case p.keyword("false"):
		return table.Const(table.Boolean, table.BoolValue(false))
	case p.sees(`"`):
		return table.Const(table.Keyword, table.TermValue(p.quotedString()))
	case !p.seesNumber():
		return nil
	}
	start, sign := p.mark, p.operator("-", "+")
	length, _ := numberLength(p.rest())
	c := numberOf(sign + p.take(length))
	if c == nil {
		p.fail(start, "Number [%s] is too large", p.since(start).Text)
	}
	return c
}

// seesNumber reports whether a number comes next, perhaps with a sign.
func (p *parser) seesNumber() bool {
	rest := p.rest()
	if p.sees("-") || p.sees("+") {
		rest = strings.TrimLeft(rest[1:], " \t\r\n")
	}
	length, _ := numberLength(rest)
	return length > 0
}

// numberOf returns a number in the narrowest type that holds it, or nil if none does.
func numberOf(text string) *table.Constant {
	if n, err := strconv.ParseInt(text, 10, 32); err == nil {
		return table.Const(table.Integer, table.IntValue(n))
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return table.Const(table.Long, table.IntValue(n))
	}
	if n, err := strconv.ParseUint(strings.TrimPrefix(text, "+"), 10, 64); err == nil {
		return table.Const(table.Unsigned, table.UintValue(n))
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return table.Const(table.Double, table.FloatValue(x))
	}
	return nil
}

// list reads a cell of several values. Numbers take the widest of their types.
func (p *parser) list() *table.Constant {
	start := p.mark
	p.expect("[")
	items := separated(p, p.scalar)
	if slices.Contains(items, nil) {
		p.expected("a number, a string, true or false")
		return nil
	}
	p.expect("]")
	widest := slices.MaxFunc(items, func(a, b *table.Constant) int { return int(a.Type().Kind) - int(b.Type().Kind) }).Type()
	values := make([]table.Value, len(items))
	for i, item := range items {
		kind, fits := item.Type().Kind, item.Type() == widest
		values[i] = item.Values[0]
		if !fits && kind != table.Bool && widest != table.Keyword {
			values[i].Number, fits = table.ConvertNumber(values[i].Number, kind, widest.Kind)
		}
		if !fits {
			p.fail(start, "the values of a list must have one type, and [%s] does not fit [%s]", item.Type(), widest)
		}
	}
	return table.Const(widest, values...)
}
