package query

import (
	"github.com/taut-search/taut/dsl/parse"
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
	return q, p.fields(&q.common, parse.Options{
		parse.Var("must", p.clauses, &q.must),
		parse.Var("should", p.clauses, &q.should),
		parse.Var("filter", p.clauses, &q.filter),
		parse.Var("must_not", p.clauses, &q.mustNot),
		parse.Var("mustNot", p.clauses, &q.mustNot),
		parse.Var("minimum_should_match", p.minShouldMatch, &q.minShouldMatch),
		parse.Var("adjust_pure_negative", p.Bool, &q.adjustPureNegative),
		parse.Others(func(key string) error { return p.Unknown("bool", key) }),
	})
}

// clauses reads one query or a list. As in Elasticsearch, a null is skipped unless it ends the list, so
// a list of nothing but nulls does not match every document.
func (p *parser) clauses(into *[]Query) error {
	endsInNull := false
	err := p.OneOrMany(func() error {
		endsInNull = p.Null()
		if endsInNull {
			return nil
		}
		q, err := p.query()
		*into = append(*into, q)
		return err
	})
	if err == nil && endsInNull {
		return p.Errorf("[_na] query malformed, must start with start_object")
	}
	return err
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
