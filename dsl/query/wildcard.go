package query

import (
	"errors"
	"net/http"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/search"
)

// patternQuery is a prefix, wildcard or regexp query.
type patternQuery struct {
	common
	field   string
	value   parse.Scalar
	syntax  automaton.Options
	rewrite rewrite
	build   func(*Compiler, *mapping.Field, string, automaton.Options) (search.Query, error)
}

func (q *patternQuery) parse(p *parser, table parse.Options) (Query, error) {
	table = append(table,
		parse.Var("value", p.Scalar, &q.value),
		parse.Var("case_insensitive", p.Bool, &q.syntax.FoldCase),
		parse.Var("rewrite", p.rewrite, &q.rewrite),
	)
	return q, p.fieldOptions(&q.common, &q.field, &q.value, table)
}

func parsePrefix(p *parser) (Query, error) {
	return (&patternQuery{common: plain, build: (*Compiler).prefix}).parse(p, parse.Options{})
}

func parseWildcard(p *parser) (Query, error) {
	q := &patternQuery{common: plain, build: (*Compiler).wildcard}
	return q.parse(p, parse.Options{parse.Var("wildcard", p.Scalar, &q.value)})
}

func parseRegexp(p *parser) (Query, error) {
	q := &patternQuery{common: plain, build: (*Compiler).regexp, syntax: automaton.Options{Syntax: automaton.AllSyntax}}
	return q.parse(p, parse.Options{
		p.atLeast("max_determinized_states", 1, &q.syntax.MaxStates),
		parse.Func("flags", func() error { return flagsOf(p, &q.syntax.Syntax, regexpFlags) }),
		parse.Func("flags_value", func() error {
			var value int
			err := p.Int(&value)
			q.syntax.Syntax = automaton.Syntax(value)
			return err
		}),
	})
}

var regexpFlags = map[string]automaton.Syntax{
	"": automaton.AllSyntax, "ALL": automaton.AllSyntax, "NONE": 0, "INTERSECTION": automaton.Intersection,
	"COMPLEMENT": automaton.Complement,
	"EMPTY":      automaton.Empty, "ANYSTRING": automaton.AnyString, "INTERVAL": automaton.Interval,
}

// flagsOf reads names joined by |, or the number that they stand for.
func flagsOf[T ~uint16](p *parser, into *T, values map[string]T) error {
	var text string
	if err := p.String(&text); err != nil {
		return err
	}
	return parseFlags(p.kind, text, into, values)
}

func parseFlags[T ~uint16](owner, text string, into *T, values map[string]T) error {
	if n, notNumber := parse.ToInt(text); notNumber == nil {
		*into = T(n)
		return nil
	}
	*into = 0
	for name := range strings.SplitSeq(strings.Trim(strings.ToUpper(text), "|"), "|") {
		flag, known := values[name]
		*into |= flag
		if !known {
			return compat.IllegalArgument("Unknown [%s] flag [%s]", owner, name)
		}
	}
	return nil
}

// CompileRegexp compiles a regular expression, with flags as the regexp query takes them.
func CompileRegexp(pattern, flags string, maxStates int) (*automaton.DFA, error) {
	o := automaton.Options{MaxStates: maxStates}
	if err := parseFlags("regexp", flags, &o.Syntax, regexpFlags); err != nil {
		return nil, err
	}
	dfa, err := automaton.Regexp(pattern, o)
	if err != nil {
		return nil, compat.IllegalArgument("%v", err)
	}
	return dfa, nil
}

func (q *patternQuery) compile(c *Compiler) (search.Query, error) {
	return c.onField(q.field, func(f *mapping.Field) (search.Query, error) {
		return q.rewrite.apply(q.build(c, f.Verbatim(), q.value.Text, q.syntax))
	})
}

func (c *Compiler) prefix(f *mapping.Field, text string, o automaton.Options) (search.Query, error) {
	if err := c.checkPattern(f, "prefix", text); err != nil {
		return nil, err
	}
	if o.FoldCase || isConstant(f) || holdsVersions(f) {
		return c.wildcard(f, automaton.EscapeWildcard(text)+"*", o)
	}
	q := search.Prefix{Field: f.Name, Prefix: []byte(f.Normalize(text))}
	switch {
	case f.IndexesPrefixes():
		return q, c.count(1)
	case c.RefuseExpensive && f.Type == "text":
		return nil, tooExpensive("[prefix] queries", " For optimised prefix queries on text fields please enable [index_prefixes].")
	}
	return q, c.countPattern("prefix")
}

func (c *Compiler) wildcard(f *mapping.Field, pattern string, o automaton.Options) (search.Query, error) {
	if err := c.checkPattern(f, "wildcard", ""); err != nil {
		return nil, err
	}
	pattern = normalizeWildcard(pattern, f.Normalize)
	dfa, err := automaton.Wildcard(pattern, o)
	return c.automaton(f, "wildcard", dfa, pattern, err)
}

// normalizeWildcard changes a pattern's text and spares its operators.
func normalizeWildcard(pattern string, normalize func(string) string) string {
	var out strings.Builder
	for pattern != "" {
		at := strings.IndexAny(pattern, `*?\`)
		if at < 0 {
			return out.String() + normalize(pattern)
		}
		end := at + 1
		if pattern[at] == '\\' && end < len(pattern) && strings.ContainsAny(pattern[end:end+1], `*?\`) {
			end++
		}
		out.WriteString(normalize(pattern[:at]) + pattern[at:end])
		pattern = pattern[end:]
	}
	return out.String()
}

func (c *Compiler) regexp(f *mapping.Field, pattern string, o automaton.Options) (search.Query, error) {
	if err := c.checkPattern(f, "regexp", pattern); err != nil {
		return nil, err
	}
	dfa, err := automaton.Regexp(pattern, o)
	return c.automaton(f, "regexp", dfa, "/"+pattern+"/", err)
}

func (c *Compiler) checkPattern(f *mapping.Field, kind, limited string) error {
	if !holdsStrings(f) && !holdsVersions(f) || f.Type == "icu_collation_keyword" {
		return c.errorf("Can only use %s queries on keyword, text and wildcard fields - not on [%s] which is of type [%s]",
			kind, f.Name, f.Type)
	}
	if length := len([]rune(limited)); length > c.MaxRegexLength {
		noun := map[string]string{"prefix": "prefix [%d] used in the Prefix", "regexp": "regex [%d] used in the Regexp"}[kind]
		return compat.IllegalArgument("The length of "+noun+" Query request has exceeded the allowed maximum of [%d]. "+
			"This maximum can be set by changing the [index.max_regex_length] index level setting.", length, c.MaxRegexLength)
	}
	return nil
}

func (c *Compiler) automaton(f *mapping.Field, kind string, dfa *automaton.DFA, pattern string, err error) (search.Query, error) {
	switch {
	case errors.Is(err, automaton.ErrTooComplex):
		return nil, compat.Errorf(http.StatusBadRequest, "too_complex_to_determinize_exception",
			"Determinizing %.200s would require too much effort.", pattern)
	case err != nil:
		return nil, compat.IllegalArgument("%v", err)
	case isConstant(f):
		return c.matchConstant(f, func(value string) bool { return dfa.Matches([]byte(value)) }), nil
	}
	c.automatonBytes += dfa.Size()
	if c.automatonBytes > maxAutomatonBytes {
		return nil, compat.Errorf(http.StatusBadRequest, tooManyClauses, "The patterns of one query may take at most %s",
			compat.FormatBytes(maxAutomatonBytes))
	}
	q := search.Automaton{Field: f.Name, DFA: dfa, Pattern: pattern}
	if f.Type == "wildcard" && !c.stored {
		q.Trigrams = c.budget()
	}
	return onText(f, q, dfa), c.countPattern(kind)
}

func holdsVersions(f *mapping.Field) bool {
	_, versions := f.Values.(mapping.Versions)
	return versions
}

// onText makes a pattern, which has a machine, match a field's values as users write them. The terms of a version field are not those.
func onText(f *mapping.Field, pattern search.Query, machine automaton.Machine) search.Query {
	if !holdsVersions(f) {
		return pattern
	}
	return search.Accepted{Field: f.Name, Machine: mapping.OnVersionTerms(machine), Name: pattern.String()}
}

const maxAutomatonBytes = 16 << 20

// countPattern admits a query that reads many terms.
func (c *Compiler) countPattern(kind string) error {
	if err := c.expensive(kind); err != nil {
		return err
	}
	return c.count(1)
}

func (c *Compiler) expensive(kind string) error {
	if c.RefuseExpensive {
		return tooExpensive("["+kind+"] queries", "")
	}
	return nil
}

func tooExpensive(what, advice string) error {
	return compat.Errorf(http.StatusBadRequest, "exception",
		"%s cannot be executed when 'search.allow_expensive_queries' is set to false.%s", what, advice)
}
