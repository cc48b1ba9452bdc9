package query

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

// simpleSyntax is a set of the operators of simple_query_string, with the values
// that Elasticsearch accepts as a number.
type simpleSyntax uint16

const (
	simpleAnd simpleSyntax = 1 << iota
	simpleNot
	simpleOr
	simplePrefix
	simplePhrase
	simplePrecedence
	simpleEscape
	simpleWhitespace
	simpleFuzzy
	simpleNear
	simpleAll = ^simpleSyntax(0)
)

var simpleFlags = map[string]simpleSyntax{
	"": simpleAll, "ALL": simpleAll, "NONE": 0, "AND": simpleAnd, "NOT": simpleNot, "OR": simpleOr, "PREFIX": simplePrefix,
	"PHRASE":     simplePhrase,
	"PRECEDENCE": simplePrecedence, "ESCAPE": simpleEscape, "WHITESPACE": simpleWhitespace, "FUZZY": simpleFuzzy,
	"NEAR": simpleNear, "SLOP": simpleNear,
}

// simpleOperators gives the flag without which a character is plain text.
var simpleOperators = map[byte]simpleSyntax{
	'+': simpleAnd, '-': simpleNot, '|': simpleOr, '*': simplePrefix, '"': simplePhrase, '(': simplePrecedence, ')': simplePrecedence,
	'\\': simpleEscape, ' ': simpleWhitespace, '\t': simpleWhitespace, '\n': simpleWhitespace, '\r': simpleWhitespace,
}

type simpleQueryString struct {
	stringQuery
	syntax simpleSyntax
}

func parseSimpleQueryString(p *parser) (Query, error) {
	q := &simpleQueryString{stringQuery: stringQuery{common: plain, fullText: defaultFullText}, syntax: simpleAll}
	q.kind = mostFields
	table := q.sharedOptions(p)
	table = table.Without("type", "tie_breaker", "fuzziness", "fuzzy_rewrite")
	table = append(table, parse.Func("flags", func() error { return flagsOf(p, &q.syntax, simpleFlags) }))
	err := p.fields(&q.common, table)
	return q, p.requires(err, q.text != nil, "query")
}

func (q *simpleQueryString) compile(c *Compiler) (search.Query, error) {
	if strings.TrimSpace(*q.text) == "*" {
		return search.All{}, nil
	}
	return q.compileWith(c, "simple_query_string", func(l *leafBuilder) (search.Query, error) {
		return (&simpleParser{leafBuilder: l, syntax: q.syntax, rest: *q.text}).parse()
	})
}

// simpleParser knows no syntax errors: what makes no sense as an operator is
// passed over. Operators bind from left to right.
type simpleParser struct {
	*leafBuilder
	syntax simpleSyntax
	rest   string
	depth  int
	// unclosed spares looking again for a quote or bracket that is known to be missing.
	unclosed string

	top             search.Query
	pending, joined byte // the operator before the next operand, and that of top
	negated         bool
}

// operatorAt returns the operator at an offset, or zero.
func (p *simpleParser) operatorAt(i int) byte {
	if i < len(p.rest) && p.syntax&simpleOperators[p.rest[i]] != 0 {
		return p.rest[i]
	}
	return 0
}

func (p *simpleParser) parse() (_ search.Query, err error) {
	for p.rest != "" && err == nil {
		op := p.operatorAt(0)
		switch op {
		case 0, '*', '\\':
			err = p.word()
		case '"':
			err = p.phrase()
		case '(':
			err = p.group()
		case '+', '|':
			p.rest = p.rest[1:]
			if p.top != nil {
				p.pending = cmp.Or(p.pending, op)
			}
		default:
			p.rest = p.rest[1:]
		}
		p.negated = op == '-' && !p.negated
	}
	return p.top, err
}

// enclosed takes the text between the next character and its closer, if it has one.
func (p *simpleParser) enclosed(closer byte) (inside string, ok bool) {
	for i, open := 1, 1; i < len(p.rest) && !strings.Contains(p.unclosed, string(closer)); i++ {
		switch p.operatorAt(i) {
		case '\\':
			i++
		case closer:
			open--
			if open == 0 {
				inside, p.rest = p.rest[1:i], p.rest[i+1:]
				if inside == "" {
					p.pending = 0
				}
				return inside, inside != ""
			}
		case p.rest[0]:
			open++
		}
	}
	p.rest = p.rest[1:]
	if strings.IndexByte(p.rest, closer) < 0 {
		p.unclosed += string(closer)
	}
	return "", false
}

func (p *simpleParser) group() error {
	if err := p.c.count(1); err != nil {
		return err
	}
	inside, ok := p.enclosed(')')
	if !ok {
		return nil
	}
	if p.depth >= MaxDepth {
		return syntaxErrorf("groups nest more than %d deep", MaxDepth)
	}
	return p.add((&simpleParser{leafBuilder: p.leafBuilder, syntax: p.syntax, rest: inside, depth: p.depth + 1}).parse())
}

func (p *simpleParser) phrase() error {
	inside, ok := p.enclosed('"')
	if !ok {
		return nil
	}
	slop := 0
	if p.syntax&simpleNear != 0 && len(p.rest) > 1 && p.rest[0] == '~' {
		slop = p.distance()
	}
	var text strings.Builder
	for i := 0; i < len(inside); i++ {
		if inside[i] == '\\' && p.syntax&simpleEscape != 0 {
			i++
		}
		text.WriteByte(inside[i])
	}
	return p.add(p.quoted("", text.String(), slop))
}

func (p *simpleParser) endsWord(i int) bool {
	op := p.operatorAt(i)
	return i == len(p.rest) || op != 0 && op != '-' && op != '*' && op != '\\'
}

// distance reads ~ and the number after it.
func (p *simpleParser) distance() int {
	end := 1
	for !p.endsWord(end) {
		end++
	}
	n, err := strconv.ParseInt(cmp.Or(p.rest[1:end], "2"), 10, 32)
	p.rest = p.rest[end:]
	if err != nil {
		return 0
	}
	return max(0, int(n))
}

func (p *simpleParser) word() error {
	var text []byte
	i, starred := 0, false
	for ; !p.endsWord(i) && (len(text) == 0 || p.rest[i] != '~' || p.syntax&simpleFuzzy == 0); i++ {
		starred = len(text) > 0 && p.operatorAt(i) == '*'
		if p.operatorAt(i) == '\\' {
			i++
			if i == len(p.rest) {
				break
			}
		}
		text = append(text, p.rest[i])
	}
	p.rest = p.rest[i:]
	switch {
	case len(text) == 0:
		return nil
	case strings.HasPrefix(p.rest, "~"):
		if edits := p.distance(); edits > 0 {
			return p.add(p.fuzzy("", string(text), &fuzziness{0, never * max(0, 2-edits)}))
		}
	case starred:
		return p.add(p.prefix("", string(text[:len(text)-1])))
	}
	return p.add(p.words("", string(text)))
}

func (p *simpleParser) add(q search.Query, err error) error {
	if q == nil || err != nil {
		return err
	}
	if p.negated {
		q = search.Bool{MustNot: []search.Query{q}, Should: []search.Query{search.All{}}}
	}
	op := cmp.Or(p.pending, '|')
	if p.pending == 0 && p.requireAll {
		op = '+'
	}
	p.pending = 0
	if p.top == nil {
		p.top = q
		return nil
	}
	operands := []search.Query{p.top}
	if b, ok := p.top.(search.Bool); ok && op == p.joined {
		operands = slices.Concat(b.Must, b.Should)
	}
	p.joined, p.top = op, (search.Bool{Should: append(operands, q)})
	if op == '+' {
		p.top = search.Bool{Must: append(operands, q)}
	}
	return p.c.count(1)
}
