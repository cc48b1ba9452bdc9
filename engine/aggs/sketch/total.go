package sketch

import (
	"math"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/document"
)

// Total is a compensated sum: Lost gathers what rounding drops from Rounded.
type Total struct{ Rounded, Lost float64 }

// Plus is Knuth's two-sum. Unlike Kahan's, its next step need not wait for the correction.
func (t Total) Plus(x float64) Total {
	sum := t.Rounded + x
	taken := sum - t.Rounded
	return Total{sum, t.Lost + ((t.Rounded - (sum - taken)) + (x - taken))}
}

// Merge returns the sum of both.
func (t Total) Merge(other Total) Total {
	t.Lost += other.Lost
	return t.Plus(other.Rounded)
}

// PlusAll adds float64 values that are encoded.
func (t Total) PlusAll(encoded []int64) Total {
	rounded, lost, rest := codec.SumDoubles(encoded)
	for lane := 0; len(rest) < len(encoded) && lane < len(rounded); lane++ {
		t = t.Merge(Total{Rounded: rounded[lane], Lost: lost[lane]})
	}
	for _, n := range rest {
		t = t.Plus(document.DecodeFloat64(n))
	}
	return t
}

// Value returns the sum.
func (t Total) Value() float64 {
	if math.IsNaN(t.Lost) { // the sum overflowed
		return t.Rounded
	}
	return t.Rounded + t.Lost
}
