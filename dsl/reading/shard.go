// Package reading is the one way in which a request reads a shard.
//
// A Shard is a reader together with the mapping and settings that describe it.
// It lasts as long as the request, or as a scroll or a point in time. Each phase
// of a request begins a Session on it, which compiles queries, runs them and
// runs scripts.
//
// A Shard can be restricted to the documents that match a filter. Its reader then
// treats all others as deleted, so code that reads it needs no check of its own.
package reading

import (
	"net/http"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// Shard is one shard as a request sees it. All phases of the request must get the
// same Reader, because they pass its document numbers to each other.
type Shard struct {
	Index, IndexUUID, Node string
	Aliases                query.Aliases // may be nil
	Tier                   string        // the value of _tier
	Number                 int
	Reader                 *search.Reader
	Mapping                *mapping.Mapping
	Settings               settings.Values     // of the index
	RefuseExpensive        bool                // search.allow_expensive_queries is false
	RequireMapped          bool                // a query on an unmapped field is an error
	Memory                 *memory.Pool        // pays for scripts, and for hits while they are rendered; nil for no limit
	Filters                *search.FilterCache // nil if none are cached
	StoredScripts          script.Store
	Statistics             *search.Statistics  // of all shards, for dfs_query_then_fetch
	Ranked                 [][]query.RankedDoc // the shard's documents in each of the request's rankings
	Resolved
}

// Resolved is what the coordinator of a search has worked out for one shard.
type Resolved struct {
	// AliasFilters are the filters of the aliases through which the index was named.
	// If there are any, a hit must match one. Unlike a restriction, they hide nothing
	// from a get, a suggester or a term's statistics.
	AliasFilters [][]byte `json:"Filters,omitempty"`
	// Boost is the index's factor from indices_boost.
	Boost *float32 `json:",omitempty"`
	// Documents are those that the request's queries look up by id.
	Documents []query.Fetched `json:",omitempty"`
	// Ordinal is the shard's position among the shards of a point in time.
	Ordinal int `json:",omitempty"`
}

// WithRuntimeFields returns the shard with a request's runtime_mappings added to its mapping.
func (s *Shard) WithRuntimeFields(fields mapping.RuntimeMappings) *Shard {
	if len(fields) == 0 {
		return s
	}
	extended := *s
	extended.Mapping = s.Mapping.With(fields)
	return &extended
}

// Budget returns the node's memory, or nil if there is no limit.
func (s *Shard) Budget() *memory.Budget {
	if s.Memory == nil {
		return nil
	}
	return s.Memory.Budget()
}

// Errorf returns the error for a request that does not fit this shard's mapping.
func (s *Shard) Errorf(format string, args ...any) error {
	err := compat.Errorf(http.StatusBadRequest, "query_shard_exception", format, args...)
	return err.With("index_uuid", s.IndexUUID).With("index", s.Index)
}
