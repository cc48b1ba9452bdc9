package phases

import (
	"context"
	"slices"

	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/search"
)

// Fetch returns the JSON of each of a shard's hits.
func Fetch(ctx context.Context, q *searchrequest.Request, s *reading.Shard, hits []search.Hit) ([][]byte, error) {
	p := begin(ctx, q, s)
	matched, err := p.compileForFetch()
	if err != nil {
		return nil, err
	}
	return q.Fetch(&p.session, matched, hits)
}

// compileForFetch compiles the request's queries again if the hits need them: for
// highlights, explanations, named queries or inner hits. Otherwise it returns the zero value.
func (p *shardPhase) compileForFetch() (matched reading.Compiled, err error) {
	others := slices.DeleteFunc(p.SecondaryQueries(), func(q query.Query) bool { return !query.Annotates(q) })
	if !p.Explain && !p.Highlights() && !query.Annotates(p.Query) && len(others) == 0 {
		return matched, nil
	}
	matched, err = p.session.Compile(p.Query, nil)
	if err != nil {
		return matched, err
	}
	for _, q := range others {
		other, err := p.session.Compile(q, nil)
		if err != nil {
			return matched, err
		}
		for _, named := range other.Named { // of two queries with one name, the later counts
			matched.Named = slices.DeleteFunc(matched.Named, func(n query.Named) bool { return n.Name == named.Name })
			matched.Named = append(matched.Named, named)
		}
		matched.InnerHits = append(matched.InnerHits, other.InnerHits...)
	}
	if p.Explain {
		matched.Explain, err = p.explainer(matched.Query)
	}
	return matched, err
}
