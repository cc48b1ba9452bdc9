package painless

import (
	"slices"
	"strconv"
	"strings"
)

var (
	// levels lists binary operators from the loosest.
	levels = [][]string{
		{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!=", "===", "!=="}, {"instanceof"}, {"<", "<=", ">", ">="},
		{"<<", ">>", ">>>"}, {"=~", "==~"}, {"+", "-"}, {"*", "/", "%"},
	}
	assignmentOperators = strings.Fields("= += -= *= /= %= &= |= ^= <<= >>= >>>=")
	wordValues          = map[string]Value{"true": Bool(true), "false": Bool(false), "null": Null}
)

func (p *parser) expression() expression {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.deeper()
	left := p.elvis()
	switch t := p.peek(0); {
	case p.accept("?"):
		then := p.expression()
		p.expect(":")
		return &conditional{position: position(t.at), condition: left, then: then, otherwise: p.expression()}
	case t.kind == tokenSymbol && slices.Contains(assignmentOperators, t.text):
		p.take()
		return &assignment{position: position(t.at), target: left, operator: strings.TrimSuffix(t.text, "="), value: p.expression()}
	}
	return left
}

func (p *parser) elvis() expression {
	left := p.binary(0)
	if at := p.here(); p.accept("?:") {
		p.deeper()
		return &binary{position: at, operator: "?:", left: left, right: p.elvis()}
	}
	return left
}

// binary reads operators of a level and all tighter ones.
func (p *parser) binary(loosest int) expression {
	defer func(depth int) { p.depth = depth }(p.depth)
	for left := p.unary(); ; {
		t := p.peek(0)
		level := slices.IndexFunc(levels, func(operators []string) bool { return slices.Contains(operators, t.text) })
		if t.kind != tokenSymbol || level < loosest {
			return left
		}
		p.deeper()
		p.take()
		if t.text == "instanceof" {
			left = &instanceOf{position(t.at), p.typeName(), left}
		} else {
			left = &binary{position: position(t.at), operator: t.text, left: left, right: p.binary(level + 1)}
		}
	}
}

func increment(t token, target expression, yieldsOld bool) expression {
	return &assignment{
		position: position(t.at), target: target, operator: t.text[:1], value: &literal{position(t.at), Int(1)}, yieldsOld: yieldsOld,
	}
}

func (p *parser) unary() expression {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.deeper()
	t, at := p.peek(0), p.here()
	switch {
	case t.is("-") && p.peek(1).kind == tokenNumber: // the least int cannot be written as a negated positive one
		p.take()
		return p.postfix(&literal{at, readNumber("-"+p.take().text, t.at)})
	case p.accept("++") || p.accept("--"):
		return increment(t, p.unary(), false)
	case p.accept("-") || p.accept("+") || p.accept("!") || p.accept("~"):
		return &unary{at, t.text, p.unary()}
	case t.is("("):
		if class, end := p.typeAt(1); class != nil && p.peek(end).is(")") {
			p.next += end + 1
			return &conversion{at, class, p.unary()}
		}
	}
	return p.postfix(p.primary())
}

func (p *parser) postfix(e expression) expression {
	for {
		p.deeper()
		switch t, at := p.peek(0), p.here(); {
		case p.accept(".") || p.accept("?."):
			member := field{position: at, object: e, name: p.name(), nullSafe: t.text == "?."}
			e = &member
			if p.peek(0).is("(") {
				e = &methodCall{member, p.arguments()}
			}
		case p.accept("["):
			e = &index{at + 1, e, p.expression()}
			p.expect("]")
		case p.accept("++") || p.accept("--"):
			return increment(t, e, true)
		default:
			return e
		}
	}
}

func (p *parser) primary() expression {
	at := p.here()
	if class, _ := p.typeAt(0); class != nil {
		return p.staticUse(p.typeName())
	}
	switch t := p.take(); {
	case t.kind == tokenNumber:
		return &literal{at, readNumber(t.text, t.at)}
	case t.kind == tokenString:
		return &literal{at, String(t.text)}
	case t.kind == tokenRegex:
		return &regexLiteral{at, t.text}
	case t.is("true") || t.is("false") || t.is("null"):
		return &literal{at, wordValues[t.text]}
	case t.is("("):
		e := p.expression()
		p.expect(")")
		return e
	case t.is("["):
		return p.collection(at)
	case t.is("new"):
		return p.construction(at)
	case (t.kind == tokenName || t.is("$")) && p.peek(0).is("("):
		return &functionCall{at, t.text, p.arguments()}
	case t.kind == tokenName:
		return &variable{at, t.text}
	}
	p.next--
	p.unexpected("an expression")
	return nil
}

func (p *parser) staticUse(class *Class) expression {
	at := p.here()
	p.expect(".")
	use := &staticUse{position: at, class: class, name: p.name()}
	if p.peek(0).is("(") {
		use.arguments = p.arguments()
	}
	return use
}

func (p *parser) collection(at position) expression {
	if p.accept(":") {
		p.expect("]")
		return &mapLiteral{position: at}
	}
	var items []expression
	isMap := false
	p.list("]", func() {
		items = append(items, p.expression())
		isMap = isMap || len(items) == 1 && p.peek(0).is(":")
		if isMap {
			p.expect(":")
			items = append(items, p.expression())
		}
	})
	if isMap {
		return &mapLiteral{at, items}
	}
	return &listLiteral{at, items}
}

func (p *parser) construction(at position) expression {
	array := &newArray{position: at, class: p.typeName()}
	switch {
	case array.class.element != nil:
		p.expect("{")
		p.list("}", func() { array.items = append(array.items, p.expression()) })
		return array
	case p.peek(0).is("("):
		return &staticUse{position: at, class: array.class, name: constructorName, arguments: p.arguments()}
	}
	for p.expect("["); len(array.sizes) == 0 || len(array.sizes) < maxDimensions && p.accept("["); p.expect("]") {
		array.class, array.sizes = array.class.array(), append(array.sizes, p.expression())
	}
	return array
}

// arguments never returns nil.
func (p *parser) arguments() []expression {
	arguments := []expression{}
	p.expect("(")
	p.list(")", func() { arguments = append(arguments, p.argument()) })
	return arguments
}

func (p *parser) argument() expression {
	at := p.here()
	class, end := p.typeAt(0)
	end = max(end, 1)
	if p.peek(end).is("::") {
		r := &reference{position: at, class: class, name: p.peek(end + 1).text}
		if class == nil && !p.peek(0).is("this") {
			r.variable = &variable{at, p.peek(0).text}
		}
		p.next += end + 2
		return r
	}
	d := &definition{position: at, returns: defClass}
	switch {
	case p.peek(1).is("->"):
		d.parameters = []declaration{p.variable()}
	case p.startsLambda():
		d.parameters = p.parameters()
	default:
		return p.expression()
	}
	p.expect("->")
	if p.peek(0).is("{") {
		d.body = p.block()
	} else {
		d.body = &block{p.here(), []statement{&evaluation{p.expression()}}}
	}
	return &lambda{d}
}

func (p *parser) startsLambda() bool {
	ahead := 1
	for t := p.peek(ahead); t.kind == tokenName || t.is(",") || t.is(".") || t.is("[") || t.is("]"); t = p.peek(ahead) {
		ahead++
	}
	return p.peek(0).is("(") && p.peek(ahead).is(")") && p.peek(ahead+1).is("->")
}

func readNumber(text string, at int) Value {
	lower := strings.ToLower(text)
	if !strings.Contains(lower, "x") && strings.ContainsAny(lower, ".efd") {
		digits, isFloat := strings.CutSuffix(strings.TrimSuffix(lower, "d"), "f")
		if isFloat {
			f, _ := strconv.ParseFloat(digits, 32) // too large is infinite
			return Float(float32(f))
		}
		f, _ := strconv.ParseFloat(digits, 64)
		return Double(f)
	}
	digits, isLong := strings.CutSuffix(lower, "l")
	switch n, err := strconv.ParseInt(digits, 0, 64); {
	case err != nil:
		fail(at, "Invalid number constant [%s].", text)
	case isLong:
		return Long(n)
	case n == int64(int32(n)):
		return Int(int(n))
	}
	fail(at, "Invalid int constant [%s]. If you want a long constant then change it to [%[1]sL].", text)
	return Null
}
