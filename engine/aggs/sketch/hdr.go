package sketch

import (
	"math"
	"math/bits"
)

// HDR rounds numbers that are not negative down to some significant decimal
// digits, and reads a Digest of those as an HdrHistogram would.
type HDR struct{ Digits int }

// fractionBits is how many bits after a number's first are kept.
func (h HDR) fractionBits() int { return bits.Len64(2*uint64(math.Pow10(h.Digits))-1) - 1 }

// Rounder returns the function that rounds a number.
func (h HDR) Rounder() func(float64) float64 {
	mask := ^uint64(0) << (52 - h.fractionBits())
	return func(x float64) float64 { return math.Float64frombits(math.Float64bits(x) & mask) }
}

// step returns the distance from a rounded number to the next.
func (h HDR) step(x float64) float64 {
	_, exponent := math.Frexp(x)
	return math.Ldexp(1, exponent-1-h.fractionBits())
}

// Quantile returns the highest number that rounds as the one at a share q does.
// The step of the smallest number is the unit in which that is counted.
func (h HDR) Quantile(d Digest, q float64) float64 {
	wanted, unit := int64(float64(q*float64(d.Count()))+0.5), 0.0
	for _, c := range d {
		if unit == 0 && c.Mean > 0 {
			unit = h.step(c.Mean)
		}
		wanted -= c.Weight
		if wanted <= 0 && (q == 0 || c.Mean == 0) {
			return c.Mean
		} else if wanted <= 0 {
			return c.Mean + (h.step(c.Mean) - unit)
		}
	}
	return math.NaN()
}

// Share returns the share of numbers that do not round to more than x.
func (h HDR) Share(d Digest, x float64) float64 {
	var count int64
	for _, c := range d {
		if c.Mean <= x {
			count += c.Weight
		}
	}
	return float64(count) / float64(d.Count())
}
