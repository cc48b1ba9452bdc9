package server_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

// A field whose fielddata is switched on midway must answer as one that always had it, through merges too.
func TestFielddataSwitchedOnLater(t *testing.T) {
	n, random := nodetest.Start(t), rand.New(rand.NewPCG(1, 2))
	n.Must("PUT", "/a", `{"mappings":{"properties":{"early":{"type":"text","fielddata":true},"late":{"type":"text"}}}}`)
	write := func(count int) {
		var lines []string
		for range count {
			words := ""
			for range random.IntN(4) {
				words += fmt.Sprint(" w", random.IntN(1+random.IntN(300)))
			}
			action := fmt.Sprintf(`{"index":{"_id":"%d"}}`, random.IntN(9000))
			lines = append(lines, action, fmt.Sprintf(`{"early":%q,"late":%[1]q}`, words))
		}
		n.Must("POST", "/a/_bulk?refresh&filter_path=errors", ndjson(lines...)).Expect(200, "errors", "false")
	}
	const search = `{"size":50,"_source":false,"sort":[{"F":"desc"}],"aggs":{"t":{"terms":{"field":"F","size":400}}}}`
	compare := func() {
		t.Helper()
		want := n.Must("POST", "/a/_search", strings.ReplaceAll(search, "F", "early"))
		n.Do("POST", "/a/_search", strings.ReplaceAll(search, "F", "late")).
			Expect(200, "hits", want.Get("hits"), "aggregations", want.Get("aggregations"))
	}
	write(8000)
	n.Must("PUT", "/a/_mapping", `{"properties":{"late":{"type":"text","fielddata":true}}}`)
	compare()
	write(500)
	compare()
	n.Must("POST", "/a/_forcemerge?max_num_segments=1", "")
	n.Must("POST", "/a/_refresh", "")
	compare()
	n.Must("PUT", "/a/_mapping", `{"properties":{"late":{"type":"text"}}}`)
	n.Do("POST", "/a/_search", `{"sort":"late"}`).ExpectError(400, "search_phase_execution_exception", "Fielddata is disabled")
}

func TestIDFieldData(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"settings":{"number_of_shards":2},"mappings":{"properties":{"part":{"type":"nested"}}}}`)
	for _, id := range []string{"9", "10", "7", "9", "8"} {
		n.Must("PUT", "/a/_doc/"+id+"?refresh", `{"part":[{"n":1},{"n":2}]}`)
	}
	n.Must("DELETE", "/a/_doc/8?refresh", "")
	const terms = `{"size":0,"aggs":{"t":{"terms":{"field":"_id"}}}}`
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"indices.id_field_data.enabled":true,"indices.breaker.fielddata.limit":"1b"}}`)
	n.Do("POST", "/a/_search", terms).ExpectError(429, "search_phase_execution_exception", "circuit_breaking_exception")
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"indices.breaker.fielddata.limit":null}}`)
	n.Do("POST", "/a/_search", terms).Expect(200, "aggregations.t.buckets.*.key", "10,7,9")
	n.Do("POST", "/a/_search", `{"aggs":{"p":{"nested":{"path":"part"},
		"aggs":{"t":{"terms":{"field":"_id"}},"c":{"cardinality":{"field":"_id"}}}}}}`).
		Expect(200, "aggregations.p.t.buckets.*.key", "10,7,9", "aggregations.p.t.buckets.*.doc_count", "2,2,2",
			"aggregations.p.c.value", "3")
	n.Do("POST", "/a/_search", `{"sort":{"_id":"desc"},"search_after":["9"],"docvalue_fields":["_id"]}`).
		Expect(200, "hits.hits.*.fields._id.0", "7,10")
	n.Do("POST", "/a/_search", `{"sort":{"_script":{"type":"number","script":"Long.parseLong(doc['_id'].value)"}}}`).
		Expect(200, "hits.hits.*._id", "7,9,10")
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"indices.id_field_data.enabled":null}}`)
	n.Do("POST", "/a/_search", terms).ExpectError(400, "search_phase_execution_exception", "indices.id_field_data.enabled")
}

func TestSlicesByField(t *testing.T) {
	n := nodetest.Start(t)
	var want, got []string
	for i := 10; i < 30; i++ {
		want = append(want, fmt.Sprint(i))
		n.Must("PUT", fmt.Sprint("/a/_doc/", i), fmt.Sprintf(`{"n":%d,"tag":"x"}`, i))
	}
	n.Must("POST", "/a/_refresh", "")
	for id := range 3 {
		reply := n.Must("POST", "/a/_search?scroll=1m&size=20", fmt.Sprintf(`{"slice":{"field":"n","id":%d,"max":3}}`, id))
		got = append(got, strings.Split(reply.Get("hits.hits.*._id"), ",")...)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("the slices hold %v, want %v", got, want)
	}
	n.Do("POST", "/a/_search?scroll=1m", `{"slice":{"field":"tag.keyword","id":0,"max":3}}`).
		ExpectError(400, "search_phase_execution_exception", "cannot load numeric doc values")
}

func TestTermsOfFieldsThatTheSourceLacks(t *testing.T) {
	n := nodetest.Start(t)
	for index, source := range map[string]string{"/excluded": `{"excludes":["o"]}`, "/disabled": `{"enabled":false}`} {
		n.Must("PUT", index, `{"settings":{"refresh_interval":-1},"mappings":{"_source":`+source+`,"properties":{"o":{"properties":{
			"stored":{"type":"text","store":true},"indexed":{"type":"text","term_vector":"with_positions"},"lost":{"type":"text"}}}}}}`)
		for id, text := range []string{"River delta river", "delta maps", "hills"} {
			n.Must("PUT", fmt.Sprint(index, "/_doc/", id), fmt.Sprintf(`{"o":{"stored":%q,"indexed":%[1]q,"lost":%[1]q}}`, text))
		}
		n.Do("GET", index+"/_termvectors/0?fields=o.*&offsets=false&field_statistics=false", "").Expect(200, "term_vectors",
			strings.ReplaceAll(`{"o.indexed":T,"o.stored":T}`, "T",
				`{"terms":{"delta":{"term_freq":1,"tokens":[{"position":1}]},"river":{"term_freq":2,"tokens":[{"position":0},{"position":2}]}}}`))
		for field, want := range map[string]string{"stored": "1", "indexed": "1", "lost": ""} {
			n.Do("POST", index+"/_search", `{"query":{"more_like_this":{"fields":["o.`+field+`"],"min_term_freq":1,"min_doc_freq":1,
				"like":[{"_id":"0","version":1},{"_id":"2","version":5},{"_index":"absent","_id":"2"}]}}}`).Expect(200, "hits.hits.*._id", want)
		}
	}
}

func TestScriptsOnIndexedFields(t *testing.T) {
	n := nodetest.StartCluster(t, 2)[0]
	n.Must("PUT", "/a?wait_for_active_shards=2", `{"mappings":{"properties":{"volts":{"type":"long"},"line":{"type":"keyword"},
		"a_high":{"type":"boolean","script":"emit(doc['twice'].value > 10)"},
		"twice":{"type":"double","script":{"source":"emit(params.by * doc['volts'].value)","params":{"by":2}}},
		"day":{"type":"date","format":"yyyy-MM-dd","store":true,"script":"emit(86400000L * params._source.volts)"},
		"host":{"type":"ip","on_script_error":"continue","script":"emit(grok('%{IP:ip}').extract(doc['line'].value).ip)"}}}}`)
	n.Must("PUT", "/a/_doc/1", `{"volts":3,"line":"from 10.0.0.1","new":1}`)
	n.Must("PUT", "/a/_doc/2?refresh", `{"volts":7,"line":"none"}`)
	n.Do("PUT", "/a/_doc/3", `{}`).ExpectError(400, "document_parsing_exception", "Error executing script on field [a_high]")
	n.Do("PUT", "/a/_doc/3", `{"volts":1,"twice":2}`).ExpectError(400, "document_parsing_exception", "Cannot index data directly")
	for _, node := range strings.Fields(n.Must("GET", "/_cat/nodes?h=id&full_id", "").Body) {
		n.Do("POST", "/a/_search?preference=_only_nodes:"+node, `{"sort":"twice","fields":["twice","host"],"stored_fields":["day"]}`).
			Expect(200, "hits.hits.*.fields.twice.0", "6.0,14.0", "hits.hits.*.fields.day.0", "1970-01-04,1970-01-08",
				"hits.hits.0.fields.host.0", "10.0.0.1", "hits.hits.1._ignored.0", "host")
	}
	expectHits(t, n.Client, "/a", map[string]string{`{"term":{"a_high":true}}`: "2", `{"term":{"host":"10.0.0.0/8"}}`: "1"})
	for mapping, mention := range map[string]string{
		`{"properties":{"b":{"type":"integer","script":"emit(1)"}}}`:             "unknown parameter [script]",
		`{"properties":{"b":{"type":"long","script":"emit(1)","null_value":1}}}`: "in conjunction",
		`{"runtime":{"b":{"type":"long","script":"grok('%{NO_SUCH:a}')"}}}`:      "Unable to find pattern [NO_SUCH]",
		`{"runtime":{"b":{"type":"long","script":"grok('(')"}}}`:                 "not a valid grok pattern",
	} {
		n.Do("PUT", "/a/_mapping", mapping).ExpectError(400, "mapper_parsing_exception", mention)
	}
}

func TestScriptSeesNoValueWhereAnIgnoredScriptFailed(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"mappings":{"properties":{"n":{"type":"long"},
		"before":{"type":"long","script":"emit(doc['lax'].size())"},
		"lax":{"type":"long","on_script_error":"continue","script":"emit(1); emit(doc['n'].value)"},
		"then":{"type":"long","script":"emit(field('lax').get(-1))"}}}}`)
	n.Must("PUT", "/a/_doc/1", `{}`)
	n.Must("PUT", "/a/_doc/2?refresh", `{"n":5}`)
	n.Do("POST", "/a/_search", `{"sort":"before","fields":["*"]}`).Expect(200, "hits.hits.0._ignored", `["lax"]`,
		"hits.hits.0.fields", `{"before":[0],"then":[-1]}`, "hits.hits.1.fields.before.0", "2", "hits.hits.1.fields.then.0", "1")
}
