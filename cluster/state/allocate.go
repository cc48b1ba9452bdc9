package state

import "time"

// Allocate carries out the allocator's decisions, or an operator's. It skips a
// move that the state has outrun, or that would break a Shard's invariants.
type Allocate struct {
	Moves       []Move    `json:"Moves"`
	RetryFailed bool      `json:"RetryFailed"` // first forget how often copies have failed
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
	AssignPrimary     MoveKind = iota // on an in-sync disk, or anywhere if the shard is new
	AssignReplica                     // to recover from the primary
	Relocate                          // build a copy on To, then drop the one on From
	RefusePrimary                     // note that no node may take a new primary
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
	isNew := len(sh.InSync) == 0
	if primary.Status != Unassigned || m.Kind == AssignPrimary && !isNew && !sh.InSyncOn(m.To) {
		return
	}
	// If it takes a replica's node, that replica should wait for the primary's.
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

// unassignedReplicaFor returns the unassigned replica that a node should fill: the one
// that was last there, or else one that waits for no node.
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
