// Package hits sorts and renders documents. It is what a search, inner hits and
// the top_hits aggregation have in common.
//
// Options are parsed once for a request. In the Scope of one shard they give the
// engine its sort keys, and then a Writer turns the winners into JSON.
package hits

import (
	"cmp"
	"context"
	"net/http"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/search"
)

// Hit is a document of a shard's Reader, with what it was ranked by.
type Hit = search.Hit

// Shard is one shard as a search sees it. All phases must get the same one.
type Shard struct {
	Index, IndexUUID, Node string
	Number                 int
	Reader                 *search.Reader
	Mapping                *mapping.Mapping
	Settings               settings.Values // of the index
	RefuseExpensive        bool
	StoredScripts          script.Store
	Statistics             *search.Statistics // of all shards, for dfs_query_then_fetch
	View
}

// View is what the coordinator has resolved for one shard of a search.
type View struct {
	// Filters, if there are any, are those of aliases. A visible document matches one.
	Filters   [][]byte        `json:",omitempty"`
	Boost     *float32        `json:",omitempty"`
	Documents []query.Fetched `json:",omitempty"` // that queries look up
	Ordinal   int             `json:",omitempty"` // among the shards of a point in time
}

func (s *Shard) errorf(format string, args ...any) error {
	return compat.Errorf(http.StatusBadRequest, "query_shard_exception", format, args...).With("index_uuid", s.IndexUUID).
		With("index", s.Index)
}

// Exceeds is the error for a request that passes the limit of an index setting.
func Exceeds(setting *settings.Setting[int], format string, args ...any) error {
	return compat.IllegalArgument(format+" This limit can be set by changing the ["+setting.Name+"] index level setting.", args...)
}

// Scope is a Shard during one phase of a request.
type Scope struct {
	*Shard
	Context context.Context
	Clock   *mapping.Clock
	Style

	session perdoc.Session
}

// Style is how a whole response is written.
type Style struct {
	TotalAsInt  bool
	NamedScores bool // matched_queries gives each one's score
}

// Compiled is a query for one shard, with what it has to say about its hits.
type Compiled struct {
	Query        search.Query
	Named        []query.Named
	InnerHits    []query.InnerHits
	Percolations []query.Percolation
	// Explain, if not nil, stands in for explaining Query.
	Explain func(hit *Hit) *search.Explanation
}

// Compile compiles a query for the documents of a nested level, or the roots if that is nil.
func (s *Scope) Compile(q query.Query, within *mapping.Nested) (Compiled, error) {
	c := query.Compiler{
		Limits: query.LimitsFrom(s.Settings), Mapping: s.Mapping, Reader: s.Reader, Within: within,
		Index: s.Index, IndexUUID: s.IndexUUID, Shard: s.Number, Clock: s.Clock, Documents: s.Documents, Scripts: s.Scripts(),
	}
	c.RefuseExpensive = s.RefuseExpensive
	compiled, err := c.Compile(q)
	return Compiled{Query: compiled, Named: c.Named, InnerHits: c.InnerHits, Percolations: c.Percolations}, err
}

// Visible matches the documents that the request's aliases show, or is nil for all.
func (s *Scope) Visible() (search.Query, error) {
	if s.Filters == nil {
		return nil, nil
	}
	var either search.Bool
	for _, filter := range s.Filters {
		q, err := query.ParseJSON(filter)
		if err != nil {
			return nil, err
		}
		compiled, err := s.Compile(q, nil)
		if err != nil {
			return nil, err
		}
		either.Should = append(either.Should, compiled.Query)
	}
	return either, nil
}

// Request returns a request that scores as all others in the scope do.
func (s *Scope) Request(q search.Query) search.Request {
	return search.Request{Query: q, Statistics: s.Statistics, Similarity: s.Mapping.Similarity}
}

// Search runs a request on the shard.
func (s *Scope) Search(request *search.Request) (search.Result, error) {
	result, err := search.Search(s.Context, s.Reader, request)
	return result, cmp.Or(s.session.Err(), query.RunError(err))
}

// Prepare binds a query, to ask it about chosen documents.
func (s *Scope) Prepare(q search.Query, scoring bool) *search.Prepared {
	return search.Prepare(s.Context, s.Reader, new(s.Request(q)), scoring)
}

// CannotMatch reports whether a query's form or its ranges of time rule the shard out.
func (s *Scope) CannotMatch(q search.Query) bool {
	return search.CannotMatch(s.Reader, q, func(name string) bool {
		f := s.Mapping.Field(name)
		return f != nil && f.Indexed && (f.Type == "date" || f.Type == "date_nanos")
	})
}
