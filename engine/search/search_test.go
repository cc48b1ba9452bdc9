package search_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

func (c *corpus) search(t *testing.T, request search.Request) search.Result {
	t.Helper()
	result, err := search.Search(context.Background(), c.reader, &request)
	must(t, err)
	return result
}

type docCollector struct{ docs []uint32 }

func (d *docCollector) Collect(leaf *search.Leaf, block int, matches *search.Bits) error {
	d.docs = matches.AppendDocs(d.docs, leaf.Base+uint32(block)*4096)
	return nil
}

// allHits asks for more hits than there are documents, so that nothing is
// skipped, and checks them against the reference.
func (c *corpus) allHits(t *testing.T, q search.Query) []search.Hit {
	t.Helper()
	var collectors []*docCollector
	result := c.search(t, search.Request{Query: q, Size: len(c.docs) + 1, CountUpTo: search.CountAll,
		NewCollector: func() search.Collector {
			collectors = append(collectors, new(docCollector))
			return collectors[len(collectors)-1]
		}})
	var want, collected []uint32
	scores := c.scores(q, 1)
	for doc, score := range scores {
		if score >= 0 && !c.docs[doc].deleted {
			want = append(want, uint32(doc))
		}
	}
	for _, collector := range collectors {
		collected = append(collected, collector.docs...)
	}
	slices.Sort(collected)
	if !slices.Equal(collected, want) || len(result.Hits) != len(want) || int(result.Total) != len(want) {
		t.Fatalf("%s: collected %d, ranked %d and counted %d of %d matches", q, len(collected), len(result.Hits), result.Total, len(want))
	}
	for _, hit := range result.Hits {
		if want := scores[hit.Doc]; c.docs[hit.Doc].deleted || !(math.Abs(float64(hit.Score-want)) <= 1e-5*(1+float64(want))) {
			t.Fatalf("%s: document %d scores %v, want %v", q, hit.Doc, hit.Score, want)
		}
	}
	return result.Hits
}

// asComputed returns keys that compute the same values as the given ones read.
func asComputed(keys []search.SortKey) []search.SortKey {
	keys = slices.Clone(keys)
	for i, key := range keys {
		if key.Source.Terms {
			keys[i].Source = key.Source.MapTerms(func(dst, term []byte) []byte { return append(dst, term...) })
		} else {
			keys[i].Source = key.Source.MapNumbers(key.Source.Type, func(n int64) (int64, bool) { return n, true })
		}
	}
	return keys
}

// checkPage compares one page, which may skip, with its part of all the hits.
func (c *corpus) checkPage(t *testing.T, rng *rand.Rand, q search.Query, all []search.Hit, keys []search.SortKey) {
	t.Helper()
	request := search.Request{
		Query: q, Sort: keys, Size: pick(rng, 1, 10, 10, 200), TrackScores: pick(rng, true, false),
		CountUpTo: pick[int64](rng, 0, 100, 5000, search.CountAll),
	}
	if rng.IntN(4) == 0 {
		request.Order = slices.DeleteFunc(c.randomSort(rng), func(k search.SortKey) bool { return k.By != search.ByValue })
	}
	request.Cache, request.Paging = c.cache, rng.IntN(4) == 0
	all = c.narrowAtRandom(rng, &request, all)
	want := c.sorted(all, keys)
	if len(request.Order) > 0 {
		want = c.withTiesInOrder(want, keys, request.Order)
	}
	if rng.IntN(6) == 0 {
		request.Collapse, want = c.collapse(rng, want)
	} else if len(want) > 0 && rng.IntN(3) == 0 {
		from := rng.IntN(len(want))
		request.After, want = &want[from], want[from+1:]
	}
	want = want[:min(len(want), request.Size)]
	if len(want) > 0 && rng.IntN(3) == 0 {
		request.AtLeast = want[len(want)-1].Score
	}
	if rng.IntN(4) == 0 {
		request.Sort = asComputed(keys)
	}
	got := c.search(t, request)
	if !slices.EqualFunc(got.Hits, want, func(a, b search.Hit) bool {
		return a.Doc == b.Doc && reflect.DeepEqual(a.Values, b.Values) && reflect.DeepEqual(a.Group, b.Group) &&
			(a.Score == b.Score || len(keys) > 0 && !request.TrackScores)
	}) {
		t.Fatalf("%s\n%+v\n got %v\nwant %v", q, request, got.Hits, want)
	}
	if total := int64(len(all)); request.CountUpTo > 0 &&
		(got.Total != min(total, request.CountUpTo) || got.MoreThanTotal != (total > request.CountUpTo)) {
		t.Fatalf("%s: counted %d (more: %v) of %d up to %d", q, got.Total, got.MoreThanTotal, total, request.CountUpTo)
	}
}

// narrowAtRandom may add a post filter or a limit, and returns the hits that remain.
func (c *corpus) narrowAtRandom(rng *rand.Rand, request *search.Request, all []search.Hit) []search.Hit {
	if rng.IntN(8) == 0 {
		request.PostFilter = c.randomLeaf(rng)
		passes := c.scores(request.PostFilter, 1)
		all = slices.DeleteFunc(slices.Clone(all), func(hit search.Hit) bool { return passes[hit.Doc] < 0 })
	}
	if rng.IntN(8) == 0 {
		request.TerminateAfter = 1 + rng.Int64N(int64(len(all))+1)
		all = slices.SortedFunc(slices.Values(all), func(a, b search.Hit) int { return int(a.Doc) - int(b.Doc) })
		if len(request.Order) > 0 {
			all = c.inOrder(all, request.Order)
		}
		all = all[:min(len(all), int(request.TerminateAfter))]
	}
	return all
}

// inOrder sorts hits as an index sort would, and leaves their values as they are.
func (c *corpus) inOrder(hits []search.Hit, order []search.SortKey) (ordered []search.Hit) {
	byDoc := map[uint32]search.Hit{}
	bare := make([]search.Hit, len(hits))
	for i, hit := range hits {
		byDoc[hit.Doc], bare[i].Doc = hit, hit.Doc
	}
	for _, hit := range c.sorted(bare, order) {
		ordered = append(ordered, byDoc[hit.Doc])
	}
	return ordered
}

func (c *corpus) withTiesInOrder(sorted []search.Hit, keys, order []search.SortKey) []search.Hit {
	sorted = c.inOrder(sorted, order)
	slices.SortStableFunc(sorted, func(a, b search.Hit) int {
		for i := range keys {
			if c := keys[i].Compare(a.Values[i], b.Values[i]); c != 0 {
				return c
			}
		}
		if len(keys) > 0 {
			return 0
		}
		return cmp.Compare(b.Score, a.Score)
	})
	return sorted
}

func (c *corpus) collapse(rng *rand.Rand, sorted []search.Hit) (key *search.SortKey, firsts []search.Hit) {
	key = &search.SortKey{By: search.ByValue}
	key.Source = pick(rng, values.Column("tags", values.Terms), values.Column("sparse", values.Integers))
	key.Missing.Null = true
	seen := map[string]bool{}
	for _, hit := range sorted {
		hit.Group = c.sortValue(key, hit.Doc, 0)
		if !seen[fmt.Sprint(hit.Group)] {
			seen[fmt.Sprint(hit.Group)], firsts = true, append(firsts, hit)
		}
	}
	return key, firsts
}

func TestRandomQueriesMatchTheReference(t *testing.T) {
	for seed, layout := range []struct {
		queries int
		sizes   []int
	}{
		{400, []int{1, 30, 3, 257}},
		{200, []int{5001, 700, 3001, 0, 9000, 1501, 2}},
		{25, []int{45_000, 45_001}}, // large enough to be split between workers
	} {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		c := newCorpus(t, rng, layout.sizes...)
		for range layout.queries {
			q := c.randomQuery(rng, 1+rng.IntN(3))
			all := c.allHits(t, q)
			for _, keys := range [][]search.SortKey{nil, nil, c.randomSort(rng), c.randomSort(rng)} {
				c.checkPage(t, rng, q, all, keys)
			}
		}
		if stats := c.cache.Stats(); len(c.docs) > 4096 && stats.Hits == 0 {
			t.Errorf("no filter came from the cache: %+v", stats)
		}
	}
}

func TestSummedStatisticsScoreLikeOneShard(t *testing.T) {
	whole := newCorpus(t, rand.New(rand.NewPCG(7, 7)), 300, 500)
	shards := []*search.Reader{
		search.NewReader(slices.Clone(whole.reader.Leaves[:1])), search.NewReader(slices.Clone(whole.reader.Leaves[1:])),
	}
	rng := rand.New(rand.NewPCG(8, 8))
	for range 200 {
		q, stats := whole.randomQuery(rng, 2), new(search.Statistics)
		for _, shard := range shards {
			stats.Add(search.CollectStatistics(shard, q))
		}
		var got []search.Hit
		for i, shard := range shards {
			for _, hit := range (&corpus{reader: shard}).search(t, search.Request{Query: q, Size: 800, Statistics: stats}).Hits {
				got = append(got, search.Hit{Doc: hit.Doc + whole.reader.Leaves[i].Base, Score: hit.Score})
			}
		}
		if !slices.EqualFunc(whole.sorted(got, nil), whole.allHits(t, q), func(a, b search.Hit) bool {
			return math.Abs(float64(a.Score-b.Score)) <= 1e-6*float64(b.Score) // clauses may nest differently
		}) {
			t.Fatalf("%s scores differently in two shards", q)
		}
	}
}

func TestSlicesPartitionAShard(t *testing.T) {
	c := newCorpus(t, rand.New(rand.NewPCG(9, 9)), 2001)
	for _, parts := range []int{2, 7, 300} {
		var docs []uint32
		for id := range parts {
			hits := c.search(t, search.Request{Query: search.Slice{ID: id, Max: parts}, Size: 3000}).Hits
			if len(hits) > 3*2001/parts+20 {
				t.Fatalf("slice %d of %d has %d documents", id, parts, len(hits))
			}
			for _, hit := range hits {
				docs = append(docs, hit.Doc)
			}
		}
		slices.Sort(docs)
		if len(docs) != c.reader.LiveDocs() || len(slices.Compact(docs)) != c.reader.LiveDocs() {
			t.Fatalf("%d slices hold %d of %d documents", parts, len(docs), c.reader.LiveDocs())
		}
	}
}

func TestASearchEndsWithItsDeadlineOrContext(t *testing.T) {
	c := newCorpus(t, rand.New(rand.NewPCG(10, 10)), 100)
	request := search.Request{Query: search.Term{Field: "body", Term: []byte("w0")}, Size: 10, Deadline: time.Unix(1, 0)}
	if result := c.search(t, request); !result.TimedOut || len(result.Hits) > 0 {
		t.Fatalf("past its deadline, a search gave %+v", result)
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := search.Search(ctx, c.reader, &request); !errors.Is(err, context.Canceled) {
		t.Fatalf("a cancelled search gave %v", err)
	}
}
