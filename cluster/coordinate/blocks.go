package coordinate

import (
	"net/http"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// Access is a kind of request that an index block can refuse.
type Access uint8

// The kinds of access to an index.
const (
	Read Access = 1 << iota
	Write
	Describe // its mapping, settings and aliases
	Alter    // its mapping
	Manage   // anything else about it
	Delete   // the whole of it
)

// Block refuses some kinds of access. It has Elasticsearch's id and description.
type Block struct {
	ID          int
	Description string
	Bars        Access
	status      int
	setting     *settings.Setting[bool]
}

var (
	indexBlocks = []Block{
		{5, "index read-only (api)", Write | Alter | Manage | Delete, http.StatusForbidden, settings.BlockReadOnly},
		{7, "index read (api)", Read, http.StatusForbidden, settings.BlockRead},
		{8, "index write (api)", Write, http.StatusForbidden, settings.BlockWrite},
		{9, "index metadata (api)", Describe | Alter | Manage | Delete, http.StatusForbidden, settings.BlockMetadata},
		{12, "disk usage exceeded flood-stage watermark, index has read-only-allow-delete block", Write | Alter,
			http.StatusTooManyRequests, settings.ReadOnlyAllowDelete},
	}
	clusterBlocks = []Block{
		{6, "cluster read-only (api)", Write | Alter | Manage | Delete, http.StatusForbidden, settings.ClusterReadOnly},
		{13, "cluster read-only / allow delete (api)", Write | Alter | Manage, http.StatusForbidden, settings.ClusterReadOnlyAllowDelete},
	}
	closedBlock = Block{ID: 4, Description: "index closed", Bars: Read | Write}
)

func (b *Block) refusal(subject string) *compat.Error {
	status := "FORBIDDEN"
	if b.status == http.StatusTooManyRequests {
		status = "TOO_MANY_REQUESTS"
	}
	return compat.Errorf(b.status, "cluster_block_exception", "%sblocked by: [%s/%d/%s];", subject, status, b.ID, b.Description)
}

// Blocked returns the error of the first block that bars the access, or nil.
func Blocked(access Access, indices ...*state.Index) *compat.Error {
	for _, index := range indices {
		if index.Closed && closedBlock.Bars&access != 0 {
			return indexClosed(index)
		}
		for _, b := range indexBlocks {
			if b.Bars&access != 0 && b.setting.Get(index.Settings) {
				return b.refusal("index [" + index.Name + "] ")
			}
		}
	}
	return nil
}

// ClusterBlocked is Blocked for the blocks among the cluster's effective settings.
func ClusterBlocked(access Access, values settings.Values) *compat.Error {
	for _, b := range clusterBlocks {
		if b.Bars&access != 0 && b.setting.Get(values) {
			return b.refusal("")
		}
	}
	return nil
}

// BlocksOn returns the blocks that an index has.
func BlocksOn(index *state.Index) (set []Block) {
	if index.Closed {
		set = append(set, closedBlock)
	}
	return appendSet(set, indexBlocks, index.Settings)
}

// ClusterBlocks returns the blocks among the cluster's effective settings.
func ClusterBlocks(values settings.Values) []Block { return appendSet(nil, clusterBlocks, values) }

func appendSet(set, blocks []Block, values settings.Values) []Block {
	for _, b := range blocks {
		if b.setting.Get(values) {
			set = append(set, b)
		}
	}
	return set
}

func indexClosed(index *state.Index) *compat.Error {
	return compat.Errorf(http.StatusBadRequest, "index_closed_exception", "closed").With("index_uuid", index.UUID).With("index", index.Name)
}
