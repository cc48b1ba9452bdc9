package shapes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func withLogs(t *testing.T, settings ...string) *nodetest.Node {
	n := nodetest.Start(t, settings...)
	addLogs(n)
	return n
}

// addLogs writes an event for each minute from 10:00 to 10:05, of which the odd ones are errors.
func addLogs(n *nodetest.Node) {
	var bulk strings.Builder
	for i := range 6 {
		fmt.Fprintf(&bulk, "%s{\"@timestamp\":\"2026-03-01T10:0%d:00Z\",\"message\":\"request %s\",\"level\":%[3]q,\"bytes\":%[2]d}\n",
			create("logs-app-default"), i, []string{"info", "error"}[i%2])
	}
	n.Do("POST", "/_bulk?refresh", bulk.String()).Expect(200, "errors", "false")
}

func TestGrafana(t *testing.T) {
	const (
		header = `{"search_type":"query_then_fetch","ignore_unavailable":true,"index":"logs-*"}` + "\n"
		query  = `"query":{"bool":{"filter":[{"range":{"@timestamp":{"gte":1772359200000,"lte":1772359680000,"format":"epoch_millis"}}},` +
			`{"query_string":{"analyze_wildcard":true,"query":"message:err*"}}]}}`
		histogram = `{"date_histogram":{"field":"@timestamp","fixed_interval":"4m","min_doc_count":0,"format":"epoch_millis",` +
			`"extended_bounds":{"min":1772359200000,"max":1772359680000}},"aggs":{"1":{"avg":{"field":"bytes"}}}}`
		graph = `{"size":0,` + query +
			`,"aggs":{"3":{"terms":{"field":"level","size":10,"order":{"_key":"desc"},"min_doc_count":1},"aggs":{"2":` +
			histogram + "}}}}\n"
		logs = `{"size":500,` + query +
			`,"sort":[{"@timestamp":{"order":"desc","unmapped_type":"boolean"}},{"_doc":{"order":"desc"}}],"script_fields":{},` +
			`"fields":[{"field":"@timestamp","format":"strict_date_optional_time_nanos"}],` +
			`"highlight":{"fields":{"*":{}},"pre_tags":["@HIGHLIGHT@"],"post_tags":["@/HIGHLIGHT@"],"fragment_size":2147483647}}` + "\n"
	)
	n := withLogs(t)
	n.Do("GET", "/_cluster/health?wait_for_status=yellow", "").Expect(200, "timed_out", "false")
	n.Do("GET", "/logs-*/_field_caps?fields=*", "").Expect(200, "fields.@timestamp.date.aggregatable", "true")
	n.Do("GET", "/_resolve/index/*", "").Expect(200, "data_streams.0.name", "logs-app-default")
	n.Do("POST", "/_query", `{"query":"FROM logs-* | STATS AVG(bytes) BY level | SORT level"}`).Expect(200, "values.*.0", "3.0,2.0")
	n.Must("GET", "/logs-*/_mapping", "")
	n.Do("POST", "/_msearch?max_concurrent_shard_requests=5&ignore_throttled=false", header+graph+header+logs, "Content-Type", ndjson).
		Expect(200,
			"responses.0.aggregations.3.buckets.0.2.buckets.*.doc_count", "2,1,0",
			"responses.0.aggregations.3.buckets.0.2.buckets.*.1.value", "2.0,5.0,null",
			"responses.1.hits.hits.*._source.bytes", "5,3,1",
			"responses.1.hits.hits.0.fields.@timestamp.0", "2026-03-01T10:05:00.000Z",
			"responses.1.hits.hits.0.highlight.message.0", "request @HIGHLIGHT@error@/HIGHLIGHT@")
}

func TestElasticvue(t *testing.T) {
	const origin = "http://localhost:8080"
	n := withLogs(t, "http.cors.enabled=true", "http.cors.allow-origin="+origin)
	preflight := n.Must("OPTIONS", "/_search", "", "Origin", origin, "Access-Control-Request-Method", "POST",
		"Access-Control-Request-Headers", "content-type")
	if preflight.Header.Get("Access-Control-Allow-Origin") != origin {
		t.Error(preflight.Header)
	}
	get := func(path string) nodetest.Reply {
		return n.Do("GET", path, "", "Origin", origin, "Accept", "application/json")
	}
	get("/_cluster/stats").Expect(200, "indices.docs.count", "6", "nodes.count.total", "1")
	get("/_nodes").Expect(200, "_nodes.successful", "1")
	get("/_cat/indices/logs-*?h=index,health,status,uuid,pri,rep,docs.count,store.size,sc,cd&bytes=b&expand_wildcards=all").
		Expect(200, "0.pri", "1", "0.sc", "1")
	get("/_cat/nodes?h=ip,id,name,version,heap.percent,heap.current,heap.max,ram.percent,ram.current,ram.max,node.role,master,cpu,"+
		"load_1m,load_5m,load_15m,disk.used_percent,disk.used,disk.total&full_id=true").
		Expect(200, "0.id", n.Cluster.Self.ID, "0.master", "*")
	get("/_cat/shards?h=index,shard,prirep,state,node").Expect(200, "*.state", "STARTED,UNASSIGNED")
	for _, path := range []string{"/_template", "/_index_template", "/_snapshot"} {
		get(path).Expect(200)
	}
	n.Do("POST", "/*/_search", `{"query":{"query_string":{"query":"*"}},"size":10,"from":0,"sort":[]}`, "Origin", origin).
		Expect(200, "hits.total.value", "6")
}

// The fields that it requires are checked with the Go client's types.
func TestJavaClient(t *testing.T) {
	const mediaType = "application/vnd.elasticsearch+json; compatible-with=9"
	n := withLogs(t)
	send := func(method, path, body string) nodetest.Reply {
		return n.Do(method, path, body, "Accept", mediaType, "Content-Type", mediaType)
	}
	send("GET", "/_cluster/health", "").Expect(200, "unassigned_primary_shards", "0")
	send("POST", "/_bulk?refresh=wait_for", create("logs-app-default")+event).Expect(200, "items.0.create.result", "created")
	send("POST", "/logs-*/_search?typed_keys=true&search_type=query_then_fetch",
		`{"query":{"term":{"level":{"value":"error"}}},"version":true,"track_scores":false,
		"aggregations":{"levels":{"terms":{"field":"level"},"aggregations":{"most":{"max":{"field":"bytes"}}}}}}`).
		Expect(200, "hits.total.relation", "eq", "aggregations.sterms#levels.buckets.0.max#most.value", "5.0")
	send("GET", "/absent/_doc/1", "").Expect(404, "status", "404", "error.root_cause.0.type", "index_not_found_exception")
}
