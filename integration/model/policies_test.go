package model

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// keptByPolicy is how many snapshots the policy's retention leaves.
const keptByPolicy = 1

// runSnapshotPolicy has the policy take a snapshot, which later steps may restore, and expire its older ones.
func (h *history) runSnapshotPolicy(ix *index) {
	const policy = "/_slm/policy/nightly"
	h.awaitGreen()
	h.must("PUT", policy, object{
		"schedule": "1000d", "name": "nightly", "repository": "backups", "retention": object{"max_count": keptByPolicy},
		"config": object{"indices": ix.name, "include_global_state": false},
	})
	deleted := func() int {
		return decode[map[string]struct {
			Stats struct {
				Deleted int `json:"snapshots_deleted"`
			}
		}](h, h.must("GET", policy, nil))["nightly"].Stats.Deleted
	}
	deletedBefore := deleted()
	name := h.must("POST", policy+"/_execute", nil).Get("snapshot_name")
	h.await("the policy's snapshot", func() bool {
		reply := h.must("GET", policy, nil)
		if reply.Get("nightly.last_failure.snapshot_name") == name {
			h.Fatal(reply)
		}
		return reply.Get("nightly.last_success.snapshot_name") == name
	})
	h.snapshots = append(h.snapshots, snapshot{name: name, index: ix.clone()})

	own := slices.DeleteFunc(h.snapshotNames(), func(name string) bool { return !strings.HasPrefix(name, "nightly") })
	expired := own[:len(own)-keptByPolicy]
	h.snapshots = slices.DeleteFunc(h.snapshots, func(s snapshot) bool { return slices.Contains(expired, s.name) })
	h.await(fmt.Sprint("the expiry of ", expired), func() bool {
		// A request for a retention is dropped while the last one is still ending.
		return deleted() == deletedBefore+len(expired) || h.must("POST", "/_slm/_execute_retention", nil).Status != http.StatusOK
	})
	h.must("GET", "/_snapshot/backups/*", nil).Expect(http.StatusOK, "snapshots.*.snapshot", strings.Join(h.snapshotNames(), ","))
}

func (h *history) snapshotNames() (names []string) {
	for _, s := range h.snapshots {
		names = append(names, s.name)
	}
	return names
}
