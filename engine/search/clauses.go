package search

import "slices"

// Clauses returns the queries that a compound query is made of.
func Clauses(query Query) []Query {
	switch q := query.(type) {
	case Bool:
		return slices.Concat(q.Must, q.MustNot, q.Should, q.Filter)
	case DisMax:
		return q.Queries
	case Boost:
		return []Query{q.Query}
	case ConstantScore:
		return []Query{q.Query}
	case MinScore:
		return []Query{q.Query}
	case Where:
		return []Query{q.Query}
	case Rescored:
		return append([]Query{q.Query}, q.Filters...)
	case Nested:
		return []Query{q.Children}
	case NearestExactly:
		return []Query{q.Query}
	case Joined:
		return []Query{q.From}
	}
	return nil
}

// CannotMatch reports whether a query is ruled out by its form, or by the bounds of
// the columns that a function picks. It reads no term and no document.
func CannotMatch(r *Reader, query Query, bounded func(field string) bool) bool {
	cannot := func(q Query) bool { return CannotMatch(r, q, bounded) }
	noneCan := func(queries []Query) bool {
		return !slices.ContainsFunc(queries, func(q Query) bool { return !cannot(q) })
	}
	switch q := query.(type) {
	case None:
		return true
	case NumberRange:
		// A column's bounds include the values of hidden documents.
		return !r.restricted && bounded(q.Field) && (&binder{reader: r}).bindColumn(q, nil) == nil
	case Bool:
		needsShould := q.MinShouldMatch > 0 || len(q.Must)+len(q.Filter) == 0
		return slices.ContainsFunc(q.Must, cannot) || slices.ContainsFunc(q.Filter, cannot) || needsShould && noneCan(q.Should)
	case DisMax:
		return noneCan(q.Queries)
	}
	clauses := Clauses(query)
	return len(clauses) > 0 && cannot(clauses[0])
}
