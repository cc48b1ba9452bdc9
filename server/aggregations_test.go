package server_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestGridBoundsTakeAGeohashAsItsCell(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"mappings":{"properties":{"at":{"type":"geo_point"}}}}`)
	n.Must("POST", "/a/_doc", `{"at":"u17"}`)
	n.Must("POST", "/a/_doc?refresh", `{"at":"u27"}`)
	n.Do("POST", "/a/_search",
		`{"aggs":{"g":{"geohash_grid":{"field":"at","precision":3,"bounds":{"top_left":"u1","bottom_right":"u1"}}}}}`).
		Expect(200, "aggregations.g.buckets.*.key", "u17")
}

func TestEveryPartialCrossesNodes(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		stockShop(n)
		n.Must("POST", "/shop/_search?size=0", `{"aggs":{
			"distinct":{"cardinality":{"field":"tags"}},"median":{"percentiles":{"field":"price","percents":[50],"keyed":false}},
			"weighted":{"weighted_avg":{"value":{"field":"price"},"weight":{"field":"stock"}}},"text":{"string_stats":{"field":"tags"}},
			"matrix":{"matrix_stats":{"fields":["price","stock"]}},"best":{"top_hits":{"sort":"price","size":1}},
			"odd":{"significant_terms":{"field":"tags"}},"page":{"composite":{"size":1,"sources":[{"stock":{"terms":{"field":"stock","missing_bucket":true}}}]}},
			"days":{"auto_date_histogram":{"field":"added","buckets":5}},"busiest":{"max_bucket":{"buckets_path":"days>_count"}}}}`).
			Expect(200,
				"aggregations.distinct.value", "3", "aggregations.median.values.0.value", "25.5", "aggregations.weighted.value", "25.5",
				"aggregations.text.max_length", "7", "aggregations.matrix.doc_count", "2", "aggregations.best.hits.hits.0._id", "rake",
				"aggregations.odd.bg_count", "3", "aggregations.page.after_key.stock", "null", "aggregations.days.interval", "1d",
				"aggregations.busiest.value", "1.0")
	})
}

func TestParentsAndChildrenInAggregations(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/qa", `{"mappings":{"properties":{"by":{"type":"keyword"},"is":{"type":"join","relations":{"question":"answer"}}}}}`)
	n.Must("POST", "/qa/_bulk?refresh&routing=r", ndjson(
		`{"index":{"_id":"1"}}`, `{"by":"ann","is":"question"}`, `{"index":{"_id":"2"}}`, `{"by":"bob","is":"question"}`,
		`{"index":{}}`, `{"by":"cy","is":{"name":"answer","parent":"1"}}`, `{"index":{}}`,
		`{"by":"cy","is":{"name":"answer","parent":"1"}}`,
	)).Expect(200, "errors", "false")
	n.Must("POST", "/qa/_search?q=by:ann", `{"aggs":{"down":{"children":{"type":"answer"},"aggs":{"up":{"parent":{"type":"answer"}}}}}}`).
		Expect(200, "aggregations.down.doc_count", "2", "aggregations.down.up.doc_count", "1")
}

func TestRequestCache(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/log", `{"settings":{"number_of_replicas":0,"refresh_interval":-1}}`)
		n.Must("POST", "/log/_doc?refresh", `{"n":1,"at":"2020-01-01"}`)
		const sum = `"aggs":{"sum":{"sum":{"field":"n"}}}`
		ask := func(params, members, want string) {
			n.Must("POST", "/log/_search?"+params, `{`+members+sum+`}`).Expect(200, "aggregations.sum.value", want)
		}
		stats := func(hits, misses string) nodetest.Reply {
			return n.Must("GET", "/log/_stats/request_cache", "").
				Expect(200, "_all.total.request_cache.hit_count", hits, "_all.total.request_cache.miss_count", misses)
		}
		const size = "_all.total.request_cache.memory_size_in_bytes"
		for range 2 {
			ask("size=0", "", "1.0")
			ask("size=0&request_cache=false", "", "1.0")
			ask("size=1", "", "1.0")
			ask("size=0", `"query":{"range":{"at":{"lt":"now"}}},`, "1.0")
			ask("size=0", `"query":{"query_string":{"query":"at:[* TO \u006eow]"}},`, "1.0")
		}
		if stats("1", "1").Get(size) == "0" {
			t.Error("an answer takes no memory")
		}
		n.Must("POST", "/log/_doc?refresh", `{"n":2}`)
		stats("1", "1").Expect(200, size, "0")
		ask("size=0", "", "3.0")
		n.Must("POST", "/log/_cache/clear", "").Expect(200, "_shards.successful", "1")
		stats("1", "2").Expect(200, size, "0")
		ask("size=1&request_cache=true", "", "3.0")
		n.Must("POST", "/log/_search?size=1&request_cache=true", `{`+sum+`}`).Expect(200, "hits.hits.0._source.n", "1")
		n.Must("PUT", "/log/_settings", `{"requests.cache.enable":false}`)
		ask("size=0", "", "3.0")
		stats("2", "3")
	})
}

func TestRequestCacheStaysWithinItsSize(t *testing.T) {
	n := nodetest.Start(t, "indices.requests.cache.size=8kb")
	n.Must("POST", "/log/_doc?refresh", `{"n":1}`)
	for i := range 100 {
		n.Must("GET", fmt.Sprint("/log/_search?size=0&q=n:", i), "")
	}
	stats := n.Must("GET", "/_stats/request_cache", "")
	if size, _ := strconv.Atoi(stats.Get("_all.total.request_cache.memory_size_in_bytes")); size == 0 || size > 8<<10 ||
		stats.Get("_all.total.request_cache.evictions") == "0" {
		t.Error(stats)
	}
}

func TestAggregationsAreRefusedBeforeMemoryRunsOut(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		stockShop(n)
		n.Do("POST", "/shop/_search", `{"aggs":{"a":{"histogram":{"field":"price","interval":1e-8}}}}`).
			ExpectError(400, "too_many_buckets_exception", "65536")
		n.Must("PUT", "/_cluster/settings", `{"transient":{"indices.breaker.request.limit":"2mb"}}`)
		n.Do("POST", "/shop/_search", `{"aggs":{"a":{"histogram":{"field":"price","interval":0.001}}}}`).
			ExpectError(429, "circuit_breaking_exception", "2mb")
		for range 50 { // together far more than the limit
			n.Must("POST", "/shop/_search", `{"aggs":{"a":{"histogram":{"field":"price","interval":0.02}}}}`)
		}
	})
}

func TestKeptTablesAreBounded(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"indices.breaker.fielddata.limit":"200kb"}}`)
	const fields, terms = 12, 4000
	var bulk strings.Builder
	for doc := range terms {
		bulk.WriteString(`{"index":{}}` + "\n" + `{"f":{`)
		for field := range fields {
			fmt.Fprintf(&bulk, `"%d":"t%d",`, field, doc)
		}
		bulk.WriteString(`"last":"x"}}` + "\n")
	}
	n.Must("POST", "/a/_bulk?refresh", bulk.String())
	for field := range fields {
		n.Must("POST", "/a/_search", fmt.Sprintf(`{"size":0,"aggs":{"n":{"cardinality":{"field":"f.%d.keyword"}}}}`, field))
	}
	held, _ := strconv.Atoi(n.Must("GET", "/a/_stats/fielddata", "").Get("_all.total.fielddata.memory_size_in_bytes"))
	if held < 8*terms || held > 200<<10 {
		t.Errorf("the tables take %d bytes", held)
	}
}
