package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"
)

const median, p99 = 0.5, 0.99

// report prints as Markdown. Every ratio is above 1 where taut is better.
type report struct {
	classes             []latencies
	figures             []figure
	compared, differing int
}

type figure struct {
	name, unit string
	values     pair[float64]
	ratio      float64
}

func (r *report) addRate(name, unit string, values pair[float64]) {
	r.figures = append(r.figures, figure{name: name, unit: unit, values: values, ratio: values[0] / values[1]})
}

func (r *report) addCost(name, unit string, values pair[float64]) {
	r.figures = append(r.figures, figure{name: name, unit: unit, values: values, ratio: values[1] / values[0]})
}

type latencies struct {
	class   string
	samples pair[[]time.Duration]
	cpu     pair[time.Duration]
}

// quantile returns milliseconds, by nearest rank.
func (l *latencies) quantile(side int, q float64) float64 {
	sorted := slices.Sorted(slices.Values(l.samples[side]))
	return sorted[int(math.Ceil(q*float64(len(sorted))))-1].Seconds() * 1000
}

func (l *latencies) ratio(q float64) float64 { return l.quantile(1, q) / l.quantile(0, q) }

func (l *latencies) cpuPerRequest(side int) float64 {
	return l.cpu[side].Seconds() * 1000 / float64(len(l.samples[side]))
}

func (r *report) print(w io.Writer) {
	if len(r.classes) > 0 {
		r.printClasses(w)
	}
	fmt.Fprint(w, "| Figure | taut | peer | ratio |\n|---|--:|--:|--:|\n")
	for _, f := range r.figures {
		if f.values[0] > 0 && f.values[1] > 0 {
			fmt.Fprintf(w, "| %s (%s) | %s | %s | %.2f× |\n", f.name, f.unit, rounded(f.values[0]), rounded(f.values[1]), f.ratio)
		}
	}
	fmt.Fprintf(w, "\n%d of %d compared answers differ.\n", r.differing, r.compared)
}

func (r *report) printClasses(w io.Writer) {
	fmt.Fprint(w, "| Class (ms) | taut median | peer median | ratio | taut p99 | peer p99 | ratio | taut CPU | peer CPU |\n|---|--:|--:|"+
		"--:|--:|--:|--:|--:|--:|\n")
	for _, l := range r.classes {
		fmt.Fprintf(w, "| %s | %.2f | %.2f | %.1f× | %.2f | %.2f | %.1f× | %.2f | %.2f |\n", l.class,
			l.quantile(0, median), l.quantile(1, median), l.ratio(median), l.quantile(0, p99), l.quantile(1, p99), l.ratio(p99),
			l.cpuPerRequest(0), l.cpuPerRequest(1))
	}
	const slow = 5 // ms
	printMeans(w, "geometric mean", r.classes)
	printMeans(w, fmt.Sprintf("the same, where the peer takes over %d ms", slow),
		slices.DeleteFunc(slices.Clone(r.classes), func(l latencies) bool { return l.quantile(1, median) <= slow }))
	fmt.Fprintln(w)
}

func printMeans(w io.Writer, name string, classes []latencies) {
	var logMedians, logTails float64
	for _, l := range classes {
		logMedians += math.Log(l.ratio(median))
		logTails += math.Log(l.ratio(p99))
	}
	if n := float64(len(classes)); n > 0 {
		fmt.Fprintf(w, "| **%s** | | | **%.2f×** | | | **%.2f×** | | |\n", name, math.Exp(logMedians/n), math.Exp(logTails/n))
	}
}

func rounded(x float64) string {
	if x < 100 {
		return fmt.Sprintf("%.3g", x)
	}
	return fmt.Sprintf("%.0f", x)
}
