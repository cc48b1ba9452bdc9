package reading

import (
	"cmp"
	"context"
	"time"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/search"
)

// Session is a Shard during one phase of a request.
//
// The engine calls scripts from loops that cannot return an error, so the session
// keeps the first failure of any script, and Search reports it. After a failure no
// script runs, and the session is of no further use. It holds no reference of its
// own to the reader, and must not be copied once it has been used.
type Session struct {
	*Shard
	Context context.Context
	Clock   *mapping.Clock
	Style
	// ExplainRanked, if not nil, says how one of the request's rankings scored a document.
	ExplainRanked func(ranking int, doc uint32) *search.Explanation
	Size          int // of the request, if it has one

	scripts perdoc.Session
}

// Style holds the URL parameters that change how all hits of a response are written,
// including inner hits and those of aggregations.
type Style struct {
	TotalAsInt  bool // rest_total_hits_as_int
	NamedScores bool // include_named_queries_score
}

// Begin starts a phase. It returns a value, so that the caller decides where that is allocated.
func (s *Shard) Begin(ctx context.Context, clock *mapping.Clock, style Style) Session {
	return s.BeginSearch(ctx, clock, style, 0)
}

// BeginSearch is Begin for a request that asks for a number of hits.
func (s *Shard) BeginSearch(ctx context.Context, clock *mapping.Clock, style Style, size int) Session {
	return Session{
		Shard: s, Context: ctx, Clock: clock, Style: style, Size: size,
		scripts: perdoc.Session{
			Mapping: s.Mapping, Reader: s.Reader, Store: s.StoredScripts, Memory: s.Memory,
			Index: s.Index, Tier: s.Tier, Shard: s.Number, Context: ctx, Clock: clock,
		},
	}
}

// BeginAt starts a phase of a request that writes no hits, with the time that "now" stands for.
func (s *Shard) BeginAt(ctx context.Context, now time.Time) *Session {
	return new(s.Begin(ctx, mapping.NewClock(now), Style{}))
}

// Compiled is a query compiled for one shard, with what it adds to each of its hits.
type Compiled struct {
	Query        search.Query
	Named        []query.Named
	InnerHits    []query.InnerHits
	Percolations []query.Percolation
	// Explain, if not nil, explains a hit's score in place of Query.
	Explain func(hit *search.Hit) *search.Explanation
}

// Compile compiles a query for the documents of a nested level, or for root documents if that is nil.
func (s *Session) Compile(q query.Query, within *mapping.Nested) (Compiled, error) {
	if s.AliasFilters == nil {
		return s.compile(q, within, nil)
	}
	return s.compile(q, within, s.AliasFilter)
}

func (s *Session) compile(q query.Query, within *mapping.Nested, visible func() (search.Query, error)) (Compiled, error) {
	c := query.Compiler{
		Limits: query.LimitsFrom(s.Settings), Mapping: s.Mapping, Reader: s.Reader, Within: within, Aliases: s.Aliases,
		Index: s.Index, IndexUUID: s.IndexUUID, Shard: s.Number, Clock: s.Clock, Documents: s.Documents, Scripts: s.Scripts(),
		Size: s.Size, Visible: visible, Tier: s.Tier,
	}
	c.RefuseExpensive, c.RequireMapped = s.RefuseExpensive, s.RequireMapped
	c.Rankings = query.Rankings{Lists: s.Ranked, Explain: s.ExplainRanked}
	compiled, err := c.Compile(q)
	return Compiled{Query: compiled, Named: c.Named, InnerHits: c.InnerHits, Percolations: c.Percolations}, err
}

// AliasFilter returns a query for the documents that the request's aliases show, or nil if they show all.
func (s *Session) AliasFilter() (search.Query, error) {
	if s.AliasFilters == nil {
		return nil, nil
	}
	var either search.Bool
	for _, filter := range s.AliasFilters {
		q, err := query.ParseJSON(filter)
		if err != nil {
			return nil, err
		}
		compiled, err := s.compile(q, nil, nil)
		if err != nil {
			return nil, err
		}
		either.Should = append(either.Should, compiled.Query)
	}
	return either, nil
}

// CheckAliasFilter returns an error if a query cannot be the filter of an alias of an index.
func CheckAliasFilter(filter []byte, index string, m *mapping.Mapping, values settings.Values) error {
	empty := &Shard{Index: index, Reader: search.NewReader(nil), Mapping: m, Settings: values}
	empty.AliasFilters = [][]byte{filter}
	_, err := empty.BeginAt(context.Background(), time.Now()).AliasFilter()
	return err
}

// Request returns a request for the engine that scores with the shard's statistics and similarities.
func (s *Session) Request(q search.Query) search.Request {
	return search.Request{Query: q, Statistics: s.Statistics, Similarity: s.Mapping.Similarity, Cache: s.Filters}
}

// Search runs a request on the shard.
func (s *Session) Search(request *search.Request) (search.Result, error) {
	result, err := search.Search(s.Context, s.Reader, request)
	return result, cmp.Or(s.scripts.Err(), query.RunError(err))
}

// Prepare binds a query, so that it can be asked about chosen documents.
func (s *Session) Prepare(q search.Query, scoring bool) *search.Prepared {
	request := s.Request(q)
	request.Cache = nil // which would run a filter on all documents
	return search.Prepare(s.Context, s.Reader, &request, scoring)
}

// CannotMatch reports whether a query's form or its date ranges rule the shard out.
func (s *Session) CannotMatch(q search.Query) bool {
	return search.CannotMatch(s.Reader, q, func(name string) bool {
		f := s.Mapping.Field(name)
		return f != nil && f.Indexed && (f.Type == "date" || f.Type == "date_nanos")
	})
}

// Scripts returns the state that all scripts and runtime fields of the session share.
func (s *Session) Scripts() *perdoc.Session { return &s.scripts }
