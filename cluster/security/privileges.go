package security

import (
	"maps"
	"slices"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
)

// Privileges is the response of user/_privileges: all that someone's roles grant.
type Privileges struct {
	Cluster []string            `json:"cluster"`
	Indices []access.IndexGrant `json:"indices"`

	// Typed clients require these three.
	Global       [0]struct{} `json:"global"`
	Applications [0]struct{} `json:"applications"`
	RunAs        [0]struct{} `json:"run_as"`
}

// PrivilegesOf lists a subject's privileges. Those of a key that narrows its owner's are no plain list.
func (s *Service) PrivilegesOf(by *Subject) (*Privileges, error) {
	current := s.master.State()
	roles := rolesOf(current, by.User.Roles)
	if by.Key != nil {
		stored := load[storedKey](current, state.APIKeys, by.Key.ID)
		if stored == nil || len(stored.Key.Roles) > 0 {
			return nil, compat.IllegalArgument("Cannot retrieve privileges for API keys with assigned role descriptors. " +
				"Please use the Get API key information API")
		}
		roles = stored.LimitedBy
	}
	all := &Privileges{Cluster: []string{}, Indices: []access.IndexGrant{}}
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		all.Cluster = append(all.Cluster, roles[name].Cluster...)
		all.Indices = append(all.Indices, roles[name].Indices...)
	}
	slices.Sort(all.Cluster)
	all.Cluster = slices.Compact(all.Cluster)
	return all, nil
}
