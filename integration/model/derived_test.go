package model

import (
	"fmt"
	"slices"
)

// doubled is a field of every index, which a script computes from the counter when a document is indexed.
const doubled = "doubled"

var doubledMapping = object{"type": "long", "script": "for (def n : doc['n']) emit(2 * n)"}

func (h *history) allowFieldDataOfIDs() {
	h.must("PUT", "/_cluster/settings", object{"persistent": object{"indices.id_field_data.enabled": true}})
}

// checkDerived compares what no source holds: the field that a script computes, and the field data of _id.
func (h *history) checkDerived(ix *index) {
	h.allowFieldDataOfIDs()
	h.refresh(ix)
	for _, m := range h.machines {
		least := h.random.IntN(valueCount)
		want := ix.matching(query{matches: func(_ string, values map[string][]int) bool {
			return slices.ContainsFunc(values[counter], func(n int) bool { return n >= least })
		}})
		reply := h.doOn(m, "GET", "/"+ix.name+"/_search?preference=_local", object{
			"query": object{"range": object{doubled: object{"gte": 2 * least}}}, "size": 100, "version": true, "sort": "_id",
			"aggs": object{"ids": object{"cardinality": object{"field": "_id"}}},
		})
		got := decode[searchResult](h, reply)
		inOrder := slices.EqualFunc(got.Hits.Hits, want, func(one hit, id string) bool { return one.ID == id })
		if !ix.holdsAll(got, want) || !inOrder || reply.Get("aggregations.ids.value") != fmt.Sprint(len(want)) {
			h.Fatalf("on %s, a counter of at least %d must find %q of %+v: %v", m.name, least, want, ix.docs, reply)
		}
	}
}

// checkEnrich copies an index by an enrich policy, and looks one value of the counter up on every node.
func (h *history) checkEnrich(ix *index) {
	h.refresh(ix)
	policy := "/_enrich/policy/" + ix.name
	h.must("PUT", policy, object{"match": object{"indices": ix.name, "match_field": counter, "enrich_fields": counter}})
	h.must("POST", policy+"/_execute", nil)
	for _, m := range h.machines {
		n := h.random.IntN(valueCount)
		want := ix.matching(query{matches: func(_ string, values map[string][]int) bool { return slices.Contains(values[counter], n) }})
		reply := h.doOn(m, "POST", "/_ingest/pipeline/_simulate", object{
			"docs": []object{{"_source": object{"n": n, "found": []int{}}}}, "pipeline": object{"processors": []object{
				{"enrich": object{"policy_name": ix.name, "field": "n", "target_field": "found", "max_matches": 128}},
				{"script": "ctx.found = ctx.found.size()"},
			}},
		})
		if reply.Get("docs.0.doc._source.found") != fmt.Sprint(len(want)) {
			h.Fatalf("on %s, a counter of %d must be enriched with %q of %+v: %v", m.name, n, want, ix.docs, reply)
		}
		values := 0
		for _, id := range want {
			values += len(ix.docs[id].values[counter])
		}
		enriched := fmt.Sprintf("ROW x = TO_LONG(%d) | ENRICH %s ON x WITH found = n | STATS COUNT(found)", n, ix.name)
		h.expectESQL(m, object{"query": enriched}, [][]any{{values}})
	}
	h.must("DELETE", policy, nil)
}

// checkAlias asks for the documents whose _index is an alias, which is all of them.
func (h *history) checkAlias(ix *index) {
	h.refresh(ix)
	alias := h.newName("alias")
	h.must("PUT", "/"+ix.name+"/_alias/"+alias, nil)
	for _, m := range h.machines {
		h.checkSearch(m, ix, query{object{"term": object{"_index": alias}}, func(string, map[string][]int) bool { return true }})
	}
	h.must("DELETE", "/"+ix.name+"/_alias/"+alias, nil)
}
