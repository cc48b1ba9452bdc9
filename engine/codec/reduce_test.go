package codec

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/taut-search/taut/engine/document"
)

func TestReductionsAgreeWithPlainLoops(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	for range 500 {
		n := rng.IntN(70)
		integers, floats, widened := make([]int64, n), make([]float32, n), make([]int64, n)
		for i := range n {
			integers[i] = int64(rng.Uint64()) >> rng.IntN(64)
			floats[i] = float32(rng.NormFloat64() * math.Pow(10, float64(rng.IntN(12))) * float64(rng.IntN(9)))
			widened[i] = document.EncodeFloat32(floats[i])
		}
		if got, want := Summarize(integers), (Summary{Min: math.MaxInt64, Max: math.MinInt64}).including(integers); got != want {
			t.Fatalf("the summary of %v is %+v, not %+v", integers, want, got)
		}
		done, exact := n-len(WidenFloats(widened)), new(big.Float).SetPrec(500)
		for i, x := range floats[:done] {
			if widened[i] != document.EncodeFloat64(float64(x)) {
				t.Fatalf("%v was widened to %v", x, document.DecodeFloat64(widened[i]))
			}
			exact.Add(exact, big.NewFloat(float64(x)))
		}
		rounded, lost, _ := SumDoubles(widened[:done])
		for lane := range rounded {
			exact.Sub(exact, big.NewFloat(rounded[lane])).Sub(exact, big.NewFloat(lost[lane]))
		}
		if missing, _ := exact.Float64(); math.Abs(missing) > 1e-15 {
			t.Fatalf("the sum of %v is off by %v", floats, missing)
		}
	}
}
