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
		dst, err = p.appendHits(ctx, dst, e.Lone)
		return append(dst, '}'), err
	}
	if e.ScrollID != "" {
		dst = append(compat.AppendString(append(dst, `"_scroll_id":`...), e.ScrollID), ',')
	}
	if q.PointInTime != nil {
		dst = append(compat.AppendString(append(dst, `"pit_id":`...), q.PointInTime.ID), ',')
	}
	// The time comes first but is known last, so this digit is replaced at the end.
	dst = append(dst, `"took":0`...)
	tookAt := len(dst) - 1
	dst = strconv.AppendBool(append(dst, `,"timed_out":`...), p.TimedOut)
	dst = append(p.appendShards(dst, e.Shards), ',')
	dst, err = p.appendHits(ctx, dst, e.Lone)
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
	var digits [20]byte
	took := strconv.AppendInt(digits[:0], time.Since(e.Start).Milliseconds(), 10)
	return slices.Replace(append(dst, '}'), tookAt, tookAt+1, took...), err
}

// appendShards appends "terminated_early" if the request has a terminate_after, and then "_shards".
func (p *Page) appendShards(dst, shards []byte) []byte {
	if p.request.TerminateAfter != 0 {
		dst = strconv.AppendBool(append(dst, `,"terminated_early":`...), p.terminatedEarly)
	}
	return append(append(dst, `,"_shards":`...), shards...)
}

func (p *Page) appendHits(ctx context.Context, dst []byte, lone *reading.Shard) (_ []byte, err error) {
	q := p.request
	dst = append(dst, `"hits":{`...)
	if q.Style.TotalAsInt || q.CountUpTo != searchrequest.CountOff {
		dst = hits.AppendTotal(dst, q.Style, p.Total.Value, p.Total.More)
	}
	dst = hits.AppendScore(append(dst, `"max_score":`...), p.MaxScore)
	dst = append(dst, `,"hits":[`...)
	if lone == nil {
		dst = p.appendFetched(dst)
	} else {
		dst, err = p.appendLone(ctx, dst, lone)
	}
	if err != nil {
		return nil, err
	}
	return append(hits.Close(dst, ']'), '}'), nil
}

// appendFetched appends the hits that SetFetched gave, with a comma after each.
func (p *Page) appendFetched(dst []byte) []byte {
	if len(p.shards) == 1 {
		for _, doc := range p.shards[0].docs {
			dst = append(append(dst, doc...), ',')
		}
	}
	written := make([]int, len(p.shards))
	for _, shard := range p.order {
		if docs := p.shards[shard].docs; written[shard] < len(docs) {
			dst = append(append(dst, docs[written[shard]]...), ',')
			written[shard]++
		}
	}
	return dst
}

// appendLone renders the hits of the only shard into the response, with a comma after each.
func (p *Page) appendLone(ctx context.Context, dst []byte, s *reading.Shard) ([]byte, error) {
	// Among more hits than this, some are likely to share a block of sources. It then
	// pays to fetch them in document order, which decompresses each block once.
	const maxUnordered = 64
	found := p.Hits(0)
	if len(found) == 0 {
		return dst, nil
	}
	if len(found) > maxUnordered && !slices.IsSortedFunc(found, func(a, b search.Hit) int { return int(a.Doc) - int(b.Doc) }) {
		docs, err := Fetch(ctx, p.request, s, found)
		p.SetFetched(0, docs)
		return p.appendFetched(dst), err
	}
	fetch := begin(ctx, p.request, s)
	matched, err := fetch.compileForFetch()
	if err != nil {
		return nil, err
	}
	w, err := fetch.NewWriter(&fetch.session, matched)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	for i := range found {
		dst, err = w.Append(dst, &found[i])
		if err != nil {
			return nil, err
		}
		dst = append(dst, ',')
	}
	return dst, nil
}
