package state

import (
	"net/http"
	"slices"
	"time"

	"github.com/taut-search/taut/compat"
)

// PrimaryTerm is a primary's claim to speak for a shard. It lapses with the
// primary's term, which is what stops a deposed primary from doing harm.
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
		if heir := sh.Copy(c.CopyID); heir != nil && heir.Status == Started && !heir.Primary {
			sh.promote(heir)
		}
	})
}

// FailCopy unassigns a copy, on its own word or on the primary's.
type FailCopy struct {
	PrimaryTerm           // with Term 0 if the copy itself says so
	CopyID      string    `json:"CopyID"`
	Details     string    `json:"Details"`
	At          time.Time `json:"At"`
	DiskFull    bool      `json:"NoRoom,omitempty"` // its disk was full
}

// maxDiskFullFailures is where failures for want of room stop counting. The copy is then
// tried every few seconds, and comes back by itself however long the disk was full.
const maxDiskFullFailures = 3

// repeatFailureWindow is how soon a copy must fail by itself again for that to count as a failure
// in a row, although it started in between. Else one that always opens would never back off.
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
	absence := UnassignedInfo{Reason: AllocationFailed, Details: c.Details, At: c.At, Failures: 1, LastNode: failed.Node}
	if failed.Replaces != "" {
		source := sh.Copy(failed.Replaces)
		if source.FailedMove != nil {
			absence.Failures += source.FailedMove.Failures
		}
		source.FailedMove = &absence
	} else if failed.Unassigned != nil {
		absence.Failures += failed.Unassigned.Failures
	} else if last := failed.LastFailure; last != nil && c.Term == 0 && c.At.Sub(last.At) < repeatFailureWindow {
		absence.Failures += last.Failures
	}
	if c.DiskFull && failed.Replaces == "" {
		absence.Failures = min(absence.Failures, maxDiskFullFailures)
	}
	sh.unassign(c.CopyID, absence)
}
