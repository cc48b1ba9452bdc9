package state

import (
	"slices"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat"
)

// Origin says where the primaries of a new index get their documents. Replicas
// then recover from them as usual.
type Origin struct {
	Kind     string          `json:"Kind"`              // also the type of the recovery
	Index    IndexID         `json:"Index"`             // the index that the documents come from
	Revision int64           `json:"Revision"`          // the revision of Index before the copying began
	Details  json.RawMessage `json:"Details,omitempty"` // for the kind's own use

	// Provisional marks a copy that a lifecycle has made, until it replaces Index.
	Provisional bool `json:"Provisional,omitempty"`

	Repository string `json:"Repository,omitempty"`
	Snapshot   string `json:"Snapshot,omitempty"` // for Restored
}

// Resized is the kind of Origin of a clone, a shrink and a split.
const Resized = "LOCAL_SHARDS"

// IsNew reports whether no copy of the shard has ever started.
func (sh *Shard) IsNew() bool { return len(sh.InSync) == 0 }

// IsRecoveringFromOrigin reports whether a shard has yet to get its documents from the index's origin.
func (ix *Index) IsRecoveringFromOrigin() bool {
	return ix.Origin != nil && slices.ContainsFunc(ix.Shards, (*Shard).IsNew)
}

// checkOrigins refuses a state in which the source of an unfinished resize is
// gone, or takes writes.
func (s *State) checkOrigins() error {
	for ix := range s.Indices.All() {
		if !ix.IsRecoveringFromOrigin() || ix.Origin.Kind != Resized {
			continue
		}
		if source := s.Index(ix.Origin.Index); source == nil || source.TakesWrites() {
			return compat.IllegalArgument("index [%s] is being copied into [%s], and must stay, with its write block, "+
				"until the primaries of [%[2]s] have started or [%[2]s] is deleted", ix.Origin.Index.Name, ix.Name)
		}
	}
	return nil
}
