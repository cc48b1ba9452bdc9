// Package esql compiles ES|QL into a plan of the table engine.
//
// The parser reads the whole query into commands. Each command then checks its expressions against
// the columns that the ones before have left, and adds its stages to the plan. A command is one row
// of the table in this file. Functions and operators are in dsl/functions.
package esql

import (
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/tabular"
)

// command is one part of a query, between bars.
type command interface {
	check(c *checker) error
}

// The commands that start a query, and those that follow a bar.
var (
	sourceCommands = map[string]func(p *parser) command{"from": parseFrom, "row": parseRow, "show": parseShow}
	laterCommands  = map[string]func(p *parser) command{
		"where": parseWhere, "eval": parseEval, "stats": parseStats, "sort": parseSort, "limit": parseLimit,
		"keep": parseKeep, "drop": parseDrop, "rename": parseRename, "mv_expand": parseExpand,
		"dissect": parseDissect, "grok": parseGrok, "lookup": parseLookupJoin, "enrich": parseEnrich,
	}
	refusedCommands = strings.Fields("change_point completion sample fork rerank inlinestats ts explain")
)

// The limits on a query, which are Elasticsearch's.
const (
	maxQueryBytes = 1_000_000
	maxCommands   = 500
	maxDepth      = 400 // of an expression
)

type parser struct {
	scanner
	command    mark // the start of the present one
	parameters *parameters
	depth      int
}

func parseQuery(text string, given *parameters) ([]command, error) {
	p := &parser{scanner: newScanner(text), parameters: given}
	if len(text) > maxQueryBytes {
		p.fail(p.mark, "ESQL statement is too large [%d characters > %d]", len(text), maxQueryBytes)
	}
	commands := []command{p.parseCommand(sourceCommands)}
	for p.accept("|") {
		if len(commands) == maxCommands {
			p.fail(p.mark, "ESQL statement exceeded the maximum query depth allowed (%d)", maxCommands)
		}
		commands = append(commands, p.parseCommand(laterCommands))
	}
	if !p.atEnd() {
		p.expected("'|' or the end of the query")
	}
	return commands, p.err
}

func (p *parser) parseCommand(known map[string]func(p *parser) command) command {
	p.command = p.mark
	name := strings.ToLower(p.peekWord())
	if read := known[name]; read != nil {
		p.take(len(name))
		return read(p)
	}
	if slices.Contains(refusedCommands, name) {
		p.failWith(compat.Unsupported("the ES|QL command [%s]", strings.ToUpper(name)))
	}
	names := slices.Sorted(maps.Keys(known))
	p.expected("{'" + strings.Join(names, "', '") + "'}" + tabular.DidYouMean(name, names))
	return nil
}

// separated reads one or more items with commas between them.
func separated[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// reserved are the words that cannot be unquoted names in an expression.
var reserved = strings.Fields("and asc by desc false in is like not null nulls or rlike true where")

func isReserved(word string) bool {
	return slices.ContainsFunc(reserved, func(other string) bool { return strings.EqualFold(word, other) })
}

// name reads a column's name, whose parts are joined by dots.
func (p *parser) name() *reference {
	start := p.mark
	parts := []string{p.namePart()}
	for p.accept(".") {
		parts = append(parts, p.namePart())
	}
	return &reference{Origin: p.since(start), name: strings.Join(parts, ".")}
}

func (p *parser) namePart() string {
	if p.sees("?") {
		return p.nameParameter(false).name
	}
	if word := p.peekWord(); word != "" {
		return p.take(len(word))
	}
	if !p.sees("`") {
		p.expected("a name")
		return ""
	}
	name, length := quotedName(p.rest())
	if name == "" {
		p.fail(p.mark, "the name in backticks is empty or not closed")
		return ""
	}
	p.take(length)
	return name
}

// indexName reads a name or a pattern of indices, which may be in quotes.
func (p *parser) indexName() string {
	if p.sees(`"`) {
		return p.quotedString()
	}
	rest := p.rest()
	n := lengthOf(rest, func(c byte) bool { return strings.IndexByte("\"=|,[] \t\r\n", c) < 0 })
	for _, comment := range []string{"//", "/*"} {
		if at := strings.Index(rest[:n], comment); at >= 0 {
			n = at
		}
	}
	if n == 0 {
		p.expected("the name of an index")
		return ""
	}
	return p.take(n)
}
