package state

import (
	"testing"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/policy"
	"github.com/taut-search/taut/dsl/template"
)

var first = IndexID{"s-1", "u1"}

// withStream has the built-ins, and a data stream whose first index has been rolled over.
func withStream(t *testing.T) *State {
	index := func(id IndexID) *CreateIndex {
		return &CreateIndex{
			Name: id.Name, UUID: id.UUID, At: epoch, Mapping: []byte(`{"properties":{"@timestamp":{"type":"date"}}}`),
			Settings: settings.Values{settings.PolicyName.Name: settings.Text("logs")},
		}
	}
	stream := DataStream{
		Name: "s", UUID: "u", Indices: []string{first.Name}, Aliases: []Alias{{Name: "a"}},
		Lifecycle: &policy.Retention{Enabled: true, Period: "1d"},
	}
	return must(t, new(State), &Elect{UUID: "c", BuiltIn: BuiltIn(epoch)}, &CreateStream{stream, index(first)},
		&RollOver{Target: "s", From: first, To: index(IndexID{"s-2", "u2"})},
		&SetProgress{
			first, "logs", Progress{Phase: "hot", Done: []string{"rollover"}, RolledAt: epoch, Failure: compat.IllegalArgument("why")},
		})
}

func TestSnapshotKeepsStreamsAndLifecycles(t *testing.T) {
	s := must(t, withStream(t), &StopPolicies{true}, &SetClosed{[]IndexID{first}, true})
	again, err := Decode([]byte(encode(t, s)))
	if err != nil {
		t.Fatal(err)
	}
	if encode(t, again) != encode(t, s) || again.DeletePrecondition(again.Index(first)) != s.DeletePrecondition(s.Index(first)) {
		t.Error("the state has changed")
	}
	if !template.For(again, "logs-a-b", false).MakesStream() || again.Policy("logs").Phase("hot") == nil ||
		len(again.Aliases.Get("a").Streams) != 1 {
		t.Error("what is derived from the snapshot is missing")
	}
}

func TestLateDeletionIsRefused(t *testing.T) {
	s := withStream(t)
	expire := &Expire{s.DeletePrecondition(s.Index(first))}
	longer, err := (&policy.Policy{Version: 2}).Encode()
	if err != nil {
		t.Fatal(err)
	}
	for name, change := range map[string]Command{
		"a new policy":       &Define{Definition: Definition{Kind: Policies, Name: "logs", Body: longer}},
		"a new retention":    &SetRetention{[]IndexID{{"s", "u"}}, &policy.Retention{Enabled: true, Period: "2d"}},
		"a stop":             &StopPolicies{true},
		"leaving a policy":   &UpdateSettings{Indices: []IndexID{first}, Changes: settings.Values{settings.PolicyName.Name: {Null: true}}},
		"leaving its stream": &ModifyStreams{[]StreamAction{{"s", first.Name, true}}},
	} {
		if after, err := run(t, must(t, s, change), expire); !compat.IsType(err, ConcurrentModificationType) || after.Index(first) == nil {
			t.Errorf("after %s: %v", name, err)
		}
	}
	if left := must(t, s, expire).Streams.Get("s").Indices; len(left) != 1 || left[0] != "s-2" {
		t.Errorf("%v are left", left)
	}
}

func TestStaleCopyReplacesNothing(t *testing.T) {
	block := func(value string) Command {
		return &UpdateSettings{Indices: []IndexID{first}, Changes: settings.Values{settings.BlockWrite.Name: settings.Text(value)}}
	}
	s, shrunk := must(t, withStream(t), &Join{Node: dataNode("n", "i")}, block("true")), ShardID{"shrunk", "u3", 0}
	s = must(t, s, &CreateIndex{
		Name: shrunk.Index, UUID: shrunk.UUID, Origin: &Origin{Kind: Resized, Index: first, Revision: s.Index(first).Revision()},
	},
		&Allocate{Moves: []Move{{Kind: AssignPrimary, Shard: shrunk, To: "n"}}})
	replace := func(s *State) (*State, error) {
		return run(t, s, &ReplaceIndex{DeletePrecondition: s.DeletePrecondition(s.Index(first)), By: shrunk.IndexID()})
	}
	if _, err := replace(s); err == nil {
		t.Error("a copy that is still filling replaced its source")
	}
	s = must(t, s, &StartCopy{PrimaryTerm{shrunk, 1}, s.Shard(shrunk).Primary().ID})
	if _, err := replace(must(t, s, block("false"), block("true"))); err == nil {
		t.Error("a copy replaced a source that may have taken writes since")
	}
	if s, err := replace(s); err != nil || s.Index(first) != nil || s.Streams.Get("s").Indices[0] != shrunk.Index {
		t.Errorf("a faithful copy did not take its place: %v", err)
	}
}
