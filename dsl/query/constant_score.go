package query

import (
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

type constantScore struct {
	common
	filter Query
}

func parseConstantScore(p *parser) (Query, error) {
	q := &constantScore{common: plain}
	err := p.fields(&q.common, parse.Options{
		parse.Func("filter", func() (err error) {
			q.filter, err = p.query()
			return err
		}),
	})
	if err == nil && q.filter == nil {
		err = p.Errorf("[constant_score] requires a 'filter' element")
	}
	return q, err
}

func (q *constantScore) compile(c *Compiler) (search.Query, error) {
	filter, err := c.compile(q.filter)
	return search.ConstantScore{Query: filter}, err
}
