package state

import (
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
)

// Alias is another name for an index, which other indices may share.
type Alias struct {
	Name                        string
	Filter                      []byte // a query's JSON; nil for all documents
	IndexRouting, SearchRouting string
	IsWriteIndex, IsHidden      *bool // nil if not said
}

// Hidden reports whether wildcards pass over the alias.
func (a *Alias) Hidden() bool { return a.IsHidden != nil && *a.IsHidden }

// Alias returns the index's alias of that name, or nil.
func (ix *Index) Alias(name string) *Alias {
	if i, found := ix.findAlias(name); found {
		return &ix.Aliases[i]
	}
	return nil
}

func (ix *Index) findAlias(name string) (int, bool) {
	return slices.BinarySearchFunc(ix.Aliases, name, func(a Alias, name string) int { return strings.Compare(a.Name, name) })
}

// AliasGroup lists the indices that have an alias. It is derived from them.
type AliasGroup struct {
	Name    string
	Indices []string // in order
}

// WriteIndex returns the index that takes an alias's writes, or nil.
func (s *State) WriteIndex(group *AliasGroup) *Index {
	for _, name := range group.Indices {
		ix := s.Indices.Get(name)
		if said := ix.Alias(group.Name).IsWriteIndex; said != nil && *said || said == nil && len(group.Indices) == 1 {
			return ix
		}
	}
	return nil
}

// group puts an index into an alias's group, or takes it out.
func (s *State) group(alias, index string, member bool) {
	var indices []string
	if group := s.Aliases.Get(alias); group != nil {
		indices = slices.DeleteFunc(slices.Clone(group.Indices), func(name string) bool { return name == index })
	}
	if at, _ := slices.BinarySearch(indices, index); member {
		indices = slices.Insert(indices, at, index)
	}
	if len(indices) == 0 {
		s.Aliases = s.Aliases.without(alias)
	} else {
		s.Aliases = s.Aliases.with(alias, &AliasGroup{alias, indices})
	}
}

// AliasAction is one step of UpdateAliases. It adds or replaces an alias, removes
// one or, with neither, deletes the index.
type AliasAction struct {
	Index  IndexID
	Add    *Alias
	Remove string
}

// UpdateAliases takes all of its actions, or none. Only their outcome has to be
// valid, so an alias can move, or take the name of an index that is deleted.
type UpdateAliases struct{ Actions []AliasAction }

func (c *UpdateAliases) apply(s *State) error {
	added := map[string]bool{}
	var toCheck []string
	for _, action := range c.Actions {
		if action.Add == nil && action.Remove == "" {
			s.deleteIndex(action.Index)
		}
	}
	for _, action := range c.Actions {
		name := action.Remove
		if action.Add != nil {
			if name = action.Add.Name; !added[name] {
				added[name], toCheck = true, append(toCheck, name)
			}
		} else if name == "" || s.Index(action.Index) == nil {
			continue
		}
		if err := s.setAlias(action.Index, name, action.Add); err != nil {
			return err
		}
	}
	for _, name := range toCheck {
		if err := s.checkAlias(name); err != nil {
			return err
		}
	}
	return nil
}

// setAlias removes the named alias if the new one is nil.
func (s *State) setAlias(id IndexID, name string, alias *Alias) error {
	s.group(name, id.Name, alias != nil)
	return s.editIndex(id, func(ix *Index) error {
		at, found := ix.findAlias(name)
		if ix.Aliases = slices.Clone(ix.Aliases); found {
			ix.Aliases = slices.Delete(ix.Aliases, at, at+1)
		}
		if alias != nil {
			ix.Aliases = slices.Insert(ix.Aliases, at, *alias)
		}
		return nil
	})
}

func (s *State) checkAlias(name string) error {
	group := s.Aliases.Get(name)
	if group == nil {
		return nil
	} else if s.Indices.Get(name) != nil {
		return InvalidAliasName(name, "an index or data stream exists with the same name as the alias")
	}
	var writers, hidden []string
	for _, index := range group.Indices {
		alias := s.Indices.Get(index).Alias(name)
		if alias.IsWriteIndex != nil && *alias.IsWriteIndex {
			writers = append(writers, index)
		}
		if alias.Hidden() {
			hidden = append(hidden, index)
		}
	}
	switch {
	case len(writers) > 1:
		return compat.IllegalArgument("alias [%s] has more than one write index [%s]", name, strings.Join(writers, ","))
	case len(hidden) > 0 && len(hidden) < len(group.Indices):
		return compat.IllegalArgument("alias [%s] has is_hidden set to true on indices [%s] only; it must have the same is_hidden setting on all indices",
			name, strings.Join(hidden, ","))
	}
	return nil
}

// InvalidAliasName is the error for a name that breaks the given rule.
func InvalidAliasName(name, rule string) *compat.Error {
	return compat.Errorf(http.StatusBadRequest, "invalid_alias_name_exception", "Invalid alias name [%s]: %s", name, rule)
}
