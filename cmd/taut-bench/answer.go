package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-json"
)

// ask returns the pages of an answer: one, or all of a scroll's.
func (s *server) ask(r request) (pages [][]byte, err error) {
	page, err := s.send(r)
	if !strings.Contains(r.path, "scroll=") {
		return [][]byte{page}, err
	}
	for err == nil {
		// Searching the bytes for the scroll id and for empty hits keeps the decoding of pages out
		// of the timing.
		_, id, _ := bytes.Cut(page, []byte(`"_scroll_id":"`))
		id, _, _ = bytes.Cut(id, []byte(`"`))
		pages = append(pages, page)
		if bytes.Contains(page[:min(len(page), 4096)], []byte(`"hits":[]`)) {
			_, err = s.send(request{"DELETE", "/_search/scroll", fmt.Sprintf(`{"scroll_id":"%s"}`, id)})
			return pages, err
		}
		page, err = s.send(request{"POST", "/_search/scroll", fmt.Sprintf(`{"scroll":"1m","scroll_id":"%s"}`, id)})
	}
	return nil, err
}

// answer is the part of any response that two servers must agree on. Ids may be
// generated, so a document is known by its source.
type answer struct {
	hit
	Count  int64
	Docs   []hit
	Shards struct{ Failed int } `json:"_shards"`
	Hits   struct {
		Total struct {
			Value    int64
			Relation string
		}
		Hits []hit
	}
	Aggregations any
}

type hit struct {
	Score     float64         `json:"_score"`
	Source    json.RawMessage `json:"_source"`
	Sort      []any
	Highlight map[string][]string
}

func decodeAnswer(pages [][]byte) (a answer, err error) {
	for i, page := range pages {
		var next answer
		if err := json.Unmarshal(page, &next); err != nil {
			return a, err
		}
		a.Hits.Hits = append(a.Hits.Hits, next.Hits.Hits...)
		if i == 0 {
			a = next
		}
	}
	if len(pages) > 1 { // the order of a scroll by _doc is each server's own
		a.Docs = sourcesOf(a.Hits.Hits)
		a.Hits.Hits = nil
	}
	return a, nil
}

func sourcesOf(hits []hit) (sources []hit) {
	for _, h := range hits {
		sources = append(sources, hit{Source: h.Source, Highlight: markedWords(h.Highlight)})
	}
	slices.SortFunc(sources, func(a, b hit) int { return bytes.Compare(a.Source, b.Source) })
	return sources
}

var marked = regexp.MustCompile(`<em>(.*?)</em>`)

// markedWords reduces each field's fragments to the words that they mark.
func markedWords(fields map[string][]string) (words map[string][]string) {
	for name, fragments := range fields {
		if words == nil {
			words = map[string][]string{}
		}
		for _, match := range marked.FindAllStringSubmatch(strings.Join(fragments, ""), -1) {
			words[name] = append(words[name], strings.Fields(match[1])...)
		}
	}
	return words
}

// difference says how two answers differ, or is empty. Scores depend on the
// deleted documents that a server still holds, so with those it leaves out scored hits.
func difference(ours, theirs [][]byte, hasDeleted bool) string {
	a, errOurs := decodeAnswer(ours)
	b, errTheirs := decodeAnswer(theirs)
	switch {
	case errOurs != nil || errTheirs != nil:
		return fmt.Sprint("undecodable: ", cmp.Or(errOurs, errTheirs))
	case a.Shards.Failed+b.Shards.Failed > 0:
		return "a shard failed"
	case a.Count != b.Count || a.Hits.Total != b.Hits.Total:
		return fmt.Sprint("totals ", a.Count, a.Hits.Total, " and ", b.Count, b.Hits.Total)
	case !reflect.DeepEqual(a.hit, b.hit) || !reflect.DeepEqual(a.Docs, b.Docs):
		return "the documents"
	case hasDeleted && len(a.Hits.Hits) > 0 && a.Hits.Hits[0].Sort == nil && len(a.Hits.Hits) == len(b.Hits.Hits):
		a.Hits.Hits, b.Hits.Hits = nil, nil
	}
	return cmp.Or(hitsDifference(a.Hits.Hits, b.Hits.Hits), valueDifference("aggregations", a.Aggregations, b.Aggregations))
}

// hitsDifference says how two lists of hits differ, or returns "". Tied hits may come in any order,
// and those that tie for the last place may be different documents, because concurrent bulks reach
// each server in a different order.
func hitsDifference(a, b []hit) string {
	ties := func(x, y hit) bool { return nearly(x.Score, y.Score) && valueDifference("", x.Sort, y.Sort) == "" }
	if len(a) != len(b) {
		return fmt.Sprint(len(a), " and ", len(b), " hits")
	}
	for i, first := 0, 0; i < len(a); i++ {
		if !ties(a[i], b[i]) {
			return fmt.Sprint("hit ", i, " ranks by ", a[i].Score, a[i].Sort, " and ", b[i].Score, b[i].Sort)
		}
		if bytes.Equal(a[i].Source, b[i].Source) && !reflect.DeepEqual(markedWords(a[i].Highlight), markedWords(b[i].Highlight)) {
			return fmt.Sprint("hit ", i, " highlights ", a[i].Highlight, " and ", b[i].Highlight)
		}
		if !ties(a[first], a[i]) {
			if !reflect.DeepEqual(sourcesOf(a[first:i]), sourcesOf(b[first:i])) {
				return fmt.Sprint("the documents of hits ", first, " to ", i-1)
			}
			first = i
		}
	}
	return ""
}

// nearly reports whether two numbers are equal, allowing for the last bit of a float32 and for sums
// taken in another order.
func nearly(a, b float64) bool {
	whole := a == math.Trunc(a) && b == math.Trunc(b)
	return a == b || !whole && math.Abs(a-b) <= 2e-7*math.Abs(b)
}

// Aggregations with this name come from sketches, and may differ by that share.
const (
	estimate      = "estimate"
	estimateError = 0.05
)

func valueDifference(path string, a, b any) (found string) {
	switch a := a.(type) {
	case float64:
		if b, ok := b.(float64); ok && (nearly(a, b) || strings.Contains(path, estimate) && math.Abs(a-b) <= estimateError*math.Abs(b)) {
			return ""
		}
	case []any:
		if b, ok := b.([]any); ok && len(a) == len(b) {
			for i := range a {
				found = cmp.Or(found, valueDifference(fmt.Sprint(path, ".", i), a[i], b[i]))
			}
			return found
		}
	case map[string]any:
		if b, ok := b.(map[string]any); ok && len(a) == len(b) {
			delete(a, "doc_count_error_upper_bound") // depends on which shard each generated id fell to
			for _, key := range slices.Sorted(maps.Keys(a)) {
				found = cmp.Or(found, valueDifference(path+"."+key, a[key], b[key]))
			}
			return found
		}
	default:
		if a == b {
			return ""
		}
	}
	return fmt.Sprintf("%s is %.200s and %.200s", path, fmt.Sprint(a), fmt.Sprint(b))
}
