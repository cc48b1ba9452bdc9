package security

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

const superuser = "superuser"

var errReservedRole = compat.ValidationFailed("role [superuser] is reserved and cannot be changed")

// PutRole creates or replaces a role. Its users have it from their next request on.
func (s *Service) PutRole(ctx context.Context, name string, body []byte) (created bool, err error) {
	var role access.Role
	if name == superuser {
		return false, errReservedRole
	}
	if err := cmp.Or(checkName(state.Roles, name), parse.Read(body, role.Read)); err != nil {
		return false, err
	}
	current, err := s.latest(ctx)
	if err != nil {
		return false, err
	}
	return current.Definition(state.Roles, name) == nil, s.save(ctx, current, state.Roles, name, role)
}

// DeleteRole deletes a role, and reports whether it existed.
func (s *Service) DeleteRole(ctx context.Context, name string) (found bool, err error) {
	if name == superuser {
		return false, errReservedRole
	}
	return s.remove(ctx, state.Roles, name)
}

// Roles returns the roles with the given names, or all roles if names is nil.
func (s *Service) Roles(names []string) map[string]access.Role {
	current := s.master.State()
	if names == nil {
		names = []string{superuser}
		for d := range current.Definitions(state.Roles) {
			names = append(names, d.Name)
		}
	}
	return rolesOf(current, names)
}

// rolesOf returns the roles with the given names, and skips the names that no role has.
func rolesOf(current *state.State, names []string) map[string]access.Role {
	roles := map[string]access.Role{}
	for _, name := range names {
		if name == superuser {
			roles[name] = access.Superuser
		} else if role := load[access.Role](current, state.Roles, name); role != nil {
			roles[name] = *role
		}
	}
	return roles
}

func compile(roles map[string]access.Role) access.Layer {
	// The roles are sorted, so that equal roles give an equal access.Author.
	var ordered []access.Role
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		ordered = append(ordered, roles[name])
	}
	return access.Compile(ordered)
}

// HasPrivilegesResponse is the response of _has_privileges.
type HasPrivilegesResponse struct {
	User        string                     `json:"username"`
	All         bool                       `json:"has_all_requested"`
	Cluster     map[string]bool            `json:"cluster"`
	Index       map[string]map[string]bool `json:"index"`
	Application struct{}                   `json:"application"`
}

// Has says which of the privileges in a request's body the subject holds.
func (s *Subject) Has(body []byte) (*HasPrivilegesResponse, error) {
	var asked access.Role
	if len(body) > maxRecordBytes {
		return nil, compat.IllegalArgument("the question may take at most [%s]", compat.FormatBytes(maxRecordBytes))
	}
	if err := parse.Read(body, asked.Read); err != nil {
		return nil, err
	}
	if len(asked.Cluster)+len(asked.Indices) == 0 {
		return nil, compat.ValidationFailed("must specify at least one privilege")
	}
	h := &HasPrivilegesResponse{User: s.User.Name, All: true, Cluster: map[string]bool{}, Index: map[string]map[string]bool{}}
	for _, name := range asked.Cluster {
		need, _ := access.ClusterPrivileges.Find(name)
		h.Cluster[name] = s.Rights.Holds(need)
		h.All = h.All && h.Cluster[name]
	}
	for _, g := range asked.Indices {
		privileges := slices.Compact(slices.Sorted(slices.Values(g.Privileges)))
		for _, index := range g.Names {
			held := s.Rights.On(index)
			if g.Restricted && compat.Match(index, access.TaskResults) {
				held &= s.Rights.On(access.TaskResults)
			}
			if h.Index[index] == nil {
				h.Index[index] = map[string]bool{}
			}
			for _, name := range privileges {
				need, _ := access.IndexPrivileges.Find(name)
				h.Index[index][name] = held&need == need
				h.All = h.All && held&need == need
			}
		}
	}
	return h, nil
}
