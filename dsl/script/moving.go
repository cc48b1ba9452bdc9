package script

import (
	"math"
	"slices"

	"github.com/taut-search/taut/dsl/painless"
)

// movingFunctions summarise the window of a moving_fn. All leave out NaN, and most give NaN for no values.
var movingFunctions = painless.NewClass("org.elasticsearch.search.aggregations.pipeline.MovingFunctions", func() painless.Methods {
	methods := painless.Methods{"static double sum(double[])": painless.Run1(func(m *painless.Machine, values painless.Collection) float64 {
		return sum(window(m, values))
	})}
	for declaration, f := range map[string]func(values []float64, args []painless.Value) float64{
		"max(double[])":                func(values []float64, _ []painless.Value) float64 { return slices.Max(values) },
		"min(double[])":                func(values []float64, _ []painless.Value) float64 { return slices.Min(values) },
		"unweightedAvg(double[])":      func(values []float64, _ []painless.Value) float64 { return mean(values) },
		"linearWeightedAvg(double[])":  linearWeightedAverage,
		"stdDev(double[],double)":      standardDeviation,
		"ewma(double[],double)":        exponentialAverage,
		"holt(double[],double,double)": holt,
		"holtWinters(double[],double,double,double,int,boolean)": holtWinters,
	} {
		methods["static double "+declaration] = func(m *painless.Machine, args []painless.Value) painless.Value {
			if values := window(m, args[0].List()); len(values) > 0 {
				return painless.Double(f(values, args[1:]))
			}
			return painless.Double(math.NaN())
		}
	}
	return methods
})

func window(m *painless.Machine, array painless.Collection) (values []float64) {
	m.Spend(array.Len())
	for _, v := range array.Items(m) {
		if !math.IsNaN(v.Double()) {
			values = append(values, v.Double())
		}
	}
	return values
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func mean(values []float64) float64 { return sum(values) / float64(len(values)) }

func standardDeviation(values []float64, args []painless.Value) float64 {
	squares := 0.0
	for _, v := range values {
		squares += (v - args[0].Double()) * (v - args[0].Double())
	}
	return math.Sqrt(squares / float64(len(values)))
}

func linearWeightedAverage(values []float64, _ []painless.Value) float64 {
	total, weights := 0.0, 0.0
	for i, v := range values {
		total, weights = total+v*float64(i+1), weights+float64(i+1)
	}
	return total / weights
}

func smooth(factor, now, before float64) float64 { return factor*now + (1-factor)*before }

func exponentialAverage(values []float64, args []painless.Value) float64 {
	average := values[0]
	for _, v := range values[1:] {
		average = smooth(args[0].Double(), v, average)
	}
	return average
}

func holt(values []float64, args []painless.Value) float64 {
	level, trend := values[0], 0.0
	for _, v := range values[1:] {
		next := smooth(args[0].Double(), v, level+trend)
		level, trend = next, smooth(args[1].Double(), next-level, trend)
	}
	return level
}

func holtWinters(values []float64, args []painless.Value) float64 {
	alpha, beta, gamma, period, multiplies := args[0].Double(), args[1].Double(), args[2].Double(), args[3].Int(), args[4].Bool()
	if period < 1 || len(values) < 2*period {
		painless.Throw("IllegalArgumentException",
			"Holt-Winters aggregation requires at least (2 * period == %d) data-points to function.  Only [%d] were provided.",
			2*period, len(values))
	}
	apart := func(a, b float64) float64 { return a - b }
	if multiplies {
		const padding = 1e-10 // against dividing by zero
		for i := range values {
			values[i] += padding
		}
		apart = func(a, b float64) float64 { return a / b }
	}
	level, seasons := mean(values[:period]), make([]float64, len(values))
	for i := 0; i < period && level != 0; i++ {
		seasons[i] = values[i] / level
	}
	trend := 0.0
	for i := period; i < len(values); i++ {
		next := smooth(alpha, apart(values[i], seasons[i-period]), level+trend)
		expected := level + trend
		if !multiplies {
			expected = level - trend
		}
		seasons[i] = smooth(gamma, apart(values[i], expected), seasons[i-period])
		level, trend = next, smooth(beta, next-level, trend)
	}
	season := seasons[len(values)-period]
	if multiplies {
		return (level + trend) * season
	}
	return level + trend + season
}
