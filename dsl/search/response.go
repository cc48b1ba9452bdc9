package search

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
)

// Envelope is what the coordinator adds to a Page.
type Envelope struct {
	Start    time.Time
	Shards   []byte // the value of "_shards"
	ScrollID string
	// Lone is the search's only shard, if it is local. Its hits need no Fetch:
	// they are written straight into the response.
	Lone *Shard
}

// AppendJSON appends the response.
func (p *Page) AppendJSON(ctx context.Context, dst []byte, e Envelope) (_ []byte, err error) {
	q := p.request
	dst = append(dst, '{')
	if q.purpose == Count {
		dst = p.appendCutShort(strconv.AppendInt(append(dst, `"count":`...), p.Total.Value, 10))
		return append(append(append(dst, `,"_shards":`...), e.Shards...), '}'), nil
	}
	if q.group != nil {
		dst, err = p.appendHits(ctx, dst, e.Lone)
		return append(dst, '}'), err
	}
	if e.ScrollID != "" {
		dst = append(compat.AppendString(append(dst, `"_scroll_id":`...), e.ScrollID), ',')
	}
	if q.PointInTime != nil {
		dst = append(compat.AppendString(append(dst, `"pit_id":`...), q.PointInTime.ID), ',')
	}
	dst = append(dst, `"took":0`...)
	took := len(dst) - 1
	dst = p.appendCutShort(strconv.AppendBool(append(dst, `,"timed_out":`...), p.TimedOut))
	if dst, err = p.appendHits(ctx, append(append(append(dst, `,"_shards":`...), e.Shards...), ','), e.Lone); err != nil {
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
	// The time comes first but is known last.
	var digits [20]byte
	return slices.Replace(append(dst, '}'), took, took+1, strconv.AppendInt(digits[:0], time.Since(e.Start).Milliseconds(), 10)...), err
}

func (p *Page) appendCutShort(dst []byte) []byte {
	if p.request.terminateAfter == 0 {
		return dst
	}
	return strconv.AppendBool(append(dst, `,"terminated_early":`...), p.cutShort)
}

func (p *Page) appendHits(ctx context.Context, dst []byte, lone *Shard) (_ []byte, err error) {
	q := p.request
	dst = append(dst, `"hits":{`...)
	if q.style.TotalAsInt || q.countUpTo != countOff {
		dst = q.style.AppendTotal(dst, p.Total.Value, p.Total.More)
	}
	dst = append(hits.AppendScore(append(dst, `"max_score":`...), p.MaxScore), `,"hits":[`...)
	if lone == nil {
		dst = p.appendFetched(dst)
	} else if dst, err = p.appendLone(ctx, dst, lone); err != nil {
		return nil, err
	}
	return append(hits.Close(dst, ']'), '}'), nil
}

// appendFetched, like appendLone, puts a comma after each hit.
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

func (p *Page) appendLone(ctx context.Context, dst []byte, s *Shard) ([]byte, error) {
	// Among more hits than this, some are likely to share a block of sources.
	const maxUnordered = 64
	winners := p.Hits(0)
	if len(winners) == 0 {
		return dst, nil
	}
	if len(winners) > maxUnordered && !slices.IsSortedFunc(winners, func(a, b Hit) int { return int(a.Doc) - int(b.Doc) }) {
		docs, err := p.request.Fetch(ctx, s, winners)
		p.SetFetched(0, docs)
		return p.appendFetched(dst), err
	}
	r := p.request.on(ctx, s)
	matched, err := r.matched()
	if err != nil {
		return nil, err
	}
	w, err := r.NewWriter(&r.scope, matched)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	for i := range winners {
		if dst, err = w.Append(dst, &winners[i]); err != nil {
			return nil, err
		}
		dst = append(dst, ',')
	}
	return dst, nil
}
