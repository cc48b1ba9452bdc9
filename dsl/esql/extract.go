package esql

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/extract"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// extraction is DISSECT or GROK: it makes columns out of the parts of a text.
type extraction struct {
	table.Origin
	command  string
	text     node
	splitter table.Splitter
}

// matcher appends the fields that a pattern finds in a text.
type matcher func(dst []extract.Field, text string) ([]extract.Field, error)

func parseDissect(p *parser) command {
	e := &extraction{command: "Dissect", text: p.operand()}
	start := p.mark
	pattern, separator := p.quotedString(), ""
	if option := p.peekWord(); option != "" {
		if !p.keyword("append_separator") {
			p.fail(p.mark, "Invalid option for dissect: [%s]", option)
		}
		p.expect("=")
		separator = p.quotedString()
	}
	if p.err != nil {
		return nil
	}
	d, err := extract.NewDissect(pattern, separator)
	if err != nil {
		p.fail(start, "Invalid pattern for dissect: [%s]", pattern)
		return nil
	}
	names, references := d.Keys()
	if references != nil {
		p.fail(start, "Reference keys not supported in dissect patterns: [%%{*%s}]", references[0])
	}
	for _, name := range names {
		e.splitter.Pieces = append(e.splitter.Pieces, table.Piece{Name: name, Type: table.Keyword})
	}
	e.Origin, e.splitter.Name = p.since(p.command), fmt.Sprintf("dissect %q %q", pattern, separator)
	e.matchWith(func(dst []extract.Field, text string) ([]extract.Field, error) {
		fields, _ := d.Match(dst, text)
		return fields, nil
	})
	return e
}

// captureTypes are those that a grok pattern can convert to. Any other capture is a keyword.
var captureTypes = map[string]table.Type{
	"int": table.Integer, "long": table.Long, "float": table.Double, "double": table.Double, "boolean": table.Boolean,
}

func parseGrok(p *parser) command {
	e := &extraction{command: "Grok", text: p.operand()}
	start := p.mark
	pattern := p.quotedString()
	if p.err != nil {
		return nil
	}
	g, err := extract.NewGrok(pattern, nil, true)
	if err != nil {
		p.fail(start, "Invalid GROK pattern [%s]: %s", pattern, compat.AsError(err).Reason)
		return nil
	}
	var pieces []table.Piece
	for name, kind := range g.Captures() {
		pieces = append(pieces, table.Piece{Name: name, Type: cmp.Or(captureTypes[kind], table.Keyword)})
	}
	slices.SortFunc(pieces, func(a, b table.Piece) int { return strings.Compare(a.Name, b.Name) })
	pieces = slices.Compact(pieces)
	for i := 1; i < len(pieces); i++ {
		if pieces[i].Name == pieces[i-1].Name {
			p.fail(start, "Invalid GROK pattern [%s]: the attribute [%s] is defined multiple times with different types", pattern,
				pieces[i].Name)
		}
	}
	e.Origin = p.since(p.command)
	e.splitter = table.Splitter{Name: fmt.Sprintf("grok %q", pattern), Pieces: pieces, ScratchBytes: g.ScratchBytes}
	e.matchWith(func(dst []extract.Field, text string) ([]extract.Field, error) {
		fields, _, err := g.Match(dst, text)
		if err != nil {
			return nil, errors.New(compat.AsError(err).Reason)
		}
		return fields, nil
	})
	return e
}

// matchWith completes the splitter, whose Pieces are known.
func (e *extraction) matchWith(match matcher) {
	pieces, positions := e.splitter.Pieces, map[string]int{}
	for i, piece := range pieces {
		positions[piece.Name] = i
	}
	e.splitter.Open = func(add func(piece int, v table.Value)) func(string) error {
		var fields []extract.Field
		return func(text string) (err error) {
			fields, err = match(fields[:0], text)
			for i := 0; i < len(fields) && err == nil; i++ {
				name, values := fields[i].Name, []painless.Value{fields[i].Value}
				if len(fields) > len(pieces) && slices.ContainsFunc(fields[i+1:], func(f extract.Field) bool { return f.Name == name }) {
					continue // Of a dissect key that is repeated, the last counts.
				}
				if list := values[0].List(); list != nil {
					values = list.Values
				}
				at := positions[name]
				for _, v := range values {
					add(at, pieceValue(pieces[at].Type.Kind, v))
				}
			}
			return err
		}
	}
}

func pieceValue(kind table.Kind, v painless.Value) table.Value {
	switch kind {
	case table.Bytes:
		return table.TermValue(v.Text())
	case table.Bool:
		return table.BoolValue(v.Bool())
	case table.Float64:
		return table.FloatValue(v.Double())
	}
	return table.IntValue(v.Long())
}

func (e *extraction) check(c *checker) error {
	text, err := c.expression(e.text, scope{})
	if err != nil {
		return err
	}
	if !tabular.IsString(text.Type()) && text.Type() != table.NullType {
		return tabular.Problemf(text.Origin, "%s only supports KEYWORD or TEXT values, found expression [%s] type [%s]",
			e.command, text.Origin.Text, strings.ToUpper(text.Type().Name))
	}
	for i, cells := range c.Plan.Split(e.Origin, text.Expr, &e.splitter) {
		c.define(column{name: e.splitter.Pieces[i].Name, cells: cells})
	}
	return nil
}
