package query

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

// termsSet matches the documents that have enough of the terms, where each
// document may say how many is enough.
type termsSet struct {
	common
	field      string
	values     []parse.Scalar
	leastField string
	least      minShouldMatch
}

func parseTermsSet(p *parser) (Query, error) {
	q := &termsSet{common: plain}
	err := p.fieldOptions(&q.common, &q.field, nil, options{
		"terms": into(p.scalars, &q.values), "minimum_should_match_field": into(p.String, &q.leastField),
		"minimum_should_match": into(p.minShouldMatch, &q.least), "minimum_should_match_script": p.scripted("minimum_should_match_script"),
	})
	if err == nil && (q.leastField == "") == (q.least == nil) {
		err = compat.IllegalArgument("[terms_set] needs either [minimum_should_match_field] or [minimum_should_match]")
	}
	return q, err
}

func (q *termsSet) compile(c *Compiler) (search.Query, error) {
	return c.onField(q.field, func(f *mapping.Field) (_ search.Query, err error) {
		terms := make([]search.Query, len(q.values))
		for i := 0; i < len(terms) && err == nil; i++ {
			if terms[i], err = c.term(f, q.values[i]); err == nil {
				err = c.count(1)
			}
		}
		if err != nil || q.least != nil {
			return q.least.apply(search.Bool{Should: terms}), err
		}
		least, err := c.numbers(q.leastField)
		return search.Rescored{Name: "terms_set", Query: search.Bool{Should: terms}, Filters: terms, Drops: true, BoostsQuery: true, Open: enough(least)}, err
	})
}

func enough(least numbers) func(*search.Leaf) search.ScoreFunc {
	return func(leaf *search.Leaf) search.ScoreFunc {
		valuesOf := least.open(leaf)
		return func(docs []uint32, scores []float32, terms []search.Bits) error {
			for i, doc := range docs {
				matched := 0
				for t := range terms {
					if terms[t].Has(doc) {
						matched++
					}
				}
				if values := valuesOf(doc); len(values) == 0 || matched < int(values[0]) {
					scores[i] = search.NoMatch
				}
			}
			return nil
		}
	}
}
