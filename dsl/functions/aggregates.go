package functions

import (
	"fmt"
	"math"
	"strings"

	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/table"
)

var (
	oneNumber  = takes(signed.named("number"))
	countables = Types{Label: "any type except counter types", has: func(t table.Type) bool { return !tabular.IsCounter(t) }}
	rankable   = either("boolean, date, ip, string or numeric except unsigned_long or counter types",
		booleans, dates, addresses, stringTypes, signed)
	pickable = either("boolean, date, ip, string, version or numeric except unsigned_long or counter types", rankable, versions)
)

// The examples are of one row, in which x is [1, 2, 2, 7].
var aggregates = []*Definition{
	{Name: "avg", Role: Aggregate, Parameters: oneNumber, build: reducing(table.Mean()),
		Doc: "Averages numbers.", Example: `AVG(x)`, Result: `3.0`},
	{Name: "count", Role: Aggregate, Parameters: takes(countables.named("value").optional()), build: count,
		Doc: "Counts values, or rows if given `*` or nothing.", Example: `COUNT(x)`, Result: `4`},
	{Name: "count_distinct", Role: Aggregate, build: countDistinct,
		Parameters: takes(pickable.named("value"), numbers.named("precision").constant().optional()),
		Doc:        "Counts different values: exactly up to the precision (3,000 by default, 40,000 at most), and closely beyond.",
		Example:    `COUNT_DISTINCT(x)`, Result: `3`},
	{Name: "max", Role: Aggregate, Parameters: takes(ordered.named("value")), build: picking(table.Max),
		Doc: "Gives the greatest value.", Example: `MAX(x)`, Result: `7`},
	{Name: "median", Role: Aggregate, Parameters: oneNumber, build: reducing(Percentile(50)),
		Doc: "Gives the 50th percentile.", Example: `MEDIAN(x)`, Result: `2.0`},
	{Name: "median_absolute_deviation", Role: Aggregate, Parameters: oneNumber, build: reducing(MedianAbsoluteDeviation),
		Doc: "Gives the median of the numbers' distances from their median.", Example: `MEDIAN_ABSOLUTE_DEVIATION(x)`, Result: `0.5`},
	{Name: "min", Role: Aggregate, Parameters: takes(ordered.named("value")), build: picking(table.Min),
		Doc: "Gives the least value.", Example: `MIN(x)`, Result: `1`},
	{Name: "percentile", Role: Aggregate, Parameters: takes(signed.named("number"), signed.named("percent").constant()), build: percentile,
		Doc:     "Gives the number that a percentage of all are below: exactly for up to 2,000 different ones, and closely beyond.",
		Example: `PERCENTILE(x, 75)`, Result: `3.25`},
	{Name: "std_dev", Role: Aggregate, Parameters: oneNumber, build: reducing(standardDeviation),
		Doc: "Gives the standard deviation of numbers that are a whole population.", Example: `STD_DEV(x)`, Result: `2.345207879911715`},
	{Name: "sum", Role: Aggregate, Parameters: oneNumber, build: picking(sumOf),
		Doc: "Adds numbers up, into a long or a double.", Example: `SUM(x)`, Result: `12`},
	{Name: "top", Role: Aggregate, build: top,
		Parameters: takes(rankable.named("value"), integers.named("limit").constant(), stringTypes.named("order").constant()),
		Doc:        "Lists the first values in the order `asc` or `desc`, with repeats.", Example: `TOP(x, 3, "desc")`, Result: `[7,2,2]`},
	{Name: "values", Role: Aggregate, Parameters: takes(storable.named("value")), build: picking(table.Distinct),
		Doc: "Lists each different value once, in no certain order.", Example: `MV_SORT(VALUES(x))`, Result: `[1,2,7]`},
	{Name: "weighted_avg", Role: Aggregate, Parameters: takes(signed.named("number"), signed.named("weight")), build: weightedAverage,
		Doc: "Averages numbers, each of which counts as much as its weight.", Example: `WEIGHTED_AVG(MV_MAX(x), MV_COUNT(x))`, Result: `7.0`},
}

// reduce gives a Reducer an expression's values in the rows that the call sees.
func (c *Call) reduce(r *table.Reducer, e table.Expr) table.Expr {
	if c.Where != nil {
		e = table.Choose(e.Type(), table.Branch{When: c.Where.Expr, Then: e, Origin: c.Where.Origin})
	}
	return c.Grouping.Reduce(c.Origin, r, e)
}

func reducing(r *table.Reducer) builder {
	return func(c *Call) (table.Expr, error) { return c.reduce(r, c.arg(0)), nil }
}

// picking is the builder of an aggregate that depends on its argument's type.
func picking(reducer func(table.Type) *table.Reducer) builder {
	return func(c *Call) (table.Expr, error) { return c.reduce(reducer(withoutText(c.typeOf(0))), c.arg(0)), nil }
}

func sumOf(t table.Type) *table.Reducer {
	if whole.has(t) {
		return table.Sum(table.Long)
	}
	return table.Sum(table.Double)
}

func count(c *Call) (table.Expr, error) {
	counted := table.Expr(table.Const(table.Boolean, table.BoolValue(true)))
	if len(c.Arguments) > 0 {
		counted = c.arg(0)
	}
	if _, oneEach := table.SingleValue(counted); oneEach && c.Where == nil {
		return c.Grouping.Rows(), nil
	}
	return c.reduce(table.Count(), counted), nil
}

// float returns the value of an argument that is a constant number.
func (c *Call) float(i int) float64 { return c.typeOf(i).Kind.Encoding().Float(c.value(i).Number) }

func countDistinct(c *Call) (table.Expr, error) {
	const mostPrecise = 40_000
	threshold := 3000.0
	if len(c.Arguments) > 1 {
		threshold = min(max(c.float(1), 0), mostPrecise)
	}
	return c.reduce(table.CountDistinct(int64(threshold)), c.arg(0)), nil
}

// Percentile gives the number that a percentage of all are below.
func Percentile(percent float64) *table.Reducer {
	return table.OfDigest(fmt.Sprint("percentile ", percent), func(d sketch.Digest) float64 { return d.Quantile(percent / 100) })
}

// MedianAbsoluteDeviation gives the median of the numbers' distances from their median.
var MedianAbsoluteDeviation = table.OfDigest("median_absolute_deviation", func(d sketch.Digest) float64 {
	return d.Deviations(d.Quantile(0.5)).Quantile(0.5)
})

var standardDeviation = table.OfMoments("std_dev", func(m table.Moments) float64 { return math.Sqrt(m.M2 / m.Count) })

func percentile(c *Call) (table.Expr, error) {
	if percent := c.float(1); percent >= 0 && percent <= 100 {
		return c.reduce(Percentile(percent), c.arg(0)), nil
	}
	return nil, c.problemf("second argument of [%s] must be between 0 and 100, received [%s]", c.Origin.Text, c.Arguments[1].Origin.Text)
}

func top(c *Call) (table.Expr, error) {
	limit, order := c.value(1).Number, strings.ToUpper(c.value(2).Term)
	if limit <= 0 {
		return nil, c.problemf("Limit must be greater than 0 in [%s], found [%d]", c.Origin.Text, limit)
	}
	if order != "ASC" && order != "DESC" {
		return nil, c.problemf("Invalid order value in [%s], expected [ASC, DESC] but got [%s]", c.Origin.Text, c.value(2).Term)
	}
	return c.reduce(table.Top(withoutText(c.typeOf(0)), int(limit), order == "DESC"), c.arg(0)), nil
}

func weightedAverage(c *Call) (table.Expr, error) {
	_, sameWeights := c.arg(1).(*table.Constant)
	if sameWeights && (table.IsNullConstant(c.arg(1)) || c.float(1) == 0) {
		return nil, c.problemf("second argument of [%s] cannot be null or 0, received [%s]", c.Origin.Text, c.Arguments[1].Origin.Text)
	}
	if _, sameNumbers := c.arg(0).(*table.Constant); sameWeights || sameNumbers {
		return c.reduce(table.Mean(), c.arg(0)), nil
	}
	number, weight := widen(c.Arguments[0], table.Double), widen(c.Arguments[1], table.Double)
	total := c.reduce(table.Sum(table.Double), table.Arithmetic(c.Origin, table.Multiply, number, weight))
	return table.Arithmetic(c.Origin, table.Divide, total, c.reduce(table.Sum(table.Double), weight)), nil
}
