// Package allocate decides where the copies of shards go. It is a pure function
// from the cluster state to commands: the master runs it after each change.
//
// One round assigns what is unassigned, moves the copies that may not stay where
// they are, and then evens out the nodes. What may go where is the table in
// rules.go, which also writes the explanations that operators read.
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
	Disks    map[string]Disk // by node id; the watermarks pass over a node without one
	Now      time.Time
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
		expand := settings.AutoExpandReplicas.Get(ix.Settings)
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
	// Its last node probably needs only the latest operations. But after a
	// failure there, any other has better odds.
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

// inSyncNode finds a disk that holds all of a primary's acknowledged writes. If
// one has just failed to open, it turns to the next.
func (m *model) inSyncNode(p placement) (*node, Decision) {
	members, first := p.shard.InSync, 0
	if absence := p.copy.Unassigned; absence.Reason == state.AllocationFailed {
		first = 1 + slices.IndexFunc(members, func(member state.Member) bool { return member.Node == absence.LastNode })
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

// lightestNode returns the least loaded node that does not refuse a copy, even
// if it is throttled: waiting for it is cheaper than moving the copy later.
//
// Ties go to the first node after the primary's. Replicas then form a ring, and
// the last one is not left with only its own primary's node to even things out.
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
