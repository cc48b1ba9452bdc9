package aggs_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/vfs"
)

// row is a document. A field whose name starts with "term" holds termOf each value.
type row map[string][]int64

func termOf(v int64) []byte { return fmt.Appendf(nil, "t%07d", v) }

// shapes make each field's values for the i-th document, so that between them
// they reach every layout of a block and every fast path.
var shapes = map[string]func(rng *rand.Rand, i int) []int64{
	"sorted":   func(_ *rand.Rand, i int) []int64 { return []int64{int64(i) * 7} },
	"jittered": func(rng *rand.Rand, i int) []int64 { return []int64{int64(i*7 - rng.IntN(500))} },
	"few":      func(rng *rand.Rand, _ int) []int64 { return []int64{rng.Int64N(4) - 1} },
	"wide":     func(rng *rand.Rand, _ int) []int64 { return []int64{(rng.Int64N(300) - 150) << 30} },
	"sparse":   func(rng *rand.Rand, _ int) []int64 { return draw(rng, rng.IntN(2), 50) },
	"multi":    func(rng *rand.Rand, _ int) []int64 { return draw(rng, rng.IntN(4), 20) },
	"termFew":  func(rng *rand.Rand, i int) []int64 { return []int64{2 * (rng.Int64N(3) + int64(i/5000))} },
	"termMany": func(rng *rand.Rand, _ int) []int64 { return draw(rng, 1, 3000) },
	"termTags": func(rng *rand.Rand, i int) []int64 { return draw(rng, rng.IntN(4)*min(1, i/6000), 12) },
}

var fieldNames = slices.Sorted(maps.Keys(shapes))

func draw(rng *rand.Rand, n int, below int64) (values []int64) {
	for range n {
		values = append(values, rng.Int64N(below))
	}
	return values
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// load indexes rows into three segments, and deletes some of the last one's.
// A deleted row is nil.
func load(tb testing.TB, rng *rand.Rand, count int) (*search.Reader, []row) {
	settings := engine.DefaultSettings()
	settings.RefreshInterval = 0
	e, err := engine.Create(engine.Config{FS: vfs.NewMem(), Dir: "shard", Settings: settings, Budget: engine.NewBudget(1 << 30)})
	must(tb, err)
	tb.Cleanup(func() { must(tb, e.Close()) })
	fields := map[string]*document.Field{}
	for _, name := range fieldNames {
		if fields[name] = (&document.Field{Name: name}); isTerms(name) {
			fields[name].Postings, fields[name].Ordinals = document.Docs, true
		}
	}
	rows := make([]row, count)
	for i := range rows {
		rows[i] = row{}
		doc := new(document.Doc)
		for _, name := range fieldNames {
			rows[i][name] = shapes[name](rng, i)
			for _, v := range rows[i][name] {
				if doc.Begin(fields[name]); isTerms(name) {
					doc.AddTerm(termOf(v), 0)
				} else {
					doc.AddNumber(v)
				}
			}
		}
		must(tb, e.Write(&engine.Batch{Term: 1, Writes: []engine.Write{{Op: engine.Op{ID: termOf(int64(i))}, Doc: doc}}}))
		if (i+1)%(count/3) == 0 {
			must(tb, e.Refresh())
		}
	}
	for i := count - 100; i < count; i += 3 {
		rows[i] = nil
		must(tb, e.Write(&engine.Batch{Term: 1, Writes: []engine.Write{{Op: engine.Op{Delete: true, ID: termOf(int64(i))}}}}))
	}
	must(tb, e.Refresh())
	reader, err := e.Acquire()
	must(tb, err)
	tb.Cleanup(reader.Release)
	return reader, append(rows, make([]row, reader.DocCount()-count)...) // each delete leaves a dead document
}

func isTerms(field string) bool { return strings.HasPrefix(field, "term") }

// every is a Rounding to multiples, whose spans are half a bucket.
type every int64

func (size every) Span(v int64) (key, first, last int64) {
	n := int64(size)
	key = v - (v%n+n)%n
	if v < key+n/2 {
		return key, key, key + n/2 - 1
	}
	return key, key + n/2, key + n - 1
}

func randomPlan(rng *rand.Rand, depth int) aggs.Plan {
	field := fieldNames[rng.IntN(len(fieldNames))]
	var missing *int64
	if rng.IntN(3) == 0 {
		missing = new(rng.Int64N(30))
	}
	if depth == 0 || rng.IntN(5) == 0 {
		m := &aggs.Metric{Field: strings.Replace(field, "term", "absent", 1), NoSum: rng.IntN(3) == 0}
		if missing != nil {
			m.Missing = new(float64(*missing))
		}
		return m
	}
	var children []aggs.Plan
	for range rng.IntN(3) {
		children = append(children, randomPlan(rng, depth-1))
	}
	if !isTerms(field) && rng.IntN(2) == 0 {
		size := []every{6, 1000, 20_000, 1 << 36}[rng.IntN(4)]
		return &aggs.Histogram{Field: field, Rounding: size, Missing: missing, MinKey: -1 << 40, MaxKey: 40_000, Children: children}
	}
	t := &aggs.Terms{Field: field, Numbers: !isTerms(field), Size: 1 + rng.IntN(8), Children: children}
	t.Order = aggs.Order{{By: aggs.OrderBy(rng.IntN(2)), Descending: rng.IntN(2) == 0}}
	if missing != nil {
		t.Missing = new(keyOf(field, *missing))
	}
	return t
}

func keyOf(field string, v int64) aggs.Key {
	if isTerms(field) {
		return aggs.Key{Term: termOf(v)}
	}
	return aggs.Key{Number: v}
}

// expect computes a plan one document at a time.
func expect(plan aggs.Plan, rows []row) (p aggs.Partial) {
	switch plan := plan.(type) {
	case *aggs.Metric:
		add := func(v float64) { p.Stats.Add(aggs.Stats{Count: 1, Min: v, Max: v, Sum: aggs.Total{Rounded: v}}) }
		for _, r := range rows {
			for _, v := range r[plan.Field] {
				add(float64(v))
			}
			if len(r[plan.Field]) == 0 && plan.Missing != nil {
				add(*plan.Missing)
			}
		}
	case *aggs.Histogram:
		round := func(v int64) int64 { key, _, _ := plan.Rounding.Span(v); return key }
		groups := groupRows(rows, plan.Field, plan.Missing, round)
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			if key >= plan.MinKey && key <= plan.MaxKey {
				p.Buckets = append(p.Buckets, expectBucket(aggs.Key{Number: key}, plan.Children, groups[key]))
			}
		}
	case *aggs.Terms:
		var missing *int64
		if plan.Missing != nil {
			missing = new(plan.Missing.Number)
			_, _ = fmt.Sscanf(string(plan.Missing.Term), "t%d", missing)
		}
		groups := groupRows(rows, plan.Field, missing, func(v int64) int64 { return v })
		for i, key := range slices.SortedFunc(maps.Keys(groups), func(a, b int64) int {
			order := cmp.Compare(a, b)
			if plan.Order[0].By == aggs.ByDocs {
				order = len(groups[a]) - len(groups[b])
			}
			if plan.Order[0].Descending {
				order = -order
			}
			return cmp.Or(order, cmp.Compare(a, b))
		}) {
			if i < plan.Size {
				p.Buckets = append(p.Buckets, expectBucket(keyOf(plan.Field, key), plan.Children, groups[key]))
			} else {
				p.OtherDocs += int64(len(groups[key]))
			}
		}
	}
	return p
}

func groupRows(rows []row, field string, missing *int64, key func(int64) int64) map[int64][]row {
	groups := map[int64][]row{}
	for _, r := range rows {
		var keys []int64
		for _, v := range r[field] {
			keys = append(keys, key(v))
		}
		if keys == nil && missing != nil {
			keys = append(keys, key(*missing))
		}
		slices.Sort(keys)
		for _, k := range slices.Compact(keys) {
			groups[k] = append(groups[k], r)
		}
	}
	return groups
}

func expectBucket(key aggs.Key, children []aggs.Plan, rows []row) aggs.Bucket {
	b := aggs.Bucket{Key: key, Docs: int64(len(rows))}
	for _, child := range children {
		b.Children = append(b.Children, expect(child, rows))
	}
	return b
}

func same(plan aggs.Plan, a, b aggs.Partial) bool {
	var children []aggs.Plan
	switch plan := plan.(type) {
	case *aggs.Metric:
		return !slices.ContainsFunc([]aggs.Statistic{aggs.Count, aggs.Min, aggs.Max, aggs.Sum}, func(s aggs.Statistic) bool {
			return a.Stats.Value(s) != b.Stats.Value(s) && (s != aggs.Sum || !plan.NoSum)
		})
	case *aggs.Histogram:
		children = plan.Children
	case *aggs.Terms:
		children = plan.Children
	}
	return a.OtherDocs == b.OtherDocs && slices.EqualFunc(a.Buckets, b.Buckets, func(x, y aggs.Bucket) bool {
		for i, child := range children {
			if !same(child, x.Children[i], y.Children[i]) {
				return false
			}
		}
		return x.Key.Compare(y.Key) == 0 && x.Docs == y.Docs
	})
}

func TestPlansMatchANaiveReference(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	reader, rows := load(t, rng, 15_000)
	for trial := range 200 {
		plan, density := randomPlan(rng, 1+rng.IntN(3)), []float64{1, 1, 0.5, 0.01}[rng.IntN(4)]
		run := aggs.NewRun(reader, []aggs.Plan{plan}, aggs.Options{MaxBytes: 1 << 30, MatchesAll: density == 1})
		workers := []search.Collector{run.NewCollector(), run.NewCollector(), run.NewCollector()}
		var matched []row
		for i := range reader.Leaves {
			leaf := &reader.Leaves[i]
			for block := range leaf.Segment.BlockCount() {
				var bits search.Bits
				for doc, r := range rows[int(leaf.Base)+block*segment.BlockDocs:][:leaf.Segment.DocsInBlock(block)] {
					if r != nil && rng.Float64() < density {
						bits.Set(uint32(doc))
						matched = append(matched, r)
					}
				}
				if !bits.Empty() {
					must(t, workers[rng.IntN(len(workers))].Collect(leaf, block, &bits))
				}
			}
		}
		got, err := run.Finish()
		if must(t, err); !same(plan, got[0], expect(plan, matched)) {
			t.Fatalf("trial %d, %+v:\n got %.500s\nwant %.500s", trial, plan, fmt.Sprint(got[0]), fmt.Sprint(expect(plan, matched)))
		}
	}
}

func execute(reader *search.Reader, plan aggs.Plan, maxBytes int64) error {
	run := aggs.NewRun(reader, []aggs.Plan{plan}, aggs.Options{MaxBytes: maxBytes})
	_, err := search.Search(context.Background(), reader, &search.Request{Query: search.All{}, NewCollector: run.NewCollector})
	if err == nil {
		_, err = run.Finish()
	}
	return err
}

func histogramOf(field string, size every, children ...aggs.Plan) *aggs.Histogram {
	return &aggs.Histogram{Field: field, Rounding: size, MinKey: math.MinInt64, MaxKey: math.MaxInt64, Children: children}
}

func TestLimitsStopARun(t *testing.T) {
	reader, _ := load(t, rand.New(rand.NewPCG(1, 2)), 9000)
	plan := histogramOf("sorted", 2, histogramOf("wide", 2))
	if _, ok := errors.AsType[*aggs.MemoryError](execute(reader, plan, 100_000)); !ok {
		t.Error("the memory limit was not reported")
	}
	plan.MaxBuckets = 1000
	if err := execute(reader, plan, 1<<30); !errors.Is(err, aggs.ErrTooManyBuckets) {
		t.Errorf("got %v", err)
	}
}

func TestSumsAreCompensated(t *testing.T) {
	var stats aggs.Stats
	for _, v := range []float64{1e100, 1, -1e100, 0.5} {
		stats.Add(aggs.Stats{Count: 1, Sum: aggs.Total{Rounded: v}})
	}
	if got := stats.Value(aggs.Sum); got != 1.5 {
		t.Errorf("got %v", got)
	}
}

func BenchmarkPlans(b *testing.B) {
	const docs = 300_000
	reader, _ := load(b, rand.New(rand.NewPCG(1, 2)), docs)
	top := func(field string, children ...aggs.Plan) aggs.Plan {
		return &aggs.Terms{Field: field, Numbers: !isTerms(field), Size: 25, Order: aggs.Order{{Descending: true}}, Children: children}
	}
	stats := &aggs.Metric{Field: "wide"}
	for _, c := range []struct {
		name string
		plan aggs.Plan
	}{
		{"stats", stats},
		{"terms/few", top("termFew")},
		{"terms/many", top("termMany")},
		{"terms/tags", top("termTags")},
		{"terms/wide", top("wide")},
		{"terms/stats", top("termMany", stats)},
		{"histogram/sorted", histogramOf("sorted", 20_000)},
		{"histogram/jittered", histogramOf("jittered", 2000)},
		{"histogram/terms", histogramOf("jittered", 20_000, top("termMany"))},
		{"histogram/stats", histogramOf("jittered", 20_000, stats)},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				must(b, execute(reader, c.plan, 1<<30))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/docs, "ns/doc")
		})
	}
}
