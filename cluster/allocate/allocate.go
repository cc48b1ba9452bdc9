// Package allocate decides where the copies of shards go. It is a pure function from the cluster
// state to commands, which the master runs after each change.
//
// One round assigns the unassigned copies, moves those that may not stay where they are, and then
// balances the nodes. The table in rules.go says which copy may go on which node, and provides the
// explanations that operators read.
package allocate

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// Input is all that a decision depends on.
type Input struct {
	State    *state.State
	Settings settings.Values // the effective cluster settings
	Disks    map[string]Disk // by node id; the watermarks do not apply to a node without one
	Now      time.Time
	Memo     *Memo // may be nil; one round at a time may use it
}

// Plan is the outcome of one round.
type Plan struct {
	Commands []state.Command
	// Wake, if not zero, is how soon a delay ends, so that another round is due
	// even if nothing changes.
	Wake time.Duration
}

// Decide runs one round.
func Decide(in Input) Plan {
	m := newModel(in)
	if resizes := m.expandReplicas(); len(resizes) > 0 {
		return Plan{Commands: resizes}
	}
	m.eachCopy(m.assignPrimary)
	m.eachCopy(m.assignReplica)
	m.eachCopy(m.evict)
	m.rebalance()

	plan := Plan{Wake: m.wake}
	if len(m.moves) > 0 {
		plan.Commands = []state.Command{&state.Allocate{Moves: m.moves, At: in.Now}}
	}
	return plan
}

// expandReplicas applies index.auto_expand_replicas.
func (m *model) expandReplicas() (commands []state.Command) {
	for _, ix := range m.indices {
		expand := ix.expand
		if !expand.Enabled {
			continue
		}
		hosts := 0
		for _, n := range m.nodes {
			if n.filteredOut == "" && ix.filters.exclusionReason(n.Node) == "" {
				hosts++
			}
		}
		if replicas := min(max(hosts-1, expand.Min), expand.Max); 1+replicas != ix.Shards[0].Wanted() {
			changes := settings.Values{settings.NumberOfReplicas.Name: settings.Text(strconv.Itoa(replicas))}
			commands = append(commands, &state.UpdateSettings{Indices: []state.IndexID{ix.ID()}, Changes: changes, At: m.Now})
		}
	}
	return commands
}

func (m *model) assignPrimary(p placement) {
	if !p.copy.Primary || p.copy.Status != state.Unassigned {
		return
	}
	to, decision := m.chooseNode(p)
	switch {
	case decision != No:
		m.place(p.onto(to), state.AssignPrimary, decision)
	case p.isNew() && !p.copy.Unassigned.Refused:
		m.moves = append(m.moves, state.Move{Kind: state.RefusePrimary, Shard: p.shard.id})
	}
}

func (m *model) assignReplica(p placement) {
	if p.copy.Primary || p.copy.Status != state.Unassigned || p.shard.Primary().Status != state.Started {
		return
	}
	m.wakeIn(p.shard.index.Delay(p.copy, m.Now))
	if to, decision := m.chooseNode(p); decision != No {
		m.place(p.onto(to), state.AssignReplica, decision)
	}
}

// evict moves a copy that may not stay where it is.
func (m *model) evict(p placement) {
	if !p.movable() || m.mayRemain(p) {
		return
	}
	if to, decision := m.lightestNode(p); decision != No {
		m.place(p.onto(to), state.Relocate, decision)
	}
}

// chooseNode finds the node for an unassigned copy.
func (m *model) chooseNode(p placement) (*node, Decision) {
	if p.startsFromOwnDisk() {
		return m.inSyncNode(p)
	}
	// The copy's last node is preferred, because it probably lacks only the latest operations. That
	// does not hold if the copy failed there.
	if last := m.byID[p.copy.Unassigned.LastNode]; last != nil && p.copy.Unassigned.Reason != state.AllocationFailed {
		if decision := m.decide(p.onto(last)); decision != No {
			return last, decision
		}
	}
	if p.shard.index.Delay(p.copy, m.Now) > 0 {
		return nil, No
	}
	return m.lightestNode(p)
}

// inSyncNode chooses a node that holds all of a primary's acknowledged writes. If the copy on one
// has just failed to open, it tries the next.
func (m *model) inSyncNode(p placement) (*node, Decision) {
	members, first := p.shard.InSync, 0
	if info := p.copy.Unassigned; info.Reason == state.AllocationFailed {
		first = 1 + slices.IndexFunc(members, func(member state.Member) bool { return member.Node == info.LastNode })
	}
	for i := range members {
		if n := m.byID[members[(first+i)%len(members)].Node]; n != nil {
			if decision := m.decide(p.onto(n)); decision != No {
				return n, decision
			}
		}
	}
	return nil, No
}

// lightestNode returns the least loaded node that may take a copy. It accepts a throttled node,
// because waiting for it is cheaper than moving the copy later.
//
// Ties go to the first node after the primary's. Replicas then form a ring, which avoids ending
// with only the primary's own node having room for the last replica.
func (m *model) lightestNode(p placement) (best *node, decision Decision) {
	first := 0
	if primary := m.byID[p.shard.Primary().Node]; primary != nil {
		first = primary.position + 1
	}
	for i := range m.nodes {
		n := m.nodes[(first+i)%len(m.nodes)]
		if best != nil && cmp.Or(n.indexCopies-best.indexCopies, n.copies-best.copies) >= 0 {
			continue
		}
		if d := m.decide(p.onto(n)); d != No {
			best, decision = n, d
		}
	}
	return best, decision
}
