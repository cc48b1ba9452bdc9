package query

import (
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/engine/search"
)

// luceneParser follows the grammar of Lucene's classic query parser:
//
//	query  = (words | [AND | OR] [+ | - | NOT] clause)+
//	clause = [field ":"] (leaf ["~" [number]] | "(" query ")") ["^" number]
//
// It has no precedence. An operator only changes whether the clauses on
// either side of it are required.
type luceneParser struct {
	tokens      []token // the last is tokenEnd
	leafBuilder *leafBuilder
	depth       int
}

type occurrence uint8

const (
	optional occurrence = iota
	required
	prohibited
)

type clause struct {
	query search.Query
	occurrence
	signed bool // written with +, - or NOT
}

// parseLucene returns nil for a text without terms.
func parseLucene(text string, l *leafBuilder) (search.Query, error) {
	tokens, err := tokenize(text)
	if err != nil || len(tokens) == 1 {
		return nil, err
	}
	p := luceneParser{tokens: tokens, leafBuilder: l}
	q, err := p.query("")
	if err == nil && p.peek(0) != tokenEnd {
		err = syntaxErrorf("unexpected ')'")
	}
	return q, err
}

func (p *luceneParser) peek(ahead int) tokenKind { return p.tokens[min(ahead, len(p.tokens)-1)].kind }

func (p *luceneParser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEnd {
		p.tokens = p.tokens[1:]
	}
	return t
}

// accept consumes the next token if it is of one of two kinds, and returns its kind, or else tokenEnd.
func (p *luceneParser) accept(a, b tokenKind) tokenKind {
	if kind := p.peek(0); kind == a || kind == b {
		return p.next().kind
	}
	return tokenEnd
}

func (p *luceneParser) query(field string) (_ search.Query, err error) {
	var clauses []clause
	for first := true; first || p.peek(0) != tokenEnd && p.peek(0) != tokenClose; first = false {
		if p.peek(0) == tokenWord && p.isFreeWord(1) {
			clauses, err = p.words(field, clauses)
		} else {
			clauses, err = p.operand(field, clauses, first)
		}
		if err != nil {
			return nil, err
		}
	}
	return combine(clauses), nil
}

// isFreeWord reports whether a token is a word that nothing after it binds.
func (p *luceneParser) isFreeWord(ahead int) bool {
	switch p.peek(ahead + 1) {
	case tokenColon, tokenStar, tokenBoost, tokenTilde, tokenAnd, tokenOr:
		return false
	default:
		return p.peek(ahead) == tokenWord
	}
}

// words analyses a run of words as one text, so that a keyword field sees it whole.
func (p *luceneParser) words(field string, clauses []clause) ([]clause, error) {
	run := []string{p.next().text}
	for p.isFreeWord(0) {
		run = append(run, p.next().text)
	}
	q, err := p.leafBuilder.words(field, strings.Join(run, " "))
	if q == nil {
		return clauses, err
	}
	parts := []search.Query{q}
	if b, ok := q.(search.Bool); ok {
		parts = slices.Concat(b.Must, b.Should)
	}
	for _, part := range parts {
		clauses = append(clauses, clause{part, p.occurrence(tokenEnd, tokenEnd), false})
	}
	return clauses, err
}

func (p *luceneParser) operand(field string, clauses []clause, first bool) ([]clause, error) {
	conjunction := tokenEnd
	if !first {
		conjunction = p.accept(tokenAnd, tokenOr)
	}
	modifier := p.accept(tokenPlus, tokenNot)
	if n := len(clauses); n > 0 && clauses[n-1].occurrence != prohibited {
		if conjunction == tokenAnd {
			clauses[n-1].occurrence = required
		} else if conjunction == tokenOr && p.leafBuilder.requireAll {
			clauses[n-1].occurrence = optional
		}
	}
	q, err := p.clause(field)
	if q == nil {
		return clauses, err
	}
	return append(clauses, clause{q, p.occurrence(conjunction, modifier), modifier != tokenEnd}), err
}

func (p *luceneParser) occurrence(conjunction, modifier tokenKind) occurrence {
	switch {
	case modifier == tokenNot:
		return prohibited
	case p.leafBuilder.requireAll && conjunction == tokenOr:
		return optional
	case p.leafBuilder.requireAll, modifier == tokenPlus, conjunction == tokenAnd:
		return required
	}
	return optional
}

func combine(clauses []clause) search.Query {
	if len(clauses) == 0 {
		return nil
	}
	if len(clauses) == 1 && !clauses[0].signed {
		return clauses[0].query
	}
	var groups [3][]search.Query
	for _, c := range clauses {
		groups[c.occurrence] = append(groups[c.occurrence], c.query)
	}
	return withPositive(search.Bool{Should: groups[optional], Must: groups[required], MustNot: groups[prohibited]})
}

func (p *luceneParser) clause(field string) (search.Query, error) {
	if p.peek(1) == tokenColon && (p.peek(0) == tokenWord || p.peek(0) == tokenStar) {
		field = p.next().text
		p.next()
	}
	q, err := p.leaf(field)
	if err != nil || p.peek(0) != tokenBoost {
		return q, err
	}
	factor, err := strconv.ParseFloat(p.next().text, 32)
	if err != nil {
		return nil, syntaxErrorf("^ must be followed by a number")
	}
	return boosted(q, float32(factor)), nil
}

func (p *luceneParser) leaf(field string) (search.Query, error) {
	t := p.next()
	if t.kind == tokenOpen {
		return p.group(field)
	}
	tilde, loose := p.tilde()
	switch t.kind {
	case tokenWord, tokenBareOperator:
		if !loose {
			return p.leafBuilder.words(field, t.text)
		}
		if tilde == "" {
			return p.leafBuilder.fuzzy(field, t.text, nil)
		}
		edits, err := parseFuzziness(tilde)
		if err != nil {
			return nil, err
		}
		return p.leafBuilder.fuzzy(field, t.text, &edits)
	case tokenQuoted:
		if slop, err := strconv.ParseFloat(tilde, 32); err == nil && slop >= 0 {
			return p.leafBuilder.quoted(field, t.text, int(min(slop, never)))
		}
		return p.leafBuilder.quoted(field, t.text, p.leafBuilder.phraseSlop)
	case tokenPrefix:
		return p.leafBuilder.prefix(field, t.text)
	case tokenStar:
		return p.leafBuilder.anything(field)
	case tokenRange:
		return p.leafBuilder.between(field, t.bounds)
	case tokenPattern:
		return p.leafBuilder.wildcard(field, t.text)
	case tokenRegexp:
		return p.leafBuilder.regexp(field, t.text)
	default:
		return nil, syntaxErrorf("a term is missing")
	}
}

// tilde takes the ~ that follows a leaf, before or after its boost.
func (p *luceneParser) tilde() (text string, found bool) {
	if p.peek(0) == tokenBoost && p.peek(1) == tokenTilde {
		p.tokens[0], p.tokens[1] = p.tokens[1], p.tokens[0]
	}
	if p.peek(0) != tokenTilde {
		return "", false
	}
	return p.next().text, true
}

func (p *luceneParser) group(field string) (search.Query, error) {
	p.depth++
	if p.depth > MaxDepth {
		return nil, syntaxErrorf("groups nest more than %d deep", MaxDepth)
	}
	q, err := p.query(field)
	p.depth--
	if err == nil && p.next().kind != tokenClose {
		err = syntaxErrorf("a group is not closed")
	}
	return q, err
}
