package table

import (
	"math"
	"slices"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// narrowed is a query that matches every document for which a condition has a wanted truth.
type narrowed struct {
	query search.Query
	// exact says that it matches no others, and that the condition fails on none.
	exact bool
}

var anyDocument = narrowed{query: search.All{}}

func exactly(q search.Query) narrowed { return narrowed{query: q, exact: true} }

// without returns the documents that match one query and not another.
func without(q, excluded search.Query) search.Query {
	return search.Bool{Filter: []search.Query{q}, MustNot: []search.Query{excluded}}
}

// narrower turns conditions into queries for one shard.
//
// A comparison is neither true nor false of a null, or of a cell with several values. So the
// opposite of its query is not the query of its opposite, and each truth is narrowed by itself.
type narrower struct {
	scan      *scan
	evaluated map[*Column]Expr
	expanded  map[*Column]*Column
	steps     int
}

// maxSteps bounds the work on one condition, whose columns may stand for conditions that use others twice.
const maxSteps = 1 << 16

func (n *narrower) narrow(e Expr, want bool) narrowed {
	n.steps++
	if n.steps > maxSteps {
		return anyDocument
	}
	if j, is := e.(*junction); is {
		return n.narrowJunction(j, want)
	}
	if found, ok := n.decide(e, want); ok {
		return found
	}
	switch e := e.(type) {
	case *retyped:
		return n.narrow(e.Expr, want)
	case *Column:
		return n.narrowColumn(e, want)
	case *call:
		switch {
		case e.Function == negation:
			return n.narrow(e.args[0], !want)
		case e.Function == nullness:
			return n.narrowNullness(e.args[0], want)
		case e.Test != nil && e.onlyVariable() == 0:
			return n.narrowTest(e.args[0], e.Test, want)
		}
	}
	return anyDocument
}

// decide works out a condition whose columns are the same for all documents of the shard.
func (n *narrower) decide(e Expr, want bool) (_ narrowed, ok bool) {
	row := map[*Column]*Constant{}
	for _, c := range ColumnsOf(e) {
		if c.Field == nil || c == n.scan.run.plan.position || !n.scan.binding(c).isConstant() {
			return anyDocument, false
		}
		row[c] = Const(c.typ, n.scan.binding(c).Constant...)
	}
	verdict, err := evaluateOnce(e, row)
	switch {
	case err != nil || len(verdict.Values) > 1:
		return anyDocument, true
	case len(verdict.Values) == 1 && verdict.Values[0] == BoolValue(want):
		return exactly(search.All{}), true
	}
	return exactly(search.None{}), true
}

func (n *narrower) narrowJunction(j *junction, want bool) narrowed {
	queries, exact := make([]search.Query, len(j.conditions)), true
	for i, condition := range j.conditions {
		found := n.narrow(condition, want)
		queries[i], exact = found.query, exact && found.exact
	}
	if j.all == want {
		return narrowed{search.Bool{Filter: queries}, exact}
	}
	return narrowed{search.Bool{Should: queries}, exact}
}

func (n *narrower) narrowColumn(c *Column, want bool) narrowed {
	if e := n.evaluated[c]; e != nil {
		return n.narrow(e, want)
	}
	if c.Field == nil || n.scan.binding(c).Query == nil {
		return n.narrowTest(c, &Test{Numbers: []Range{{1, 1}}}, want)
	}
	if want {
		return exactly(n.scan.binding(c).Query)
	}
	return exactly(without(search.All{}, n.scan.binding(c).Query))
}

// operand is an expression whose values ascend with those of a shard's column.
type operand struct {
	*Binding
	calls []*call // that are applied to the column, the innermost last
}

// trace finds the operand that an expression is.
func (n *narrower) trace(e Expr) (o operand, ok bool) {
	for {
		switch next := e.(type) {
		case *retyped:
			e = next.Expr
		case *call:
			if !next.Ascending || next.onlyVariable() != 0 {
				return o, false
			}
			o.calls, e = append(o.calls, next), next.args[0]
		case *Column:
			if next.Field != nil {
				o.Binding = n.scan.binding(next)
				return o, true
			}
			e = n.evaluated[next]
			if from := n.expanded[next]; from != nil {
				e = from
			}
		default:
			return o, false
		}
	}
}

func (o *operand) isColumn() bool { return o.Values != nil && o.Values.Stored() }

// present matches the documents that have a value in a column.
func present(source *values.Source) search.Query {
	if source.Terms {
		return search.TermRange{Field: source.Field()}
	}
	return search.NumberRange{Field: source.Field(), Min: math.MinInt64, Max: math.MaxInt64}
}

func (n *narrower) narrowNullness(e Expr, want bool) narrowed {
	o, ok := n.trace(e)
	if !ok || len(o.calls) > 0 || !o.isColumn() && o.Exists == nil {
		return anyDocument
	}
	exists := o.Exists
	if o.isColumn() {
		exists = present(o.Values)
	}
	if want {
		return exactly(without(search.All{}, exists))
	}
	return exactly(exists)
}

func (n *narrower) narrowTest(e Expr, test *Test, want bool) narrowed {
	o, ok := n.trace(e)
	var passing search.Query
	switch {
	case !ok:
	case o.Candidates != nil && want && len(o.calls) == 0:
		passing = o.Candidates(test)
	case !o.isColumn():
	case !o.Values.Terms:
		passing = n.numberQuery(&o, test.Numbers)
	case test.Terms != nil:
		passing = test.Terms(o.Values.Field())
	}
	if passing == nil {
		return anyDocument
	}
	single := o.isColumn() && !slices.ContainsFunc(n.scan.shard.Reader().Leaves, func(leaf search.Leaf) bool {
		column := o.Values.Column(&leaf)
		return column != nil && column.MultiValued()
	})
	switch {
	case want:
		return narrowed{passing, single}
	case single:
		return exactly(without(present(o.Values), passing))
	}
	return narrowed{query: present(o.Values)}
}

// numberQuery returns the query for the documents with a value that the operand turns into one of
// some ranges. It returns nil if the operand fails on a value of the shard.
func (n *narrower) numberQuery(o *operand, ranges []Range) search.Query {
	field := o.Values.Field()
	if len(o.calls) > 0 || !o.Values.Verbatim() {
		ranges = n.storedRanges(o, ranges)
		if ranges == nil {
			return nil
		}
	}
	if len(ranges) == 1 {
		return search.NumberRange{Field: field, Min: ranges[0].First, Max: ranges[0].Last}
	}
	var either search.Bool
	single := search.NumberSet{Field: field}
	for _, r := range ranges {
		if r.First == r.Last {
			single.Values = append(single.Values, r.First)
		} else if r.First < r.Last {
			either.Should = append(either.Should, search.NumberRange{Field: field, Min: r.First, Max: r.Last})
		}
	}
	either.Should = append(either.Should, single)
	return either
}

// storedRanges finds the stored numbers for each range by bisection. As that runs the very functions
// of the operand, the index and a filter cannot disagree about a number at the edge.
func (n *narrower) storedRanges(o *operand, ranges []Range) []Range {
	held := Range{math.MaxInt64, math.MinInt64}
	for i := range n.scan.shard.Reader().Leaves {
		if column := o.Values.Column(&n.scan.shard.Reader().Leaves[i]); column != nil {
			held = Range{min(held.First, column.Min()), max(held.Last, column.Max())}
		}
	}
	if held.Last < held.First {
		return []Range{emptyRange}
	}
	apply, failed := o.applier()
	least, greatest := apply(held.First), apply(held.Last)
	stored := make([]Range, len(ranges))
	for i, r := range ranges {
		stored[i] = Range{math.MinInt64, math.MaxInt64}
		if r.Last < r.First || r.Last < least || r.First > greatest {
			stored[i] = emptyRange
			continue
		}
		if r.First > least {
			stored[i].First = held.first(func(number int64) bool { return apply(number) >= r.First })
		}
		if r.Last < greatest {
			stored[i].Last = held.first(func(number int64) bool { return apply(number) > r.Last }) - 1
		}
	}
	if *failed {
		return nil
	}
	return stored
}

// first returns the least number of the range that passes a test. All later ones must pass, and the last does.
func (r Range) first(passes func(n int64) bool) int64 {
	for r.First < r.Last {
		if middle := r.First + int64(uint64(r.Last-r.First)/2); passes(middle) {
			r.Last = middle
		} else {
			r.First = middle + 1
		}
	}
	return r.First
}

// applier returns the operand as a function of a stored number, and whether that has ever failed.
func (o *operand) applier() (apply func(stored int64) int64, failed *bool) {
	number, result := make([]int64, 1), make([]int64, 1)
	arguments := make([][][]int64, len(o.calls))
	for i, c := range o.calls {
		arguments[i] = [][]int64{number}
		for _, constant := range c.args[1:] {
			v, _ := SingleValue(constant)
			arguments[i] = append(arguments[i], []int64{v.Number})
		}
	}
	failed = new(bool)
	return func(stored int64) int64 {
		number[0] = stored
		o.Values.FromColumn(number)
		for i, c := range slices.Backward(o.calls) {
			*failed = !c.Block(result, arguments[i]) || *failed
			number[0] = result[0]
		}
		return number[0]
	}, failed
}
