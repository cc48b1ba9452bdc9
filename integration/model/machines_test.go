package model

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/transport/simnet"
	"github.com/taut-search/taut/engine/vfs"
	"github.com/taut-search/taut/server/node"
	"github.com/taut-search/taut/server/nodetest"
)

// dataPath is the data folder on each machine's disk. It also exists on the real one, for the
// few files that a node keeps there: those of security, and its copies of address databases.
var dataPath string

func TestMain(m *testing.M) {
	var err error
	if dataPath, err = os.MkdirTemp("", "model"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(dataPath)
	m.Run()
}

// machine is a disk in memory, and the node that runs on it.
type machine struct {
	name     string
	settings []string
	network  *simnet.Network
	disk     *vfs.Mem

	node    *nodetest.Node
	sockets *simnet.Process
	log     *logBuffer
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text.Reset()
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (h *history) startCluster(size int) {
	network, repositories := simnet.New(h.random.Uint64()), h.TempDir()
	var names, seeds []string
	for i := range size {
		names, seeds = append(names, fmt.Sprint("n", i+1)), append(seeds, fmt.Sprint("127.0.0.1:", 9301+i))
	}
	for i, name := range names {
		m := &machine{name: name, network: network, disk: vfs.NewMem(), settings: []string{
			"node.name=" + name, fmt.Sprint("transport.port=", 9301+i), "path.repo=" + repositories,
			"discovery.seed_hosts=" + strings.Join(seeds, ","), "cluster.initial_master_nodes=" + strings.Join(names, ","),
			"indices.memory.index_buffer_size=" + pick(h, []string{"1kb", "64kb", "16mb"}), "path.conf=" + h.config,
		}}
		if i == 2 { // It sends its pipelines' work to the others.
			m.settings = append(m.settings, "node.roles=master,data")
		}
		if h.secured {
			m.settings = append(m.settings, secured...)
		}
		h.machines = append(h.machines, m)
		h.start(m)
	}
	h.awaitGreen()
}

func (m *machine) configure() (cluster.Config, error) {
	m.sockets, m.log = m.network.Process("127.0.0.1"), new(logBuffer)
	values, err := node.ScratchSettings(dataPath, m.settings...)
	return cluster.Config{
		Settings: values, FS: m.disk, Network: m.sockets, DiskSpace: func() (total, free int64) { return 1 << 40, 1 << 39 },
		Logger: slog.New(slog.NewTextHandler(m.log, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}, err
}

func (h *history) start(m *machine) {
	config, err := m.configure()
	if err != nil {
		h.Fatal(err)
	}
	m.node = nodetest.StartWith(h.T, config)
}

// checkLogs fails on what a node could hide from clients, by rebuilding a copy or by trying again.
func (h *history) checkLogs() {
	h.Helper()
	for _, m := range h.machines {
		select {
		case err := <-m.node.Cluster.Failed():
			h.Fatalf("%s stopped: %v", m.name, err)
		default:
		}
		log := m.log.String()
		for _, trouble := range []string{"has failed", "damaged", "panic", "indexed again", "_dangling"} {
			if strings.Contains(log, trouble) && !h.warningsExpected {
				h.Fatalf("%s logged:\n%s", m.name, log)
			}
		}
	}
}

// restart stops a node in good order.
func (h *history) restart(*index) {
	m := pick(h, h.machines)
	h.note("restart %s", m.name)
	m.stop()
	h.start(m)
	h.awaitGreen()
}

func (m *machine) stop() {
	m.node.Stop()
	m.sockets.Kill()
}

// losePower strikes one machine or all, at some operation on the disk during a request.
// Each disk keeps what was synced and, by chance, some of what was not.
func (h *history) losePower(ix *index) {
	h.awaitGreen()
	victims := []*machine{pick(h, h.machines)}
	if h.oneIn(3) {
		victims = h.machines
	}
	chance := rand.New(rand.NewPCG(h.random.Uint64(), 0))
	remains, struck := make([]*vfs.Mem, len(victims)), make(chan struct{})
	strike := sync.OnceFunc(func() {
		for _, m := range victims {
			m.sockets.Kill()
		}
		for i, m := range victims {
			remains[i] = m.disk.Crash(chance)
		}
		close(struck)
	})
	var countdown atomic.Int64
	countdown.Store(1 + h.random.Int64N(12))
	victims[0].disk.SetFault(func(vfs.Op, string) error {
		if countdown.Add(-1) <= 0 {
			strike()
		}
		return nil
	})

	id, doc := pick(h, ids), document{values: map[string][]int{counter: {valueCount + h.random.IntN(1000)}}}
	method, path, body := "PUT", strings.Replace(ix.path(id), "realtime=true", "refresh=true", 1), encode(ix.schema.source(doc.values))
	if h.oneIn(2) {
		method, path, body = "POST", "/"+ix.name+pick(h, []string{"/_flush", "/_forcemerge?max_num_segments=1"}), ""
	}
	h.note("power loss on %d nodes from %s, during %s %s %s", len(victims), victims[0].name, method, path, body)
	var request sync.WaitGroup
	request.Go(func() {
		victims[0].node.Do(method, path, body)
		strike()
	})
	<-struck
	for _, m := range victims {
		m.node.Kill()
	}
	request.Wait()
	for i, m := range victims {
		m.disk = remains[i]
		h.start(m)
	}
	h.awaitGreen()

	// The write may have happened, and after a change of primary it may have happened twice.
	if reply := h.do("GET", ix.path(id), nil); method == "PUT" && reply.Status == http.StatusOK {
		got := decode[hit](h, reply)
		doc.version = got.Version
		if last, _ := ix.lastVersion(id); got.Version > last && ix.holds(got, doc) {
			ix.put(id, doc)
		}
	}
	h.checkIndex(ix)
}
