package codec

import "math"

// The functions here reduce or convert a block of numbers. Floats are in the encodings of
// engine/document, which flip all bits but the sign of a negative one.

// vectorPart returns how many of n numbers a kernel takes, four at a time.
func vectorPart(n int) int {
	if !hasAVX2 {
		return 0
	}
	return n &^ 3
}

// Summary is the bounds and the sum of some integers.
type Summary struct {
	Min, Max int64
	// The sum is High times 2^32, plus Low. Neither overflows for fewer than 2^31 numbers.
	Low, High int64
}

// Summarize returns the Summary of some integers.
func Summarize(numbers []int64) Summary {
	s, done := Summary{Min: math.MaxInt64, Max: math.MinInt64}, vectorPart(len(numbers))
	if done > 0 {
		var lanes [4][4]int64
		summarizeAVX2(&lanes, &numbers[0], done)
		for i := range 4 {
			s = Summary{Min: min(s.Min, lanes[0][i]), Max: max(s.Max, lanes[1][i]), Low: s.Low + lanes[2][i], High: s.High + lanes[3][i]}
		}
		s.High -= int64(done) << 31 // The kernel has no signed shift, so it adds this to each upper half.
	}
	return s.including(numbers[done:])
}

func (s Summary) including(numbers []int64) Summary {
	for _, n := range numbers {
		s = Summary{Min: min(s.Min, n), Max: max(s.Max, n), Low: s.Low + int64(uint32(n)), High: s.High + n>>32}
	}
	return s
}

// SumDoubles adds up the first encoded float64 values in four lanes, and returns those that it has left. Each
// lane has a rounded sum, and what rounding has dropped from that.
func SumDoubles(encoded []int64) (rounded, lost [4]float64, rest []int64) {
	done := vectorPart(len(encoded))
	if done > 0 {
		sumDoublesAVX2(&rounded, &lost, &encoded[0], done)
	}
	return rounded, lost, encoded[done:]
}

// WidenFloats turns the first encoded float32 values into encoded float64 values, in place, and returns those that it has left.
func WidenFloats(encoded []int64) (rest []int64) {
	done := vectorPart(len(encoded))
	if done > 0 {
		widenFloatsAVX2(&encoded[0], done)
	}
	return encoded[done:]
}
