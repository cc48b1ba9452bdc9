package query

import (
	"github.com/taut-search/taut/engine/search"
)

type boolQuery struct {
	common
	must, should, filter, mustNot []Query
	minShouldMatch                minShouldMatch
	adjustPureNegative            bool
}

func parseBool(p *parser) (Query, error) {
	q := &boolQuery{common: plain, adjustPureNegative: true}
	return q, p.Object(func(key string) error {
		switch key {
		case "must":
			return p.clauses(&q.must)
		case "should":
			return p.clauses(&q.should)
		case "filter":
			return p.clauses(&q.filter)
		case "must_not":
			return p.clauses(&q.mustNot)
		case "minimum_should_match":
			return p.minShouldMatch(&q.minShouldMatch)
		case "adjust_pure_negative":
			return p.Bool(&q.adjustPureNegative)
		case "boost", "_name":
			return p.option(&q.common, key)
		}
		return p.Unknown("bool", key)
	})
}

func (p *parser) clauses(into *[]Query) error {
	if p.Null() {
		return nil
	}
	return p.OneOrMany(func() error {
		q, err := p.query()
		*into = append(*into, q)
		return err
	})
}

func (q *boolQuery) compile(c *Compiler) (_ search.Query, err error) {
	if len(q.must)+len(q.should)+len(q.filter)+len(q.mustNot) == 0 {
		return search.All{}, nil
	}
	b := search.Bool{MinShouldMatch: q.minShouldMatch.of(len(q.should))}
	if b.Must, err = c.compileAll(q.must); err != nil {
		return nil, err
	}
	if b.MustNot, err = c.compileAll(q.mustNot); err != nil {
		return nil, err
	}
	if b.Should, err = c.compileAll(q.should); err != nil {
		return nil, err
	}
	if b.Filter, err = c.compileAll(q.filter); err != nil {
		return nil, err
	}
	if q.adjustPureNegative {
		return withPositive(b), nil
	}
	return b, nil
}

// withPositive adds match_all to a query that has only must_not clauses, which would otherwise
// match nothing.
func withPositive(b search.Bool) search.Bool {
	if len(b.Must)+len(b.Should)+len(b.Filter) == 0 {
		b.Filter = []search.Query{search.All{}}
	}
	return b
}
