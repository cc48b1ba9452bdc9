package state

import (
	"net/http"
	"slices"
	"time"

	"github.com/taut-search/taut/compat"
)

// PrimaryTerm identifies the primary that sends a command, by its shard and term. The command is
// refused once that term has ended, so a deposed primary can change nothing.
type PrimaryTerm struct {
	Shard ShardID `json:"Shard"`
	Term  int64   `json:"Term"`
}

// StaleTermType is the type of the error that a deposed primary gets.
const StaleTermType = "no_longer_primary_shard_exception"

func (a PrimaryTerm) edit(s *State, edit func(*Shard)) error {
	sh := s.Shard(a.Shard)
	if sh == nil || sh.Term != a.Term || sh.Primary().Status == Unassigned {
		return compat.Errorf(http.StatusServiceUnavailable, StaleTermType, "%s primary term [%d] has ended", a.Shard, a.Term)
	}
	s.editShard(a.Shard, edit)
	return nil
}

// StartCopy says that the primary has opened, or that a replica has caught up
// and now receives every write.
type StartCopy struct {
	PrimaryTerm
	CopyID string `json:"CopyID"`
}

func (c *StartCopy) apply(s *State) error {
	return c.edit(s, func(sh *Shard) {
		if ready := sh.Copy(c.CopyID); ready != nil && ready.Status == Initializing {
			sh.start(ready)
		}
	})
}

// DropStale removes members that no longer receive writes from the in-sync set.
type DropStale struct {
	PrimaryTerm
	CopyIDs []string `json:"CopyIDs"`
}

func (c *DropStale) apply(s *State) error {
	return c.edit(s, func(sh *Shard) {
		if sh.Primary().Status == Started {
			sh.dropMembers(func(m Member) bool { return slices.Contains(c.CopyIDs, m.ID) && sh.Copy(m.ID) == nil })
		}
	})
}

// HandOver makes a started replica the primary, and the primary a replica.
type HandOver struct {
	PrimaryTerm
	CopyID string `json:"CopyID"`
}

func (c *HandOver) apply(s *State) error {
	return c.edit(s, func(sh *Shard) {
		if successor := sh.Copy(c.CopyID); successor != nil && successor.Status == Started && !successor.Primary {
			sh.promote(successor)
		}
	})
}

// FailCopy unassigns a copy. It is sent either by the copy itself or by its primary.
type FailCopy struct {
	PrimaryTerm           // Term is 0 if the copy reports its own failure
	CopyID      string    `json:"CopyID"`
	Details     string    `json:"Details"`
	At          time.Time `json:"At"`
	DiskFull    bool      `json:"NoRoom,omitempty"` // its disk was full
}

// maxDiskFullFailures caps the count of failures that are due to a full disk. The copy is then
// retried every few seconds, and recovers by itself however long the disk was full.
const maxDiskFullFailures = 3

// repeatFailureWindow is the time within which a copy's next failure counts as consecutive,
// although the copy started in between. Without it, a copy that always opens and then fails would
// never back off.
const repeatFailureWindow = 10 * time.Minute

func (c *FailCopy) apply(s *State) error {
	if c.Term == 0 {
		s.editShard(c.Shard, c.fail)
		return nil
	}
	return c.edit(s, c.fail)
}

func (c *FailCopy) fail(sh *Shard) {
	failed := sh.Copy(c.CopyID)
	if failed == nil {
		return
	}
	info := UnassignedInfo{Reason: AllocationFailed, Details: c.Details, At: c.At, Failures: 1, LastNode: failed.Node}
	if failed.Replaces != "" {
		source := sh.Copy(failed.Replaces)
		if source.FailedMove != nil {
			info.Failures += source.FailedMove.Failures
		}
		source.FailedMove = &info
	} else if failed.Unassigned != nil {
		info.Failures += failed.Unassigned.Failures
	} else if last := failed.LastFailure; last != nil && c.Term == 0 && c.At.Sub(last.At) < repeatFailureWindow {
		info.Failures += last.Failures
	}
	if c.DiskFull && failed.Replaces == "" {
		info.Failures = min(info.Failures, maxDiskFullFailures)
	}
	sh.unassign(c.CopyID, info)
}
