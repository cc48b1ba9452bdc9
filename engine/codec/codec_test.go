package codec

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func withSlack(data []byte) []byte { return append(data, slices.Repeat([]byte{0xAA}, Slack)...) }

func randomValues(rng *rand.Rand, dst []uint32, width int) {
	for i := range dst {
		dst[i] = uint32(rng.Uint64() & (1<<width - 1))
	}
}

func TestPackKernelsAgree(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for round := range 33 * 20 {
		var want, fast, plain Pack
		width := round % 33
		randomValues(rng, want[:], width)
		data := withSlack(want.Append(nil, width))
		fast.Unpack(data, width)
		unpackPlain(&plain, data, width)
		if fast != want || plain != want {
			t.Fatalf("width %d does not round-trip", width)
		}
		previous := rng.Uint32()
		fast.Accumulate(previous)
		Accumulate(plain[:], previous)
		if fast != plain {
			t.Fatalf("width %d: sums differ", width)
		}
		for range rng.IntN(20) {
			want[rng.IntN(PackSize)] = rng.Uint32() >> rng.IntN(32)
		}
		fast.UnpackPatched(withSlack(want.AppendPatched(nil)))
		if fast != want {
			t.Fatalf("width %d does not round-trip with patches", width)
		}
	}
}

func TestGroups(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		want := make([]uint32, rng.IntN(200))
		for part := range slices.Chunk(want, 40) {
			randomValues(rng, part, rng.IntN(33))
		}
		data := withSlack(AppendGroups(nil, want))
		got := make([]uint32, len(want))
		if rest := ReadGroups(got, data); !slices.Equal(got, want) || len(rest) != Slack {
			t.Fatalf("read %v with %d bytes left, want %v", got, len(rest), want)
		}
		groups := NewGroups(data)
		for at := rng.IntN(50); at < len(want); at += rng.IntN(50) {
			part := got[:min(rng.IntN(40), len(want)-at)]
			groups.Read(part, at)
			if !slices.Equal(part, want[at:at+len(part)]) {
				t.Fatalf("at %d: read %v of %v", at, part, want)
			}
			at += len(part)
		}
	}
}

func randomFixed(rng *rand.Rand, n, width int) (Fixed, []uint64) {
	values := make([]uint64, n)
	var data []byte
	for i := range values {
		values[i] = rng.Uint64() & (1<<(8*width) - 1)
		data = AppendFixed(data, values[i], width)
	}
	return Fixed{withSlack(data), width}, values
}

func TestFixedKernelsAgree(t *testing.T) {
	rng, widest := rand.New(rand.NewPCG(3, 3)), hasAVX512
	defer func() { hasAVX512 = widest }()
	for round := range 500 {
		hasAVX512 = widest && round%2 == 0
		n := min(BlockDocs, 1+rng.IntN(5000))
		f, values := randomFixed(rng, n, []int{0, 1, 2, 4, 8}[round%5])
		a, b := values[rng.IntN(n)], values[rng.IntN(n)]
		lo, hi := min(a, b), max(a, b)
		base, step := int64(rng.Uint64()), rng.Int64()>>rng.IntN(63)
		var want, fast, plain Bits
		wide := make([]int64, n)
		for i, v := range values {
			wide[i] = base + step*int64(v)
			if lo <= v && v <= hi {
				want.Set(uint32(i))
			}
		}
		f.MatchRange(&fast, n, lo, hi)
		f.matchRangePlain(&plain, 0, n, lo, hi)
		if fast != want || plain != want {
			t.Fatalf("width %d: range [%d, %d] differs", f.Width, lo, hi)
		}
		widened, widenedPlain, gathered := make([]int64, n), make([]int64, n), make([]int64, n)
		f.Widen(widened, base, step)
		f.widenPlain(widenedPlain, 0, base, step)
		f.Gather(gathered, allRows[:n], base, step)
		if !slices.Equal(widened, wide) || !slices.Equal(widenedPlain, wide) || !slices.Equal(gathered, wide) {
			t.Fatalf("width %d: values differ", f.Width)
		}
		rows := want.AppendRows(nil)
		f.Gather(gathered, rows, base, step)
		selected, ok := f.Select(make([]int64, len(rows)+SelectSlack), &want, n, base, step)
		if ok && !slices.Equal(selected, gathered[:len(rows)]) {
			t.Fatalf("width %d: selected values differ", f.Width)
		}
	}
}

func TestBitsRanges(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for range 1000 {
		lo := rng.IntN(BlockDocs + 1)
		hi := min(BlockDocs, lo+rng.IntN(1<<rng.IntN(13)))
		var b Bits
		b.SetRange(lo, hi)
		if !slices.Equal(b.AppendRows(nil), allRows[lo:hi]) || b.Count() != hi-lo || b.Empty() != (lo == hi) {
			t.Fatalf("[%d, %d) gives %v", lo, hi, b.AppendRows(nil))
		}
	}
}

func TestRowsOfAnyDensity(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range 100 {
		var b Bits
		want, density := []uint16{7}, rng.Float64()
		for row := range uint16(BlockDocs) {
			if rng.Float64() < density {
				b.Set(uint32(row))
				want = append(want, row)
			}
		}
		if got := b.AppendRows([]uint16{7}); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func BenchmarkUnpack(b *testing.B) {
	var p Pack
	data := withSlack(p.Append(nil, 7))
	b.Run("kernel", func(b *testing.B) {
		for b.Loop() {
			p.Unpack(data, 7)
			p.Accumulate(0)
		}
	})
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			unpackPlain(&p, data, 7)
			Accumulate(p[:], 0)
		}
	})
}

func BenchmarkMatchRange(b *testing.B) {
	var out Bits
	for _, width := range []int{1, 2, 4, 8} {
		f, _ := randomFixed(rand.New(rand.NewPCG(5, 5)), BlockDocs, width)
		b.Run(fmt.Sprintf("kernel/%d", width), func(b *testing.B) {
			for b.Loop() {
				f.MatchRange(&out, BlockDocs, 10, 200)
			}
		})
		b.Run(fmt.Sprintf("plain/%d", width), func(b *testing.B) {
			for b.Loop() {
				f.matchRangePlain(&out, 0, BlockDocs, 10, 200)
			}
		})
	}
}

func BenchmarkWiden(b *testing.B) {
	f, _ := randomFixed(rand.New(rand.NewPCG(5, 5)), BlockDocs, 4)
	out := make([]int64, BlockDocs)
	b.Run("kernel", func(b *testing.B) {
		for b.Loop() {
			f.Widen(out, 7, 3)
		}
	})
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			f.widenPlain(out, 0, 7, 3)
		}
	})
}

// BenchmarkMemory is how fast one core reads what no cache holds: the floor for any scan.
func BenchmarkMemory(b *testing.B) {
	data := bytes.Repeat([]byte{1}, 1<<30)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		bytes.IndexByte(data, 0)
	}
}

func TestBitsCombineRowByRow(t *testing.T) {
	rng := rand.New(rand.NewPCG(15, 15))
	for range 50 {
		var a, b Bits
		for i := range a {
			a[i], b[i] = rng.Uint64(), rng.Uint64()
		}
		and, andNot, or := a, a, a
		and.And(&b)
		andNot.AndNot(&b)
		or.Or(&b)
		count := 0
		for row := range uint32(BlockDocs) {
			x, y := a.Has(row), b.Has(row)
			if and.Has(row) != (x && y) || andNot.Has(row) != (x && !y) || or.Has(row) != (x || y) {
				t.Fatalf("row %d is wrong", row)
			}
			if x {
				count++
			}
		}
		if a.Count() != count {
			t.Fatalf("counted %d rows, want %d", a.Count(), count)
		}
	}
}
