package coordinate

import (
	"context"
	"strings"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

// Index privileges are enforced where names are resolved: a Selector and Lookup
// ask the context's permit about each name. Only writes, whose privilege differs
// by item, and names that a request creates call Authorize themselves.

// PermitOf returns what the caller may do. Permits do not travel, so on another
// node a user's request may name no index.
func PermitOf(ctx context.Context) access.Permit {
	caller := transport.CallerOf(ctx)
	if caller.User != "" && caller.Permit.Rights == nil {
		return access.Permit{Rights: &access.Rights{Who: "user [" + caller.User + "]"}, Need: access.OnIndices}
	}
	return caller.Permit
}

// AsCluster returns a context for what the cluster does on its own authority.
func AsCluster(ctx context.Context) context.Context {
	return transport.WithCaller(ctx, transport.Caller{})
}

// held returns what is granted on a name, which for a backing index includes what is on its data stream.
func held(rights *access.Rights, s *state.State, name string) access.Privilege {
	if strings.HasPrefix(name, "<") { // date math within date math would become another name later
		return 0
	}
	granted := rights.On(name)
	if granted != access.OnIndices {
		if index := s.Indices.Get(name); index != nil && index.DataStream != "" {
			granted |= rights.On(index.DataStream)
		}
	}
	return granted
}

func permits(p access.Permit, s *state.State, name string) bool {
	return p.Rights == nil || held(p.Rights, s, name)&p.Need == p.Need
}

// Authorize refuses a name, whose dates are resolved, unless all of need is granted
// on it. It answers alike whether the name exists or not.
func Authorize(rights *access.Rights, s *state.State, name string, need access.Privilege) *compat.Error {
	if permits(access.Permit{Rights: rights, Need: need}, s, name) {
		return nil
	}
	return rights.Refusal(name, need)
}

// AuthorizeLink is for showing an index's documents under another name: an alias,
// a copy or a data stream. The caller must manage both, and may gain no access by it.
func AuthorizeLink(rights *access.Rights, s *state.State, index, name string) *compat.Error {
	if err := Authorize(rights, s, name, access.ManageIndex); err != nil {
		return err
	}
	return Authorize(rights, s, index, access.ManageIndex|rights.On(name)&access.Documents)
}
