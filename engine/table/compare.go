package table

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/engine/search"
)

// Comparison is the set of outcomes for which a comparison is true.
type Comparison uint8

// The comparisons.
const (
	Less Comparison = 1 << iota
	Equal
	Greater
	LessOrEqual    = Less | Equal
	GreaterOrEqual = Greater | Equal
	NotEqual       = Less | Greater
)

func (c Comparison) String() string { return [...]string{1: "<", "==", "<=", ">", "!=", ">="}[c] }

// Holds reports whether the comparison is true of an order such as cmp.Compare returns.
func (c Comparison) Holds(order int) bool { return c>>(order+1)&1 != 0 }

// Mirrored returns the comparison that is the same with its sides swapped.
func (c Comparison) Mirrored() Comparison { return c&Equal | c&Less<<2 | c&Greater>>2 }

// negativeZero is the encoded -0.0, just below 0.0. Comparisons take the two as equal.
const negativeZero = -1

// equalTo returns the encoded numbers that equal one.
func equalTo(kind Kind, n int64) Range {
	if kind == Float64 && (n == 0 || n == negativeZero) {
		return Range{negativeZero, 0}
	}
	return Range{n, n}
}

// Compare compares two values of one Kind.
func Compare(origin Origin, c Comparison, a, b Expr) Expr {
	if isConstant(a) && !isConstant(b) {
		a, b, c = b, a, c.Mirrored()
	}
	kind := a.Type().Kind
	constant, withConstant := SingleValue(b)
	if withConstant && c == NotEqual {
		return Not(origin, Compare(origin, Equal, a, b))
	}
	f := &Function{Name: c.String(), Type: Boolean}
	switch {
	case kind == Bytes:
		f.Row = func(r *Row) error { return r.AddBool(c.Holds(strings.Compare(r.Text(0), r.Text(1)))) }
		if withConstant {
			f.Test = c.termTest(constant.Term)
		}
		return Call(origin, f, a, b)
	case withConstant:
		accepted := c.rangeAround(equalTo(kind, constant.Number))
		f.Block, f.Test = accepted.block, &Test{Numbers: []Range{accepted}}
	default:
		f.Block = func(out []int64, in [][]int64) bool {
			for i := range out {
				out[i] = oneIf(c.holdsOf(kind, in[0][i], in[1][i]))
			}
			return true
		}
	}
	f.Row = func(r *Row) error { return r.AddBool(c.holdsOf(kind, r.Int(0), r.Int(1))) }
	return Call(origin, f, a, b)
}

func (c Comparison) holdsOf(kind Kind, a, b int64) bool {
	return c.Holds(cmp.Compare(equalTo(kind, a).Last, equalTo(kind, b).Last))
}

var emptyRange = Range{1, 0}

// rangeAround returns the numbers for which the comparison with any of some equal ones is true.
func (c Comparison) rangeAround(equal Range) Range {
	switch {
	case c == Less && equal.First == math.MinInt64, c == Greater && equal.Last == math.MaxInt64:
		return emptyRange
	case c == Less:
		return Range{math.MinInt64, equal.First - 1}
	case c == LessOrEqual:
		return Range{math.MinInt64, equal.Last}
	case c == Greater:
		return Range{equal.Last + 1, math.MaxInt64}
	case c == GreaterOrEqual:
		return Range{equal.First, math.MaxInt64}
	}
	return equal
}

func (r Range) block(out []int64, in [][]int64) bool {
	if r.Last < r.First {
		clear(out)
		return true
	}
	for i, n := range in[0][:len(out)] {
		out[i] = oneIf(uint64(n-r.First) <= uint64(r.Last-r.First))
	}
	return true
}

func (c Comparison) termTest(term string) *Test {
	if c == Equal {
		return listedTerms([]string{term})
	}
	return &Test{Terms: func(field string) search.Query {
		bound := append([]byte{}, term...) // never nil, which would be no bound
		if c&Less != 0 {
			return search.TermRange{Field: field, Max: bound, ExcludeMax: c == Less}
		}
		return search.TermRange{Field: field, Min: bound, ExcludeMin: c == Greater}
	}}
}

func listedTerms(terms []string) *Test {
	t := &Test{OneOf: terms, Terms: func(field string) search.Query {
		q := search.TermSet{Field: field}
		for _, term := range terms {
			q.Terms = append(q.Terms, []byte(term))
		}
		return q
	}}
	if len(terms) == 1 {
		t.Parts = terms
	}
	return t
}

// In is true if a value equals any in a list, all of whose expressions have its Kind. If it equals
// none, and one of them is null, so is the result.
func In(origin Origin, e Expr, list ...Expr) Expr {
	var constants []Value
	var either []Expr
	for _, item := range list {
		if v, single := SingleValue(item); single {
			constants = append(constants, v)
		} else {
			either = append(either, Compare(origin, Equal, e, item))
		}
	}
	if len(constants) > 0 {
		either = append(either, Call(origin, among(e.Type(), constants), e))
	}
	return Or(origin, either...)
}

// among returns the function that tells whether a value is one of some.
func among(t Type, values []Value) *Function {
	slices.SortFunc(values, Value.Compare)
	values = slices.Compact(values)
	f := &Function{Name: "in " + Const(t, values...).String(), Type: Boolean}
	if t.Kind == Bytes {
		terms := make([]string, len(values))
		for i, v := range values {
			terms[i] = v.Term
		}
		f.Test = listedTerms(terms)
		f.Row = func(r *Row) error {
			_, found := slices.BinarySearch(terms, r.Text(0))
			return r.AddBool(found)
		}
		return f
	}
	f.Test = new(Test)
	numbers := make([]int64, len(values))
	for i, v := range values {
		f.Test.Numbers = append(f.Test.Numbers, equalTo(t.Kind, v.Number))
		numbers[i] = f.Test.Numbers[i].Last
	}
	f.Row = func(r *Row) error {
		_, found := slices.BinarySearch(numbers, equalTo(t.Kind, r.Int(0)).Last)
		return r.AddBool(found)
	}
	return f
}
