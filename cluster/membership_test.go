package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine"
)

func (c *testCluster) awaitVoters(count int) {
	c.Helper()
	c.await(fmt.Sprint(count, " voters that are all up"), func() bool {
		st := c.state()
		if st.Master == "" || st.Nodes.Len() != len(c.running()) || c.master().process.Load() == nil {
			return false
		}
		voters := c.master().process.Load().Master.Voters()
		return len(voters) == count && !slices.ContainsFunc(voters, func(id string) bool { return st.Nodes.Get(id) == nil })
	})
}

func (c *testCluster) copiesOn(m *machine) (count int) {
	for _, sh := range c.state().Shards() {
		if sh.On(m.id()) != nil {
			count++
		}
	}
	return count
}

func TestLoneNodeNeedsNoTimeout(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		m := c.add()
		for range 2 {
			started := time.Now()
			_, err := m.process.Load().Master.Ready(c.Context())
			c.check(err)
			if waited := time.Since(started); waited > 0 {
				c.Errorf("it waited %v of simulated time", waited)
			}
			id := m.id()
			m.losePower()
			m.start()
			if m.id() != id {
				c.Error("the node's id changed")
			}
		}
	})
}

func TestLoneNodeGrowsIntoACluster(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		first := c.add()
		c.awaitGreen()
		c.createIndex(docs, 6, 0)
		ids := first.fill(docs, "a", 30)
		c.join()
		c.awaitVoters(1)
		c.join()
		c.awaitVoters(3)
		c.awaitGreen()
		for _, m := range c.machines {
			if held := c.copiesOn(m); held != 2 || len(m.shardFolders()) != 2 {
				c.Errorf("%s holds %d copies in the folders %v", m.name, held, m.shardFolders())
			}
		}
		c.updateIndex(docs, "index.number_of_replicas=1")
		c.awaitGreen()
		first.kill()
		ids = append(ids, c.machines[1].fill(docs, "b", 30)...)
		c.machines[1].kill()
		c.machines[2].kill()
		c.machines[1].start() // their only seed is down, so they must remember each other
		c.machines[2].start()
		c.await("an election", func() bool { return c.state().Master != "" })
		first.settings = first.settings.Merge(values("transport.port=9301"))
		first.start()
		c.expect(docs, ids...)
	})
}

func TestVotersFollowTheEligibleNodes(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		data, coordinating := c.join("node.roles=data"), c.join("node.roles=")
		c.awaitVoters(3)
		c.join()
		c.join()
		c.awaitVoters(5)
		c.createIndex(docs, 6, 0)
		if c.copiesOn(data) != 1 || c.copiesOn(coordinating) != 0 {
			c.Errorf("the copies are misplaced:\n%s", c.describe())
		}
		for range 2 {
			c.master().kill()
			c.awaitVoters(3)
		}
		c.master().kill()
		c.await("the last two voters to elect one", func() bool { return c.state().Nodes.Len() == 4 && c.state().Master != "" })
	})
}

func TestClusterFormsFromAMajority(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		discovery := []string{"cluster.initial_master_nodes=n1,n2,n3", "discovery.seed_hosts=127.0.0.1,127.0.0.2,127.0.0.3"}
		c.add(discovery...)
		time.Sleep(time.Minute)
		if c.state().Joined() {
			c.Error("one of three founded a cluster")
		}
		c.add(discovery...)
		c.awaitGreen()
		c.add(discovery...)
		c.awaitVoters(3)
	})
}

// Nodes that start together see each other in any order, so the cluster may be
// founded without some of them, or twice.
func TestNodesThatStartTogetherFormOneCluster(t *testing.T) {
	for seed := range uint64(30) {
		simulate(t, seed, func(c *testCluster) {
			c.network.Degrade(time.Duration(seed)*time.Millisecond, 0)
			c.found(5)
		})
	}
}

func TestStrangersStayOut(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		first, founder := c.add(), c.add()
		c.await("two clusters", func() bool { return founder.process.Load().Master.State().Joined() })
		founder.kill()
		founder.settings = founder.settings.Merge(values("discovery.seed_hosts=127.0.0.1"))
		founder.start()
		misnamed := c.join("cluster.name=other")
		time.Sleep(time.Minute)
		for m, want := range map[*machine]int{first: 1, founder: 1, misnamed: 0} {
			if nodes := m.process.Load().Master.State().Nodes.Len(); nodes != want {
				c.Errorf("%s sees %d nodes", m.name, nodes)
			}
		}
	})
}

func TestNodeReturnsAtAnotherAddress(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 3, 0)
		m := c.master()
		ids := m.fill(docs, "a", 10)
		m.kill()
		m.settings = m.settings.Merge(values("transport.port=9301"))
		m.start()
		c.expect(docs, ids...)
	})
}

func TestLaggingNodeCatchesUpFromASnapshot(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 2, 1)
		ids, away := c.master().fill(docs, "a", 10), c.other(c.master())
		away.kill()
		for i := range 1200 {
			c.updateCluster(fmt.Sprint("cluster.metadata.count=", i))
		}
		time.Sleep(30 * time.Second)
		away.start()
		c.expect(docs, ids...)
		for _, m := range c.machines {
			m.losePower()
			m.start()
		}
		c.expect(docs, ids...)
		if count := settings.ClusterMetadata.Group(away.process.Load().Master.Settings())["count"]; count != "1199" {
			c.Errorf("the count is %q", count)
		}
	})
}

// TestWritesResume measures simulated time, which is the sum of the timeouts on
// the way and does not depend on the machine.
func TestWritesResume(t *testing.T) {
	kill := func(_ *testCluster, m *machine) { go m.kill() }
	freeze := func(c *testCluster, m *machine) { c.isolate(m) }
	for name, fault := range map[string]struct {
		strike func(*testCluster, *machine)
		master bool
		limit  time.Duration
	}{
		"killed node":   {kill, false, 500 * time.Millisecond},
		"killed master": {kill, true, 10 * time.Second},
		"frozen node":   {freeze, false, 10 * time.Second},
		"frozen master": {freeze, true, 15 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 1, func(c *testCluster) {
				c.found(3)
				c.createIndex(docs, 3, 1)
				time.Sleep(5 * time.Second)
				victim := c.master()
				if !fault.master {
					victim = c.other(victim)
				}
				survivor, struck := c.other(victim), time.Now()
				fault.strike(c, victim)
				time.Sleep(time.Millisecond)
				survivor.fill(docs, "a", 20)
				outage := time.Since(struck)
				c.Log("writes resumed after", outage)
				if outage > fault.limit {
					c.Fail()
				}
			})
		})
	}
}

// underLoad creates documents through a node while disturb runs. A create that
// was refused is tried again, and must not find that it ran after all.
func (c *testCluster) underLoad(via *machine, disturb func()) (ids []string) {
	var done atomic.Bool
	var clients sync.WaitGroup
	var mu sync.Mutex
	c.network.Degrade(2*time.Millisecond, 0)
	for client := range 4 {
		clients.Go(func() {
			for n := 0; !done.Load(); time.Sleep(20 * time.Millisecond) {
				create := documentRequest{ID: fmt.Sprint(client, "-", n), Source: `{}`, Condition: engine.Condition{Kind: engine.IfAbsent}}
				switch result, err := via.send(patience, docs, create); {
				case shard.IsRetryable(err) && !transport.IsUnreachable(err):
				case err != nil || result.Conflict:
					c.Errorf("creating %s gave %+v, %v", create.ID, result, err)
					return
				default:
					mu.Lock()
					ids, n = append(ids, create.ID), n+1
					mu.Unlock()
				}
			}
		})
	}
	defer clients.Wait()
	defer done.Store(true)
	time.Sleep(time.Second)
	disturb()
	return
}

func TestRollingRestartFailsNoWrite(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		client := c.join("node.roles=")
		c.createIndex(docs, 3, 1)
		c.expect(docs, c.underLoad(client, func() {
			for _, m := range c.machines[:3] {
				m.stop()
				if st := c.state(); st.Master == "" || st.Nodes.Len() != 3 {
					c.Errorf("%s did not leave in good order:\n%s", m.name, c.describe())
				}
				time.Sleep(time.Second)
				m.start()
				c.awaitGreen()
			}
		})...)
	})
}

func TestDrainingANodeFailsNoWrite(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 6, 1)
		drained := c.machines[1]
		c.expect(docs, c.underLoad(c.machines[0], func() {
			c.updateCluster("cluster.routing.allocation.exclude._name=" + drained.name)
			c.await("the node to be empty", func() bool { return len(drained.shardFolders()) == 0 })
			c.updateCluster("cluster.routing.allocation.exclude._name=")
			c.await("its share to return", func() bool { return c.copiesOn(drained) == 4 })
			c.awaitGreen()
		})...)
	})
}

func TestDiskWatermarks(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 3, 1)
		c.createIndex("everywhere", 1, 2)
		full := c.machines[2]
		blocked := func(index string) bool {
			return settings.ReadOnlyAllowDelete.Get(c.state().Indices.Get(index).Settings)
		}
		full.freeShare.Store(8)
		c.await("all that can move to leave", func() bool { return c.copiesOn(full) == 1 })
		full.freeShare.Store(3)
		c.await("the flood stage", func() bool { return blocked("everywhere") })
		if blocked(docs) {
			c.Error("an index with no copy on the full disk is blocked")
		}
		full.freeShare.Store(50)
		c.await("normal service", func() bool { return !blocked("everywhere") && c.copiesOn(full) == 3 })
	})
}

func TestNodeThatCannotStoreTheStateIsRemoved(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		full := c.other(c.master())
		full.diskFull.Store(true)
		create := &state.CreateIndex{Name: docs, UUID: state.NewID(), Settings: values("index.number_of_shards=3")}
		_, err := c.master().process.Load().Master.Submit(c.Context(), create)
		c.check(err)
		ids := c.master().fill(docs, "a", 10)
		if c.state().Nodes.Get(full.id()) != nil {
			c.Errorf("the node is still a member:\n%s", c.describe())
		}
		full.diskFull.Store(false)
		c.expect(docs, ids...)
	})
}

func TestDataFolderIsExclusive(t *testing.T) {
	config := cluster.Config{Settings: values("path.data="+t.TempDir(), "transport.port=0")}
	first, err := cluster.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := cluster.Open(config); err == nil || !strings.Contains(err.Error(), "another process is using") {
		t.Errorf("a second node on the folder got %v", err)
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	second, err := cluster.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if second.Self.ID != first.Self.ID || second.Self.Instance == first.Self.Instance {
		t.Errorf("the restart turned %+v into %+v", first.Self, second.Self)
	}
}
