package server_test

import (
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func loadPrizes(n *nodetest.Node) {
	n.Must("PUT", "/a", `{"settings":{"number_of_shards":3},"mappings":{"properties":{"t":{"type":"text"},"k":{"type":"keyword"},"d":{"type":"date"},
		"empty":{"type":"long"},"s":{"type":"completion","contexts":[{"name":"c","type":"category","path":"kind"}]}}}}`)
	n.Must("POST", "/a/_bulk?refresh", ndjson(
		`{"index":{"_id":"1"}}`,
		`{"t":"nobel prize nobel","k":"Nobel","d":"2020-01-01","s":{"input":"Nobel","weight":3},"kind":"Big Prize"}`,
		`{"index":{"_id":"2"}}`, `{"t":"nobel prize","k":"noble","s":{"input":"Noble","weight":2},"kind":"Big Prize"}`,
		`{"index":{"_id":"3"}}`, `{"t":"noble gas","k":"novel","s":{"input":"Nobel","weight":1},"kind":"Big Prize"}`,
		`{"index":{"_id":"4"}}`, `{"t":"nobel prize","k":"noble","s":{"input":"Novel","weight":9},"kind":"book"}`,
	)).Expect(200, "errors", "false")
}

func TestFieldsAcrossNodes(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		loadPrizes(n)
		n.Must("PUT", "/b/_doc/1?refresh", `{"k":1,"d":"2010-01-01"}`)
		n.Do("GET", "/a,b/_field_caps?fields=k,t&include_unmapped", "").
			Expect(200, "fields.k.long.indices.0", "b", "fields.t.unmapped.indices.0", "b",
				"fields.t.text.aggregatable", "false")
		n.Do("POST", "/a,b/_field_caps?fields=k", `{"index_filter":{"range":{"d":{"lt":"2015-01-01"}}}}`).Expect(200, "indices", `["b"]`)
		n.Do("POST", "/a/_field_caps?fields=k", `{"index_filter":{"terms":{"k":{"index":"a","id":"1","path":"k"}}}}`).
			Expect(200, "indices", `["a"]`)
		n.Do("POST", "/a/_field_caps?fields=r*", `{"runtime_mappings":{"r":{"type":"long"}}}`).Expect(200,
			"fields.r.long.searchable", "true", "fields.r.long.aggregatable", "true")
		n.Do("GET", "/a/_field_caps?fields=empty&include_empty_fields=false", "").Expect(200, "fields", "{}")

		n.Do("POST", "/a/_terms_enum", `{"field":"k","string":"NOB","case_insensitive":true}`).
			Expect(200, "terms", `["Nobel","noble"]`, "complete", "true")
		n.Do("POST", "/a/_terms_enum", `{"field":"k","size":1,"search_after":"Nobel"}`).
			Expect(200, "terms", `["noble"]`, "complete", "false")

		n.Do("GET", "/a/_termvectors/1?fields=t", "").Expect(200, "term_vectors.t.terms.nobel.tokens.*.start_offset", "0,12")
		n.Do("POST", "/a/_mtermvectors?fields=t", `{"docs":[{"doc":{"t":"x x"}},{"_id":"9"},{"_id":"1","version":7}]}`).Expect(200,
			"docs.0.term_vectors.t.terms.x.term_freq", "2", "docs.1.found", "false",
			"docs.2.error.type", "version_conflict_engine_exception")
	})
}

func TestSuggestAcrossNodes(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		loadPrizes(n)
		suggest := func(body string) nodetest.Reply {
			return n.Do("POST", "/a/_search?typed_keys", `{"suggest":{"s":`+body+`}}`)
		}
		suggest(`{"text":"nobl","term":{"field":"t"}}`).Expect(200, "hits.total.value", "0",
			"suggest.term#s.0.options.*.text", "nobel,noble", "suggest.term#s.0.options.*.freq", "3,1")
		suggest(`{"text":"nobl prize","phrase":{"field":"t","highlight":{"pre_tag":"<","post_tag":">"},
			"collate":{"query":{"source":{"match_phrase":{"t":"{{suggestion}}"}}}}}}`).
			Expect(200, "suggest.phrase#s.0.options.*.highlighted", "<nobel> prize")
		const options, big = "suggest.completion#s.0.options.*._id", `"field":"s","contexts":{"c":"Big Prize"}`
		suggest(`{"prefix":"no","completion":{`+big+`}}`).Expect(200, options, "1,2,3")
		suggest(`{"prefix":"no","completion":{`+big+`,"skip_duplicates":true}}`).Expect(200, options, "1,2")
		suggest(`{"regex":"n.bl","completion":{`+big+`}}`).Expect(200, options, "2")
		suggest(`{"prefix":"nivel","completion":{"field":"s","fuzzy":true,"contexts":{"c":{"context":"b","prefix":true}}}}`).
			Expect(200, options, "4")
		n.Must("DELETE", "/a/_doc/1?refresh", "")
		suggest(`{"prefix":"no","completion":{`+big+`}}`).Expect(200, options, "2,3")
	})
}

func TestIndexSortAndRoundedTerms(t *testing.T) {
	n := nodetest.Start(t)
	const mappings = `"mappings":{"properties":{"h":{"type":"half_float"},"s":{"type":"scaled_float","scaling_factor":10}}}`
	n.Do("PUT", "/i", `{"settings":{"sort.field":"x"},`+mappings+`}`).ExpectError(400, illegal, "unknown index sort field")
	n.Must("PUT", "/i", `{"settings":{"sort.field":"h","sort.order":"desc"},`+mappings+`}`)
	n.Must("POST", "/i/_bulk?refresh", ndjson(`{"index":{"_id":"1"}}`, `{"s":3.7}`, `{"index":{"_id":"2"}}`, `{"h":3.7}`,
		`{"index":{"_id":"3"}}`, `{"h":[1,9]}`))
	n.Must("POST", "/i/_forcemerge?max_num_segments=1", "")
	n.Must("POST", "/i/_refresh", "")
	n.Do("GET", "/i/_search?sort=_doc", "").Expect(200, "hits.hits.*._id", "3,2,1")
	n.Do("POST", "/i/_search", `{"sort":"_doc","search_after":[0]}`).Expect(200, "hits.hits.*._id", "2,1")
	n.Do("GET", "/i/_search", "").Expect(200, "hits.hits.*._id", "3,2,1")
	n.Do("GET", "/i/_search?terminate_after=2&sort=h", "").Expect(200, "hits.hits.*._id", "3,2", "terminated_early", "true")
	n.Must("POST", "/_reindex?refresh", `{"source":{"index":"i"},"dest":{"index":"all"}}`)
	n.Do("GET", "/all/_search", "").Expect(200, "hits.hits.*._id", "1,2,3")
	n.Must("POST", "/_reindex?refresh", `{"max_docs":1,"source":{"index":"i"},"dest":{"index":"first"}}`)
	n.Do("GET", "/first/_search", "").Expect(200, "hits.hits.*._id", "3")
	n.Do("POST", "/i/_search", `{"query":{"term":{"h":3.7}}}`).Expect(200, "hits.hits.*._id", "2")
	n.Do("POST", "/i/_search", `{"query":{"terms":{"s":[3.74]}}}`).Expect(200, "hits.hits.*._id", "1")
}
