// Package coordinate holds what all requests share on their way from the node
// that received them to the shards: resolving index names, choosing copies, and
// accounting for shards that fail. Each package below it carries one family of
// requests, both the coordinating side and the side that holds the data.
package coordinate

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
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

// allNodesTimeout is how long AwaitAllNodes waits for a node that does not answer.
const allNodesTimeout = 2 * time.Second

// AwaitAllNodes waits for all nodes to learn of an index or a field that a write has
// added, so that the client finds its document through any of them.
func AwaitAllNodes(ctx context.Context, m *master.Service) {
	ctx, cancel := context.WithTimeout(ctx, allNodesTimeout)
	defer cancel()
	m.Acknowledged(ctx, m.State())
}

// Lookup returns the one index that a name stands for, and the alias if it is one.
func Lookup(ctx context.Context, s *state.State, name string) (*state.Index, *state.Alias, *compat.Error) {
	name, err := ResolveDates(name, time.Now)
	if err != nil {
		return nil, nil, err
	}
	if permit := PermitOf(ctx); !permits(permit, s, name) {
		return nil, nil, permit.Refusal(name, permit.Need)
	}
	return lookUp(s, name)
}

func lookUp(s *state.State, name string) (*state.Index, *state.Alias, *compat.Error) {
	if index := s.Indices.Get(name); index != nil {
		return index, nil, nil
	}
	switch group := s.Aliases.Get(name); {
	case s.Streams.Get(name) != nil || group != nil && len(group.Streams) > 0:
		err := compat.IndexNotFound(name)
		err.Reason += ": it stands for a data stream, and this request needs one of its backing indices"
		return nil, nil, err
	case group == nil:
		return nil, nil, notFound(name)
	case len(group.Indices) > 1:
		return nil, nil, compat.IllegalArgument(
			"alias [%s] has more than one index associated with it [%s], can't execute a single index op",
			name, strings.Join(group.Indices, ", "))
	default:
		index := s.Indices.Get(group.Indices[0])
		return index, index.Alias(name), nil
	}
}

// LookupForWrite is Lookup, in which an alias or a data stream stands for its
// write index. The name must have its dates resolved, and pass Authorize.
func LookupForWrite(s *state.State, name string) (*state.Index, *state.Alias, *compat.Error) {
	if index, alias := s.WriteIndex(name); index != nil {
		return index, alias, nil
	} else if s.Aliases.Get(name) == nil {
		if _, err := ResolveDates(name, time.Now); err != nil {
			return nil, nil, err
		}
		return lookUp(s, name)
	}
	return nil, nil, compat.IllegalArgument("no write index is defined for alias [%s]. The write index may be explicitly disabled using "+
		"is_write_index=false or the alias points to multiple indices without one being designated as a write index", name)
}

// RoutingThrough returns the routing of a document that is named through an alias, which may be nil.
func RoutingThrough[T string | []byte](alias *state.Alias, routing T) (T, *compat.Error) {
	switch {
	case alias == nil || alias.IndexRouting == "" || string(routing) == alias.IndexRouting:
		return routing, nil
	case len(routing) == 0:
		return T(alias.IndexRouting), nil
	}
	return routing, compat.IllegalArgument(
		"Alias [%s] has index routing associated with it [%s], and was provided with routing value [%s], rejecting operation",
		alias.Name, alias.IndexRouting, routing)
}

func notFound(name string) *compat.Error {
	if err := checkExpression(name); err != nil {
		return err
	}
	return compat.IndexNotFound(name)
}

// checkExpression refuses a name that has a special meaning in Elasticsearch, which
// must not be mistaken for an index that is merely absent.
func checkExpression(name string) *compat.Error {
	switch {
	case strings.HasPrefix(name, "_"):
		return InvalidIndexName(name, "must not start with '_'. If it is an endpoint, taut does not support it")
	case strings.Contains(name, componentSeparator):
		return misplacedComponent(name)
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
	switch {
	case len(routing) == 0 && index.Mapping.Compiled().RoutingRequired():
		return 0, compat.Errorf(http.StatusBadRequest, "routing_missing_exception", "routing is required for [%s]/[%s]", index.Name, id).
			With("index_uuid", "_na_").With("index", index.Name)
	case len(routing) > 0 && index.Mapping.IsTimeSeries():
		return 0, compat.IllegalArgument("specifying routing is not supported because the destination index [%s] is in time series mode",
			index.Name)
	}
	return compat.ShardOf(index.Mapping.Compiled().RoutingKey(id, routing), len(index.Shards), index.RoutingShards), nil
}
