package searcher

import (
	"context"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
)

// authorizePage refuses a page of a scroll or a point in time once the caller may no
// longer read one of its indices. A forged id gains nothing by naming another index:
// a context answers only under the name of its own, and ends when that is deleted.
func authorizePage(ctx context.Context, current *state.State, held []heldContext) error {
	rights := coordinate.PermitOf(ctx).Rights
	if rights == nil {
		return nil
	}
	for i, h := range held {
		if i > 0 && h.Index == held[i-1].Index {
			continue
		}
		if index := current.Indices.Get(h.Index); index != nil && !coordinate.CanRead(rights, current, index) {
			return rights.Refusal(h.Index, access.Read)
		}
	}
	return nil
}
