package cluster_test

import (
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine/vfs"
)

const stateLog = "/data/state/log.db"

func (m *machine) repair(options cluster.RepairOptions) {
	m.cluster.Helper()
	options.AcceptDataLoss = true
	if needed, err := cluster.Repair(m.disk, "/data", options, m.cluster.Logf); err != nil || !needed {
		m.cluster.Fatalf("the repair of %s gave %t, %v", m.name, needed, err)
	}
}

func (m *machine) read(file string) []byte {
	data, err := vfs.ReadFile(m.disk, file)
	m.cluster.check(err)
	return data
}

func TestLostStateIsRebuiltFromTheOthers(t *testing.T) {
	for name, damage := range map[string]func(m *machine, earlier []byte) error{
		"removed":     func(m *machine, _ []byte) error { return m.disk.RemoveAll("/data/state") },
		"emptied":     func(m *machine, _ []byte) error { return vfs.WriteAtomic(m.disk, stateLog, nil) },
		"rolled back": func(m *machine, earlier []byte) error { return vfs.WriteAtomic(m.disk, stateLog, earlier) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 1, func(c *testCluster) {
				c.found(3)
				earlier := map[*machine][]byte{}
				for _, m := range c.machines {
					earlier[m] = m.read(stateLog)
				}
				c.createIndex(docs, 1, 0)
				only := c.holders(docs)[0]
				ids := only.fill(docs, "a", 20)
				time.Sleep(time.Minute)
				only.losePower()
				c.check(damage(only, earlier[only]))
				only.start()
				c.expect(docs, ids...)
				c.awaitVoters(3)
				if aside, _ := only.disk.List("/data/set-aside"); len(aside) != 1 {
					c.Errorf("set aside: %v", aside)
				}
			})
		})
	}
}

// The two nodes that are up would be a majority, and neither has the index that the third committed with one of them.
func TestNodeThatLostItsLogDoesNotVote(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		leader := c.master()
		behind := c.other(leader)
		forgetful := c.other(leader, behind)
		behind.kill()
		c.createIndex(docs, 1, 1)
		leader.put(docs, "a", `{}`)
		time.Sleep(time.Minute)
		leader.kill()
		forgetful.kill()
		c.check(forgetful.disk.RemoveAll("/data/state"))
		forgetful.start()
		behind.start()
		time.Sleep(time.Minute)
		if c.state().Master != "" {
			c.Fatalf("a master was elected:\n%s", c.describe())
		}
		leader.start()
		c.expect(docs, "a")
	})
}

func TestSurvivorsFoundANewCluster(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		worker := c.join("node.roles=data")
		c.awaitGreen()
		c.createIndex(docs, 1, 0, "index.routing.allocation.require._name="+worker.name)
		ids, old := worker.fill(docs, "a", 20), c.state().UUID
		for _, m := range c.machines {
			m.kill()
		}
		survivor, lost := c.machines[0], c.machines[1]
		survivor.repair(cluster.RepairOptions{NewCluster: true})
		survivor.start()
		c.awaitHealth(state.Red)
		worker.repair(cluster.RepairOptions{Rejoin: true})
		worker.start()
		c.expect(docs, ids...)
		worker.put(docs, "after", `{}`)

		lost.start()
		time.Sleep(time.Minute)
		if st := survivor.process.Load().Master.State(); st.UUID == old || st.Nodes.Len() != 2 {
			c.Errorf("a node of the old cluster got in:\n%s", c.describe())
		}
	})
}

func TestSalvagedCopyGivesWayToAWholeOne(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 1, 1, "index.unassigned.node_left.delayed_timeout=1h")
		damaged, whole := c.holders(docs)[0], c.holders(docs)[1]
		ids := damaged.fill(docs, "a", 20)
		for _, m := range c.machines {
			m.kill()
		}
		folder := path.Join("/data/indices", damaged.shardFolders()[0])
		names, _ := damaged.disk.List(folder)
		translog := path.Join(folder, names[slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "translog") })])
		data := damaged.read(translog)
		c.check(vfs.WriteAtomic(damaged.disk, translog, data[:len(data)-1]))
		damaged.repair(cluster.RepairOptions{})
		for _, m := range c.machines {
			if m != whole {
				m.start()
			}
		}
		time.Sleep(3 * time.Minute)
		c.awaitHealth(state.Red)
		whole.start()
		c.expect(docs, ids...)
	})
}

// The identity is from before the rollback too, so only the shard's own files can tell.
func TestNewShardDoesNotStartOverOneThatServed(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		m := c.add()
		c.awaitGreen()
		c.updateCluster("cluster.routing.allocation.enable=none")
		c.submit(&state.CreateIndex{Name: docs, UUID: "u", Settings: values("index.number_of_replicas=0"), At: time.Now()})
		time.Sleep(time.Minute)
		log, identity := m.read(stateLog), m.read("/data/node.id")
		c.updateCluster("cluster.routing.allocation.enable=all")
		c.awaitGreen()
		ids := m.fill(docs, "a", 20)
		time.Sleep(time.Minute)
		m.losePower()
		c.check(vfs.WriteAtomic(m.disk, stateLog, log))
		c.check(vfs.WriteAtomic(m.disk, "/data/node.id", identity))
		m.start()
		c.updateCluster("cluster.routing.allocation.enable=all")
		time.Sleep(3 * time.Minute)
		if absence := c.shard(docs).Primary().Unassigned; absence == nil || !strings.Contains(absence.Details, "taut repair") {
			c.Fatal(c.describe())
		}
		m.kill()
		m.repair(cluster.RepairOptions{NewCluster: true})
		m.start()
		c.expect(docs, ids...)
	})
}

// Every state is lost, and the operator founds the new cluster on the node that was behind.
func TestRejoinedCopiesAreUsedOrSetAside(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		behind, ahead := c.machines[0], c.machines[1]
		c.createIndex(docs, 1, 2)
		c.createIndex("spread", 3, 0)
		early, spread := ahead.fill(docs, "a", 5), ahead.fill("spread", "a", 20)
		time.Sleep(time.Minute)
		behind.kill()
		ahead.put(docs, "only-on-the-others", `{}`)
		for _, m := range c.machines {
			m.kill()
		}
		for _, m := range c.machines {
			c.check(m.disk.RemoveAll("/data/state"))
			m.repair(cluster.RepairOptions{NewCluster: m == behind, Rejoin: m != behind})
			m.start()
		}
		c.expect(docs, early...)
		c.expect("spread", spread...)
		if !ahead.hasFileWith("/data/set-aside", "only-on-the-others") {
			c.Error("the later write is in no file")
		}
	})
}

func (m *machine) hasFileWith(dir, text string) bool {
	names, _ := m.disk.List(dir)
	return slices.ContainsFunc(names, func(name string) bool {
		data, _ := vfs.ReadFile(m.disk, path.Join(dir, name))
		return strings.Contains(string(data), text) || m.hasFileWith(path.Join(dir, name), text)
	})
}

// No time passes between the answer and the crash, so nothing can have been left to the background.
func TestRepairKeepsWhatWasJustAcknowledged(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		m := c.add()
		c.awaitGreen()
		c.createIndex("earlier", 1, 0)
		c.createIndex(docs, 1, 0)
		m.put(docs, "a", `{"first":1}`)
		m.put(docs, "b", `{"second":1}`)
		m.losePower()
		c.check(m.disk.RemoveAll("/data/state"))
		m.repair(cluster.RepairOptions{})
		m.start()
		c.expect(docs, "a", "b")
		if mapping := string(c.state().Indices.Get(docs).Mapping.JSON()); !strings.Contains(mapping, "second") {
			c.Errorf("the mapping is %s", mapping)
		}
	})
}
