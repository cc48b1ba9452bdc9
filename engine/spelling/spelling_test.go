package spelling

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taut-search/taut/engine/document"
)

func TestNumbersPrintAsExactFractionsDo(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var p Printer
	for range 30_000 {
		n, decimals := int64(rng.Uint64())>>rng.IntN(64), rng.IntN(12)
		exact := new(big.Rat).SetFrac(big.NewInt(n), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(decimals)), nil))
		if got := string(p.Append(nil, Form{Kind: Scaled, Decimals: uint8(decimals)}, n)); got != exact.FloatString(decimals) {
			t.Fatalf("%d with %d decimals is %s", n, decimals, got)
		}
		x := float64(float32(rng.ExpFloat64() * math.Pow10(rng.IntN(9)-4)))
		want := new(big.Rat).SetFloat64(x).FloatString(decimals)
		for kind, number := range map[Kind]int64{Float32: document.EncodeFloat32(float32(-x)), Float64: document.EncodeFloat64(-x)} {
			if got := string(p.Append(nil, Form{Kind: kind, Decimals: uint8(decimals)}, number)); got != "-"+want {
				t.Fatalf("%v with %d decimals is %s", -x, decimals, got)
			}
		}
	}
}

func TestTimesPrintAsGoDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	var p Printer
	var nanos int64
	for range 30_000 {
		nanos += int64(rng.Uint64()) >> rng.IntN(40)
		form := Form{Kind: Nanos, Decimals: uint8(rng.IntN(10)), Separator: 'T', Offset: int16(rng.IntN(1600) - 800)}
		layout := strings.TrimSuffix("2006-01-02T15:04:05."+strings.Repeat("0", int(form.Decimals)), ".")
		at, number := time.Unix(0, nanos), nanos
		if rng.IntN(2) == 0 {
			form.Kind, number = Millis, nanos/2e5
			at = time.UnixMilli(number)
		}
		if got, want := string(p.Append(nil, form, number)), at.In(time.FixedZone("", 60*int(form.Offset))).Format(layout); got != want {
			t.Fatalf("%s prints as %s", want, got)
		}
	}
}

func TestGuess(t *testing.T) {
	const at = 1740989700250 // 2025-03-03T08:15:00.250Z
	for _, c := range []struct {
		text    string
		number  int64
		printed string
	}{
		{"0", 0, "0"},
		{strconv.Itoa(math.MinInt64), math.MinInt64, strconv.Itoa(math.MinInt64)},
		{"1.50", 150, "1.50"},
		{"1.50", document.EncodeFloat32(1.5), "1.50"},
		{"-0.0", document.EncodeFloat64(math.Copysign(0, -1)), "-0.0"},
		{"0.30000000000000004", document.EncodeFloat64(0.30000000000000004), "0.30000000000000004"},
		{"1e3", 1000, ""},
		{"007", 7, ""},
		{"1.5", 1, ""},
		{"", 0, ""},
		{"2025-03-03", at, "2025-03-03"},
		{"2025-03-03T08:15:00.250Z", at, "2025-03-03T08:15:00.250"},
		{"2025-03-03T08:15:00.250999Z", at, "2025-03-03T08:15:00.250"},
		{"2025-03-03 13:45:00.25+05:30", at, "2025-03-03 13:45:00.25"},
		{"2025-03-03T00:15:00-0800", at, "2025-03-03T00:15:00"},
		{"2025-03-03T08:15:00.250000007Z", at*1e6 + 7, "2025-03-03T08:15:00.250000007"},
		{"03/Mar/2025:08:15:00 +0000", at, ""},
		{"+10000-01-01T00:00:00Z", 253402300800000, ""},
	} {
		got := ""
		if form, found := Guess([]byte(c.text), c.number); found {
			got = string(new(Printer).Append(nil, form, c.number))
		}
		if got != c.printed {
			t.Errorf("%q gives %q, want %q", c.text, got, c.printed)
		}
	}
}
