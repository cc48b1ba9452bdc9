package search

import (
	"slices"
	"strconv"
	"time"

	"github.com/taut-search/taut/compat"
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
func (p *Page) AppendJSON(dst []byte, e Envelope) (_ []byte, err error) {
	if p.request.count {
		dst = strconv.AppendInt(append(dst, `{"count":`...), p.Total.Value, 10)
		return append(append(append(dst, `,"_shards":`...), e.Shards...), '}'), nil
	}
	dst = append(dst, '{')
	if e.ScrollID != "" {
		dst = append(compat.AppendString(append(dst, `"_scroll_id":`...), e.ScrollID), ',')
	}
	dst = append(dst, `"took":0`...)
	took := len(dst) - 1
	dst = strconv.AppendBool(append(dst, `,"timed_out":`...), p.TimedOut)
	dst = append(append(dst, `,"_shards":`...), e.Shards...)
	dst = p.appendTotal(append(dst, `,"hits":{`...))
	dst = append(appendScore(append(dst, `"max_score":`...), p.MaxScore), `,"hits":[`...)
	if e.Lone == nil {
		dst = p.appendFetched(dst)
	} else if dst, err = p.appendLone(dst, e.Lone); err != nil {
		return nil, err
	}
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	dst = append(dst, "]}"...)
	if p.aggregations != nil {
		dst = append(append(dst, `,"aggregations":`...), p.aggregations...)
	}
	// The time comes first but is known last.
	var digits [20]byte
	return slices.Replace(append(dst, '}'), took, took+1, strconv.AppendInt(digits[:0], time.Since(e.Start).Milliseconds(), 10)...), nil
}

func (p *Page) appendTotal(dst []byte) []byte {
	switch q := p.request; {
	case q.totalAsInt:
		return append(strconv.AppendInt(append(dst, `"total":`...), p.Total.Value, 10), ',')
	case q.countUpTo == countOff:
		return dst
	}
	dst = strconv.AppendInt(append(dst, `"total":{"value":`...), p.Total.Value, 10)
	if p.Total.More {
		return append(dst, `,"relation":"gte"},`...)
	}
	return append(dst, `,"relation":"eq"},`...)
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

func (p *Page) appendLone(dst []byte, s *Shard) ([]byte, error) {
	// Among more hits than this, some are likely to share a block of sources.
	const maxUnordered = 64
	hits := p.Hits(0)
	if len(hits) > maxUnordered && !slices.IsSortedFunc(hits, func(a, b Hit) int { return int(a.Doc) - int(b.Doc) }) {
		docs, err := p.request.Fetch(s, hits)
		p.SetFetched(0, docs)
		return p.appendFetched(dst), err
	}
	w, err := p.request.newHitWriter(s, hits)
	if err != nil {
		return nil, err
	}
	defer w.fetcher.Close()
	for i := range hits {
		if dst, err = w.appendHit(dst, i); err != nil {
			return nil, err
		}
		dst = append(dst, ',')
	}
	return dst, nil
}
