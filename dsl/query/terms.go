package query

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

type terms struct {
	common
	field  string
	values []parse.Scalar
}

func parseTerms(p *parser) (Query, error) {
	q := &terms{common: plain}
	err := p.Object(func(key string) error {
		switch kind := p.Kind(); {
		case kind == parse.Object:
			return compat.Unsupported("A lookup in the [terms] query")
		case kind != parse.Array:
			return p.option(&q.common, key)
		case q.field != "":
			return p.Errorf("[terms] query does not support multiple fields")
		}
		q.field = key
		return p.Array(func() error {
			if p.Kind() == parse.Null {
				return p.Errorf("No value specified for terms query")
			}
			q.values = append(q.values, parse.Scalar{})
			return p.Scalar(&q.values[len(q.values)-1])
		})
	})
	if err == nil && q.field == "" {
		err = p.Errorf("[terms] query requires a field name, followed by array of terms or a document lookup specification")
	}
	return q, err
}

// compile gathers single terms and numbers into sets. What remains are ranges:
// a network, or a date without its time.
func (q *terms) compile(c *Compiler) (search.Query, error) {
	if err := c.checkTermsCount(len(q.values)); err != nil {
		return nil, err
	}
	return c.onField(q.field, func(f *mapping.Field) (search.Query, error) {
		termSet, numberSet := search.TermSet{Field: f.Name}, search.NumberSet{Field: f.Name}
		var parts []search.Query
		for _, value := range q.values {
			one, err := c.term(f, value)
			if err != nil {
				return nil, err
			}
			if constant, ok := one.(search.ConstantScore); ok {
				one = constant.Query
			}
			if t, ok := one.(search.Term); ok {
				termSet.Terms = append(termSet.Terms, t.Term)
			} else if r, ok := one.(search.NumberRange); ok && r.Min == r.Max {
				numberSet.Values = append(numberSet.Values, r.Min)
			} else if _, empty := one.(search.None); !empty {
				parts = append(parts, one)
			}
		}
		if termSet.Terms != nil {
			parts = append(parts, termSet)
		}
		if numberSet.Values != nil {
			parts = append(parts, numberSet)
		}
		return anyOf(parts), c.count(len(parts))
	})
}

func (c *Compiler) checkTermsCount(n int) error {
	if n <= c.MaxTermsCount {
		return nil
	}
	return compat.IllegalArgument("The number of terms [%d] used in the Terms Query request has exceeded the allowed maximum of [%d]. "+
		"This maximum can be set by changing the [index.max_terms_count] index level setting.", n, c.MaxTermsCount)
}
