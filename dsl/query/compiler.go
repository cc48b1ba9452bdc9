package query

import (
	"errors"
	"net/http"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/scoring"
	"github.com/taut-search/taut/engine/search"
)

// MaxClauses bounds the clauses of a compiled query, at all depths together.
const MaxClauses = 8192

// Limits are the settings that bound and default a query.
type Limits struct {
	MaxTermsCount   int
	MaxRegexLength  int
	DefaultFields   []string
	LenientStrings  bool
	RefuseExpensive bool // a cluster setting, which LimitsFrom leaves unset
}

// LimitsFrom reads Limits from the settings of an index.
func LimitsFrom(index settings.Values) Limits {
	return Limits{
		MaxTermsCount:  settings.MaxTermsCount.Get(index),
		MaxRegexLength: settings.MaxRegexLength.Get(index),
		DefaultFields:  settings.DefaultField.Get(index),
		LenientStrings: settings.QueryStringLenient.Get(index),
	}
}

// Compiler compiles one request's query for one shard, on one goroutine. It counts clauses and
// the memory of automata across all its calls. The queries that it returns are safe for
// concurrent use.
type Compiler struct {
	Limits
	Mapping          *mapping.Mapping
	Reader           *search.Reader
	Index, IndexUUID string
	Tier             string
	RequireMapped    bool    // an unmapped field is an error
	Aliases          Aliases // may be nil
	Shard            int
	Clock            *mapping.Clock
	Scripts          *perdoc.Session
	// Documents holds those of the query's Lookups that exist.
	Documents []Fetched
	Rankings  Rankings
	// Within is the nested level whose documents the query is for; nil for the roots.
	Within *mapping.Nested
	// Size is how many hits the request asks for, which is the default k of a knn query.
	Size int
	// Visible, if not nil, compiles the filter of the aliases. A knn query applies it before k.
	Visible func() (search.Query, error)

	// Compile collects these, for the fetch phase.
	Named        []Named
	InnerHits    []InnerHits
	Percolations []Percolation

	entered                 *mapping.Nested // the level around the innermost nested query
	clauses, automatonBytes int
	stored                  bool // the query is a percolator's
	volatile                bool // what it matches depends on the Reader's terms, or on the index's aliases or tier
}

// Aliases knows the names that lead to an index, beside its own.
type Aliases interface{ OtherNames() []string }

// Named is a query that hits are to be checked against.
type Named struct {
	Name  string
	Query search.Query
}

// Compile returns the engine's form of q.
func (c *Compiler) Compile(q Query) (search.Query, error) {
	compiled, err := c.compile(q)
	if err == nil {
		return compiled, nil
	}
	if e := compat.AsError(err); e.Type != shardError && e.Type != "parse_exception" && e.Status == http.StatusBadRequest &&
		e.Type != "exception" {
		failure := c.errorf("failed to create query: %s", e.Reason).CausedBy(err)
		if e.Type == "script_exception" { // which clients look for in root_cause
			failure.Roots = e.RootCauses()
		}
		err = failure
	}
	return nil, err
}

func (c *Compiler) compile(q Query) (search.Query, error) {
	if err := c.count(1); err != nil {
		return nil, err
	}
	compiled, err := q.compile(c)
	if err != nil {
		return nil, err
	}
	options := q.options()
	compiled = boosted(compiled, options.boost)
	if options.name != "" {
		c.Named = slices.DeleteFunc(c.Named, func(n Named) bool { return n.Name == options.name })
		c.Named = append(c.Named, Named{options.name, compiled})
	}
	return compiled, nil
}

func (c *Compiler) compileAll(queries []Query) (compiled []search.Query, err error) {
	compiled = make([]search.Query, len(queries))
	for i, q := range queries {
		if compiled[i], err = c.compile(q); err != nil {
			return nil, err
		}
	}
	return compiled, nil
}

// budget returns the node's memory, or nil if there is no limit.
func (c *Compiler) budget() *memory.Budget {
	if c.Scripts == nil || c.Scripts.Memory == nil {
		return nil
	}
	return c.Scripts.Memory.Budget()
}

const tooManyClauses = "too_many_nested_clauses"

func (c *Compiler) count(clauses int) error {
	c.clauses += clauses
	if c.clauses > MaxClauses {
		return compat.Errorf(http.StatusBadRequest, tooManyClauses, "Query contains too many nested clauses; maxClauseCount is set to %d",
			MaxClauses)
	}
	return nil
}

const shardError = "query_shard_exception"

func (c *Compiler) errorf(format string, args ...any) *compat.Error {
	return compat.Errorf(http.StatusBadRequest, shardError, format, args...).With("index_uuid", c.IndexUUID).With("index", c.Index)
}

// onField builds a query on a field. An unmapped field matches nothing, unless RequireMapped is set.
func (c *Compiler) onField(name string, build func(*mapping.Field) (search.Query, error)) (search.Query, error) {
	f := c.Mapping.Field(name)
	if f == nil && c.RequireMapped {
		return nil, c.errorf("No field mapping can be found for the field with name [%s]", name)
	}
	if f == nil {
		return search.None{}, nil
	}
	if err := f.Searchable(); err != nil {
		return nil, err
	}
	q, err := build(f)
	return c.forField(f, q, err)
}

// leniently turns a value that does not suit its field into a query that matches nothing.
func leniently(q search.Query, err error) (search.Query, error) {
	if err != nil && !compat.IsType(err, tooManyClauses) {
		return search.None{}, nil
	}
	return q, err
}

func boosted(q search.Query, factor float32) search.Query {
	if factor == 1 || q == nil {
		return q
	}
	return search.Boost{Query: q, Factor: factor}
}

func allIf(matches bool) search.Query {
	if matches {
		return search.All{}
	}
	return search.None{}
}

// anyOf matches what one of the queries does, with a score of 1. Each of them must score 1.
func anyOf(queries []search.Query) search.Query {
	switch len(queries) {
	case 0:
		return search.None{}
	case 1:
		return queries[0]
	}
	return search.ConstantScore{Query: search.Bool{Should: queries}}
}

// RunError gives Elasticsearch's shape to an error from running a compiled query.
func RunError(err error) error {
	if e, ok := errors.AsType[*search.TooManyTermsError](err); ok {
		return compat.Errorf(http.StatusBadRequest, "too_many_clauses", "%v", e)
	}
	if e, ok := errors.AsType[*scoring.InvalidScoreError](err); ok {
		return compat.IllegalArgument("%v", e)
	}
	if e, ok := errors.AsType[*scoring.NegativeFactorError](err); ok {
		return compat.IllegalArgument("%v", e)
	}
	if e, ok := errors.AsType[*scoring.MissingValueError](err); ok {
		return compat.Errorf(http.StatusInternalServerError, "exception", "%v", e)
	}
	if e, ok := errors.AsType[*scoring.NegativeResultError](err); ok {
		result := compat.FormatDouble(e.Result)
		if e.InFunction {
			return compat.IllegalArgument("script score function must not produce negative scores, but got: [%s]", result)
		}
		return compat.IllegalArgument("script_score script returned an invalid score [%s]. Must be a non-negative score!", result)
	}
	return err
}
