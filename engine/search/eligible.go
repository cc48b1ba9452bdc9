package search

import (
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/segment"
)

// The function of a Where or a Rescored is given whole blocks of candidates. Among them
// are deleted, hidden and nested documents, and those that other clauses will rule out.
// A script that fails on such a document must not fail the search, nor quote its values.
//
// Dropping them first would slow every search for the sake of a rare one. So a function
// that has failed runs once more, on the eligible documents only, and that result counts.

// eligibility says which documents could be results, by the queries that enclose a function.
// It is safe for concurrent use.
type eligibility struct {
	// filter is bound on the first failure. It is nil if no document is eligible.
	filter func() filter
}

// eligibility returns that of the query that is being bound.
func (b *binder) eligibility() eligibility {
	reader, control, enclosing := b.reader, b.control, slices.Clone(b.enclosing)
	return eligibility{filter: sync.OnceValue(func() filter {
		required := Bool{Filter: []Query{All{}}}
		for _, q := range enclosing {
			required.Filter = append(required.Filter, withoutFunctions(q))
		}
		return (&binder{reader: reader, control: control, terms: new(segment.TermIterator)}).bindFilter(required)
	})}
}

// narrow removes from a block's set the documents that are not eligible.
func (e eligibility) narrow(leaf *openLeaf, block int, set *Bits) {
	leaf.DropDeleted(block, set)
	var eligible matcher
	if f := e.filter(); f != nil {
		eligible = f.matcher(leaf)
	}
	if eligible == nil {
		*set = Bits{}
		return
	}
	eligible.narrow(block, set)
}

// enclose says that only the matches of a query are results, until leave is called.
func (b *binder) enclose(q Query) { b.enclosing = append(b.enclosing, q) }

func (b *binder) leave() { b.enclosing = b.enclosing[:len(b.enclosing)-1] }

// forRelatives returns a binder for a query on other documents than the results, such as their children.
func (b *binder) forRelatives() *binder {
	other := *b
	other.enclosing = nil
	return &other
}

// withoutFunctions returns a query that runs no function, and matches at least what q matches.
func withoutFunctions(query Query) Query {
	if !hasFunction(query) {
		return query
	}
	switch q := query.(type) {
	case Where, Rescored, MinScore, Boost, ConstantScore:
		return withoutFunctions(Clauses(q)[0])
	case Bool:
		wider := Bool{Filter: []Query{All{}}, MustNot: slices.DeleteFunc(slices.Clone(q.MustNot), hasFunction)}
		for _, required := range slices.Concat(q.Must, q.Filter) {
			wider.Filter = append(wider.Filter, withoutFunctions(required))
		}
		return wider
	}
	return All{}
}

func hasFunction(q Query) bool {
	switch q.(type) {
	case Where, Rescored, Nearest, ChildrenOf: // the filters of the last two may hold one
		return true
	}
	return slices.ContainsFunc(Clauses(q), hasFunction)
}
