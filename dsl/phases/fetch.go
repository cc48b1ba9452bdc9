package phases

import (
	"context"
	"slices"

	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/search"
)

// Fetch returns the JSON of as many of a shard's first hits as fit into a batch, and of at least one.
func Fetch(ctx context.Context, q *searchrequest.Request, s *reading.Shard, found []search.Hit, batch hits.Batch) ([][]byte, error) {
	p := begin(ctx, q, s)
	matched, err := p.compileForFetch()
	if err != nil {
		return nil, err
	}
	return q.FetchBatch(&p.session, matched, found, batch)
}

// compileForFetch compiles the request's queries again if the hits need them: for
// highlights, explanations, named queries or inner hits. Otherwise it returns the zero value.
func (p *shardPhase) compileForFetch() (matched reading.Compiled, err error) {
	others := slices.DeleteFunc(p.SecondaryQueries(), func(q query.Query) bool { return !query.Annotates(q) })
	if !p.Explain && !p.Highlights() && !query.Annotates(p.Query) && len(others) == 0 {
		return matched, nil
	}
	if p.Explain {
		if err := p.explainRankings(); err != nil {
			return matched, err
		}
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
	if !p.Explain {
		return matched, nil
	}
	scored := matched.Query
	if p.Window != nil {
		window, err := p.session.Compile(p.Window, nil)
		if err != nil {
			return matched, err
		}
		scored = search.Bool{Must: []search.Query{window.Query}, Filter: []search.Query{matched.Query}}
	}
	matched.Explain, err = p.explainer(scored)
	return matched, err
}
