package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

const settled = "/_cluster/health?wait_for_no_relocating_shards&wait_for_no_initializing_shards&wait_for_status="

func command(name, parameters string) string {
	return fmt.Sprintf(`{"commands":[{%q:{"index":"a","shard":0,%s}}]}`, name, parameters)
}

func TestRerouteMovesAndRefuses(t *testing.T) {
	nodes := nodetest.StartCluster(t, 3, "cluster.routing.rebalance.enable=none")
	n := nodes[0]
	n.Must("PUT", "/a?wait_for_active_shards=all", `{"settings":{"routing.allocation.exclude._name":"n3"}}`)
	n.Must("PUT", "/a/_doc/1?refresh", `{"f":1}`).Expect(201, "_shards", `{"total":2,"successful":2,"failed":0}`)
	move := command("move", `"from_node":"n1","to_node":"n3"`)

	n.Do("POST", "/_cluster/reroute", move).ExpectError(400, "illegal_argument_exception", "index.routing.allocation.exclude._name: n3")
	if r := n.Must("POST", "/_cluster/reroute?explain&metric=none", move); !strings.Contains(r.Body, `"decider":"filter","decision":"NO"`) {
		t.Errorf("the explanation is %s", r)
	}
	for body, mention := range map[string]string{
		command("move", `"from_node":"n3","to_node":"n1"`):                       "has no copy on node",
		command("move", `"from_node":"n1","to_node":"n2"`):                       "already allocated to this node",
		command("move", `"from_node":"n1","to_node":"n9"`):                       "failed to resolve [n9]",
		command("move", `"from_node":"n1"`):                                      "requires [index, shard, from_node, to_node]",
		command("allocate_replica", `"node":"n3"`):                               "already assigned",
		command("allocate_empty_primary", `"node":"n3"`):                         "accept_data_loss",
		command("allocate_empty_primary", `"node":"n3","accept_data_loss":true`): "already assigned",
	} {
		n.Do("POST", "/_cluster/reroute", body).ExpectError(400, "illegal_argument_exception", mention)
	}
	n.Do("POST", "/_cluster/reroute", command("jump", `"node":"n1"`)).ExpectError(400, "x_content_parse_exception", "jump")

	n.Must("PUT", "/a/_settings", `{"routing.allocation.exclude._name":null}`)
	if r := n.Must("POST", "/_cluster/reroute?dry_run", move); !strings.Contains(r.Body, "RELOCATING") {
		t.Errorf("the dry run shows %s", r)
	}
	n.Do("GET", "/_cat/allocation?format=json&s=node", "").Expect(200, "*.shards", "1,1,0")
	n.Must("POST", "/_cluster/reroute", move)
	n.Must("GET", settled+"green", "")
	n.Do("GET", "/_cat/allocation?format=json&s=node", "").Expect(200, "*.shards", "0,1,1")
	n.Do("GET", "/a/_count?preference=_only_nodes:n3", "").Expect(200, "count", "1")
	n.Do("GET", "/a/_recovery?detailed", "").Expect(200, "a.shards.1.type", "PEER", "a.shards.1.stage", "DONE",
		"a.shards.1.target.name", "n3", "a.shards.1.translog.recovered", "1")
	n.Do("GET", "/_cat/recovery/a?format=json&h=target_node,stage&s=target_node", "").Expect(200, "*.target_node", "n2,n3")
	n.Do("GET", "/_recovery?active_only", "").Expect(200, "a", "")
}

func TestLostPrimaryIsExplainedAndForced(t *testing.T) {
	n := nodetest.Start(t, "node.name=n1")
	holder := nodetest.Start(t, "node.name=n2", "node.roles=data", "discovery.seed_hosts="+n.Cluster.Self.Address)
	n.Do("GET", "/_cluster/allocation/explain", "").ExpectError(400, "illegal_argument_exception", "no unassigned shards")
	n.Must("PUT", "/a", `{"settings":{"routing.allocation.require._name":"n2"}}`)
	n.Must("PUT", "/a/_doc/1", `{}`)
	n.Do("GET", "/_cluster/allocation/explain", "").Expect(200, "primary", "false", "can_allocate", "no",
		"node_allocation_decisions.*.deciders.0.decider", "filter,same_shard")
	n.Do("POST", "/_cluster/allocation/explain?include_disk_info", `{"index":"a","shard":0,"primary":true}`).Expect(200,
		"current_node.name", "n2", "can_remain_on_current_node", "yes", "cluster_info.nodes."+holder.Cluster.Self.ID+".node_name", "n2")

	holder.Kill()
	n.Do("GET", "/_cluster/health?wait_for_nodes=1", "").Expect(200, "status", "red")
	n.Do("GET", "/_cluster/allocation/explain", "").
		Expect(200, "primary", "true", "can_allocate", "no_valid_shard_copy", "unassigned_info.reason", "NODE_LEFT")
	n.Do("GET", "/_cat/allocation?format=json", "").Expect(200, "*.node", "n1,UNASSIGNED", "*.shards", "0,2")
	n.Must("POST", "/_cluster/reroute", command("allocate_empty_primary", `"node":"n1","accept_data_loss":true`))
	n.Must("GET", settled+"yellow", "")
	n.Do("GET", "/a/_count", "").Expect(200, "count", "0")
}

func TestSearchShardsAndSniffing(t *testing.T) {
	nodes := nodetest.StartCluster(t, 3, "node.attr.zone=a")
	nodes[0].Must("PUT", "/a?wait_for_active_shards=all", `{"settings":{"number_of_shards":3,"auto_expand_replicas":"0-all"}}`)
	for _, n := range nodes {
		n.Must("GET", settled+"green", "")
	}
	sticky := nodes[0].Must("GET", "/a/_search_shards?preference=me", "").Expect(200, "shards.*.2.state", "STARTED,STARTED,STARTED")
	for _, n := range nodes {
		n.Do("GET", "/a/_search_shards?preference=me", "").Expect(200, "shards", sticky.Get("shards"))
		n.Do("GET", "/a/_search_shards?preference=_shards:1%7C_only_local", "").Expect(200, "shards.*.*.node", n.Cluster.Self.ID)
		own := "nodes." + n.Cluster.Self.ID
		for _, path := range []string{"/_nodes/http", "/_nodes/_all/http", "/_nodes"} {
			nodes[1].Do("GET", path, "").Expect(200, "_nodes.total", "3", own+".http.publish_address", n.Address,
				own+".attributes.zone", "a")
		}
		n.Do("GET", "/_nodes/_local/_none", "").Expect(200, "_nodes.total", "1", own+".roles", `["data","ingest","master"]`,
			own+".http", "")
	}
	nodes[0].Do("GET", "/a/_search_shards?routing=x", "").Expect(200, "shards.1", "")
}
