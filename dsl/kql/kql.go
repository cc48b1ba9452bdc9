// Package kql parses the Kibana Query Language.
//
//	query   = and ("or" and)*
//	and     = unary ("and" unary)*
//	unary   = "not" unary | "(" query ")" | field ":" "{" query "}" | field ":" values | field ("<" | "<=" | ">" | ">=") value | value
//	values  = value | "(" query ")"      in which a value without a field has this one
//	value   = quoted | word+
//
// Keywords are in any case. In a word, * is a wildcard, and a backslash makes the next character plain.
package kql

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
)

// MaxDepth is how deeply brackets and negations may nest.
const MaxDepth = 30

// Kind is that of a Node.
type Kind string

// The kinds. Those of ranges are named as the range query's bounds.
const (
	And    Kind = "and"
	Or     Kind = "or"
	Not    Kind = "not"
	Nested Kind = "nested"
	Is     Kind = "is"

	Less           Kind = "lt"
	LessOrEqual    Kind = "lte"
	Greater        Kind = "gt"
	GreaterOrEqual Kind = "gte"
)

// Node is a query.
type Node struct {
	Kind Kind
	// Field is a name or a pattern, with the path of any Nested around it. It is empty if none was given.
	Field    string
	Value    Value
	Children []*Node
}

// Value is a text with a wildcard between each two of its Pieces.
type Value struct {
	Pieces []string
	Quoted bool
}

// HasWildcard reports whether the value is a pattern.
func (v Value) HasWildcard() bool { return len(v.Pieces) > 1 }

// IsAny reports whether the value is just a wildcard.
func (v Value) IsAny() bool { return v.HasWildcard() && v.String() == "*" }

func (v Value) String() string { return strings.Join(v.Pieces, "*") }

// Pattern returns the value with each piece escaped.
func (v Value) Pattern(escape func(string) string) string {
	pieces := make([]string, len(v.Pieces))
	for i, piece := range v.Pieces {
		pieces[i] = escape(piece)
	}
	return strings.Join(pieces, "*")
}

// Parse reads a query. An empty one is an And of nothing.
func Parse(text string) (*Node, error) {
	p := &parser{text: text, rest: text}
	p.skipSpace()
	if p.rest == "" {
		return &Node{Kind: And}, nil
	}
	n, err := p.junction(Or, scope{})
	if err == nil && p.rest != "" {
		err = p.expected("AND, OR or the end")
	}
	return n, err
}

type parser struct{ text, rest string }

// scope is what lies around a part of the query.
type scope struct {
	depth int
	path  string // of a nested field, with a dot
	field string // of a list of values
}

func (p *parser) expected(what string) error {
	at := utf8.RuneCountInString(p.text[:len(p.text)-len(p.rest)]) + 1
	return compat.ParseFailed("Failed to parse KQL query [%.200s]: expected %s at character %d", p.text, what, at)
}

func (p *parser) skipSpace() { p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace) }

func (p *parser) accept(symbol string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, symbol)
	p.skipSpace()
	return found
}

func endsWord(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`():<>"{}`, r) }

func (p *parser) atKeyword(keyword Kind) bool {
	n := len(keyword)
	if len(p.rest) < n || !strings.EqualFold(p.rest[:n], string(keyword)) {
		return false
	}
	next, _ := utf8.DecodeRuneInString(p.rest[n:])
	return len(p.rest) == n || endsWord(next) && next != ':'
}

func (p *parser) acceptKeyword(keyword Kind) bool {
	return p.atKeyword(keyword) && p.accept(p.rest[:len(keyword)])
}

func (p *parser) junction(kind Kind, in scope) (*Node, error) {
	n := &Node{Kind: kind}
	for more := true; more; more = p.acceptKeyword(kind) {
		var child *Node
		var err error
		if kind == Or {
			child, err = p.junction(And, in)
		} else {
			child, err = p.unary(in)
		}
		if err != nil {
			return nil, err
		}
		n.Children = append(n.Children, child)
	}
	if len(n.Children) == 1 {
		return n.Children[0], nil
	}
	return n, nil
}

func (p *parser) enclosed(closing string, in scope) (*Node, error) {
	n, err := p.junction(Or, in)
	if err == nil && !p.accept(closing) {
		err = p.expected(closing)
	}
	return n, err
}

var comparisons = []struct {
	symbol string
	kind   Kind
}{{":", Is}, {"<=", LessOrEqual}, {"<", Less}, {">=", GreaterOrEqual}, {">", Greater}}

func (p *parser) unary(in scope) (*Node, error) {
	in.depth++
	switch {
	case in.depth > MaxDepth:
		return nil, compat.ParseFailed("a KQL query may nest at most [%d] deep", MaxDepth)
	case p.acceptKeyword(Not):
		child, err := p.unary(in)
		return &Node{Kind: Not, Children: []*Node{child}}, err
	case p.accept("("):
		return p.enclosed(")", in)
	}
	first, err := p.value()
	if err != nil {
		return nil, err
	}
	for _, c := range comparisons {
		if in.field == "" && first.String() != "" && p.accept(c.symbol) {
			return p.comparison(c.kind, in.path+first.String(), in)
		}
	}
	return &Node{Kind: Is, Field: in.field, Value: first}, nil
}

func (p *parser) comparison(kind Kind, field string, in scope) (*Node, error) {
	switch {
	case kind == Is && p.accept("{"):
		in.path = field + "."
		child, err := p.enclosed("}", in)
		return &Node{Kind: Nested, Field: field, Children: []*Node{child}}, err
	case kind == Is && p.accept("("):
		in.field = field
		return p.enclosed(")", in)
	}
	value, err := p.value()
	return &Node{Kind: kind, Field: field, Value: value}, err
}

func (p *parser) value() (v Value, err error) {
	if strings.HasPrefix(p.rest, `"`) {
		return p.quoted()
	}
	var piece []byte
	words := 0
	for ; p.atWord(words); words++ {
		if words > 0 {
			piece = append(piece, ' ')
		}
		for p.inWord() {
			if p.rest[0] == '*' {
				v.Pieces, piece, p.rest = append(v.Pieces, string(piece)), piece[:0], p.rest[1:]
			} else {
				piece = p.appendCharacter(piece)
			}
		}
		p.skipSpace()
	}
	if words == 0 {
		return v, p.expected("a field or a value")
	}
	v.Pieces = append(v.Pieces, string(piece))
	return v, nil
}

func (p *parser) inWord() bool {
	next, _ := utf8.DecodeRuneInString(p.rest)
	return p.rest != "" && !endsWord(next)
}

// atWord reports whether a value goes on. Its first word may be a keyword, unless more words follow that.
func (p *parser) atWord(before int) bool {
	for _, keyword := range []Kind{And, Or, Not} {
		if p.atKeyword(keyword) {
			after := strings.TrimLeftFunc(p.rest[len(keyword):], unicode.IsSpace)
			return before == 0 && (after == "" || after[0] == ')' || after[0] == '}')
		}
	}
	return p.inWord()
}

func (p *parser) quoted() (Value, error) {
	var text []byte
	p.rest = p.rest[1:]
	for p.rest != "" && p.rest[0] != '"' {
		text = p.appendCharacter(text)
	}
	if !p.accept(`"`) {
		return Value{}, p.expected("a closing quote")
	}
	return Value{Pieces: []string{string(text)}, Quoted: true}, nil
}

// appendCharacter reads one character, or one escape.
func (p *parser) appendCharacter(dst []byte) []byte {
	if len(p.rest) > 1 && p.rest[0] == '\\' {
		if strings.IndexByte("tnru", p.rest[1]) >= 0 {
			if r, _, rest, err := strconv.UnquoteChar(p.rest, '"'); err == nil {
				p.rest = rest
				return utf8.AppendRune(dst, r)
			}
		}
		p.rest = p.rest[1:]
	}
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return utf8.AppendRune(dst, r)
}
