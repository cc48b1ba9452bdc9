package access

import (
	"reflect"
	"slices"
)

// Author holds the rights of whoever stored something that acts later, as they were
// at that time. It names privileges as roles do, because their bits may change
// between releases. A nil Author is the cluster itself.
type Author struct {
	Who string `json:"Who"`
	// Layers has the grants of each layer of the Rights. An action needs all layers to allow it.
	Layers [][]IndexGrant `json:"Layers"`
}

// Author returns the index privileges in the form that is stored.
func (r *Rights) Author() *Author {
	if r == nil {
		return nil
	}
	author := &Author{Who: r.Who}
	for _, layer := range r.Layers {
		var grants []IndexGrant
		for _, g := range layer.Grants {
			grants = append(grants, IndexGrant{
				Names: g.Patterns, Privileges: IndexPrivileges.within(g.Privilege), Restricted: g.Restricted,
			})
		}
		author.Layers = append(author.Layers, grants)
	}
	return author
}

// Rights compiles the stored form back into Rights, which have no cluster privileges.
func (a *Author) Rights() *Rights {
	if a == nil {
		return nil
	}
	rights := &Rights{Who: a.Who}
	for _, grants := range a.Layers {
		rights.Layers = append(rights.Layers, Compile([]Role{{Indices: grants}}))
	}
	return rights
}

// Equal reports whether both are the same author with the same rights.
func (a *Author) Equal(other *Author) bool { return reflect.DeepEqual(a, other) }

// LimitedBy returns an author who may do only what both may.
func (a *Author) LimitedBy(other *Author) *Author {
	if a == nil {
		return other
	}
	if other == nil {
		return a
	}
	limited := &Author{Who: a.Who, Layers: slices.Clone(a.Layers)}
	for _, layer := range other.Layers {
		if !slices.ContainsFunc(limited.Layers, func(own []IndexGrant) bool { return reflect.DeepEqual(own, layer) }) {
			limited.Layers = append(limited.Layers, layer)
		}
	}
	return limited
}
