package phases

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// Envelope is what the coordinator adds to a Page.
type Envelope struct {
	Start    time.Time
	Shards   []byte // the value of "_shards"
	ScrollID string
	// Lone is the search's only shard, if it is local. Its hits need no Fetch:
	// they are written straight into the response.
	Lone *reading.Shard
	// FetchMore returns the JSON of the first of a shard's remaining hits. It is needed
	// if SetFetched was given only a batch.
	FetchMore func(shard int, remaining []search.Hit) ([][]byte, error)
	// Output is drained after each hit. It may be nil.
	Output *memory.Output
}

// AppendJSON appends the response.
func (p *Page) AppendJSON(ctx context.Context, dst []byte, e Envelope) (_ []byte, err error) {
	q := p.request
	dst = append(dst, '{')
	if q.Purpose == searchrequest.Count {
		dst = strconv.AppendInt(append(dst, `"count":`...), p.Total.Value, 10)
		return append(p.appendShards(dst, e.Shards), '}'), nil
	}
	if q.Group != nil {
		dst, err = p.appendHits(ctx, dst, &e)
		return append(dst, '}'), err
	}
	if e.ScrollID != "" {
		dst = append(compat.AppendString(append(dst, `"_scroll_id":`...), e.ScrollID), ',')
	}
	if q.PointInTime != nil {
		dst = append(compat.AppendString(append(dst, `"pit_id":`...), q.PointInTime.ID), ',')
	}
	dst = p.took.Append(dst, e.Start)
	dst = strconv.AppendBool(append(dst, `,"timed_out":`...), p.TimedOut)
	dst = append(p.appendShards(dst, e.Shards), ',')
	dst, err = p.appendHits(ctx, dst, &e)
	if err != nil {
		return nil, err
	}
	if p.aggregations != nil {
		dst = append(append(dst, `,"aggregations":`...), p.aggregations...)
	}
	if p.suggestions != nil {
		dst = append(append(dst, `,"suggest":`...), p.suggestions...)
	}
	if q.Profile {
		dst, err = p.appendProfile(dst)
	}
	return p.took.Fill(append(dst, '}')), err
}

// appendShards appends "terminated_early" if the request has a terminate_after, and then "_shards".
func (p *Page) appendShards(dst, shards []byte) []byte {
	if p.request.TerminateAfter != 0 {
		dst = strconv.AppendBool(append(dst, `,"terminated_early":`...), p.terminatedEarly)
	}
	return append(append(dst, `,"_shards":`...), shards...)
}

func (p *Page) appendHits(ctx context.Context, dst []byte, e *Envelope) (_ []byte, err error) {
	q := p.request
	dst = append(dst, `"hits":{`...)
	if q.Style.TotalAsInt || q.CountUpTo != searchrequest.CountOff {
		dst = hits.AppendTotal(dst, q.Style, p.Total.Value, p.Total.More)
	}
	dst = hits.AppendScore(append(dst, `"max_score":`...), p.MaxScore)
	dst = append(dst, `,"hits":[`...)
	if e.Lone == nil {
		dst, err = p.appendFetched(dst, e)
	} else {
		dst, err = p.appendLone(ctx, dst, e)
	}
	if err != nil {
		return nil, err
	}
	return append(hits.Close(dst, ']'), '}'), nil
}

// appendFetched appends the hits that SetFetched and FetchMore give, with a comma after each.
func (p *Page) appendFetched(dst []byte, e *Envelope) (_ []byte, err error) {
	for rank := range p.hitCount() {
		i := p.shardAt(rank)
		shard := &p.shards[i]
		if shard.docs == nil {
			continue
		}
		if len(shard.docs) == 0 {
			shard.docs = nil // lets go of the last batch
			if shard.docs, err = e.FetchMore(i, shard.hits[shard.written:]); err != nil {
				return nil, err
			}
		}
		dst = append(append(dst, shard.docs[0]...), ',')
		shard.docs = shard.docs[1:]
		shard.written++
		if dst, err = p.took.Drain(dst, e.Output); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// appendLoneInBatches is appendLone for hits that are fetched in document order.
func (p *Page) appendLoneInBatches(ctx context.Context, dst []byte, e Envelope) ([]byte, error) {
	batch := hits.Batch{Account: &memory.Account{Pool: e.Lone.Memory, Label: "hits"}}
	defer batch.Account.ReleaseAll()
	if e.Output != nil {
		batch.MaxBytes = e.Output.Batch()
	}
	lone, output := e.Lone, e.Output
	e.FetchMore = func(_ int, remaining []search.Hit) ([][]byte, error) {
		batch.Account.Committed = output.Started()
		return Fetch(ctx, p.request, lone, remaining, batch)
	}
	p.SetFetched(0, [][]byte{})
	return p.appendFetched(dst, &e)
}

// appendLone renders the hits of the only shard into the response, with a comma after each.
func (p *Page) appendLone(ctx context.Context, dst []byte, e *Envelope) ([]byte, error) {
	// Among more hits than this, some are likely to share a block of sources. It then
	// pays to fetch them in document order, which decompresses each block once.
	const maxUnordered = 64
	found := p.Hits(0)
	if len(found) == 0 {
		return dst, nil
	}
	if len(found) > maxUnordered && !slices.IsSortedFunc(found, func(a, b search.Hit) int { return int(a.Doc) - int(b.Doc) }) {
		return p.appendLoneInBatches(ctx, dst, *e)
	}
	fetch := begin(ctx, p.request, e.Lone)
	matched, err := fetch.compileForFetch()
	if err != nil {
		return nil, err
	}
	w, err := fetch.NewWriter(&fetch.session, matched)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if e.Output != nil {
		w.ReserveOn(&e.Output.Account)
	}
	for i := range found {
		dst, err = w.Append(dst, &found[i])
		if err != nil {
			return nil, err
		}
		if dst, err = p.took.Drain(append(dst, ','), e.Output); err != nil {
			return nil, err
		}
	}
	return dst, nil
}
