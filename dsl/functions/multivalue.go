package functions

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/table"
)

var (
	someValues  = storable.named("values")
	someNumbers = takes(numbers.named("numbers"))
)

var multivalueFunctions = []*Definition{
	{Name: "mv_append", Parameters: takes(storable.named("first"), storable.named("second")), build: appendCells,
		Doc: "Lists the values of both arguments, or is null if either is.", Example: `MV_APPEND([1, 2], 1)`, Result: `[1,2,1]`},
	{Name: "mv_avg", Parameters: someNumbers, build: ofCellsAs(table.Double, "mv_avg", cellMean),
		Doc: "Averages the values.", Example: `MV_AVG([1, 2])`, Result: `1.5`},
	{Name: "mv_concat", Parameters: takes(stringTypes.named("strings"), stringTypes.named("delimiter")),
		build: ofCellsAs(table.Keyword, "mv_concat", joinCell),
		Doc:   "Joins the values with a delimiter.", Example: `MV_CONCAT(["a", "b"], ", ")`, Result: `"a, b"`},
	{Name: "mv_count", Parameters: takes(someValues),
		build: ofCellsAs(table.Integer, "mv_count", func(r *table.Row) error { return r.AddInt(int64(r.Count(0))) }),
		Doc:   "Counts the values, or is null if there are none.", Example: `MV_COUNT(["a", "b"])`, Result: `2`},
	{Name: "mv_dedupe", Parameters: takes(someValues), build: ofCell("mv_dedupe", dedupe),
		Doc: "Drops repeated values.", Example: `MV_DEDUPE(["b", "a", "b"])`, Result: `["b","a"]`},
	{Name: "mv_first", Parameters: takes(someValues), build: ofCell("mv_first", func(r *table.Row) error { return addRange(r, 0, 0, 1) }),
		Doc: "Gives the first value.", Example: `MV_FIRST([3, 1, 2])`, Result: `3`},
	{Name: "mv_last", Parameters: takes(someValues),
		build: ofCell("mv_last", func(r *table.Row) error { return addRange(r, 0, r.Count(0)-1, r.Count(0)) }),
		Doc:   "Gives the last value.", Example: `MV_LAST([3, 1, 2])`, Result: `2`},
	{Name: "mv_max", Parameters: takes(ordered.named("values")), build: unified(Greatest),
		Doc: "Gives the greatest value.", Example: `MV_MAX([3, 5, 1])`, Result: `5`},
	{Name: "mv_median", Parameters: someNumbers, build: ofCell("mv_median", cellMedian),
		Doc: "Gives the median, rounded down if the values are whole numbers.", Example: `MV_MEDIAN([7, 1, 2, 5])`, Result: `3`},
	{Name: "mv_median_absolute_deviation", Parameters: someNumbers, build: ofCells("mv_median_absolute_deviation", cellDeviation),
		Doc:     "Gives the median of the values' distances from their median.",
		Example: `MV_MEDIAN_ABSOLUTE_DEVIATION([0, 2, 5, 6])`, Result: `2`},
	{Name: "mv_min", Parameters: takes(ordered.named("values")), build: unified(Least),
		Doc: "Gives the least value.", Example: `MV_MIN(["b", "a"])`, Result: `"a"`},
	{Name: "mv_percentile", Parameters: takes(signed.named("numbers"), signed.named("percent")),
		build: ofCells("mv_percentile", cellPercentile),
		Doc:   "Gives the number that a percentage of the values are below.", Example: `MV_PERCENTILE([1.0, 2.0, 5.0], 75)`, Result: `3.5`},
	{Name: "mv_pseries_weighted_sum", Parameters: takes(doubles.named("numbers"), doubles.named("p").constant()),
		build:   ofCellsAs(table.Double, "mv_pseries_weighted_sum", weightedSum),
		Doc:     "Adds the values up, dividing the nth by n to the power of p.",
		Example: `MV_PSERIES_WEIGHTED_SUM([8.0, 4.0], 2.0)`, Result: `9.0`},
	{Name: "mv_slice", Parameters: takes(someValues, integers.named("first"), integers.named("last").optional()),
		build:   ofCells("mv_slice", sliceCell),
		Doc:     "Gives the values from one position to another, counted from 0, or from the end if they are negative.",
		Example: `MV_SLICE([1, 2, 3, 4], -3, -2)`, Result: `[2,3]`},
	{Name: "mv_sort", Parameters: takes(ordered.named("values"), stringTypes.named("order").constant().optional()), build: sortCell,
		Doc: "Sorts the values in the order `asc`, or `desc`.", Example: `MV_SORT([1, 3, 2], "desc")`, Result: `[3,2,1]`},
	{Name: "mv_sum", Parameters: someNumbers, build: ofCell("mv_sum", cellSum),
		Doc: "Adds the values up, and keeps their type.", Example: `MV_SUM([1, 2, 3])`, Result: `6`},
	{Name: "mv_zip", Parameters: takes(stringTypes.named("left"), stringTypes.named("right"), stringTypes.named("delimiter").optional()),
		build:   calling(&table.Function{Name: "mv_zip", Type: table.Keyword, Takes: table.WholeCells, Row: zip}),
		Doc:     "Joins the values at each position with a delimiter, which is a comma by default.",
		Example: `MV_ZIP(["a", "b"], "1", "-")`, Result: `["a-1","b"]`},
}

var doubles = oneOf("double", table.Double).casting(table.Double)

// cellFunction takes all values of its first argument, and one of each other. It is null if any argument is.
func cellFunction(name string, t table.Type, row func(r *table.Row) error) *table.Function {
	return &table.Function{Name: name, Type: t, Takes: table.WholeCells, Row: func(r *table.Row) error {
		for arg := range r.Len() {
			switch count := r.Count(arg); {
			case count == 0:
				return nil
			case count > 1 && arg > 0:
				return table.ErrSeveralValues
			}
		}
		return row(r)
	}}
}

func ofCellsAs(t table.Type, name string, row func(r *table.Row) error) builder {
	return calling(cellFunction(name, t, row))
}

// ofCells is the builder of a cellFunction that has the type of its first argument.
func ofCells(name string, row func(r *table.Row) error) builder {
	return func(c *Call) (table.Expr, error) { return c.apply(cellFunction(name, withoutText(c.typeOf(0)), row)) }
}

// ofCell is ofCells for a function that leaves a single value as it is.
func ofCell(name string, row func(r *table.Row) error) builder {
	return func(c *Call) (table.Expr, error) {
		f := cellFunction(name, withoutText(c.typeOf(0)), row)
		if f.Type.Kind != table.Bytes {
			f.Block = func(out []int64, in [][]int64) bool { return copy(out, in[0]) == len(out) }
		}
		return c.apply(f)
	}
}

func addRange(r *table.Row, arg, first, end int) error {
	for i := first; i < end; i++ {
		_ = r.Add(r.Kind(arg), r.Value(arg, i))
	}
	return nil
}

// scratch returns an empty slice that the Row keeps for the next call.
func scratch[T any](r *table.Row, room int) []T {
	kept, _ := r.State.([]T)
	if cap(kept) < room {
		kept = slices.Grow(kept[:0], room)
		r.State = kept
	}
	return kept[:0]
}

func sortedNumbers(r *table.Row) []int64 {
	sorted := append(scratch[int64](r, r.Count(0)), r.Numbers(0)...)
	slices.Sort(sorted)
	return sorted
}

func appendCells(c *Call) (table.Expr, error) {
	if a, b := withoutText(c.typeOf(0)), withoutText(c.typeOf(1)); a != b && a != table.NullType && b != table.NullType {
		return nil, c.mustBe(1, typeName(a))
	}
	t, _ := c.unifyAll()
	return c.apply(&table.Function{Name: "mv_append", Type: t, Takes: table.WholeCells, Row: func(r *table.Row) error {
		if r.Count(0) == 0 || r.Count(1) == 0 {
			return nil
		}
		_ = addRange(r, 0, 0, r.Count(0))
		return addRange(r, 1, 0, r.Count(1))
	}})
}

func floatSum(r *table.Row, weight func(position int) float64) float64 {
	var total sketch.Total
	for i, n := range r.Numbers(0) {
		total = total.Plus(r.Kind(0).Encoding().Float(n) / weight(i))
	}
	return total.Value()
}

func unweighted(int) float64 { return 1 }

func cellMean(r *table.Row) error {
	return addFinite(r, floatSum(r, unweighted)/float64(r.Count(0)), table.ErrNotFinite)
}

func weightedSum(r *table.Row) error {
	return addFinite(r, floatSum(r, func(i int) float64 { return math.Pow(float64(i+1), r.Float(1)) }), table.ErrNotFinite)
}

func cellSum(r *table.Row) error {
	switch r.Kind(0) {
	case table.Float64:
		return addFinite(r, floatSum(r, unweighted), table.ErrNotFinite)
	case table.Uint64:
		var sum uint64
		for _, n := range r.Numbers(0) {
			sum += document.DecodeUnsigned(n)
			if sum < document.DecodeUnsigned(n) {
				return table.ErrUnsignedOverflow
			}
		}
		return r.AddUint(sum)
	}
	var sum int64
	for _, n := range r.Numbers(0) {
		next := sum + n
		if (next^sum)&(next^n) < 0 {
			return table.ErrLongOverflow
		}
		sum = next
	}
	if r.Kind(0) == table.Int32 && int64(int32(sum)) != sum {
		return table.ErrIntegerOverflow
	}
	return r.AddInt(sum)
}

// medianOf takes and returns encoded numbers.
func medianOf(kind table.Kind, sorted []int64) int64 {
	a, b := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
	if kind == table.Float64 && a != b {
		return document.EncodeFloat64(document.DecodeFloat64(a)/2 + document.DecodeFloat64(b)/2)
	}
	return a&b + (a^b)>>1
}

func cellMedian(r *table.Row) error { return r.AddInt(medianOf(r.Kind(0), sortedNumbers(r))) }

func cellDeviation(r *table.Row) error {
	kind, distances := r.Kind(0), sortedNumbers(r)
	median := medianOf(kind, distances)
	for i, n := range distances {
		if kind == table.Float64 {
			distances[i] = document.EncodeFloat64(math.Abs(document.DecodeFloat64(n) - document.DecodeFloat64(median)))
		} else {
			distances[i] = document.EncodeUnsigned(uint64(max(n, median) - min(n, median)))
		}
	}
	slices.Sort(distances)
	if kind >= table.Uint64 {
		return r.AddInt(medianOf(kind, distances))
	}
	return r.AddInt(int64(document.DecodeUnsigned(medianOf(table.Uint64, distances))))
}

func cellPercentile(r *table.Row) error {
	percent := r.Float(1)
	if percent < 0 || percent > 100 {
		return fmt.Errorf("percentile parameter must be a number between 0 and 100, found [%v]", percent)
	}
	sorted := sortedNumbers(r)
	at, fraction := math.Modf(percent / 100 * float64(len(sorted)-1))
	if fraction == 0 {
		return r.AddInt(sorted[int(at)])
	}
	below, above := sorted[int(at)], sorted[int(at)+1]
	if r.Kind(0) != table.Float64 {
		gap := uint64(above - below)
		return r.AddInt(below + int64(min(uint64(fraction*float64(gap)), gap)))
	}
	low, high := document.DecodeFloat64(below), document.DecodeFloat64(above)
	if math.IsInf(high-low, 0) {
		return r.AddFloat(low*(1-fraction) + high*fraction)
	}
	return r.AddFloat(low + fraction*(high-low))
}

func joinCell(r *table.Row) error {
	if (r.Count(0)-1)*len(r.Text(1)) > MaxStringBytes {
		return errTooLong
	}
	joined := r.Buffer
	joined = append(joined, r.Text(0)...)
	for _, s := range r.Terms(0)[1:] {
		joined = append(append(joined, r.Text(1)...), s...)
	}
	return r.AddBuffer(joined)
}

// dedupe keeps the first of equal values.
func dedupe(r *table.Row) error {
	order := sortedPositions(r)
	order = slices.CompactFunc(order, func(a, b int) bool { return r.Value(0, a) == r.Value(0, b) })
	if r.Kind(0) != table.Bool {
		slices.Sort(order)
	}
	return addPositions(r, order)
}

func sortedPositions(r *table.Row) []int {
	order := scratch[int](r, r.Count(0))
	for i := range r.Count(0) {
		order = append(order, i)
	}
	slices.SortStableFunc(order, func(a, b int) int { return r.Value(0, a).Compare(r.Value(0, b)) })
	return order
}

func addPositions(r *table.Row, positions []int) error {
	for _, i := range positions {
		_ = r.Add(r.Kind(0), r.Value(0, i))
	}
	return nil
}

func sortCell(c *Call) (table.Expr, error) {
	order := "ASC"
	if len(c.Arguments) > 1 {
		order = strings.ToUpper(c.value(1).Term)
	}
	if order != "ASC" && order != "DESC" {
		return nil, c.problemf("Invalid order value in [%s], expected one of [ASC, DESC] but got [%s]", c.Origin.Text, c.value(1).Term)
	}
	c.Arguments = c.Arguments[:1]
	return ofCell("mv_sort "+order, func(r *table.Row) error {
		positions := sortedPositions(r)
		if order == "DESC" {
			slices.Reverse(positions)
		}
		return addPositions(r, positions)
	})(c)
}

var (
	errSliceOrder = errors.New("start offset is greater than end offset")
	errSliceSigns = errors.New("start and end offset have different signs")
)

func sliceCell(r *table.Row) error {
	first, last, count := int(r.Int(1)), int(r.Int(r.Len()-1)), r.Count(0)
	switch {
	case first > last:
		return errSliceOrder
	case first < 0 && last >= 0:
		return errSliceSigns
	case first < 0:
		first, last = first+count, last+count
	}
	return addRange(r, 0, max(first, 0), min(last+1, count))
}

func zip(r *table.Row) error {
	left, right, delimiter := r.Terms(0), r.Terms(1), ","
	if r.Len() > 2 {
		if r.Count(2) > 1 {
			return table.ErrSeveralValues
		}
		if r.Count(2) == 0 {
			return nil
		}
		delimiter = r.Text(2)
	}
	pairs := min(len(left), len(right))
	for i := range pairs {
		if len(left[i])+len(delimiter)+len(right[i]) > MaxStringBytes {
			return errTooLong
		}
		_ = r.AddBuffer(append(append(append(r.Buffer, left[i]...), delimiter...), right[i]...))
	}
	_ = addRange(r, 0, pairs, len(left))
	return addRange(r, 1, pairs, len(right))
}
