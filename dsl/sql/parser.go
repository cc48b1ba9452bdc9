package sql

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/table"
)

// The limits of a statement.
const (
	MaxLength = 1_000_000 // bytes
	MaxDepth  = 200       // of expressions and subqueries
)

// reserved words are names only in quotes.
var reserved = strings.Fields(`ALL AND AS ASC BETWEEN BY CASE CAST CONVERT CROSS DESC DISTINCT ELSE END ESCAPE EXISTS EXTRACT FALSE
	FROM FULL GROUP HAVING IN INNER IS JOIN LEFT LIKE LIMIT NATURAL NOT NULL NULLS ON OR ORDER OUTER PIVOT RIGHT RLIKE SELECT THEN
	TRUE UNION USING WHEN WHERE WITH`)

type parser struct {
	lexer
	token   token
	lastEnd int // of the token before
	depth   int
	params  []*table.Constant // those that are yet to be used
}

// parseStatement raises the first error that it meets.
func parseStatement(text string, params []*table.Constant) (s statement) {
	if len(text) > MaxLength {
		syntaxError(1, 1, "SQL statement is too large: [%d] bytes, and the limit is [%d]", len(text), MaxLength)
	}
	p := &parser{lexer: lexer{source: text, line: 1, column: 1}, params: params}
	p.advance()
	switch {
	case p.accept("SHOW"):
		s.show = p.show()
	case p.accept("DESCRIBE") || p.accept("DESC"):
		s.show = p.tables("COLUMNS")
	case p.is("SYS") || p.is("EXPLAIN") || p.is("DEBUG"):
		refuse("the SQL command [%s]", strings.ToUpper(p.token.text))
	default:
		s.query = p.query()
	}
	if p.token.kind != endToken {
		p.unexpected("<EOF>")
	}
	return s
}

func refuse(format string, args ...any) { fault.Raise(compat.Unsupported(format, args...)) }

func (p *parser) advance() token {
	t := p.token
	p.lastEnd, p.token = t.end, p.next()
	return t
}

func (p *parser) peek() token {
	ahead := p.lexer
	return ahead.next()
}

func (t token) is(text string) bool {
	return (t.kind == wordToken || t.kind == symbolToken) && strings.EqualFold(t.text, text)
}

func (p *parser) is(text string) bool { return p.token.is(text) }

func (p *parser) accept(text string) bool {
	found := p.is(text)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(texts ...string) {
	for _, text := range texts {
		if !p.accept(text) {
			p.unexpected("'" + text + "'")
		}
	}
}

func (p *parser) fail(format string, args ...any) {
	syntaxError(p.token.line, p.token.column, format, args...)
}

func (p *parser) unexpected(wanted string) {
	found := p.source[p.token.start:p.token.end]
	if p.token.kind == endToken {
		found = "<EOF>"
	}
	p.fail("mismatched input '%.100s' expecting %s", found, wanted)
}

// since returns the part of the statement from a token up to the present one.
func (p *parser) since(first token) table.Origin {
	return table.Origin{Line: first.line, Column: first.column, Text: p.source[first.start:p.lastEnd]}
}

// descend counts a level of nesting, until the function that it returns is called.
func (p *parser) descend() func() {
	p.depth++
	p.checkDepth(p.depth)
	return func() { p.depth-- }
}

func (p *parser) checkDepth(depth int) {
	if depth > MaxDepth {
		p.fail("SQL statement is too deeply nested: the limit is [%d] levels", MaxDepth)
	}
}

func (p *parser) atName() bool {
	return p.token.kind == quotedToken || p.token.kind == wordToken && !slices.ContainsFunc(reserved, p.is)
}

func (p *parser) name() string {
	if !p.atName() {
		p.unexpected("an identifier")
	}
	return p.advance().text
}

// text reads a string, or a parameter that is one.
func (p *parser) text() string {
	if p.is("?") {
		param := p.param()
		if v, ok := table.SingleValue(param); ok && isString(param.Type()) {
			return v.Term
		}
		p.fail("Invalid parameter data type [%s]: a string is needed", typeName(param.Type()))
	}
	if p.token.kind != stringToken {
		p.unexpected("a string")
	}
	return p.advance().text
}

func (p *parser) param() *table.Constant {
	if len(p.params) == 0 {
		p.fail("Not enough actual parameters")
	}
	p.advance()
	param := p.params[0]
	p.params = p.params[1:]
	return param
}

func list[T any](p *parser, read func() T) []T {
	all := []T{read()}
	for p.accept(",") {
		all = append(all, read())
	}
	return all
}

func (p *parser) query() *selectStatement {
	defer p.descend()()
	if p.is("WITH") {
		refuse("[WITH] in SQL")
	}
	p.expect("SELECT")
	s := &selectStatement{limit: noLimit}
	if p.is("TOP") && p.peek().kind == numberToken {
		p.advance()
		s.limit = p.count()
	}
	if p.is("DISTINCT") {
		problem(table.Origin{Line: p.token.line, Column: p.token.column}, "SELECT DISTINCT is not yet supported")
	}
	p.accept("ALL")
	s.items = list(p, p.item)
	if p.accept("FROM") {
		s.from = p.from()
	}
	if p.accept("WHERE") {
		s.where = p.expression()
	}
	if p.accept("GROUP") {
		p.expect("BY")
		s.groupBy = list(p, p.expression)
	}
	if p.accept("HAVING") {
		s.having = p.expression()
	}
	if p.accept("ORDER") {
		p.expect("BY")
		s.orderBy = list(p, p.ordering)
	}
	p.limit(s)
	return s
}

func (p *parser) limit(s *selectStatement) {
	escaped := p.accept("{")
	if !escaped && !p.is("LIMIT") {
		return
	}
	if s.limit != noLimit {
		p.fail("TOP and LIMIT are not allowed in the same query - use one or the other")
	}
	p.expect("LIMIT")
	if !p.accept("ALL") {
		s.limit = p.count()
	}
	if escaped {
		p.expect("}")
	}
}

func (p *parser) count() int {
	n, err := strconv.Atoi(p.token.text)
	if p.token.kind != numberToken || err != nil || n > math.MaxInt32 {
		p.unexpected("a number of rows")
	}
	p.advance()
	return n
}

func (p *parser) item() item { return item{node: p.expression(), alias: p.alias()} }

func (p *parser) alias() string {
	if p.accept("AS") || p.atName() {
		return p.name()
	}
	return ""
}

func (p *parser) ordering() ordering {
	o := ordering{node: p.expression()}
	o.descending = !p.accept("ASC") && p.accept("DESC")
	if p.accept("NULLS") {
		o.nullsFirst = new(p.accept("FIRST"))
		if !*o.nullsFirst {
			p.expect("LAST")
		}
	}
	return o
}

func (p *parser) from() *source {
	s := new(source)
	if p.accept("(") {
		s.subquery = p.query()
		p.expect(")")
	} else {
		if p.is("FROZEN") && p.peek().kind != endToken {
			refuse("[FROZEN] in SQL")
		}
		s.tableName = p.tableName()
	}
	s.alias = p.alias()
	if slices.ContainsFunc([]string{",", "JOIN", "INNER", "LEFT", "RIGHT", "FULL", "NATURAL", "CROSS"}, p.is) {
		p.fail("Queries with JOIN are not yet supported")
	}
	if p.accept("PIVOT") {
		p.expect("(")
		s.pivot = &pivot{aggregates: list(p, p.pivotAggregate)}
		p.expect("FOR")
		s.pivot.column = p.column()
		p.expect("IN", "(")
		s.pivot.values = list(p, p.item)
		p.expect(")", ")")
	}
	return s
}

func (p *parser) pivotAggregate() item {
	aggregate := item{node: p.expression()}
	if !p.is("FOR") {
		aggregate.alias = p.alias()
	}
	return aggregate
}

func (p *parser) tableName() tableName {
	first := p.token
	t := tableName{indices: p.name()}
	if p.accept(":") {
		t.catalog, t.indices = t.indices, p.name()
	}
	t.at = p.since(first)
	return t
}

func (p *parser) show() *showStatement {
	switch {
	case p.accept("TABLES"):
		return p.tables("TABLES")
	case p.accept("COLUMNS"):
		return p.tables("COLUMNS")
	case p.accept("FUNCTIONS"):
		s := &showStatement{subject: "FUNCTIONS"}
		if p.accept("LIKE") {
			s.like = p.likePattern()
		}
		return s
	case p.is("CATALOGS") || p.is("SCHEMAS"):
		return &showStatement{subject: strings.ToUpper(p.advance().text)}
	}
	p.unexpected("{'CATALOGS', 'COLUMNS', 'FUNCTIONS', 'SCHEMAS', 'TABLES'}")
	return nil
}

// tables reads which tables are shown or described.
func (p *parser) tables(subject string) *showStatement {
	s := &showStatement{subject: subject}
	catalog := ""
	if p.accept("CATALOG") {
		if p.is("LIKE") {
			refuse("[CATALOG LIKE] in SQL")
		}
		catalog = p.text()
	}
	if p.accept("INCLUDE") { // No index is frozen.
		p.expect("FROZEN")
	}
	if subject == "COLUMNS" && !p.accept("FROM") {
		p.accept("IN")
	}
	if p.accept("LIKE") {
		s.like = p.likePattern()
	} else if subject == "COLUMNS" || p.atName() {
		s.tableName = p.tableName()
	}
	if catalog != "" {
		s.catalog = catalog
	}
	return s
}
