package state

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat/settings"
)

func decide(t *testing.T, master *State, command Command) (*State, Entry) {
	t.Helper()
	entry := asEntry(t, command)
	next, outcome, err := master.Decide(entry.Command)
	if err != nil {
		t.Fatal(err)
	}
	entry.Outcome = &outcome
	return next, entry
}

func TestFollowersReachTheMastersOutcome(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	master, first := decide(t, new(State), &CreateIndex{Name: "a", UUID: "u"})
	follower, _ := new(State).Follow(1, first)
	for index := uint64(2); index < 600; index += 2 { // the master does not know an entry's index when it decides
		command := randomCommand(random, master)
		if _, _, err := master.Decide(command); err != nil {
			continue
		}
		var entry Entry
		master, entry = decide(t, master, command)
		restored, err := Decode([]byte(encode(t, follower)))
		if err == nil {
			follower, err = restored.Follow(index, entry)
		}
		master.Version = index
		if err != nil || encode(t, follower) != encode(t, master) {
			t.Fatalf("%+v: %v", command, err)
		}
	}
}

func TestAnotherOutcomeIsNoticed(t *testing.T) {
	master, _ := decide(t, new(State), &CreateIndex{Name: "a", UUID: "u"})
	ids := []IndexID{{"a", "u"}}
	_, entry := decide(t, master, &PutMapping{Indices: ids, Mapping: []byte(`{"properties":{"f":{"type":"long"}}}`)})
	for mapping, want := range map[string]string{`{"properties":{"f":{"type":"novel"}}}`: "novel", `{}`: "another effect"} {
		entry.Command = &PutMapping{Indices: ids, Mapping: []byte(mapping)}
		next, err := master.Follow(2, entry)
		if _, diverged := errors.AsType[*DivergedError](err); next != nil || !diverged || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", mapping, err)
		}
	}
}

func TestOutdatedDecisionIsPassedOver(t *testing.T) {
	start, _ := decide(t, new(State), &Elect{UUID: "c"})
	_, late := decide(t, start, &CreateIndex{Name: "a", UUID: "u"})
	moved, _ := decide(t, start, &CreateIndex{Name: "a", UUID: "v"})
	if next, err := moved.Follow(9, late); !errors.Is(err, ErrOutdated) || next.Version != 9 || next.Indices != moved.Indices {
		t.Errorf("got %+v, %v", next, err)
	}
}

func TestBaselineEndsADifference(t *testing.T) {
	master := must(t, new(State), &CreateIndex{Name: "a", UUID: "u", Mapping: []byte(`{"properties":{"f":{"type":"long"}}}`)})
	follower := must(t, new(State), &CreateIndex{Name: "b", UUID: "v"})
	master, entry := decide(t, master, &Baseline{State: []byte(encode(t, master))})
	if follower, err := follower.Follow(master.Version, entry); err != nil || encode(t, follower) != encode(t, master) {
		t.Errorf("got %+v, %v", follower, err)
	}
}

func TestLevelFollowsTheOldestNode(t *testing.T) {
	node := func(id string, level int) *Node { return &Node{ID: id, Instance: fmt.Sprint(level), Level: level} }
	s := must(t, new(State), &Join{Node: node("a", 1)}, &Join{Node: node("b", 2)}, &Join{Node: node("c", 1)})
	if oldest := s.OldestNodes(); s.Level != 1 || len(oldest) != 2 || oldest[1].ID != "c" {
		t.Errorf("level %d, with %+v", s.Level, oldest)
	}
	s = must(t, s, &Join{Node: node("a", 2)}, &Leave{Node: node("c", 1)})
	if _, err := run(t, s, &Join{Node: node("c", 1)}); s.Level != 2 || s.OldestNodes() != nil || err == nil {
		t.Errorf("at level %d, an older node got %v", s.Level, err)
	}
}

func TestRehearsalFindsWhatThisReleaseLacks(t *testing.T) {
	s := must(t, new(State), &CreateIndex{Name: "a", UUID: "u"})
	for _, c := range []struct{ name, body, want string }{
		{"novel", `{}`, "[novel]"},
		{"set_closed", `{"Novel":true}`, "Novel"},
		{"update_settings", `{"Indices":[{"Name":"a","UUID":"u"}],"Changes":{"index.novel":"1"}}`, "[index.novel]"},
		{"update_settings", `{"Indices":[{"Name":"a","UUID":"u"}],"Changes":{"index.codec":"novel"}}`, "[index.codec]"},
		{"update_cluster_settings", `{"Transient":{"novel":"1"}}`, "[novel]"},
		{"define", `{"Kind":"pipeline","Name":"p","Body":{"processors":[{"novel":{}}]}}`, "[p]"},
		{"define", `{"Kind":"pipeline","Name":"p","Body":{"processors":[]}}`, "[] <nil>"},
	} {
		encoded, _ := EncodeRecord(envelope{Name: c.name, Command: json.RawMessage(c.body)})
		if got := fmt.Sprintln(s.DryRun(encoded)); !strings.Contains(got, c.want) {
			t.Errorf("%s gave %s", c.body, got)
		}
	}
}

func TestRelapsesCountAsFailuresInARow(t *testing.T) {
	id := ShardID{"a", "u", 0}
	s := must(t, new(State), &Join{Node: dataNode("n", "")}, &CreateIndex{Name: "a", UUID: "u", Settings: replicas(0)})
	var failures []int
	for _, minute := range []time.Duration{0, 1, 2, 30} {
		s = must(t, s, &Allocate{Moves: []Move{{Kind: AssignPrimary, Shard: id, To: "n"}}})
		copyID := s.Shard(id).Primary().ID
		s = must(t, s, &StartCopy{PrimaryTerm{id, s.Shard(id).Term}, copyID})
		s = must(t, s, &FailCopy{PrimaryTerm: PrimaryTerm{Shard: id}, CopyID: copyID, At: epoch.Add(minute * time.Minute)})
		failures = append(failures, s.Shard(id).Primary().Unassigned.Failures)
	}
	if !slices.Equal(failures, []int{1, 2, 3, 1}) {
		t.Errorf("counted %v", failures)
	}
}

func TestImportTakesTheLatestCopies(t *testing.T) {
	shards := settings.Values{settings.NumberOfShards.Name: settings.Text("3")}
	s := must(t, new(State), &CreateIndex{Name: "a", UUID: "u", Settings: shards})
	one, other := s.Local(s.Indices.Get("a")), s.Local(s.Indices.Get("a"))
	one.Copies = []LocalCopy{{Shard: 0, Term: 1, Primary: true}, {Shard: 1, Term: 1, Primary: true}}
	other.Copies = []LocalCopy{{Shard: 0, Term: 2}, {Shard: 1, Term: 1}}
	command := NewImport(map[string]*LocalIndex{"one": one, "other": other}, epoch)
	imported := must(t, new(State), command).Indices.Get("a").Shards
	if !imported[0].InSyncOn("other") || imported[0].Term <= 2 || !imported[1].InSyncOn("one") || imported[2].IsNew() {
		t.Errorf("got %+v, %+v and %+v", imported[0], imported[1], imported[2])
	}
	if _, err := run(t, must(t, new(State), &DeleteDangling{UUID: "u"}), command); err == nil {
		t.Error("a deleted index was imported")
	}
}
