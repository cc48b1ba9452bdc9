package state

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
)

// editShard replaces a shard, if it still exists, by a copy that edit has changed.
func (s *State) editShard(id ShardID, edit func(*Shard)) {
	if s.Shard(id) == nil {
		return
	}
	_ = s.editIndex(id.IndexID(), func(ix *Index) error {
		ix.Shards = slices.Clone(ix.Shards)
		ix.Shards[id.Number] = ix.Shards[id.Number].clone()
		edit(ix.Shards[id.Number])
		return nil
	})
}

// allocationID returns an id for an assignment. It is unique without being random: one command
// assigns a shard to a node at most once under one term, and no two commands see the same Digest.
func (s *State) allocationID(id ShardID, term int64, nodeID string) string {
	// Version 1 of the log has no digests.
	salt := cmp.Or(s.Digest, s.Version)
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d/%d/%s/%d", id.UUID, id.Number, term, nodeID, salt))
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}

// resetFailures lets the copies that have used up their retries try again.
func (s *State) resetFailures() {
	hasFailed := func(c Copy) bool { return c.FailedMove != nil || c.Unassigned != nil && c.Unassigned.Failures > 0 }
	for id, sh := range s.Shards() {
		if !slices.ContainsFunc(sh.Copies, hasFailed) {
			continue
		}
		s.editShard(id, func(sh *Shard) {
			for i, c := range sh.Copies {
				sh.Copies[i].FailedMove = nil
				if c.Unassigned != nil {
					sh.Copies[i].editUnassignedInfo(func(a *UnassignedInfo) { a.Failures = 0 })
				}
			}
		})
	}
}

func (sh *Shard) clone() *Shard {
	return &Shard{Term: sh.Term, InSync: slices.Clone(sh.InSync), Copies: slices.Clone(sh.Copies)}
}

// The methods below change a shard in place, so they are only for a clone.

func (c *Copy) editUnassignedInfo(edit func(*UnassignedInfo)) {
	info := *c.Unassigned
	edit(&info)
	c.Unassigned = &info
}

// remove takes out a copy, and the target of its relocation.
func (sh *Shard) remove(id string) {
	sh.Copies = slices.DeleteFunc(sh.Copies, func(c Copy) bool { return c.ID == id || c.Replaces == id })
}

func (sh *Shard) dropMembers(drop func(Member) bool) { sh.InSync = slices.DeleteFunc(sh.InSync, drop) }

// resize adds unassigned copies, or removes the replicas that are least ready.
func (sh *Shard) resize(wanted int, info UnassignedInfo) {
	for n := sh.Wanted(); n < wanted; n++ {
		sh.Copies = append(sh.Copies, Copy{Primary: n == 0, Unassigned: &info})
	}
	for n := sh.Wanted(); n > wanted; n-- {
		worst := 0
		for i, c := range sh.Copies {
			if c.Replaces == "" && (worst == 0 || c.Status <= sh.Copies[worst].Status) {
				worst = i
			}
		}
		if id := sh.Copies[worst].ID; id != "" {
			sh.remove(id)
		} else {
			sh.Copies = slices.Delete(sh.Copies, worst, worst+1)
		}
	}
}

// unassign takes a copy off its node. The copy stays in the in-sync set, because its files are
// complete until a write is acknowledged without it.
func (sh *Shard) unassign(id string, info UnassignedInfo) {
	lost := *sh.Copy(id)
	if lost.Replaces != "" {
		sh.remove(id)
		return
	}
	sh.Copies = slices.DeleteFunc(sh.Copies, func(c Copy) bool { return c.Replaces == id })
	info.LastNode = lost.Node
	*sh.Copy(id) = Copy{Primary: lost.Primary, Unassigned: &info}
	if !lost.Primary {
		return
	}
	if successor := sh.find(func(c *Copy) bool { return c.Status == Started }); successor != nil {
		sh.promote(successor)
		return
	}
	for _, c := range slices.Clone(sh.Copies) {
		if c.Status == Initializing {
			sh.unassign(c.ID, UnassignedInfo{Reason: PrimaryFailed, Details: "primary failed while replica initializing", At: info.At})
		}
	}
}

// promote swaps the roles of the primary and a started replica.
func (sh *Shard) promote(successor *Copy) {
	primary := sh.Primary()
	*primary, *successor = *successor, *primary
	primary.Primary, successor.Primary = true, false
	sh.Term++
}

// start makes an initializing copy active and in sync.
func (sh *Shard) start(c *Copy) {
	if c.Primary && (c.Empty || !sh.InSyncOn(c.Node)) {
		// A new history begins, so the copies on other nodes are no longer in sync.
		sh.InSync = nil
	}
	source := c.Replaces
	sh.dropMembers(func(m Member) bool { return m.Node == c.Node || m.ID == source })
	sh.InSync = append(sh.InSync, Member{c.ID, c.Node})
	started := Copy{ID: c.ID, Node: c.Node, Primary: c.Primary, Status: Started}
	if c.Unassigned != nil && c.Unassigned.Failures > 0 {
		started.LastFailure = c.Unassigned
	}
	*c = started
	if source == "" {
		return
	}
	if sh.Primary().ID == source {
		sh.promote(c)
	}
	sh.remove(source)
}
