package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestScriptedUpdates(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/i", `{"mappings":{"properties":{"big":{"type":"unsigned_long"}}}}`)
	update := func(body string) nodetest.Reply { return n.Do("POST", "/i/_update/1?_source=true", body) }
	update(`{"script":"ctx._source.n++"}`).ExpectError(http.StatusNotFound, "document_missing_exception", "1")
	update(`{"script":"ctx.op = 'noop'","scripted_upsert":true,"upsert":{}}`).Expect(http.StatusOK, "result", "noop")
	update(`{"script":"ctx._source.n = 1","scripted_upsert":true,"upsert":{"big":18446744073709551615}}`).
		Expect(http.StatusCreated, "get._source.n", "1")
	n.Must("PUT", "/_scripts/add", `{"script":{"lang":"painless","source":"ctx._source.n += params.by"}}`)
	update(`{"script":{"id":"add","params":{"by":4}}}`).
		Expect(http.StatusOK, "get._source.n", "5", "get._source.big", "18446744073709551615")
	update(`{"script":"ctx._source.n = 9; ctx._source.none.size()"}`).
		ExpectError(http.StatusBadRequest, "illegal_argument_exception", "null_pointer_exception")
	update(`{"script":"ctx._id = '2'"}`).ExpectError(http.StatusBadRequest, "illegal_argument_exception", "_id cannot be updated")
	update(`{"script":"if (ctx._source.n == 5) ctx.op = 'delete'"}`).Expect(http.StatusOK, "result", "deleted")
	n.Do("GET", "/i/_doc/1", "").Expect(http.StatusNotFound)
}

func TestConcurrentIncrementsLoseNone(t *testing.T) {
	const writers, each = 9, 25
	nodes := nodetest.StartCluster(t, 3)
	nodes[0].Must("PUT", "/i/_doc/1", `{"n":0}`)
	var all sync.WaitGroup
	for w := range writers {
		all.Go(func() {
			for range each {
				if w%2 == 0 {
					nodes[w%3].Do("POST", "/i/_update/1?retry_on_conflict=1000", `{"script":"ctx._source.n++"}`).Expect(http.StatusOK)
				} else {
					nodes[w%3].Do("POST", "/i/_bulk",
						"{\"update\":{\"_id\":\"1\",\"retry_on_conflict\":1000}}\n{\"script\":\"ctx._source.n++\"}\n").
						Expect(http.StatusOK, "errors", "false")
				}
			}
		})
	}
	all.Wait()
	nodes[1].Must("GET", "/i/_doc/1", "").Expect(http.StatusOK, "_source.n", fmt.Sprint(writers*each))
}

func TestScriptsInSearches(t *testing.T) {
	n := nodetest.StartCluster(t, 2)[0]
	n.Must("PUT", "/i", `{"settings":{"number_of_shards":2,"number_of_replicas":0},"mappings":{"dynamic":"runtime",
		"properties":{"n":{"type":"long"},"t":{"type":"text"}},"runtime":{"twice":{"type":"long","script":"emit(2 * doc['n'].value)"}}}}`)
	for id := 1; id <= 4; id++ {
		n.Must("PUT", fmt.Sprintf("/i/_doc/%d?refresh=true", id), fmt.Sprintf(`{"n":%d,"t":"a b c","o":{"tag":"k%d"}}`, id, id%2))
	}
	n.Must("GET", "/i/_mapping", "").Expect(http.StatusOK, "i.mappings.runtime.twice.type", "long", "i.mappings.properties.o", "")
	n.Must("PUT", "/_scripts/half", `{"script":{"lang":"painless","source":"doc.n.value / 2.0"}}`)
	for body, ids := range map[string]string{
		`"query":{"script":{"script":"doc['n'].value % 2 == 0"}},"sort":"n"`:                                                  "2,4",
		`"query":{"script_score":{"query":{"match_all":{}},"script":{"id":"half"},"min_score":1.5}}`:                          "4,3",
		`"query":{"function_score":{"script_score":{"script":"_score / doc.twice.value"}}}`:                                   "1,2,3,4",
		`"sort":{"_script":{"type":"string","script":"doc['o.tag'].value + (9 - $('n', 0))"}}`:                                "4,2,3,1",
		`"query":{"query_string":{"query":"*","fields":["twice"]}},"sort":"n"`:                                                "1,2,3,4",
		`"query":{"range":{"twice":{"gt":4}}},"sort":{"twice":"desc"}`:                                                        "4,3",
		`"query":{"query_string":{"query":"o.tag:k1 AND twice:[0 TO 3]"}}`:                                                    "1",
		`"runtime_mappings":{"n":{"type":"keyword","script":"emit('x' + params._source.n)"}},"query":{"wildcard":{"n":"?3"}}`: "3",
		`"query":{"terms_set":{"t":{"terms":["a","b"],"minimum_should_match_script":{"source":"doc.n.value"}}}},"sort":"n"`:   "1,2",
		`"query":{"intervals":{"t":{"match":{"query":"b","filter":{"script":{"source":"interval.start != 1"}}}}}}`:            "",
	} {
		n.Must("POST", "/i/_search", "{"+body+"}").Expect(http.StatusOK, "hits.hits.*._id", ids)
	}
	n.Must("POST", "/i/_search",
		`{"query":{"ids":{"values":["3"]}},"fields":["tw*"],"script_fields":{"s":{"script":"[doc.n.value, params._source.o]"}}}`).
		Expect(http.StatusOK, "hits.hits.0.fields", `{"s":[3,{"tag":"k1"}],"twice":[6]}`)
	for body, cause := range map[string]string{
		`"query":{"script":{"script":"doc['none'].value > 0"}}`:                                   "No field found for [none]",
		`"sort":{"_script":{"type":"number","script":"while (true) {}"}}`:                         "maximum number of statements",
		`"query":{"script_score":{"query":{"match_all":{}},"script":"-1"}}`:                       "non-negative",
		`"runtime_mappings":{"a":{"type":"long","script":"emit(doc.a.value)"}},"sort":"a"`:        "Cyclic dependency",
		`"runtime_mappings":{"a":{"type":"long","script":"while (true) emit(1)"}},"fields":["a"]`: "maximum number of values",
	} {
		n.Do("POST", "/i/_search", "{"+body+"}").ExpectError(http.StatusBadRequest, "search_phase_execution_exception", cause)
	}
	n.Must("POST", "/_scripts/painless/_execute",
		`{"script":"emit(doc.n.value + 1)","context":"long_field","context_setup":{"index":"i","document":{"n":6}}}`).
		Expect(http.StatusOK, "result", "[7]")
}

func TestScriptsInAggregations(t *testing.T) {
	n := nodetest.StartCluster(t, 2)[0]
	n.Must("PUT", "/i", `{"settings":{"number_of_shards":2,"number_of_replicas":0},"mappings":{"runtime":{
		"odd":{"type":"keyword","script":"emit(doc.n.value % 2 == 1 ? 'odd' : 'even')"},"twice":{"type":"long","script":"emit(2 * doc.n.value)"}}}}`)
	for id := 1; id <= 5; id++ {
		n.Must("PUT", fmt.Sprintf("/i/_doc/%d?refresh=true", id), fmt.Sprintf(`{"n":%d,"k":"k%d"}`, id, id%2))
	}
	aggregate := func(a string) nodetest.Reply { return n.Do("POST", "/i/_search?size=0", `{"aggs":{"a":`+a+`}}`) }
	const series = `{"histogram":{"field":"n","interval":1},"aggs":{"s":{"sum":{"field":"n"}},"p":`
	for _, c := range [][3]string{
		{`{"terms":{"field":"odd"}}`, "buckets.*.key", "odd,even"},
		{`{"terms":{"field":"k.keyword","script":"_value + '!'"}}`, "buckets.*.key", "k1!,k0!"},
		{`{"terms":{"field":"_index","script":"_value + '!'"}}`, "buckets.*.key", "i!"},
		{`{"terms":{"script":"[7, 7, doc.n.value / 4]","value_type":"long"}}`, "buckets.*.doc_count", "5,3,2"},
		{`{"terms":{"script":"doc.n.value > 1 ? null : 'one'","missing":"many"}}`, "buckets.*.key", "many,one"},
		{`{"sum":{"field":"twice","script":"_value / 4"}}`, "value", "7.5"},
		{`{"sum":{"script":"_score"}}`, "value", "5.0"},
		{`{"cardinality":{"script":"doc.odd.value"}}`, "value", "2"},
		{`{"composite":{"sources":[{"o":{"terms":{"field":"odd"}}}],"after":{"o":"even"}}}`, "buckets.*.doc_count", "3"},
		{`{"date_histogram":{"script":"doc.n.value * 86400000","calendar_interval":"week"}}`, "buckets.*.doc_count", "3,2"},
		{`{"scripted_metric":{"params":{"by":1000000000},"init_script":"state.all = new HashSet()","map_script":"state.all.add(doc.n.value % 2 * params.by)",
			"combine_script":"state.all","reduce_script":"def all = new TreeSet(); for (s in states) all.addAll(s); [states.size(), all.last() * 4]"}}`, "value", "[2,4000000000]"},
		{
			series + `{"bucket_script":{"buckets_path":{"s":"s","c":"_count"},"script":"params.s * 2 + params.c"}}}}`,
			"buckets.*.p.value", "3.0,5.0,7.0,9.0,11.0",
		},
		{series + `{"bucket_selector":{"buckets_path":"s","script":"params._value > 3"}}}}`, "buckets.*.key", "4.0,5.0"},
		{
			series + `{"moving_fn":{"buckets_path":"s","window":2,"shift":1,"script":"MovingFunctions.sum(values)"}}}}`,
			"buckets.*.p.value", "1.0,3.0,5.0,7.0,9.0",
		},
	} {
		aggregate(c[0]).Expect(http.StatusOK, "aggregations.a."+c[1], c[2])
	}
	for _, factor := range []string{"1", "2"} { // the request cache must not answer the second
		n.Must("PUT", "/_scripts/f", `{"script":{"lang":"painless","source":"`+factor+`"}}`)
		aggregate(`{"max":{"script":{"id":"f"}}}`).Expect(http.StatusOK, "aggregations.a.value", factor+".0")
	}
	aggregate(`{"sum":{"script":"'x'"}}`).ExpectError(http.StatusBadRequest, "search_phase_execution_exception", "Unsupported script value")
	n.Must("PUT", "/_cluster/settings", `{"transient":{"indices.breaker.request.limit":"4mb"}}`)
	aggregate(`{"scripted_metric":{"map_script":"state[doc.n.value] = new long[500000]","combine_script":"1","reduce_script":"1"}}`).
		ExpectError(http.StatusTooManyRequests, "search_phase_execution_exception", "circuit_breaking_exception")
}

func TestSearchTemplates(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/i/_doc/1?refresh=true", `{"t":"say \"hi\""}`)
	n.Must("PUT", "/_scripts/find", `{"script":{"lang":"mustache","source":{"query":{"term":{"t.keyword":"{{text}}"}}}}}`)
	n.Must("POST", "/i/_search/template", `{"id":"find","params":{"text":"say \"hi\""}}`).Expect(http.StatusOK, "hits.hits.*._id", "1")
	n.Must("POST", "/_render/template/find", `{"params":{"text":"\"}},\"size\":9"}}`).Expect(http.StatusOK, "template_output.size", "")
	n.Must("POST", "/i/_msearch/template", "{}\n{\"id\":\"none\"}\n{}\n{\"source\":\"{}\"}\n").
		Expect(http.StatusOK, "responses.*.status", "404,200")
	n.Must("POST", "/i/_rank_eval", `{"metric":{"precision":{}},"templates":[{"id":"a","template":{"id":"find"}}],
		"requests":[{"id":"q","template_id":"a","params":{"text":"say \"hi\""},"ratings":[{"_index":"i","_id":"1","rating":1}]}]}`).
		Expect(http.StatusOK, "metric_score", "1.0")
}

func TestScriptedTokenFilters(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("POST", "/_analyze", `{"text":"A Quick Brown Fox","tokenizer":"standard","filter":[
		{"type":"predicate_token_filter","script":{"source":"token.position > 0"}},
		{"type":"condition","filter":["uppercase"],"script":{"source":"token.term.length() < 5"}}]}`).
		Expect(http.StatusOK, "tokens.*.token", "Quick,Brown,FOX")
	const doubling = `{"text":"a","tokenizer":"standard","filter":[{"type":"predicate_token_filter",
		"script":{"source":"String s = token.term; for (int i = 0; i < %d; i++) { s += s } return s.length() > 0"}}]}`
	n.Must("POST", "/_analyze", fmt.Sprintf(doubling, 16))
	if r := n.Do("POST", "/_analyze", fmt.Sprintf(doubling, 22)).Expect(400); !strings.Contains(r.Body, "bytes of memory") {
		t.Error(r)
	}
}

func TestRuntimeFieldsAnswerAsIndexedOnesDo(t *testing.T) {
	n := nodetest.Start(t)
	for kind, values := range map[string][2]string{
		"boolean": {"false", "true"}, "keyword": {`"a"`, `"b"`}, "long": {"-1", "7"}, "double": {"0.5", "1e9"},
		"date": {`"1969-01-01"`, `"2020-02-29T12:00:00Z"`}, "ip": {`"192.0.2.1"`, `"2001:db8::1"`},
	} {
		fill := strings.NewReplacer("KIND", kind, "LOW", values[0], "HIGH", values[1]).Replace
		for _, section := range []string{"properties", "runtime"} {
			n.Must("PUT", "/"+section+kind, fill(`{"mappings":{"`+section+`":{"f":{"type":"KIND"}}}}`))
			for id, source := range []string{`{"f":LOW}`, `{"f":HIGH}`, `{"f":[HIGH,LOW]}`, `{"f":null}`} {
				n.Must("PUT", fmt.Sprintf("/%s%s/_doc/%d?refresh", section, kind, id), fill(source))
			}
		}
		for _, query := range []string{
			`"term":{"f":LOW}`, `"terms":{"f":[HIGH]}`, `"match":{"f":HIGH}`, `"range":{"f":{"gt":LOW}}`,
			`"range":{"f":{"lte":LOW}}`, `"range":{"f":{}}`,
			`"exists":{"field":"f"}`, `"multi_match":{"query":LOW,"fields":"f"}`, `"query_string":{"query":"*","fields":["f"]}`,
			`"match_all":{}`,
		} {
			body := fill(`{"query":{` + query + `},"sort":{"f":"desc"},"docvalue_fields":["f"],"aggs":{"f":{"terms":{"field":"f"}}}}`)
			const path = "/_search?filter_path=**._id,**.sort,**.fields,aggregations"
			indexed, computed := n.Must("POST", "/properties"+kind+path, body), n.Must("POST", "/runtime"+kind+path, body)
			if indexed.Body != computed.Body || indexed.Get("hits") == "" {
				t.Errorf("%s\nindexed  %s\ncomputed %s", body, indexed.Body, computed.Body)
			}
		}
	}
}

func TestRuntimeFieldsPassOverValuesOfAnotherType(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"mappings":{"dynamic":false,"runtime":{"lit":{"type":"boolean"},"day":{"type":"date"},"n":{"type":"long"}}}}`)
	n.Must("PUT", "/a/_doc/1?refresh",
		`{"lit":[7,"1",0,"true","yes"],"day":["now","2020-01-01||+1d","2021-01-01",true],"n":[true,"2",3.5,"x"]}`)
	n.Do("POST", "/a/_search", `{"fields":["*"]}`).Expect(200,
		"hits.hits.0.fields.lit", "[true]", "hits.hits.0.fields.day", `["2021-01-01T00:00:00.000Z"]`, "hits.hits.0.fields.n", "[2,3]")
	n.Do("POST", "/a/_search", `{"collapse":{"field":"n"}}`).
		Expect(400, "error.root_cause.0.reason", "collapse is not supported for the field [n] of the type [long]")
}
