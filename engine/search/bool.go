package search

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// Bool combines queries as Lucene does. Its score is the sum over the matching
// Must and Should clauses. Without a Must or Filter clause, at least one Should
// clause has to match, so MustNot alone matches nothing.
type Bool struct {
	Must, Should, Filter, MustNot []Query
	MinShouldMatch                int
}

func (q Bool) String() string {
	var parts []string
	for i, clauses := range [][]Query{q.Must, q.MustNot, q.Should, q.Filter} {
		for _, clause := range clauses {
			parts = append(parts, []string{"+", "-", "", "#"}[i]+bracketed(clause))
		}
	}
	if q.MinShouldMatch > 0 {
		return fmt.Sprintf("(%s)~%d", strings.Join(parts, " "), q.MinShouldMatch)
	}
	return strings.Join(parts, " ")
}

func bracketed(q Query) string {
	if _, isBool := q.(Bool); isBool {
		return "(" + q.String() + ")"
	}
	return q.String()
}

func (q Bool) patterns(c *patternCollector, boost float32) {
	c.add(boost, slices.Concat(q.Must, q.Should, q.Filter)...)
}

func (q Bool) bind(b *binder, boost float32) plan {
	if q.isCostly() && b.usesCache(lazyUses) {
		if p, ok := b.bindCached(q, 0, lazyUses); ok {
			return p
		}
	}
	b.enclose(q)
	defer b.leave()
	minShould := q.MinShouldMatch
	if len(q.Must)+len(q.Filter) == 0 {
		minShould = max(minShould, 1)
	}
	// All scoring clauses are bound even if one cannot match, as other shards
	// need the statistics of each.
	must := bindAll(b, mergeRepeats(q.Must), boost)
	var should plan
	if minShould > 0 || b.scoring {
		should = q.bindShould(b, boost, minShould)
	}
	if slices.Contains(must, nil) || minShould > 0 && should == nil {
		return nil
	}
	var required []plan
	if len(must) > 0 {
		required = append(required, sumOfAll(must, nil))
	}
	if minShould > 0 {
		required, should = append(required, should), nil
	}
	filterPlans, possible := q.bindFilters(b)
	if !possible {
		return nil
	}
	return sumOfAll(append(required, filterPlans...), should)
}

func (q Bool) bindShould(b *binder, boost float32, minShould int) plan {
	clauses := q.Should
	if minShould <= 1 {
		clauses = mergeRepeats(flatten(nil, clauses))
	}
	return sumOfAny(bindAll(b, clauses, boost), max(minShould, 1))
}

// bindFilters returns the Filter and MustNot clauses as plans that score zero.
func (q Bool) bindFilters(b *binder) (filterPlans []plan, possible bool) {
	var filters, excluded []filter
	for _, clause := range q.Filter {
		f := b.bindFilter(clause)
		if f == nil {
			return nil, false
		}
		filters = append(filters, f)
	}
	for _, clause := range q.MustNot {
		excluded = append(excluded, b.bindFilter(clause))
	}
	if f := anyOf(excluded, 1); f != nil {
		filters = append(filters, &complement{f, b.reader.docs})
	}
	if len(filters) == 0 {
		return nil, true
	}
	return []plan{constant(Bool{Filter: q.Filter, MustNot: q.MustNot}, allOf(filters), 0)}, true
}

func bindAll(b *binder, queries []Query, boost float32) []plan {
	plans := make([]plan, len(queries))
	for i, q := range queries {
		plans[i] = q.bind(b, boost)
	}
	return plans
}

// flatten lifts the clauses of inner disjunctions, so that each is skipped on
// its own merits.
func flatten(dst, should []Query) []Query {
	for _, clause := range should {
		if inner, ok := clause.(Bool); ok && len(inner.Must)+len(inner.Filter)+len(inner.MustNot) == 0 && inner.MinShouldMatch <= 1 {
			dst = flatten(dst, inner.Should)
		} else {
			dst = append(dst, clause)
		}
	}
	return dst
}

// mergeRepeats turns a term that occurs n times into one with n times the boost.
func mergeRepeats(clauses []Query) []Query {
	const maxSearched = 64 // beyond this, comparing all pairs costs more than it can save
	if len(clauses) < 2 || len(clauses) > maxSearched {
		return clauses
	}
	merged := make([]Query, 0, len(clauses))
	for _, clause := range clauses {
		term, factor, ok := boostedTerm(clause)
		i := slices.IndexFunc(merged, func(earlier Query) bool {
			other, _, isTerm := boostedTerm(earlier)
			return ok && isTerm && other.Field == term.Field && bytes.Equal(other.Term, term.Term)
		})
		if i < 0 {
			merged = append(merged, clause)
			continue
		}
		_, earlier, _ := boostedTerm(merged[i])
		merged[i] = Boost{term, earlier + factor}
	}
	return merged
}

func boostedTerm(q Query) (term Term, factor float32, ok bool) {
	factor = 1
	if boost, boosted := q.(Boost); boosted {
		q, factor = boost.Query, boost.Factor
	}
	term, ok = q.(Term)
	return term, factor, ok
}
