package admin

import (
	"errors"
	"net/http"
	"testing"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
)

func TestBroadcastFollowsACopyThatMoved(t *testing.T) {
	id, current := state.ShardID{Index: "a", UUID: "u"}, new(state.State)
	apply := func(command state.Command) {
		var err error
		if current, err = current.Apply(current.Version+1, command); err != nil {
			t.Fatal(err)
		}
	}
	apply(&state.Join{Node: &state.Node{ID: "new", Roles: []string{"data"}}})
	apply(&state.CreateIndex{Name: id.Index, UUID: id.UUID})
	apply(&state.Allocate{Moves: []state.Move{{Kind: state.AssignPrimary, Shard: id, To: "new"}}})
	apply(&state.StartCopy{PrimaryTerm: state.PrimaryTerm{Shard: id, Term: 1}, CopyID: current.Shard(id).Primary().ID})

	missed := compat.Errorf(http.StatusServiceUnavailable, "no_shard_available_action_exception", "not here")
	for _, c := range []struct {
		node, want string
		err        error
		added      int
	}{{"old", "new", missed, 1}, {"new", "new", missed, 0}, {"old", "old", errors.New("the disk is full"), 0}} {
		all, added := followMoves(current, []*copyCall{{Target: coordinate.Target{ID: id, Node: c.node, Err: c.err}}})
		if len(all) != 1 || all[0].Node != c.want || len(added) != c.added {
			t.Errorf("%+v gave %+v, and added %d", c, all[0], len(added))
		}
	}
}
