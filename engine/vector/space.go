// Package vector stores dense vectors, and finds the nearest ones to a target.
//
// A segment keeps each vector three times, at falling precision:
//
//   - exactly, as it was given. Every score comes from this copy.
//   - as a row of 7-bit levels, after a fixed rotation (rows.go).
//   - as one bit a dimension, in each of two k-means lists (codes.go).
//
// A search scans the lists whose centroids are nearest. A code that might beat the k-th
// best hit is estimated again from its row, and a row that still might is scored exactly.
// The codes are RaBitQ's (Gao and Long, 2024), and the second list is SOAR's (Sun et al., 2023).
package vector

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"
)

// Element is the type of a vector's values.
type Element uint8

// These numbers are stored, and must never change.
const (
	Float Element = iota // little-endian float32
	Byte                 // int8
	Bit                  // eight to a byte, the highest first
)

// Similarity says which vectors are near each other.
type Similarity uint8

// These numbers are stored, and must never change.
const (
	Euclidean  Similarity = iota // for bits, the Hamming distance
	Cosine                       // no vector may be zero
	DotProduct                   // floats must have the length 1
	InnerProduct
)

// Space describes all the vectors of a field.
type Space struct {
	Dims       uint32
	Element    Element
	Similarity Similarity
}

// Size returns the bytes of one vector.
func (s Space) Size() int {
	switch s.Element {
	case Float:
		return 4 * int(s.Dims)
	case Byte:
		return int(s.Dims)
	}
	return int(s.Dims) / 8
}

// Values returns a vector's numbers, which for bits are whole bytes. The result is
// either the vector's own memory or the scratch space, which is grown as needed.
func (s Space) Values(vector []byte, scratch *[]float32) []float32 {
	if s.Element == Float {
		return view[float32](vector)
	}
	values := resize(scratch, len(vector))
	for i, b := range vector {
		values[i] = float32(int8(b))
	}
	return values
}

// Append appends the vector that has the given Values.
func (s Space) Append(dst []byte, values []float32) []byte {
	if s.Element == Float {
		return append(dst, bytesOf(values)...)
	}
	for _, v := range values {
		dst = append(dst, byte(int8(v)))
	}
	return dst
}

// onSphere reports whether vectors are compared as if they had the length 1.
func (s Space) onSphere() bool {
	return s.Similarity == Cosine || s.Similarity == DotProduct && s.Element == Float
}

// byDistance reports whether the nearest vectors are those at the least distance.
func (s Space) byDistance() bool { return s.Similarity == Euclidean || s.onSphere() }

// Score turns a closeness into Elasticsearch's score, which is never negative.
func (s Space) Score(closeness float32) float32 {
	dims := float32(s.Dims)
	switch {
	case s.Element == Bit:
		return (dims + 2*closeness) / dims
	case s.Similarity == Euclidean:
		return 1 / (1 - 2*closeness)
	case s.onSphere():
		return max((1+closeness)/2, 0)
	case s.Similarity == DotProduct:
		return 0.5 + closeness/(dims*(1<<15))
	case closeness < 0:
		return 1 / (1 - closeness)
	}
	return closeness + 1
}

// ScoreAt returns the score of a vector at a distance, or with a cosine or a dot product.
func (s Space) ScoreAt(measure float32) float32 {
	switch {
	case s.Element == Bit:
		return s.Score(-measure / 2)
	case s.Similarity == Euclidean:
		return s.Score(-measure * measure / 2)
	}
	return s.Score(measure)
}

// Target is a vector that others are compared with. It is safe for concurrent use.
type Target struct {
	Space
	vector        []byte
	squaredLength float32
}

// NewTarget returns the Target that has the given Values.
func (s Space) NewTarget(values []float32) *Target {
	return &Target{Space: s, vector: s.Append(make([]byte, 0, s.Size()), values), squaredLength: Dot(values, values)}
}

// Closeness grows as a vector nears the target. It is the cosine, the dot product, or
// minus half the squared distance. It is the same on every processor.
func (t *Target) Closeness(vector []byte) float32 {
	switch {
	case t.Element == Bit:
		return -float32(Hamming(t.vector, vector)) / 2
	case t.Similarity == Euclidean:
		return -t.SquaredDistance(t.vector, vector) / 2
	case t.Similarity == Cosine:
		lengths := math.Sqrt(float64(t.squaredLength) * float64(t.Dot(vector, vector)))
		return min(float32(float64(t.Dot(t.vector, vector))/lengths), 1) // tiny values round badly
	}
	return t.Dot(t.vector, vector)
}

// Dot returns the dot product of two vectors of floats or of bytes.
func (s Space) Dot(a, b []byte) float32 {
	if s.Element == Float {
		return Dot(view[float32](a), view[float32](b))
	}
	return float32(dotBytes(view[int8](a), view[int8](b)))
}

// SquaredDistance returns the squared distance of two vectors of floats or of bytes.
func (s Space) SquaredDistance(a, b []byte) float32 {
	if s.Element == Float {
		return SquaredDistance(view[float32](a), view[float32](b))
	}
	x, y := view[int8](a), view[int8](b)
	return float32(dotBytes(x, x) + dotBytes(y, y) - 2*dotBytes(x, y))
}

// Hamming returns the number of bits in which two vectors differ.
func Hamming(a, b []byte) (distance int) {
	b = b[:len(a)]
	for ; len(a) >= 8; a, b = a[8:], b[8:] {
		distance += bits.OnesCount64(le.Uint64(a) ^ le.Uint64(b))
	}
	for i := range a {
		distance += bits.OnesCount8(a[i] ^ b[i])
	}
	return distance
}

var le = binary.LittleEndian

// view reads bytes as numbers in place. Both supported processors are little-endian.
func view[T any](data []byte) []T {
	var one T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(one)))
}

func bytesOf[T any](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}

// resize gives scratch space a length. Its contents are left as they are, or zero if it had to grow.
func resize[T any](scratch *[]T, length int) []T {
	if cap(*scratch) < length {
		*scratch = make([]T, length, length+length/4)
	}
	*scratch = (*scratch)[:length]
	return *scratch
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(max(x, 0)))) }

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
