package search

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// Fetch returns the JSON of each of a shard's hits.
func (q *Request) Fetch(s *Shard, hits []Hit) ([][]byte, error) {
	w, err := q.newHitWriter(s, hits)
	if err != nil {
		return nil, err
	}
	defer w.fetcher.Close()
	// In document order, each block of sources is decompressed once.
	order := make([]int, len(hits))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(hits[a].Doc, hits[b].Doc) })
	var buffer []byte
	spans := make([][2]int, len(hits))
	for n, i := range order {
		start := len(buffer)
		if buffer, err = w.appendHit(buffer, i); err != nil {
			return nil, err
		}
		if spans[i] = [2]int{start, len(buffer)}; n == 0 {
			const maxGuess = 1 << 20
			buffer = slices.Grow(buffer, min(len(buffer)*len(hits), maxGuess))
		}
	}
	docs := make([][]byte, len(hits))
	for i, span := range spans {
		docs[i] = buffer[span[0]:span[1]:span[1]]
	}
	return docs, nil
}

// hitWriter renders the hits of one shard.
type hitWriter struct {
	*Request
	shard   *Shard
	hits    []Hit
	fetcher *search.Fetcher
	columns []sortColumn
	matched [][]string // the names of the queries that each hit matches
}

func (q *Request) newHitWriter(s *Shard, hits []Hit) (w hitWriter, err error) {
	if !s.Mapping.SourceEnabled() && !q.source.Disabled && len(q.source.Includes)+len(q.source.Excludes) > 0 && len(hits) > 0 {
		return w, compat.IllegalArgument("unable to fetch fields from _source field: _source is disabled in the mappings for index [%s]", s.Index)
	}
	w = hitWriter{Request: q, shard: s, hits: hits}
	if w.columns, err = q.sortColumns(s); err != nil {
		return w, err
	}
	if query.HasNames(q.query) {
		if w.matched, err = q.matchNames(s, hits); err != nil {
			return w, err
		}
	}
	w.fetcher = s.Reader.Fetcher()
	return w, nil
}

func (q *Request) matchNames(s *Shard, hits []Hit) ([][]string, error) {
	_, named, err := q.compile(s)
	if err != nil {
		return nil, err
	}
	docs, names := make([]uint32, len(hits)), make([][]string, len(hits))
	for i, hit := range hits {
		docs[i] = hit.Doc
	}
	for _, n := range named {
		matches, err := search.Matches(s.Reader, n.Query, docs)
		if err != nil {
			return nil, err
		}
		for i := range matches {
			if matches[i] {
				names[i] = append(names[i], n.Name)
			}
		}
	}
	return names, nil
}

func (w *hitWriter) appendHit(dst []byte, i int) (_ []byte, err error) {
	hit := &w.hits[i]
	var stored segment.Stored
	dst = compat.AppendString(append(dst, `{"_index":`...), w.shard.Index)
	if !w.noStored {
		if stored, err = w.fetcher.Stored(hit.Doc); err != nil {
			return nil, err
		}
		dst = compat.AppendString(append(dst, `,"_id":`...), string(stored.ID))
	}
	dst = w.appendVersion(dst, hit.Doc)
	dst = appendScore(append(dst, `,"_score":`...), w.score(hit))
	if len(stored.Routing) > 0 {
		dst = compat.AppendString(append(dst, `,"_routing":`...), string(stored.Routing))
	}
	dst = mapping.AppendIgnored(dst, stored.Fields)
	if len(stored.Source) > 0 && !w.source.Disabled {
		if dst, err = w.source.Append(append(dst, `,"_source":`...), stored.Source); err != nil {
			return nil, err
		}
	}
	dst = w.shard.Mapping.AppendStoredFields(dst, stored.Fields, w.storedFields)
	dst = appendList(dst, `,"sort":[`, len(w.columns), func(dst []byte, k int) []byte { return w.columns[k].appendValue(dst, hit.Values[k]) })
	if w.matched != nil {
		names := w.matched[i]
		dst = appendList(dst, `,"matched_queries":[`, len(names), func(dst []byte, k int) []byte { return compat.AppendString(dst, names[k]) })
	}
	return append(dst, '}'), nil
}

func (w *hitWriter) appendVersion(dst []byte, doc uint32) []byte {
	if !w.version && !w.seqNo {
		return dst
	}
	v := w.shard.Reader.Version(doc)
	if w.version {
		dst = strconv.AppendInt(append(dst, `,"_version":`...), v.Version, 10)
	}
	if w.seqNo {
		dst = strconv.AppendInt(append(dst, `,"_seq_no":`...), v.SeqNo, 10)
		dst = strconv.AppendInt(append(dst, `,"_primary_term":`...), v.Term, 10)
	}
	return dst
}

// score takes the score from the sort values if it is one of them.
func (w *hitWriter) score(hit *Hit) float32 {
	for i := range w.sort {
		if w.sort[i].name == scoreField {
			return document.DecodeFloat32(hit.Values[i].Number)
		}
	}
	return hit.Score
}

func appendScore(dst []byte, score float32) []byte {
	if math.IsNaN(float64(score)) {
		return append(dst, "null"...)
	}
	return compat.AppendFloat(dst, score)
}

// appendList appends opening and n elements as an array, or nothing if n is 0.
func appendList(dst []byte, opening string, n int, element func(dst []byte, i int) []byte) []byte {
	if n == 0 {
		return dst
	}
	dst = append(dst, opening...)
	for i := range n {
		dst = append(element(dst, i), ',')
	}
	dst[len(dst)-1] = ']'
	return dst
}
