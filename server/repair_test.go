package server_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/vfs"
	"github.com/taut-search/taut/server/nodetest"
)

// rollBackAfter runs changes on a node, and then puts back some of its files from before them.
func rollBackAfter(t *testing.T, n *nodetest.Node, changes func(*nodetest.Node), files ...string) {
	data, earlier := settings.PathData.Get(n.Config.Settings), t.TempDir()
	n.Stop()
	if err := os.CopyFS(earlier, os.DirFS(data)); err != nil {
		t.Fatal(err)
	}
	n = nodetest.StartWith(t, n.Config)
	changes(n)
	n.Stop()
	for _, name := range files {
		if err := os.RemoveAll(filepath.Join(data, name)); err != nil {
			t.Fatal(err)
		}
		if err := os.Rename(filepath.Join(earlier, name), filepath.Join(data, name)); err != nil {
			t.Fatal(err)
		}
	}
}

func repairAndStart(t *testing.T, config cluster.Config, newCluster bool) *nodetest.Node {
	options := cluster.RepairOptions{AcceptDataLoss: true, NewCluster: newCluster}
	if needed, err := cluster.Repair(vfs.OS, settings.PathData.Get(config.Settings), options, t.Logf); err != nil || !needed {
		t.Fatalf("the repair gave %t, %v", needed, err)
	}
	n := nodetest.StartWith(t, config)
	n.Must("GET", "/_cluster/health?wait_for_status=yellow", "")
	return n
}

func TestRepairKeepsNamesAsTheyLastWere(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/v1", `{"aliases":{"prod":{}}}`)
	n.Must("PUT", "/x/_doc/old", `{}`)
	n.Must("PUT", "/gone/_doc/1", `{}`)
	rollBackAfter(t, n, func(n *nodetest.Node) {
		n.Must("PUT", "/v2/_doc/1?refresh", `{}`)
		n.Must("POST", "/_aliases", `{"actions":[{"remove":{"index":"v1","alias":"prod"}},{"add":{"index":"v2","alias":"prod"}}]}`)
		n.Must("DELETE", "/x,gone", "")
		n.Must("PUT", "/x/_doc/new?refresh", `{}`)
		n.Must("POST", "/logs-a-b/_doc?refresh", `{"@timestamp":1}`)
		n.Must("POST", "/logs-a-b/_rollover", "")
	}, "state")
	if _, err := nodetest.TryStart(t, n.Config); err == nil {
		t.Fatal("the node started on a state that was rolled back")
	}
	n = repairAndStart(t, n.Config, false)
	n.Do("GET", "/prod/_search", "").Expect(200, "hits.hits.*._index", "v2", "_shards.total", "1")
	n.Do("GET", "/x/_search", "").Expect(200, "hits.hits.*._id", "new")
	n.Do("GET", "/gone", "").Expect(404)
	n.Must("POST", "/logs-a-b/_doc?refresh", `{"@timestamp":2}`)
	n.Do("GET", "/logs-a-b/_count", "").Expect(200, "count", "2", "_shards.total", "2")
	n.Do("GET", "/_data_stream/logs-a-b", "").Expect(200, "data_streams.0.generation", "2")
}

func TestShardDoesNotServeUnderAnOlderMapping(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a/_doc/1", `{"early":1}`)
	rollBackAfter(t, n, func(n *nodetest.Node) { n.Must("PUT", "/a/_doc/2", `{"late":1}`) }, "state", "node.id")
	n = nodetest.StartWith(t, n.Config)
	n.Await("/_cluster/state/routing_table", "routing_table.indices.a.shards.0.0.unassigned_info.reason", "ALLOCATION_FAILED")
	n.Stop()
	repairAndStart(t, n.Config, true).Do("GET", "/a/_count?q=late:1", "").Expect(200, "count", "1")
}
