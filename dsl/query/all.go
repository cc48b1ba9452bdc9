package query

import "github.com/taut-search/taut/engine/search"

// everything is match_all or match_none.
type everything struct {
	common
	matches bool
}

// MatchAll is the query of a request that has none.
var MatchAll Query = &everything{plain, true}

// MatchNone is the query of a request that wants no hits.
var MatchNone Query = &everything{plain, false}

func parseMatchAll(p *parser) (Query, error)  { return parseEverything(p, true) }
func parseMatchNone(p *parser) (Query, error) { return parseEverything(p, false) }

func parseEverything(p *parser, matches bool) (Query, error) {
	q := &everything{plain, matches}
	return q, p.Object(func(key string) error { return p.option(&q.common, key) })
}

func (q *everything) compile(*Compiler) (search.Query, error) { return allIf(q.matches), nil }
