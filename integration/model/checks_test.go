package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
)

// query is a query, and what it means.
type query struct {
	json    object
	matches func(id string, values map[string][]int) bool
}

// queries make a query of one field, if its type allows that.
var queries = []func(h *history, name string, t *fieldType) (json object, matches func(value int) bool){
	func(h *history, name string, t *fieldType) (object, func(int) bool) {
		wanted := h.random.IntN(valueCount)
		if t == shapeType || t == pointType {
			return shapeQuery(name, wanted), func(value int) bool { return value == wanted }
		}
		if t.vectors != nil {
			return nil, nil
		}
		if t.analyzed {
			return object{"match": object{name: t.wordFor(wanted)}}, func(value int) bool { return value == wanted }
		}
		return object{"term": object{name: t.spell(wanted)}}, func(value int) bool { return value == wanted }
	},
	func(h *history, name string, t *fieldType) (object, func(int) bool) {
		low := h.random.IntN(valueCount)
		if !t.ordered {
			return nil, nil
		}
		return object{"range": object{name: object{"gte": t.spell(low)}}}, func(value int) bool { return value >= low }
	},
	tileQuery,
	func(h *history, name string, t *fieldType) (object, func(int) bool) {
		if t != textType {
			return nil, nil
		}
		wanted := h.random.IntN(valueCount)
		like := object{"fields": []string{name}, "like": word(wanted), "min_term_freq": 1, "min_doc_freq": 1}
		return object{"more_like_this": like}, func(value int) bool { return value == wanted }
	},
	func(h *history, _ string, t *fieldType) (object, func(int) bool) {
		if t != counterType {
			return nil, nil
		}
		low := h.random.IntN(valueCount)
		return object{"kql": object{"query": fmt.Sprint("n >= ", low)}}, func(value int) bool { return value >= low }
	},
	func(h *history, _ string, t *fieldType) (object, func(int) bool) {
		if t != counterType {
			return nil, nil
		}
		low := h.random.IntN(valueCount)
		formula := object{"lang": "expression", "source": "!doc['n'].empty && doc['n'].value >= low", "params": object{"low": low}}
		return object{"script": object{"script": formula}}, func(value int) bool { return value >= low }
	},
	func(_ *history, name string, _ *fieldType) (object, func(int) bool) {
		return object{"exists": object{"field": name}}, func(int) bool { return true }
	},
}

func (t *fieldType) leaf(name string) string {
	if t.key == "" {
		return name
	}
	return name + "." + t.key
}

func (h *history) randomQuery(ix *index, depth int) query {
	switch {
	case h.oneIn(8):
		id := pick(h, ids)
		return query{object{"ids": object{"values": []string{id}}}, func(other string, _ map[string][]int) bool { return other == id }}
	case depth > 0 && h.oneIn(2):
		a, b := h.randomQuery(ix, depth-1), h.randomQuery(ix, depth-1)
		if h.oneIn(2) {
			either := func(id string, values map[string][]int) bool { return a.matches(id, values) || b.matches(id, values) }
			return query{object{"bool": object{"should": []object{a.json, b.json}}}, either}
		}
		without := func(id string, values map[string][]int) bool { return a.matches(id, values) && !b.matches(id, values) }
		return query{object{"bool": object{pick(h, []string{"must", "filter"}): a.json, "must_not": b.json}}, without}
	}
	name := pick(h, ix.schema.searchable())
	t := ix.schema.types[name]
	leaf, matches := pick(h, queries)(h, t.leaf(name), t)
	if leaf == nil {
		return query{object{"match_all": object{}}, func(string, map[string][]int) bool { return true }}
	}
	if t.isNested() {
		leaf = object{"nested": object{"path": name, "query": leaf}}
	}
	return query{leaf, func(_ string, values map[string][]int) bool { return slices.ContainsFunc(values[name], matches) }}
}

func (ix *index) matching(q query) []string {
	return slices.DeleteFunc(sortedKeys(ix.docs), func(id string) bool { return !q.matches(id, ix.docs[id].values) })
}

type hit struct {
	ID      string  `json:"_id"`
	Version int64   `json:"_version"`
	Score   float64 `json:"_score"`
	Source  any     `json:"_source"`
}

type searchResult struct {
	Hits struct {
		Total struct{ Value int }
		Hits  []hit
	}
	Aggregations struct {
		Values struct {
			Buckets []struct {
				DocCount int `json:"doc_count"`
			}
		}
	}
}

// holds reports whether a hit is a version of a document.
func (ix *index) holds(got hit, doc document) bool {
	var want any
	_ = json.Unmarshal([]byte(encode(ix.schema.source(doc.values))), &want)
	return got.Version == doc.version && reflect.DeepEqual(got.Source, want)
}

// checkGets asks every node for its own copy, without a refresh.
func (h *history) checkGets(ix *index) {
	h.Helper()
	for _, m := range h.machines {
		for _, id := range ids {
			reply := h.doOn(m, "GET", ix.path(id)+"&preference=_local", nil)
			doc, exists := ix.docs[id]
			if exists && !ix.holds(decode[hit](h, reply), doc) ||
				!exists && (reply.Status != http.StatusNotFound || reply.Get("found") != "false") {
				h.Fatalf("on %s, want %+v: %v", m.name, doc, reply)
			}
		}
	}
}

func (h *history) checkSearches(ix *index) {
	h.Helper()
	h.refresh(ix)
	for _, m := range h.machines {
		h.checkSearch(m, ix, query{object{"match_all": object{}}, func(string, map[string][]int) bool { return true }})
		for range 3 {
			h.checkSearch(m, ix, h.randomQuery(ix, 2))
		}
		h.checkFusion(m, ix, h.randomQuery(ix, 1), h.randomQuery(ix, 1))
	}
}

// checkSearch compares the hits, their order, their count and the buckets of a field.
func (h *history) checkSearch(m *machine, ix *index, q query) {
	h.Helper()
	name := pick(h, ix.schema.searchable())
	if !ix.schema.types[name].ordered || !ix.schema.mapped[name] {
		name = counter
	}
	field := ix.schema.types[name].leaf(name)
	body := object{
		"query": q.json, "size": 100, "version": true, "sort": []object{{field: "asc"}},
		"aggs": object{"values": object{"terms": object{"field": field, "size": 100, "order": object{"_key": "asc"}}}},
	}
	reply := h.doOn(m, "GET", "/"+ix.name+"/_search?preference=_local", body)
	got, want := decode[searchResult](h, reply), ix.matching(q)
	count := h.doOn(m, "GET", "/"+ix.name+"/_count?preference=_local", object{"query": q.json}).Get("count")
	least := func(doc hit) int { return slices.Min(append([]int{1 << 30}, ix.docs[doc.ID].values[name]...)) }
	var buckets []int
	for _, bucket := range got.Aggregations.Values.Buckets {
		buckets = append(buckets, bucket.DocCount)
	}
	sorted := slices.IsSortedFunc(got.Hits.Hits, func(a, b hit) int { return cmp.Compare(least(a), least(b)) })
	if !ix.holdsAll(got, want) || count != fmt.Sprint(len(want)) || !sorted || !slices.Equal(buckets, ix.buckets(want, name)) {
		h.Fatalf("on %s, %s must find %q of %+v; the count is %s, and %v", m.name, encode(body), want, ix.docs, count, reply)
	}
}

func (ix *index) holdsAll(got searchResult, want []string) bool {
	var found []string
	for _, one := range got.Hits.Hits {
		if ix.holds(one, ix.docs[one.ID]) {
			found = append(found, one.ID)
		}
	}
	slices.Sort(found)
	return got.Hits.Total.Value == len(want) && len(got.Hits.Hits) == len(want) && slices.Equal(found, want)
}

// buckets counts the documents that have each value of a field, in the order of the values.
func (ix *index) buckets(matched []string, name string) (counts []int) {
	byValue := map[string]int{}
	for _, id := range matched {
		for _, value := range slices.Compact(slices.Clone(ix.docs[id].values[name])) {
			byValue[fmt.Sprintf("%06d", value)]++
		}
	}
	for _, value := range sortedKeys(byValue) {
		counts = append(counts, byValue[value])
	}
	return counts
}

// checkPointInTime sees the documents as they were, after they have been rewritten and merged.
func (h *history) checkPointInTime(ix *index) {
	h.awaitGreen()
	h.refresh(ix)
	then, id := ix.clone(), h.must("POST", "/"+ix.name+"/_pit?keep_alive=5m", nil).Get("id")
	h.writeBulk(ix)
	h.refresh(ix)
	h.merge(ix)
	reply := h.must("GET", "/_search", object{"pit": object{"id": id}, "size": 100, "version": true})
	if !then.holdsAll(decode[searchResult](h, reply), sortedKeys(then.docs)) {
		h.Fatalf("want %+v: %v", then.docs, reply)
	}
	h.must("DELETE", "/_pit", object{"id": id})
}

func (h *history) checkIndex(ix *index) {
	h.Helper()
	h.checkGets(ix)
	h.checkSearches(ix)
	h.checkDerived(ix)
	h.checkTables(ix)
	h.checkLogAggregations(ix)
	h.checkNearest(ix)
	h.checkWordFile(ix)
	h.checkCredentials(ix)
	h.checkVectorTiles(ix)
}

func (h *history) checkAll() {
	h.Helper()
	for _, ix := range h.indices {
		h.checkIndex(ix)
	}
}
