package query

import (
	"cmp"
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/vector"
)

const (
	// MaxCandidates bounds num_candidates, and so k.
	MaxCandidates = 10_000
	// defaultNeighbours is k for a request that asks for no hits, such as a count.
	defaultNeighbours = 10
	candidatesPerHit  = 1.5
)

// knn matches the k documents of each shard whose vectors are nearest.
type knn struct {
	common
	field         string
	target        []float32
	k, candidates int // zero if not given
	oversample    float32
	filters       []Query
	threshold     *float32
}

func parseKNN(p *parser) (Query, error) {
	q := &knn{common: plain}
	err := p.fields(&q.common, q.table(p))
	return q, cmp.Or(err, q.check(p))
}

func (q *knn) table(p *parser) parse.Options {
	return parse.Options{
		parse.Var("field", p.String, &q.field),
		parse.Var("query_vector", p.vector, &q.target),
		p.atLeast("k", 1, &q.k),
		p.atLeast("num_candidates", 1, &q.candidates),
		parse.Func("filter", func() error {
			return p.OneOrMany(func() error {
				filter, err := p.query()
				q.filters = append(q.filters, filter)
				return err
			})
		}),
		parse.Optional("similarity", p.Float32, &q.threshold),
		parse.Func("rescore_vector", func() (err error) {
			q.oversample, err = mapping.ReadRescoreVector(p.Reader)
			return err
		}),
		parse.Func("query_vector_builder", func() error { return compat.Unsupported("[query_vector_builder], which needs a model,") }),
	}
}

func (p *parser) vector(into *[]float32) error {
	var value parse.Scalar
	if err := p.BorrowValue(&value); err != nil {
		return err
	}
	const bytesPerNumber = 8 // seldom fewer
	list := vector.List{Values: make([]float32, 0, len(value.Text)/bytesPerNumber+1)}
	err := mapping.ReadVector(value, &list, false)
	*into = list.Values
	return err
}

func (q *knn) check(p *parser) error {
	switch {
	case q.field == "":
		return p.requires(nil, false, "field")
	case q.target == nil:
		return compat.IllegalArgument("either [query_vector] or [query_vector_builder] must be provided")
	}
	return q.checkCandidates()
}

func (q *knn) checkCandidates() error {
	switch {
	case q.candidates > MaxCandidates:
		return compat.IllegalArgument("[num_candidates] cannot exceed [%d]", MaxCandidates)
	case q.k > MaxCandidates:
		return compat.IllegalArgument("[k] cannot exceed [%d]", MaxCandidates)
	case q.k > cmp.Or(q.candidates, MaxCandidates):
		return compat.IllegalArgument("[num_candidates] cannot be less than [k]")
	}
	return nil
}

func (q *knn) compile(c *Compiler) (search.Query, error) {
	f := c.Mapping.Field(q.field)
	if f == nil {
		return search.None{}, nil
	}
	vectors, isVector := f.Values.(*mapping.DenseVectors)
	switch {
	case !isVector:
		return nil, compat.IllegalArgument("[knn] queries are only supported on [dense_vector] fields")
	case !f.Indexed:
		return nil, compat.IllegalArgument("to perform knn search on field [%s], its mapping must have [index] set to [true]", f.Name)
	case vectors.Dims == 0: // no document has had one
		return search.None{}, nil
	}
	target, err := vectors.Target(q.target)
	if err != nil {
		return nil, err
	}
	nearest := search.Nearest{Field: f.Name, Target: target, Exhaustive: vectors.Exhaustive}
	nearest.K, nearest.Candidates = q.effort(c.Size)
	if q.threshold != nil {
		nearest.MinScore = target.ScoreAt(*q.threshold)
	}
	if c.Within != nil {
		nearest.Parents = c.parentLevel().Docs()
	}
	nearest.Filter, err = q.compileFilter(c)
	return nearest, err
}

// effort fills in the defaults. Scores are always exact, so oversampling only widens the search.
func (q *knn) effort(size int) (k, candidates int) {
	k = cmp.Or(q.k, min(cmp.Or(size, defaultNeighbours), cmp.Or(q.candidates, MaxCandidates)))
	candidates = cmp.Or(q.candidates, int(math.Round(candidatesPerHit*float64(k))))
	return k, min(max(candidates, int(q.oversample*float32(k))), MaxCandidates)
}

// compileFilter returns what applies before k, or nil: the query's filters, and those of the aliases.
// In a nested query, the former are for the parents, and the latter for the roots.
func (q *knn) compileFilter(c *Compiler) (search.Query, error) {
	var all search.Bool
	require := func(filter search.Query, level *mapping.Nested) {
		if c.Within != nil {
			filter = search.ChildrenOf{Parents: filter, Level: level.Docs()}
		}
		all.Filter = append(all.Filter, filter)
	}
	if len(q.filters) > 0 {
		within, parents := c.Within, c.parentLevel()
		c.Within = parents
		filters, err := c.compileAll(q.filters)
		c.Within = within
		if err != nil {
			return nil, err
		}
		require(search.Bool{Filter: filters}, parents)
	}
	if c.Visible != nil {
		visible, err := c.Visible()
		if err != nil {
			return nil, err
		}
		require(visible, nil)
	}
	if c.Mapping.NestedOf(q.field).IsIncluded() { // so its vectors are on several levels
		all.Filter = append(all.Filter, c.Within.Docs())
	}
	if len(all.Filter) == 0 {
		return nil, nil
	}
	return all, nil
}

// parentLevel returns the level that the innermost nested query was entered from.
func (c *Compiler) parentLevel() *mapping.Nested {
	if c.Within != nil && c.Within != c.entered && c.Within.Within(c.entered) {
		return c.entered
	}
	return nil
}
