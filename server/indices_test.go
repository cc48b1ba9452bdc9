package server_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

const notFound = "index_not_found_exception"

func TestCreateAndDeleteIndex(t *testing.T) {
	n := nodetest.Start(t)
	n.Do("PUT", "/a", `{"settings":{"index":{"number_of_shards":2}},"mappings":{"properties":{"x":{"type":"long"}}}}`).
		Expect(200, "acknowledged", "true", "shards_acknowledged", "true", "index", "a")
	n.Do("PUT", "/a", "").ExpectError(400, "resource_already_exists_exception", "already exists")
	read := n.Do("GET", "/a", "").Expect(200, "a.aliases", "{}", "a.mappings.properties.x.type", "long",
		"a.settings.index.number_of_shards", "2")
	n.Must("PUT", "/copy", read.Get("a"))
	if n.Must("GET", "/copy", "").Get("copy.settings.index.uuid") == read.Get("a.settings.index.uuid") {
		t.Error("the copy has the same uuid")
	}
	for _, name := range []string{"Upper", "_under", "a%20b", "a*", "a:b", "%2E%2E", "a%2Fb", strings.Repeat("x", 256)} {
		n.Do("PUT", "/"+name, "").ExpectError(400, "invalid_index_name_exception", "Invalid index name")
	}
	n.Do("PUT", "/b", `{"settings":{"nope":1}}`).ExpectError(400, illegal, "unknown setting [index.nope]")
	n.Do("PUT", "/b", `{"mapping":{}}`).ExpectError(400, "parse_exception", "[mapping]")
	n.Do("PUT", "/b", `{"settings":{"number_of_shards":2,"number_of_routing_shards":3}}`).ExpectError(400, illegal, "multiple")
	n.Do("DELETE", "/*", "").ExpectError(400, illegal, "Wildcard")
	n.Do("DELETE", "/a,b", "").ExpectError(404, notFound, "[b]")
	n.Must("DELETE", "/a,b?ignore_unavailable", "")
	n.Do("HEAD", "/a", "").Expect(404)
}

func TestIndexExpressions(t *testing.T) {
	n := nodetest.Start(t)
	for name, body := range map[string]string{"log-1": "", "log-2": "", "other": "", "log-h": `{"settings":{"hidden":true}}`} {
		n.Must("PUT", "/"+name, body)
	}
	for expression, want := range map[string]string{
		"_all?":                     "log-1,log-2,other",
		"other,log*,-*2?":           "log-1,other",
		"l*-*?expand_wildcards=all": "log-1,log-2,log-h",
		"log-h,none*?":              "log-h",
		"*?expand_wildcards=closed": "",
	} {
		n.Do("GET", "/_cat/indices/"+expression+"&format=json", "").Expect(200, "*.index", want)
	}
	n.Do("GET", "/none*/_search?allow_no_indices=false", "").ExpectError(404, notFound, "none*")
	n.Do("GET", "/remote:log-1/_search?ignore_unavailable", "").ExpectError(400, illegal, "cross-cluster search")
}

func TestMappingAndSettingsChanges(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/a", "")
		n.Must("PUT", "/a/_mapping", `{"properties":{"x":{"type":"long"}}}`)
		n.Do("PUT", "/a/_mapping", `{"properties":{"x":{"type":"ip"}}}`).ExpectError(400, illegal, "[x]")
		n.Do("GET", "/_all/_mappings", "").Expect(200, "a.mappings.properties.x.type", "long")
		n.Must("PUT", "/a/_settings", `{"settings":{"refresh_interval":"-1","index.blocks.write":true}}`)
		n.Do("GET", "/a/_settings/*refresh*?flat_settings", "").Expect(200, "a.settings", `{"index.refresh_interval":"-1"}`)
		n.Do("PUT", "/a/_doc/1", "{}").ExpectError(403, "cluster_block_exception", "index write")
		n.Must("GET", "/a/_count", "")
		n.Must("PUT", "/a/_settings", `{"blocks.write":null,"refresh_interval":null}`)
		n.Do("GET", "/_settings?include_defaults", "").Expect(200, "a.defaults.index.refresh_interval", "1s")
		n.Do("PUT", "/a/_settings", `{"number_of_shards":2}`).ExpectError(400, illegal, "non dynamic")
		n.Must("PUT", "/a/_doc/1", "{}")
	})
}

func TestClusterSettings(t *testing.T) {
	n := nodetest.Start(t, "search.max_buckets=77")
	n.Do("PUT", "/_cluster/settings", `{"persistent":{"action":{"auto_create_index":"-no*,+*"}}}`).
		Expect(200, "persistent.action.auto_create_index", "-no*,+*", "transient", "{}")
	n.Do("POST", "/nope/_doc", "{}").ExpectError(404, notFound, "auto_create_index")
	n.Must("POST", "/yes/_doc", "{}")
	n.Do("PUT", "/_cluster/settings", `{"transient":{"http.port":1}}`).ExpectError(400, illegal, "not dynamically updateable")
	n.Do("PUT", "/_cluster/settings", `{"transient":{"search.max_buckets":"many"}}`).ExpectError(400, illegal, "[many]")
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"action.*":null}}`)
	n.Do("GET", "/_cluster/settings?include_defaults", "").Expect(200, "persistent", "{}", "defaults.search.max_buckets", "77")
}

func TestMaintenanceAndStats(t *testing.T) {
	fromAnyNode(t, func(t *testing.T, n *nodetest.Node) {
		const everyPrimary = `{"total":4,"successful":2,"failed":0}`
		n.Must("PUT", "/a", `{"settings":{"number_of_shards":2,"refresh_interval":-1}}`)
		for _, id := range []string{"1", "k3", "k4", "1"} {
			n.Must("PUT", "/a/_doc/"+id, `{"x":1}`)
			n.Do("GET", "/a/_refresh", "").Expect(200, "_shards", everyPrimary)
		}
		n.Do("POST", "/a/_flush", "").Expect(200, "_shards", everyPrimary)
		n.Do("POST", "/_forcemerge?max_num_segments=1", "").Expect(200, "_shards", everyPrimary)
		n.Do("POST", "/_forcemerge?max_num_segments=1&only_expunge_deletes", "").ExpectError(400, invalid, "mutually exclusive")
		r := n.Do("GET", "/_stats?level=shards&human", "").
			Expect(200, "_all.primaries.docs.count", "3", "indices.a.total.indexing.index_total", "4",
				"indices.a.total.segments.count", "2", "indices.a.shards.1.0.docs.count", "1", "indices.a.health", "yellow")
		if !strings.HasSuffix(r.Get("_all.total.store.size"), "b") {
			t.Error(r)
		}
		n.Do("GET", "/a/_stats/docs?level=cluster", "").Expect(200, "_all.total.store", "", "indices", "")
	})
}

func TestHealth(t *testing.T) {
	n := nodetest.Start(t)
	n.Do("GET", "/_cluster/health?wait_for_nodes=ge(1)", "").Expect(200, "status", "green", "unassigned_primary_shards", "0")
	n.Do("GET", "/_cluster/health/a?timeout=10ms", "").Expect(408, "status", "red", "timed_out", "true")
	n.Must("PUT", "/a", "")
	n.Do("GET", "/_cluster/health?wait_for_status=green&timeout=10ms&level=shards", "").
		Expect(408, "status", "yellow", "active_shards_percent_as_number", "50", "indices.a.shards.0.primary_active", "true")
	waiter := make(chan nodetest.Reply)
	go func() { waiter <- n.Do("GET", "/_cluster/health/a?wait_for_status=green", "") }()
	n.Must("PUT", "/a/_settings", `{"number_of_replicas":0}`)
	(<-waiter).Expect(200, "status", "green")
}

func TestCat(t *testing.T) {
	n := nodetest.Start(t, "node.name=solo")
	n.Must("PUT", "/a/_doc/1?refresh", "{}")
	n.Must("PUT", "/long-name", `{"settings":{"number_of_shards":10,"number_of_replicas":0}}`)
	for path, want := range map[string]string{
		"indices?v&h=i,pri,dc&s=pri:desc":  "i         pri dc\nlong-name  10  0\na           1  1\n",
		"indices?health=yellow&bytes=b":    `yellow open a \S{22} 1 1 1 0 \d+ \d+ \d+\n`,
		"indices/a?pri&h=sc&format=json":   `\[\{"sc":"1","pri.segments.count":"1"\}\]`,
		"shards/a?h=p,st,node,ur":          "p STARTED    solo \nr UNASSIGNED      INDEX_CREATED\n",
		"nodes?h=name,node.role,m,heap.p*": `solo dim \* \d+\n`,
		"master":                           `\S{22} 127.0.0.1 127.0.0.1 solo\n`,
		"health?ts=false":                  `elasticsearch yellow 1 1 11 11 0 0 1 0 0 - 91.7%\n`,
		"master?help":                      `id   \|   \| node id\n(.*\n){3}`,
	} {
		if r := n.Must("GET", "/_cat/"+path, ""); !regexp.MustCompile("^" + want + "$").MatchString(r.Body) {
			t.Error(r)
		}
	}
	n.Do("GET", "/_cat/shards/a", "", "Accept", "application/json").Expect(200, "*.docs", "1,null")
	n.Do("GET", "/_cat/nodes?s=nope", "").ExpectError(400, illegal, "nope")
}
