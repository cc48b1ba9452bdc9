package server_test

import (
	"encoding/base64"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

var large = flag.Bool("large", false, "also try the limits that take seconds, or hundreds of megabytes")

// TestEachLimit holds the table in docs/limits.md to its word. Each row has a
// trial, whose replies must show a status and an error that the row states.
func TestEachLimit(t *testing.T) {
	manual, err := os.ReadFile("../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	table, _, _ := strings.Cut(string(manual), "\n## ")
	n, trials := startLimited(t), limitTrials()
	for _, row := range regexp.MustCompile(`(?m)^\| ([^*].*?) \|.*\| (.+) \|$`).FindAllStringSubmatch(table, -1)[1:] {
		name, _, _ := strings.Cut(strings.ReplaceAll(row[1], "`", ""), ". ")
		if try, ok := trials[name]; !ok {
			t.Errorf("nothing tries %q", name)
		} else {
			delete(trials, name)
			if try != nil {
				t.Run(name, func(t *testing.T) { try(trial{t, nodetest.NewClient(t, n.Address), row[2]}) })
			}
		}
	}
	for name := range trials {
		t.Errorf("the manual lacks %q", name)
	}
}

// startLimited has every limit at its default. The index a holds one document, and many holds more.
func startLimited(t *testing.T) *nodetest.Node {
	config := t.TempDir()
	if err := os.WriteFile(filepath.Join(config, "words"), []byte(strings.Repeat("a\n", 8<<20+1)), 0o600); err != nil {
		t.Fatal(err)
	}
	n := nodetest.Start(t, "path.conf="+config, "reindex.remote.whitelist=127.0.0.1:*")
	const mapping = `{"mappings":{"properties":{"k":{"type":"keyword"},"n":{"type":"long"},"t":{"type":"text"},"p":{"type":"geo_point"},
		"f":{"type":"flattened"},"in":{"type":"nested"},"blob":{"type":"object","enabled":false}}}}`
	n.Must("PUT", "/a", mapping)
	n.Must("PUT", "/a/_doc/1?refresh", `{"k":"x","n":1,"t":"x","in":{}}`)
	n.Must("PUT", "/many", mapping)
	n.Must("POST", "/many/_bulk?refresh", series(8193, "", ndjson(`{"index":{}}`, `{"n":#,"k":"w#","t":"w#"}`)))
	n.Must("PUT", "/big", mapping)
	n.Must("PUT", "/big/_doc/1?refresh", `{"t":"`+strings.Repeat("x ", 500_001)+`","blob":"`+strings.Repeat("x", 3<<20)+`"}`)
	return n
}

// series joins copies of a text, each with its number in place of any "#".
func series(count int, separator, text string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, separator)
}

func nested(depth int, open, core, end string) string {
	return strings.Repeat(open, depth) + core + strings.Repeat(end, depth)
}

type trial struct {
	*testing.T
	nodetest.Client
	beyond string // the row's last cell
}

var statedStatus, statedType = regexp.MustCompile(`\b4\d\d\b`), regexp.MustCompile("`([a-z_]+)`")

// refuses checks a reply against the row, and that it names the limit.
func (c trial) refuses(mention, method, path, body string, headers ...string) {
	c.Helper()
	r := c.Do(method, path, body, headers...)
	status, errorType := statedStatus.FindString(c.beyond), statedType.FindStringSubmatch(c.beyond)
	if status != "" && fmt.Sprint(r.Status) != status && !strings.Contains(r.Body, `"status":`+status) ||
		errorType != nil && !strings.Contains(r.Body, errorType[1]) || !strings.Contains(r.Body, mention) {
		c.Errorf("want %s, about %q: %.700s", c.beyond, mention, r)
	}
}

// stating is for the second half of a row, where that has another answer.
func (c trial) stating(beyond string) trial { c.beyond = beyond; return c }

func (c trial) isLarge() {
	if !*large {
		c.Skip("the rest needs -large")
	}
}

// searching is the trial of pairs of a mention and the members of a search.
func searching(index string, pairs ...string) func(trial) {
	return func(c trial) {
		for i := 0; i < len(pairs); i += 2 {
			c.refuses(pairs[i], "POST", "/"+index+"/_search", "{"+pairs[i+1]+"}")
		}
	}
}

func running(mention, source string) func(trial) {
	return func(c trial) {
		c.refuses(mention, "POST", "/_scripts/painless/_execute", `{"script":{"source":"`+source+`"}}`)
	}
}

// shownBy stands for a trial that has to hold connections open or change the node.
func shownBy(...func(*testing.T)) func(trial) { return nil }

func limitTrials() map[string]func(trial) {
	all := map[string]func(trial){}
	for _, part := range []map[string]func(trial){requestTrials(), documentTrials(), searchTrials(), queryTrials(), scriptTrials(),
		sqlTrials()} {
		for name, try := range part {
			all[name] = try
		}
	}
	return all
}

func requestTrials() map[string]func(trial) {
	return map[string]func(trial){
		"Body, also once inflated": shownBy(TestSizeLimits, TestGzipBombIsRefusedCheaply),
		"Request line and headers": func(c trial) {
			c.refuses("16384", "GET", "/", "", "X-Padding", strings.Repeat("x", 16<<10))
		},
		"Time for the headers, and for each 64 kB of a body": shownBy(TestSlowClientsAreCutOff),
		"Time to read each 64 kB of a response":              shownBy(TestClientThatReadsNothingIsCutOff),
		"Nesting of JSON": func(c trial) {
			c.refuses("1000", "POST", "/a/_doc", `{"blob":`+nested(1000, "[", "", "]")+"}")
		},
		"Nesting of collections in a [shape](shapes.md)": func(c trial) {
			shape := nested(101, "GEOMETRYCOLLECTION(", "POINT(0 0)", ")")
			c.refuses("depth of 100", "POST", "/a/_search", `{"query":{"geo_shape":{"place":{"shape":"`+shape+`"}}}}`)
		},
		"Points of a geo_polygon": func(c trial) {
			points := series(8193, ",", "[0,0]")
			c.refuses("8192", "POST", "/a/_search", `{"query":{"geo_polygon":{"place":{"points":[`+points+`]}}}}`)
		},
		"Settings in one request; the length of a name": func(c trial) {
			c.refuses("100000", "PUT", "/a/_settings", "{"+series(100_001, ",", `"s#":1`)+"}")
			c.refuses("[512]", "PUT", "/a/_settings", `{"`+strings.Repeat("s", 513)+`":1}`)
		},
		"Wrong passwords from one address":      shownBy(TestWrongPasswordsAreRateLimited),
		"Connections":                           shownBy(TestConnectionsBeyondTheLimitWait),
		"Idle connections":                      shownBy(TestIdleConnectionsKeepNobodyOut),
		"Reads in progress; writes in progress": shownBy(TestConnectionsAreSharedOut),
		"Requests in flight, counted as their bodies, packed and inflated, and their items": shownBy(TestBytesInFlightAreBounded),
		"Writes in progress on its primaries":                                               shownBy(TestWritesOnPrimariesAreBounded),
		"Searches":                                                                          shownBy(TestOverloadIsRefusedAndPasses),
		"Responses that clients have yet to read":                                           shownBy(TestUnreadResponsesAreBounded),
		"Memory of aggregations, hits and responses": shownBy(
			TestAggregationsAreRefusedBeforeMemoryRunsOut, TestHitsThatCannotBeStreamedAreRefused),
		"Memory of all requests, buffers and caches": shownBy(
			TestBreakerSettingsTakeEffect, TestWhatCannotBeDividedIsRefused),
		"Scroll contexts": func(c trial) {
			for range 500 {
				c.Must("POST", "/a/_search?scroll=10m", "")
			}
			c.refuses("[500]", "POST", "/a/_search?scroll=10m", "")
			c.Must("DELETE", "/_search/scroll/_all", "")
		},
		"Shards held for points in time": func(c trial) {
			c.isLarge()
			c.Client = nodetest.Start(c.T).Client
			c.Must("PUT", "/wide", `{"settings":{"number_of_shards":50}}`)
			for range 100_000 / 50 {
				c.Must("POST", "/wide/_pit?keep_alive=1h", "")
			}
			c.refuses("[100000]", "POST", "/wide/_pit?keep_alive=1h", "")
		},
		"Tasks in the background": func(c trial) {
			c.isLarge()
			c.Client = nodetest.Start(c.T).Client
			c.Must("POST", "/a/_bulk?refresh", series(2, "", ndjson(`{"index":{}}`, `{}`)))
			const path, body = "/a/_update_by_query?wait_for_completion=false&scroll_size=1&requests_per_second=0.001", `{"script":"ctx.op='noop'"}`
			c.Must("PUT", "/_cluster/settings", `{"transient":{"search.max_open_scroll_context":2000}}`)
			for range 1000 {
				c.Must("POST", path, body)
			}
			c.refuses("[1000]", "POST", path, body)
		},
		"Copies of shards": func(c trial) { c.refuses("[1000]", "PUT", "/new", `{"settings":{"number_of_shards":501}}`) },
		"Disk in use, for new copies; for copies to stay": shownBy(TestCopiesAvoidAFullDisk),
		"Disk in use, for writes":                         shownBy(TestFullDiskMakesIndicesReadOnly),
		"Disk left, for writes":                           shownBy(TestDiskThatFillsUnseenStaysReadable),
	}
}

func documentTrials() map[string]func(trial) {
	filtered := func(filter string) string {
		return `{"settings":{"analysis":{"filter":{"f":` + filter + `},"analyzer":{"default":{"tokenizer":"whitespace","filter":["f"]}}}}}`
	}
	return map[string]func(trial){
		"Actions in a _bulk, documents in an _mget": func(c trial) {
			c.isLarge()
			c.refuses("1048576", "POST", "/a/_bulk", strings.Repeat(ndjson(`{"delete":{"_id":"0"}}`), 1<<20+1))
			c.refuses("1048576", "POST", "/a/_mget", `{"ids":[`+series(1<<20+1, ",", `"0"`)+`]}`)
		},
		"An id; an index's name; a term": func(c trial) {
			c.refuses("512", "PUT", "/a/_doc/"+strings.Repeat("x", 513), "{}")
			c.refuses("255", "PUT", "/"+strings.Repeat("x", 256), "")
			c.refuses("32766", "POST", "/a/_doc", `{"k":"`+strings.Repeat("x", 32767)+`"}`)
		},
		"Fields of an index": func(c trial) {
			c.refuses("[1000]", "PUT", "/new", `{"mappings":{"properties":{`+series(1001, ",", `"f#":{"type":"long"}`)+`}}}`)
		},
		"A path in a point of a time series; its dimensions with their paths": func(c trial) {
			c.Must("PUT", "/points", `{"settings":{"mode":"time_series","routing_path":"d"}}`)
			c.refuses("[4096]", "POST", "/points/_doc", `{"`+strings.Repeat("x", 4097)+`":1}`)
			c.refuses("[1048576]", "POST", "/points/_doc", `{"d":"`+strings.Repeat("x", 1<<20)+`"}`)
		},
		"Fields of one document that ignore_dynamic_beyond_limit leaves out; " +
			"its keys in rank_features fields, with those of over 1,024 bytes in flattened ones": func(c trial) {
			c.Must("PUT", "/lenient",
				`{"settings":{"mapping.total_fields":{"limit":1,"ignore_dynamic_beyond_limit":true}},`+
					`"mappings":{"properties":{"r":{"type":"rank_features"}}}}`)
			keys := "{" + series(10_001, ",", `"f#":1`) + "}"
			c.refuses("[10000]", "POST", "/lenient/_doc", keys)
			c.refuses("[10000]", "POST", "/lenient/_doc", `{"r":`+keys+"}")
			c.refuses("[10000]", "POST", "/a/_doc", `{"f":{"`+strings.Repeat("k", 1024)+`":`+keys+"}}")
		},
		"Depth of a field": func(c trial) { c.refuses("[20]", "POST", "/a/_doc", nested(21, `{"o":`, "1", "}")) },
		"Nested fields; a document's nested objects": func(c trial) {
			c.refuses("[50]", "PUT", "/new", `{"mappings":{"properties":{`+series(51, ",", `"f#":{"type":"nested"}`)+`}}}`)
			c.refuses("[10000]", "POST", "/a/_doc", `{"in":[`+series(10_001, ",", "{}")+"]}")
		},
		"Tokens of one text": func(c trial) {
			c.isLarge()
			c.Must("PUT", "/grams", strings.Replace(filtered(`{"type":"ngram","min_gram":1,"max_gram":40}`),
				`{"analysis"`, `{"max_ngram_diff":40,"analysis"`, 1))
			c.refuses("tokens", "POST", "/grams/_doc", `{"t":"`+series(500, " ", strings.Repeat("x", 200))+`"}`)
		},
		"Tokens that _analyze shows": func(c trial) {
			c.refuses("index.analyze.max_token_count", "POST", "/a/_analyze", `{"text":"`+series(10_001, " ", "x")+`"}`)
		},
		"Rules of a synonym set; pairs of phrases in a filter; synonyms of a phrase": func(c trial) {
			c.refuses("10000", "PUT", "/_synonyms/s", `{"synonyms_set":[`+series(10_001, ",", `{"synonyms":"a#,b#"}`)+"]}")
			c.refuses("500", "PUT", "/new", filtered(`{"type":"synonym","synonyms":["a => `+series(501, ",", "b#")+`"]}`))
			c.isLarge()
			group := `"` + series(400, ",", "w#g@") + `"`
			c.refuses("2000000", "PUT", "/new", filtered(`{"type":"synonym","synonyms":[`+
				series(13, ",", strings.ReplaceAll(group, "@", "#"))+`]}`))
		},
		"A file of words": func(c trial) { c.refuses("16mb", "PUT", "/new", filtered(`{"type":"stop","stopwords_path":"words"}`)) },
		"A file in attachment: bytes unpacked and examined; memory; nesting in a PDF": func(c trial) {
			c.Must("PUT", "/_ingest/pipeline/files", `{"processors":[{"attachment":{"field":"data"}}]}`)
			file := base64.StdEncoding.EncodeToString([]byte("%PDF-1.4\n1 0 obj " + strings.Repeat("[", 102)))
			c.refuses("100", "POST", "/a/_doc?pipeline=files", `{"data":"`+file+`"}`)
		},
		"Pipelines within pipelines; reroutes of a document": func(c trial) {
			for i := range 102 {
				c.Must("PUT", fmt.Sprint("/_ingest/pipeline/p", i), fmt.Sprintf(`{"processors":[{"pipeline":{"name":"p%d"}}]}`, i+1))
			}
			c.refuses("100", "POST", "/a/_doc?pipeline=p0", "{}")
			c.Must("PUT", "/_ingest/pipeline/on",
				`{"processors":[{"script":{"source":"ctx.to = 'd' + ++ctx.hops"}},{"reroute":{"dataset":"{{to}}"}}]}`)
			c.Must("PUT", "/_index_template/on", `{"index_patterns":["on-*"],"template":{"settings":{"default_pipeline":"on"}}}`)
			c.refuses("100", "POST", "/on-d0-default/_doc", `{"hops":0}`)
		},
		"Steps of a document's pipelines; strings and collections that they make": func(c trial) {
			c.Must("PUT", "/_ingest/pipeline/wide", `{"processors":[{"join":{"field":"a","separator":"`+strings.Repeat("x", 1<<20)+`"}}]}`)
			c.refuses("The pipeline took more than 134217728 bytes", "POST", "/a/_doc?pipeline=wide", `{"a":[`+series(200, ",", "#")+`]}`)
			c.Must("PUT", "/_ingest/pipeline/slow", `{"processors":[{"foreach":{"field":"a",
				"processor":{"append":{"field":"b","value":"{{_ingest._value}}","allow_duplicates":false}}}}]}`)
			c.refuses("The pipeline took more than 30000000 steps", "POST", "/a/_doc?pipeline=slow", `{"a":[`+series(9000, ",", "#")+`]}`)
		},
		"The response to a _simulate": func(c trial) {
			c.isLarge()
			c.refuses("104857600", "POST", "/_ingest/pipeline/_simulate", `{"pipeline":{"processors":[{"set":{"field":"a","value":"`+
				strings.Repeat("x", 1<<19)+`"}}]},"docs":[`+series(201, ",", `{"_source":{}}`)+`]}`)
		},
		"Slices of a reindex; a document from a remote one": func(c trial) {
			c.refuses("1024", "POST", "/_reindex?slices=1025", `{"source":{"index":"a"},"dest":{"index":"new"}}`)
			c.isLarge()
			remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprint(w, padded(100<<20+1))
			}))
			defer remote.Close()
			c.refuses("too large", "POST", "/_reindex", `{"source":{"index":"a","remote":{"host":"`+remote.URL+
				`"}},"dest":{"index":"new"}}`)
		},
		"Aliases that one request changes": func(c trial) {
			c.refuses("[100000]", "POST", "/_aliases", `{"actions":[{"add":{"index":"a","aliases":[`+series(100_001, ",", `"b#"`)+"]}}]}")
		},
	}
}

func searchTrials() map[string]func(trial) {
	return map[string]func(trial){
		"Time on a shard": shownBy(TestSearchStops),
		"from + size":     searching("a", "[10000]", `"from":1,"size":10000`),
		"The same in inner_hits and top_hits": searching("a",
			"[100]", `"query":{"nested":{"path":"in","query":{"match_all":{}},"inner_hits":{"size":101}}}`, "[100]",
			`"aggs":{"a":{"top_hits":{"size":101}}}`),
		"window_size of a rescorer": searching("a", "[10000]",
			`"rescore":{"window_size":10001,"query":{"rescore_query":{"match_all":{}}}}`),
		"docvalue_fields; script_fields": searching("a",
			"[100]", `"docvalue_fields":[`+series(101, ",", `"n"`)+"]", "[32]",
			`"script_fields":{`+series(33, ",", `"s#":{"script":"1"}`)+"}"),
		"Entries in fields": searching("a", "10000", `"fields":[`+series(10_001, ",", `"f#"`)+"]"),
		"Characters analysed to highlight a field": searching("big", "[1000000]",
			`"query":{"match":{"t":"x"}},"highlight":{"fields":{"t":{}}}`),
		"A highlight tag": searching("a", "1024",
			`"highlight":{"pre_tags":["`+strings.Repeat("x", 1025)+`"],"post_tags":["y"],"fields":{"t":{}}}`),
		"Slices of a scroll": func(c trial) {
			c.refuses("[1024]", "POST", "/a/_search?scroll=1m", `{"slice":{"id":0,"max":1025}}`)
		},
		"Keep-alive of a scroll or point in time": func(c trial) {
			c.refuses("search.max_keep_alive", "POST", "/a/_search?scroll=1441m", "")
			c.refuses("search.max_keep_alive", "POST", "/a/_pit?keep_alive=1441m", "")
		},
		"k and num_candidates of a knn; the retrievers of a search": searching("a",
			"[10000]", `"knn":{"field":"v","query_vector":[1],"k":10001}`,
			"[10000]", `"knn":{"field":"v","query_vector":[1],"num_candidates":10001}`,
			"[128]", `"retriever":{"rrf":{"retrievers":[`+series(129, ",", `{"standard":{}}`)+"]}}"),
		"Sort keys; rescorers": searching("a",
			"64", `"sort":[`+series(65, ",", `"n"`)+"]", "64",
			`"rescore":[`+series(65, ",", `{"query":{"rescore_query":{"match_all":{}}}}`)+"]"),
		"Points to measure a sort's distance from": searching("a", "1024",
			`"sort":{"_geo_distance":{"p":[`+series(1025, ",", "[1,2]")+"]}}"),
		"Searches for the inner_hits of one collapse": searching("many", "[10000]",
			`"size":5001,"collapse":{"field":"k","inner_hits":[{"name":"a"},{"name":"b"}]}`),
		"Documents that a search's queries look up": func(c trial) {
			lookups := func(count int, lookup string) string {
				return `{"query":{"bool":{"should":[` + series(count, ",", `{"terms":{"k":`+lookup+`}}`) + "]}}}"
			}
			c.refuses("1024", "POST", "/a/_search", lookups(1025, `{"index":"a","id":"#","path":"k"}`))
			c.isLarge()
			c.refuses("100mb", "POST", "/a/_search", lookups(40, `{"index":"big","id":"1","path":"blob","routing":"#"}`))
		},
		"Hits of one shard that are held at once, with fields, highlights or inner hits": func(c trial) {
			c.isLarge()
			c.refuses("1gb", "POST", "/many/_search", `{"size":1100,"profile":true,"script_fields":{"s":{"script":{"source":"params.s","params":{"s":"`+
				strings.Repeat("x", 1<<20)+`"}}}}}`)
		},
		"Searches in an _msearch": func(c trial) {
			c.refuses("10000", "POST", "/a/_msearch", strings.Repeat(ndjson("{}", "{}"), 10_001))
		},
		"A response that is kept for an async search or query": shownBy(TestAsyncSearchesAreBounded),
		"Requests of _rank_eval, times k": func(c trial) {
			c.refuses("1000000", "POST", "/a/_rank_eval",
				`{"metric":{"precision":{"k":10000}},"requests":[`+series(101, ",", `{"id":"#","request":{},"ratings":[]}`)+"]}")
		},
	}
}

func queryTrials() map[string]func(trial) {
	should := func(count int, clause string) string {
		return `"query":{"bool":{"should":[` + series(count, ",", clause) + "]}}"
	}
	return map[string]func(trial){
		"Nesting of groups in a query_string": searching("a", "30", `"query":{"query_string":{"query":"`+nested(31, "(", "x", ")")+`"}}`),
		"Nesting of queries and interval rules": searching("a",
			"depth", `"query":`+nested(30, `{"bool":{"must":`, `{"match_all":{}}`, "}}"),
			"30", `"query":{"intervals":{"t":`+nested(31, `{"any_of":{"intervals":[`, `{"match":{"query":"x"}}`, "]}}")+"}}"),
		"Clauses at all depths, counting tokens, fields and paths of a token graph": searching("a",
			"8192", should(8193, `{"term":{"k":"#"}}`), "8192", `"query":{"match":{"t":"`+series(8193, " ", "w#")+`"}}`),
		"Terms that a scored pattern, span_multi or interval rule expands to": searching("many",
			"8192", `"query":{"prefix":{"k":{"value":"w","rewrite":"scoring_boolean"}}}`, "8192",
			`"query":{"span_multi":{"match":{"prefix":{"t":"w"}}}}`,
			"8192", `"query":{"intervals":{"t":{"prefix":{"prefix":"w"}}}}`),
		"Values in terms": searching("a", "[65536]", `"query":{"terms":{"n":[`+series(65537, ",", "#")+"]}}"),
		"Length of a regexp or prefix": searching("a",
			"[1000]", `"query":{"regexp":{"k":"`+strings.Repeat("x", 1001)+`"}}`, "[1000]",
			`"query":{"prefix":{"k":"`+strings.Repeat("x", 1001)+`"}}`),
		"States of a pattern; steps to build them": searching("a",
			"too much effort", `"query":{"regexp":{"k":"[ab]*a[ab]{14}"}}`, "too much effort",
			`"query":{"regexp":{"k":{"value":"[ab]*a[ab]{30}","max_determinized_states":2000000000}}}`),
		"Memory of one query's patterns": searching("a", "16mb", should(2000, `{"regexp":{"k":"#(abcdefghijklmnopqrstuvwxyz){38}"}}`)),
		"A query to /_query: its bytes; its commands; the depth of an expression": func(c trial) {
			c.refuses("1000000", "POST", "/_query", esqlBody("ROW a = 1"+strings.Repeat(" ", 1_000_000)))
			c.refuses("500", "POST", "/_query", esqlBody("ROW a = 1"+strings.Repeat("| KEEP a", 500)))
			c.refuses("400", "POST", "/_query", esqlBody("ROW a = "+strings.Repeat("(", 401)))
		},
		"Nesting in a kql query": searching("a", "[30]", `"query":{"kql":{"query":"`+strings.Repeat("(", 31)+`"}}`),
		"Edits of a fuzzy term; pinned documents": searching("a",
			"2", `"query":{"fuzzy":{"k":{"value":"abcdef","fuzziness":3}}}`, "100",
			`"query":{"pinned":{"organic":{"match_all":{}},"ids":[`+series(101, ",", `"#"`)+"]}}"),
		"Buckets in a response": searching("a", "65536",
			`"aggs":{"a":{"histogram":{"field":"n","interval":1,"extended_bounds":{"min":0,"max":65536}}}}`),
		"size of a top_metrics": searching("a", "[10]", `"aggs":{"a":{"top_metrics":{"metrics":{"field":"n"},"sort":"n","size":11}}}`),
		"Aggregations in a request; their nesting": searching("a",
			"1000", `"aggs":{`+series(1001, ",", `"a#":{"max":{"field":"n"}}`)+"}", "100",
			nested(101, `"aggs":{"a":{"missing":{"field":"n"},`, `"meta":{}`, "}}")),
		"Fields of one aggregation; its percents; filters of an adjacency_matrix": searching("a",
			"1000", `"aggs":{"a":{"multi_terms":{"terms":[`+series(1001, ",", `{"field":"n"}`)+"]}}}",
			"10000", `"aggs":{"a":{"percentiles":{"field":"n","percents":[`+series(10_001, ",", "0.#1")+"]}}}",
			"1024", `"aggs":{"a":{"adjacency_matrix":{"filters":{`+series(1025, ",", `"f#":{"match_none":{}}`)+"}}}}"),
	}
}

func scriptTrials() map[string]func(trial) {
	emitting := func(source string) string {
		return `"runtime_mappings":{"r":{"type":"keyword","script":"` + source + `"}},"fields":["r"]`
	}
	return map[string]func(trial){
		"Source":              running("65535", strings.Repeat(" ", 65535)+"1"),
		"Iterations of loops": running("loop", "for (int i = 0; i <= 1000000; i++) { try { i += 0 } catch (Exception e) {} }"),
		"Steps: operators, and elements that methods visit": running("steps",
			"def l = []; for (int i = 0; i < 10000; i++) { l.add(i) } for (int i = 0; i < 3001; i++) { l.contains(-1) }"),
		"Strings and collections made, garbage included": running("memory", "String s = 'x'; for (int i = 0; i < 28; i++) { s += s }"),
		"Calls within calls":                             running("", "int f(int n) { return f(n + 1) } f(0)"),
		"Matching any regular expression that backtracks": func(c trial) {
			c.isLarge()
			text := strings.Repeat("a", 60) + "!"
			running("", "'"+text+"' ==~ /(a+)+\\\\1b/")(c)
			c.stating("").refuses("error", "POST", "/_analyze", `{"tokenizer":{"type":"pattern","pattern":"(a+)+\\1b"},"text":"`+text+`"}`)
		},
		"Values of a runtime field in one document": searching("a",
			"100", emitting("for (int i = 0; i <= 100; i++) { emit('x') }"), "",
			emitting("String s = 'x'; for (int i = 0; i < 20; i++) { s += s } emit(s + 'x')")),
		"A rendered template": func(c trial) {
			c.refuses("[1048576]", "POST", "/_render/template",
				`{"source":"\"{{a}}{{a}}\"","params":{"a":"`+strings.Repeat("x", 1<<19)+`"}}`)
		},
	}
}
