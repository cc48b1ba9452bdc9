package allocate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// simulation is a cluster in which every recovery ends before the next round.
type simulation struct {
	testing.TB
	Input
	relocations int
}

func values(pairs ...string) settings.Values {
	parsed := settings.Values{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		parsed[name] = settings.Text(value)
	}
	return parsed
}

func simulate(t testing.TB, nodes int, pairs ...string) *simulation {
	s := &simulation{TB: t, Input: Input{State: new(state.State), Settings: values(pairs...), Now: time.Unix(0, 0)}}
	for i := range nodes {
		s.join(i)
	}
	return s
}

// testNode is named n0, n1 and so on, and is in zone a or b in turn.
func testNode(i int) *state.Node {
	name := fmt.Sprint("n", i)
	return &state.Node{
		ID: name, Name: name, Address: fmt.Sprintf("10.0.0.%d:9300", i),
		Roles: []string{"data"}, Attributes: map[string]string{"zone": string(rune('a' + i%2))},
	}
}

func (s *simulation) apply(command state.Command) {
	s.Helper()
	var err error
	if s.State, err = s.State.Apply(s.State.Version+1, command); err != nil {
		s.Fatal(err)
	}
}

func (s *simulation) join(i int)  { s.apply(&state.Join{Node: testNode(i), At: s.Now}) }
func (s *simulation) leave(i int) { s.apply(&state.Leave{Node: testNode(i), At: s.Now}) }

func (s *simulation) create(name string, shards, replicas int, pairs ...string) {
	counts := values(fmt.Sprint("index.number_of_shards=", shards), fmt.Sprint("index.number_of_replicas=", replicas))
	s.apply(&state.CreateIndex{Name: name, UUID: name, Settings: counts.Merge(values(pairs...))})
}

func (s *simulation) round() Plan {
	plan := Decide(s.Input)
	for _, command := range plan.Commands {
		s.apply(command)
	}
	return plan
}

// settle runs rounds until one changes nothing, and returns that one.
func (s *simulation) settle() Plan {
	s.Helper()
	for range 5000 {
		plan := s.round()
		if len(plan.Commands) == 0 {
			return plan
		}
		for id, sh := range s.State.Shards() {
			for _, c := range sh.Copies {
				if c.Replaces != "" {
					s.relocations++
				}
				if c.Status == state.Initializing {
					s.apply(&state.StartCopy{PrimaryTerm: state.PrimaryTerm{Shard: id, Term: s.State.Shard(id).Term}, CopyID: c.ID})
				}
			}
		}
	}
	s.Fatal("the allocator never rests")
	return Plan{}
}

// load counts copies by node; the unassigned are under "".
func (s *simulation) load(indexPrefix string) map[string]int {
	load := map[string]int{}
	for _, n := range s.State.DataNodes() {
		load[n.ID] = 0
	}
	for id, sh := range s.State.Shards() {
		for _, c := range sh.Copies {
			if strings.HasPrefix(id.Index, indexPrefix) {
				load[c.Node]++
			}
		}
	}
	return load
}

func (s *simulation) expect(want string) {
	s.Helper()
	s.settle()
	if got := strings.Trim(fmt.Sprint(s.load("")), "map[]"); got != want {
		s.Errorf("the copies are at %s, want %s", got, want)
	}
}

func (s *simulation) spread(indexPrefix string) int {
	counts := slices.Collect(maps.Values(s.load(indexPrefix)))
	return slices.Max(counts) - slices.Min(counts)
}

func TestNewIndicesNeedNoRebalancing(t *testing.T) {
	s := simulate(t, 3)
	for i := range 10 {
		s.create(fmt.Sprint("index", i), 3, 1)
		s.settle()
	}
	s.expect("n0:20 n1:20 n2:20")
	if s.relocations != 0 {
		t.Errorf("%d copies had to move", s.relocations)
	}
}

func TestJoiningNodeTakesItsShareAndNoMore(t *testing.T) {
	s := simulate(t, 3)
	s.create("a", 12, 1)
	s.settle()
	s.join(3)
	s.round()
	if s.State.Health(s.Now).Relocating != 2 {
		t.Errorf("two copies may move at once, but the health is %+v", s.State.Health(s.Now))
	}
	s = simulate(t, 3)
	s.create("a", 12, 1)
	s.settle()
	s.join(3)
	s.expect("n0:6 n1:6 n2:6 n3:6")
	if s.relocations != 6 {
		t.Errorf("%d copies moved", s.relocations)
	}
}

func TestReplicasWaitForTheirNode(t *testing.T) {
	s := simulate(t, 3)
	s.create("a", 3, 1)
	s.settle()
	s.leave(2)
	s.Now = s.Now.Add(20 * time.Second)
	s.expect(":2 n0:2 n1:2")
	if s.settle().Wake != 40*time.Second {
		t.Errorf("the next round is due in %v", s.settle().Wake)
	}
	s.Now = s.Now.Add(40 * time.Second)
	s.expect("n0:3 n1:3")
}

func TestRules(t *testing.T) {
	const cluster, index = "cluster.routing.allocation.", "index.routing.allocation."
	for _, test := range []struct{ settings, want, rule string }{
		{cluster + "exclude._name=n0,n1", "n0:0 n1:0 n2:4 n3:4", "filter"},
		{cluster + "include._ip=10.0.0.1,*.2", "n0:0 n1:4 n2:4 n3:0", "filter"},
		{cluster + "require.zone=b", "n0:0 n1:4 n2:0 n3:4", "filter"},
		{index + "require.zone=b " + index + "exclude._id=n1", ":4 n0:0 n1:0 n2:0 n3:4", "filter"},
		{index + "total_shards_per_node=1", ":4 n0:1 n1:1 n2:1 n3:1", "shards_limit"},
		{cluster + "enable=primaries", ":4 n0:1 n1:1 n2:1 n3:1", "enable"},
		{cluster + "enable=none", ":8 n0:0 n1:0 n2:0 n3:0", "enable"},
		{cluster + "awareness.attributes=rack", ":8 n0:0 n1:0 n2:0 n3:0", "awareness"},
	} {
		t.Run(test.settings, func(t *testing.T) {
			pairs := strings.Fields(test.settings)
			s := simulate(t, 4, pairs...)
			s.create("a", 4, 1, pairs...)
			s.expect(test.want)
			refuses := func(v NodeDecision) bool {
				return slices.ContainsFunc(v.Rules, func(o RuleDecision) bool { return o.Rule == test.rule && o.Decision == No })
			}
			if e := Explain(s.Input, state.ShardID{Index: "a", UUID: "a"}, 1); !slices.ContainsFunc(e.Nodes, refuses) {
				t.Errorf("the explanation does not blame %s: %+v", test.rule, e)
			}
		})
	}
}

func TestAwareness(t *testing.T) {
	s := simulate(t, 6, "cluster.routing.allocation.include.zone=a")
	s.create("a", 6, 1)
	s.settle()
	s.Settings = values("cluster.routing.allocation.awareness.attributes=zone",
		"cluster.routing.allocation.awareness.force.zone.values=a,b")
	s.expect("n0:2 n1:2 n2:2 n3:2 n4:2 n5:2")
	for id, sh := range s.State.Shards() {
		if zone := func(i int) string { return s.State.Nodes.Get(sh.Copies[i].Node).Attributes["zone"] }; zone(0) == zone(1) {
			t.Errorf("both copies of %s are in zone %s", id, zone(0))
		}
	}
	for _, i := range []int{1, 3, 5} {
		s.leave(i)
	}
	s.Now = s.Now.Add(time.Hour)
	s.expect(":6 n0:2 n2:2 n4:2")
	delete(s.Settings, "cluster.routing.allocation.awareness.force.zone.values")
	s.expect("n0:4 n2:4 n4:4")
}

func TestWatermarks(t *testing.T) {
	s := simulate(t, 2)
	s.Disks = map[string]Disk{"n0": {Total: 1000, Free: 120}}
	s.create("a", 4, 1)
	s.expect(":2 n0:2 n1:4") // past the low watermark, it takes only new primaries

	s = simulate(t, 2)
	s.create("a", 8, 0)
	s.settle()
	sizes := map[int]int64{}
	for number := range 8 {
		sizes[number] = 15
	}
	s.Settings = values("cluster.routing.allocation.node_concurrent_recoveries=8")
	s.Disks = map[string]Disk{"n0": {Total: 1000, Free: 80, Shards: map[string]map[int]int64{"a": sizes}}}
	s.round()
	if s.State.Health(s.Now).Relocating != 2 {
		t.Errorf("two copies free enough, but the health is %+v", s.State.Health(s.Now))
	}
}

func TestAutoExpandReplicas(t *testing.T) {
	s := simulate(t, 1)
	s.create("a", 1, 5, "index.auto_expand_replicas=0-2")
	s.expect("n0:1")
	s.join(1)
	s.join(2)
	s.expect("n0:1 n1:1 n2:1")
	s.join(3)
	s.expect("n0:1 n1:1 n2:1 n3:0")
	s.leave(0)
	s.leave(3)
	s.expect("n1:1 n2:1")
}

func TestFailingCopyBacksOffAndStops(t *testing.T) {
	s := simulate(t, 1)
	s.create("a", 1, 0)
	id, attempts := state.ShardID{Index: "a", UUID: "a"}, 0
	for plan := s.round(); len(plan.Commands) > 0 || plan.Wake > 0; plan = s.round() {
		s.Now = s.Now.Add(plan.Wake)
		if s.State.Shard(id).Primary().ID != "" {
			s.apply(&state.FailCopy{PrimaryTerm: state.PrimaryTerm{Shard: id}, CopyID: s.State.Shard(id).Primary().ID, At: s.Now})
			attempts++
		}
	}
	if attempts != 5 || s.Now.Unix() != 40 || s.State.Health(s.Now).Status != state.Red {
		t.Errorf("%d attempts in %d s left the cluster %v", attempts, s.Now.Unix(), s.State.Health(s.Now).Status)
	}
	s.apply(&state.Allocate{RetryFailed: true})
	s.expect("n0:1")
}

// large has 200 nodes, and 20,000 shards with a replica each, all unassigned.
func large(t testing.TB) *simulation {
	const throttle = "cluster.routing.allocation."
	s := simulate(t, 200, throttle+"awareness.attributes=zone", throttle+"node_concurrent_recoveries=1000",
		throttle+"cluster_concurrent_rebalance=-1")
	for i := range 2000 {
		s.create(fmt.Sprintf("index%04d", i), 10, 1)
	}
	return s
}

func TestLargeClusterBalances(t *testing.T) {
	s := large(t)
	check := func() {
		t.Helper()
		s.settle()
		if s.State.Health(s.Now).Status != state.Green || s.spread("") > 2 || s.spread("index0007") > 1 {
			t.Errorf("the health is %+v, and the nodes differ by %d copies", s.State.Health(s.Now), s.spread(""))
		}
	}
	check()
	for i := 200; i < 210; i++ {
		s.join(i)
	}
	check()
	if s.relocations > 2000 {
		t.Errorf("%d copies moved, where the new nodes' share is 1905", s.relocations)
	}
	s.leave(0)
	s.leave(2)
	s.Now = s.Now.Add(time.Hour)
	s.settle()
	if s.State.Health(s.Now).Status != state.Green {
		t.Errorf("after two nodes left, the health is %+v", s.State.Health(s.Now))
	}
}

func BenchmarkDecide(b *testing.B) {
	s := large(b)
	measure := func(name string) {
		in := s.Input
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Decide(in)
			}
		})
	}
	measure("all unassigned")
	s.settle()
	measure("at rest")
	for i := 200; i < 210; i++ {
		s.join(i)
	}
	measure("ten nodes joined")
	s.settle()
	s.Settings = s.Settings.Merge(values("cluster.routing.allocation.exclude._name=n2*"))
	measure("draining")
}
