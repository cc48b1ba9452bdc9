package allocate

import (
	"cmp"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
)

// RuleDecision is one rule's decision on a placement, with its reason.
type RuleDecision struct {
	Rule     string
	Decision Decision
	Reason   string
}

// NodeDecision holds the decisions of all rules on placing a copy on one node.
type NodeDecision struct {
	Node     *state.Node
	Decision Decision
	Rules    []RuleDecision
	Rank     int // the node's rank by weight in an Explanation; 1 is the lightest
}

// Explanation says why a copy is where it is.
type Explanation struct {
	Remain NodeDecision   // on its own node, if it is started
	Nodes  []NodeDecision // on each other data node, the lightest first

	Decision    Decision      // whether the allocator would assign or move it now
	Target      *state.Node   // where to
	Delay       time.Duration // how much longer it waits for its node
	Rebalancing bool          // whether it could be moved for balance now
}

// Explain explains the allocation of the copy at a position in a shard's Copies.
func Explain(in Input, id state.ShardID, position int) (e Explanation) {
	m := newModel(in)
	sh := m.shard(id)
	p := placement{shard: sh, copy: &sh.Copies[position], from: m.byID[sh.Copies[position].Node]}
	byWeight := slices.SortedStableFunc(slices.Values(m.nodes), func(a, b *node) int { return cmp.Compare(a.weight(), b.weight()) })
	for i, n := range byWeight {
		v := m.nodeDecision(p.onto(n))
		v.Rank = i + 1
		if n == p.from {
			e.Remain = v
		} else {
			e.Nodes = append(e.Nodes, v)
		}
	}
	var target *node
	e.Delay = sh.index.Delay(p.copy, in.Now)
	e.Rebalancing = !m.unsettled && m.mayRebalance(p)
	switch {
	case p.copy.Status == state.Unassigned:
		target, e.Decision = m.chooseNode(p)
	case !p.movable():
	case e.Remain.Decision == No:
		target, e.Decision = m.lightestNode(p)
	case e.Rebalancing:
		target = m.betterNode(p)
		if target != nil {
			e.Decision = Yes
		}
	}
	if target != nil {
		e.Target = target.Node
	}
	return e
}

// shard returns a shard that is known to exist, and focuses on its index.
func (m *model) shard(id state.ShardID) *shard {
	ix := m.indices[slices.IndexFunc(m.indices, func(ix *index) bool { return ix.UUID == id.UUID })]
	m.focus(ix)
	return &ix.shards[id.Number]
}

func (m *model) nodeDecision(p placement) NodeDecision {
	v := NodeDecision{Node: p.to.Node, Decision: Yes}
	for i := range rules {
		if rules[i].appliesTo(p) {
			decision, reason := rules[i].check(m, p)
			v.Decision = min(v.Decision, decision)
			v.Rules = append(v.Rules, RuleDecision{rules[i].name, decision, reason})
		}
	}
	return v
}

// Review checks an operator's move on an existing shard. It returns an error if the move is
// impossible, and otherwise the decisions of the rules.
func Review(in Input, move state.Move) (NodeDecision, error) {
	m := newModel(in)
	m.manual = true
	sh := m.shard(move.Shard)
	p := placement{shard: sh, copy: sh.On(move.From), from: m.byID[move.From], to: m.byID[move.To]}
	switch {
	case move.From != "" && p.copy == nil:
		return NodeDecision{}, compat.IllegalArgument("%s has no copy on node [%s]", move.Shard, move.From)
	case move.Kind == state.Cancel:
		return NodeDecision{Decision: Yes}, nil
	case p.to == nil:
		return NodeDecision{}, compat.IllegalArgument("node [%s] is not a data node", move.To)
	case move.Kind == state.Relocate && p.to == p.from:
		return NodeDecision{}, compat.IllegalArgument("%s is already on node [%s]", move.Shard, move.To)
	case move.Kind == state.Relocate && !p.movable():
		return NodeDecision{}, compat.IllegalArgument("%s on node [%s] is not started, or is already relocating", move.Shard, move.From)
	case move.Kind == state.Relocate:
		return m.nodeDecision(p), nil
	case move.Kind == state.AssignReplica:
		vacant := slices.IndexFunc(sh.Copies, func(c state.Copy) bool { return !c.Primary && c.Status == state.Unassigned })
		if vacant < 0 {
			return NodeDecision{}, compat.IllegalArgument("all replicas of %s are already assigned; use the move command instead",
				move.Shard)
		}
		p.copy = &sh.Copies[vacant]
		return m.nodeDecision(p), nil
	case sh.Primary().Status != state.Unassigned:
		return NodeDecision{}, compat.IllegalArgument("primary %s is already assigned", move.Shard)
	}
	return NodeDecision{Node: p.to.Node, Decision: Yes}, nil
}
