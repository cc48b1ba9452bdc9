package state

import (
	"cmp"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
)

// Alias is another name for an index or a data stream. Several indices, or several data streams,
// may share one.
type Alias struct {
	Name          string `json:"Name"`
	Filter        []byte `json:"Filter"` // a query's JSON; nil for all documents
	IndexRouting  string `json:"IndexRouting"`
	SearchRouting string `json:"SearchRouting"`
	IsWriteIndex  *bool  `json:"IsWriteIndex"`
	IsHidden      *bool  `json:"IsHidden"` // nil if the request did not set it
}

// Hidden reports whether wildcards skip the alias.
func (a *Alias) Hidden() bool { return a.IsHidden != nil && *a.IsHidden }

// Alias returns the index's alias of that name, or nil.
func (ix *Index) Alias(name string) *Alias { return aliasNamed(ix.Aliases, name) }

// OtherNames returns the names of the index's aliases, and that of its data stream.
func (ix *Index) OtherNames() (names []string) {
	for i := range ix.Aliases {
		names = append(names, ix.Aliases[i].Name)
	}
	if ix.DataStream != "" {
		names = append(names, ix.DataStream)
	}
	return names
}

func aliasNamed(aliases []Alias, name string) *Alias {
	if i, found := findAlias(aliases, name); found {
		return &aliases[i]
	}
	return nil
}

func findAlias(aliases []Alias, name string) (int, bool) {
	return slices.BinarySearchFunc(aliases, name, func(a Alias, name string) int { return strings.Compare(a.Name, name) })
}

// withAliases returns a copy in which the named aliases are replaced, or removed if the new one is nil.
func withAliases(aliases []Alias, changes map[string]*Alias) []Alias {
	aliases = slices.DeleteFunc(slices.Clone(aliases), func(old Alias) bool {
		_, changed := changes[old.Name]
		return changed
	})
	for _, alias := range changes {
		if alias != nil {
			aliases = append(aliases, *alias)
		}
	}
	slices.SortFunc(aliases, func(a, b Alias) int { return strings.Compare(a.Name, b.Name) })
	return aliases
}

// AliasGroup lists the indices, or else the data streams, that have an alias. It is derived from them.
type AliasGroup struct {
	Name             string
	Indices, Streams []string // in order
}

// Members visits the name of each index or data stream of a group, with its alias.
func (s *State) Members(group *AliasGroup) iter.Seq2[string, *Alias] {
	return func(yield func(string, *Alias) bool) {
		for _, name := range group.Indices {
			if !yield(name, s.Indices.Get(name).Alias(group.Name)) {
				return
			}
		}
		for _, name := range group.Streams {
			if !yield(name, aliasNamed(s.Streams.Get(name).Aliases, group.Name)) {
				return
			}
		}
	}
}

// WriteIndex returns the index that takes the writes to a name, or nil. If the name is an alias, it
// also returns that alias. A data stream resolves to its last backing index.
func (s *State) WriteIndex(name string) (*Index, *Alias) {
	ix := s.Indices.Get(name)
	if ix != nil {
		return ix, nil
	}
	if stream := s.Streams.Get(name); stream != nil {
		return s.Indices.Get(stream.WriteIndex()), nil
	}
	if group := s.Aliases.Get(name); group != nil {
		for member, alias := range s.Members(group) {
			if said := alias.IsWriteIndex; said != nil && *said || said == nil && len(group.Indices) == 1 {
				ix, _ := s.WriteIndex(member)
				return ix, alias
			}
		}
	}
	return nil, nil
}

// groupIndex adds an index to an alias's group or, if member is false, removes it.
func (s *State) groupIndex(alias, index string, member bool) {
	s.editGroup(alias, func(g *AliasGroup) { g.Indices = withName(g.Indices, index, member) })
}

func (s *State) groupStream(alias, stream string, member bool) {
	s.editGroup(alias, func(g *AliasGroup) { g.Streams = withName(g.Streams, stream, member) })
}

func (s *State) editGroup(alias string, edit func(*AliasGroup)) {
	group := *cmp.Or(s.Aliases.Get(alias), &AliasGroup{Name: alias})
	edit(&group)
	if len(group.Indices)+len(group.Streams) == 0 {
		s.Aliases = s.Aliases.without(alias)
	} else {
		s.Aliases = s.Aliases.with(alias, &group)
	}
}

func withName(sorted []string, name string, present bool) []string {
	sorted = slices.DeleteFunc(slices.Clone(sorted), func(other string) bool { return other == name })
	if at, _ := slices.BinarySearch(sorted, name); present {
		sorted = slices.Insert(sorted, at, name)
	}
	return sorted
}

// AliasAction is one step of UpdateAliases. It adds or replaces an alias, removes
// one or, with neither, deletes the index.
type AliasAction struct {
	Index  IndexID `json:"Index"`
	Stream string  `json:"Stream,omitempty"` // in place of Index
	Add    *Alias  `json:"Add"`
	Remove string  `json:"Remove"`
}

// UpdateAliases applies all of its actions, or none. Only the final result has to be valid, so one
// command can move an alias, or give it the name of an index that it deletes.
type UpdateAliases struct {
	Actions []AliasAction `json:"Actions"`
}

func (c *UpdateAliases) apply(s *State) error {
	added := map[string]bool{}
	var toCheck []string
	var owners []aliasOwner // a list keeps the order, so that every node reports the same error
	changes := map[aliasOwner]map[string]*Alias{}
	for _, action := range c.Actions {
		if action.Add == nil && action.Remove == "" {
			if err := s.deleteIndex(action.Index); err != nil {
				return err
			}
		}
	}
	for _, action := range c.Actions {
		name := action.Remove
		if action.Add != nil {
			name = action.Add.Name
			if !added[name] {
				added[name] = true
				toCheck = append(toCheck, name)
			}
		} else if name == "" || s.Index(action.Index) == nil && s.Streams.Get(action.Stream) == nil {
			continue
		}
		owner := aliasOwner{action.Index, action.Stream}
		if changes[owner] == nil {
			changes[owner] = map[string]*Alias{}
			owners = append(owners, owner)
		}
		changes[owner][name] = action.Add
	}
	for _, owner := range owners {
		if err := owner.change(s, changes[owner]); err != nil {
			return err
		}
	}
	for _, name := range toCheck {
		if err := s.checkAlias(name); err != nil {
			return err
		}
	}
	return s.checkOrigins()
}

// aliasOwner is an index, or else a data stream.
type aliasOwner struct {
	index  IndexID
	stream string
}

// change applies all of an owner's changes together, so that its list of aliases is copied only
// once.
func (o aliasOwner) change(s *State, changes map[string]*Alias) error {
	adds := false
	for name, alias := range changes {
		adds = adds || alias != nil
		if o.stream != "" {
			s.groupStream(name, o.stream, alias != nil)
		} else {
			s.groupIndex(name, o.index.Name, alias != nil)
		}
	}
	if o.stream != "" {
		return s.editStream(o.stream, func(stream *DataStream) error {
			stream.Aliases = withAliases(stream.Aliases, changes)
			return nil
		})
	}
	return s.editIndex(o.index, func(ix *Index) error {
		if ix.DataStream != "" && adds {
			return compat.IllegalArgument("The provided index [%s] is a backing index belonging to data stream [%s]. "+
				"Data stream backing indices don't support alias operations.", ix.Name, ix.DataStream)
		}
		ix.Aliases = withAliases(ix.Aliases, changes)
		return nil
	})
}

func (s *State) checkAlias(name string) error {
	group := s.Aliases.Get(name)
	switch {
	case group == nil:
		return nil
	case s.Indices.Get(name) != nil || s.Streams.Get(name) != nil:
		return InvalidAliasName(name, "an index or data stream exists with the same name as the alias")
	case len(group.Indices) > 0 && len(group.Streams) > 0:
		return compat.IllegalArgument("alias [%s] cannot point to both data streams and regular indices", name)
	}
	var writers, hidden []string
	for member, alias := range s.Members(group) {
		if alias.IsWriteIndex != nil && *alias.IsWriteIndex {
			writers = append(writers, member)
		}
		if alias.Hidden() {
			hidden = append(hidden, member)
		}
	}
	switch {
	case len(writers) > 1:
		return compat.IllegalArgument("alias [%s] has more than one write index [%s]", name, strings.Join(writers, ","))
	case len(hidden) > 0 && len(hidden) < len(group.Indices):
		return compat.IllegalArgument(
			"alias [%s] has is_hidden set to true on indices [%s] only; it must have the same is_hidden setting on all indices",
			name, strings.Join(hidden, ","))
	}
	return nil
}

// InvalidAliasName is the error for a name that breaks the given rule.
func InvalidAliasName(name, rule string) *compat.Error {
	return compat.Errorf(http.StatusBadRequest, "invalid_alias_name_exception", "Invalid alias name [%s]: %s", name, rule)
}
