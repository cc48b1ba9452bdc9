package searcher

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/meter"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/phases"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// searchContext is what one shard keeps of a search between its phases, and between
// the pages of a scroll. A pinned context belongs to a point in time. It runs no search
// itself, but lends its open shard to a new context for each search.
//
// The fields above inUse are set before the context enters the table. Of those, only
// expiry and the shard's Statistics and Ranked change later.
type searchContext struct {
	id        uint64
	requestID uint64 // of the request that opened it; 0 if that came from this node
	input     *searchrequest.Input
	request   *searchrequest.Request
	pinned    bool
	owner     string // the only user who can find it
	searchedShard
	expiry   *time.Timer    // guarded by contexts.mu
	openSpan meter.Span     // measures how long a scroll or a point in time stays open
	kept     memory.Account // for a scroll's request; released with the table's reference to the reader

	inUse     sync.Mutex    // held from open or resume until finish; guards the rest
	keepAlive time.Duration // between pages; 0 unless it is a scroll
	hits      []search.Hit  // of the last query, or those of them that a fetch has left for the next
	cursor    *search.Hit   // the last hit that was fetched
	pageStart *search.Hit   // the cursor at the last query
}

// release gives up what the table holds of the context.
func (c *searchContext) release() {
	c.kept.ReleaseAll()
	c.Reader.Release()
}

func (c *searchContext) query(ctx context.Context, r *queryRequest, a *shardReply) error {
	options := phases.QueryOptions{
		After: c.cursor, Continued: r.Step == nextPage, PreFilter: r.PreFilter, Memory: r.account, Threshold: r.threshold,
	}
	result, err := c.searchedShard.query(ctx, c.input, c.request, options)
	if err != nil {
		return err
	}
	c.hits, c.pageStart = result.Hits, c.cursor
	if r.Step == queryAndFetch {
		batch := hits.Batch{MaxBytes: r.MaxBytes, Account: c.Memory.Open("hits")}
		defer batch.Account.ReleaseAll()
		if err := c.fetch(ctx, c.hits[min(c.request.From, len(c.hits)):], batch, a); err != nil {
			return err
		}
	}
	return a.setResult(r, result)
}

// rank runs one round of the request's rankings.
func (c *searchContext) rank(ctx context.Context, r *queryRequest, a *shardReply) error {
	defer c.endQuery(ctx, c.Copy.Meters.Queries.Begin(), c.input, c.request)
	result, err := phases.Rank(ctx, c.request, &c.Shard, r.Round, r.account)
	if err != nil {
		return err
	}
	return a.setResult(r, result)
}

// setResult puts a result into the reply to a request, encoded if that came from another node.
func (a *shardReply) setResult(r *queryRequest, result *phases.ShardResult) (err error) {
	if r.local {
		a.result = result
		return nil
	}
	const copies = 2 // the encoded result, and the frame that carries it
	if size := result.AggregationBytes(); size > memory.Small {
		if err := r.account.Reserve(copies * size); err != nil {
			return err
		}
	}
	a.encoded, err = result.MarshalBinary()
	return err
}

// find returns the hits of the last query that a fetch asks for.
func (c *searchContext) find(w fetchList) ([]search.Hit, error) {
	if w.Count == 0 {
		return nil, nil
	}
	if w.Docs != nil {
		return slices.DeleteFunc(slices.Clone(c.hits), func(hit search.Hit) bool {
			wanted := len(w.Docs) > 0 && w.Docs[0] == hit.Doc
			if wanted {
				w.Docs = w.Docs[1:]
			}
			return !wanted
		}), nil
	}
	first := slices.IndexFunc(c.hits, func(hit search.Hit) bool { return hit.Doc == w.FirstDoc })
	if first < 0 || w.Count < 0 || first+w.Count > len(c.hits) {
		return nil, compat.IllegalArgument("another request has moved this scroll on: ask for one page at a time")
	}
	return c.hits[first : first+w.Count], nil
}

// fetch renders a batch of the wanted hits, and keeps the others.
func (c *searchContext) fetch(ctx context.Context, wanted []search.Hit, batch hits.Batch, a *shardReply) error {
	if len(wanted) == 0 {
		c.hits = nil // A scroll finds them again for its next page.
		return nil
	}
	defer c.endFetch(ctx, c.Copy.Meters.Fetches.Begin(), c.input, c.request)
	start := time.Now()
	if len(wanted) >= minPooledHits {
		a.buffer = hitBuffers.Get().(*[]byte)
		batch.Buffer = a.buffer
	}
	docs, err := phases.Fetch(ctx, c.request, &c.Shard, wanted, batch)
	if err != nil {
		return err
	}
	if c.request.Profile {
		a.FetchTime = time.Since(start)
	}
	a.docs, a.Fetched = docs, len(docs)
	c.cursor, c.hits = new(wanted[len(docs)-1]), nil
	if len(docs) < len(wanted) {
		c.hits = wanted[len(docs):]
	}
	return nil
}

// awaitsFetch reports whether the reply has only a batch of the hits that were wanted.
func (c *searchContext) awaitsFetch(a *shardReply) bool { return a.Fetched > 0 && len(c.hits) > 0 }

// inspect runs the step explain or describe.
func (c *searchContext) inspect(ctx context.Context, r *queryRequest, a *shardReply) (err error) {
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
