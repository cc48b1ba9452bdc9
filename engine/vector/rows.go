package vector

import "math"

// row is a rotated point at seven bits a dimension:
//
//	row = level:u8{width} step:f32 squaredLength:f32
//
// A value is (level − 64) × step. The length is that of those values, so that two rows
// have a true distance, whose error shrinks as they near each other.
type row []byte

const (
	rowTrailer = 8
	zeroLevel  = 64
	topLevel   = 63 // above or below zeroLevel
)

func (r row) levels() []byte         { return r[:len(r)-rowTrailer] }
func (r row) step() float32          { return math.Float32frombits(le.Uint32(r[len(r)-rowTrailer:])) }
func (r row) squaredLength() float32 { return math.Float32frombits(le.Uint32(r[len(r)-4:])) }

// quantize makes the row stand for a point.
func (r row) quantize(point []float32) {
	var largest uint32 // floats without a sign are ordered as their bits are
	for _, v := range point {
		largest = max(largest, math.Float32bits(v)<<1)
	}
	step := max(math.Float32frombits(largest>>1)/topLevel, leastStep)
	levels, perStep, squares := r[:len(point)], 1/step, int32(0)
	for i, v := range point {
		level := int32(v*perStep+zeroLevel+0.5) & 127
		levels[i] = byte(level)
		squares += (level - zeroLevel) * (level - zeroLevel)
	}
	le.PutUint32(r[len(point):], math.Float32bits(step))
	le.PutUint32(r[len(point)+4:], math.Float32bits(float32(squares)*step*step))
}

// leastStep keeps the inverse of a step finite.
const leastStep = 1e-37

// addTo adds a multiple of the row's values to a point.
func (r row) addTo(point []float32, times float32) {
	step := r.step() * times
	for i, level := range r[:len(point)] {
		point[i] += levelValues[level] * step
	}
}

// levelValues saves a conversion, which is slower than a load.
var levelValues = func() (values [256]float32) {
	for level := range values {
		values[level] = float32(level - zeroLevel)
	}
	return values
}()

// table is rows of one width, end to end.
type table struct {
	data  []byte
	width int
}

func newTable(rows, width int) table { return table{make([]byte, rows*(width+rowTrailer)), width} }

func (t table) len() int      { return len(t.data) / (t.width + rowTrailer) }
func (t table) row(i int) row { return t.data[i*(t.width+rowTrailer):][:t.width+rowTrailer] }

// slice returns the rows [from, to).
func (t table) slice(from, to int) table {
	return table{t.data[from*(t.width+rowTrailer) : to*(t.width+rowTrailer)], t.width}
}

// probe is a row in the form in which it is compared with many others.
type probe struct {
	levels              []int8 // less zeroLevel
	excess              int32  // what the other rows' zeroLevel adds to a product of levels
	step, squaredLength float32
}

// The shares of a row's squared length that compare can subtract.
const (
	forProduct  = 0
	forDistance = 0.5 // gives minus half the squared distance, but for the probe's own length
)

func (p *probe) set(r row) {
	const eachByte, evenBytes, eachPair = 0x0101010101010101, 0x00ff00ff00ff00ff, 0x0001000100010001
	from := r.levels()
	to, sum := bytesOf(resize(&p.levels, len(from))), 0
	for i := 0; i < len(from); i += 8 {
		eight := le.Uint64(from[i:])
		le.PutUint64(to[i:], (eight+(0x80-zeroLevel)*eachByte)^0x80*eachByte)
		sum += int((eight&evenBytes + eight>>8&evenBytes) * eachPair >> 48)
	}
	p.excess = zeroLevel * int32(sum-zeroLevel*len(from))
	p.step, p.squaredLength = r.step(), r.squaredLength()
}

// ascending returns 0 to n−1, to pick all the rows of a table.
func ascending(scratch *[]uint32, n int) []uint32 {
	for i := len(*scratch); i < n; i++ {
		*scratch = append(*scratch, uint32(i))
	}
	return (*scratch)[:n]
}
