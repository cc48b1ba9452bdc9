package search

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/taut-search/taut/compat"
	dsl "github.com/taut-search/taut/dsl/search"
	engine "github.com/taut-search/taut/engine/search"
)

// searchContext is one shard's memory of a search: between its phases, and
// between the pages of a scroll.
type searchContext struct {
	id      uint64
	input   *dsl.Input
	request *dsl.Request
	snapshot
	expiry *time.Timer // guarded by contexts.mu

	inUse      sync.Mutex    // held from open or resume until finish; guards the rest
	keepAlive  time.Duration // between pages; 0 unless it is a scroll
	statistics *engine.Statistics
	hits       []dsl.Hit // of the last query
	cursor     *dsl.Hit  // the last hit that was fetched
}

func (c *searchContext) query(ctx context.Context, r *queryRequest, a *answer) error {
	if r.Statistics != nil {
		c.statistics = r.Statistics
	}
	result, err := c.request.Query(ctx, &c.Shard, dsl.QueryOptions{Statistics: c.statistics, After: c.cursor, Continued: r.Step == nextPage})
	if err != nil {
		return err
	}
	if c.hits = result.Hits; r.Step == queryAndFetch {
		if err := c.fetch(c.hits[min(c.request.From, len(c.hits)):], a); err != nil {
			return err
		}
	}
	if r.local {
		a.result = result
	} else {
		a.encoded, err = result.MarshalBinary()
	}
	return err
}

func (c *searchContext) find(w winners) ([]dsl.Hit, error) {
	if w.Count == 0 {
		return nil, nil
	}
	first := slices.IndexFunc(c.hits, func(hit dsl.Hit) bool { return hit.Doc == w.FirstDoc })
	if first < 0 || w.Count < 0 || first+w.Count > len(c.hits) {
		return nil, compat.IllegalArgument("another request has moved this scroll on: ask for one page at a time")
	}
	return c.hits[first : first+w.Count], nil
}

func (c *searchContext) fetch(hits []dsl.Hit, a *answer) error {
	if len(hits) == 0 {
		return nil
	}
	docs, err := c.request.Fetch(&c.Shard, hits)
	if err != nil {
		return err
	}
	a.docs, a.Fetched, c.cursor, c.hits = docs, len(docs), new(hits[len(hits)-1]), nil
	return nil
}
