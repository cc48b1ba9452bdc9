package table

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestRemainderIsMod(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	special := []float64{0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), math.MaxFloat64, 5e-324}
	draw := func() float64 {
		return [...]float64{
			special[rng.IntN(len(special))], math.Float64frombits(rng.Uint64()), float64(rng.IntN(200)-100) / 10,
			math.Ldexp(rng.NormFloat64(), rng.IntN(60)),
		}[rng.IntN(4)]
	}
	for range 100_000 {
		x, y := draw(), draw()
		got, want := remainder(x, y), math.Mod(x, y)
		if math.Float64bits(got) != math.Float64bits(want) && (!math.IsNaN(got) || !math.IsNaN(want)) {
			t.Fatalf("%v %% %v is %v, want %v", x, y, got, want)
		}
	}
}
