package sql

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/engine/table"
)

// made completes a node that began at a token.
func (p *parser) made(first token, n *node) *node {
	n.at = p.since(first)
	n.measure()
	p.checkDepth(n.height)
	return n
}

func (p *parser) operator(first token, name string, args ...*node) *node {
	return p.made(first, &node{kind: operatorNode, name: name, args: args})
}

func (p *parser) literal(first token, c *table.Constant) *node {
	return p.made(first, &node{constant: c})
}

func (p *parser) expression() *node {
	defer p.descend()()
	return p.junction("OR", func() *node { return p.junction("AND", p.negation) })
}

// junction makes one node of a whole chain, so that its length does not count as nesting.
func (p *parser) junction(name string, operand func() *node) *node {
	first := p.token
	args := []*node{operand()}
	for p.accept(name) {
		args = append(args, operand())
	}
	if len(args) == 1 {
		return args[0]
	}
	return p.operator(first, name, args...)
}

func (p *parser) negation() *node {
	first := p.token
	if !p.accept("NOT") {
		return p.predicate()
	}
	defer p.descend()()
	return p.operator(first, "NOT", p.negation())
}

func (p *parser) predicate() *node {
	first := p.token
	left := p.comparison()
	var n *node
	negated := p.accept("NOT")
	switch {
	case !negated && p.accept("IS"):
		negated = p.accept("NOT")
		p.expect("NULL")
		n = p.operator(first, "IS NULL", left)
	case p.accept("BETWEEN"):
		low := p.comparison()
		p.expect("AND")
		high := p.comparison()
		n = p.operator(first, "AND", p.operator(first, ">=", left, low), p.operator(first, "<=", left, high))
	case p.accept("IN"):
		p.expect("(")
		args := append([]*node{left}, list(p, p.expression)...)
		p.expect(")")
		n = p.operator(first, "IN", args...)
	case p.accept("LIKE"):
		pattern := p.likePattern()
		n = p.operator(first, "LIKE", left, p.literal(first, keywordConstant(pattern.wildcard)))
	case p.accept("RLIKE"):
		pattern := p.text()
		n = p.operator(first, "RLIKE", left, p.literal(first, keywordConstant(pattern)))
	case negated:
		p.unexpected("{'BETWEEN', 'IN', 'LIKE', 'RLIKE'}")
	default:
		return left
	}
	if negated {
		return p.operator(first, "NOT", n)
	}
	return n
}

// likePattern is that of a LIKE.
type likePattern struct {
	wildcard string // as a wildcard query has it
}

func (p *parser) likePattern() *likePattern {
	first, escape := p.token, rune(-1)
	text := p.text()
	if escaped := p.is("{") && p.peek().is("ESCAPE") && p.accept("{"); p.accept("ESCAPE") {
		given := []rune(p.text())
		if len(given) != 1 || given[0] == '%' || given[0] == '_' {
			p.fail("Char [%s] cannot be used for escaping", string(given))
		}
		escape = given[0]
		if escaped {
			p.expect("}")
		}
	}
	var wildcard strings.Builder
	for runes := []rune(text); len(runes) > 0; runes = runes[1:] {
		switch r := runes[0]; r {
		case escape:
			runes = runes[1:]
			if len(runes) == 0 || runes[0] != '%' && runes[0] != '_' && runes[0] != escape {
				syntaxError(first.line, first.column, "Pattern [%s] is invalid as escape char [%c] can only escape [%%_%c]", text, r, r)
			}
			wildcard.WriteString(escapeWildcards.Replace(string(runes[0])))
		case '%':
			wildcard.WriteByte('*')
		case '_':
			wildcard.WriteByte('?')
		default:
			wildcard.WriteString(escapeWildcards.Replace(string(r)))
		}
	}
	return &likePattern{wildcard: wildcard.String()}
}

var escapeWildcards = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)

func (p *parser) comparison() *node {
	return p.binary(p.sum, "=", "<=>", "<>", "!=", "<", "<=", ">", ">=")
}
func (p *parser) sum() *node     { return p.binary(p.product, "+", "-") }
func (p *parser) product() *node { return p.binary(p.signed, "*", "/", "%") }

func (p *parser) binary(operand func() *node, names ...string) *node {
	first := p.token
	left := operand()
	for slices.ContainsFunc(names, p.is) {
		name := strings.Replace(p.advance().text, "<>", "!=", 1)
		left = p.operator(first, name, left, operand())
	}
	return left
}

func (p *parser) signed() *node {
	first := p.token
	if !p.is("-") && !p.is("+") {
		return p.casts(first, p.primary())
	}
	defer p.descend()()
	p.advance()
	switch {
	case p.token.kind == numberToken: // The least long has no positive twin.
		return p.casts(first, p.literal(first, p.number(first.text)))
	case first.is("+"):
		return p.signed()
	}
	return p.operator(first, "NEGATE", p.signed())
}

func (p *parser) casts(first token, n *node) *node {
	for p.accept("::") {
		n = p.made(first, &node{kind: castNode, args: []*node{n}, to: p.dataType()})
	}
	return n
}

func (p *parser) dataType() table.Type {
	t, known := typeCalled(p.token.text)
	if !known || !p.atName() {
		p.fail("Does not recognize type [%s]", p.token.text)
	}
	p.advance()
	return t
}

func (p *parser) number(sign string) *table.Constant {
	c, err := numberConstant(sign + p.token.text)
	if err != nil {
		p.fail("Number [%s] is too large", p.token.text)
	}
	p.advance()
	return c
}

// numberConstant gives a number the narrowest type from integer up.
func numberConstant(text string) (*table.Constant, error) {
	if strings.ContainsAny(text, ".eE") {
		x, err := strconv.ParseFloat(text, 64)
		return table.Const(table.Double, table.FloatValue(x)), err
	}
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		large, err := strconv.ParseUint(strings.TrimPrefix(text, "+"), 10, 64)
		return table.Const(table.Unsigned, table.UintValue(large)), err
	case n < math.MinInt32 || n > math.MaxInt32:
		return table.Const(table.Long, table.IntValue(n)), nil
	}
	return table.Const(table.Integer, table.IntValue(n)), nil
}

func keywordConstant(text string) *table.Constant {
	return table.Const(table.Keyword, table.TermValue(text))
}

func (p *parser) primary() *node {
	first := p.token
	switch {
	case first.kind == numberToken:
		return p.literal(first, p.number(""))
	case first.kind == stringToken:
		var text strings.Builder
		for p.token.kind == stringToken {
			text.WriteString(p.advance().text)
		}
		return p.literal(first, keywordConstant(text.String()))
	case p.is("?"):
		return p.literal(first, p.param())
	case p.accept("NULL"):
		return p.literal(first, table.Const(table.NullType))
	case p.accept("TRUE") || p.accept("FALSE"):
		return p.literal(first, table.Const(table.Boolean, table.BoolValue(first.is("TRUE"))))
	case p.is("SELECT") || p.is("EXISTS"):
		p.fail("A subquery is only supported in FROM")
	case p.accept("("):
		inner := p.expression()
		p.expect(")")
		return inner
	case p.accept("{"):
		return p.escape(first)
	case p.accept("CASE"):
		return p.caseExpression(first)
	case first.kind != wordToken:
	case p.is("INTERVAL") && p.atInterval():
		return p.literal(first, p.interval())
	case p.peek().is("("):
		return p.call()
	case p.accept("CURRENT_DATE") || p.accept("CURRENT_TIME") || p.accept("CURRENT_TIMESTAMP"):
		return p.made(first, &node{kind: callNode, name: strings.ToUpper(first.text)})
	}
	return p.column()
}

func (p *parser) column() *node {
	first := p.token
	var path []string
	for more := true; more; more = p.accept(".") {
		if p.accept("*") {
			return p.made(first, &node{kind: starNode, name: strings.Join(path, ".")})
		}
		if !p.atName() && (len(path) == 0 || p.token.kind != wordToken) {
			p.unexpected("an expression")
		}
		path = append(path, p.advance().text)
	}
	return p.made(first, &node{kind: nameNode, name: strings.Join(path, ".")})
}

var escapedTypes = map[string]table.Type{"d": dateType, "t": timeType, "ts": datetimeType, "guid": table.Keyword}

// escape reads one of ODBC's escapes, such as {fn NOW()} or {d '2024-01-31'}.
func (p *parser) escape(first token) *node {
	if p.accept("FN") {
		inner := p.expression()
		p.expect("}")
		return p.made(first, inner)
	}
	to, known := escapedTypes[strings.ToLower(p.token.text)]
	if !known {
		p.unexpected("{'FN', 'D', 'T', 'TS', 'GUID'}")
	}
	p.advance()
	text := p.literal(first, keywordConstant(p.text()))
	p.expect("}")
	return p.made(first, &node{kind: castNode, args: []*node{text}, to: to})
}

// caseExpression returns a call whose arguments are conditions and results in turn, and perhaps a last result.
func (p *parser) caseExpression(first token) *node {
	var subject *node
	if !p.is("WHEN") {
		subject = p.expression()
	}
	n := &node{kind: callNode, name: "CASE"}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		start := p.token
		condition := p.expression()
		if subject != nil {
			condition = p.operator(start, "=", subject, condition)
		}
		p.expect("THEN")
		n.args = append(n.args, condition, p.expression())
	}
	if p.accept("ELSE") {
		n.args = append(n.args, p.expression())
	}
	p.expect("END")
	return p.made(first, n)
}

func (p *parser) call() *node {
	first := p.advance()
	n := &node{kind: callNode, name: strings.ToUpper(first.text)}
	p.expect("(")
	switch n.name {
	case "CAST", "CONVERT":
		n.kind, n.args = castNode, []*node{p.expression()}
		if n.name == "CAST" {
			p.expect("AS")
		} else {
			p.expect(",")
		}
		n.to = p.dataType()
	case "EXTRACT":
		n.name = strings.ToUpper(p.name())
		p.expect("FROM")
		n.args = []*node{p.expression()}
	default:
		n.distinct = !p.accept("ALL") && p.accept("DISTINCT")
		if !p.is(")") {
			n.args = list(p, p.expression)
		}
	}
	p.expect(")")
	return p.made(first, n)
}
