package server_test

import (
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

// Each of these requests is small, or reads little, but grows to more than a smallNode has.

func expectNoRoom(t *testing.T, r nodetest.Reply) {
	t.Helper()
	if r.Status != 429 || !strings.Contains(r.Body, circuitBreaking) {
		t.Errorf("want a 429: %.400v", r)
	}
}

func manyObjects(count int) string { return "[" + series(count, ",", `{"a":1}`) + "]" }

func TestDocumentsAreReservedByWhatTheyBecome(t *testing.T) {
	withLittleMemory(t, func(t *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/a", `{"settings":{"number_of_replicas":0,"max_ngram_diff":5,"analysis":{"analyzer":{"grams":{"tokenizer":"grams"}},
			"tokenizer":{"grams":{"type":"ngram","min_gram":1,"max_gram":6}}}},"mappings":{"dynamic":false,"properties":{
			"t":{"type":"text"},"g":{"type":"text","analyzer":"grams"},"k":{"type":"keyword"},"n":{"type":"long","ignore_malformed":true},
			"s":{"type":"geo_shape","ignore_malformed":true},
			"in":{"type":"nested","properties":{"g":{"type":"text","analyzer":"grams"}}}}}}`)
		n.Must("PUT", "/_ingest/pipeline/p", `{"processors":[{"set":{"field":"k","value":"x"}}]}`)
		for path, body := range map[string]string{
			"/a/_doc/words":              `{"t":"` + strings.Repeat("a ", 300_000) + `"}`,
			"/a/_doc/grams":              `{"g":"` + strings.Repeat("a", 100_000) + `"}`,
			"/a/_doc/nested":             `{"in":[` + series(200, ",", `{"g":"`+strings.Repeat("a", 1000)+`"}`) + `]}`,
			"/a/_doc/shape":              `{"s":"MULTIPOINT(` + series(150_000, ",", "1 2") + `)"}`,
			"/a/_doc/keywords":           `{"k":[` + series(120_000, ",", `"#"`) + `]}`,
			"/a/_doc/numbers":            `{"n":[` + series(500_000, ",", "1") + `]}`,
			"/a/_doc/objects?pipeline=p": `{"o":` + manyObjects(100_000) + `}`,
		} {
			reply := n.Do("PUT", path, body)
			expectNoRoom(t, reply)
			reply.Expect(429, "error.durability", "PERMANENT")
		}
		n.Must("PUT", "/a/_doc/objects?refresh", `{"o":`+manyObjects(100_000)+`}`)
		expectNoRoom(t, n.Do("POST", "/a/_update/objects", `{"script":"ctx._source.n = 1"}`))
		expectNoRoom(t, n.Do("POST", "/a/_search", `{"_source":false,"script_fields":{"n":{"script":"params._source.n"}}}`))
		n.Must("GET", "/a/_count", "").Expect(200, "count", "1")
	})
}

// A result must not depend on the load, so nothing that ignores a script's failure covers a lack of memory.
func TestScriptsReserveWhatTheyMake(t *testing.T) {
	withLittleMemory(t, func(t *testing.T, n *nodetest.Node) {
		const large = `try { long[] a = new long[1000000] } catch (Exception e) {}`
		n.Must("PUT", "/a/_doc/1?refresh", `{"n":1}`)
		n.Must("PUT", "/_ingest/pipeline/p", `{"processors":[{"script":{"source":"`+large+`","ignore_failure":true}}]}`)
		expectNoRoom(t, n.Do("PUT", "/a/_doc/2?pipeline=p", `{}`))
		expectNoRoom(t, n.Do("POST", "/a/_update/1", `{"script":"`+large+`"}`))
		expectNoRoom(t, n.Do("POST", "/a/_update_by_query", `{"script":"`+large+`"}`))
		for _, body := range []string{
			`{"query":{"script":{"script":"` + large + ` return true"}}}`,
			`{"runtime_mappings":{"r":{"type":"long","on_script_error":"continue","script":"` + large + ` emit(1)"}},"sort":"r"}`,
			`{"aggs":{"m":{"scripted_metric":{"map_script":"state.a = 1","combine_script":"1","reduce_script":"` + large + ` 1"}}}}`,
		} {
			expectNoRoom(t, n.Do("POST", "/a/_search", body))
		}
		n.Must("POST", "/a/_search", `{"script_fields":{"n":{"script":"new long[100000].length"}}}`).
			Expect(200, "hits.hits.0.fields.n", "[100000]")
	})
}

func TestParsedRequestsAreReserved(t *testing.T) {
	withLittleMemory(t, func(t *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/a/_doc/1?refresh", `{"n":1}`)
		terms := func(count int) string { return `{"size":1,"query":{"terms":{"n":[` + series(count, ",", "1") + `]}}}` }
		expectNoRoom(t, n.Do("POST", "/a/_search", terms(200_000)))
		template := `{"source":"{\"query\":{\"term\":{\"k\":\"{{#a}}{{b}}{{/a}}\"}}}","params":{"a":[` + series(100, ",", "1") +
			`],"b":"` + strings.Repeat("x", 1000) + `"}}`
		expectNoRoom(t, n.Do("POST", "/a/_msearch/template", strings.Repeat(ndjson(`{}`, template), 50)))

		var last nodetest.Reply
		for range 20 {
			last = n.Do("POST", "/a/_search?scroll=1m", terms(20_000))
		}
		expectNoRoom(t, last)
		n.Must("POST", "/a/_search", terms(20_000)).Expect(200, "hits.total.value", "1")
		n.Must("DELETE", "/_search/scroll/_all", "")
	})
}

func TestTokensOfRequestsAreReserved(t *testing.T) {
	withLittleMemory(t, func(t *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/a/_doc/1?refresh", `{"t":"a"}`)
		for _, request := range []struct{ path, body string }{
			{"/_analyze", `{"text":"TEXT"}`},
			{"/_analyze", `{"text":"TEXT","tokenizer":"keyword","filter":["trim","trim","trim"],"explain":true}`},
			{"/a/_search", `{"query":{"match":{"t":"TEXT"}}}`},
			{"/a/_search", `{"query":{"more_like_this":{"fields":["t"],"like":"TEXT"}}}`},
			{"/a/_search", `{"query":{"intervals":{"t":{"match":{"query":"TEXT"}}}}}`},
			{"/a/_search", `{"suggest":{"s":{"text":"TEXT","term":{"field":"t"}}}}`},
		} {
			expectNoRoom(t, n.Do("POST", request.path, strings.Replace(request.body, "TEXT", strings.Repeat("a ", 150_000), 1)))
			n.Must("POST", request.path, strings.Replace(request.body, "TEXT", "a a", 1))
		}
	})
}

func TestOddTokensShapesAndTracesAreReserved(t *testing.T) {
	withLittleMemory(t, func(t *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/a", `{"settings":{"number_of_replicas":0},"mappings":{"properties":{"t":{"type":"text"},"s":{"type":"geo_shape"}}}}`)
		for _, request := range []struct {
			path, body, part string
			times            int
		}{
			{"/a/_search", `{"query":{"match":{"t":{"query":"PARTS","analyzer":"whitespace"}}}}`, "! ", 150_000},
			{"/a/_search", `{"query":{"geo_shape":{"s":{"shape":"MULTIPOINT (PARTS1 1)"}}}}`, "1 1,", 100_000},
			{"/_ingest/pipeline/_simulate?verbose", `{"docs":[{"_source":{"t":"` + strings.Repeat("a", 50_000) + `"}}],
				"pipeline":{"processors":[PARTS{"drop":{}}]}}`, `{"set":{"field":"n","value":1}},`, 200},
		} {
			large := strings.Replace(request.body, "PARTS", strings.Repeat(request.part, request.times), 1)
			expectNoRoom(t, n.Do("POST", request.path, large))
			n.Must("POST", request.path, strings.Replace(request.body, "PARTS", request.part, 1))
		}
	})
}

func TestHighlightTagsAreReservedBeforeTheyAreWritten(t *testing.T) {
	withLittleMemory(t, func(t *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/a/_doc/1?refresh", `{"t":"`+strings.Repeat("a ", 10_000)+`"}`)
		search := func(tag string) nodetest.Reply {
			return n.Do("POST", "/a/_search", `{"query":{"match":{"t":"a"}},
				"highlight":{"number_of_fragments":0,"pre_tags":"`+tag+`","post_tags":"]","fields":{"t":{}}}}`)
		}
		search("[").Expect(200, "hits.total.value", "1")
		refused := search(strings.Repeat("[", 1000))
		expectNoRoom(t, refused)
		if !strings.Contains(refused.Body, "[highlighting]") {
			t.Errorf("want the highlighter to refuse: %.400v", refused)
		}
	})
}

func TestLongTermsOfHitsAreReserved(t *testing.T) {
	withLittleMemory(t, func(t *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/a", `{"settings":{"number_of_replicas":0},"mappings":{"properties":{"k":{"type":"keyword"},"t":{"type":"text"}}}}`)
		for batch := range 10 {
			prefix := strings.Repeat("x", 20_000+batch)
			n.Must("POST", "/a/_bulk", series(40, "", ndjson(`{"index":{}}`, `{"k":"`+prefix+`#"}`))).Expect(200, "errors", "false")
		}
		n.Must("PUT", "/a/_doc/text?refresh", `{"t":"`+strings.Repeat("everlasting ", 25_000)+`"}`)
		for _, body := range []string{
			`{"size":400,"_source":false,"sort":"k"}`,
			`{"size":400,"_source":false,"collapse":{"field":"k"}}`,
			`{"size":400,"_source":false,"sort":{"_script":{"type":"string","script":"$('k','')"}}}`,
			`{"_source":false,"query":{"match":{"t":"everlasting"}},"highlight":{"fields":{"t":{}}}}`,
		} {
			expectNoRoom(t, n.Do("POST", "/a/_search", body))
		}
		n.Must("POST", "/a/_terms_enum", `{"field":"k","size":400,"timeout":"1m"}`).
			Expect(200, "complete", "false", "_shards.failures.0.reason.type", circuitBreaking)
		n.Must("POST", "/a/_search", `{"size":10,"_source":false,"sort":"k"}`).Expect(200, "hits.total.value", "401")
	})
}
