package cluster_test

import (
	"slices"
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

// move relocates the copy of docs that is on one machine, and waits until every node knows of that.
func (c *testCluster) move(from, to *machine) {
	id := c.state().Indices.Get(docs).ShardID(0)
	c.submit(&state.Allocate{Moves: []state.Move{{Kind: state.Relocate, Shard: id, From: from.id(), To: to.id()}}})
	c.await("the move", func() bool {
		return !slices.ContainsFunc(c.running(), func(p *process) bool { return p.Master.State().Shard(id).On(from.id()) != nil })
	})
}

func TestReadFollowsACopyBackToANodeThatItHasAsked(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 1, 0)
		id, first := c.state().Indices.Get(docs).ShardID(0), c.holders(docs)[0]
		second := c.other(first)
		node := first.process.Load().Node
		plan := (&coordinate.Reads{Node: node}).Plan(node.Master.State(), coordinate.Preference{})
		if err := plan.Add(id); err != nil {
			c.Fatal(err)
		}
		moves := [][2]*machine{{first, second}, {second, first}}
		plan.Scatter(c.Context(), func(nodeID string, _ []int) {
			if len(moves) > 0 { // the copy leaves just before the request arrives
				c.move(moves[0][0], moves[0][1])
				moves = moves[1:]
			}
			_, plan.Targets[0].Err = c.machineOf(nodeID).process.Load().Shards.Readable(c.Context(), id, plan.State.Version)
		})
		if got := plan.Targets[0]; got.Err != nil || got.Node != first.id() {
			c.Errorf("the read ended with %+v", got)
		}
	})
}

func TestBroadcastFollowsACopyThatMovesAwayAndBack(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 1, 1)
		current, holders := c.state(), c.holders(docs)
		id, free := current.Indices.Get(docs).ShardID(0), c.other(holders...)
		moves := [][2]*machine{{holders[1], free}, {free, holders[1]}}
		broadcast := coordinate.Broadcast[*coordinate.Target]{
			Master:  holders[0].process.Load().Master,
			NewCall: func(t coordinate.Target, _ *state.Shard, _ *state.Copy) *coordinate.Target { return &t },
			Ask: func(version uint64, calls []*coordinate.Target) {
				if len(moves) > 0 {
					c.move(moves[0][0], moves[0][1])
					moves = moves[1:]
				}
				for _, call := range calls {
					_, call.Err = c.machineOf(call.Node).process.Load().Shards.Readable(c.Context(), id, version)
				}
			},
		}
		calls := broadcast.Run(c.Context(), current, []*state.Index{current.Indices.Get(docs)})
		if len(calls) != 2 || calls[0].Err != nil || calls[1].Err != nil || calls[1].Node != holders[1].id() {
			c.Errorf("the calls ended with %+v", calls)
		}
	})
}

// Until its node learns of the move, the old replica answers reads, though it gets no more writes.
func TestNoWriteIsAcknowledgedWhileAReplacedReplicaServesReads(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.join("node.roles=data")
		master := c.master()
		c.createIndex(docs, 1, 1, "index.routing.allocation.exclude._id="+master.id())
		id, holders := c.state().Indices.Get(docs).ShardID(0), c.holders(docs)
		primary, from, to := holders[0], holders[1], c.other(master, holders[0], holders[1])
		old := from.process.Load()

		c.network.Cut(master.host, from.host)
		move := state.Move{Kind: state.Relocate, Shard: id, From: from.id(), To: to.id()}
		_, err := master.process.Load().Master.Submit(c.Context(), &state.Allocate{Moves: []state.Move{move}})
		c.check(err)
		c.await("the move", func() bool { return primary.process.Load().Master.State().Shard(id).On(from.id()) == nil })
		if old.Master.State().Shard(id).On(from.id()) == nil {
			c.Fatal("the old replica has learnt of the move")
		}
		time.AfterFunc(100*time.Millisecond, c.network.Heal)
		primary.put(docs, "new", "{}")
		if _, err := old.Shards.Readable(c.Context(), id, old.Master.State().Version); !coordinate.MayRetry(err) {
			c.Errorf("a read of the old replica gave %v", err)
		}
	})
}
