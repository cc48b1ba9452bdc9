package query

import (
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/scoring"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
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
	err := p.fieldOptions(&q.common, &q.field, nil, parse.Options{
		parse.Var("terms", p.scalars, &q.values),
		parse.Var("minimum_should_match_field", p.String, &q.leastField),
		parse.Var("minimum_should_match", p.minShouldMatch, &q.least),
		parse.Var("minimum_should_match_script", p.script, &q.leastScript),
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
		required, err := q.required(c)
		return scoring.Covering{Queries: terms, Required: required}.Build(), err
	})
}

// required returns how many of the terms each document needs.
func (q *termsSet) required(c *Compiler) (values.Source, error) {
	if q.leastScript == nil {
		source, _, err := c.numbers(q.leastField)
		return source, err
	}
	compiled, err := c.Scripts.ForQuery().Compile(q.leastScript, perdoc.TermsSet)
	compiled.Setup = func(r *perdoc.Runner) {
		if r.Params != nil {
			r.Params.Put("num_terms", painless.Int(len(q.values)))
		}
	}
	return compiled.Ints(), err
}
