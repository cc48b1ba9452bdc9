package state

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// run applies a command as Raft would: from its encoding.
func run(t *testing.T, s *State, command Command) (*State, error) {
	t.Helper()
	return s.Apply(s.Version+1, asEntry(t, command).Command)
}

func asEntry(t *testing.T, command Command) Entry {
	t.Helper()
	encoded, err := EncodeCommand(command)
	if err != nil {
		t.Fatal(err)
	}
	entry, err := DecodeEntry(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return entry
}

func must(t *testing.T, s *State, commands ...Command) *State {
	t.Helper()
	for _, command := range commands {
		var err error
		if s, err = run(t, s, command); err != nil {
			t.Fatalf("%T: %v", command, err)
		}
	}
	return s
}

func dataNode(id, instance string) *Node {
	return &Node{ID: id, Instance: instance, Roles: []string{"data"}}
}

func replicas(n int) settings.Values {
	return settings.Values{settings.NumberOfReplicas.Name: settings.Text(fmt.Sprint(n))}
}

func encode(t *testing.T, s *State) string {
	t.Helper()
	data, err := s.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// randomCommand is often one that is late, repeated or senseless.
func randomCommand(random *rand.Rand, s *State) Command {
	id := ShardID{"a", "u", 0}
	sh, node := s.Shard(id), func() string { return fmt.Sprint("n", random.IntN(5)) }
	authority := PrimaryTerm{id, sh.Term - int64(random.IntN(8)/7)}
	some, instance := sh.Copies[random.IntN(len(sh.Copies))].ID, fmt.Sprint(random.IntN(8)/7)
	switch random.IntN(16) {
	case 0, 1:
		return &Join{dataNode(node(), instance), epoch}
	case 2:
		return &Leave{dataNode(node(), instance), epoch}
	case 3:
		return &FailCopy{PrimaryTerm: authority, CopyID: some, Details: "", At: epoch, DiskFull: false}
	case 4:
		return &HandOver{authority, some}
	case 5:
		ids := []string{some}
		return &DropStale{authority, append(ids, sh.Stale()...)}
	case 6:
		return &UpdateSettings{Indices: []IndexID{id.IndexID()}, Changes: replicas(random.IntN(4))}
	case 7, 8, 9, 10:
		return &StartCopy{authority, some}
	}
	return &Allocate{Moves: []Move{{MoveKind(random.IntN(int(Cancel) + 1)), id, node(), node()}}, RetryFailed: random.IntN(2) == 0}
}

func checkInvariants(s *State, before, sh *Shard) error {
	nodes, primary := map[string]bool{}, sh.Primary()
	for i, c := range sh.Copies {
		switch {
		case c.Primary != (i == 0):
			return fmt.Errorf("copy %d has the wrong role", i)
		case (c.Status == Unassigned) != (c.Node == "") || c.Node != "" && (nodes[c.Node] || s.Nodes.Get(c.Node) == nil):
			return fmt.Errorf("copy %d is on the wrong node", i)
		case c.Status == Started && !slices.Contains(sh.InSync, Member{c.ID, c.Node}):
			return fmt.Errorf("copy %d is started but not in sync", i)
		case i > 0 && c.Status != Unassigned && primary.Status != Started:
			return fmt.Errorf("copy %d has no primary", i)
		case c.Replaces != "" && (sh.Copy(c.Replaces) == nil || c.Status != Initializing):
			return fmt.Errorf("copy %d replaces nothing", i)
		}
		nodes[c.Node] = true
	}
	newPrimary := primary.ID != "" && primary.ID != before.Primary().ID
	switch wasNew := len(before.InSync) == 0; {
	case !wasNew && len(sh.InSync) == 0:
		return fmt.Errorf("the in-sync set was emptied")
	case newPrimary != (sh.Term > before.Term):
		return fmt.Errorf("the term does not follow the primary")
	case newPrimary && !wasNew && (primary.Empty || !sh.InSyncOn(primary.Node)):
		return fmt.Errorf("the new primary may lack writes")
	}
	return nil
}

func TestNoOrderOfCommandsBreaksAShard(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := must(t, new(State), &CreateIndex{Name: "a", UUID: "u", Mapping: []byte(`{"properties":{"f":{"type":"long"}}}`)})
		for range 400 {
			command, before := randomCommand(random, s), encode(t, s)
			next, err := run(t, s, command)
			if err != nil && !compat.IsType(err, StaleTermType) {
				t.Fatalf("seed %d: %+v: %v", seed, command, err)
			}
			if encode(t, s) != before {
				t.Fatalf("seed %d: %+v changed the state that it was given", seed, command)
			}
			was, is := s.Indices.Get("a").Shards[0], next.Indices.Get("a").Shards[0]
			if err := checkInvariants(next, was, is); err != nil {
				t.Fatalf("seed %d: %v: %T%+v turned\n%+v into\n%+v", seed, err, command, command, was, is)
			}
			s = next
		}
		if restored, err := Decode([]byte(encode(t, s))); err != nil || encode(t, restored) != encode(t, s) {
			t.Fatalf("seed %d: the snapshot does not restore the state: %v", seed, err)
		}
	}
}

func TestDeposedPrimaryIsRefused(t *testing.T) {
	id := ShardID{"a", "u", 0}
	s := must(t, new(State), &Join{Node: dataNode("n1", "")}, &Join{Node: dataNode("n2", "")}, &CreateIndex{Name: "a", UUID: "u"})
	for i, move := range []Move{{AssignPrimary, id, "", "n1"}, {AssignReplica, id, "", "n2"}} {
		s = must(t, s, &Allocate{Moves: []Move{move}})
		s = must(t, s, &StartCopy{PrimaryTerm{id, 1}, s.Shard(id).Copies[i].ID})
	}
	old, heir := s.Shard(id).Copies[0].ID, s.Shard(id).Copies[1].ID
	s = must(t, s, &Leave{Node: dataNode("n1", "")})
	for _, command := range []Command{
		&FailCopy{PrimaryTerm: PrimaryTerm{id, 1}, CopyID: heir},
		&DropStale{PrimaryTerm{id, 1}, []string{old}},
	} {
		if next, err := run(t, s, command); !compat.IsType(err, StaleTermType) || next.Shard(id) != s.Shard(id) {
			t.Errorf("%T from term 1 gave %v", command, err)
		}
	}
}

func TestRacingFieldsGetOneType(t *testing.T) {
	ids := []IndexID{{"a", "u"}}
	put := func(fieldType string, dynamic bool) Command {
		return &PutMapping{Indices: ids, Mapping: fmt.Appendf(nil, `{"properties":{"f":{"type":%q}}}`, fieldType), Dynamic: dynamic}
	}
	s := must(t, new(State), &CreateIndex{Name: "a", UUID: "u"}, put("long", true), put("text", true))
	if ix := s.Indices.Get("a"); ix.MappingVersion != 2 || string(ix.Mapping.JSON()) != `{"properties":{"f":{"type":"long"}}}` {
		t.Errorf("version %d is %s", ix.MappingVersion, ix.Mapping.JSON())
	}
	if _, err := run(t, s, put("text", false)); err == nil {
		t.Error("an explicit mapping changed a field's type")
	}
}

func TestChangingOneIndexSharesTheRest(t *testing.T) {
	allocations := func(indices int) float64 {
		s := new(State)
		for i := range indices {
			s = must(t, s, &CreateIndex{Name: fmt.Sprint("index-", i), UUID: fmt.Sprint(i)})
		}
		change := &UpdateSettings{Indices: []IndexID{{"index-7", "7"}}, Changes: replicas(2)}
		next := must(t, s, change)
		for ix := range s.Indices.All() {
			if shared := next.Indices.Get(ix.Name) == ix; shared == (ix.UUID == "7") {
				t.Errorf("%s: shared is %t", ix.Name, shared)
			}
		}
		return testing.AllocsPerRun(10, func() { _, _ = s.Apply(0, change) })
	}
	if few, many := allocations(10), allocations(5000); many > few+20 {
		t.Errorf("a change allocates %v times among 10 indices, and %v among 5000", few, many)
	}
}

func TestDamagedRecordsAreRefused(t *testing.T) {
	want := &Elect{UUID: "u"}
	record, _ := EncodeCommand(want)
	for i := range record {
		damaged := slices.Clone(record)
		damaged[i] ^= 1
		if _, err := DecodeEntry(damaged); err == nil {
			t.Errorf("a flipped bit in byte %d went unnoticed", i)
		}
		if _, err := DecodeEntry(record[:i]); err == nil {
			t.Errorf("a cut at byte %d went unnoticed", i)
		}
	}
	if got, err := DecodeEntry(record); err != nil || !reflect.DeepEqual(got.Command, Command(want)) {
		t.Errorf("got %+v, %v", got, err)
	}
}
