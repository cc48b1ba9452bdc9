package sql

import (
	endian "encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/table"
)

var aggregateFunctions = []*function{
	define("AVG", "number", "The mean.", func(c *call) table.Expr { return c.reduce("avg", table.Mean()) }),
	define("COUNT", "any", "The rows with `*`, or those with a value. With `DISTINCT`, the different values: exact up to 3,000.", count),
	define("FIRST FIRST_VALUE", "any any?", "The least value, or that of the row whose second argument is least.", firstOrLast),
	define("LAST LAST_VALUE", "any any?", "The greatest value, or that of the row whose second argument is greatest.", firstOrLast),
	define("MAX", "any", "The greatest value.", func(c *call) table.Expr { return c.pick("max", table.Max) }),
	define("MIN", "any", "The least value.", func(c *call) table.Expr { return c.pick("min", table.Min) }),
	define("SUM", "number", "The sum.", func(c *call) table.Expr {
		t, _ := commonType(c.args[0].Type(), table.Long)
		if t.Kind == table.Float64 {
			t = table.Double
		}
		return c.reduce("sum", table.Sum(t))
	}),
	ofShape("KURTOSIS", "How heavy the tails are.", func(m table.Moments) float64 { return m.Count * m.M4 / (m.M2 * m.M2) }),
	define("MAD", "number", "The median absolute deviation.", func(c *call) table.Expr {
		return table.Coalesce(table.Double, c.reduce("median_absolute_deviation", functions.MedianAbsoluteDeviation), notANumber)
	}),
	define("PERCENTILE", "number number string? number?",
		"The value that a percentage of all are below. The method is `tdigest` with a compression, or `hdr` with digits.", percentile),
	define("PERCENTILE_RANK", "number number string? number?", "The percentage of values below one, by the same methods.", percentile),
	ofShape("SKEWNESS", "How lopsided the values are.", func(m table.Moments) float64 {
		return math.Sqrt(m.Count) * m.M3 / math.Pow(m.M2, 1.5)
	}),
	ofSpread("STDDEV_POP", "The standard deviation of a population.", func(m table.Moments) float64 { return math.Sqrt(m.M2 / m.Count) }),
	ofSpread("STDDEV_SAMP", "That of a sample.", func(m table.Moments) float64 { return math.Sqrt(m.M2 / (m.Count - 1)) }),
	ofSpread("SUM_OF_SQUARES", "The sum of the squares.", func(m table.Moments) float64 { return m.M2 + m.Count*m.Mean*m.Mean }),
	ofSpread("VAR_POP", "The variance of a population.", func(m table.Moments) float64 { return m.M2 / m.Count }),
	ofSpread("VAR_SAMP", "That of a sample.", func(m table.Moments) float64 { return m.M2 / (m.Count - 1) }),
}

var notANumber = table.Const(table.Double, table.FloatValue(math.NaN()))

// reduce aggregates the first argument. The metric is the aggregation of a search that does the same.
func (c *call) reduce(metric string, r *table.Reducer) table.Expr {
	if isGeometry(c.args[0].Type()) {
		c.wrongType(0, "not a geometry")
	}
	c.search.addMetric(c, metric, "")
	if isNull(c.args[0].Type()) {
		return table.Const(r.Type)
	}
	return c.scope.grouping.reduce(c.at, r, c.args[0].Expr)
}

func (c *call) pick(metric string, reducer func(table.Type) *table.Reducer) table.Expr {
	v := c.args[0]
	v.Expr = c.reduce(metric, reducer(v.Type()))
	return inMillis(v)
}

func count(c *call) table.Expr {
	const exactUpTo = 3000
	if c.distinct || isNull(c.args[0].Type()) {
		return c.reduce("cardinality", table.CountDistinct(exactUpTo))
	}
	if _, always := table.SingleValue(c.args[0].Expr); !always {
		c.search.addMetric(c, "exists", "")
	}
	return c.scope.grouping.count(c.at, c.args[0].Expr)
}

func ofSpread(name, doc string, statistic func(table.Moments) float64) *function {
	return define(name, "number", doc, func(c *call) table.Expr { return c.reduce("extended_stats", table.OfMoments(name, statistic)) })
}

// ofShape is for a statistic that is NaN if all values are equal.
func ofShape(name, doc string, statistic func(table.Moments) float64) *function {
	return define(name, "number", doc, func(c *call) table.Expr {
		found := c.reduce("", table.OfMoments(name, statistic))
		someValue := table.Not(c.at, table.IsNull(c.reduce("", table.OfMoments("mean", func(m table.Moments) float64 { return m.Mean }))))
		return table.Choose(table.Double, table.Branch{Then: found}, table.Branch{When: someValue, Then: notANumber})
	})
}

func percentile(c *call) table.Expr {
	const mostDigits, mostCompression = 5, 10_000
	x, rank, method, setting := c.number(1), c.name == "PERCENTILE_RANK", "tdigest", 100.0
	if len(c.args) > 2 && !isNull(c.args[2].Type()) {
		method = strings.ToLower(c.constant(2).Term)
	}
	if method == "hdr" {
		setting = 3
	}
	if len(c.args) > 3 && !isNull(c.args[3].Type()) {
		setting = c.number(3)
	}
	e, compression := table.Convert(c.at, c.args[0].Expr, table.Double), setting
	quantile, share, options := sketch.Digest.Quantile, sketch.Digest.Share, `"tdigest":{"compression":%v}`
	switch {
	case !rank && !(x >= 0 && x <= 100):
		problem(c.at, "percent must be in [0,100], got [%v]", x)
	case method == "hdr" && setting >= 0 && setting <= mostDigits:
		hdr := sketch.HDR{Digits: int(setting)}
		e, compression = roundedForHDR(c.at, hdr, e), math.MaxInt32
		quantile, share, options = hdr.Quantile, hdr.Share, `"hdr":{"number_of_significant_value_digits":%v}`
	case method != "tdigest" || !(setting >= 1 && setting <= mostCompression):
		problem(c.at, "the method of [%s] must be [tdigest] with a compression up to %d, or [hdr] with up to %d digits",
			c.at.Text, mostCompression, mostDigits)
	}
	statistic := func(d sketch.Digest) float64 { return quantile(d, x/100) }
	metric, key := "percentiles", "percents"
	if rank {
		statistic, metric, key = func(d sketch.Digest) float64 { return 100 * share(d, x) }, "percentile_ranks", "values"
	}
	c.search.addMetric(c, metric, fmt.Sprintf(`,%q:[%v],`+options, key, x, setting))
	return c.scope.grouping.reduce(c.at, table.OfDigestAt(compression, fmt.Sprint(metric, method, x, setting), statistic), e)
}

func roundedForHDR(at table.Origin, hdr sketch.HDR, e table.Expr) table.Expr {
	return table.Call(at, &table.Function{Name: fmt.Sprint("hdr ", hdr.Digits), Type: table.Double, Takes: table.EachValue,
		Row: func(r *table.Row) error {
			if r.Float(0) < 0 {
				return sketch.ErrNegative
			}
			if r.State == nil {
				r.State = hdr.Rounder()
			}
			return r.AddFloat(r.State.(func(float64) float64)(r.Float(0)))
		}}, e)
}

// firstOrLast joins the two arguments of a row into one term that sorts as they do, with nulls worst, and picks the best of those.
func firstOrLast(c *call) table.Expr {
	t, pick, null := c.args[0].Type(), table.Min, byte(2)
	if c.name == "LAST" {
		pick, null = table.Max, 0
	}
	if len(c.args) == 1 {
		return c.reduce(map[string]string{"FIRST": "min", "LAST": "max"}[c.name], pick(t))
	}
	c.search.addMetric(c, "", "")
	join := &table.Function{Name: c.name, Type: table.Keyword, Takes: table.WholeCells, Row: func(r *table.Row) error {
		pair := appendSortable(r.Buffer, r, 1, null)
		return r.AddBuffer(endian.BigEndian.AppendUint32(appendSortable(pair, r, 0, null), uint32(len(pair))))
	}}
	best := c.scope.grouping.reduce(c.at, pick(table.Keyword), table.Call(c.at, join, c.single(c.args[0]), c.single(c.args[1])))
	return table.Call(c.at, &table.Function{Name: "picked " + t.Name, Type: t, Row: func(r *table.Row) error {
		pair := []byte(r.Text(0))
		picked := pair[endian.BigEndian.Uint32(pair[len(pair)-4:]) : len(pair)-4]
		switch {
		case picked[0] == null:
			return nil
		case t.Kind == table.Bytes:
			return r.AddText(strings.ReplaceAll(string(picked[1:len(picked)-2]), "\x00\xff", "\x00"))
		}
		return r.AddInt(int64(endian.BigEndian.Uint64(picked[1:])) ^ math.MinInt64)
	}}, best)
}

func appendSortable(dst []byte, r *table.Row, arg int, null byte) []byte {
	switch {
	case r.Count(arg) == 0:
		return append(dst, null)
	case r.Kind(arg) == table.Bytes:
		return append(append(append(dst, 1), strings.ReplaceAll(r.Text(arg), "\x00", "\x00\xff")...), 0, 0)
	}
	return endian.BigEndian.AppendUint64(append(dst, 1), uint64(r.Int(arg)^math.MinInt64))
}

var groupingFunctions = []*function{
	define("HISTOGRAM", "any any", "The start of the bucket of a number or a date. The second argument is the buckets' width.", histogram),
}

func histogram(c *call) table.Expr {
	e, t := c.args[0].Expr, c.args[0].Type()
	switch {
	case isInstant(t) && isInterval(c.args[1].Type()):
		return dateHistogram(c)
	case isInstant(t):
		c.wrongType(1, "interval")
	case !isNumber(t):
		c.wrongType(0, "numeric, date or datetime")
	case !isNumber(c.args[1].Type()) || !(c.number(1) > 0):
		c.wrongType(1, "a positive number")
	}
	width := c.number(1)
	c.bucketBy("histogram", fmt.Sprintf(`"interval":%v`, width))
	return table.Convert(c.at, functions.FloorToMultiple(c.at, e, width), t)
}

// dateHistogram follows the calendar for one year, month or day. In any other width, a month has 30 days.
func dateHistogram(c *call) table.Expr {
	const longestMonths = 1 << 30
	t, width := c.args[0].Type(), c.constant(1).Number
	if countsMonths(c.args[1].Type()) {
		width = min(width, longestMonths) * 30 * dayMillis
	}
	if width <= 0 {
		c.wrongType(1, "a positive interval")
	}
	if t == dateType {
		width = max(width/dayMillis, 1) * dayMillis
	}
	rounding, options := javatime.Rounding{Interval: width, Zone: c.zone}, fmt.Sprintf(`"fixed_interval":"%dms"`, width)
	calendar := func(unit javatime.Unit, name string) {
		rounding, options = javatime.Rounding{Unit: unit, Zone: c.zone}, `"calendar_interval":"`+name+`"`
	}
	switch months := countsMonths(c.args[1].Type()); {
	case months && width == 360*dayMillis:
		calendar(javatime.Year, "1y")
	case months && width == 30*dayMillis:
		calendar(javatime.Month, "1M")
	case width == dayMillis:
		calendar(javatime.Day, "1d")
	}
	c.bucketBy("date_histogram", options+`,"time_zone":`+quote(c.zoneID))
	return rounded(c.at, "histogram "+options, c.args[0].Expr, t, rounding)
}
