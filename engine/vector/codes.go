package vector

import "math"

// block holds the one-bit codes of 32 members of a list:
//
//	block = signs:u8{width/8 × 32} factor:f32{32} addend:f32{32} doc:u32{32}
//
// A code is the signs b of the residual r, which is the point less the list's centroid c.
// With the factor |r|² / Σ|rᵢ|, any product v·r is about factor × v·b. The addend holds the
// terms of a closeness that do not depend on the target. An unused slot's is minus infinity.
//
// Each 32 bytes of signs are eight dimensions of all the codes, so that one shuffle looks
// up four dimensions of them all.
type block []byte

const blockCodes = 32

func blockSize(width int) int { return width/8*blockCodes + 3*4*blockCodes }

// columnOf returns a slot's place among 32 bytes. The kernels add up even and odd bytes apart.
func columnOf(slot int) int { return slot%16*2 + slot/16 }

func (b block) factors() []float32 { return view[float32](b[len(b)-12*blockCodes:])[:blockCodes] }
func (b block) addends() []float32 { return view[float32](b[len(b)-8*blockCodes:])[:blockCodes] }
func (b block) docs() []uint32     { return view[uint32](b[len(b)-4*blockCodes:]) }

var minusInfinity = float32(math.Inf(-1))

func (b block) clear() {
	clear(b)
	for slot := range blockCodes {
		b.addends()[slot] = minusInfinity
	}
}

// encode fills a slot, and returns the residual's squared length.
func (b block) encode(slot int, doc uint32, residual, centroid []float32, byDistance bool) float32 {
	var magnitudes, centroidBySigns float32
	for group := range len(residual) / 8 {
		r, c := (*[8]float32)(residual[8*group:]), (*[8]float32)(centroid[8*group:])
		var negatives uint32
		var magnitude, bySigns float32
		for i := range 8 {
			sign := math.Float32bits(r[i]) & (1 << 31)
			negatives = negatives>>1 | sign
			magnitude += math.Float32frombits(math.Float32bits(r[i]) ^ sign)
			bySigns += math.Float32frombits(math.Float32bits(c[i]) ^ sign)
		}
		b[group*blockCodes+columnOf(slot)] = ^byte(negatives >> 24)
		magnitudes, centroidBySigns = magnitudes+magnitude, centroidBySigns+bySigns
	}
	squaredLength := Dot(residual, residual)
	factor, addend := squaredLength/max(magnitudes, leastStep), float32(0)
	if byDistance { // −|q−x|²/2 = −|q−c|²/2 − |r|²/2 + (q−c)·r
		addend = -squaredLength/2 - factor*centroidBySigns
	}
	b.factors()[slot], b.addends()[slot], b.docs()[slot] = factor, addend, doc
	return squaredLength
}

// lookupTable gives a target's product with any code. For each four dimensions it has
// 16 bytes, one for each choice of signs. The product is sum × scale + offset.
type lookupTable struct {
	entries       []byte
	scale, offset float32
	variance      float32 // that rounding adds to a product
}

const (
	lookupPerDim = 4
	// An entry is at most 63, so four fit in a byte, and those of 4,096 dimensions in 16 bits.
	// Rounding four values can add 2.
	largestEntry = 61
)

func (t *lookupTable) set(target []float32) {
	var largest uint32
	for i := 0; i < len(target); i += 4 {
		v := (*[4]float32)(target[i:])
		largest = max(largest, math.Float32bits(abs(v[0])+abs(v[1])+abs(v[2])+abs(v[3])))
	}
	step := max(math.Float32frombits(largest)/largestEntry, leastStep)
	entries, perStep, magnitudes := resize(&t.entries, len(target)*lookupPerDim), 1/step, int64(0)
	level := func(v float32) int64 { return int64(int32(v*perStep+zeroLevel+0.5)) - zeroLevel }
	for i := 0; i < len(target); i += 4 {
		v := (*[4]float32)(target[i:])
		a, b, c, d := level(v[0]), level(v[1]), level(v[2]), level(v[3])
		lift := -min(a, 0) - min(b, 0) - min(c, 0) - min(d, 0) // so that no entry is negative
		magnitudes += a + b + c + d + 2*lift
		// Eight entries are computed at once. Each constant has a 1 in those that take the dimension.
		eight := lift*0x0101010101010101 + a*0x0100010001000100 + b*0x0101000001010000 + c*0x0101010100000000
		le.PutUint64(entries[i*lookupPerDim:], uint64(eight))
		le.PutUint64(entries[i*lookupPerDim+8:], uint64(eight+d*0x0101010101010101))
	}
	t.scale, t.offset, t.variance = 2*step, -float32(magnitudes)*step, float32(len(target))*step*step/12
}
