package server_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/server/nodetest"
)

func TestDanglingIndices(t *testing.T) {
	old := nodetest.Start(t)
	uuids := map[string]string{}
	for _, index := range []string{"kept", "dropped"} {
		old.Must("PUT", "/"+index, `{"settings":{"number_of_shards":2,"number_of_replicas":0},"aliases":{"birds":{}}}`)
		old.Must("POST", "/"+index+"/_bulk", `{"index":{"_id":"1"}}`+"\n"+`{"name":"wren"}`+"\n"+`{"index":{"_id":"2"}}`+
			"\n"+`{"size":9}`+"\n")
		uuids[index] = old.Must("GET", "/"+index, "").Get(index + ".settings.index.uuid")
	}
	old.Stop()

	config := nodetest.Configure(t)
	data := settings.PathData.Get(config.Settings)
	nodetest.StartWith(t, config).Stop()
	for _, folder := range []string{"indices", "definitions"} {
		if err := os.CopyFS(filepath.Join(data, folder),
			os.DirFS(filepath.Join(settings.PathData.Get(old.Config.Settings), folder))); err != nil {
			t.Fatal(err)
		}
	}
	n := nodetest.StartWith(t, config)
	listed := n.Do("GET", "/_dangling", "").Expect(200, "_nodes.successful", "1", "dangling_indices.1.node_ids.0", n.Cluster.Self.ID)
	if names := listed.Get("dangling_indices.*.index_name"); names != "kept,dropped" && names != "dropped,kept" {
		t.Error(listed)
	}

	kept, dropped := "/_dangling/"+uuids["kept"], "/_dangling/"+uuids["dropped"]
	n.Do("POST", kept, "").ExpectError(400, "illegal_argument_exception", "accept_data_loss must be set to true")
	n.Do("DELETE", "/_dangling/nothing?accept_data_loss=true", "").ExpectError(400, "illegal_argument_exception", "No dangling index found")
	n.Must("PUT", "/kept", "")
	n.Do("POST", kept+"?accept_data_loss=true", "").ExpectError(400, "resource_already_exists_exception", "kept")
	n.Must("DELETE", "/kept", "")
	n.Do("POST", kept+"?accept_data_loss=true", "").Expect(202, "acknowledged", "true")
	n.Must("GET", "/_cluster/health?wait_for_status=green", "")
	n.Do("GET", "/kept/_search?q=name:wren", "").Expect(200, "hits.hits.*._id", "1")
	n.Do("GET", "/kept", "").Expect(200, "kept.aliases", "{}", "kept.mappings.properties.size.type", "long")
	n.Do("PUT", "/kept/_doc/2", `{"size":10}`).Expect(200, "_version", "2")

	n.Do("DELETE", dropped+"?accept_data_loss=true", "").Expect(202, "acknowledged", "true")
	n.Do("GET", "/_dangling", "").Expect(200, "dangling_indices", "[]")
	n.Stop()
	if left, _ := filepath.Glob(filepath.Join(data, "*", "*"+uuids["dropped"]+"*")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
