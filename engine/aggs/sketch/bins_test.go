package sketch

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/taut-search/taut/engine/document"
)

func TestBinnedDigestsAgreeWithSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	rarely := func(rare, usual float64) float64 {
		if rng.IntN(5000) == 0 {
			return rare
		}
		return usual
	}
	for name, next := range map[string]func(i int) float64{
		"uniform":   func(int) float64 { return rng.Float64() },
		"skewed":    func(int) float64 { return math.Exp(4 * rng.NormFloat64()) },
		"latencies": func(int) float64 { return math.Round(1e4*math.Exp(rng.NormFloat64())) / 100 },
		"signed":    func(int) float64 { return rng.NormFloat64() },
		"ascending": func(i int) float64 { return float64(i) },
		"drifting":  func(i int) float64 { return rng.NormFloat64() + float64(i)/1e5 },
		"outliers":  func(int) float64 { return rarely(rarely(-1e300, 1e300), 1e9+rng.Float64()) },
		"one often": func(int) float64 { return []float64{0.5, rng.Float64()}[rng.IntN(2)] },
		"few":       func(int) float64 { return math.Exp(float64(rng.IntN(50))) },
	} {
		d := Digester{Encoding: document.Float64, Compression: 100, Reserve: func(int) error { return nil }}
		var g Growing
		all := make([]float64, 500_000)
		for i := range all {
			all[i] = next(i)
			if err := d.Add(&g, []int64{document.EncodeFloat64(all[i])}); err != nil {
				t.Fatal(err)
			}
		}
		if err := d.Flush(&g); err != nil {
			t.Fatal(err)
		}
		slices.Sort(all)
		digest, count := g.Digest, float64(len(all))
		if digest.Count() != int64(len(all)) || digest.Quantile(0) != all[0] || digest.Quantile(1) != all[len(all)-1] {
			t.Errorf("%s: %d numbers from %v to %v", name, digest.Count(), digest.Quantile(0), digest.Quantile(1))
		}
		for _, q := range []float64{0.001, 0.01, 0.1, 0.4, 0.5, 0.9, 0.99, 0.999} {
			x := digest.Quantile(q)
			below := float64(sort.SearchFloat64s(all, x)) / count
			through := float64(sort.SearchFloat64s(all, math.Nextafter(x, math.Inf(1)))) / count
			if max(below-q, q-through) > 0.02*min(q, 1-q) {
				t.Errorf("%s: the quantile %v lies from %v to %v", name, q, below, through)
			}
		}
	}
}
