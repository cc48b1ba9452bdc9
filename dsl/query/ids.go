package query

import (
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

type ids struct {
	common
	values [][]byte
}

// IDs returns the query for the documents with some ids.
func IDs(values []string) Query {
	q := &ids{common: plain}
	for _, id := range values {
		q.values = append(q.values, []byte(id))
	}
	return q
}

func parseIDs(p *parser) (Query, error) {
	q := &ids{common: plain}
	return q, p.fields(&q.common, parse.Options{
		parse.Func("values", func() error {
			var values []string
			err := p.Strings(&values)
			for _, id := range values {
				q.values = append(q.values, []byte(id))
			}
			return err
		}),
	})
}

func (q *ids) compile(c *Compiler) (search.Query, error) {
	return search.TermSet{Field: mapping.IDField, Terms: q.values}, c.checkTermsCount(len(q.values))
}
