package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"net/http"
	"slices"
)

// vectorSpace is what the model knows of a dense_vector field.
type vectorSpace struct {
	spellings [valueCount]string // of each value's vector, in JSON
	numbers   [valueCount][]float64
	score     func(a, b []float64) float64
}

// The floats have the length 1, as dot_product demands.
var (
	floatSpellings = [valueCount]string{`[0.6,0.8,0.0]`, `[1,0,0]`, `[-2.8e-1,0.00,9.6E-1]`, `[0.3333333333333333,0.66666667,-0.6666667]`}
	floatNumbers   = [valueCount][]float64{{0.6, 0.8, 0}, {1, 0, 0}, {-0.28, 0, 0.96}, {1. / 3, 2. / 3, -2. / 3}}
	byteSpellings  = [valueCount]string{`[1,2,3]`, `"7f80fF"`, `[-5,0,9]`, `[40,-40,1]`}
	byteNumbers    = [valueCount][]float64{{1, 2, 3}, {127, -128, -1}, {-5, 0, 9}, {40, -40, 1}}
)

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

var vectorScores = map[string]func(a, b []float64) float64{
	"l2_norm":     func(a, b []float64) float64 { return 1 / (1 + dot(a, a) + dot(b, b) - 2*dot(a, b)) },
	"cosine":      func(a, b []float64) float64 { return (1 + dot(a, b)/math.Sqrt(dot(a, a)*dot(b, b))) / 2 },
	"dot_product": func(a, b []float64) float64 { return (1 + dot(a, b)) / 2 },
	"max_inner_product": func(a, b []float64) float64 {
		if dot(a, b) < 0 {
			return 1 / (1 - dot(a, b))
		}
		return dot(a, b) + 1
	},
}

func shareOfEqualBits(a, b []float64) float64 {
	equal := 0
	for i := range a {
		equal += 8 - bits.OnesCount8(uint8(int8(a[i])^int8(b[i])))
	}
	return float64(equal) / float64(8*len(a))
}

func vectorType(element, similarity, index string) *fieldType {
	space, dims := &vectorSpace{floatSpellings, floatNumbers, vectorScores[similarity]}, 3
	if element != "float" {
		space.spellings, space.numbers = byteSpellings, byteNumbers
	}
	if element == "bit" {
		space.score, dims = shareOfEqualBits, 24
	}
	mapping := object{
		"type": "dense_vector", "dims": dims, "element_type": element, "similarity": similarity, "index_options": object{"type": index},
	}
	return &fieldType{mapping: mapping, spell: func(value int) any { return json.RawMessage(space.spellings[value]) }, vectors: space}
}

func nestedVectors(t *fieldType) *fieldType {
	return &fieldType{mapping: object{"type": "nested", "properties": object{"k": t.mapping}}, spell: t.spell, key: "k", vectors: t.vectors}
}

var (
	passagesType = nestedVectors(vectorType("float", "cosine", "int8_hnsw"))
	vectorTypes  = []*fieldType{
		vectorType("float", "dot_product", "hnsw"), vectorType("float", "l2_norm", "flat"), vectorType("byte", "max_inner_product", "hnsw"),
		vectorType("bit", "l2_norm", "hnsw"), passagesType, nestedVectors(vectorType("byte", "cosine", "flat")),
	}
)

// keepOneVector drops the second value of each field that can hold only one.
func (s schema) keepOneVector(values map[string][]int) {
	for name := range values {
		if t := s.types[name]; t.vectors != nil && !t.isNested() {
			values[name] = values[name][:1]
		}
	}
}

func (s schema) vectorFields() []string {
	return slices.DeleteFunc(s.searchable(), func(name string) bool { return s.types[name].vectors == nil })
}

// writeWrongVector must fail, and leave the document as it was.
func (h *history) writeWrongVector(ix *index) {
	for _, name := range ix.schema.vectorFields() {
		if !ix.schema.mapped[name] {
			continue
		}
		var wrong any = pick(h, [][]int{{1, 0}, {1, 0, 0, 0}})
		if key := ix.schema.types[name].key; key != "" {
			wrong = object{key: wrong}
		}
		w := write{action: "index", id: pick(h, ids), options: object{}, body: object{name: wrong}}
		if ix.routed {
			w.options["routing"] = ix.routing(w.id)
		}
		if reply := h.do(w.request(ix)); reply.Status != http.StatusBadRequest {
			h.Fatal(reply)
		}
	}
}

// writePassages adds a document with enough nested vectors for its segment to have lists.
func (h *history) writePassages(ix *index) {
	const name, count = "passages", 160
	h.must("PUT", "/"+ix.name+"/_settings", object{"mapping.total_fields.limit": 1000})
	h.must("PUT", "/"+ix.name+"/_mapping", object{"properties": object{name: passagesType.mapping}})
	ix.schema.types[name], ix.schema.mapped[name] = passagesType, true
	values := map[string][]int{}
	for range count {
		values[name] = append(values[name], h.random.IntN(valueCount))
	}
	w := write{action: "index", id: name, options: object{}, body: ix.schema.source(values)}
	w.values = func(map[string][]int) map[string][]int { return values }
	if ix.routed {
		w.options["routing"] = ix.routing(w.id)
	}
	h.send(ix, w)
}

// checkNearest compares a filtered knn query on each vector field with a scan of the model.
func (h *history) checkNearest(ix *index) {
	h.Helper()
	h.refresh(ix)
	for _, name := range ix.schema.vectorFields() {
		t, target, k := ix.schema.types[name], h.random.IntN(valueCount), 1+h.random.IntN(5)
		knn := object{"field": t.leaf(name), "query_vector": t.spell(target), "k": k}
		candidates := sortedKeys(ix.docs)
		if h.oneIn(2) {
			filter := h.randomQuery(ix, 1)
			knn["filter"], candidates = filter.json, ix.matching(filter)
		}
		q := object{"knn": knn}
		if t.isNested() {
			q = object{"nested": object{"path": name, "query": q, "score_mode": "max"}}
		}
		scores := map[string]float64{}
		for _, id := range candidates {
			for _, value := range ix.docs[id].values[name] {
				scores[id] = max(scores[id], t.vectors.score(t.vectors.numbers[target], t.vectors.numbers[value]))
			}
		}
		reply := h.do("GET", "/"+ix.name+"/_search?preference=_local", object{"query": q, "size": k, "version": true})
		if problem := ix.judgeNearest(decode[searchResult](h, reply).Hits.Hits, scores, k); problem != "" {
			h.Fatalf("%s: %s; the scores are %v: %v", encode(q), problem, scores, reply)
		}
	}
}

// judgeNearest accepts any choice among documents of equal scores.
func (ix *index) judgeNearest(hits []hit, scores map[string]float64, k int) (problem string) {
	best := slices.Sorted(maps.Values(scores))
	slices.Reverse(best)
	if len(hits) != min(k, len(best)) {
		return "the number of hits is wrong"
	}
	for i, got := range hits {
		own, matches := scores[got.ID]
		tolerance := 1e-5 * max(1, own)
		if !matches || !ix.holds(got, ix.docs[got.ID]) || math.Abs(got.Score-own) > tolerance || math.Abs(best[i]-own) > tolerance {
			return fmt.Sprint("hit ", i, " is wrong")
		}
	}
	return ""
}
