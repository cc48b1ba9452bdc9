package cluster_test

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/vfs"
)

const docs = "docs"

func TestCutOffPrimaryAcknowledgesNothing(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 1, 1, "index.unassigned.node_left.delayed_timeout=1h")
		primary, replica := c.holders(docs)[0], c.holders(docs)[1]
		if counts := primary.put(docs, "before", `{}`).Counts; counts != (shard.Counts{Total: 2, Successful: 2}) {
			c.Errorf("a healthy write counted %+v", counts)
		}
		c.isolate(primary)
		if _, err := primary.send(patience, docs, documentRequest{ID: "alone", Source: `{}`}); err == nil {
			c.Error("the cut-off primary acknowledged a write")
		}
		if counts := replica.put(docs, "after", `{}`).Counts; counts != (shard.Counts{Total: 2, Successful: 1}) {
			c.Errorf("a write after the promotion counted %+v", counts)
		}
		c.network.Heal()
		c.expect(docs, "before", "after")
		if c.compareCopies(docs, []string{"alone"})["alone"].Found {
			c.Error("the old primary kept the write that only it had")
		}
	})
}

func TestMinorityRefusesWritesAndRejoins(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 1, 0)
		holder := c.holders(docs)[0]
		ids := holder.fill(docs, "a", 3)
		c.isolate(holder)
		time.Sleep(2 * time.Minute) // long enough for gossip to forget
		if _, err := holder.send(time.Second, docs, documentRequest{ID: "b", Source: `{}`}); !compat.IsType(err,
			"cluster_block_exception") {
			c.Errorf("a write on the minority side gave %v", err)
		}
		c.network.Heal()
		c.expect(docs, ids...)
	})
}

func TestStaleCopyIsPromotedOnlyByAnOperator(t *testing.T) {
	for _, forced := range []bool{false, true} {
		simulate(t, 1, func(c *testCluster) {
			c.found(5)
			c.createIndex(docs, 1, 1)
			primary, replica := c.holders(docs)[0], c.holders(docs)[1]
			primary.put(docs, "both", `{}`)
			replica.kill()
			primary.put(docs, "primary only", `{}`)
			primary.kill()
			replica.start()
			time.Sleep(patience)
			c.awaitHealth(state.Red)
			if forced {
				move := state.Move{Kind: state.ForceStalePrimary, Shard: c.state().Indices.Get(docs).ShardID(0), To: replica.id()}
				c.submit(&state.Allocate{Moves: []state.Move{move}})
				c.awaitGreen()
			}
			primary.start()
			found := c.compareCopies(docs, []string{"both", "primary only"})
			if !found["both"].Found || found["primary only"].Found == forced {
				c.Errorf("forced is %t, and the documents are %+v and %+v", forced, found["both"], found["primary only"])
			}
		})
	}
}

func TestWipedDiskIsNotInSync(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 1, 0)
		uuid, holder := c.state().UUID, c.holders(docs)[0]
		holder.put(docs, "a", `{}`)
		holder.kill()
		holder.wipe()
		holder.start()
		time.Sleep(patience)
		c.awaitHealth(state.Red)
		if joined := holder.process.Load().Master.State().UUID; joined != uuid {
			c.Errorf("the wiped node is in cluster %s, not %s", joined, uuid)
		}
	})
}

// A write that reached only one replica is either kept by all or dropped by all,
// also when the next primary dies before it has seen to that.
func TestCopiesConvergeAfterTwoPromotions(t *testing.T) {
	for reached := 1; reached <= 2; reached++ {
		simulate(t, 1, func(c *testCluster) {
			c.found(3, "node.roles=master")
			for range 3 {
				c.join("node.roles=data")
			}
			c.awaitGreen()
			c.createIndex(docs, 1, 2)
			holders := c.holders(docs)
			ids := holders[0].fill(docs, "a", 5)
			c.network.Cut(holders[0].host, holders[3-reached].host)
			c.network.Cut(holders[1].host, holders[2].host)
			if _, err := holders[0].send(time.Second, docs, documentRequest{ID: "half", Source: `{}`}); err == nil {
				c.Error("a write was acknowledged without one of its replicas")
			}
			holders[0].losePower()
			c.await("a promotion", func() bool { return c.shard(docs).Term == 2 })
			holders[1].losePower()
			ids = append(ids, holders[2].fill(docs, "b", 5)...)
			c.network.Heal()
			holders[0].start()
			holders[1].start()
			c.expect(docs, ids...)
		})
	}
}

func (m *machine) recovery(index string) shard.Recovery {
	st := m.cluster.state()
	all := m.process.Load().Shards.Recoveries(m.cluster.Context(), st, []*state.Index{st.Indices.Get(index)})
	return all[slices.IndexFunc(all, func(r shard.Recovery) bool { return r.Target == m.id() })]
}

func TestQuickRestartCatchesUpFromTheTranslog(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 1, 1)
		primary, replica := c.holders(docs)[0], c.holders(docs)[1]
		ids := primary.fill(docs, "a", 20)
		replica.kill()
		ids = append(ids, primary.fill(docs, "b", 7)...)
		missed := primary.local(docs).Engine().MaxSeqNo() - 19
		c.check(primary.local(docs).Engine().Flush())
		time.Sleep(30 * time.Second)
		if health := c.state().Health(time.Now()); health.Delayed != 1 {
			c.Errorf("the replica does not wait for its node: %+v", health)
		}
		replica.start()
		c.expect(docs, ids...)
		if r := replica.recovery(docs); len(r.Files) != 0 || r.Operations.Done != missed {
			c.Errorf("the recovery was %+v", r)
		}
	})
}

func TestLongAbsenceRebuildsFromThrottledFiles(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3, "indices.recovery.max_bytes_per_sec=1kb")
		c.createIndex(docs, 1, 1)
		primary, replica := c.holders(docs)[0], c.holders(docs)[1]
		spare, ids := c.other(primary, replica), primary.fill(docs, "a", 200)
		c.check(primary.local(docs).Engine().Flush())
		time.Sleep(5 * time.Second)
		replica.kill()
		c.await("a recovery", func() bool { return c.shard(docs).Copies[1].Status == state.Initializing })
		ids = append(ids, primary.fill(docs, "during", 10)...)
		c.expect(docs, ids...)
		if r := spare.recovery(docs); r.Bytes().Done == 0 || r.Bytes().Done != r.Bytes().Total || r.Throttled == 0 ||
			r.Operations.Done != 10 {
			c.Errorf("the recovery was %+v", r)
		}
		replica.start()
		c.await("the old files to go", func() bool { return len(replica.shardFolders()) == 0 })
	})
}

func (m *machine) shardFolders() []string {
	names, err := m.disk.List("/data/indices")
	m.cluster.check(err)
	return names
}

// damageSegments flips a byte in each segment file on the machine's disk.
func (m *machine) damageSegments() {
	c, damaged := m.cluster, 0
	for _, folder := range m.shardFolders() {
		names, err := m.disk.List(path.Join("/data/indices", folder))
		c.check(err)
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "segment") }) {
			file := path.Join("/data/indices", folder, name)
			data, err := vfs.ReadFile(m.disk, file)
			c.check(err)
			data[len(data)/3] ^= 1
			c.check(vfs.WriteAtomic(m.disk, file, data))
			damaged++
		}
	}
	if damaged == 0 {
		c.Fatal("there was no segment to damage")
	}
}

func TestDamagedCopyIsRebuilt(t *testing.T) {
	for victim := range 2 {
		simulate(t, 1, func(c *testCluster) {
			c.found(3)
			c.createIndex(docs, 1, 1)
			holders := c.holders(docs)
			ids := holders[0].fill(docs, "a", 50)
			for _, m := range c.machines {
				c.isolate(m) // so that both copies stay in sync
			}
			for _, m := range c.machines {
				m.kill()
			}
			c.network.Heal()
			holders[victim].damageSegments()
			for _, m := range c.machines {
				if m != holders[1-victim] {
					m.start()
				}
			}
			c.awaitHealth(state.Red)
			holders[1-victim].start()
			c.expect(docs, ids...)
		})
	}
}

func TestDamageDoesNotSpreadByRecovery(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 1, 1)
		primary := c.holders(docs)[0]
		ids := primary.fill(docs, "a", 50)
		c.check(primary.local(docs).Engine().Flush())
		time.Sleep(5 * time.Second)
		primary.damageSegments()
		c.updateIndex(docs, "index.number_of_replicas=2")
		c.expect(docs, ids...)
		if c.holders(docs)[0] == primary {
			c.Error("the damaged copy is still the primary")
		}
	})
}

func TestRecreatedIndexMeetsNoOldFiles(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 1, 2)
		away := c.other(c.master())
		away.put(docs, "old", `{}`)
		away.kill()
		c.submit(&state.DeleteIndices{Indices: []state.IndexID{c.state().Indices.Get(docs).ID()}})
		c.createIndex(docs, 1, 1, "index.auto_expand_replicas=0-all")
		c.master().put(docs, "new", `{}`)
		for range 2 { // the second time, every node replays the deletion
			for _, m := range c.machines {
				m.losePower()
				m.start()
			}
			c.await("three copies", func() bool { return c.state().Joined() && c.shard(docs).HasActive(3) })
			if found := c.compareCopies(docs, []string{"old", "new"}); found["old"].Found || !found["new"].Found {
				c.Errorf("found %+v and %+v", found["old"], found["new"])
			}
		}
		if folders := away.shardFolders(); len(folders) != 1 {
			c.Errorf("the node has the folders %v", folders)
		}
	})
}

func TestSlowReplicaGivesBackPressure(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 1, 1)
		primary := c.holders(docs)[0]
		source := fmt.Sprintf(`{"text":%q}`, strings.Repeat("word ", 20_000))
		primary.put(docs, "first", source)
		c.network.Degrade(200*time.Millisecond, 0)
		var clients sync.WaitGroup
		var accepted, rejected atomic.Int32
		for i := range 30 {
			clients.Go(func() {
				if _, err := primary.send(patience, docs, documentRequest{ID: fmt.Sprint(i), Source: source}); err == nil {
					accepted.Add(1)
				} else if compat.AsError(err).Status == http.StatusTooManyRequests {
					rejected.Add(1)
				}
			})
		}
		clients.Wait()
		if accepted.Load() != 10 || rejected.Load() != 20 {
			c.Errorf("1 MB has room for 10 writes of 100 kB, but %d were accepted and %d rejected", accepted.Load(), rejected.Load())
		}
		c.network.Degrade(0, 0)
		primary.put(docs, "last", source)
		c.expect(docs, "first", "last")
	})
}

func TestUnreachableReplicaIsFailedAndCounted(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(1, "node.roles=master")
		c.join("node.roles=data")
		c.join("node.roles=data")
		c.awaitGreen()
		c.createIndex(docs, 1, 1)
		primary, replica := c.holders(docs)[0], c.holders(docs)[1]
		c.network.Cut(primary.host, replica.host)
		result, err := primary.send(patience, docs, documentRequest{ID: "a", Source: `{}`})
		c.check(err)
		if result.Counts != (shard.Counts{Total: 2, Successful: 1, Failed: 1}) || c.shard(docs).InSyncOn(replica.id()) {
			c.Errorf("the write counted %+v, in\n%s", result.Counts, c.describe())
		}
		c.network.Heal()
		c.expect(docs, "a")
	})
}

func TestAsyncDurabilityConvergesAfterPowerLoss(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 1, 2, "index.translog.durability=async")
		synced := c.machines[0].fill(docs, "synced", 20)
		time.Sleep(10 * time.Second)
		c.machines[0].fill(docs, "at risk", 20)
		for _, m := range c.machines {
			c.isolate(m)
			m.losePower()
		}
		c.network.Heal()
		for _, m := range c.machines {
			m.start()
		}
		c.expect(docs, synced...)
	})
}
