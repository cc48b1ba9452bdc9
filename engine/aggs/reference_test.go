package aggs_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// checked is a plan, and the slow way to what it should find. Both answers are text.
type checked struct {
	aggs.Plan
	name     string
	describe func(aggs.Partial) string
	expect   func([]row) string
}

func column(field string) values.Source {
	return values.Column(field, values.Type{Terms: isTerms(field)})
}

// source is a Source, and the slow way to a row's ascending values.
type source struct {
	values.Source
	field string
	of    func(row) []int64
}

func (s source) String() string { return fmt.Sprint(s.field, s.Stored(), s.Missing) }

func (s source) key(v int64) aggs.Key {
	if s.Terms {
		return aggs.Key{Term: termOf(v)}
	}
	return aggs.Key{Number: v}
}

func randomSource(rng *rand.Rand, terms bool) source {
	field := fieldNames[rng.IntN(len(fieldNames))]
	for isTerms(field) && !terms {
		field = fieldNames[rng.IntN(len(fieldNames))]
	}
	s, missing := source{Source: column(field), field: field}, rng.Int64N(30)
	transform, fills := func(v int64) int64 { return v }, rng.IntN(3) == 0
	if fills {
		s.Missing = &values.Value{Number: s.key(missing).Number, Term: s.key(missing).Term}
	}
	if rng.IntN(5) == 0 {
		transform = func(v int64) int64 { return (v%7 + 7) * 5 % 7 }
		if s.Terms {
			s.Source = s.MapTerms(func(_, term []byte) []byte { return termOf(transform(valueOf(aggs.Key{Term: term}))) })
		} else {
			s.Source = s.MapNumbers(s.Type, func(v int64) (int64, bool) { return transform(v), true })
		}
	}
	s.of = func(r row) (values []int64) {
		stored := slices.Sorted(slices.Values(r[field]))
		if s.Terms {
			stored = slices.Compact(stored)
		}
		for _, v := range stored {
			values = append(values, transform(v))
		}
		slices.Sort(values)
		if values == nil && fills {
			return []int64{transform(missing)}
		}
		return values
	}
	return s
}

const null = math.MinInt64

func valueOf(key aggs.Key) int64 {
	if key.Null {
		return null
	} else if key.Term == nil {
		return key.Number
	}
	v, _ := strconv.ParseInt(string(key.Term[1:]), 10, 64)
	return v
}

func randomMetric(rng *rand.Rand) checked {
	switch s := randomSource(rng, false); rng.IntN(5) {
	case 0:
		s = randomSource(rng, true)
		return checked{Plan: &aggs.Cardinality{Source: s.Source, Precision: 18}, name: fmt.Sprint("cardinality ", s),
			describe: func(p aggs.Partial) string { return fmt.Sprint(aggs.MergeDistinct([]*aggs.Partial{&p}, 18).Count()) },
			expect:   func(rows []row) string { return fmt.Sprint(len(slices.Compact(allValues(s, rows)))) }}
	case 1:
		return checked{Plan: &aggs.Quantiles{Source: s.Source, Compression: 1e6}, name: fmt.Sprint("quantiles ", s),
			describe: func(p aggs.Partial) string {
				return fmt.Sprint(p.Digest.Count(), len(p.Digest), p.Digest.Quantile(0.3))
			},
			expect: func(rows []row) string {
				var d sketch.Digest
				for _, v := range allValues(s, rows) {
					d = d.Add(float64(v), 1)
				}
				return fmt.Sprint(d.Count(), len(d), d.Quantile(0.3))
			}}
	case 2:
		return randomHits(rng)
	default:
		noSum := rng.IntN(3) == 0
		describe := func(p aggs.Partial) string {
			if noSum {
				p.Stats.Sum = aggs.Total{}
			}
			return fmt.Sprint(p.Stats.Count, p.Stats.Value(aggs.Min), p.Stats.Value(aggs.Max), p.Stats.Value(aggs.Sum))
		}
		return checked{Plan: &aggs.Metric{Source: s.Source, NoSum: noSum}, name: fmt.Sprint("metric ", s),
			describe: describe, expect: func(rows []row) string {
				var p aggs.Partial
				for _, v := range allValues(s, rows) {
					p.Stats.Observe(float64(v))
				}
				return describe(p)
			}}
	}
}

func allValues(s source, rows []row) (all []int64) {
	for _, r := range rows {
		all = append(all, s.of(r)...)
	}
	slices.Sort(all)
	return all
}

func randomHits(rng *rand.Rand) checked {
	field, descending := []string{"few", "wide", "termMany", "jittered"}[rng.IntN(4)], rng.IntN(2) == 0
	key := search.SortKey{By: search.ByValue, Source: column(field), Descending: descending, Missing: search.Value{Null: true}}
	return checked{Plan: &aggs.TopHits{Sort: []search.SortKey{key}, Size: 2, Fields: []values.Source{column("sorted")}},
		name: "hits " + field,
		describe: func(p aggs.Partial) (text string) {
			for i := 0; p.Hits != nil && i < len(p.Hits.List); i++ {
				text += fmt.Sprint(p.Hits.List[i].Values[1].Number, " ")
			}
			return text
		},
		expect: func(rows []row) (text string) {
			rows = slices.SortedStableFunc(slices.Values(rows), func(a, b row) int {
				return direct(cmp.Compare(a[field][0], b[field][0]), descending)
			})
			for _, r := range rows[:min(2, len(rows))] {
				text += fmt.Sprint(r["sorted"][0], " ")
			}
			return text
		}}
}

func direct(order int, descending bool) int {
	if descending {
		return -order
	}
	return order
}

// tuple is the key of a bucket, of one part or two.
type tuple [2]int64

// grouping is a plan with buckets, and the slow way to those.
type grouping struct {
	plan   aggs.Plan
	name   string
	keysOf func(row) []tuple
	choose func(keys []tuple, groups map[tuple][]row) []tuple // from ascending keys; nil keeps all
}

func randomPlan(rng *rand.Rand, depth int) checked { return randomTree(rng, depth, true) }

func randomTree(rng *rand.Rand, depth int, top bool) checked {
	if depth == 0 || rng.IntN(6) == 0 {
		return randomMetric(rng)
	}
	var children []checked
	var plans []aggs.Plan
	for i := range rng.IntN(3) {
		children = append(children, randomTree(rng, depth-1, false))
		plans = append(plans, children[i].Plan)
	}
	makers := []func(*rand.Rand, []aggs.Plan) grouping{
		randomTerms, randomTerms, randomHistogram, randomRanges, randomFilters, randomMultiTerms,
	}
	if top {
		makers = append(makers, randomComposite, randomComposite)
	}
	g := makers[rng.IntN(len(makers))](rng, plans)
	for _, child := range children {
		g.name += " {" + child.name + "}"
	}
	return checked{Plan: g.plan, name: g.name, describe: func(p aggs.Partial) string { return describeBuckets(p, children) },
		expect: func(rows []row) string { return g.expect(rows, children) }}
}

func describeBuckets(p aggs.Partial, children []checked) string {
	var text strings.Builder
	for _, b := range p.Buckets {
		key := tuple{valueOf(b.Key)}
		for i, part := range b.Key.Parts {
			key[i] = valueOf(part)
		}
		if b.Docs > 0 {
			fmt.Fprint(&text, key, b.Docs)
			for i, child := range children {
				text.WriteString("(" + child.describe(b.Children[i]) + ")")
			}
		}
	}
	return text.String()
}

func (g grouping) expect(rows []row, children []checked) string {
	groups := map[tuple][]row{}
	for _, r := range rows {
		keys := g.keysOf(r)
		for i, key := range keys {
			if !slices.Contains(keys[:i], key) {
				groups[key] = append(groups[key], r)
			}
		}
	}
	keys := slices.SortedFunc(maps.Keys(groups), func(a, b tuple) int { return slices.Compare(a[:], b[:]) })
	if g.choose != nil {
		keys = g.choose(keys, groups)
	}
	var text strings.Builder
	for _, key := range keys {
		fmt.Fprint(&text, key, len(groups[key]))
		for _, child := range children {
			text.WriteString("(" + child.expect(groups[key]) + ")")
		}
	}
	return text.String()
}

func eachValue(s source, key func(int64) []int64) func(row) []tuple {
	return func(r row) (keys []tuple) {
		for _, v := range s.of(r) {
			for _, k := range key(v) {
				keys = append(keys, tuple{k})
			}
		}
		return keys
	}
}

func randomRanking(rng *rand.Rand) (aggs.Ranking, func([]tuple, map[tuple][]row) []tuple) {
	r := aggs.Ranking{Size: 1 + rng.IntN(8), Order: aggs.Order{{By: aggs.OrderBy(rng.IntN(2)), Descending: rng.IntN(2) == 0}}}
	return r, func(keys []tuple, groups map[tuple][]row) []tuple {
		slices.SortStableFunc(keys, func(a, b tuple) int {
			if r.Order[0].By == aggs.ByKey {
				return direct(slices.Compare(a[:], b[:]), r.Order[0].Descending)
			}
			return direct(len(groups[a])-len(groups[b]), r.Order[0].Descending)
		})
		return keys[:min(len(keys), r.Size)]
	}
}

func randomTerms(rng *rand.Rand, children []aggs.Plan) grouping {
	s := randomSource(rng, true)
	ranking, choose := randomRanking(rng)
	return grouping{plan: &aggs.Terms{Source: s.Source, Ranking: ranking, Children: children}, name: fmt.Sprint("terms ", s, ranking),
		keysOf: eachValue(s, func(v int64) []int64 { return []int64{v} }), choose: choose}
}

func randomScale(rng *rand.Rand, s source) (aggs.Scale, func(int64) int64) {
	size := []every{6, 1000, 20_000, 1 << 36}[rng.IntN(4)]
	if s.field == "sorted" || s.field == "jittered" {
		size = max(size, 1000) // or the slow way would be too slow
	}
	round := func(v int64) int64 { key, _, _ := size.Span(v); return key }
	if rng.IntN(2) == 0 {
		return aggs.Rounded{Rounding: size}, round
	}
	return aggs.Interval{Width: float64(size)}, func(v int64) int64 { return document.EncodeFloat64(float64(round(v))) }
}

func randomHistogram(rng *rand.Rand, children []aggs.Plan) grouping {
	s := randomSource(rng, false)
	scale, round := randomScale(rng, s)
	return grouping{plan: &aggs.Histogram{Source: s.Source, Scale: scale, MinKey: math.MinInt64, MaxKey: math.MaxInt64, Children: children},
		name: fmt.Sprint("histogram ", s, scale), keysOf: eachValue(s, func(v int64) []int64 { return []int64{round(v)} }), choose: nil}
}

func randomRanges(rng *rand.Rand, children []aggs.Plan) grouping {
	s, ends := randomSource(rng, true), draw(rng, 6, []int64{8, 40, 90_000}[rng.IntN(3)])
	plan := &aggs.Ranges{Source: s.Source, Children: children}
	for i := 0; i < len(ends); i += 2 {
		plan.Ranges = append(plan.Ranges, aggs.Range{From: new(s.key(ends[i])), To: new(s.key(ends[i+1]))})
	}
	return grouping{plan: plan, name: fmt.Sprint("ranges ", s, ends), keysOf: eachValue(s, func(v int64) (keys []int64) {
		for i := 0; i < len(ends); i += 2 {
			if v >= ends[i] && v < ends[i+1] {
				keys = append(keys, int64(i/2))
			}
		}
		return keys
	}), choose: nil}
}

func randomFilters(rng *rand.Rand, children []aggs.Plan) grouping {
	if s := randomSource(rng, true); rng.IntN(3) == 0 {
		return grouping{plan: &aggs.MissingValue{Source: s.Source, Children: children}, name: fmt.Sprint("absent ", s),
			keysOf: func(r row) []tuple { return make([]tuple, max(0, 1-len(s.of(r)))) }, choose: nil}
	}
	tags, plan := draw(rng, 2, 12), &aggs.Filters{Other: true, Children: children}
	for _, tag := range tags {
		plan.Queries = append(plan.Queries, search.Term{Field: "termTags", Term: termOf(tag)})
	}
	return grouping{plan: plan, name: fmt.Sprint("filters ", tags), keysOf: func(r row) (keys []tuple) {
		for i, tag := range tags {
			if slices.Contains(r["termTags"], tag) {
				keys = append(keys, tuple{int64(i)})
			}
		}
		if keys == nil {
			return []tuple{{int64(len(tags))}}
		}
		return keys
	}, choose: nil}
}

func crossed(first, second func(row) []int64) func(row) []tuple {
	return func(r row) (keys []tuple) {
		for _, a := range first(r) {
			for _, b := range second(r) {
				keys = append(keys, tuple{a, b})
			}
		}
		return keys
	}
}

func randomMultiTerms(rng *rand.Rand, children []aggs.Plan) grouping {
	a, b := randomSource(rng, true), randomSource(rng, true)
	ranking, choose := randomRanking(rng)
	return grouping{plan: &aggs.MultiTerms{
		Dimensions: []aggs.Dimension{{Source: a.Source}, {Source: b.Source}}, Ranking: ranking, Children: children,
	},
		name: fmt.Sprint("multi ", a, b, ranking), keysOf: crossed(a.of, b.of), choose: choose}
}

func randomDimension(rng *rand.Rand) (d aggs.Dimension, keysOf func(row) []int64, after aggs.Key) {
	s, round := randomSource(rng, true), func(v int64) int64 { return v }
	d = aggs.Dimension{Source: s.Source, Descending: rng.IntN(2) == 0, WithNull: rng.IntN(2) == 0, NullsFirst: rng.IntN(2) == 0}
	if !s.Terms && rng.IntN(3) == 0 {
		d.Scale, round = randomScale(rng, s)
	}
	after = s.key(round(rng.Int64N([]int64{4, 30, 3000}[rng.IntN(3)])))
	if d.WithNull && rng.IntN(4) == 0 {
		after = aggs.Key{Null: true}
	}
	return d, func(r row) (keys []int64) {
		for _, v := range s.of(r) {
			keys = append(keys, round(v))
		}
		if keys == nil && d.WithNull {
			return []int64{null}
		}
		return keys
	}, after
}

func randomComposite(rng *rand.Rand, children []aggs.Plan) grouping {
	a, first, afterA := randomDimension(rng)
	b, second, afterB := randomDimension(rng)
	plan := &aggs.Composite{Dimensions: []aggs.Dimension{a, b}, Size: 1 + rng.IntN(40), Children: children}
	if rng.IntN(3) > 0 {
		plan.After = []aggs.Key{afterA, afterB}
	}
	compare := func(x, y tuple) (order int) {
		for i, d := range plan.Dimensions {
			if x[i] == null || y[i] == null {
				d.Descending = !d.NullsFirst
			}
			order = cmp.Or(order, direct(cmp.Compare(x[i], y[i]), d.Descending))
		}
		return order
	}
	return grouping{plan: plan, name: fmt.Sprintf("composite %+v", *plan), keysOf: crossed(first, second),
		choose: func(keys []tuple, _ map[tuple][]row) []tuple {
			keys = slices.DeleteFunc(keys, func(key tuple) bool {
				return plan.After != nil && compare(key, tuple{valueOf(afterA), valueOf(afterB)}) <= 0
			})
			slices.SortFunc(keys, compare)
			return keys[:min(len(keys), plan.Size)]
		}}
}
