package server_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestVectorScores(t *testing.T) {
	n := nodetest.Start(t)
	for i, c := range []struct{ mapping, stored, target, score, tooFar, nearEnough string }{
		{`"similarity":"l2_norm"`, "[1,2]", "[4,6]", "0.03846154", "4.9", "5"},
		{`"similarity":"cosine"`, "[3,4]", "[40,0]", "0.8", "0.61", "0.6"},
		{`"similarity":"dot_product"`, "[0.6,0.8]", "[-1,0]", "0.19999999", "-0.5", "-0.7"},
		{`"similarity":"max_inner_product"`, "[3,4]", "[2,0]", "7.0", "6.1", "6"},
		{`"similarity":"max_inner_product"`, "[3,4]", "[-1,0]", "0.25", "-2", "-3"},
		{`"element_type":"byte","similarity":"dot_product"`, `"8040"`, "[-128,0]", "0.75", "16385", "16384"},
		{`"element_type":"byte","similarity":"l2_norm"`, "[-128,1]", `"8004"`, "0.1", "2", "3"},
		{`"element_type":"bit"`, "[15,0]", `"00ff"`, "0.25", "11", "12"},
	} {
		index := fmt.Sprint("/v", i)
		n.Must("PUT", index, `{"mappings":{"properties":{"v":{"type":"dense_vector",`+c.mapping+`}}}}`)
		n.Must("PUT", index+"/_doc/1?refresh", `{"v":`+c.stored+`}`)
		search := func(threshold string) nodetest.Reply {
			return n.Do("POST", index+"/_search", `{"query":{"knn":{"field":"v","query_vector":`+c.target+`,"similarity":`+threshold+`}}}`)
		}
		search(c.nearEnough).Expect(200, "hits.hits.0._score", c.score)
		search(c.tooFar).Expect(200, "hits.total.value", "0")
	}
}

func TestABadVectorFailsItsDocumentAlone(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/v", `{"mappings":{"properties":{"v":{"type":"dense_vector"},"o":{"properties":{"v":{"type":"dense_vector","dims":1}}},
		"unit":{"type":"dense_vector","dims":2,"similarity":"dot_product"},"b":{"type":"dense_vector","dims":2,"element_type":"byte"}}}}`)
	for source, mention := range map[string]string{
		`{"v":[]}`: "range [1, 4096]", `{"v":[0,0,0]}`: "zero magnitude",
	} {
		n.Do("PUT", "/v/_doc/1", source).ExpectError(400, "document_parsing_exception", mention)
	}
	n.Must("PUT", "/v/_doc/1", `{"v":[1,2]}`) // those did not set the dimensions
	for source, mention := range map[string]string{
		`{"v":[1,2,3]}`: "number of dimensions [3]", `{"v":[1,1e39]}`: "infinite values", `{"v":[1,1e30]}`: "too extreme",
		`{"v":[1,"2"]}`: "array of numbers", `{"v":[1,null]}`: "array of numbers", `{"v":[[1,2]]}`: "array of numbers",
		`{"v":1}`: "array of numbers", `{"v":"0102"}`: "array of numbers", `{"o":[{"v":[1]},{"v":[2]}]}`: "multiple values",
		`{"unit":[1,1]}`: "unit-length", `{"b":[1,128]}`: "between [-128, 127]", `{"b":[1,0.5]}`: "non-decimal", `{"b":"0g00"}`: "hexadecimal",
	} {
		reply := n.Must("POST", "/v/_bulk", ndjson(`{"index":{}}`, source, `{"index":{}}`, `{"v":[2,1]}`))
		reply.Expect(200, "items.0.index.error.type", "document_parsing_exception", "items.1.index.status", "201")
		if reason := reply.Get("items.0.index.error.caused_by.reason"); !strings.Contains(reason, mention) {
			t.Errorf("%s: the cause is %q", source, reason)
		}
	}
}

func TestLongArraysOfFloatsBecomeVectors(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/v", `{"mappings":{"properties":{"old":{"type":"float"}},"dynamic_templates":[
		{"a":{"match":"half","mapping":{"type":"half_float"}}},{"b":{"match":"*_vector","mapping":{"type":"dense_vector"}}}]}}`)
	array := func(length int, last string) string { return "[" + strings.Repeat("0.5,", length-1) + last + "]" }
	long := array(128, "1e-3")
	n.Must("PUT", "/v/_doc/1", `{"old":`+long+`,"half":`+long+`,"new":`+long+`,"o":{"new":`+long+`},"a_vector":[1,2],"short":`+
		array(127, "0.5")+`,"huge":`+array(4097, "0.5")+`,"whole":`+array(128, "1")+`}`)
	types := map[string]string{
		"old": "float", "half": "half_float", "new": "dense_vector", "o.properties.new": "dense_vector", "a_vector": "dense_vector",
		"short": "float", "huge": "float", "whole": "float",
	}
	mapping := n.Must("GET", "/v/_mapping", "")
	mapping.Expect(200, "v.mappings.properties.new.dims", "128", "v.mappings.properties.a_vector.dims", "2")
	for field, want := range types {
		mapping.Expect(200, "v.mappings.properties."+field+".type", want)
	}
}

// embeddings is a corpus of vectors around topics, with the documents as they were last written.
type embeddings struct {
	random  *rand.Rand
	topics  [][]float32
	docs    map[int]embedded
	sources map[int]string
}

type embedded struct {
	Topic  int       `json:"topic"`
	Group  int       `json:"group"`
	Vector []float32 `json:"v"`
}

func (e *embeddings) next() embedded {
	d := embedded{Topic: e.random.IntN(len(e.topics)), Group: e.random.IntN(100)}
	for _, v := range e.topics[d.Topic] {
		d.Vector = append(d.Vector, v+float32(e.random.NormFloat64()))
	}
	return d
}

// write indexes documents, with their numbers spelled in several ways.
func (e *embeddings) write(n *nodetest.Node, ids []int) {
	var bulk strings.Builder
	for _, id := range ids {
		d := e.next()
		numbers := make([]string, len(d.Vector))
		for i, v := range d.Vector {
			numbers[i] = strconv.FormatFloat(float64(v), "ffeg"[id%4], -1, 32+32*(id%2))
		}
		e.docs[id] = d
		e.sources[id] = fmt.Sprintf(`{"topic":%d, "v":[%s] ,"group":%d}`, d.Topic, strings.Join(numbers, ", "[:1+id%3/2]), d.Group)
		bulk.WriteString(ndjson(fmt.Sprintf(`{"index":{"_id":"%d"}}`, id), e.sources[id]))
	}
	n.Must("POST", "/v/_bulk?refresh", bulk.String()).Expect(200, "errors", "false")
}

func cosineScore(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		ab, aa, bb = ab+float64(a[i]*b[i]), aa+float64(a[i]*a[i]), bb+float64(b[i]*b[i])
	}
	return (1 + ab/math.Sqrt(aa*bb)) / 2
}

// recall also checks each hit's score and source.
func (e *embeddings) recall(t *testing.T, n *nodetest.Node, filter string, keeps func(embedded) bool) float64 {
	const queries, k = 30, 10
	found := 0
	for range queries {
		target := e.next().Vector
		var scores []float64
		for _, d := range e.docs {
			if keeps(d) {
				scores = append(scores, cosineScore(target, d.Vector))
			}
		}
		slices.SortFunc(scores, func(a, b float64) int { return cmp.Compare(b, a) })
		text, _ := json.Marshal(target)
		var reply struct {
			Hits struct {
				Hits []struct {
					ID     int             `json:"_id,string"`
					Score  float64         `json:"_score"`
					Source json.RawMessage `json:"_source"`
				}
			}
		}
		body := n.Must("POST", "/v/_search", fmt.Sprintf(`{"knn":{"field":"v","query_vector":%s,"filter":[%s]}}`, text, filter)).Body
		if err := json.Unmarshal([]byte(body), &reply); err != nil || len(reply.Hits.Hits) != k {
			t.Fatalf("%v: %s", err, body)
		}
		for _, hit := range reply.Hits.Hits {
			d, live := e.docs[hit.ID]
			if !live || !keeps(d) || math.Abs(hit.Score-cosineScore(target, d.Vector)) > 1e-6 || string(hit.Source) != e.sources[hit.ID] {
				t.Fatalf("got %d with %v and %s; it was written as %s", hit.ID, hit.Score, hit.Source, e.sources[hit.ID])
			}
			if hit.Score > scores[k-1]-1e-6 {
				found++
			}
		}
	}
	return float64(found) / (queries * k)
}

func TestDefaultRecallHoldsThroughUpdatesAndMerges(t *testing.T) {
	const count, dims = 9000, 40
	n := nodetest.Start(t)
	e := &embeddings{random: rand.New(rand.NewPCG(1, 1)), docs: map[int]embedded{}, sources: map[int]string{}}
	for range 30 {
		topic := make([]float32, dims)
		for i := range topic {
			topic[i] = float32(e.random.NormFloat64())
		}
		e.topics = append(e.topics, topic)
	}
	check := func(when string) {
		for _, filter := range []struct {
			query string
			keeps func(embedded) bool
		}{
			{"", func(embedded) bool { return true }},
			{`{"range":{"group":{"lt":50}}}`, func(d embedded) bool { return d.Group < 50 }},
			{`{"term":{"group":7}}`, func(d embedded) bool { return d.Group == 7 }},
			{`{"range":{"topic":{"lt":6}}}`, func(d embedded) bool { return d.Topic < 6 }},
		} {
			if recall := e.recall(t, n, filter.query, filter.keeps); recall < 0.95 {
				t.Errorf("%s, with the filter [%s], the recall is %.3f", when, filter.query, recall)
			}
		}
	}
	n.Must("PUT", "/v", `{"mappings":{"properties":{"v":{"type":"dense_vector"}}}}`)
	ids := e.random.Perm(count)
	e.write(n, ids[:8000])
	e.write(n, ids[8000:])
	check("after loading")

	e.write(n, ids[:count/6])
	var deletes strings.Builder
	for _, id := range ids[count/6 : count/3] {
		delete(e.docs, id)
		deletes.WriteString(ndjson(fmt.Sprintf(`{"delete":{"_id":"%d"}}`, id)))
	}
	n.Must("POST", "/v/_bulk?refresh", deletes.String())
	check("after a third was updated or deleted")

	n.Must("POST", "/v/_forcemerge?max_num_segments=1", "")
	n.Must("POST", "/v/_refresh", "")
	check("after a merge")
}

func TestSegmentsOfVectorsMergeInALull(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/v", `{"settings":{"refresh_interval":-1},"mappings":{"properties":{"v":{"type":"dense_vector"}}}}`)
	for range 2 {
		n.Must("POST", "/v/_bulk?refresh", series(1500, "", ndjson(`{"index":{}}`, `{"v":[#,`+strings.Repeat("1,", 62)+`1]}`)))
	}
	n.Await("/v/_stats/segments", "_all.primaries.segments.count", "1")
}

func TestHitsWithoutTheirVectors(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/v", `{"mappings":{"properties":{"v":{"type":"dense_vector"},"k":{"type":"keyword","ignore_above":1},
		"parts":{"type":"nested","properties":{"v":{"type":"dense_vector"}}}}}}`)
	n.Must("POST", "/v/_bulk?refresh", ndjson(`{"index":{"_id":"plain"}}`, `{"v":[1,0],"parts":[{"v":[3.50]},{"n":1},{"v":[-4.0]}]}`,
		`{"index":{"_id":"routed","routing":"r"}}`, `{"v":[1,1]}`, `{"index":{"_id":"ignored"}}`, `{"v":[0,1],"k":"long"}`))
	search := func(options string) nodetest.Reply {
		return n.Must("POST", "/v/_search", `{"knn":{"field":"v","query_vector":[1,0]},`+options+`}`)
	}
	search(`"_source":false`).Expect(200, "hits.hits.0._id", "plain", "hits.hits.1._routing", "r", "hits.hits.2._ignored.0", "k")
	search(`"_source":{"excludes":["v"]}`).Expect(200, "hits.hits.0._source", `{"parts":[{"v":[3.50]},{"n":1},{"v":[-4.0]}]}`)
	search(`"_source":{"excludes":["*.v"]}`).Expect(200, "hits.hits.0._source", `{"v":[1,0],"parts":[{"n":1}]}`)
	search(`"_source":false,"fields":["v"]`).Expect(200, "hits.hits.1.fields.v", "[1,1]")
}
