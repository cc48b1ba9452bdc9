package query

import (
	"encoding/base64"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/scoring"
	"github.com/taut-search/taut/engine/search"
)

type disMax struct {
	common
	queries    []Query
	tieBreaker float32
}

func parseDisMax(p *parser) (Query, error) {
	q := &disMax{common: plain}
	err := p.fields(&q.common, parse.Options{
		parse.Var("queries", p.clauses, &q.queries),
		parse.Var("tie_breaker", p.tieBreaker, &q.tieBreaker),
	})
	return q, err
}

func (p *parser) tieBreaker(into *float32) error {
	if err := p.Float32(into); err != nil || *into >= 0 && *into <= 1 {
		return err
	}
	return compat.IllegalArgument("[tie_breaker] must be in [0, 1]")
}

func (q *disMax) compile(c *Compiler) (search.Query, error) {
	queries, err := c.compileAll(q.queries)
	return search.DisMax{Queries: queries, TieBreaker: q.tieBreaker}, err
}

type boosting struct {
	common
	positive, negative Query
	negativeBoost      float32
}

func parseBoosting(p *parser) (Query, error) {
	q := &boosting{common: plain, negativeBoost: -1}
	err := p.fields(&q.common, parse.Options{
		parse.Var("positive", p.inner, &q.positive),
		parse.Var("negative", p.inner, &q.negative),
		parse.Var("negative_boost", p.boost, &q.negativeBoost),
	})
	err = p.requires(p.requires(err, q.positive != nil, "positive"), q.negative != nil, "negative")
	return q, p.requires(err, q.negativeBoost >= 0, "negative_boost")
}

func (q *boosting) compile(c *Compiler) (search.Query, error) {
	parts, err := c.compileAll([]Query{q.positive, q.negative})
	if err != nil {
		return nil, err
	}
	return scoring.Boosting{Positive: parts[0], Negative: parts[1], Factor: q.negativeBoost}.Build(), nil
}

// parseWrapper reads a query that is given in base64.
func parseWrapper(p *parser) (q Query, err error) {
	var encoded string
	if err := p.fields(nil, parse.Options{parse.Var("query", p.String, &encoded)}); err != nil || encoded == "" {
		return nil, p.requires(err, false, "query")
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return nil, p.Errorf("[wrapper] query is not base64: %v", err)
	}
	outer := p.Reader
	err = parse.Read(data, func(r *parse.Reader) error {
		p.Reader = r
		return p.inner(&q)
	})
	p.Reader = outer
	return q, err
}
