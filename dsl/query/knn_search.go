package query

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

// KNNSearch is a top-level knn or a knn retriever: a search for the nearest documents of all shards.
type KNNSearch struct {
	// Name and Boost are for the documents that are the nearest of all. Nearest leaves them out.
	Name  string
	Boost float32

	nearest nearestRoots
}

// ParseKNNSearch reads the options of a knn query, inner_hits, and the options in more.
func ParseKNNSearch(r *parse.Reader, more parse.Options) (*KNNSearch, error) {
	s := &KNNSearch{Boost: 1, nearest: nearestRoots{common: plain, knn: knn{common: plain}}}
	p, q := &parser{Reader: r, kind: "knn", depth: 1}, &s.nearest
	err := p.Options(p.kind, q.knn.table(p), parse.Options{
		parse.Var("boost", p.boost, &s.Boost),
		parse.Var("_name", p.String, &s.Name),
		parse.Var("inner_hits", p.Raw, &q.nestedHits),
	}, more)
	if err != nil {
		return nil, err
	}
	q.contents = p.contents
	if q.nestedHits != nil {
		q.innerHits = append(q.innerHits, q.nestedHits)
	}
	return s, q.knn.check(p)
}

// Nearest returns the query for the k nearest root documents of one shard, under some further
// filters. It completes the search, so it must be called only once.
func (s *KNNSearch) Nearest(defaultK int, filters []Query) (_ Query, k int, err error) {
	q := &s.nearest
	q.knn.k = cmp.Or(q.knn.k, defaultK)
	if q.knn.k <= 0 {
		return nil, 0, compat.IllegalArgument("[k] must be greater than 0")
	}
	q.knn.filters = slices.Concat(q.knn.filters, filters)
	q.add(around(filters...).contents)
	return q, q.knn.k, q.knn.checkCandidates()
}

// nearestRoots is a knn query, inside a nested query if its field is nested.
type nearestRoots struct {
	common
	knn        knn
	nestedHits []byte // the JSON of its inner_hits
}

func (q *nearestRoots) compile(c *Compiler) (search.Query, error) {
	f := c.Mapping.Field(q.knn.field)
	if f == nil {
		return search.None{}, nil
	}
	level := c.Mapping.NestedOf(f.Name)
	if level == nil {
		return q.knn.compile(c)
	}
	children := related{common: plain, query: &q.knn, mode: search.ScoreMax, innerHits: q.nestedHits}
	return (&nested{related: children, path: level.Path}).compile(c)
}
