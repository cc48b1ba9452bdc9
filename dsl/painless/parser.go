package painless

import "strings"

// maxNesting bounds the depth of the tree, and so of the recursion that walks it.
const maxNesting = 1000

type parser struct {
	tokens []token
	next   int
	depth  int
	class  func(name string) *Class
}

// parseScript returns the script's functions, and last the script itself.
func parseScript(source string, class func(name string) *Class) (definitions []*definition) {
	p := &parser{tokens: lex(source), class: class}
	for p.startsFunction() {
		d := &definition{position: p.here(), returns: p.typeName()}
		d.name = p.name()
		d.parameters, d.body = p.parameters(), p.block()
		definitions = append(definitions, d)
	}
	body := new(block)
	for p.peek(0).kind != tokenEnd {
		body.statements = append(body.statements, p.statement())
	}
	return append(definitions, &definition{body: body})
}

func (p *parser) peek(ahead int) token { return p.tokens[min(p.next+ahead, len(p.tokens)-1)] }
func (p *parser) here() position       { return position(p.peek(0).at) }

func (p *parser) take() token {
	p.next++
	return p.peek(-1)
}

func (p *parser) accept(symbol string) bool {
	found := p.peek(0).is(symbol)
	if found {
		p.next++
	}
	return found
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.unexpected("'" + symbol + "'")
	}
}

func (p *parser) unexpected(wanted string) {
	if t := p.peek(0); t.kind != tokenEnd {
		fail(t.at, "unexpected token ['%s'] was expecting one of [%s].", t.text, wanted)
	}
	fail(p.peek(0).at, "unexpected end of script.")
}

func (p *parser) name() string {
	if p.peek(0).kind != tokenName {
		p.unexpected("ID")
	}
	return p.take().text
}

// deeper is paired with restoring p.depth.
func (p *parser) deeper() {
	p.depth++
	if p.depth > maxNesting {
		fail(p.peek(0).at, "the script is nested more than %d levels deep", maxNesting)
	}
}

// typeAt returns the type whose name starts some tokens ahead, if any, and how far ahead it ends.
func (p *parser) typeAt(ahead int) (class *Class, end int) {
	const longestName = 5 // parts, as in java.time.format.DateTimeFormatter
	var parts []string
	for i := ahead; p.peek(i).kind == tokenName && len(parts) < longestName; i += 2 {
		parts = append(parts, p.peek(i).text)
		if c := p.class(strings.Join(parts, ".")); c != nil {
			class, end = c, i+1
		}
		if !p.peek(i + 1).is(".") {
			break
		}
	}
	for dimensions := 0; class != nil && dimensions < maxDimensions && p.peek(end).is("[") && p.peek(end+1).is("]"); dimensions++ {
		class, end = class.array(), end+2
	}
	return class, end
}

func (p *parser) typeName() *Class {
	class, end := p.typeAt(0)
	if class == nil {
		fail(p.peek(0).at, "cannot resolve type [%s]", p.peek(0).text)
	}
	p.next += end
	return class
}

// startsDeclaration also holds for two names in a row, of which the first should have been a type.
func (p *parser) startsDeclaration() bool {
	class, end := p.typeAt(0)
	return class != nil && p.peek(end).kind == tokenName || p.peek(0).kind == tokenName && p.peek(1).kind == tokenName
}

func (p *parser) startsFunction() bool {
	class, end := p.typeAt(0)
	return class != nil && p.peek(end).kind == tokenName && p.peek(end+1).is("(")
}

// list reads items between commas, up to a closing symbol.
func (p *parser) list(closing string, item func()) {
	for first := true; !p.accept(closing); first = false {
		if !first {
			p.expect(",")
		}
		item()
	}
}

// variable reads a name, whose type is def unless it is given.
func (p *parser) variable() declaration {
	class := defClass
	if p.startsDeclaration() {
		class = p.typeName()
	}
	return declaration{position: p.here(), class: class, name: p.name()}
}

func (p *parser) parameters() (parameters []declaration) {
	p.expect("(")
	p.list(")", func() { parameters = append(parameters, p.variable()) })
	return parameters
}

func (p *parser) block() *block {
	b := &block{position: p.here()}
	for p.expect("{"); !p.accept("}"); {
		b.statements = append(b.statements, p.statement())
	}
	return b
}

// body reads what an if or a loop governs, which is a scope even without braces.
func (p *parser) body() statement {
	if p.peek(0).is("{") {
		return p.block()
	}
	if at := p.here(); p.accept(";") {
		return &block{position: at}
	}
	return &block{p.here(), []statement{p.statement()}}
}

func (p *parser) condition() expression {
	p.expect("(")
	condition := p.expression()
	p.expect(")")
	return condition
}

func (p *parser) statement() statement {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.deeper()
	switch at := p.here(); {
	case p.accept("if"):
		s := &branch{position: at, condition: p.condition(), then: p.body()}
		if p.accept("else") {
			s.otherwise = p.body()
		}
		return s
	case p.accept("while"):
		return &loop{position: at, condition: p.condition(), body: p.body()}
	case p.accept("for"):
		return p.forLoop(at)
	case p.accept("try"):
		return p.attempt(at)
	}
	s := p.simpleStatement()
	if !p.accept(";") && !p.peek(0).is("}") && p.peek(0).kind != tokenEnd {
		p.unexpected("{<EOF>, ';'}")
	}
	return s
}

func (p *parser) simpleStatement() statement {
	switch at := p.here(); {
	case p.accept("do"):
		body := p.block()
		p.expect("while")
		return &loop{position: at, body: body, condition: p.condition(), bodyFirst: true}
	case p.accept("continue"):
		return &jump{at, continued}
	case p.accept("break"):
		return &jump{at, broken}
	case p.accept("throw"):
		return &throwing{at, p.expression()}
	case p.accept("return"):
		if t := p.peek(0); t.is(";") || t.is("}") || t.kind == tokenEnd {
			return &returning{position: at}
		}
		return &returning{at, p.expression()}
	case p.startsDeclaration():
		return p.declarations()
	}
	return &evaluation{p.expression()}
}

func (p *parser) declarations() statement {
	all, class := &declarations{block{position: p.here()}}, p.typeName()
	for more := true; more; more = p.accept(",") {
		d := &declaration{position: p.here(), class: class, name: p.name()}
		if p.accept("=") {
			d.value = p.expression()
		}
		all.statements = append(all.statements, d)
	}
	return all
}

func (p *parser) forLoop(at position) statement {
	p.expect("(")
	if class, end := p.typeAt(0); class != nil && p.peek(end+1).is(":") || p.peek(1).is("in") {
		item := p.variable()
		p.take()
		item.value = p.expression()
		p.expect(")")
		return &forEach{item, p.body()}
	}
	s := &loop{position: at}
	if !p.peek(0).is(";") {
		s.start = p.simpleStatement()
	}
	p.expect(";")
	if !p.peek(0).is(";") {
		s.condition = p.expression()
	}
	p.expect(";")
	if !p.peek(0).is(")") {
		s.step = &evaluation{p.expression()}
	}
	p.expect(")")
	s.body = p.body()
	return s
}

func (p *parser) attempt(at position) statement {
	s := &attempt{position: at, body: p.block()}
	for p.expect("catch"); len(s.handlers) == 0 || p.accept("catch"); {
		p.expect("(")
		caught := p.variable()
		p.expect(")")
		s.handlers = append(s.handlers, handler{caught, p.block()})
	}
	return s
}
