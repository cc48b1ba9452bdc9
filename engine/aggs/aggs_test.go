package aggs_test

import (
	"context"
	"errors"
	"flag"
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
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/parallel"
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
	"termRare": func(rng *rand.Rand, _ int) []int64 { return draw(rng, 1+rng.IntN(2), 40_000) },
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
	e, err := engine.Create(engine.Config{FS: vfs.NewMem(), Dir: "shard", Settings: settings})
	must(tb, err)
	tb.Cleanup(func() { must(tb, e.Close()) })
	fields := map[string]*document.Field{}
	for _, name := range fieldNames {
		fields[name] = (&document.Field{Name: name})
		if isTerms(name) {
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
				doc.Begin(fields[name])
				if isTerms(name) {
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

var trials = flag.Int("trials", 80, "random plans to check")

func TestPlansMatchANaiveReference(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	reader, rows := load(t, rng, 15_000)
	for trial := range *trials {
		plan, density := randomPlan(rng, 1+rng.IntN(3)), []float64{1, 1, 0.5, 0.01}[rng.IntN(4)]
		var query search.Query = search.All{}
		if density < 1 {
			query = search.Exists{Field: "sorted"}
		}
		run := aggs.NewRun(t.Context(), reader, []aggs.Plan{plan.Plan},
			aggs.Options{Memory: account(1 << 30), Search: &search.Request{Query: query}})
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
		got, err := run.Finish(nil)
		must(t, err)
		if got, want := plan.describe(got[0]), plan.expect(matched); got != want {
			t.Fatalf("trial %d, %s:\n got %.900s\nwant %.900s", trial, plan.name, got, want)
		}
	}
}

func account(limit int64) *memory.Account { return memory.New(limit).Requests.Open("test") }

func executeOn(reader *search.Reader, plan aggs.Plan, account *memory.Account) ([]aggs.Partial, error) {
	request := &search.Request{Query: search.Exists{Field: "sorted"}}
	run := aggs.NewRun(context.Background(), reader, []aggs.Plan{plan}, aggs.Options{Memory: account, Search: request})
	request.NewCollector = run.NewCollector
	_, err := search.Search(context.Background(), reader, request)
	return run.Finish(err)
}

func execute(reader *search.Reader, plan aggs.Plan, maxBytes int64) error {
	_, err := executeOn(reader, plan, account(maxBytes))
	return err
}

func histogramOf(field string, size every, children ...aggs.Plan) *aggs.Histogram {
	return &aggs.Histogram{
		Source: column(field), Scale: aggs.Rounded{Rounding: size}, MinKey: math.MinInt64, MaxKey: math.MaxInt64, Children: children,
	}
}

func TestRunsShareABudget(t *testing.T) {
	reader, _ := load(t, rand.New(rand.NewPCG(1, 2)), 9000)
	budget, plan := memory.New(4<<20), histogramOf("sorted", 2)
	var accounts []*memory.Account
	for err := error(nil); err == nil; {
		accounts = append(accounts, budget.Requests.Open("test"))
		if len(accounts) > 20 {
			t.Fatal("results that are still held took no memory")
		}
		_, err = executeOn(reader, plan, accounts[len(accounts)-1])
	}
	for _, a := range accounts {
		a.ReleaseAll()
	}
	if used, refusals := budget.Requests.Used(), budget.Usage().Refusals; used != 0 || refusals != 1 || len(accounts) < 2 {
		t.Errorf("%d bytes are left after %d runs and %d refusals", used, len(accounts), refusals)
	}
}

func TestACompositeHoldsLittleMoreThanAPage(t *testing.T) {
	reader, _ := load(t, rand.New(rand.NewPCG(1, 2)), 60_000)
	latestFirst := []aggs.Dimension{{Source: column("jittered"), Descending: true}, {Source: column("wide")}}
	must(t, execute(reader, &aggs.Composite{Dimensions: latestFirst, Size: 10}, int64(parallel.Cores())*5<<19))
}

func TestLimitsStopARun(t *testing.T) {
	reader, _ := load(t, rand.New(rand.NewPCG(1, 2)), 9000)
	plan := histogramOf("sorted", 2, histogramOf("wide", 2))
	if _, ok := errors.AsType[*memory.LimitError](execute(reader, plan, 100_000)); !ok {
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
		return &aggs.Terms{
			Source: column(field), Ranking: aggs.Ranking{Size: 25, Order: aggs.Order{{Descending: true}}}, Children: children,
		}
	}
	stats := &aggs.Metric{Source: column("wide")}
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
		{"cardinality/terms", &aggs.Cardinality{Source: column("termMany"), Precision: 14}},
		{"cardinality/wide", &aggs.Cardinality{Source: column("wide"), Precision: 14}},
		{"quantiles/few", &aggs.Quantiles{Source: column("few"), Compression: 100}},
		{"quantiles/wide", &aggs.Quantiles{Source: column("jittered"), Compression: 100}},
		{"composite", &aggs.Composite{Dimensions: []aggs.Dimension{{Source: column("termFew")}, {Source: column("termMany")}}, Size: 100}},
		{"hits", top("termMany", &aggs.TopHits{Size: 3, Sort: []search.SortKey{{By: search.ByValue, Source: column("wide")}}})},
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
