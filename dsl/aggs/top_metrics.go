package aggs

import (
	"math"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

type topMetrics struct {
	sortedHits
	sortedBy *valueSpec // says how to show the sort value
	metrics  []*valueSpec
}

func parseTopMetrics(p *parser) (aggregation, error) {
	t, o := new(topMetrics), &hits.Options{Size: 1}
	readMetric := func() error {
		v := p.newValues("")
		t.metrics, v.asKeys = append(t.metrics, v), true
		if len(t.metrics) > maxDimensions {
			return tooManyDimensions(p.node)
		}
		return v.read(p, v.options(p).Without("script", "value_type"))
	}
	err := p.fields(parse.Options{
		p.atLeast("size", 1, &o.Size),
		parse.Func("metrics", func() error { return p.OneOrMany(readMetric) }),
		parse.Func("sort", func() error {
			err := o.ReadSort(p.Reader)
			return err
		}),
	})
	switch {
	case err != nil:
	case len(t.metrics) == 0:
		err = required("metrics")
	case o.SortKeys() != 1:
		err = compat.IllegalArgument("[sort] must contain exactly one sort")
	}
	t.sortedHits, t.sortedBy = p.newSorted(o), p.newValues(o.SortsFirstBy())
	return t, err
}

func (t *topMetrics) plan(_ *node, p *planner, _ []aggs.Plan) (aggs.Plan, error) {
	if limit := settings.TopMetricsMaxSize.Get(p.Settings); t.Size > limit {
		return nil, hits.Exceeds(settings.TopMetricsMaxSize, "[top_metrics.size] must not be more than [%d] but was [%d].", limit, t.Size)
	}
	plan, err := t.newPlan(p)
	if err != nil {
		return nil, err
	}
	column := mapping.Column{Kind: p.sorts[t.index][0]}
	if f := p.Mapping.Field(t.sortedBy.field); f != nil && column.Kind.IsDate() {
		column, _ = f.Column() // which sorting has asked for already
	}
	p.formatOf(t.sortedBy).Column = column
	for _, v := range t.metrics {
		c, err := v.resolve(p, scalars)
		if err != nil {
			return nil, err
		}
		plan.Fields = append(plan.Fields, c.source)
	}
	return plan, nil
}

// widenHits turns one shard's integer metrics into floats where another shard has floats.
func (t *topMetrics) widenHits(found *aggs.Hits, widen func(v *valueSpec, number *int64)) {
	for _, hit := range found.List {
		for i, v := range t.metrics {
			widen(v, &hit.Values[1+i].Number)
		}
	}
}

func (t *topMetrics) value(s *schema, res *result, key string) (float64, error) {
	i := slices.IndexFunc(t.metrics, func(v *valueSpec) bool { return v.field == key || key == "" && len(t.metrics) == 1 })
	if i < 0 {
		return 0, unknownKey(res, key)
	}
	f, all := s.formatOf(t.metrics[i]), t.bestHits(s, res)
	if f.Kind.HasTerms() {
		return 0, notANumber("String", res.name)
	} else if len(all) == 0 || all[0].Values[1+i].Null {
		return math.NaN(), nil
	}
	return f.float(all[0].Values[1+i].Number), nil
}

func appendSortValue(dst []byte, f *format, v search.Value) []byte {
	switch f.Kind {
	case mapping.Float:
		v.Number = document.EncodeFloat64(document.Float32.Float(v.Number))
	case mapping.DateNanos:
		dates, _ := f.Dates() // the mapping has compiled it before
		return f.AppendValue(dst, v.Number, dates)
	default:
	}
	return f.appendShown(dst, aggs.Key{Number: v.Number, Term: v.Term, Null: v.Null})
}

func (t *topMetrics) write(r *reducer, res *result) {
	r.open("top", '[')
	for _, w := range t.bestHits(&r.schema, res) {
		r.open("", '{')
		r.open("sort", '[')
		r.out = append(appendSortValue(r.out, r.formatOf(t.sortedBy), w.Values[0]), ']')
		r.open("metrics", '{')
		for i, v := range t.metrics {
			value := w.Values[1+i]
			r.key(v.field)
			r.out = r.formatOf(v).appendShown(r.out, aggs.Key{Number: value.Number, Term: value.Term, Null: value.Null})
		}
		r.out = append(r.out, "}}"...)
	}
	r.close(']')
}
