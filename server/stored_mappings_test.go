package server_test

import (
	"strings"
	"testing"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/server/nodetest"
)

func TestNullValueThatIsNullIsRefused(t *testing.T) {
	n := nodetest.Start(t)
	for _, kind := range []string{"long", "double", "unsigned_long"} {
		n.Do("PUT", "/a", `{"mappings":{"properties":{"f":{"type":"`+kind+`","null_value":""}}}}`).
			ExpectError(400, "mapper_parsing_exception", "null_value")
	}
}

// putUnchecked changes a mapping as the first release could.
func putUnchecked(t *testing.T, n *nodetest.Node, index, mapping string) {
	t.Helper()
	id := n.Cluster.Master.State().Indices.Get(index).ID()
	if _, err := n.Cluster.Master.Submit(t.Context(),
		&state.PutMapping{Indices: []state.IndexID{id}, Mapping: []byte(mapping)}); err != nil {
		t.Fatal(err)
	}
}

func TestMappingThatNoNewIndexMayHaveIsRestoredAndCloned(t *testing.T) {
	n, _ := withRepository(t)
	n.Must("PUT", "/a", `{"settings":{"number_of_replicas":0},"mappings":{"properties":{"parts":{"type":"nested"}}}}`)
	putUnchecked(t, n, "a", `{"properties":{"parts":{"subobjects":false,"properties":{"id":{"type":"long"},"id.x":{"type":"long"}}}}}`)
	n.Must("PUT", "/a/_doc/1", `{"parts":{"id":1,"id.x":2}}`)
	n.Must("PUT", "/a/_settings", `{"mapping.total_fields.limit":1,"blocks.write":true}`)

	n.Must("PUT", "/_snapshot/r/s?wait_for_completion", "")
	n.Must("POST", "/_snapshot/r/s/_restore?wait_for_completion", `{"rename_pattern":"a","rename_replacement":"restored"}`)
	n.Must("POST", "/a/_clone/cloned", "")
	n.Must("GET", "/_cluster/health?wait_for_status=yellow&wait_for_no_initializing_shards", "")
	n.Do("POST", "/restored,cloned/_count", `{"query":{"nested":{"path":"parts","query":{"term":{"parts.id.x":2}}}}}`).
		Expect(200, "count", "2")
}

func TestMappingThatCannotBeLoadedStopsItsIndexAlone(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/sound/_doc/1", `{}`)
	n.Must("PUT", "/deep", `{"settings":{"mapping.depth.limit":1000}}`)
	field := strings.Repeat(`{"type":"keyword","fields":{"f":`, 100) + `{"type":"keyword"}` + strings.Repeat("}}", 100)
	putUnchecked(t, n, "deep", `{"properties":{"`+strings.Repeat("o.", 450)+`f":`+field+`}}`)
	stored := n.Cluster.Master.State().Indices.Get("deep").Mapping.JSON()
	n.Stop()

	n = nodetest.StartWith(t, n.Config)
	failed := n.Await("/_cluster/state/routing_table", "routing_table.indices.deep.shards.0.0.unassigned_info.reason", "ALLOCATION_FAILED")
	if !strings.Contains(failed.Body, "the stored mapping cannot be loaded") {
		t.Error(failed)
	}
	if kept := n.Cluster.Master.State().Indices.Get("deep").Mapping.JSON(); string(kept) != string(stored) {
		t.Errorf("the mapping became %s", kept)
	}
	n.Must("GET", "/_cluster/health/sound?wait_for_status=yellow", "")
	n.Do("GET", "/sound/_doc/1", "").Expect(200)
	n.Must("DELETE", "/deep", "")
}
