package state

import (
	"net/http"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat"
)

// SnapshotHolds is the kind of the definitions that are each a SnapshotHold, named by the UUID of its snapshot.
const SnapshotHolds Kind = "snapshot hold"

// SnapshotHold keeps indices from being deleted or closed while a snapshot needs them.
// The master removes it when the snapshot ends, or when it finds that it runs no such snapshot.
type SnapshotHold struct {
	Repository string    `json:"Repository"`
	Snapshot   string    `json:"Snapshot"`
	Indices    []IndexID `json:"Indices"` // by name
}

// HoldIndices adds a SnapshotHold, unless one of its indices is gone.
type HoldIndices struct {
	UUID string       `json:"UUID"`
	Hold SnapshotHold `json:"Hold"`
}

func (c *HoldIndices) apply(s *State) error {
	for _, id := range c.Hold.Indices {
		if s.Index(id) == nil {
			return concurrentModification(id.Name)
		}
	}
	body, err := json.Marshal(c.Hold)
	if err != nil {
		return err
	}
	return s.define(Definition{Kind: SnapshotHolds, Name: c.UUID, Body: body})
}

// HoldOn returns the hold of a snapshot that is reading an index, or nil.
func (s *State) HoldOn(id IndexID) *SnapshotHold {
	for d := range s.Definitions(SnapshotHolds) {
		at, found := slices.BinarySearchFunc(d.hold.Indices, id, func(a, b IndexID) int { return strings.Compare(a.Name, b.Name) })
		if found && d.hold.Indices[at] == id {
			return d.hold
		}
	}
	return nil
}

// checkNotHeld refuses to "delete" or "close" an index under a snapshot. It does not
// name the snapshot, which the caller may have no right to list.
func (s *State) checkNotHeld(verb string, id IndexID) error {
	if s.HoldOn(id) == nil {
		return nil
	}
	return compat.Errorf(http.StatusBadRequest, "snapshot_in_progress_exception",
		"Cannot %s indices that are being snapshotted: [[%s/%s]]. "+
			"Try again after snapshot finishes or cancel the currently running snapshot.",
		verb, id.Name, id.UUID)
}
