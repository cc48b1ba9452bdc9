package vector

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func gaussian(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func withoutSIMD(t *testing.T, run func()) {
	t.Helper()
	if !hasSIMD {
		t.Skip("this processor runs only the plain kernels")
	}
	hasSIMD = false
	defer func() { hasSIMD = true }()
	run()
}

func TestExactKernelsAgreeToTheBit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range append(random.Perm(200), 384, 4096) {
		a, b := gaussian(random, n+1)[1:], gaussian(random, n)
		x, y := view[int8](bytesOf(a))[:n], view[int8](bytesOf(b))[:n]
		if n == 4096 {
			x = slices.Repeat([]int8{-128}, n)
			y = x
		}
		results := func() [3]float64 {
			return [3]float64{float64(Dot(a, b)), float64(SquaredDistance(a, b)), float64(dotBytes(x, y))}
		}
		fast := results()
		withoutSIMD(t, func() {
			if plain := results(); fast != plain {
				t.Fatalf("%d dimensions: %v, but the plain kernels give %v", n, fast, plain)
			}
		})
		var dot float64
		for i := range a {
			dot += float64(a[i]) * float64(b[i])
		}
		if math.Abs(dot-fast[0]) > 1e-3 {
			t.Fatalf("%d dimensions: the product is %v, not %v", n, dot, fast[0])
		}
	}
}

// extremeOrGaussian makes points whose levels are all at their limit, where a kernel would overflow.
func extremeOrGaussian(random *rand.Rand, width, i int) []float32 {
	if i < 2 {
		return slices.Repeat([]float32{float32(1 - 2*i)}, width)
	}
	return gaussian(random, width)
}

func TestCompareAgreesWithItsTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, width := range []int{64, 128, 384, 4096} {
		rows := newTable(20, width)
		for i := range rows.len() {
			rows.row(i).quantize(extremeOrGaussian(random, width, i))
		}
		for i := range rows.len() {
			var p probe
			p.set(rows.row(i))
			picks := []uint32{uint32(i), 0, 1}
			for range i {
				picks = append(picks, random.Uint32N(20))
			}
			fast, plain := make([]float32, len(picks)), make([]float32, len(picks))
			p.compare(rows, picks, forDistance, fast)
			p.comparePlain(rows, picks, forDistance, plain)
			if !slices.Equal(fast, plain) {
				t.Fatalf("width %d: %v, but the plain kernel gives %v", width, fast, plain)
			}
			if half := p.squaredLength / 2; abs(fast[0]-half) > half/1e5 {
				t.Fatalf("width %d: a row has the closeness %v to itself, not %v", width, fast[0], half)
			}
		}
	}
}

func TestScanAgreesWithItsTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, width := range []int{64, 128, 384, 4096} {
		const codes = 3*blockCodes - 5
		blocks, residuals := make([]byte, 3*blockSize(width)), make([][]float32, codes)
		for i := range residuals {
			b := block(blocks[i/blockCodes*blockSize(width):][:blockSize(width)])
			if i%blockCodes == 0 {
				b.clear()
			}
			residuals[i] = extremeOrGaussian(random, width, i)
			b.encode(i%blockCodes, uint32(i), residuals[i], make([]float32, width), false)
		}
		for i := range 6 {
			target, lookup := extremeOrGaussian(random, width, i), new(lookupTable)
			lookup.set(target)
			factors := scanFactors{scale: lookup.scale, offset: lookup.offset, floor: float32(i)}
			var fast, plain [3 * blockCodes]float32
			var fastMasks, plainMasks [3]uint32
			scan(blocks, lookup.entries, &factors, fast[:], fastMasks[:])
			scanPlain(blocks, lookup.entries, &factors, plain[:], plainMasks[:])
			if fast != plain || fastMasks != plainMasks {
				t.Fatalf("width %d: %v %b, but the plain kernel gives %v %b", width, fast, fastMasks, plain, plainMasks)
			}
			for code, residual := range residuals {
				if exact := Dot(target, residual); abs(fast[code]-exact) > 4*sqrt(float32(width))+abs(exact)/20 {
					t.Fatalf("width %d: code %d estimates %v as %v", width, code, exact, fast[code])
				}
			}
		}
	}
}

// The rotation is part of the format: stored rows are compared with targets that a later release rotates.
func TestRotationNeverChanges(t *testing.T) {
	var r rotator
	r.use(Space{Dims: 100})
	values := make([]float32, 100)
	for i := range values {
		values[i] = float32(i)
	}
	point := r.rotate(bytesOf(values))
	got, want := [...]float32{point[0], point[1], point[64], point[127]}, [...]float32{-80.578125, -91.46875, -7.46875, 7.40625}
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if before, after := Dot(values, values), Dot(point, point); abs(before-after) > before/1e5 {
		t.Errorf("the squared length went from %v to %v", before, after)
	}
}
