package document

import "math"

// Encoding says what the int64 values of a numeric column stand for. Every
// encoding keeps order, so ranges and sorts never decode.
type Encoding uint8

// The encodings of numeric columns.
const (
	Integer Encoding = iota
	Float32
	Float64
	Unsigned
)

// EncodeFloat64 returns the column value of f.
func EncodeFloat64(f float64) int64 { return flip64(int64(math.Float64bits(f))) }

// DecodeFloat64 reverses EncodeFloat64.
func DecodeFloat64(n int64) float64 { return math.Float64frombits(uint64(flip64(n))) }

// EncodeFloat32 returns the column value of f, which fits in four bytes.
func EncodeFloat32(f float32) int64 { return int64(flip32(int32(math.Float32bits(f)))) }

// DecodeFloat32 reverses EncodeFloat32.
func DecodeFloat32(n int64) float32 { return math.Float32frombits(uint32(flip32(int32(n)))) }

// EncodeUnsigned returns the column value of u.
func EncodeUnsigned(u uint64) int64 { return int64(u) ^ math.MinInt64 }

// DecodeUnsigned reverses EncodeUnsigned.
func DecodeUnsigned(n int64) uint64 { return uint64(n ^ math.MinInt64) }

// Float returns the number that a column value stands for.
func (e Encoding) Float(n int64) float64 {
	switch e {
	case Float32:
		return float64(DecodeFloat32(n))
	case Float64:
		return DecodeFloat64(n)
	case Unsigned:
		return float64(DecodeUnsigned(n))
	default:
		return float64(n)
	}
}

// Negative floats order backwards as integers; flipping their magnitude mends that.
func flip64(n int64) int64 { return n ^ (n >> 63 & math.MaxInt64) }
func flip32(n int32) int32 { return n ^ (n >> 31 & math.MaxInt32) }
