package query

import (
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/search"
)

// forField takes a query that was built as if a field were indexed. If it is a
// runtime field, each part becomes a test of a document's computed values.
func (c *Compiler) forField(f *mapping.Field, q search.Query, err error) (search.Query, error) {
	if f.Runtime == nil || q == nil || err != nil {
		return q, err
	}
	if c.RefuseExpensive {
		return nil, compat.IllegalArgument(
			"queries cannot be executed against runtime fields while [search.allow_expensive_queries] is set to [false].")
	}
	matches, known := valueTest(q)
	if !known {
		return nil, compat.Unsupported("The query [%s] on the runtime field [%s]", q, f.Name)
	}
	return search.Where{Name: q.String(), Query: search.All{}, Test: func(leaf *search.Leaf) search.Test {
		column := c.Scripts.Column(f, leaf)
		if f.Type == "boolean" {
			column = &booleanColumn{Column: column}
		}
		return search.Each(func(doc uint32) bool { return matches(column, doc) })
	}}, nil
}

// booleanColumn also has the terms that queries on a boolean field look for.
type booleanColumn struct {
	perdoc.Column
	terms []string
}

func (c *booleanColumn) Terms(doc uint32) []string {
	c.terms = c.terms[:0]
	for _, n := range c.Numbers(doc) {
		c.terms = append(c.terms, mapping.BooleanTerm(n))
	}
	return c.terms
}

type columnTest func(column perdoc.Column, doc uint32) bool

func anyNumber(accept func(int64) bool) columnTest {
	return func(column perdoc.Column, doc uint32) bool { return slices.ContainsFunc(column.Numbers(doc), accept) }
}

func valueTest(q search.Query) (test columnTest, known bool) {
	switch q := q.(type) {
	case search.None:
		return func(perdoc.Column, uint32) bool { return false }, true
	case search.Exists:
		return func(column perdoc.Column, doc uint32) bool {
			return len(column.Numbers(doc))+len(column.Terms(doc)) > 0
		}, true
	case search.NumberRange:
		return anyNumber(func(n int64) bool { return n >= q.Min && n <= q.Max }), true
	case search.NumberSet:
		sorted := slices.Sorted(slices.Values(q.Values))
		return anyNumber(func(n int64) bool { _, found := slices.BinarySearch(sorted, n); return found }), true
	case search.Term:
		return valueTest(search.TermSet{Terms: [][]byte{q.Term}})
	case search.Expanded:
		return valueTest(q.Pattern)
	case search.TermPattern:
		accepts := search.Acceptor(q)
		return func(column perdoc.Column, doc uint32) bool {
			return slices.ContainsFunc(column.Terms(doc), func(term string) bool { return accepts(parse.Text(term).Bytes()) })
		}, true
	case search.ConstantScore:
		return valueTest(q.Query)
	case search.Bool:
		return eitherTest(q)
	}
	return nil, false
}

func eitherTest(q search.Bool) (columnTest, bool) {
	tests, known := make([]columnTest, len(q.Should)), len(q.Must)+len(q.Filter)+len(q.MustNot) == 0
	for i := 0; i < len(tests) && known; i++ {
		tests[i], known = valueTest(q.Should[i])
	}
	return func(column perdoc.Column, doc uint32) bool {
		return slices.ContainsFunc(tests, func(test columnTest) bool { return test(column, doc) })
	}, known
}
