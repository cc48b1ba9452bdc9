package cluster_test

import (
	"testing"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
)

func TestReadFindsACopyThatMovedWhileItsNodeLagged(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		reader := c.join("node.roles=ingest")
		c.createIndex(docs, 1, 0)
		id, from := c.state().Indices.Get(docs).ShardID(0), c.holders(docs)[0]
		to := c.other(from, reader)
		node := reader.process.Load().Node
		plan := (&coordinate.Reads{Node: node}).Plan(node.Master.State(), coordinate.Preference{})
		if err := plan.Add(id); err != nil {
			c.Fatal(err)
		}

		c.network.Cut(c.master().host, reader.host)
		c.submit(&state.Allocate{Moves: []state.Move{{Kind: state.Relocate, Shard: id, From: from.id(), To: to.id()}}})
		c.await("the move", func() bool { return from.process.Load().Master.State().Shard(id).Primary().Node == to.id() })
		time.AfterFunc(100*time.Millisecond, c.network.Heal)
		plan.Scatter(c.Context(), func(nodeID string, _ []int) {
			_, plan.Targets[0].Err = c.machineOf(nodeID).process.Load().Shards.Readable(c.Context(), id, plan.State.Version)
		})
		if got := plan.Targets[0]; got.Err != nil || got.Node != to.id() {
			c.Errorf("the read ended with %+v", got)
		}
	})
}
