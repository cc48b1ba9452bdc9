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

// The new primary may already have taken writes and refreshes, which the old one would not show.
func TestPrimaryServesNoReadsAfterItsHandOver(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		master := c.master()
		c.createIndex(docs, 1, 0, "index.routing.allocation.exclude._id="+master.id())
		id, from := c.state().Indices.Get(docs).ShardID(0), c.holders(docs)[0]
		to := c.other(from, master)
		old := from.process.Load()

		c.network.Cut(from.host, to.host) // which holds the recovery back
		c.submit(&state.Allocate{Moves: []state.Move{{Kind: state.Relocate, Shard: id, From: from.id(), To: to.id()}}})
		c.await("the start of the move", func() bool { return old.Master.State().Shard(id).On(to.id()) != nil })
		c.network.Heal()
		c.network.Cut(master.host, from.host)
		c.await("the move", func() bool { return master.process.Load().Master.State().Shard(id).Primary().Node == to.id() })

		known := old.Master.State()
		if known.Shard(id).Primary().Node != from.id() {
			c.Fatal("the old primary has learnt of the move")
		}
		time.AfterFunc(100*time.Millisecond, c.network.Heal)
		if _, err := old.Shards.Readable(c.Context(), id, known.Version); !coordinate.MayRetry(err) {
			c.Errorf("a read of the old primary gave %v", err)
		}
	})
}
