package cluster_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of TestRandomFaults")
	seedCount = flag.Uint64("seeds", 4, "how many seeds TestRandomFaults runs on each shape of cluster")
)

// TestRandomFaults piles faults on a cluster under writes, then mends them all.
// The seed fixes the faults' kinds and order, though not how goroutines interleave.
func TestRandomFaults(t *testing.T) {
	for _, shape := range []struct{ nodes, replicas int }{{3, 1}, {3, 2}, {5, 1}, {5, 2}} {
		for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
			t.Run(fmt.Sprintf("nodes=%d,replicas=%d,seed=%d", shape.nodes, shape.replicas, seed), func(t *testing.T) {
				t.Parallel()
				simulate(t, seed<<8|uint64(shape.nodes<<4|shape.replicas), func(c *testCluster) {
					c.found(shape.nodes)
					c.createIndex(workIndex, 3, shape.replicas, "index.unassigned.node_left.delayed_timeout=5s")
					w := startWorkload(c)
					defer w.stop()
					for range 8 {
						c.faultRound()
					}
					w.audit()
				})
			})
		}
	}
}

var faults = []struct {
	name   string
	strike func(c *testCluster, victim, other *machine)
}{
	{"isolate", func(c *testCluster, m, _ *machine) { c.isolate(m) }},
	{"split", func(c *testCluster, m, other *machine) { c.isolate(m, other) }},
	{"cut a pair", func(c *testCluster, m, other *machine) {
		c.network.Cut(m.host, other.host)
		c.network.Cut(other.host, m.host)
	}},
	{"cut one way", func(c *testCluster, m, other *machine) { c.network.Cut(m.host, other.host) }},
	{"deafen", func(c *testCluster, m, _ *machine) {
		for _, from := range c.machines {
			c.network.Cut(from.host, m.host)
		}
	}},
	{"delay", func(c *testCluster, _, _ *machine) { c.network.Degrade(300*time.Millisecond, 0) }},
	{"lose messages", func(c *testCluster, _, _ *machine) { c.network.Degrade(20*time.Millisecond, 0.03) }},
	{"kill", func(_ *testCluster, m, _ *machine) { m.kill() }},
	{"stop", func(_ *testCluster, m, _ *machine) { m.stop() }},
	{"lose power", func(c *testCluster, m, _ *machine) { c.isolate(m); m.losePower() }},
	{"lose power briefly", func(_ *testCluster, m, _ *machine) { m.losePower(); m.diskFull.Store(false); m.start() }},
	{"black out", func(c *testCluster, _, _ *machine) {
		for _, m := range c.machines {
			c.isolate(m)
		}
		for _, m := range c.machines {
			m.losePower()
		}
	}},
	{"fill the disk", func(_ *testCluster, m, _ *machine) { m.diskFull.Store(true) }},
	{"relocate", func(c *testCluster, m, other *machine) {
		from, to := m.process.Load(), other.process.Load()
		if ix := c.state().Indices.Get(workIndex); ix != nil && from != nil && to != nil {
			move := state.Move{Kind: state.Relocate, Shard: ix.ShardID(c.random.IntN(len(ix.Shards))), From: from.Self.ID, To: to.Self.ID}
			go to.Master.Submit(c.Context(), &state.Allocate{Moves: []state.Move{move}}) //nolint:errcheck // there may be no master
		}
	}},
}

// faultRound strikes up to three times, and mends. It does not always leave time
// to recover, so the next round may hit in the middle of that.
func (c *testCluster) faultRound() {
	pause := func(longest time.Duration) {
		time.Sleep(time.Duration(math.Pow(c.random.Float64(), 2) * float64(longest)))
	}
	for range 1 + c.random.IntN(3) {
		fault, order := faults[c.random.IntN(len(faults))], c.random.Perm(len(c.machines))
		victim, other := c.machines[order[0]], c.machines[order[1]]
		c.Logf("%s: %s (%s, %s)", time.Now().Format("15:04:05.000"), fault.name, victim.name, other.name)
		fault.strike(c, victim, other)
		pause(20 * time.Second)
	}
	c.Logf("%s: mend", time.Now().Format("15:04:05.000"))
	c.network.Heal()
	c.network.Degrade(2*time.Millisecond, 0)
	for _, m := range c.machines {
		m.diskFull.Store(false)
		if m.process.Load() == nil {
			m.start()
		}
	}
	pause(15 * time.Second)
}

const (
	workIndex = "work"
	registers = 6
)

// workload appends unique tokens to registers by compare-and-set, writes plain
// documents that sometimes bring a new field, and flushes and merges.
type workload struct {
	*testCluster
	stopped atomic.Bool
	clients sync.WaitGroup
	clock   atomic.Int64 // orders events, and makes tokens

	mu       sync.Mutex
	swaps    []porcupine.Operation
	plainIDs []string // acknowledged
}

type register struct {
	Tokens []int64 `json:"tokens"`
}

// swap is a compare-and-set, or with no token the final read.
type swap struct {
	key   string
	after int64 // the last token that the client saw
	token int64
}

const unanswered = math.MaxInt64

func startWorkload(c *testCluster) *workload {
	w := &workload{testCluster: c}
	c.network.Degrade(2*time.Millisecond, 0) // so that a fault can find messages in flight
	for i := range registers {
		c.machines[0].put(workIndex, registerKey(i), `{"tokens":[0]}`)
	}
	machines := slices.Clone(c.machines)
	for _, step := range []func(*machine, *rand.Rand){w.swap, w.swap, w.swap, w.swap, w.swap, w.writePlain, w.writePlain, w.maintain} {
		random := rand.New(rand.NewPCG(c.random.Uint64(), 2))
		w.clients.Go(func() {
			for !w.stopped.Load() {
				step(machines[random.IntN(len(machines))], random)
				time.Sleep(time.Duration(random.Int64N(int64(400 * time.Millisecond))))
			}
		})
	}
	return w
}

func registerKey(i int) string { return fmt.Sprint("register", i) }

func (w *workload) stop() {
	w.stopped.Store(true)
	w.clients.Wait()
}

func (w *workload) decode(doc *stored) (r register) {
	if err := json.Unmarshal([]byte(doc.Source), &r); err != nil {
		w.Errorf("a register holds %q", doc.Source)
		return register{[]int64{0}}
	}
	return r
}

func (w *workload) swap(via *machine, random *rand.Rand) {
	key := registerKey(random.IntN(registers))
	seen, err := via.send(time.Second, workIndex, documentRequest{ID: key})
	if err != nil {
		return
	}
	tokens, token := w.decode(seen).Tokens, w.clock.Add(1)
	source, _ := json.Marshal(register{append(tokens, token)})
	condition := engine.Condition{Kind: engine.IfSeqNo, SeqNo: seen.SeqNo, Term: seen.Term}
	result, err := via.send(8*time.Second, workIndex, documentRequest{ID: key, Source: string(source), Condition: condition})
	op := porcupine.Operation{Input: swap{key, tokens[len(tokens)-1], token}, Call: token, Return: w.clock.Add(1)}
	if err != nil {
		op.Return = unanswered
	} else if result.Conflict {
		return // if it took effect all the same, the audit finds a token that nobody wrote
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.swaps = append(w.swaps, op)
}

func (w *workload) writePlain(via *machine, _ *rand.Rand) {
	n := w.clock.Add(1)
	id := fmt.Sprint("plain", n)
	if _, err := via.send(3*time.Second, workIndex,
		documentRequest{ID: id, Source: fmt.Sprintf(`{"field%d":"word %d"}`, n/200%50, n)}); err == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.plainIDs = append(w.plainIDs, id)
	}
}

// maintain trims translogs, so that some recoveries must copy files.
func (w *workload) maintain(on *machine, random *rand.Rand) {
	p := on.process.Load()
	if p == nil || random.IntN(4) > 0 {
		return
	}
	for _, held := range p.Shards.Copies() {
		if random.IntN(4) == 0 {
			_ = held.Engine().ForceMerge(w.Context(), engine.MergeOptions{MaxSegments: 1})
		}
		_ = held.Engine().Flush()
	}
}

// registerModel is a register whose value is its last token.
var registerModel = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(value, input, _ any) (bool, any) { return value == input.(swap).after, input.(swap).token },
}

// audit checks that the cluster recovers by itself, that its copies are equal,
// and that no acknowledged write is lost.
func (w *workload) audit() {
	w.await("a master", func() bool { return w.state().Master != "" })
	w.submit(&state.Allocate{RetryFailed: true}) // as an operator would, after a full disk
	w.awaitGreen()
	w.stop()
	w.expect(workIndex, w.plainIDs...)

	keys, acknowledged := make([]string, registers), 0
	for i := range keys {
		keys[i] = registerKey(i)
	}
	for key, doc := range w.compareCopies(workIndex, keys) {
		tokens, end := w.decode(doc).Tokens, w.clock.Add(2)
		history := []porcupine.Operation{{Input: swap{key: key, after: tokens[len(tokens)-1]}, Call: end - 1, Return: end}}
		for _, op := range w.swaps {
			// An unanswered swap may or may not have happened, and the tokens tell which.
			if s := op.Input.(swap); s.key == key && (op.Return != unanswered || slices.Contains(tokens, s.token)) {
				history = append(history, op)
				if op.Return != unanswered {
					acknowledged++
				}
			}
		}
		if !porcupine.CheckOperations(registerModel, history) {
			w.Errorf("the history of %s is not linearizable: %d swaps succeeded, and it holds %d", key, len(history)-1, len(tokens)-1)
		}
	}
	if acknowledged == 0 {
		w.Error("no swap was ever acknowledged")
	}
	w.Logf("%d swaps and %d plain writes were acknowledged", acknowledged, len(w.plainIDs))
}
