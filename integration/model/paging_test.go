package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// checkPaging goes through an index by search_after on each ordered field, and by slices of the counter.
func (h *history) checkPaging(ix *index) {
	h.allowFieldDataOfIDs()
	h.refresh(ix)
	for _, name := range ix.schema.searchable() {
		if t := ix.schema.types[name]; t.ordered && ix.schema.mapped[name] {
			h.checkSearchAfter(ix, t.leaf(name))
		}
	}
	const parts = 3
	var got []string
	for part := range parts {
		slice := object{"field": counter, "id": part, "max": parts}
		reply := h.must("GET", "/"+ix.name+"/_search?scroll=1m&size=100", object{"slice": slice})
		for _, one := range decode[searchResult](h, reply).Hits.Hits {
			got = append(got, one.ID)
		}
		h.must("DELETE", "/_search/scroll", object{"scroll_id": reply.Get("_scroll_id")})
	}
	slices.Sort(got)
	want := ix.matching(query{matches: func(_ string, values map[string][]int) bool { return len(values[counter]) > 0 }})
	if !slices.Equal(got, want) {
		h.Fatalf("the slices have %q, and must have %q", got, want)
	}
}

func (h *history) checkSearchAfter(ix *index, field string) {
	var got []string
	body := object{"size": 3, "sort": []any{object{field: pick(h, []string{"asc", "desc"})}, "_id"}}
	for len(got) <= len(ix.docs) {
		page := decode[struct {
			Hits struct {
				Hits []struct {
					ID   string `json:"_id"`
					Sort json.RawMessage
				}
			}
		}](h, h.must("GET", "/"+ix.name+"/_search", body)).Hits.Hits
		if len(page) == 0 {
			break
		}
		for _, one := range page {
			got, body["search_after"] = append(got, one.ID), one.Sort
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, sortedKeys(ix.docs)) {
		h.Fatalf("the pages up to %s have %q of %+v", encode(body), got, ix.docs)
	}
}

// checkTexts switches the field data of each plain text field on, and compares its terms, highlights and term vectors.
func (h *history) checkTexts(ix *index) {
	for _, name := range ix.schema.searchable() {
		if ix.schema.types[name] != textType || !ix.schema.mapped[name] {
			continue
		}
		h.must("PUT", "/"+ix.name+"/_mapping", object{"properties": object{name: object{"type": "text", "fielddata": true}}})
		h.refresh(ix)
		value := h.random.IntN(valueCount)
		want := ix.matching(query{matches: func(_ string, values map[string][]int) bool { return slices.Contains(values[name], value) }})
		reply := h.must("GET", "/"+ix.name+"/_search?size=100", object{
			"query": object{"match": object{name: word(value)}}, "highlight": object{"fields": object{name: object{}}},
			"aggs": object{"values": object{"terms": object{"field": name, "include": []any{word(value)}}}},
		})
		if len(want) > 0 {
			reply.Expect(http.StatusOK, "aggregations.values.buckets.*.doc_count", fmt.Sprint(len(want)))
		}
		for _, one := range decode[struct {
			Hits struct {
				Hits []struct{ Highlight map[string][]string }
			}
		}](h, reply).Hits.Hits {
			if !slices.Contains(one.Highlight[name], fmt.Sprintf("<em>w%d</em> and <em>w%[1]d</em>", value)) {
				h.Fatalf("w%d must be marked: %v", value, reply)
			}
		}
		for _, id := range want {
			h.checkTermVector(ix, id, name, value)
		}
	}
}

func (h *history) checkTermVector(ix *index, id, field string, value int) {
	body := object{"docs": []object{{"_id": id, "fields": []string{field}, "routing": ix.routing(id)}}}
	got := decode[struct {
		Docs []struct {
			Fields map[string]struct {
				Terms map[string]struct {
					Freq int `json:"term_freq"`
				}
			} `json:"term_vectors"`
		}
	}](h, h.must("GET", "/"+ix.name+"/_mtermvectors", body)).Docs[0].Fields[field].Terms
	want := slices.DeleteFunc(slices.Clone(ix.docs[id].values[field]), func(other int) bool { return other != value })
	if got[fmt.Sprint(word(value))].Freq != 2*len(want) {
		h.Fatalf("[%s] of [%s] has the values %v, and the terms %v", field, id, ix.docs[id].values[field], got)
	}
}
