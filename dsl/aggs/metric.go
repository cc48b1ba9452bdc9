package aggs

import (
	"math"
	"net/http"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

// metric is stats, or one statistic of them.
type metric struct {
	values
	statistic aggs.Statistic
	all       bool
}

// statisticNames is indexed by aggs.Statistic, which is also the order of stats.
var statisticNames = []string{aggs.Count: "count", aggs.Min: "min", aggs.Max: "max", aggs.Avg: "avg", aggs.Sum: "sum"}

var singleStatistics = map[string]aggs.Statistic{
	"value_count": aggs.Count, "min": aggs.Min, "max": aggs.Max, "avg": aggs.Avg, "sum": aggs.Sum,
}

func parseMetric(r *parse.Reader, kind string) (aggregation, error) {
	statistic, single := singleStatistics[kind]
	m := &metric{statistic: statistic, all: !single}
	return m, m.parse(r, func(key string) error { return r.Unknown(kind, key) })
}

func (m *metric) link(n *node) error {
	if len(n.children) > 0 {
		return compat.Errorf(http.StatusBadRequest, "aggregation_initialization_exception",
			"Aggregator [%s] of type [%s] cannot accept sub-aggregations", n.name, n.kind)
	}
	return nil
}

func (m *metric) onlyCounts() bool { return !m.all && m.statistic == aggs.Count }

func (m *metric) plan(n *node, p *planner, _ []aggs.Plan) (aggs.Plan, error) {
	c, err := m.resolve(n, p, mapping.Double)
	if err != nil {
		return nil, err
	}
	plan := &aggs.Metric{
		Field: c.field, Terms: c.Kind.HasTerms(), Encoding: c.Kind.Encoding(),
		NoSum: !m.all && m.statistic != aggs.Sum && m.statistic != aggs.Avg,
	}
	switch {
	case plan.Terms && !m.onlyCounts():
		return nil, m.unsupportedBy(n, c)
	case !c.missing.Given():
	case m.onlyCounts():
		plan.Missing = new(0.0)
	case c.Kind == mapping.Date || c.Kind == mapping.Boolean:
		var whole int64
		whole, err = c.ParseNumber(c.missing, c.dates)
		plan.Missing = new(float64(whole))
	default:
		plan.Missing = new(0.0)
		*plan.Missing, err = parse.ToFloat64(c.missing.Text)
	}
	return plan, err
}

func (m *metric) typeName(n *node, _ *reducer) string { return n.kind }

func (m *metric) reduce(n *node, r *reducer, parts []*aggs.Partial) error {
	stats, f := aggs.MergeStats(parts), &r.formats[n.index]
	switch {
	case m.onlyCounts():
		r.integer("value", stats.Count)
	case !m.all:
		if m.number(r, "value", &stats, m.statistic) && f.hasText() {
			m.text(r, f, "value", stats.Value(m.statistic))
		}
	default:
		r.integer("count", stats.Count)
		for s := aggs.Min; s <= aggs.Sum; s++ {
			m.number(r, statisticNames[s], &stats, s)
		}
		for s := aggs.Min; s <= aggs.Sum && stats.Count > 0 && f.hasText(); s++ {
			m.text(r, f, statisticNames[s], stats.Value(s))
		}
	}
	return nil
}

// number writes a statistic, and reports whether it has a value.
func (m *metric) number(r *reducer, name string, stats *aggs.Stats, s aggs.Statistic) bool {
	if stats.Count == 0 && s != aggs.Sum {
		r.out = append(r.member(name), "null"...)
		return false
	}
	r.out = compat.AppendDouble(r.member(name), stats.Value(s))
	return true
}

func (m *metric) text(r *reducer, f *format, name string, value float64) {
	if f.Kind == mapping.Boolean {
		value = math.Ceil(value) // any share of true is true
	}
	const largest = 1<<63 - 1024 // the last float below 2^63
	r.out = f.appendText(r.member(name+"_as_string"), int64(min(max(value, -largest), largest)), m.zone)
}
