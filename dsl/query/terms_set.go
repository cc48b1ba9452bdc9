package query

import (
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/search"
)

// termsSet matches the documents that have enough of the terms, where each
// document may say how many is enough.
type termsSet struct {
	common
	field       string
	values      []parse.Scalar
	leastField  string
	leastScript *script.Script
	least       minShouldMatch
}

func parseTermsSet(p *parser) (Query, error) {
	q := &termsSet{common: plain}
	err := p.fieldOptions(&q.common, &q.field, nil, options{
		"terms": into(p.scalars, &q.values), "minimum_should_match_field": into(p.String, &q.leastField),
		"minimum_should_match": into(p.minShouldMatch, &q.least), "minimum_should_match_script": into(p.script, &q.leastScript),
	})
	if ways := []bool{q.leastField != "", q.leastScript != nil, q.least != nil}; err == nil &&
		len(slices.DeleteFunc(ways, func(given bool) bool { return !given })) != 1 {
		err = compat.IllegalArgument(
			"[terms_set] needs one of [minimum_should_match_field], [minimum_should_match_script] and [minimum_should_match]")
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
		least, err := q.bindLeast(c)
		return search.Rescored{
			Name: "terms_set", Query: search.Bool{Should: terms}, Filters: terms, Drops: true, BoostsQuery: true, Open: enough(least),
		}, err
	})
}

// leastFunc returns how many terms a document needs, or false if it cannot match.
type leastFunc func(doc uint32) (int, bool)

func (q *termsSet) bindLeast(c *Compiler) (func(*search.Leaf) leastFunc, error) {
	if q.leastScript == nil {
		column, err := c.numbers(q.leastField)
		return func(leaf *search.Leaf) leastFunc {
			valuesOf := column.open(leaf)
			return func(doc uint32) (int, bool) {
				if values := valuesOf(doc); len(values) > 0 {
					return int(values[0]), true
				}
				return 0, false
			}
		}, err
	}
	compiled, err := c.Scripts.Compile(q.leastScript, perdoc.TermsSet)
	return func(leaf *search.Leaf) leastFunc {
		runner := compiled.Open(leaf)
		if runner.Params != nil {
			runner.Params.Put("num_terms", painless.Int(len(q.values)))
		}
		return func(doc uint32) (int, bool) {
			least := runner.On(doc)
			return least.Int(), least.IsNumber()
		}
	}, err
}

func enough(open func(*search.Leaf) leastFunc) func(*search.Leaf) search.ScoreFunc {
	return func(leaf *search.Leaf) search.ScoreFunc {
		leastOf := open(leaf)
		return func(docs []uint32, scores []float32, terms []search.Bits) error {
			for i, doc := range docs {
				matched := 0
				for t := range terms {
					if terms[t].Has(doc) {
						matched++
					}
				}
				if least, ok := leastOf(doc); !ok || matched < least {
					scores[i] = search.NoMatch
				}
			}
			return nil
		}
	}
}
