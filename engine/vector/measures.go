package vector

import (
	"math"
	"math/bits"
)

// These are the measures that scripts take, whatever the field's similarity. Those of bytes and bits are exact.

// Product returns the dot product of two vectors. That of bits counts those which both have.
func (s Space) Product(a, b []byte) float64 {
	switch s.Element {
	case Float:
		return float64(s.Dot(a, b))
	case Byte:
		return float64(dotBytes(view[int8](a), view[int8](b)))
	}
	common := 0
	for i := range a {
		common += bits.OnesCount8(a[i] & b[i])
	}
	return float64(common)
}

// Length returns a vector's Euclidean length.
func (s Space) Length(vector []byte) float64 { return math.Sqrt(s.Product(vector, vector)) }

// Distance returns the Euclidean distance of two vectors.
func (s Space) Distance(a, b []byte) float64 {
	switch s.Element {
	case Float:
		return math.Sqrt(float64(s.SquaredDistance(a, b)))
	case Byte:
		return math.Sqrt(s.Product(a, a) + s.Product(b, b) - 2*s.Product(a, b))
	}
	return math.Sqrt(float64(Hamming(a, b)))
}

// Manhattan returns the sum of the differences between two vectors' values.
func (s Space) Manhattan(a, b []byte) float64 {
	switch s.Element {
	case Float:
		return manhattan(view[float32](a), view[float32](b))
	case Byte:
		return manhattan(view[int8](a), view[int8](b))
	}
	return float64(Hamming(a, b))
}

// manhattan keeps four sums, so that an addition need not wait for the one before it.
func manhattan[T float32 | int8](a, b []T) float64 {
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += math.Abs(float64(a[0]) - float64(b[0]))
		s1 += math.Abs(float64(a[1]) - float64(b[1]))
		s2 += math.Abs(float64(a[2]) - float64(b[2]))
		s3 += math.Abs(float64(a[3]) - float64(b[3]))
	}
	for i := range a {
		s0 += math.Abs(float64(a[i]) - float64(b[i]))
	}
	return s0 + s1 + s2 + s3
}

// MaskedSum adds up the weights of the dimensions that are set in a vector of bits.
func MaskedSum(weights []float32, mask []byte) (sum float64) {
	for i, set := range mask {
		for ; set != 0; set &= set - 1 {
			sum += float64(weights[8*i+7-bits.TrailingZeros8(set)])
		}
	}
	return sum
}
