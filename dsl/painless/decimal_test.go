package painless

import (
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestSmallDecimalsComputeAsLargeOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() decimal {
		n := random.Int64() >> random.IntN(64) * int64(1-2*random.IntN(2))
		return decimal{unscaled: bigInteger(strconv.FormatInt(n, 10)), scale: random.Int64N(8) - 2}
	}
	for range 20_000 {
		d, e := draw(), draw()
		scale := max(d.scale, e.scale)
		err := Guard(func(m *Machine) {
			sum := m.decimal(new(big.Int).Add(d.at(m, scale), e.at(m, scale)), scale)
			product := m.decimal(new(big.Int).Mul(d.unscaled.value(m), e.unscaled.value(m)), d.scale+e.scale)
			if d.plus(m, e) != sum || d.times(m, e) != product || d.rescaled(m, scale, roundUp) != m.decimal(d.at(m, scale), scale) {
				t.Fatalf("%v and %v give the sum %v and the product %v", d, e, d.plus(m, e), d.times(m, e))
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
