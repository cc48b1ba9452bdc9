package state

import "time"

// Allocate carries out the moves that the allocator or an operator has decided on. It skips a move
// that no longer fits the state, or that would break a Shard's invariants.
type Allocate struct {
	Moves       []Move    `json:"Moves"`
	RetryFailed bool      `json:"RetryFailed"` // reset the counts of failures first
	At          time.Time `json:"At"`
}

// Move is one change to where a shard's copies are.
type Move struct {
	Kind  MoveKind `json:"Kind"`
	Shard ShardID  `json:"Shard"`
	From  string   `json:"From"` // the node whose copy relocates or is cancelled
	To    string   `json:"To"`
}

// MoveKind says what a Move does.
type MoveKind uint8

// The kinds of Move. Only an operator asks for the last three.
const (
	AssignPrimary     MoveKind = iota // on a node with an in-sync copy, or on any node if the shard is new
	AssignReplica                     // to recover from the primary
	Relocate                          // build a copy on To, then drop the one on From
	RefusePrimary                     // record that no node may take the primary of a new shard
	Cancel                            // unassign the copy on From
	ForceStalePrimary                 // start from what To has, losing any later writes
	ForceEmptyPrimary                 // start from nothing, losing every write
)

func (c *Allocate) apply(s *State) error {
	if c.RetryFailed {
		s.resetFailures()
	}
	for _, move := range c.Moves {
		s.editShard(move.Shard, func(sh *Shard) { move.apply(s, sh, c.At) })
	}
	return nil
}

func (m Move) apply(s *State, sh *Shard, at time.Time) {
	primary := sh.Primary()
	source := sh.On(m.From)
	switch m.Kind {
	case RefusePrimary:
		if primary.Status == Unassigned {
			primary.editUnassignedInfo(func(a *UnassignedInfo) { a.Refused = true })
		}
		return
	case Cancel:
		if source != nil {
			sh.unassign(source.ID, UnassignedInfo{Reason: RerouteCancelled, At: at})
		}
		return
	}
	if node := s.Nodes.Get(m.To); node == nil || !node.HoldsData() || sh.On(m.To) != nil {
		return
	}
	switch m.Kind {
	case AssignReplica:
		if vacancy := sh.unassignedReplicaFor(m.To); vacancy != nil && primary.Status == Started {
			vacancy.ID = s.allocationID(m.Shard, sh.Term, m.To)
			vacancy.Node = m.To
			vacancy.Status = Initializing
		}
	case Relocate:
		if source != nil && source.Status == Started && sh.Target(*source) == nil {
			id := s.allocationID(m.Shard, sh.Term, m.To)
			sh.Copies = append(sh.Copies, Copy{ID: id, Node: m.To, Status: Initializing, Replaces: source.ID})
		}
	default:
		m.assignPrimary(s, sh)
	}
}

func (m Move) assignPrimary(s *State, sh *Shard) {
	primary := sh.Primary()
	isNew := sh.IsNew()
	if primary.Status != Unassigned || m.Kind == AssignPrimary && !isNew && !sh.InSyncOn(m.To) {
		return
	}
	// If the primary takes the node that a replica was last on, the replica waits for the primary's
	// last node instead.
	if replica := sh.unassignedReplicaFor(m.To); replica != nil && replica.Unassigned.LastNode == m.To {
		replica.editUnassignedInfo(func(a *UnassignedInfo) { a.LastNode = primary.Unassigned.LastNode })
	}
	sh.Term++
	primary.ID = s.allocationID(m.Shard, sh.Term, m.To)
	primary.Node = m.To
	primary.Status = Initializing
	primary.Empty = m.Kind == ForceEmptyPrimary || m.Kind == AssignPrimary && isNew
	primary.Forced = m.Kind != AssignPrimary
}

// unassignedReplicaFor returns the unassigned replica to assign to a node. It prefers the one that
// was last there, and then one that is not waiting for its own node to return.
func (sh *Shard) unassignedReplicaFor(nodeID string) *Copy {
	for _, fits := range []func(*UnassignedInfo) bool{
		func(a *UnassignedInfo) bool { return a.LastNode == nodeID },
		func(a *UnassignedInfo) bool { return a.Reason != NodeLeft },
		func(*UnassignedInfo) bool { return true },
	} {
		if c := sh.find(func(c *Copy) bool { return !c.Primary && c.Status == Unassigned && fits(c.Unassigned) }); c != nil {
			return c
		}
	}
	return nil
}
