package hits

import (
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/search"
)

// nestedSort picks the nested documents whose values a document is sorted by.
type nestedSort struct {
	path        string
	filter      query.Query // may be nil
	maxChildren int
	inner       *nestedSort
}

func (n *nestedSort) parse(r *parse.Reader) error {
	err := r.Options("nested", parse.Options{
		parse.Var("path", r.String, &n.path),
		parse.Var("max_children", r.Int, &n.maxChildren),
		parse.Func("filter", func() (err error) {
			n.filter, err = query.Parse(r)
			return err
		}),
		parse.Func("nested", func() error {
			n.inner = &nestedSort{maxChildren: math.MaxInt32}
			return n.inner.parse(r)
		}),
		parse.Others(func(key string) (err error) {
			return compat.IllegalArgument("malformed nested sort format, unknown field name [%s]", key)
		}),
	})
	if err == nil && n.inner != nil && n.inner.maxChildren != math.MaxInt32 {
		return compat.IllegalArgument("max_children is only supported on top level of nested sort")
	}
	return err
}

func (n *nestedSort) bind(s *reading.Session, within *mapping.Nested) (*search.NestedValues, error) {
	bound := &search.NestedValues{Parents: s.Prepare(within.Docs(), false), MaxChildren: n.maxChildren}
	for ; n != nil; n = n.inner {
		level := s.Mapping.Nested(n.path)
		if level == nil {
			return nil, s.Errorf("[nested] failed to find nested object under path [%s]", n.path)
		}
		var filter search.Query = search.All{}
		if n.filter != nil {
			compiled, err := s.Compile(n.filter, level)
			if err != nil {
				return nil, err
			}
			filter = compiled.Query
		}
		chosen := s.Prepare(filter, false)
		if err := chosen.Err(); err != nil {
			return nil, query.RunError(err)
		}
		bound.Levels = append(bound.Levels, search.NestedLevel{All: s.Prepare(level.Docs(), false), Chosen: chosen})
	}
	return bound, nil
}
