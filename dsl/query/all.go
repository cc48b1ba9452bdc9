package query

import "github.com/taut-search/taut/engine/search"

// matchAllQuery is match_all or match_none.
type matchAllQuery struct {
	common
	matches bool
}

// MatchAll is the query of a request that has none.
var MatchAll Query = &matchAllQuery{plain, true}

// MatchNone is the query of a request that wants no hits.
var MatchNone Query = &matchAllQuery{plain, false}

func parseMatchAll(p *parser) (Query, error)  { return parseEverything(p, true) }
func parseMatchNone(p *parser) (Query, error) { return parseEverything(p, false) }

func parseEverything(p *parser, matches bool) (Query, error) {
	q := &matchAllQuery{plain, matches}
	return q, p.fields(&q.common, nil)
}

func (q *matchAllQuery) compile(*Compiler) (search.Query, error) { return allIf(q.matches), nil }
