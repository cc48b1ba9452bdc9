package sketch

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
)

func TestDigestsStayCloseAndSmall(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, next := range map[string]func(i int) float64{
		"uniform":   func(int) float64 { return rng.Float64() },
		"skewed":    func(int) float64 { return math.Exp(4 * rng.NormFloat64()) },
		"ascending": func(i int) float64 { return float64(i) },
	} {
		var all []float64
		var digest Digest
		for range 40 {
			for range 5000 {
				all = append(all, next(len(all)))
			}
			var fresh Digest
			for _, x := range slices.Sorted(slices.Values(all[len(all)-5000:])) {
				fresh = fresh.Add(x, 1)
			}
			digest = Merge(nil, digest, fresh).Compress(100)
		}
		slices.Sort(all)
		if len(digest) > 2000 || digest.Quantile(0) != all[0] || digest.Quantile(1) != all[len(all)-1] {
			t.Errorf("%s: %d centroids from %v to %v", name, len(digest), digest.Quantile(0), digest.Quantile(1))
		}
		for _, q := range []float64{0.001, 0.01, 0.25, 0.5, 0.9, 0.99, 0.999} {
			x := digest.Quantile(q)
			if share := float64(sort.SearchFloat64s(all, x)) / float64(len(all)); math.Abs(share-q) > 0.02*min(q, 1-q) ||
				math.Abs(digest.Share(x)-q) > 1e-4 {
				t.Errorf("%s: the quantile %v lies at %v, and is said to lie at %v", name, q, share, digest.Share(x))
			}
		}
	}
}

func TestDistinctIsExactAndThenClose(t *testing.T) {
	p, free := PrecisionFor(3000), func(int) error { return nil }
	for _, count := range []int64{0, 1, 3000, 4000, 20_000, 50_000, 1_000_000} {
		var halves [2]Distinct
		for n := range count {
			_ = halves[n%2].Add(HashNumber(n), p, free)
			_ = halves[0].Add(HashNumber(n/3), p, free)
		}
		_ = halves[1].Merge(&halves[0], p, free)
		if got := halves[1].Count(); count <= 3000 && got != count || math.Abs(float64(got-count)) > 0.025*float64(count) {
			t.Errorf("counted %d of %d", got, count)
		}
	}
}

func TestClusterJoinsTheNearest(t *testing.T) {
	var d Digest
	for _, x := range []float64{1, 2, 10, 11, 13, 40} {
		d = d.Add(x, 1)
	}
	if got := Cluster(d, 3); !slices.Equal(got, []int{0, 2, 5}) {
		t.Errorf("got %v", got)
	}
}
