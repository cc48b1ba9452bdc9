package coordinate

import (
	"context"
	"slices"
	"strings"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

// Index privileges are enforced where names are resolved: a Selector and Lookup
// ask the context's permit about each name. Only writes, whose privilege differs
// by item, and names that a request creates call Authorize themselves.

// PermitOf returns what the caller may do. A permit is not sent to other nodes, so there
// a user has no privilege on any index: names must be resolved where the request arrived.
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

// WithPermit returns a context in which the caller acts under another permit.
func WithPermit(ctx context.Context, permit access.Permit) context.Context {
	caller := transport.CallerOf(ctx)
	caller.Permit = permit
	return transport.WithCaller(ctx, caller)
}

// grantedOn returns what is granted on a name, which for a backing index includes what is on its data stream.
func grantedOn(rights *access.Rights, s *state.State, name string) access.Privilege {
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
	return p.Rights == nil || grantedOn(p.Rights, s, name)&p.Need == p.Need
}

// Authorize refuses a name, whose dates are resolved, unless all of need is granted
// on it. It answers alike whether the name exists or not.
func Authorize(rights *access.Rights, s *state.State, name string, need access.Privilege) *compat.Error {
	if permits(access.Permit{Rights: rights, Need: need}, s, name) {
		return nil
	}
	return rights.Refusal(name, need)
}

// AuthorizeLink checks a request that shows an index's documents under another name: an alias,
// a copy or a data stream. The caller must manage both names, and must gain no access by the
// new one. Either may be a pattern, which stands for all that it matches.
func AuthorizeLink(rights *access.Rights, s *state.State, index, name string) *compat.Error {
	if err := Authorize(rights, s, name, access.ManageIndex); err != nil {
		return err
	}
	return Authorize(rights, s, index, access.ManageIndex|rights.OnSome(name)&access.Documents)
}

// CanRead reports whether an index can be read under any of its names.
func CanRead(rights *access.Rights, s *state.State, index *state.Index) bool {
	readable := func(name string) bool { return permits(access.Permit{Rights: rights, Need: access.Read}, s, name) }
	aliases := index.Aliases
	if stream := s.Streams.Get(index.DataStream); stream != nil {
		aliases = stream.Aliases
	}
	return readable(index.Name) || slices.ContainsFunc(aliases, func(alias state.Alias) bool { return readable(alias.Name) })
}

// PermittedAliases returns the aliases on whose own names the caller has the request's privilege.
func PermittedAliases(ctx context.Context, s *state.State, aliases []state.Alias) []state.Alias {
	permit := PermitOf(ctx)
	return slices.DeleteFunc(slices.Clone(aliases), func(alias state.Alias) bool { return !permits(permit, s, alias.Name) })
}

// AsShown returns indices as the caller may see them. If the caller reaches an index only
// through an alias, its other aliases are left out.
func AsShown(ctx context.Context, s *state.State, indices []*state.Index) []*state.Index {
	permit := PermitOf(ctx)
	shown := slices.Clone(indices)
	for i, index := range indices {
		if !permits(permit, s, index.Name) {
			narrowed := *index
			narrowed.Aliases = PermittedAliases(ctx, s, index.Aliases)
			shown[i] = &narrowed
		}
	}
	return shown
}
