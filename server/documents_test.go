package server_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

const (
	conflict = "version_conflict_engine_exception"
	invalid  = "action_request_validation_exception"
)

func ndjson(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

// fromAnyNode runs a test on one node, and then through a node that holds no data.
func fromAnyNode(t *testing.T, test func(*testing.T, *nodetest.Node)) {
	t.Run("local", func(t *testing.T) { test(t, nodetest.Start(t)) })
	t.Run("remote", func(t *testing.T) {
		holder := nodetest.Start(t)
		test(t, nodetest.Start(t, "node.name=proxy", "node.roles=", "discovery.seed_hosts="+holder.Cluster.Self.Address))
	})
}

func TestDocumentLife(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		const source = `{ "big": 9007199254740993,  "text": "<\u00e9>" }`
		n.Do("DELETE", "/a/_doc/1", "").ExpectError(404, "index_not_found_exception", "[a]")
		n.Do("PUT", "/a/_doc/1", "\uFEFF"+source).Expect(201, "result", "created", "_seq_no", "0",
			"_shards", `{"total":2,"successful":1,"failed":0}`)
		n.Do("GET", "/a/_doc/1", "").Expect(200, "_source", source, "_version", "1", "found", "true")
		n.Do("GET", "/a/_doc/1?realtime=false&refresh&_source_excludes=text", "").Expect(200, "_source", `{"big":9007199254740993}`)
		n.Do("GET", "/a/_source/1?_source=big", "").Expect(200, "big", "9007199254740993", "text", "")
		n.Do("GET", "/a/_doc/1?version=2", "").ExpectError(409, conflict, "current version [1]")
		n.Do("PUT", "/a/_create/1", "{}").ExpectError(409, conflict, "[1]: version conflict, document already exists")
		n.Do("PUT", "/a/_doc/1?if_seq_no=5&if_primary_term=1", "{}").ExpectError(409, conflict, "required seqNo [5]")
		n.Do("PUT", "/a/_doc/1?if_seq_no=0&if_primary_term=1&refresh", "{}").Expect(200, "result", "updated", "forced_refresh", "true")
		n.Do("PUT", "/a/_doc/1?version=2", "{}").ExpectError(400, invalid, "internal versioning")
		n.Do("PUT", "/a/_doc/1?version=2&version_type=external", "{}").Expect(409)
		n.Do("DELETE", "/a/_doc/1?version=2&version_type=external_gte", "").Expect(200, "result", "deleted", "_version", "2")
		n.Do("DELETE", "/a/_doc/1", "").Expect(404, "result", "not_found")
		n.Do("GET", "/a/_doc/1", "").Expect(404, "found", "false")
		n.Do("HEAD", "/a/_source/1", "").Expect(404)
		n.Do("PUT", "/a/_doc/"+strings.Repeat("x", 513), "{}").ExpectError(400, invalid, "512 bytes")
		n.Do("PUT", "/a/_doc/2", `{"big":"x"}`).ExpectError(400, "document_parsing_exception", "[big]")
		n.Do("PUT", "/a/_doc/2?pipeline=p", "{}").ExpectError(400, illegal, "pipeline with id [p] does not exist")
		n.Do("PUT", "/a/_doc/2?wait_for_active_shards=all&timeout=10ms", "{}").
			ExpectError(503, "unavailable_shards_exception", "active copies")
	})
}

func TestUpdate(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		n.Do("POST", "/a/_update/1", `{"doc":{"x":1}}`).ExpectError(404, "document_missing_exception", "[1]: document missing")
		n.Do("POST", "/a/_update/1", `{"doc":{"x":1},"upsert":{"big":9007199254740993,"o":{"p":1}}}`).Expect(201, "result", "created")
		n.Do("POST", "/a/_update/1?_source", `{"doc":{"o":{"q":2}}}`).
			Expect(200, "result", "updated", "get._source", `{"big":9007199254740993,"o":{"p":1,"q":2}}`)
		n.Do("POST", "/a/_update/1", `{"doc":{"o":{"q":2}}}`).Expect(200, "result", "noop", "_version", "2", "_shards.total", "0")
		n.Do("POST", "/a/_update/1", `{"doc":{},"detect_noop":false}`).Expect(200, "result", "updated", "_version", "3")
		n.Do("POST", "/a/_update/1?if_seq_no=0&if_primary_term=1", `{"doc":{}}`).ExpectError(409, conflict, "seqNo [2]")
		n.Do("POST", "/a/_update/1", `{"dok":{}}`).ExpectError(400, "x_content_parse_exception", "[dok]")
		n.Must("PUT", "/bare", `{"mappings":{"_source":{"enabled":false}}}`)
		n.Must("PUT", "/bare/_doc/1", `{"x":1}`)
		n.Do("POST", "/bare/_update/1", `{"doc":{}}`).ExpectError(400, "document_source_missing_exception", "[1]")
	})
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	const writers, each = 6, 15
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"mappings":{"dynamic":false}}`)
	var running sync.WaitGroup
	for w := range writers {
		running.Go(func() {
			for i := range each {
				if r := n.Do("POST", "/a/_update/1?retry_on_conflict=100",
					fmt.Sprintf(`{"doc":{"k%d_%d":1},"doc_as_upsert":true}`, w, i)); r.Status/100 != 2 {
					t.Error(r)
				}
			}
		})
	}
	running.Wait()
	if got := strings.Count(n.Must("GET", "/a/_source/1", "").Body, ":"); got != writers*each {
		t.Errorf("%d keys are left of %d", got, writers*each)
	}
}

func TestBulk(t *testing.T) {
	fromAnyNode(t, func(t *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/a", `{"settings":{"number_of_shards":3}}`)
		r := n.Do("POST", "/a/_bulk?refresh=wait_for", ndjson(
			`{"index":{"_id":"1"}}`, `{"n":1}`,
			`{"update":{"_id":"1"}}`, `{"doc":{"m":2}}`,
			`{"update":{"_id":"1","_source":true}}`, `{"doc":{"o":3}}`,
			`{"delete":{"_id":"1"}}`,
			`{"update":{"_id":"1"}}`, `{"doc":{"p":4}}`,
			`{"create":{"_id":"1"}}`, `{"q":5}`,
			`{"index":{"_id":"1"}}`, `{"n":"not a number"}`,
			`{"index":{"_id":"2"}}`, `{"broken":`,
			`{"index":{"_index":"Bad"}}`, `{}`,
			`{"create":{"_index":"b"}}`, `{}`,
		)).Expect(200, "errors", "true",
			"items.0.index.status", "201", "items.1.update._version", "2", "items.2.update.get._source", `{"n":1,"m":2,"o":3}`,
			"items.3.delete.result", "deleted", "items.4.update.status", "404", "items.5.create._version", "5",
			"items.6.index.error.type", "document_parsing_exception", "items.7.index.status", "400",
			"items.8.index.error.type", "invalid_index_name_exception", "items.9.create.result", "created")
		n.Do("GET", "/a,b/_search?sort=_index", "").Expect(200, "hits.hits.*._id", "1,"+r.Get("items.9.create._id"),
			"hits.hits.0._source", `{"q":5}`)

		r = n.Must("PUT", "/a/_bulk", strings.Repeat(ndjson(`{"index":{}}`, `{"n":1}`), 500))
		ids := strings.Split(r.Get("items.*.index._id"), ",")
		if !strings.Contains(r.Body, `"errors":false,"items":[`) || !slices.IsSorted(ids) || len(slices.Compact(ids)) != 500 ||
			len(ids[0]) != 20 {
			t.Error(r)
		}
		n.Do("POST", "/a/_bulk", ndjson(`{"delete":{"_id":"1"}}`, `{"oops":{}}`)).ExpectError(400, illegal, "line [2]")
		n.Must("HEAD", "/a/_doc/1", "")
	})
}

func TestRacingFieldsGetOneType(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"settings":{"number_of_shards":4}}`)
	var body string
	for i := range 40 {
		body += ndjson(fmt.Sprintf(`{"index":{"_id":"%d"}}`, i), []string{`{"f":1}`, `{"f":"a"}`}[i%2])
	}
	stored := strings.Count(n.Must("POST", "/a/_bulk?refresh", body).Body, `"created"`)
	if kind := n.Must("GET", "/a/_mapping", "").
		Get("a.mappings.properties.f.type"); stored != map[string]int{"long": 20, "text": 40}[kind] {
		t.Errorf("%d documents were stored under the type %s", stored, kind)
	}
	n.Do("GET", "/a/_count?q=f:1", "").Expect(200, "count", "20")
}

func TestRoutingAndMultiGet(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/a", `{"settings":{"number_of_shards":5},"mappings":{"_routing":{"required":true},`+
			`"properties":{"k":{"type":"keyword","store":true}}}}`)
		n.Do("PUT", "/a/_doc/1", "{}").ExpectError(400, "routing_missing_exception", "[a]/[1]")
		n.Must("PUT", "/a/_doc/1?routing=user-42&refresh", `{"k":"v"}`)
		n.Do("POST", "/a/_mget",
			`{"docs":[{"_id":"1","routing":"user-42","stored_fields":["k"]},{"_id":"1","routing":"hello"},{"_id":"1"},`+
				`{"_index":"no","_id":"1"}]}`).
			Expect(200, "docs.0._routing", "user-42", "docs.0.fields.k", `["v"]`, "docs.0._source", "", "docs.1.found", "false",
				"docs.2.error.type", "routing_missing_exception", "docs.3.error.root_cause.0.index", "no")
		n.Do("GET", "/a/_count?routing=user-42,hello", "").Expect(200, "count", "1", "_shards.total", "2")
		n.Do("GET", "/a/_count?preference=_shards:1", "").Expect(200, "count", "1", "_shards.total", "1")
		n.Do("GET", "/a/_count?routing=hello", "").Expect(200, "count", "0")
	})
}
