package state

import (
	"slices"
	"strconv"
	"time"

	"github.com/taut-search/taut/compat/settings"
)

// ShardID names a shard of one index.
type ShardID struct {
	Index  string `json:"Index"`
	UUID   string `json:"UUID"`
	Number int    `json:"Number"`
}

// IndexID returns the id of the shard's index.
func (id ShardID) IndexID() IndexID { return IndexID{id.Index, id.UUID} }

func (id ShardID) String() string { return "[" + id.Index + "][" + strconv.Itoa(id.Number) + "]" }

// Shard lists the copies of one shard. These invariants always hold:
//
//   - Copies[0] is the primary, and no node has two copies.
//   - Every started copy is in InSync, which is never empty once one has started.
//   - Replicas are assigned only while the primary is started.
type Shard struct {
	// Term grows each time a primary is assigned or promoted, so no two primaries
	// and no two runs of one primary ever number operations under the same term.
	Term int64 `json:"Term"`
	// InSync lists the copies that hold every acknowledged write. A member stays listed after its
	// copy is unassigned. The primary removes it before acknowledging a write without it.
	InSync []Member `json:"InSync"`
	Copies []Copy   `json:"Copies"`
}

// Member is a copy in the in-sync set. Its node's id identifies the disk too,
// as a wiped data folder makes a new node.
type Member struct {
	ID   string `json:"ID"`
	Node string `json:"Node"`
}

// Copy is a primary or a replica of a shard, which may be assigned to a node.
type Copy struct {
	ID      string `json:"ID"` // the allocation id; new with each assignment
	Node    string `json:"Node"`
	Primary bool   `json:"Primary"`
	Status  Status `json:"Status"`
	// Replaces is the id of the copy that is relocating to this one. The target
	// is an extra replica until it starts, and then takes its source's place.
	Replaces string `json:"Replaces"`
	// Empty tells an initializing primary to start with no documents.
	Empty bool `json:"Empty"`
	// Forced tells an initializing primary that an operator accepts whatever its disk holds.
	Forced bool `json:"Forced,omitempty"`
	// Unassigned says why the copy has not started; it is nil once it has.
	Unassigned *UnassignedInfo `json:"Unassigned"`
	// FailedMove describes the last failure to relocate a started copy.
	FailedMove *UnassignedInfo `json:"FailedMove"`
	// LastFailure is the failure after which a started copy was assigned, if there was one.
	LastFailure *UnassignedInfo `json:"LastFailure,omitempty"`
}

// Status is how far a copy is from serving.
type Status uint8

// The statuses, in the order that a copy passes through them.
const (
	Unassigned Status = iota
	Initializing
	Started
)

func (s Status) String() string { return [...]string{"UNASSIGNED", "INITIALIZING", "STARTED"}[s] }

// UnassignedInfo says why a copy became unassigned.
type UnassignedInfo struct {
	Reason   string    `json:"Reason"`
	Details  string    `json:"Details"`
	At       time.Time `json:"At"`
	Failures int       `json:"Failures"` // consecutive failures
	LastNode string    `json:"LastNode"` // where it was, and probably still has files
	Refused  bool      `json:"Refused"`  // set for the primary of a new shard if no node may take it
}

// The reasons in an UnassignedInfo, as Elasticsearch names them.
const (
	IndexCreated     = "INDEX_CREATED"
	ReplicaAdded     = "REPLICA_ADDED"
	NodeLeft         = "NODE_LEFT"
	AllocationFailed = "ALLOCATION_FAILED"
	PrimaryFailed    = "PRIMARY_FAILED"
	RerouteCancelled = "REROUTE_CANCELLED"
	DanglingImported = "DANGLING_INDEX_IMPORTED"
)

// Primary returns the primary, whatever its status.
func (sh *Shard) Primary() *Copy { return &sh.Copies[0] }

// Copy returns the assigned copy with an allocation id, or nil.
func (sh *Shard) Copy(id string) *Copy {
	return sh.find(func(c *Copy) bool { return c.ID == id && id != "" })
}

// On returns the copy that is assigned to a node, or nil.
func (sh *Shard) On(nodeID string) *Copy {
	return sh.find(func(c *Copy) bool { return c.Node == nodeID && nodeID != "" })
}

// Target returns the copy that source is relocating to, or nil.
func (sh *Shard) Target(source Copy) *Copy {
	return sh.find(func(c *Copy) bool { return c.Replaces == source.ID && source.ID != "" })
}

func (sh *Shard) find(match func(*Copy) bool) *Copy {
	for i := range sh.Copies {
		if match(&sh.Copies[i]) {
			return &sh.Copies[i]
		}
	}
	return nil
}

func (sh *Shard) count(match func(*Copy) bool) (n int) {
	for i := range sh.Copies {
		if match(&sh.Copies[i]) {
			n++
		}
	}
	return n
}

// Active returns the copies that serve reads, the primary first.
func (sh *Shard) Active() []Copy {
	return slices.DeleteFunc(slices.Clone(sh.Copies), func(c Copy) bool { return c.Status != Started })
}

// Wanted returns how many copies the shard should have, the primary included.
func (sh *Shard) Wanted() int { return sh.count(func(c *Copy) bool { return c.Replaces == "" }) }

// HasActive reports whether wait_for_active_shards is met.
func (sh *Shard) HasActive(copies int) bool {
	if copies == settings.AllCopies {
		copies = sh.Wanted()
	}
	return sh.count(func(c *Copy) bool { return c.Status == Started }) >= copies
}

// Settled reports whether every copy has started and none is moving.
func (sh *Shard) Settled() bool { return sh.HasActive(len(sh.Copies)) }

// InSyncOn reports whether a node's disk holds every acknowledged write.
func (sh *Shard) InSyncOn(nodeID string) bool {
	return slices.ContainsFunc(sh.InSync, func(m Member) bool { return m.Node == nodeID })
}

// Stale returns the ids of the in-sync members that no longer receive writes.
func (sh *Shard) Stale() []string {
	var ids []string
	for _, member := range sh.InSync {
		if sh.Copy(member.ID) == nil {
			ids = append(ids, member.ID)
		}
	}
	return ids
}

// Delay returns how much longer a replica waits for its node to come back.
func (ix *Index) Delay(c *Copy, now time.Time) time.Duration {
	if c.Primary || c.Status != Unassigned || c.Unassigned.Reason != NodeLeft {
		return 0
	}
	return max(0, settings.NodeLeftDelay.Get(ix.Settings)-max(0, now.Sub(c.Unassigned.At)))
}
