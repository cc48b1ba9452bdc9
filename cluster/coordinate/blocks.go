package coordinate

import (
	"net/http"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// Access is a kind of request that a block can bar.
type Access uint8

// The kinds of access to an index.
const (
	Read Access = 1 << iota
	Write
	Alter // the mapping
)

var blocks = []struct {
	setting *settings.Setting[bool]
	bars    Access
	status  int
	label   string
}{
	{settings.BlockRead, Read, http.StatusForbidden, "FORBIDDEN/7/index read (api)"},
	{settings.BlockWrite, Write, http.StatusForbidden, "FORBIDDEN/8/index write (api)"},
	{settings.ReadOnlyAllowDelete, Write | Alter, http.StatusTooManyRequests,
		"TOO_MANY_REQUESTS/12/disk usage exceeded flood-stage watermark, index has read-only-allow-delete block"},
}

// Blocked returns the error of the first block that bars the access, or nil.
func Blocked(access Access, indices ...*state.Index) *compat.Error {
	for _, index := range indices {
		for _, b := range blocks {
			if b.bars&access != 0 && b.setting.Get(index.Settings) {
				return compat.Errorf(b.status, "cluster_block_exception", "index [%s] blocked by: [%s];", index.Name, b.label)
			}
		}
	}
	return nil
}
