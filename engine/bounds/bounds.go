// Package bounds is interval arithmetic. From the least and greatest values of a
// block, it tells the most that a function or a script can make of a score, so
// that ranking can go on skipping.
package bounds

import "math"

// Range holds finite numbers from Lo to Hi, or is Unknown.
type Range struct{ Lo, Hi float64 }

// Unknown may hold anything, NaN and errors included. So does all that is computed from it.
var Unknown = Range{math.NaN(), math.NaN()}

// Exactly returns the range of one number.
func Exactly(x float64) Range { return Between(x, x) }

// Between returns the range of two numbers, in either order.
func Between(a, b float64) Range {
	if r := (Range{min(a, b), max(a, b)}); r.Within(math.Inf(1)) {
		return r
	}
	return Unknown
}

// Known reports whether r is not Unknown.
func (r Range) Known() bool { return !math.IsNaN(r.Lo) }

// Within reports whether every number's magnitude is below the limit.
func (r Range) Within(limit float64) bool { return -limit < r.Lo && r.Hi < limit }

// Join returns the range that holds both.
func (r Range) Join(other Range) Range { return Range{min(r.Lo, other.Lo), max(r.Hi, other.Hi)} }

// NotNegative returns Unknown if r may hold a negative number, which as a score is an error.
func (r Range) NotNegative() Range {
	if r.Lo >= 0 {
		return r
	}
	return Unknown
}

// Score returns the most that r gives as a score, which is infinite if it may give no valid one.
func (r Range) Score() float32 {
	if r.Lo >= 0 {
		return float32(r.Hi)
	}
	return float32(math.Inf(1))
}

// Through returns the range of a function that is monotonic on each side of zero.
func (r Range) Through(f func(float64) float64) Range {
	if !r.Known() {
		return Unknown
	}
	result := Between(f(r.Lo), f(r.Hi))
	if r.Lo < 0 && 0 < r.Hi {
		result = result.Join(Exactly(f(0)))
	}
	return result
}

// With is Through for a function that is so in each of two arguments.
func (r Range) With(other Range, f func(a, b float64) float64) Range {
	if !r.Known() {
		return Unknown
	}
	along := func(a float64) Range { return other.Through(func(b float64) float64 { return f(a, b) }) }
	result := along(r.Lo).Join(along(r.Hi))
	if r.Lo < 0 && 0 < r.Hi {
		result = result.Join(along(0))
	}
	return result
}

// Padded allows for a function, such as a logarithm, whose last bits are not monotonic.
func (r Range) Padded() Range {
	const slack = 0x1p-40
	return Between(r.Lo-math.Abs(r.Lo)*slack, r.Hi+math.Abs(r.Hi)*slack)
}
