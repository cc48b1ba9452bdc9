package cluster_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate/write"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport/simnet"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/vfs"
)

// The tests of this package run the cluster layer and the write path of each node, with
// their real timeouts, on a simulated clock, network and disk. Time passes only while every goroutine
// waits, so a slow machine changes no outcome.

// patience is how much simulated time anything gets that must happen eventually.
const patience = 5 * time.Minute

type testCluster struct {
	*testing.T
	random   *rand.Rand
	network  *simnet.Network
	machines []*machine
}

// machine is a host and its disk, which outlast the processes that run on it.
type machine struct {
	cluster    *testCluster
	name, host string
	settings   settings.Values
	disk       *vfs.Mem
	diskFull   atomic.Bool
	freeShare  atomic.Int64 // percent, as reported to the master
	process    atomic.Pointer[process]
}

type process struct {
	*cluster.Node
	sockets *simnet.Process
	writes  *write.Service
}

func simulate(t *testing.T, seed uint64, test func(*testCluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &testCluster{T: t, random: rand.New(rand.NewPCG(seed, 1)), network: simnet.New(seed)}
		defer func() {
			var closing sync.WaitGroup
			for _, m := range c.machines {
				closing.Go(m.kill)
			}
			closing.Wait()
			time.Sleep(time.Minute) // memberlist's goroutines end at their own timeouts
		}()
		test(c)
	})
}

func values(pairs ...string) settings.Values {
	parsed := settings.Values{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		parsed[name] = settings.Text(value)
	}
	return parsed
}

// found starts the first nodes of a cluster, and waits until all have joined and vote.
func (c *testCluster) found(size int, pairs ...string) {
	var names, seeds []string
	for i := 1; i <= size; i++ {
		names, seeds = append(names, fmt.Sprint("n", i)), append(seeds, fmt.Sprint("127.0.0.", i))
	}
	discovery := []string{"cluster.initial_master_nodes=" + strings.Join(names, ","), "discovery.seed_hosts=" + strings.Join(seeds, ",")}
	for range size {
		c.add(append(discovery, pairs...)...)
	}
	c.awaitVoters(size)
	c.awaitGreen()
}

// join starts a node that knows only of the first.
func (c *testCluster) join(pairs ...string) *machine {
	return c.add(append(pairs, "discovery.seed_hosts=127.0.0.1")...)
}

func (c *testCluster) add(pairs ...string) *machine {
	number := len(c.machines) + 1
	m := &machine{cluster: c, name: fmt.Sprint("n", number), host: fmt.Sprint("127.0.0.", number)}
	m.settings = values("node.name="+m.name, "network.host="+m.host, "path.data=/data",
		"node.memory_limit=1gb", "indices.memory.index_buffer_size=64mb", "indexing_pressure.memory.limit=1mb").Merge(values(pairs...))
	m.freeShare.Store(100)
	m.wipe()
	c.machines = append(c.machines, m)
	m.start()
	return m
}

func (m *machine) wipe() { m.disk = vfs.NewMem() }

func (m *machine) start() {
	m.disk.SetFault(func(op vfs.Op, _ string) error {
		if m.diskFull.Load() && (op == vfs.OpWrite || op == vfs.OpSync) {
			return syscall.ENOSPC
		}
		return nil
	})
	level := slog.LevelInfo
	if os.Getenv("TAUT_DEBUG") != "" {
		level = slog.LevelDebug
	}
	sockets := m.cluster.network.Process(m.host)
	node, err := cluster.Open(cluster.Config{
		Settings: m.settings, Network: sockets, FS: m.disk,
		Logger:    slog.New(slog.NewTextHandler(m.cluster.Output(), &slog.HandlerOptions{Level: level})).With("on", m.name),
		DiskSpace: func() (total, free int64) { return 100 << 30, m.freeShare.Load() << 30 },
	})
	var writes *write.Service
	if err == nil {
		serveDocuments(node)
		writes = write.New(node, nil)
		err = node.Start("")
	}
	if err != nil {
		m.cluster.Fatalf("starting %s: %v", m.name, err)
	}
	m.process.Store(&process{node, sockets, writes})
}

// kill ends the process without a word. Its disk keeps everything.
func (m *machine) kill() {
	if p := m.process.Swap(nil); p != nil {
		p.sockets.Kill()
		_ = p.Close()
	}
}

// losePower is kill, after which the disk has only what was synced and, by
// chance, some of what was not.
func (m *machine) losePower() {
	if p := m.process.Swap(nil); p != nil {
		p.sockets.Kill()
		m.disk = m.disk.Crash(m.cluster.random)
		_ = p.Close()
	}
}

// stop ends the process as SIGTERM does.
func (m *machine) stop() {
	if p := m.process.Load(); p != nil {
		p.Leave(context.Background())
		m.kill()
	}
}

func (m *machine) id() string { return m.process.Load().Self.ID }

// isolate cuts machines off from all the others, in both directions.
func (c *testCluster) isolate(side ...*machine) {
	for _, other := range c.machines {
		for _, m := range side {
			if !slices.Contains(side, other) {
				c.network.Cut(m.host, other.host)
				c.network.Cut(other.host, m.host)
			}
		}
	}
}

func (c *testCluster) running() (processes []*process) {
	for _, m := range c.machines {
		if p := m.process.Load(); p != nil {
			processes = append(processes, p)
		}
	}
	return processes
}

// state returns the newest state that any node has.
func (c *testCluster) state() *state.State {
	newest := new(state.State)
	for _, p := range c.running() {
		if st := p.Master.State(); st.Version > newest.Version || st.Version == newest.Version && st.Master != "" {
			newest = st
		}
	}
	return newest
}

// machineOf returns the machine of a node in the newest state.
func (c *testCluster) machineOf(nodeID string) *machine {
	c.Helper()
	node := c.state().Nodes.Get(nodeID)
	if node == nil {
		c.Fatalf("node [%s] is not in the cluster:\n%s", nodeID, c.describe())
	}
	return c.machines[slices.IndexFunc(c.machines, func(m *machine) bool { return m.name == node.Name })]
}

func (c *testCluster) master() *machine { return c.machineOf(c.state().Master) }

func (c *testCluster) shard(index string) *state.Shard { return c.state().Indices.Get(index).Shards[0] }

// holders returns the machines of shard 0's copies, the primary's first.
func (c *testCluster) holders(index string) (machines []*machine) {
	for _, held := range c.shard(index).Active() {
		machines = append(machines, c.machineOf(held.Node))
	}
	return machines
}

// other returns a running machine that is none of the given ones.
func (c *testCluster) other(not ...*machine) *machine {
	return c.machines[slices.IndexFunc(c.machines, func(m *machine) bool { return m.process.Load() != nil && !slices.Contains(not, m) })]
}

// local returns a machine's copy of shard 0.
func (m *machine) local(index string) *shard.Copy {
	m.cluster.Helper()
	st := m.cluster.state()
	held, err := m.process.Load().Shards.Readable(m.cluster.Context(), st.Indices.Get(index).ShardID(0), st.Version)
	if err != nil {
		m.cluster.Fatal(err)
	}
	return held
}

func (c *testCluster) await(what string, condition func() bool) {
	c.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("gave up waiting for %s:\n%s", what, c.describe())
		}
	}
}

// awaitHealth waits until the running nodes, and only they, agree on a state of
// that colour in which nothing moves.
func (c *testCluster) awaitHealth(color state.Color) {
	c.Helper()
	c.await(color.String(), func() bool {
		synctest.Wait()
		newest, running := c.state(), c.running()
		health := newest.Health(time.Now())
		return health.Status == color && health.Initializing+health.Relocating == 0 && newest.Nodes.Len() == len(running) &&
			!slices.ContainsFunc(running, func(p *process) bool {
				return p.Master.State().Master == "" || p.Master.State().Version != newest.Version
			})
	})
}

func (c *testCluster) awaitGreen() { c.Helper(); c.awaitHealth(state.Green) }

func (c *testCluster) describe() string {
	var b strings.Builder
	for _, p := range c.running() {
		fmt.Fprintf(&b, "%s (%s): version %d, master %q, voters %v\n", p.Self.Name, p.Self.ID, p.Master.State().Version,
			p.Master.State().Master, p.Master.Voters())
	}
	for id, sh := range c.state().Shards() {
		fmt.Fprintf(&b, "%s term %d, in sync %v\n", id, sh.Term, sh.InSync)
		for _, held := range sh.Copies {
			fmt.Fprintf(&b, "  %s %s on %s %+v\n", held.Status, held.ID, held.Node, held.Unassigned)
		}
	}
	return b.String()
}

func (c *testCluster) submit(command state.Command) {
	c.Helper()
	ctx, cancel := context.WithTimeout(c.Context(), patience)
	defer cancel()
	if _, err := c.running()[0].Master.Submit(ctx, command); err != nil {
		c.Fatalf("%T: %v", command, err)
	}
}

func (c *testCluster) createIndex(name string, shards, replicas int, pairs ...string) {
	c.Helper()
	counts := []string{fmt.Sprint("index.number_of_shards=", shards), fmt.Sprint("index.number_of_replicas=", replicas)}
	c.submit(&state.CreateIndex{Name: name, UUID: state.NewID(), Settings: values(append(counts, pairs...)...), At: time.Now()})
	c.awaitGreen()
}

func (c *testCluster) updateIndex(name string, pairs ...string) {
	c.Helper()
	c.submit(&state.UpdateSettings{Indices: []state.IndexID{c.state().Indices.Get(name).ID()}, Changes: values(pairs...), At: time.Now()})
}

func (c *testCluster) updateCluster(pairs ...string) {
	c.Helper()
	c.submit(&state.UpdateClusterSettings{Persistent: values(pairs...)})
}
