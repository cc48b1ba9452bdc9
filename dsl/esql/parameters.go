package esql

import (
	"maps"
	"slices"
	"strconv"

	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// parameter is a value of a request's params, or a name or a pattern of columns.
type parameter struct {
	value   *table.Constant // nil unless it is a value
	name    string
	pattern bool
}

// parameters are a request's params. A query refers to them by order (?), position (?1) or name (?a), and in one way only.
type parameters struct {
	list   []parameter
	byName map[string]int
	style  string // of the first reference
	next   int
}

func (ps *parameters) read(r *parse.Reader) error {
	ps.byName = map[string]int{}
	err := r.OneOrMany(func() error {
		if r.Kind() != parse.Object {
			return ps.readValue(r)
		}
		before := len(ps.list)
		err := r.Options("params", parse.Options{parse.Others(func(name string) error {
			ps.byName[name] = len(ps.list)
			return ps.readNamed(r, name)
		})})
		if err == nil && len(ps.list) != before+1 {
			return r.Errorf("Failed to parse params: each named parameter needs an object of its own")
		}
		return err
	})
	if err == nil && len(ps.byName) > 0 && len(ps.byName) < len(ps.list) {
		return r.Errorf("Failed to parse params: Params cannot contain both named and unnamed parameters, or one name twice")
	}
	return err
}

func (ps *parameters) readNamed(r *parse.Reader, name string) error {
	if name == "" || isDigit(name[0]) || lengthOf(name, isWordByte) < len(name) {
		return r.Errorf("Failed to parse params: [%s] is not a valid parameter name, a valid parameter name starts with a letter or "+
			"underscore, and contains letters, digits and underscores only", name)
	}
	if r.Kind() != parse.Object {
		return ps.readValue(r)
	}
	add := func(pattern bool) func(string) error {
		return func(text string) error {
			ps.list = append(ps.list, parameter{name: text, pattern: pattern})
			return nil
		}
	}
	return r.Options(name, parse.Options{
		parse.Func("value", func() error { return ps.readValue(r) }).Nullable(),
		r.StringFunc("identifier", add(false)),
		r.StringFunc("pattern", add(true)),
	})
}

func (ps *parameters) readValue(r *parse.Reader) error {
	var given parse.Scalar
	value := table.Const(table.NullType)
	if r.Kind() == parse.Array {
		return r.Errorf("Failed to parse params: a list is not supported as a parameter")
	}
	if !r.Null() {
		if err := r.Scalar(&given); err != nil {
			return err
		}
	}
	switch given.Kind {
	case parse.String:
		value = table.Const(table.Keyword, table.TermValue(given.Text))
	case parse.Bool:
		value = table.Const(table.Boolean, table.BoolValue(given.Text == "true"))
	case parse.Number:
		value = numberOf(given.Text)
	}
	if value == nil {
		return r.Errorf("Failed to parse params: the number [%s] is too large", given.Text)
	}
	ps.list = append(ps.list, parameter{value: value})
	return nil
}

// parameter reads a reference to a parameter. With two question marks, its string is a name.
func (p *parser) parameter() parameter {
	start, ps := p.mark, p.parameters
	marks := min(2, lengthOf(p.rest(), func(c byte) bool { return c == '?' }))
	token := p.take(marks + lengthOf(p.rest()[marks:], isWordByte))
	style, at, found := ps.find(token[marks:])
	switch {
	case ps.style != "" && ps.style != style:
		p.fail(start,
			"Inconsistent parameter declaration, use one of positional, named or anonymous params but not a combination of %s and %s",
			style, ps.style)
	case !found && style == "named":
		p.fail(start, "Unknown query parameter [%s]%s", token[marks:],
			tabular.DidYouMean(token[marks:], slices.Sorted(maps.Keys(ps.byName))))
	case !found:
		p.fail(start, "No parameter is defined for position %d: there are %d", at+1, len(ps.list))
	}
	if p.err != nil {
		return parameter{value: table.Const(table.NullType)}
	}
	ps.style = style
	given := ps.list[at]
	if marks == 2 && given.value != nil && given.value.Type() == table.Keyword {
		return parameter{name: given.value.Values[0].Term}
	}
	if marks == 2 && given.value != nil {
		p.fail(start, "Query parameter [%s] must be a string, to be a name", token)
	}
	return given
}

func (ps *parameters) find(key string) (style string, at int, found bool) {
	if key == "" {
		ps.next++
		return "anonymous", ps.next - 1, ps.next <= len(ps.list)
	}
	if position, err := strconv.Atoi(key); err == nil {
		return "positional", position - 1, position >= 1 && position <= len(ps.list)
	}
	at, found = ps.byName[key]
	return "named", at, found
}

// attempt runs a part of the parser, and takes it back if that reports false.
func (p *parser) attempt(read func() bool) bool {
	before, next := p.scanner, p.parameters.next
	if read() || p.err != nil {
		return true
	}
	p.scanner, p.parameters.next = before, next
	return false
}

// valueParameter reads a parameter if that is a value, and otherwise returns nil.
func (p *parser) valueParameter() (value *table.Constant) {
	p.attempt(func() bool {
		value = p.parameter().value
		return value != nil
	})
	return value
}

// nameParameter reads a parameter that stands for a name, or perhaps a pattern.
func (p *parser) nameParameter(mayBePattern bool) parameter {
	start := p.mark
	given := p.parameter()
	switch {
	case given.value != nil:
		p.fail(start, "Query parameter [%s] declared as a constant, cannot be used as an identifier", p.since(start).Text)
	case given.pattern && !mayBePattern:
		p.fail(start, "Query parameter [%s] declared as a pattern, cannot be used as an identifier", p.since(start).Text)
	}
	return given
}
