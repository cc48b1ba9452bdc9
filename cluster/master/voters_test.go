package master

import (
	"strings"
	"testing"

	"github.com/taut-search/taut/cluster/state"
)

func TestChooseVoters(t *testing.T) {
	// Each letter is a node, and a leads. A capital is a node that is leaving.
	for _, test := range []struct{ nodes, voters, want string }{
		{"a", "a", "a"},
		{"ab", "a", "a"},
		{"abc", "a", "abc"},
		{"abcd", "acd", "acd"},
		{"abd", "abc", "abd"},
		{"ab", "abc", "abc"},
		{"abcd", "abcde", "abc"},
		{"abcdefghi", "abc", "abcdefg"},
		{"Ab", "a", "b"},
		{"Abc", "abc", "bca"},
		{"Abcd", "abc", "bcd"},
	} {
		st := new(state.State)
		for letter := range strings.SplitSeq(test.nodes, "") {
			id := strings.ToLower(letter)
			st, _ = st.Apply(1, &state.Join{Node: &state.Node{ID: id, Roles: []string{"master"}, Leaving: id != letter}})
		}
		if got := strings.Join(chooseVoters(st, strings.Split(test.voters, ""), "a"), ""); got != test.want {
			t.Errorf("nodes %s with voters %s: got %s, want %s", test.nodes, test.voters, got, test.want)
		}
	}
}
