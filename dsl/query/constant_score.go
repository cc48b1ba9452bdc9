package query

import "github.com/taut-search/taut/engine/search"

type constantScore struct {
	common
	filter Query
}

func parseConstantScore(p *parser) (Query, error) {
	q := &constantScore{common: plain}
	err := p.Object(func(key string) (err error) {
		if key == "filter" {
			q.filter, err = p.query()
			return err
		}
		return p.option(&q.common, key)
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
