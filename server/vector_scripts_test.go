package server_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func scriptScore(query, source, params string) string {
	return fmt.Sprintf(`{"script_score":{"query":%s,"script":{"source":%q,"params":%s}}}`, query, source, params)
}

func startWithVectors(t *testing.T) *nodetest.Node {
	n := nodetest.Start(t)
	n.Must("PUT", "/i", `{"mappings":{"properties":{"f":{"type":"dense_vector","dims":2},"word":{"type":"keyword"},
		"plain":{"type":"dense_vector","dims":2,"index":false},"bytes":{"type":"dense_vector","dims":2,"element_type":"byte"},
		"bits":{"type":"dense_vector","dims":8,"element_type":"bit"},"unused":{"type":"dense_vector"},
		"length":{"type":"double","script":"if (!doc['f'].empty) emit(doc['f'].magnitude)"},
		"parts":{"type":"nested","properties":{"v":{"type":"dense_vector","dims":2}}}}}}`)
	n.Must("PUT", "/i/_doc/1", `{"f":[3,4],"plain":[3.0,4.5],"bytes":"03fc","bits":[-125],"parts":[{"v":[1,0]},{"v":[0,2]}]}`)
	n.Must("PUT", "/i/_doc/2?refresh", `{}`)
	return n
}

func TestVectorFunctions(t *testing.T) {
	n := startWithVectors(t)
	const params = `{"q":[2,0],"byte":[7],"hex":"07","two":"0200","each":[0.5,9,9,9,9,9,2,4],"odd":[0.5,1],"texts":["a","b"]}`
	score := func(id, source string) nodetest.Reply {
		return n.Do("GET", "/i/_search", `{"query":`+scriptScore(`{"ids":{"values":["`+id+`"]}}`, source, params)+`}`)
	}
	for source, want := range map[string]float64{
		"cosineSimilarity(params.q, 'f') + 1.0": 1.6, "dotProduct(params.q, 'plain')": 6, "l1norm(params.q, 'f')": 5,
		"l2norm([0, 0], 'f')": 5, "cosineSimilarity(params.two, 'bytes')": 0.6, "l1norm(params.q, 'bytes')": 5,
		"l2norm(params.q, 'bytes')": math.Sqrt(17), "hamming(params.q, 'bytes')": 7, "hamming(params.hex, 'bits')": 2,
		"dotProduct(params.byte, 'bits')": 2, "dotProduct(params.each, 'bits')": 6.5, "l1norm(params.byte, 'bits')": 2,
		"l2norm(params.hex, 'bits')": math.Sqrt2, "doc['bits'].magnitude": math.Sqrt(3), "doc['f'].magnitude": 5,
		"float[] v = doc['plain'].vectorValue; v[1] + v.length": 6.5, "-doc['bytes'].vectorValue[1]": 4, "doc['length'].value": 5,
		"doc['f'].size() + doc['unused'].size()": 1, "DenseVector v = field('f').get(); v.dims + v.vector[0] + v.magnitude": 10,
		"$('f', null).l1Norm(params.q)": 5, "field('bytes').get().hamming(params.q)": 7, "$('unused', DenseVector.EMPTY).empty ? 3 : 4": 3,
	} {
		reply := score("1", source)
		if got, _ := strconv.ParseFloat(reply.Get("hits.max_score"), 64); math.Abs(got-want) > 1e-6 {
			t.Errorf("%s: want %v: %v", source, want, reply)
		}
	}
	for source, mention := range map[string]string{
		"dotProduct(params.byte, 'f')":          "different number of dimensions [1] than the document vectors [2]",
		"hamming(params.q, 'bits')":             "different number of dimensions [16] than the document vectors [8]",
		"hamming(params.q, 'f')":                "only supported for byte or bit vectors",
		"cosineSimilarity(params.byte, 'bits')": "not supported for bit vectors",
		"l1norm(params.odd, 'bytes')":           "only support non-decimal values",
		"l1norm(params.two, 'f')":               "Unsupported input object for float vectors: java.lang.String",
		"l1norm(params.texts, 'f')":             "class_cast_exception",
		"l1norm(params.q, 'word')":              "class_cast_exception",
		"l1norm(params.q, 'none')":              "No field found for [none]",
		"l1norm(params.q, 'unused')":            "doesn't have a value for a vector field",
		"doc['f'].value":                        "use 'vectorValue' or 'magnitude' instead",
		"field('unused').get().magnitude":       "use isEmpty() to check",
	} {
		if reply := score("1", source); reply.Status != http.StatusBadRequest || !strings.Contains(reply.Body, mention) {
			t.Errorf("%s: want %s: %v", source, mention, reply)
		}
	}
	score("2", "dotProduct(params.q, 'f')").Expect(http.StatusBadRequest, "error.root_cause.0.type", "script_exception")
	score("1", "dotProductSparse(params.q, 'f')").Expect(http.StatusBadRequest, "error.root_cause.0.type", "script_exception",
		"error.failed_shards.0.reason.type", "query_shard_exception")
	n.Do("GET", "/i/_explain/1", `{"query":`+scriptScore(`{"match_all":{}}`, "l2norm(params.q, 'f')", `{"q":[1,3]}`)+`}`).
		Expect(http.StatusOK, "explanation.description", "script score function [l2norm(params.q, 'f')], computed from:")
	nested := scriptScore(`{"match_all":{}}`, "dotProduct(params.q, 'parts.v')", `{"q":[1,3]}`)
	n.Do("GET", "/i/_search", `{"query":{"nested":{"path":"parts","score_mode":"sum","query":`+nested+`}}}`).
		Expect(http.StatusOK, "hits.max_score", "7.0")
}

func TestVectorsOutsideKNN(t *testing.T) {
	n := startWithVectors(t)
	n.Do("GET", "/i/_search", `{"docvalue_fields":["pl*","bytes","bits","unused"]}`).Expect(http.StatusOK,
		"hits.hits.0.fields", `{"bits":[[-125]],"bytes":[[3,-4]],"plain":[[3.0,4.5]]}`, "hits.hits.1.fields", "")
	for _, body := range []string{
		`{"sort":"f"}`, `{"aggs":{"a":{"terms":{"field":"f"}}}}`, `{"query":{"term":{"f":1}}}`, `{"query":{"match":{"f":"1"}}}`,
		`{"query":{"range":{"plain":{"gt":1}}}}`,
	} {
		if reply := n.Do("GET", "/i/_search", body); reply.Status != http.StatusBadRequest ||
			!strings.Contains(reply.Body, "of type [dense_vector] doesn't support") {
			t.Errorf("%s: %v", body, reply)
		}
	}
	n.Do("GET", "/i/_field_caps?fields=f,plain", "").Expect(http.StatusOK, "fields.f.dense_vector.searchable", "true",
		"fields.f.dense_vector.aggregatable", "false", "fields.plain.dense_vector.searchable", "false")
	n.Do("GET", "/i/_stats/dense_vector", "").Expect(http.StatusOK, "_all.primaries.dense_vector.value_count", "6")
	if reply := n.Must("GET", "/_nodes/stats/indices/dense_vector", ""); !strings.Contains(reply.Body, `{"value_count":6}`) {
		t.Error(reply)
	}
	n.Do("GET", "/_cluster/stats", "").Expect(http.StatusOK, "indices.dense_vector.value_count", "6")
	n.Must("PUT", "/s", `{"mappings":{"properties":{"s":{"type":"sparse_vector"}}}}`)
	n.Must("PUT", "/s/_doc/1?refresh", `{"s":{"a":1,"b":2}}`)
	n.Do("GET", "/_cluster/stats", "").Expect(http.StatusOK, "indices.sparse_vector.value_count", "1")
}

// A script with a variable is no formula, and so runs on one document at a time.
func TestVectorFormulasAgreeWithScripts(t *testing.T) {
	n, random := nodetest.Start(t), rand.New(rand.NewPCG(1, 2))
	numbers := func(count int, suffix string) string {
		all := make([]string, count)
		for i := range all {
			all[i] = fmt.Sprint(random.IntN(256)-128, suffix)
		}
		return "[" + strings.Join(all, ",") + "]"
	}
	n.Must("PUT", "/i", `{"mappings":{"properties":{"float":{"type":"dense_vector","dims":70},
		"byte":{"type":"dense_vector","dims":70,"element_type":"byte"},"bit":{"type":"dense_vector","dims":560,"element_type":"bit"}}}}`)
	var bulk strings.Builder
	for i := range 300 {
		bulk.WriteString(`{"index":{}}` + "\n")
		if random.IntN(4) == 0 {
			fmt.Fprintf(&bulk, `{"n":%d}`+"\n", i)
		} else {
			fmt.Fprintf(&bulk, `{"n":%d,"float":%s,"byte":%s,"bit":%[3]s}`+"\n", i, numbers(70, ".37"), numbers(70, ""))
		}
	}
	n.Must("POST", "/i/_bulk?refresh", bulk.String())
	params := `{"q":` + numbers(70, "") + `}`
	ranking := func(source string) string {
		query := scriptScore(`{"match_all":{}}`, source, params)
		return n.Must("GET", "/i/_search?filter_path=hits.hits._id,hits.hits._score&size=300", `{"query":`+query+`}`).Body
	}
	for field, functions := range map[string]string{
		"float": "cosineSimilarity dotProduct l1norm l2norm", "byte": "cosineSimilarity dotProduct l1norm l2norm hamming",
		"bit": "dotProduct l1norm l2norm hamming",
	} {
		for function := range strings.FieldsSeq(functions) {
			for _, form := range []string{
				"doc['%s'].size() == 0 ? 0 : Math.abs(%s(params.q, '%[1]s'))",
				"doc['n'].value %% 3 > 0 && !doc['%s'].empty ? Math.abs(%s(params.q, '%[1]s')) / doc['%[1]s'].magnitude : 1.5",
			} {
				source := fmt.Sprintf(form, field, function)
				if fast, slow := ranking(source), ranking("int unused; "+source); fast != slow {
					t.Errorf("%s gave\n%s\nand not\n%s", source, fast, slow)
				}
			}
		}
	}
}
