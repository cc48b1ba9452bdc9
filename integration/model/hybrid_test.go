package model

import "slices"

// sparseType has one token for each value. It is in a list, which a partial update replaces instead of merging.
var sparseType = &fieldType{
	mapping: object{"type": "sparse_vector"}, analyzed: true,
	spell: func(value int) any { return []object{{word(value).(string): value + 1}} },
}

// checkFusion compares the hits of a retriever whose window holds all that either of two queries finds.
func (h *history) checkFusion(m *machine, ix *index, a, b query) {
	h.Helper()
	children := []object{{"standard": object{"query": a.json}}, {"standard": object{"query": b.json}}}
	body := object{"retriever": object{"rrf": object{"retrievers": children, "rank_window_size": 100}}, "size": 100, "version": true}
	reply := h.doOn(m, "GET", "/"+ix.name+"/_search?preference=_local", body)
	want := append(ix.matching(a), ix.matching(b)...)
	slices.Sort(want)
	want = slices.Compact(want)
	if !ix.holdsAll(decode[searchResult](h, reply), want) {
		h.Fatalf("on %s, %s must find %q of %+v: %v", m.name, encode(body), want, ix.docs, reply)
	}
}
