package coordinate

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

// startTimeout is how long a read waits for a shard whose only usable copy is
// still starting or moving.
const startTimeout = 2 * time.Second

// Target is one shard of a read.
type Target struct {
	ID   state.ShardID
	Node string // that was asked last, or is to be asked
	Err  error  // of that attempt

	copyID string   // the allocation id of the copy on Node
	tried  []string // the allocation ids of the copies that have failed
}

// Reads chooses the copies that serve a node's reads, in rotation. It is safe for concurrent use.
type Reads struct {
	Node *cluster.Node
	turn atomic.Uint32
}

// Plan is one read's choice of copies: a Target for each shard.
//
// Scatter hands each node's targets to a goroutine of its own, which may write those and no
// others. Between rounds only Scatter touches the Plan, and may replace State by a newer one.
// No copy is tried twice, so the retries end. A node is asked again if the shard has moved back to it.
type Plan struct {
	State   *state.State
	Targets []Target

	node       *cluster.Node
	preference Preference
	turn       int
}

// Plan starts a read that has no targets yet.
func (r *Reads) Plan(s *state.State, preference Preference) *Plan {
	return &Plan{State: s, node: r.Node, preference: preference, turn: int(r.turn.Add(1) % (1 << 30))}
}

// Add makes a shard the next target. It fails if the preference rules out
// every copy that could be read.
func (p *Plan) Add(id state.ShardID) *compat.Error {
	t := Target{ID: id}
	if !p.advance(&t) {
		if len(p.State.Shard(id).Active()) > 0 {
			return compat.IllegalArgument("no data nodes with criteria %v found for shard: %s", p.preference.nodes, id)
		}
		t.Err = NoShardAvailable(id)
	}
	p.Targets = append(p.Targets, t)
	return nil
}

// Candidates returns the nodes that could serve a shard, in the order to try them.
func (p *Plan) Candidates(id state.ShardID) []string {
	return p.preference.order(p.State, id, p.node.Self.ID, p.turn)
}

// nextCopy returns the best of a target's active copies that has not been tried, or nil.
func (p *Plan) nextCopy(s *state.State, t *Target) *state.Copy {
	for _, node := range p.preference.order(s, t.ID, p.node.Self.ID, p.turn) {
		if next := s.Shard(t.ID).On(node); !slices.Contains(t.tried, next.ID) {
			return next
		}
	}
	return nil
}

// advance points a target at its next copy, and reports whether there is one.
func (p *Plan) advance(t *Target) bool {
	next := p.nextCopy(p.State, t)
	if next != nil {
		t.Node, t.copyID = next.Node, next.ID
	}
	return next != nil
}

// Scatter calls ask once for each node, at the same time, with the positions of
// the targets that it serves. ask sets each one's Err. Targets whose failure
// another copy might not share are then tried on the next, until none is left.
func (p *Plan) Scatter(ctx context.Context, ask func(node string, positions []int)) {
	pending := make([]int, len(p.Targets))
	for i := range pending {
		pending[i] = i
	}
	for len(pending) > 0 {
		ByNode(pending, func(i int) string { return p.Targets[i].Node }, ask)
		pending = slices.DeleteFunc(pending, func(i int) bool { return !MayRetry(p.Targets[i].Err) })
		if len(pending) == 0 || ctx.Err() != nil {
			return
		}
		pending = p.reroute(ctx, pending)
	}
}

// MayRetry reports whether another copy might succeed where one failed with err.
func MayRetry(err error) bool {
	return err != nil && (shard.IsRetryable(err) || compat.AsError(err).Status >= http.StatusTooManyRequests)
}

// reroute gives each failed target another copy, and returns those for which there was one.
func (p *Plan) reroute(ctx context.Context, failed []int) []int {
	for _, i := range failed {
		p.Targets[i].tried = append(p.Targets[i].tried, p.Targets[i].copyID)
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if slices.ContainsFunc(failed, p.mayHaveMoved) {
		_, _ = p.node.Master.Sync(ctx) // without an answer, the present state must do
	}
	p.State, _ = p.node.Master.Await(ctx, func(s *state.State) bool { // on a timeout, go on with what there is
		return !slices.ContainsFunc(failed, func(i int) bool {
			return p.nextCopy(s, &p.Targets[i]) == nil && IsStarting(s, p.Targets[i].ID)
		})
	})
	return slices.DeleteFunc(failed, func(i int) bool { return !p.advance(&p.Targets[i]) })
}

// mayHaveMoved reports whether the node of a target's last copy says that it has no such copy.
// The copy may have been relocated in a state that this node has not seen yet.
func (p *Plan) mayHaveMoved(position int) bool {
	t, current := &p.Targets[position], p.node.Master.State()
	denied := t.Node != "" && shard.IsRetryable(t.Err) && !transport.IsUnreachable(t.Err)
	return denied && current.Master != "" && p.nextCopy(current, t) == nil
}

// IsStarting reports whether a shard has a copy that should soon be active: one
// that is initializing, or a primary that the master has yet to assign.
func IsStarting(s *state.State, id state.ShardID) bool {
	sh := s.Shard(id)
	if sh == nil {
		return false
	}
	if absence := sh.Primary().Unassigned; absence != nil && absence.Failures == 0 && !absence.Refused {
		isHere := func(m state.Member) bool { return s.Nodes.Get(m.Node) != nil }
		if len(sh.InSync) == 0 || slices.ContainsFunc(sh.InSync, isHere) {
			return true
		}
	}
	return slices.ContainsFunc(sh.Copies, func(c state.Copy) bool { return c.Status == state.Initializing })
}

// ByNode groups items by node and runs call on each group at the same time.
// Items without a node are left out.
func ByNode[T any](items []T, nodeOf func(T) string, call func(node string, group []T)) {
	var nodes []string
	var groups [][]T
	for _, item := range items {
		node := nodeOf(item)
		if i := slices.Index(nodes, node); i >= 0 {
			groups[i] = append(groups[i], item)
		} else if node != "" {
			nodes, groups = append(nodes, node), append(groups, []T{item})
		}
	}
	Concurrently(len(nodes), func(i int) { call(nodes[i], groups[i]) })
}
