package server_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/template"
	"github.com/taut-search/taut/server/nodetest"
)

const circuitBreaking = "circuit_breaking_exception"

// smallNode has batches of 256 kB, 6.4 MB for requests, and 12.8 MB in all.
var smallNode = []string{"node.memory_limit=16mb", "indices.memory.index_buffer_size=1mb", "reindex.remote.whitelist=127.0.0.1:*"}

// withLittleMemory runs a test on a lone node, and through a node that only coordinates.
// Afterwards no request may hold any memory on either.
func withLittleMemory(t *testing.T, test func(t *testing.T, n *nodetest.Node)) {
	t.Run("local", func(t *testing.T) {
		n := nodetest.Start(t, smallNode...)
		test(t, n)
		awaitNothingReserved(n)
	})
	t.Run("remote", func(t *testing.T) {
		data := nodetest.Start(t, smallNode...)
		n := nodetest.Start(t, append([]string{"node.roles=", "discovery.seed_hosts=" + data.Cluster.Self.Address}, smallNode...)...)
		n.Must("GET", "/_cluster/health?wait_for_nodes=2", "")
		test(t, n)
		awaitNothingReserved(n)
		awaitNothingReserved(data)
	})
}

func TestReplicationGivesItsMemoryBack(t *testing.T) {
	nodes := nodetest.StartCluster(t, 2, smallNode...)
	fillLarge(nodes[0], "a", 2)
	nodes[0].Must("PUT", "/a/_settings", `{"number_of_replicas":1}`)
	nodes[0].Must("GET", "/_cluster/health?wait_for_status=green", "")
	nodes[0].Must("POST", "/a/_update_by_query", "").Expect(200, "updated", fmt.Sprint(largeDocs))
	for _, n := range nodes {
		awaitNothingReserved(n)
	}
}

func awaitNothingReserved(n *nodetest.Node) {
	n.Must("POST", "/_refresh", "")
	n.Must("POST", "/_cache/clear", "")
	node := "nodes." + n.Cluster.Self.ID
	n.Await("/_nodes/stats/breaker", node+".breakers.parent.estimated_size_in_bytes", "0")
	n.Await("/_nodes/stats/indices", node+".indices.search.open_contexts", "0")
}

// largeDocs together take more than a smallNode has.
const largeDocs, largeDocBytes = 200, 100_000

// largeDoc tells by its text which document it is.
func largeDoc(number int) string {
	return fmt.Sprintf(`{"n":%d,"text":"%s"}`, number, strings.Repeat(fmt.Sprintf("%09d ", number), largeDocBytes/10))
}

func fillLarge(n *nodetest.Node, index string, shards int) {
	n.Must("PUT", "/"+index, fmt.Sprintf(`{"settings":{"number_of_shards":%d,"number_of_replicas":0},
		"mappings":{"dynamic":false,"properties":{"n":{"type":"long"},"seen":{"type":"long"}}}}`, shards))
	var body strings.Builder
	for i := range largeDocs {
		body.WriteString(ndjson(fmt.Sprintf(`{"index":{"_id":"%d"}}`, i), largeDoc(i)))
		if i%50 == 49 {
			n.Must("POST", "/"+index+"/_bulk?refresh", body.String()).Expect(200, "errors", "false")
			body.Reset()
		}
	}
}

func TestBulkOfSmallUpdatesOfLargeDocuments(t *testing.T) {
	withLittleMemory(t, func(t *testing.T, n *nodetest.Node) {
		fillLarge(n, "a", 1)
		updates := series(largeDocs, "", ndjson(`{"update":{"_id":"#"}}`, `{"doc":{"seen":1}}`))
		n.Must("POST", "/a/_bulk?refresh", updates).
			Expect(200, "errors", "false", "items.*.update._version", series(largeDocs, ",", "2"))
		n.Must("GET", "/a/_search?sort=_doc&_source=false&size=999&q=seen:1", "").
			Expect(200, "hits.hits.*._id", series(largeDocs, ",", "#"))

		// The sources cannot all be returned. Exactly the updates that say so are left undone.
		reply := n.Must("POST", "/a/_bulk?refresh&_source=true", strings.ReplaceAll(updates, `"seen":1`, `"seen":2`))
		statuses := reply.Get("items.*.update.status")
		done := strings.Count(statuses, "200")
		if done == 0 || !strings.HasSuffix(statuses, series(largeDocs-done, ",", "429")) {
			t.Fatal(statuses)
		}
		reply.Expect(200, "errors", "true", fmt.Sprintf("items.%d.update.error.type", done), circuitBreaking)
		n.Must("GET", "/a/_count?q=seen:2", "").Expect(200, "count", fmt.Sprint(done))
	})
}

func TestBulkOfVeryManyItems(t *testing.T) {
	const items = 40_000 // at 512 bytes each, more than the node has
	body := series(items, "", ndjson(`{"create":{"_id":"#"}}`, `{}`))
	withLittleMemory(t, func(_ *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/a", `{"settings":{"number_of_shards":2,"number_of_replicas":0,"refresh_interval":"10ms"}}`)
		n.Do("POST", "/a/_bulk", body+"nonsense\n").ExpectError(400, illegal, fmt.Sprintf("line [%d]", 2*items+1))
		n.Do("POST", "/a/_bulk?pretty", body).ExpectError(429, circuitBreaking, "[request]")
		n.Must("GET", "/a/_stats", "").Expect(200, "_all.total.indexing.index_total", "0")

		n.Must("POST", "/a/_bulk?refresh=wait_for", body).Expect(200, "errors", "false", "items.*.create._id", series(items, ",", "#"))
		n.Must("GET", "/a/_count", "").Expect(200, "count", fmt.Sprint(items))
	})
}

func TestBulkInPartsIsFilteredAsAWhole(t *testing.T) {
	whole, inParts := nodetest.Start(t), nodetest.Start(t, smallNode...)
	body := series(3000, "", ndjson(`{"create":{"_id":"#"}}`, `{}`)) + ndjson(`{"create":{"_id":"7"}}`, `{}`)
	for i, filter := range []string{
		"errors", "items.*.status", "errors,items.*.error.type", "-took,-items.*.error", "none", "-items,-took",
	} {
		path := fmt.Sprintf("/a%d/_bulk?filter_path=%s", i, filter)
		if got, want := inParts.Must("POST", path, body), whole.Must("POST", path, body); got.Body != want.Body {
			t.Errorf("%v, want %v", got, want)
		}
	}
}

func TestPipelineThatEnlargesDocuments(t *testing.T) {
	withLittleMemory(t, func(_ *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/a", `{"mappings":{"dynamic":false,"properties":{"runs":{"type":"long"}}}}`)
		n.Must("PUT", "/_ingest/pipeline/p", `{"processors":[{"script":{"source":"ctx.runs++"}},
			{"set":{"field":"text","value":"`+strings.Repeat("x", largeDocBytes/2)+`"}},{"set":{"field":"again","copy_from":"text"}}]}`)
		n.Must("POST", "/a/_bulk?pipeline=p&refresh", series(largeDocs, "", ndjson(`{"index":{}}`, `{"runs":0}`))).
			Expect(200, "errors", "false")
		n.Must("GET", "/a/_count?q=runs:1", "").Expect(200, "count", fmt.Sprint(largeDocs))
	})
}

// blankDoc is long, but has no terms.
func blankDoc(size int) string { return `{"a":"` + strings.Repeat(" ", size) + `"}` }

func TestWhatCannotBeDividedIsRefused(t *testing.T) {
	withLittleMemory(t, func(_ *testing.T, n *nodetest.Node) {
		n.Do("PUT", "/a/_doc/1", padded(3<<20)).ExpectError(429, circuitBreaking, `"durability":"PERMANENT"`)
		n.Do("GET", "/a/_doc/1", "").Expect(404)
		n.Must("POST", "/a/_bulk", ndjson(`{"index":{}}`, `{}`, `{"index":{}}`, padded(3<<20), `{"index":{}}`, blankDoc(1<<20))).
			Expect(200, "items.*.index.status", "201,429,201")
	})
}

func TestNoWriteOvertakesOneThatWasRefusedForNow(t *testing.T) {
	n := nodetest.Start(t, smallNode...)
	body := ndjson(`{"index":{"_id":"0"}}`, `{}`, `{"index":{"_id":"1"}}`, blankDoc(1<<20), `{"index":{"_id":"1"}}`, `{}`)
	other := n.Cluster.Memory.Requests.Open("another request")
	other.Charge(8 << 20)
	n.Must("POST", "/a/_bulk", body).Expect(200, "items.*.index.status", "201,429,429", "items.1.index.error.durability", "TRANSIENT")
	other.ReleaseAll()
	n.Must("POST", "/a/_bulk", body).Expect(200, "items.*.index.status", "200,201,200")
}

func TestLargeDocumentIsReservedBeforeItIsRead(t *testing.T) {
	n := nodetest.Start(t, smallNode...)
	n.Must("PUT", "/a", `{"settings":{"refresh_interval":-1},"mappings":{"enabled":false}}`)
	n.Must("PUT", "/a/_doc/1", `{"text":"`+strings.Repeat("x", 1<<20)+`"}`)
	other := n.Cluster.Memory.Responses.Open("another request")
	for range 2 { // from the translog, and then from a segment
		other.Charge(12 << 20)
		n.Do("GET", "/a/_doc/1?_source=false", "").ExpectError(429, circuitBreaking, "[documents]")
		n.Do("POST", "/a/_update/1", `{"doc":{"n":1}}`).ExpectError(429, circuitBreaking, "[parent]")
		other.ReleaseAll()
		n.Must("GET", "/a/_doc/1", "").Expect(200, "_version", "1")
		awaitNothingReserved(n)
	}
}

func TestBreakerSettingsTakeEffect(t *testing.T) {
	n := nodetest.Start(t, "node.memory_limit=100mb")
	breakers := "nodes." + n.Cluster.Self.ID + ".breakers."
	n.Must("GET", "/_nodes/stats", "").Expect(200, breakers+"parent.limit_size", "80mb", breakers+"request.limit_size", "40mb")
	n.Must("PUT", "/_cluster/settings", `{"transient":{"indices.breaker.total.limit":"1%"}}`)
	n.Do("PUT", "/a/_doc/1", padded(2<<20)).ExpectError(429, circuitBreaking, "[parent] Data too large")
	n.Must("GET", "/_nodes/stats", "").Expect(200, breakers+"parent.limit_size", "1mb", breakers+"parent.tripped", "1")

	n.Must("PUT", "/_cluster/settings", `{"transient":{"indices.breaker.total.limit":null,"indices.breaker.request.overhead":1e9}}`)
	n.Must("PUT", "/a/_doc/1?refresh", `{"n":1}`)
	n.Do("POST", "/a/_search", `{"aggs":{"a":{"terms":{"field":"n"}}}}`).ExpectError(429, phaseFailed, "[request] Data too large")
	for _, setting := range []string{`total.limit":"lots"`, `fielddata.limit":"101%"`, `request.overhead":-1`, `fielddata.type":"noop"`} {
		n.Do("PUT", "/_cluster/settings", `{"transient":{"indices.breaker.`+setting+`}}`).ExpectError(400, illegal, "indices.breaker.")
	}
}

func TestUnusedSettingsAreChecked(t *testing.T) {
	n := nodetest.Start(t, "thread_pool.write.queue_size=500", "thread_pool.snapshot.max=2", "thread_pool.estimated_time_interval=1s")
	const valid, invalid = `{"settings":{"merge.policy.floor_segment":"2mb"}}`, `{"settings":{"merge.policy.floor_segment":"soon"}}`
	for path, around := range map[string]string{
		"/b": "%s", "/a/_settings": "%s", "/_component_template/c": `{"template":%s}`,
		"/_index_template/t": `{"index_patterns":"t","template":%s}`,
	} {
		n.Do("PUT", "/a", "")
		if r := n.Do("PUT", path, fmt.Sprintf(around, invalid)).Expect(400); !strings.Contains(r.Body, "index.merge.policy.floor_segment") {
			t.Error(r)
		}
		misspelled := strings.Replace(valid, "floor_segment", "floor_segments", 1)
		if r := n.Do("PUT", path, fmt.Sprintf(around, misspelled)).Expect(400); !strings.Contains(r.Body, "unknown setting") {
			t.Error(r)
		}
		n.Must("PUT", path, fmt.Sprintf(around, valid))
	}
	n.Do("PUT", "/_cluster/settings", `{"transient":{"script.max_compilations_rate":"often"}}`).ExpectError(400, illegal, "150/5m")
	for _, setting := range []string{"write.size=many", "bulk.size=2", "write.core=2", "write.sizes=2"} {
		if _, err := nodetest.TryStart(t, nodetest.Configure(t, "thread_pool."+setting)); err == nil {
			t.Error("a node started with the invalid setting", setting)
		}
	}

	// The first release stored any value. Those stay usable, and can be reset.
	stored := settings.Values{"index.merge.policy.floor_segment": settings.Text("soon"), "index.merge.policy.other": settings.Text("1")}
	for _, command := range []state.Command{
		&state.CreateIndex{Name: "old", UUID: state.NewID(), Settings: stored, At: time.Now()},
		&state.Define{Definition: state.Definition{
			Kind: state.Kind(template.Index), Name: "old", Body: []byte(`{"index_patterns":["old-*"],"template":` + invalid + `}`),
		}},
		&state.UpdateClusterSettings{Persistent: settings.Values{
			"indices.breaker.total.limit": settings.Text("lots"), "indices.breaker.fielddata.type": settings.Text("noop"),
		}},
	} {
		if _, err := n.Cluster.Master.Submit(t.Context(), command); err != nil {
			t.Fatal(err)
		}
	}
	n.Must("PUT", "/old/_settings", `{"refresh_interval":"2s"}`)
	n.Must("PUT", "/old-1/_doc/1", padded(100_000))
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"indices.breaker.total.limit":null,"indices.breaker.fielddata.type":null}}`)
}

// expectLargeDocs checks that a list of a response has the large documents from first on, whole and in order.
func expectLargeDocs(t *testing.T, r nodetest.Reply, list string, first, count int) {
	t.Helper()
	var docs []struct {
		Source json.RawMessage `json:"_source"`
	}
	if err := json.Unmarshal([]byte(r.Get(list)), &docs); err != nil || len(docs) != count {
		t.Fatalf("%d documents of %d, %v: %.300v", len(docs), count, err, r)
	}
	for i, doc := range docs {
		if string(doc.Source) != largeDoc(first+i) {
			t.Fatalf("document %d is %.50s", first+i, doc.Source)
		}
	}
}

func TestLargeReadsAreStreamed(t *testing.T) {
	withLittleMemory(t, func(t *testing.T, n *nodetest.Node) {
		for _, shards := range []int{1, 3} {
			index := fmt.Sprint("a", shards)
			fillLarge(n, index, shards)
			search := "/" + index + "/_search"
			reply := n.Must("POST", search, `{"size":999,"sort":"n","aggs":{"n":{"max":{"field":"n"}}}}`)
			expectLargeDocs(t, reply.Expect(200, "aggregations.n.value", "199.0"), "hits.hits", 0, largeDocs)
			n.Must("POST", search, `{"size":70,"sort":{"n":"desc"},"collapse":{"field":"n"}}`).Expect(200, "hits.hits.69._id", "130")

			reply = n.Must("POST", search+"?scroll=1m", `{"size":120,"sort":"n"}`)
			expectLargeDocs(t, reply, "hits.hits", 0, 120)
			scroll := `{"scroll_id":"` + reply.Get("_scroll_id") + `"}`
			// A page that cannot be streamed is refused after some of it was fetched, and then comes whole.
			n.Do("POST", "/_search/scroll?pretty", scroll).ExpectError(429, circuitBreaking, "[request]")
			expectLargeDocs(t, n.Must("POST", "/_search/scroll", scroll), "hits.hits", 120, 80)
			n.Must("DELETE", "/_search/scroll", scroll)

			expectLargeDocs(t, n.Must("POST", "/"+index+"/_mget", `{"ids":[`+series(largeDocs, ",", `"#"`)+`]}`), "docs", 0, largeDocs)

			small, large := ndjson(`{}`, `{"size":1,"from":#,"sort":"n"}`), ndjson(`{}`, `{"size":100,"sort":"n"}`)
			reply = n.Must("POST", "/"+index+"/_msearch", large+series(20, "", small)+ndjson(`{"index":"none"}`, `{}`)+large)
			reply.Expect(200, "responses.*.status", series(21, ",", "200")+",404,200", "responses.20.hits.hits.0._id", "19")
			expectLargeDocs(t, reply, "responses.22.hits.hits", 0, 100)
		}
	})
}

func TestStreamedResponseIsCompressed(t *testing.T) {
	n := nodetest.Start(t, smallNode...)
	fillLarge(n, "a", 1)
	reply := n.Must("GET", "/a/_search?size=100&sort=n", "", "Accept-Encoding", "gzip", "X-Opaque-Id", "mine")
	stream, err := gzip.NewReader(strings.NewReader(reply.Body))
	if err != nil || reply.Header.Get("X-Opaque-Id") != "mine" || reply.Header.Get("X-Elastic-Product") == "" {
		t.Fatal(err, reply.Header)
	}
	text, err := io.ReadAll(stream)
	if err != nil {
		t.Fatal(err)
	}
	reply.Body = string(text)
	expectLargeDocs(t, reply, "hits.hits", 0, 100)
}

func TestStreamThatFailsIsNotEnded(t *testing.T) {
	n := nodetest.Start(t, smallNode...)
	fillLarge(n, "a", 1)
	reply := n.Do("POST", "/a/_search",
		`{"size":50,"sort":"n","_source":true,"script_fields":{"x":{"script":"1 / (doc['n'].value - 40)"}}}`)
	if reply.Status != 0 || !strings.Contains(reply.Body, "unexpected EOF") {
		t.Errorf("%.300v", reply)
	}
	awaitNothingReserved(n)
}

func TestHitsThatCannotBeStreamedAreRefused(t *testing.T) {
	withLittleMemory(t, func(t *testing.T, n *nodetest.Node) {
		fillLarge(n, "a", 1)
		n.Must("PUT", "/nested", `{"mappings":{"properties":{"in":{"type":"nested","dynamic":false}}}}`)
		n.Must("PUT", "/nested/_doc/1?refresh", `{"in":[`+series(10, ",", largeDoc(0))+`]}`)
		innerHits := series(10, ",", `{"nested":{"path":"in","query":{"match_all":{}},"inner_hits":{"name":"#","size":10}}}`)
		for _, request := range [][2]string{
			{"/a/_search?filter_path=hits", `{"size":200}`},
			{"/a/_search", `{"size":0,"aggs":{"top":{"top_hits":{"size":100}}}}`},
			{"/a/_search", `{"size":0,"aggs":{"n":{"terms":{"field":"n","size":200},"aggs":{"top":{"top_hits":{}}}}}}`},
			{"/a/_search", `{"size":200,"_source":false,"collapse":{"field":"n","inner_hits":{"name":"all"}}}`},
			{"/nested/_search", `{"query":{"bool":{"must":[` + innerHits + `]}}}`},
		} {
			if r := n.Do("POST", request[0], request[1]); r.Status != 429 || r.Get("error.root_cause.0.type") != circuitBreaking {
				t.Errorf("%s: %.500v", request[1], r)
			}
		}
	})
}

func TestTermVectorsGoInBatches(t *testing.T) {
	withLittleMemory(t, func(_ *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/a", `{"settings":{"number_of_shards":2},"mappings":{"properties":{"t":{"type":"text"}}}}`)
		n.Must("POST", "/a/_bulk", series(60, "", ndjson(`{"index":{"_id":"#"}}`, `{"t":"`+strings.Repeat("x ", 1000)+`"}`)))
		n.Must("POST", "/a/_mtermvectors?fields=t", `{"ids":[`+series(60, ",", `"#"`)+`]}`).
			Expect(200, "docs.*._id", series(60, ",", "#"), "docs.*.term_vectors.t.terms.x.term_freq", series(60, ",", "1000"))
	})
}

func TestJobsOnLargeDocumentsGoInBatches(t *testing.T) {
	withLittleMemory(t, func(t *testing.T, n *nodetest.Node) {
		fillLarge(n, "a", 2)
		all := fmt.Sprint(largeDocs)
		for index, remote := range map[string]string{"local": "", "remote": `,"remote":{"host":"` + n.URL + `"}`} {
			n.Must("PUT", "/"+index, `{"mappings":{"dynamic":false,"properties":{"n":{"type":"long"}}}}`)
			n.Must("POST", "/_reindex?refresh", `{"source":{"index":"a"`+remote+`},"dest":{"index":"`+index+`"}}`).
				Expect(200, "created", all, "batches", "1")
			expectLargeDocs(t, n.Must("GET", "/"+index+"/_search?size=999&sort=n", ""), "hits.hits", 0, largeDocs)
		}
		n.Must("POST", "/a/_update_by_query?refresh&max_docs=50&sort=n:desc", `{"script":"ctx._source.seen = 1"}`).
			Expect(200, "updated", "50")
		n.Must("GET", "/a/_count?q=%2Bseen:1+%2Bn:>=150", "").Expect(200, "count", "50")
		n.Must("POST", "/a/_update_by_query?refresh", "").Expect(200, "updated", all, "version_conflicts", "0")
		n.Must("POST", "/a/_delete_by_query?q=*", "").Expect(200, "deleted", all)
	})
}
