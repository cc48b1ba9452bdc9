package monitor

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/cluster/meter"
)

// exposition writes version 0.0.4 of Prometheus's text format. Its client
// library would add protobuf and a registry to every node's start.
type exposition struct{ text []byte }

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// family starts a metric. One whose name ends in _total is a counter.
func (e *exposition) family(name, help string) {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	e.header(name, kind, help)
}

func (e *exposition) header(name, kind, help string) {
	e.text = fmt.Appendf(e.text, "# HELP taut_%[1]s %[3]s\n# TYPE taut_%[1]s %[2]s\n", name, kind, help)
}

// sample writes one value. The labels are pairs of a name and a value.
func (e *exposition) sample(name string, value float64, labels ...string) {
	e.text = append(append(e.text, "taut_"...), name...)
	separator := '{'
	for pair := range slices.Chunk(labels, 2) {
		e.text, separator = fmt.Appendf(e.text, `%c%s="%s"`, separator, pair[0], labelEscaper.Replace(pair[1])), ','
	}
	if len(labels) > 0 {
		e.text = append(e.text, '}')
	}
	e.text = append(strconv.AppendFloat(append(e.text, ' '), value, 'f', -1, 64), '\n')
}

// one writes a metric that has no labels.
func (e *exposition) one(name, help string, value int64) {
	e.family(name, help)
	e.sample(name, inBaseUnit(name, value))
}

// each writes a metric that has one label.
func each[T any](e *exposition, name, help, label string, items map[string]T, value func(T) int64) {
	e.family(name, help)
	for _, key := range slices.Sorted(maps.Keys(items)) {
		e.sample(name, inBaseUnit(name, value(items[key])), label, key)
	}
}

// inBaseUnit gives seconds for the milliseconds that statistics keep.
func inBaseUnit(name string, value int64) float64 {
	if strings.Contains(name, "_seconds") {
		return float64(value) / 1000
	}
	return float64(value)
}

func (e *exposition) histograms(name, help, label string, all map[string]meter.Distribution) {
	e.header(name, "histogram", help)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		d := all[key]
		for i, bound := range meter.Bounds {
			e.sample(name+"_bucket", float64(d.AtMost[i]), label, key, "le", strconv.FormatFloat(bound.Seconds(), 'f', -1, 64))
		}
		e.sample(name+"_bucket", float64(d.Count), label, key, "le", "+Inf")
		e.sample(name+"_sum", d.Total.Seconds(), label, key)
		e.sample(name+"_count", float64(d.Count), label, key)
	}
}
