package painless

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/taut-search/taut/engine/geo"
)

// Lucene's expression language is one formula over doubles, in the syntax of JavaScript. Its
// parser builds Painless's tree, so the two share the compiler and the Formula.

// The names of the languages.
const (
	Language           = "painless"
	ExpressionLanguage = "expression"
)

// CompileExpression is Compile for the expression language.
func CompileExpression(source string, context *Context) (p *Program, err error) {
	defer catchMistake(ExpressionLanguage, source, &err)
	reader := &expressionParser{parser: parser{tokens: lexExpression(source)}, context: context}
	result := reader.conditional()
	if reader.peek(0).kind != tokenEnd {
		reader.unexpected("<EOF>")
	}
	only := result.number()
	if context.Returns == "boolean" {
		only = &binary{operator: "!=", left: only, right: number(0)}
	}
	c := newCompiler(context)
	main := c.script([]*definition{{body: &block{statements: []statement{&returning{value: only}}}}})
	return &Program{language: ExpressionLanguage, source: source, main: main, only: only, used: c.used}, nil
}

var expressionToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(0[xX][0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|([a-zA-Z_$][\w$]*)|` +
		`('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|>>>|<<|>>|[<>=!]=|&&|\|\||[-+*/%!~<>&|^?:()\[\].,])`)
})

func lexExpression(source string) (tokens []token) {
	for rest := source; ; {
		rest = strings.TrimLeft(rest, " \t\r\n")
		t := token{kind: tokenSymbol, at: len(source) - len(rest)}
		if rest == "" {
			return append(tokens, token{kind: tokenEnd, at: t.at})
		}
		found := expressionToken().FindStringSubmatch(rest)
		if found == nil {
			fail(t.at, "unexpected character [%c]", firstRune(rest))
		}
		t.text, rest = found[0], rest[len(found[0]):]
		switch {
		case found[1] != "":
			t.kind = tokenNumber
		case found[2] != "":
			t.kind = tokenName
		case found[3] != "":
			t.kind, t.text = tokenString, strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`).Replace(t.text[1:len(t.text)-1])
		}
		tokens = append(tokens, t)
	}
}

type expressionParser struct {
	parser
	context *Context
}

// operand is a double, or a boolean that stands for 1 or 0.
type operand struct {
	expression
	isBoolean bool
}

func number(x float64) expression { return &literal{value: Double(x)} }

func (o operand) number() expression {
	if o.isBoolean {
		return &conditional{condition: o.expression, then: number(1), otherwise: number(0)}
	}
	return o.expression
}

func (o operand) as(primitive string) expression {
	return &conversion{class: classes[primitive], operand: o.number()}
}

// condition drops a number's fraction before it compares it with zero, as Lucene does.
func (o operand) condition() expression {
	if o.isBoolean {
		return o.expression
	}
	return &binary{operator: "!=", left: o.as("int"), right: number(0)}
}

func asDouble(e expression) operand { return operand{expression: operand{expression: e}.as("double")} }

func (p *expressionParser) conditional() operand {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.deeper()
	first := p.binary(0)
	if !p.accept("?") {
		return first
	}
	choice := &conditional{position: p.here(), condition: first.condition(), then: p.conditional().number()}
	p.expect(":")
	choice.otherwise = p.conditional().number()
	return operand{expression: choice}
}

// expressionOperators lists the binary operators, from the loosest to the tightest.
var expressionOperators = [][]string{
	{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"<<", ">>", ">>>"}, {"+", "-"}, {"*", "/", "%"},
}

func (p *expressionParser) binary(level int) operand {
	if level == len(expressionOperators) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for slices.ContainsFunc(expressionOperators[level], p.peek(0).is) {
		p.deeper()
		e := &binary{position: p.here(), operator: p.take().text}
		right := p.binary(level + 1)
		switch e.operator {
		case "||", "&&":
			e.left, e.right = left.condition(), right.condition()
			left = operand{expression: e, isBoolean: true}
		case "|", "^", "&", "<<", ">>", ">>>":
			e.left, e.right = left.as("long"), right.as("long")
			left = asDouble(e)
		default:
			e.left, e.right = left.number(), right.number()
			left = operand{expression: e, isBoolean: comparisons[e.operator] != 0}
		}
	}
	return left
}

func (p *expressionParser) unary() operand {
	if !slices.ContainsFunc([]string{"+", "-", "!", "~"}, p.peek(0).is) {
		return p.primary()
	}
	defer func(depth int) { p.depth = depth }(p.depth)
	p.deeper()
	e := &unary{position: p.here(), operator: p.take().text}
	switch inner := p.unary(); e.operator {
	case "+":
		return inner
	case "!":
		e.operand = inner.condition()
		return operand{expression: e, isBoolean: true}
	case "~":
		e.operand = inner.as("long")
		return asDouble(e)
	default:
		e.operand = inner.number()
		return operand{expression: e}
	}
}

func (p *expressionParser) primary() operand {
	if p.accept("(") {
		inner := p.conditional()
		p.expect(")")
		return inner
	}
	if t := p.peek(0); t.kind == tokenNumber {
		return operand{expression: numberLiteral(p.take())}
	}
	at, name := p.here(), p.name()
	declared := slices.ContainsFunc(p.context.Variables, func(v string) bool { return strings.HasSuffix(v, " "+name) })
	switch {
	case p.accept("("):
		return operand{expression: p.call(at, name)}
	case name == "doc" && declared:
		return operand{expression: p.fieldNumber(at)}
	case name == "_score" && declared:
		return operand{expression: &variable{at, name}}
	case name == "_value" && declared:
		return asDouble(&variable{at, name})
	}
	return operand{expression: &parameterNumber{field{position: at, object: &variable{at, "params"}, name: name}}}
}

func numberLiteral(t token) expression {
	x, err := strconv.ParseFloat(t.text, 64)
	if len(t.text) > 1 && t.text[0] == '0' && (t.text[1]|0x20 == 'x' || !strings.ContainsAny(t.text, ".eE")) {
		var n int64
		n, err = strconv.ParseInt(t.text, 0, 64)
		x = float64(n)
	}
	if err != nil && !math.IsInf(x, 0) {
		fail(t.at, "invalid number [%s]", t.text)
	}
	return number(x)
}

// expressionMath has the functions that Math lacks.
var expressionMath = sync.OnceValue(func() *Class {
	return NewClass("expression", func() Methods {
		return Methods{
			"static double acosh(double)":       Func1(math.Acosh),
			"static double asinh(double)":       Func1(math.Asinh),
			"static double atanh(double)":       Func1(math.Atanh),
			"static double logn(double,double)": Func2(func(base, x float64) float64 { return math.Log(x) / math.Log(base) }),
			"static double haversin(double,double,double,double)": func(_ *Machine, args []Value) Value {
				from, to := geo.Point{Lat: args[0].Double(), Lon: args[1].Double()}, geo.Point{Lat: args[2].Double(), Lon: args[3].Double()}
				return Double(from.Distance(to) / 1000)
			},
		}
	})
})

func (p *expressionParser) call(at position, name string) expression {
	e := &staticUse{position: at, class: expressionMath(), name: name, arguments: []expression{}}
	for !p.accept(")") {
		if len(e.arguments) > 0 {
			p.expect(",")
		}
		e.arguments = append(e.arguments, p.conditional().number())
	}
	const ofMath = "abs acos asin atan atan2 ceil cos cosh exp floor log10 max min pow sin sinh sqrt tan tanh"
	if name == "ln" {
		e.class, e.name = classes["Math"], "log"
	} else if slices.Contains(strings.Fields(ofMath), name) {
		e.class = classes["Math"]
	}
	if e.class.members()[memberKey{name: e.name, arity: len(e.arguments), static: true}] == nil {
		fail(int(at), "Unrecognized function call (%s) with %d arguments.", name, len(e.arguments))
	}
	return e
}

// fieldNumber reads the rest of doc['name'].member.
func (p *expressionParser) fieldNumber(at position) expression {
	p.expect("[")
	if p.peek(0).kind != tokenString {
		p.unexpected("STRING")
	}
	values := &index{position: at, object: &variable{at, "doc"}, key: &literal{at, String(p.take().text)}}
	p.expect("]")
	var path []string
	for p.accept(".") {
		member := p.name()
		if p.accept("(") {
			p.expect(")")
			member += "()"
		}
		path = append(path, member)
	}
	return newFieldNumber(values, strings.Join(path, "."))
}
