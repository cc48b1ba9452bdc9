package query

import (
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/search"
)

type ids struct {
	common
	values [][]byte
}

func parseIDs(p *parser) (Query, error) {
	q := &ids{common: plain}
	return q, p.Object(func(key string) error {
		if key != "values" {
			return p.option(&q.common, key)
		}
		var values []string
		err := p.Strings(&values)
		for _, id := range values {
			q.values = append(q.values, []byte(id))
		}
		return err
	})
}

func (q *ids) compile(c *Compiler) (search.Query, error) {
	return search.TermSet{Field: mapping.IDField, Terms: q.values}, c.checkTermsCount(len(q.values))
}
