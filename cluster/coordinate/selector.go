package coordinate

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// Selector is a list of names and patterns of indices and aliases, with the
// options that say how to read it. No names means all indices.
type Selector struct {
	Names             []string
	IgnoreUnavailable bool // a missing name is passed over
	AllowNoIndices    bool // a pattern, or the whole list, may match nothing
	Open, Hidden      bool // what patterns match
	NoAliases         bool // only indices count, as for a deletion
	WriteIndexOnly    bool // an alias stands for its write index
}

// IsPattern reports whether the selector reaches indices that it does not name.
func (sel *Selector) IsPattern() bool {
	return len(sel.Names) == 0 || slices.Contains(sel.Names, "_all") || slices.ContainsFunc(sel.Names, compat.IsPattern)
}

// Selected is an index, and how a Selector reached it.
type Selected struct {
	*state.Index
	Direct bool // by its own name
	Via    []*state.Alias
}

// Filters returns the queries of which a visible document matches at least one,
// or nil if all are visible.
func (s *Selected) Filters() (filters [][]byte) {
	for _, alias := range s.Via {
		if s.Direct || alias.Filter == nil {
			return nil
		}
		filters = append(filters, alias.Filter)
	}
	return filters
}

// Routed returns a test for the shards that a search with these routing values
// visits. An alias's own values narrow them.
func (s *Selected) Routed(routing []string) func(number int) bool {
	var keys []string
	unrouted := s.Direct
	for _, alias := range s.Via {
		unrouted = unrouted || alias.SearchRouting == ""
		for _, key := range compat.SplitList(alias.SearchRouting) {
			if len(routing) == 0 || slices.Contains(routing, key) {
				keys = append(keys, key)
			}
		}
	}
	if unrouted {
		keys = routing
	}
	if len(keys) == 0 {
		return func(int) bool { return true }
	}
	routed := make([]bool, len(s.Shards))
	for _, key := range keys {
		routed[compat.ShardOf([]byte(key), len(routed), s.RoutingShards)] = true
	}
	return func(number int) bool { return routed[number] }
}

// Resolve returns the selected indices, ordered by name.
func (sel *Selector) Resolve(s *state.State) ([]*state.Index, error) {
	selected, err := sel.Select(s)
	indices := make([]*state.Index, len(selected))
	for i := range selected {
		indices[i] = selected[i].Index
	}
	return indices, err
}

// Select is Resolve for those who search, and so must heed the aliases.
func (sel *Selector) Select(s *state.State) ([]Selected, error) {
	if len(sel.Names) == 1 {
		if index := s.Indices.Get(sel.Names[0]); index != nil {
			return []Selected{{Index: index, Direct: true}}, nil
		}
	}
	names, err := sel.expand(s)
	if err != nil {
		return nil, err
	}
	chosen := map[string]Selected{}
	for _, name := range names {
		if index := s.Indices.Get(name); index != nil {
			chosen[name] = Selected{index, true, chosen[name].Via}
		} else if err := sel.follow(s, s.Aliases.Get(name), chosen); err != nil {
			return nil, err
		}
	}
	if len(chosen) == 0 && !sel.AllowNoIndices {
		return nil, compat.IndexNotFound(strings.Join(sel.names(), ","))
	}
	return slices.SortedFunc(maps.Values(chosen), func(a, b Selected) int { return strings.Compare(a.Name, b.Name) }), nil
}

func (sel *Selector) names() []string {
	if len(sel.Names) == 0 {
		return []string{"_all"}
	}
	return sel.Names
}

func (sel *Selector) follow(s *state.State, group *state.AliasGroup, chosen map[string]Selected) error {
	members := group.Indices
	if sel.WriteIndexOnly {
		index, _, err := LookupForWrite(s, group.Name)
		if err != nil {
			return err
		}
		members = []string{index.Name}
	}
	for _, name := range members {
		index, before := s.Indices.Get(name), chosen[name]
		chosen[name] = Selected{index, before.Direct, append(before.Via, index.Alias(group.Name))}
	}
	return nil
}

// expand returns the names of indices and aliases that exist, in order.
func (sel *Selector) expand(s *state.State) ([]string, error) {
	found, sawPattern := map[string]bool{}, false
	for _, name := range sel.names() {
		excludes := sawPattern && strings.HasPrefix(name, "-")
		if excludes {
			name = name[1:]
		}
		name, invalid := ResolveDates(name, time.Now)
		err := GoError(invalid)
		switch {
		case err != nil:
		case excludes:
			maps.DeleteFunc(found, func(other string, _ bool) bool { return compat.Match(name, other) })
		case name == "_all" || compat.IsPattern(name):
			sawPattern, err = true, sel.addMatches(found, s, name)
		case s.Indices.Get(name) != nil || s.Aliases.Get(name) != nil && !sel.NoAliases:
			found[name] = true
		case s.Aliases.Get(name) != nil && !sel.IgnoreUnavailable:
			err = compat.IllegalArgument("The provided expression [%s] matches an alias, specify the corresponding concrete indices instead.", name)
		default:
			if missing := notFound(name); !sel.IgnoreUnavailable || missing.Status != http.StatusNotFound {
				err = missing
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}

func (sel *Selector) addMatches(found map[string]bool, s *state.State, name string) error {
	pattern, matched := name, false
	if name == "_all" {
		pattern = "*"
	} else if err := checkExpression(name); err != nil {
		return err
	}
	prefix, _, _ := strings.Cut(pattern, "*")
	hidden := sel.Hidden || strings.HasPrefix(pattern, ".")
	for index := range s.Indices.WithPrefix(prefix) {
		if sel.Open && compat.Match(pattern, index.Name) && (hidden || !settings.Hidden.Get(index.Settings)) {
			found[index.Name], matched = true, true
		}
	}
	if sel.Open && !sel.NoAliases && (pattern != "*" || len(sel.Names) > 1) { // all indices need no aliases
		for group := range s.Aliases.WithPrefix(prefix) {
			if compat.Match(pattern, group.Name) && (hidden || !s.Indices.Get(group.Indices[0]).Alias(group.Name).Hidden()) {
				found[group.Name], matched = true, true
			}
		}
	}
	if !matched && !sel.AllowNoIndices {
		return compat.IndexNotFound(name)
	}
	return nil
}
