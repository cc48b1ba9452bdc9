package query

import (
	"cmp"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/proximity"
	"github.com/taut-search/taut/engine/search"
)

// fullText says how a text becomes a query.
type fullText struct {
	fuzzyOptions
	analyzer       string // empty for the field's own
	phrase         bool
	prefix         bool // the last word may go on
	slop           int
	requireAll     bool
	synonymPhrases bool
	closeGaps      bool // of removed words, in a phrase
	lenient        bool
	dates          mapping.DateOptions
}

var defaultFullText = fullText{fuzzyOptions: defaultFuzzyOptions, synonymPhrases: true}

// searchAnalyzer returns nil for a field that is not text.
func searchAnalyzer(f *mapping.Field, phrase bool) *analysis.Analyzer {
	switch _, isText := f.Values.(*mapping.Text); {
	case !isText:
		return nil
	case phrase:
		return f.QuoteAnalyzer()
	}
	return f.SearchAnalyzer()
}

// analyzerFor returns nil if a field's values are not analysed.
func (c *Compiler) analyzerFor(f *mapping.Field, how fullText) (*analysis.Analyzer, error) {
	if how.analyzer != "" && holdsStrings(f) && !isConstant(f) {
		return c.Mapping.Analyzer(how.analyzer)
	}
	if f.SplitsQueries() {
		return f.SearchAnalyzer(), nil
	}
	return searchAnalyzer(f, how.phrase), nil
}

// fullText matches an analysed value. The query is nil if the value has no terms.
func (c *Compiler) fullText(f *mapping.Field, value parse.Scalar, how fullText) (search.Query, error) {
	analyzer, err := c.analyzerFor(f, how)
	if err != nil {
		return nil, err
	}
	return how.tolerate(c.fromText(analyzer, value, how, oneField{c, f}))
}

func (t fullText) tolerate(q search.Query, err error) (search.Query, error) {
	if t.lenient {
		return leniently(q, err)
	}
	return q, err
}

// target makes the queries for the parts of a text, in one field or in several.
type target interface {
	// word matches any of the synonyms at one position.
	word(synonyms []parse.Scalar, how fullText) (search.Query, error)
	// phrase matches tokens in their order.
	phrase(g graph, how fullText) (search.Query, error)
}

func (c *Compiler) fromText(analyzer *analysis.Analyzer, value parse.Scalar, how fullText, to target) (search.Query, error) {
	if analyzer == nil {
		if how.phrase && how.prefix {
			return to.phrase(graph{{term: []byte(value.Text)}}, how)
		}
		return to.word([]parse.Scalar{value}, how)
	}
	g, err := c.analyze(analyzer, value.Text)
	if err = cmp.Or(err, c.count(len(g))); err != nil || len(g) == 0 {
		return nil, err
	}
	if analyzer.NoGraph {
		g.flatten()
	}
	how.prefix = how.prefix && (how.phrase || g[len(g)-1].end == len(value.Text)) // a space ends the word
	return c.fromGraph(g, how, to)
}

func (c *Compiler) fromGraph(g graph, how fullText, to target) (search.Query, error) {
	segments := g.articulationSegments()
	if how.phrase && (how.prefix || len(segments) > 1 || g.branches()) {
		return to.phrase(g, how)
	}
	clauses := make([]search.Query, len(segments))
	for i, section := range segments {
		part := how
		part.prefix = how.prefix && i == len(segments)-1
		var err error
		if clauses[i], err = c.fromSection(section, part, to); err != nil {
			return nil, err
		}
	}
	switch {
	case len(clauses) == 1 && !g.branches():
		return clauses[0], nil
	case how.requireAll:
		return search.Bool{Must: clauses}, nil
	}
	return search.Bool{Should: clauses}, nil
}

func (c *Compiler) fromSection(section graph, how fullText, to target) (search.Query, error) {
	if len(section.byPosition()) == 1 {
		synonyms := make([]parse.Scalar, len(section))
		for i, e := range section {
			synonyms[i] = parse.Text(string(e.term))
		}
		return to.word(synonyms, how)
	}
	how.phrase, how.requireAll, how.slop = how.synonymPhrases, true, 0
	return c.anyPath(section, how, to)
}

func (c *Compiler) anyPath(g graph, how fullText, to target) (search.Query, error) {
	paths, err := c.paths(g)
	either := make([]search.Query, len(paths))
	for i := 0; i < len(paths) && err == nil; i++ {
		along := how
		along.phrase = how.phrase && (how.prefix || len(paths[i]) > 1) // a lone word may be fuzzy
		either[i], err = c.fromGraph(paths[i], along, to)
	}
	return search.Bool{Should: either}, err
}

type oneField struct {
	c *Compiler
	*mapping.Field
}

func (f oneField) word(synonyms []parse.Scalar, how fullText) (search.Query, error) {
	_, isNumeric := f.Values.(mapping.Numbers)
	switch first := synonyms[0]; {
	case len(synonyms) > 1:
		q := search.Pooled{}
		for _, synonym := range synonyms {
			q.Terms = append(q.Terms, search.WeightedTerm{Field: f.Name, Term: synonym.Bytes(), Weight: 1})
		}
		return scored(f.Field, q), nil
	case how.prefix:
		return f.c.prefix(f.Field, first.Text, automaton.Options{})
	case how.fuzziness != nil && !how.phrase:
		return f.c.fuzzy(f.Field, f.Normalize(first.Text), how.fuzzyOptions)
	case isNumeric:
		return f.c.between(f.Field, interval{from: first, to: first, exact: true, dates: how.dates})
	default:
		return f.c.term(f.Field, first)
	}
}

func (f oneField) phrase(g graph, how fullText) (search.Query, error) {
	byPosition := g.byPosition()
	switch {
	case how.prefix && searchAnalyzer(f.Field, true) == nil:
		return nil, compat.IllegalArgument("Can only use phrase prefix queries on text fields - not on [%s] which is of type [%s]",
			f.Name, f.Type)
	case len(byPosition) == 1 && how.prefix:
		return f.completions(byPosition[0], how), nil
	case !f.HasPositions():
		return nil, compat.IllegalArgument("field:[%s] was indexed without position data; cannot run PhraseQuery", f.Name)
	case g.branches() && how.slop > 0:
		return f.c.anyPath(g, how, f)
	case g.branches():
		return f.spansThrough(g, how)
	}
	words, positions := make([]search.Word, len(byPosition)), make([]int, len(byPosition))
	for i, stack := range byPosition {
		words[i], positions[i] = f.wordOf(stack, how.prefix && i == len(byPosition)-1, how), stack[0].from
		if how.closeGaps {
			positions[i] = i
		}
	}
	if len(byPosition) == len(g) && how.slop == 0 && !how.prefix {
		return scored(f.Field, search.Phrase{Field: f.Name, Terms: g.terms(), Positions: positions}), nil
	}
	return scored(f.Field, search.SloppyPhrase(words, positions, how.slop)), nil
}

func (f oneField) wordOf(stack graph, prefix bool, how fullText) search.Word {
	if !prefix {
		return search.Word{Field: f.Name, Terms: stack.terms()}
	}
	w := search.Word{Field: f.Name}
	for _, e := range stack {
		w.Expansions = append(w.Expansions, search.Expansion{
			Pattern: search.Prefix{Field: f.Name, Prefix: e.term}, Limit: min(how.maxExpansions, MaxClauses),
		})
	}
	return w
}

// completions is a phrase prefix of one word.
func (f oneField) completions(stack graph, how fullText) search.Query {
	var either search.Bool
	for _, expansion := range f.wordOf(stack, true, how).Expansions {
		either.Should = append(either.Should, search.Expanded{Expansion: expansion})
	}
	if len(either.Should) == 1 {
		return either.Should[0]
	}
	return search.DisMax{Queries: either.Should, TieBreaker: 1}
}

// spansThrough matches any path as a phrase, without listing every combination.
func (f oneField) spansThrough(g graph, how fullText) (search.Query, error) {
	q, whole, segments := search.Proximity{Field: f.Name, Kind: search.Spans}, proximity.Near{InOrder: true}, g.articulationSegments()
	for i, section := range segments {
		paths, err := f.c.paths(section)
		if err != nil {
			return nil, err
		}
		var either proximity.Either
		for _, path := range paths {
			near := proximity.Near{InOrder: true}
			for j := range path {
				near.Rules = append(near.Rules, proximity.Word(len(q.Words)))
				q.Words = append(q.Words, f.wordOf(path[j:j+1], how.prefix && i == len(segments)-1 && j == len(path)-1, how))
			}
			either = append(either, near)
		}
		whole.Rules = append(whole.Rules, either)
	}
	q.Rule = whole
	return scored(f.Field, q), nil
}
