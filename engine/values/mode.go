package values

import (
	"math"

	"github.com/taut-search/taut/engine/document"
)

// Mode makes one value of a document's several. Terms take only Min and Max.
type Mode uint8

// The modes. Avg and Median of integers round half up.
const (
	Min Mode = iota
	Max
	Sum
	Avg
	Median
)

// Reduce returns the one value for ascending numbers, of which there is at least one.
func (m Mode) Reduce(encoding document.Encoding, numbers []int64) int64 {
	switch n := len(numbers); {
	case m == Min || n == 1:
		return numbers[0]
	case m == Max:
		return numbers[n-1]
	case m == Sum:
		return sumDividedBy(encoding, numbers, 1)
	case m == Avg:
		return sumDividedBy(encoding, numbers, n)
	default:
		middle := numbers[(n-1)/2 : n/2+1]
		return sumDividedBy(encoding, middle, len(middle))
	}
}

func sumDividedBy(encoding document.Encoding, numbers []int64, n int) int64 {
	var whole int64
	var fractional float64
	for _, v := range numbers {
		whole += v
		fractional += encoding.Float(v)
	}
	switch {
	case encoding == document.Float32:
		return document.EncodeFloat32(float32(fractional / float64(n)))
	case encoding == document.Float64:
		return document.EncodeFloat64(fractional / float64(n))
	case encoding == document.Unsigned && len(numbers) > 1:
		return document.EncodeUnsigned(uint64(min(fractional/float64(n)+0.5, 0x1p64-0x1p11)))
	case n == 1:
		return whole
	}
	return int64(math.Floor(float64(whole)/float64(n) + 0.5))
}
