package server_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/server/nodetest"
)

func TestStoppingNodeFinishesItsWrites(t *testing.T) {
	nodes := nodetest.StartCluster(t, 3)
	nodes[0].Must("PUT", "/a?wait_for_active_shards=all", `{"settings":{"number_of_shards":3}}`)
	var created atomic.Int64
	var started, clients sync.WaitGroup
	for range 4 {
		started.Add(1)
		clients.Go(func() {
			reply := nodes[2].Do("POST", "/a/_doc", `{}`)
			started.Done()
			for reply.Status == http.StatusCreated {
				created.Add(1)
				reply = nodes[2].Do("POST", "/a/_doc", `{}`)
			}
			if reply.Status != 0 { // the port has closed
				t.Error(reply)
			}
		})
	}
	started.Wait()
	nodes[2].Stop()
	clients.Wait()
	nodes[0].Must("POST", "/a/_refresh", "")
	nodes[0].Do("GET", "/a/_count", "").Expect(http.StatusOK, "count", fmt.Sprint(created.Load()))
}

func TestStoppingNodeDoesNotWaitForAnAbsentPrimary(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a?wait_for_active_shards=0", `{"settings":{"routing.allocation.require._name":"nowhere"}}`)
	writer := dial(t, n).send(post("/a/_doc?timeout=1h", "Content-Length: 2") + "{}")
	n.Await("/_nodes/usage", "nodes."+n.Cluster.Self.ID+".rest_actions.index_document_action", "1")
	n.Stop()
	writer.expect(http.StatusServiceUnavailable, "unavailable_shards_exception")
}

func TestStoppingNodeCancelsRequestsThatOnlyWait(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"settings":{"refresh_interval":-1}}`)
	forReplica := dial(t, n).send(post("/a/_doc?wait_for_active_shards=2&timeout=1h", "Content-Length: 2") + "{}")
	forRefresh := dial(t, n).send(post("/a/_doc/1?refresh=wait_for", "Content-Length: 2") + "{}")
	n.Await("/a/_stats", "_all.primaries.indexing.index_total", "1")
	n.Await("/_nodes/usage", "nodes."+n.Cluster.Self.ID+".rest_actions.index_document_action", "2")
	n.Stop()
	forReplica.expect(http.StatusServiceUnavailable, "unavailable_shards_exception")
	forRefresh.expect(http.StatusCreated, `"successful":1,"failed":0`)
}

func TestSearchWhoseAnswerIsLostLeavesNoContext(t *testing.T) {
	holder := nodetest.Start(t)
	loadNumbers(holder, "a", 3, 0, 30)
	config := nodetest.Configure(t, "node.name=proxy", "node.roles=", "discovery.seed_hosts="+holder.Cluster.Self.Address)
	network := &lossyNetwork{Network: transport.TCP, marker: "search/query"}
	config.Network = network
	n := nodetest.StartWith(t, config)
	n.Do("GET", "/a/_search?scroll=1h", "").Expect(http.StatusServiceUnavailable)
	stats := "nodes." + holder.Cluster.Self.ID + ".indices.search."
	holder.Await("/_nodes/stats", stats+"open_contexts", "0")
}
