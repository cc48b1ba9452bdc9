package server_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taut-search/taut/server/nodetest"
)

const rejected = "es_rejected_execution_exception"

func TestGzipBombIsRefusedCheaply(t *testing.T) {
	n := nodetest.Start(t)
	cost := func(spaces, status int) uint64 {
		body := strings.Repeat(compressed(strings.Repeat(" ", 1<<20), gzip.NewWriter), spaces>>20) +
			compressed(`{"query":{"match_all":{}}}`, gzip.NewWriter)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		n.Do("POST", "/_count", body, "Content-Encoding", "gzip").Expect(status)
		runtime.ReadMemStats(&after)
		return (after.TotalAlloc - before.TotalAlloc) >> 20
	}
	if bomb, allowed := cost(10<<30, 413), cost(60<<20, 200); bomb > 64 || allowed > 60+48 {
		t.Errorf("a bomb allocated %d MB, and a body of 60 MB %d", bomb, allowed)
	}
	n.Await("/_nodes/stats", "nodes."+n.Cluster.Self.ID+".breakers.inflight_requests.estimated_size_in_bytes", "0")
}

func TestDeepNestingIsRefused(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a/_doc/1", `{"a":"x"}`)
	nest := func(open, core, end string) string {
		return strings.Repeat(open, 20_000) + core + strings.Repeat(end, 20_000)
	}
	query := nest(`{"bool":{"must":[`, `{"match_all":{}}`, `]}}`)
	for _, path := range []string{"/a/_search", "/a/_count", "/a/_delete_by_query"} {
		n.Do("POST", path, `{"query":`+query+`}`).Expect(400)
	}
	n.Do("POST", "/a/_search", `{"query":`+query+`}`).ExpectError(400, illegal, "maximum nested depth")
	n.Do("PUT", "/a/_alias/b", `{"filter":`+query+`}`).Expect(400)
	n.Do("POST", "/a/_search", nest(`{"aggs":{"a":`, `{}`, `}}`)).Expect(400)
	n.Do("POST", "/a/_search", `{"query":{"query_string":{"query":"`+nest("(", "x", ")")+`"}}}`).Expect(400)
	n.Do("POST", "/a/_search", `{"query":{"script":{"script":"`+nest("(", "true", ")")+`"}}}`).Expect(400)
	n.Do("POST", "/a/_doc", nest(`{"b":`, `1`, `}`)).Expect(400)
	n.Do("POST", "/a/_update/1", `{"doc":`+nest(`{"b":`, `1`, `}`)+`}`).Expect(400)
}

func TestMillionFieldsAreRefused(t *testing.T) {
	n := nodetest.Start(t)
	fields := func(value string) string {
		text := []byte(`{"a":` + value)
		for i := range int64(1_000_000) {
			text = append(append(strconv.AppendInt(append(text, `,"f`...), i, 10), `":`...), value...)
		}
		return string(text) + "}"
	}
	const tooMany = "Limit of total fields [1000]"
	document := fields("1")
	n.Do("POST", "/a/_doc", document).ExpectError(400, "document_parsing_exception", tooMany)
	n.Do("POST", "/a/_bulk", ndjson(`{"index":{}}`, document, `{"index":{}}`, `{"a":1}`)).Expect(200, "items.*.index.status", "400,201")
	n.Do("PUT", "/a/_mapping", `{"properties":`+fields(`{"type":"long"}`)+`}`).ExpectError(400, illegal, tooMany)
	n.Do("PUT", "/a/_settings", document).ExpectError(400, "settings_exception", "more than [100000] settings")
	n.Must("PUT", "/a/_settings", `{"mapping.total_fields.ignore_dynamic_beyond_limit":true}`)
	n.Do("POST", "/a/_doc", document).ExpectError(400, "document_parsing_exception", "more than [10000] fields")
	n.Must("PUT", "/b", `{"mappings":{"properties":{"a":{"type":"rank_features"}}}}`)
	n.Do("POST", "/b/_doc", `{"a":`+document+`}`).ExpectError(400, "document_parsing_exception", "more than [10000] keys")
	n.Do("PUT", "/c", `{"aliases":`+fields("{}")+`}`).ExpectError(400, illegal, "at most [100000] aliases")
	n.Do("GET", "/a/_mapping", "").Expect(200, "a.mappings.properties", `{"a":{"type":"long"}}`)
}

func TestSlowClientsAreCutOff(t *testing.T) {
	n := nodetest.StartWith(t, nodetest.Configure(t, "http.client_timeout=100ms"))
	start := post("/a/_doc", "Content-Length: 50000000") + padded(100_000)
	stalled := []rawConn{
		dial(t, n).send("POST /a/_doc HTTP/1.1\r\nHo"), dial(t, n).send(post("/a/_doc", "Content-Length: 10") + "{"),
		dial(t, n).send(start),
	}
	trickling := dial(t, n).send(start)
	go func() {
		for _, err := trickling.Write([]byte(" ")); err == nil; _, err = trickling.Write([]byte(" ")) {
			time.Sleep(time.Millisecond)
		}
	}()
	for _, c := range append(stalled, trickling) {
		c.expect(408, "http.client_timeout")
	}
}

func TestStalledClientKeepsNobodyOut(t *testing.T) {
	n := nodetest.Start(t, "indexing_pressure.memory.limit=1mb")
	dial(t, n).send(post("/a/_doc", "Content-Length: 90000000") + padded(20_000))
	n.Await("/_nodes/stats", "nodes."+n.Cluster.Self.ID+".breakers.inflight_requests.estimated_size_in_bytes", "65536")
	n.Must("POST", "/a/_doc", padded(500_000))
}

// unread starts a response that is too large for the sockets' buffers, and reads none of it.
func unread(t *testing.T, n *nodetest.Node, path string) rawConn {
	n.Must("PUT", "/a", `{"mappings":{"enabled":false}}`)
	n.Must("PUT", "/a/_doc/1", padded(1<<20))
	c, body := dial(t, n), `{"ids":["1"`+strings.Repeat(`,"1"`, 39)+`]}`
	_ = c.Conn.(*net.TCPConn).SetReadBuffer(64 << 10)
	c.send(post(path, fmt.Sprint("Content-Length: ", len(body))) + body)
	if _, err := c.responses.Peek(1); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestUnreadResponsesAreBounded(t *testing.T) {
	n := nodetest.Start(t, "node.memory_limit=128mb", "indices.breaker.request.limit=100%", "indices.breaker.total.limit=100%")
	c := unread(t, n, "/a/_mget?filter_path=docs")
	n.Do("GET", "/a/_count", "").ExpectError(429, rejected, "yet to read")
	n.Must("GET", "/_cluster/health", "")
	c.expect(200, "docs")
	n.Await("/a/_count", "_shards.successful", "1")
}

func TestClientThatReadsNothingIsCutOff(t *testing.T) {
	for _, path := range []string{"/a/_mget", "/a/_mget?filter_path=docs"} { // streamed, and held whole
		n := nodetest.Start(t, "node.memory_limit=256mb", "http.client_timeout=500ms")
		c := unread(t, n, path)
		awaitNothingReserved(n)
		if read, _ := io.Copy(io.Discard, c.responses); read >= 40<<20 {
			t.Errorf("all %d bytes came", read)
		}
	}
}

func startWithEndlessData(t *testing.T, settings ...string) (n *nodetest.Node, pool string) {
	n = nodetest.Start(t, settings...)
	n.Must("POST", "/a/_bulk?refresh", strings.Repeat(ndjson(`{"index":{}}`, `{"n":1}`), 40000))
	return n, "nodes." + n.Cluster.Self.ID + ".thread_pool.search."
}

var endlessSearch = post("/a/_search", fmt.Sprint("Content-Length: ", len(endless))) + endless

func TestOverloadIsRefusedAndPasses(t *testing.T) {
	const queue = 3
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that eight searches fill the node
	n, pool := startWithEndlessData(t, fmt.Sprint("thread_pool.search.queue_size=", queue))
	var clients []rawConn
	for range 8 + queue {
		clients = append(clients, dial(t, n).send(endlessSearch))
	}
	n.Await("/_nodes/stats", pool+"queue", fmt.Sprint(queue))
	n.Do("GET", "/a/_search", "").ExpectError(429, phaseFailed, rejected)
	n.Do("GET", "/_cluster/health", "").Expect(200, "timed_out", "false")
	n.Do("GET", "/_nodes/stats", "").Expect(200, pool+"rejected", "1")
	for _, c := range clients {
		_ = c.Close()
	}
	n.Await("/_nodes/stats", pool+"active", "0")
	n.Must("GET", "/a/_search", "")
}

func TestSearchStops(t *testing.T) {
	n, pool := startWithEndlessData(t)
	n.Do("POST", "/a/_search?timeout=10ms", endless).Expect(200, "timed_out", "true")
	negated := `{"aggs":{"s":{"sum":{"field":"n"}}},"query":{"bool":{"must_not":` +
		strings.Replace(endless[len(`{"query":`):], "n < 0", "n > 0", 1) + `}}`
	n.Do("POST", "/a/_search?timeout=10ms", negated).Expect(200, "timed_out", "true", "hits.hits", "[]", "aggregations.s.value", "0.0")
	if r := n.Do("POST", "/a/_search?timeout=10ms&allow_partial_search_results=false", endless); r.Status < http.StatusBadRequest {
		t.Error(r)
	}
	n.Must("PUT", "/_cluster/settings", `{"transient":{"search.default_search_timeout":"10ms"}}`)
	n.Do("POST", "/a/_search", endless).Expect(200, "timed_out", "true")
	n.Must("PUT", "/_cluster/settings", `{"transient":{"search.default_search_timeout":null}}`)

	c := dial(t, n).send(endlessSearch)
	n.Await("/_nodes/stats", pool+"active", "1")
	n.Must("POST", "/_tasks/_cancel?actions=*search", "")
	c.expect(400, "task_cancelled_exception")
	n.Await("/_nodes/stats", pool+"active", "0")
}

func TestFullDiskMakesIndicesReadOnly(t *testing.T) {
	var free atomic.Int64
	free.Store(500 << 20)
	config := nodetest.Configure(t, "cluster.routing.allocation.disk.threshold_enabled=true", "cluster.info.update.interval=1s")
	config.DiskSpace = func() (total, left int64) { return 1 << 30, free.Load() }
	n := nodetest.StartWith(t, config)
	n.Must("PUT", "/a/_doc/1?refresh", "{}")
	n.Must("PUT", "/b", "")

	free.Store(10 << 20)
	n.Await("/a/_settings", "a.settings.index.blocks.read_only_allow_delete", "true")
	n.Do("PUT", "/a/_doc/2", "{}").ExpectError(429, "cluster_block_exception", "flood-stage")
	n.Do("GET", "/a/_count", "").Expect(200, "count", "1")
	n.Must("DELETE", "/b", "")

	free.Store(500 << 20)
	n.Await("/a/_settings", "a.settings.index.blocks.read_only_allow_delete", "")
	n.Must("PUT", "/a/_doc/2", "{}")
}
