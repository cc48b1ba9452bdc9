// Package coordinate holds what all requests share on their way from the node
// that received them to the shards: resolving index names, choosing copies, and
// accounting for shards that fail. Each package below it carries one family of
// requests, both the coordinating side and the side that holds the data.
package coordinate

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// joinTimeout is how long a request waits for a node that has just started.
const joinTimeout = 30 * time.Second

// CurrentState returns the node's view of the cluster. Before the node has
// joined that view is empty, so it waits rather than call every index missing.
func CurrentState(ctx context.Context, m *master.Service) (*state.State, error) {
	if s := m.State(); s.Joined() {
		return s, nil
	}
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	return m.Ready(ctx)
}

// spreadTimeout is how long Spread waits for a node that does not answer.
const spreadTimeout = 2 * time.Second

// Spread waits for all nodes to learn of an index or a field that a write has
// added, so that the client finds its document through any of them.
func Spread(ctx context.Context, m *master.Service) {
	ctx, cancel := context.WithTimeout(ctx, spreadTimeout)
	defer cancel()
	m.Acknowledged(ctx, m.State())
}

// Selector is a list of index names and patterns, with the options that say how
// to read it. No names means all indices.
type Selector struct {
	Names             []string
	IgnoreUnavailable bool // a missing name is passed over
	AllowNoIndices    bool // a pattern, or the whole list, may match nothing
	Open, Hidden      bool // what patterns match
}

// IsPattern reports whether the selector reaches indices that it does not name.
func (sel *Selector) IsPattern() bool {
	return len(sel.Names) == 0 || slices.Contains(sel.Names, "_all") || slices.ContainsFunc(sel.Names, compat.IsPattern)
}

// Resolve returns the selected indices, ordered by name.
func (sel *Selector) Resolve(s *state.State) ([]*state.Index, error) {
	names := sel.Names
	if len(names) == 0 {
		names = []string{"_all"}
	} else if index := s.Indices.Get(names[0]); index != nil && len(names) == 1 {
		return []*state.Index{index}, nil
	}
	chosen, sawPattern := map[string]*state.Index{}, false
	for _, name := range names {
		if excluded, ok := strings.CutPrefix(name, "-"); ok && sawPattern {
			maps.DeleteFunc(chosen, func(name string, _ *state.Index) bool { return compat.Match(excluded, name) })
			continue
		}
		var err error
		if name == "_all" || compat.IsPattern(name) {
			sawPattern, err = true, sel.addMatches(chosen, s, name)
		} else if index, missing := Lookup(s, name); missing == nil {
			chosen[name] = index
		} else if !sel.IgnoreUnavailable || missing.Status != http.StatusNotFound {
			err = missing
		}
		if err != nil {
			return nil, err
		}
	}
	if len(chosen) == 0 && !sel.AllowNoIndices {
		return nil, compat.IndexNotFound(strings.Join(names, ","))
	}
	return slices.SortedFunc(maps.Values(chosen), func(a, b *state.Index) int { return strings.Compare(a.Name, b.Name) }), nil
}

func (sel *Selector) addMatches(chosen map[string]*state.Index, s *state.State, name string) error {
	pattern, found := name, false
	if name == "_all" {
		pattern = "*"
	} else if err := checkExpression(name); err != nil {
		return err
	}
	prefix, _, _ := strings.Cut(pattern, "*")
	hidden := sel.Hidden || strings.HasPrefix(pattern, ".")
	for index := range s.Indices.WithPrefix(prefix) {
		if sel.Open && compat.Match(pattern, index.Name) && (hidden || !settings.Hidden.Get(index.Settings)) {
			chosen[index.Name], found = index, true
		}
	}
	if !found && !sel.AllowNoIndices {
		return compat.IndexNotFound(name)
	}
	return nil
}

// Lookup returns the index of exactly this name.
func Lookup(s *state.State, name string) (*state.Index, *compat.Error) {
	if index := s.Indices.Get(name); index != nil {
		return index, nil
	}
	if err := checkExpression(name); err != nil {
		return nil, err
	}
	return nil, compat.IndexNotFound(name)
}

// checkExpression refuses the names that would mean something else than an
// index to Elasticsearch, and must not be taken for one that is merely absent.
func checkExpression(name string) *compat.Error {
	switch {
	case strings.HasPrefix(name, "_"):
		return InvalidIndexName(name, "must not start with '_'. If it is an endpoint, taut does not support it")
	case strings.HasPrefix(name, "<") && strings.HasSuffix(name, ">"):
		return compat.Unsupported("date math in the index name [%s]", name)
	case strings.Contains(name, ":"):
		return compat.Unsupported("cross-cluster search, as in [%s],", name)
	}
	return nil
}

// InvalidIndexName is the error for a name that breaks the given rule.
func InvalidIndexName(name, rule string) *compat.Error {
	return compat.Errorf(http.StatusBadRequest, "invalid_index_name_exception", "Invalid index name [%s], %s", name, rule).
		With("index_uuid", "_na_").With("index", name)
}

// ShardOf returns the number of the shard that holds a document.
func ShardOf(index *state.Index, id, routing []byte) (int, *compat.Error) {
	if len(routing) == 0 {
		if index.Mapping.RoutingRequired() {
			return 0, compat.Errorf(http.StatusBadRequest, "routing_missing_exception", "routing is required for [%s]/[%s]", index.Name, id).
				With("index_uuid", "_na_").With("index", index.Name)
		}
		routing = id
	}
	return compat.ShardOf(routing, len(index.Shards), index.RoutingShards), nil
}
