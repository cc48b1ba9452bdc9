package searcher

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/meter"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/phases"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/search"
)

// searchContext is one shard's memory of a search: between its phases, and
// between the pages of a scroll. That of a point in time only lends its snapshot.
type searchContext struct {
	id      uint64
	ticket  uint64 // of the request that opened it; 0 if that came from this node
	input   *searchrequest.Input
	request *searchrequest.Request
	pinned  bool
	owner   string // to anyone else it does not exist
	searchedShard
	expiry *time.Timer // guarded by contexts.mu
	life   meter.Span  // of a scroll or point in time

	inUse     sync.Mutex    // held from open or resume until finish; guards the rest
	keepAlive time.Duration // between pages; 0 unless it is a scroll
	hits      []search.Hit  // of the last query
	cursor    *search.Hit   // the last hit that was fetched
}

func (c *searchContext) query(ctx context.Context, r *queryRequest, a *answer) error {
	if r.Statistics != nil {
		c.Statistics = r.Statistics
	}
	options := phases.QueryOptions{After: c.cursor, Continued: r.Step == nextPage, PreFilter: r.PreFilter, Memory: r.account, Threshold: r.threshold}
	result, err := c.searchedShard.query(ctx, c.input, c.request, options)
	if err != nil {
		return err
	}
	c.hits = result.Hits
	if r.Step == queryAndFetch {
		if err := c.fetch(ctx, c.hits[min(c.request.From, len(c.hits)):], a); err != nil {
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

func (c *searchContext) find(w winners) ([]search.Hit, error) {
	if w.Count == 0 {
		return nil, nil
	}
	if w.Docs != nil {
		return slices.DeleteFunc(slices.Clone(c.hits), func(hit search.Hit) bool {
			wins := len(w.Docs) > 0 && w.Docs[0] == hit.Doc
			if wins {
				w.Docs = w.Docs[1:]
			}
			return !wins
		}), nil
	}
	first := slices.IndexFunc(c.hits, func(hit search.Hit) bool { return hit.Doc == w.FirstDoc })
	if first < 0 || w.Count < 0 || first+w.Count > len(c.hits) {
		return nil, compat.IllegalArgument("another request has moved this scroll on: ask for one page at a time")
	}
	return c.hits[first : first+w.Count], nil
}

func (c *searchContext) fetch(ctx context.Context, hits []search.Hit, a *answer) error {
	if len(hits) == 0 {
		return nil
	}
	defer c.endFetch(ctx, c.Copy.Meters.Fetches.Begin(), c.input, c.request)
	start := time.Now()
	docs, err := phases.Fetch(ctx, c.request, &c.Shard, hits)
	if err != nil {
		return err
	}
	if c.request.Profile {
		a.FetchTime = time.Since(start)
	}
	a.docs, a.Fetched, c.cursor, c.hits = docs, len(docs), new(hits[len(hits)-1]), nil
	return nil
}

// inspect answers a step that is about the query itself.
func (c *searchContext) inspect(ctx context.Context, r *queryRequest, a *answer) (err error) {
	var text []byte
	if r.Step == explain {
		var found bool
		text, found, err = phases.Explain(ctx, c.request, &c.Shard, r.ID, r.Input.Params)
		a.Missing = !found
	} else {
		var description string
		description, err = phases.Describe(ctx, c.request, &c.Shard)
		text = []byte(description)
	}
	a.docs, a.Fetched = [][]byte{text}, 1
	return err
}
