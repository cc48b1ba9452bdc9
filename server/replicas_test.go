package server_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/taut-search/taut/cluster/transport/simnet"
	"github.com/taut-search/taut/server/nodetest"
)

func TestWritesWaitForAndCountTheirCopies(t *testing.T) {
	n := nodetest.StartCluster(t, 2)[0]
	n.Must("PUT", "/a?wait_for_active_shards=2", `{"settings":{"number_of_replicas":2}}`)
	n.Do("PUT", "/a/_doc/1?wait_for_active_shards=2", `{}`).Expect(201, "_shards", `{"total":3,"successful":2,"failed":0}`)
	n.Do("PUT", "/a/_doc/2?wait_for_active_shards=all&timeout=10ms", `{}`).
		ExpectError(503, "unavailable_shards_exception", "Not enough active copies")
	n.Must("PUT", "/a/_settings", `{"number_of_replicas":0}`)
	n.Do("PUT", "/a/_doc/2?wait_for_active_shards=all", `{}`).Expect(201, "_shards", `{"total":1,"successful":1,"failed":0}`)
	n.Must("PUT", "/a/_settings", `{"number_of_replicas":1}`)
	n.Do("PUT", "/a/_doc/3?wait_for_active_shards=all&refresh", `{"new":"field"}`).Expect(201, "_shards.successful", "2")
	for _, node := range []string{"n1", "n2"} {
		n.Do("GET", "/a/_count?preference=_only_nodes:"+node, "").Expect(200, "count", "3")
		n.Do("GET", "/a/_count?q=new:field&preference=_only_nodes:"+node, "").Expect(200, "count", "1")
	}
}

// One copy is built later than the others, and so has other segments.
func TestTiesKeepOneOrderOnEveryCopy(t *testing.T) {
	nodes := nodetest.StartCluster(t, 3)
	n := nodes[0]
	n.Must("PUT", "/a?wait_for_active_shards=all", `{"settings":{"number_of_shards":2}}`)
	for round := range 6 {
		var body strings.Builder
		for i := range 20 {
			body.WriteString(ndjson(fmt.Sprintf(`{"index":{"_id":"%d"}}`, (round*7+i*13)%50), fmt.Sprintf(`{"tie":%d}`, i%2)))
		}
		n.Must("POST", "/a/_bulk?refresh", body.String()).Expect(200, "errors", "false")
		if round == 2 {
			n.Must("POST", "/a/_forcemerge?max_num_segments=1", "")
			n.Must("PUT", "/a/_settings", `{"number_of_replicas":2}`)
		}
	}
	for _, each := range nodes {
		each.Must("GET", settled+"green", "")
	}
	for _, query := range []string{"size=50", "size=50&sort=tie", "size=50&sort=tie:desc", "size=7&from=9&sort=_doc"} {
		want := n.Must("GET", "/a/_search?preference=_only_local&"+query, "").Get("hits.hits.*._id")
		for _, other := range nodes[1:] {
			other.Do("GET", "/a/_search?preference=_only_local&"+query, "").Expect(200, "hits.hits.*._id", want)
		}
	}
}

// A lost reply makes the coordinator send a write again that has already run.
func TestResendsDuplicateNoGeneratedID(t *testing.T) {
	network := simnet.New(1)
	start := func(pairs ...string) *nodetest.Node {
		config := nodetest.Configure(t, pairs...)
		config.Network = network.Process("127.0.0.1")
		return nodetest.StartWith(t, config)
	}
	n := start("node.roles=master", "transport.port=1")
	start("node.roles=data", "transport.port=2", "discovery.seed_hosts=127.0.0.1:1")
	n.Must("GET", "/_cluster/health?wait_for_nodes=2", "")
	n.Must("PUT", "/a", `{"settings":{"number_of_replicas":0}}`)
	network.Degrade(0, 0.15)
	for range 40 {
		n.Do("POST", "/a/_doc", `{}`).Expect(201)
	}
	network.Degrade(0, 0)
	n.Must("GET", settled+"green", "")
	n.Must("POST", "/a/_refresh", "")
	n.Do("GET", "/a/_count", "").Expect(200, "count", "40")
}

func TestRollingRestartFailsNoRequest(t *testing.T) {
	nodes := nodetest.StartCluster(t, 3)
	seed := nodes[0].Cluster.Self.Address
	client := nodetest.Start(t, "node.roles=", "discovery.seed_hosts="+seed)
	client.Must("PUT", "/a?wait_for_active_shards=all", `{"settings":{"number_of_shards":3}}`)
	client.Must("PUT", "/a/_doc/counter?refresh", `{"n":0}`)

	var done atomic.Bool
	var created atomic.Int64
	var clients sync.WaitGroup
	for _, request := range []func(){
		func() { client.Do("PUT", fmt.Sprint("/a/_create/", created.Add(1)), `{"n":1}`).Expect(201) },
		func() { client.Do("GET", "/a/_search?sort=n", "").Expect(200, "_shards.failed", "0") },
		func() { client.Do("GET", "/a/_doc/counter", "").Expect(200) },
		func() { client.Do("POST", "/a/_refresh", "").Expect(200, "_shards.failed", "0") },
	} {
		clients.Go(func() {
			for !done.Load() && !t.Failed() {
				request()
			}
		})
	}
	func() {
		defer clients.Wait()
		defer done.Store(true)
		for _, n := range nodes {
			n.Stop()
			restarted := nodetest.StartWith(t, n.Config)
			restarted.Must("GET", settled+"green&wait_for_nodes=4", "")
		}
	}()
	client.Must("POST", "/a/_refresh", "")
	client.Do("GET", "/a/_count", "").Expect(200, "count", fmt.Sprint(1+created.Load()))
}
