package table

import "math"

// remainder returns what math.Mod does, without its loop over the bits of the quotient. A fused
// multiply-add rounds only its result, and a remainder needs no rounding.
func remainder(x, y float64) float64 {
	const exactWholes = 1 << 52
	dividend, divisor := math.Abs(x), math.Abs(y)
	quotient := math.Floor(dividend / divisor)
	rest := math.FMA(-quotient, divisor, dividend)
	if rest < 0 { // the division has rounded up to a whole number
		rest = math.FMA(1-quotient, divisor, dividend)
	}
	if quotient >= exactWholes || math.IsNaN(rest) {
		return math.Mod(x, y)
	}
	return math.Copysign(rest, x)
}
