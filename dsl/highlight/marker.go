package highlight

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/proximity"
	"github.com/taut-search/taut/engine/search"
)

// patterns breaks a query down into the terms and phrases that can be highlighted.
// It builds its two lists on first use, so it is for one goroutine.
type patterns struct {
	shard         *Shard
	query         search.Query
	alwaysMatches bool // every hit matches the query

	all, guarded []pattern // without and with guards
}

type pattern struct {
	search.Pattern
	// guard, if not nil, tells whether the clause that holds the pattern matches a document.
	guard func(doc uint32) bool
}

// exact reports whether the unified highlighter shows what really matched: a phrase
// as a whole, and no word of a clause that failed.
func (p *patterns) exact(o *options) bool {
	return o.kind == "unified" && o.requireFieldMatch && settings.HighlightWeightMatches.Get(p.shard.Settings) &&
		!disablesExactMatching(p.query)
}

func disablesExactMatching(q search.Query) bool {
	switch q := q.(type) {
	case search.Nested, search.Joined:
		return true
	case search.Proximity:
		return q.Kind == search.Phrases && slices.ContainsFunc(q.Words, func(w search.Word) bool { return w.Expansions != nil })
	}
	return slices.ContainsFunc(search.Clauses(q), disablesExactMatching)
}

func (p *patterns) list(exact bool) []pattern {
	if exact && p.shard.Matches != nil {
		if p.guarded == nil {
			p.addGuarded(p.query, 1, p.alwaysMatches, nil)
		}
		return p.guarded
	}
	if p.all == nil {
		p.all = appendPatterns(nil, p.query, 1, nil)
	}
	return p.all
}

func appendPatterns(dst []pattern, q search.Query, boost float32, guard func(uint32) bool) []pattern {
	for _, found := range search.Highlightable(search.Boost{Query: q, Factor: boost}) {
		if len(found.Words) > 0 { // analysis may have left none
			dst = append(dst, pattern{found, guard})
		}
	}
	return dst
}

// addGuarded adds the patterns of a query. A clause can fail although its words are in the
// text, so its patterns get a guard, unless matches says that every hit matches the clause.
func (p *patterns) addGuarded(q search.Query, boost float32, matches bool, guard func(uint32) bool) {
	switch q := q.(type) {
	case search.Boost:
		p.addGuarded(q.Query, boost*q.Factor, matches, guard)
	case search.ConstantScore:
		p.addGuarded(q.Query, boost, matches, guard)
	case search.Rescored:
		p.addGuarded(q.Query, boost, matches, guard)
	case search.MinScore:
		p.addGuarded(q.Query, boost, matches, guard)
	case search.DisMax:
		for _, clause := range q.Queries {
			p.addGuarded(clause, boost, false, guard)
		}
	case search.Bool:
		required := slices.Concat(q.Must, q.Filter)
		if !matches && (len(required)+len(q.MustNot) > 0 || q.MinShouldMatch > 1) {
			guard = memoizedAnd(guard, p.shard.Matches(q))
		}
		for i, clause := range slices.Concat(required, q.Should) {
			p.addGuarded(clause, boost, i < len(required), guard)
		}
	default:
		p.guarded = appendPatterns(p.guarded, q, boost, guard)
	}
}

// memoizedAnd returns a guard that needs both guards. It remembers its last answer, because
// each pattern of a clause asks about the same document.
func memoizedAnd(outer, inner func(uint32) bool) func(uint32) bool {
	last, answer := uint32(search.LastDoc), false
	return func(doc uint32) bool {
		if doc != last {
			last, answer = doc, (outer == nil || outer(doc)) && inner(doc)
		}
		return answer
	}
}

// marker finds the matches in a text, as one field analyses it.
type marker struct {
	field    *mapping.Field
	patterns []pattern
	// literals gives the patterns that are mere terms, so that any number of them costs one lookup a token.
	literals map[string][]int
	lengths  uint64 // a bit for the length of each literal, modulo 64
	others   []int
	style    phraseStyle
}

// phraseStyle is how the words of a phrase are marked.
type phraseStyle uint8

const (
	wordByWord phraseStyle = iota
	asWhole
	adjacentAsOne
)

// markerFor returns the marker of a field, or nil if the query has no pattern for it.
func (p *patterns) markerFor(f *mapping.Field, o *options) *marker {
	m, exact := &marker{field: f, literals: map[string][]int{}}, p.exact(o)
	if exact {
		m.style = asWhole
	} else if o.kind == "fvh" {
		m.style = adjacentAsOne
	}
	for _, candidate := range p.list(exact) {
		if candidate.Field == f.Name || !o.requireFieldMatch && p.isUserField(candidate.Field) {
			candidate.Pattern = m.adapted(candidate.Pattern, o)
			m.add(candidate)
		}
	}
	if len(m.patterns) == 0 {
		return nil
	}
	return m
}

// adapted returns a pattern in the form that the highlighter looks for. Word by word, a phrase with slop or gaps is
// taken for spans. Of spans, unified marks the words that match, and the others every word of theirs in between.
func (m *marker) adapted(p search.Pattern, o *options) search.Pattern {
	if phrase, isPhrase := p.Rule.(proximity.Phrase); isPhrase && m.style == wordByWord {
		if near := phrase.AsNear(); near.Slop > 0 {
			p.Rule, p.Kind = near, search.Spans
		}
	}
	p.Traced = p.Kind == search.Spans && o.kind == "unified"
	return p
}

// isUserField reports whether a field is neither metadata nor part of a join.
func (p *patterns) isUserField(name string) bool {
	f := p.shard.Mapping.Field(name)
	return f != nil && !strings.HasPrefix(f.Type, "_") && f.Type != "join" && f.Type != "parent"
}

func (m *marker) add(p pattern) {
	number, terms := len(m.patterns), p.Words[0].Terms
	m.patterns = append(m.patterns, p)
	if expansions := p.Words[0].Expansions; len(expansions) == 1 && terms == nil {
		set, _ := expansions[0].Pattern.(search.TermSet)
		terms = set.Terms
	}
	if p.Rule != nil || terms == nil {
		m.others = append(m.others, number)
		return
	}
	for _, term := range terms {
		m.literals[string(term)], m.lengths = append(m.literals[string(term)], number), m.lengths|1<<(len(term)%64)
	}
}

func (p *pattern) counts(doc uint32) bool { return p.guard == nil || p.guard(doc) }

// mark adds to t the matches among its tokens.
func (m *marker) mark(t *text, doc uint32) {
	for i, token := range t.tokens {
		if m.lengths&(1<<(len(token.Term)%64)) == 0 {
			continue
		}
		for _, number := range m.literals[string(token.Term)] {
			if p := &m.patterns[number]; p.counts(doc) {
				t.addMark(i, i, mark{clause: number, boost: p.Boost})
			}
		}
	}
	for _, number := range m.others {
		if p := &m.patterns[number]; p.counts(doc) {
			p.MarkRuns(t.tokens, func(run []int) { m.markRun(t, number, run) })
		}
	}
}

func (m *marker) markRun(t *text, number int, run []int) {
	p := &m.patterns[number]
	_, isPhrase := p.Rule.(proximity.Phrase)
	model := mark{clause: number, boost: p.Boost}
	if p.Rule != nil {
		model.phrase = span{t.spans[run[0]].start, t.spans[run[len(run)-1]].end}
	}
	for first, i := 0, 1; i <= len(run); i++ {
		joined := i < len(run) && isPhrase &&
			(m.style == asWhole || m.style == adjacentAsOne && t.tokens[run[i]].Position == t.tokens[run[i-1]].Position+1)
		if !joined {
			t.addMark(run[first], run[i-1], model)
			first = i
		}
	}
}
