package codec

import (
	"encoding/binary"
	"math"
)

// Fixed is an array of unsigned little-endian values of 0, 1, 2, 4 or 8 bytes.
// Whole bytes cost some disk, but a scan then compares 32 bytes an instruction
// and a lookup is one load.
type Fixed struct {
	Data  []byte
	Width int
}

// FixedWidth returns the narrowest width that holds largest.
func FixedWidth(largest uint64) int {
	switch {
	case largest == 0:
		return 0
	case largest <= math.MaxUint8:
		return 1
	case largest <= math.MaxUint16:
		return 2
	case largest <= math.MaxUint32:
		return 4
	default:
		return 8
	}
}

// AppendFixed appends one value.
func AppendFixed(dst []byte, v uint64, width int) []byte {
	return binary.LittleEndian.AppendUint64(dst, v)[:len(dst)+width]
}

// At returns one value.
func (f Fixed) At(i int) uint64 {
	return binary.LittleEndian.Uint64(f.Data[i*f.Width:]) & (1<<(8*uint(f.Width)) - 1)
}

// Gather sets dst[i] to base plus step times the value at indexes[i].
func (f Fixed) Gather(dst []int64, indexes []uint16, base, step int64) {
	dst, data := dst[:len(indexes)], f.Data
	switch f.Width {
	case 0:
		for i := range dst {
			dst[i] = base
		}
	case 1:
		for i, at := range indexes {
			dst[i] = base + step*int64(data[at])
		}
	case 2:
		for i, at := range indexes {
			dst[i] = base + step*int64(binary.LittleEndian.Uint16(data[2*int(at):2*int(at)+2]))
		}
	case 4:
		for i, at := range indexes {
			dst[i] = base + step*int64(binary.LittleEndian.Uint32(data[4*int(at):4*int(at)+4]))
		}
	default:
		for i, at := range indexes {
			dst[i] = base + step*int64(binary.LittleEndian.Uint64(data[8*int(at):8*int(at)+8]))
		}
	}
}

// Widen sets dst[i] to base plus step times value i.
func (f Fixed) Widen(dst []int64, base, step int64) {
	done := 0
	// The kernel multiplies 32 bits by 32.
	if hasAVX2 && len(dst) >= 4 && f.Width > 0 && f.Width < 8 && uint64(step) <= math.MaxUint32 {
		done = len(dst) &^ 3
		widenAVX2(&dst[0], &f.Data[:done*f.Width][0], done, f.Width, base, step)
	}
	f.widenPlain(dst, done, base, step)
}

func (f Fixed) widenPlain(dst []int64, from int, base, step int64) {
	for i := from; i < len(dst); i++ {
		dst[i] = base + step*int64(f.At(i))
	}
}

// SelectSlack is how many elements Select may overwrite beyond those that it returns.
const SelectSlack = 8

// Select is Gather for the members of a set, all of which must be below n. It returns the part of dst that
// they fill. It reports false, and does nothing, if there is no kernel for these values.
func (f Fixed) Select(dst []int64, set *Bits, n int, base, step int64) (_ []int64, ok bool) {
	if !hasAVX2 || n < 8 || f.Width == 0 || f.Width == 8 || uint64(step) > math.MaxUint32 {
		return nil, false
	}
	done := n &^ 7
	dst = dst[:set.Count()+SelectSlack]
	values := &f.Data[:done*f.Width][0]
	if hasAVX512 {
		dst = dst[:selectAVX512(&dst[0], values, set, done/8, f.Width, base, step)]
	} else {
		dst = dst[:selectAVX2(&dst[0], values, set, done/8, f.Width, base, step, &lanesOfNibble)]
	}
	for i := done; i < n; i++ {
		if set.Has(uint32(i)) {
			dst = append(dst, base+step*int64(f.At(i)))
		}
	}
	return dst, true
}

// lanesOfNibble has, for each set of four 64-bit lanes, their 32-bit halves in order.
var lanesOfNibble = func() (lanes [16][8]uint32) {
	for set := range lanes {
		for i, row := range rowsOfByte[set][:4] {
			lanes[set][2*i], lanes[set][2*i+1] = 2*uint32(row), 2*uint32(row)+1
		}
	}
	return lanes
}()

// MatchRange makes out the set of the indexes below n whose value is in
// [lo, hi]. Both bounds must fit the width, and n must not exceed BlockDocs.
func (f Fixed) MatchRange(out *Bits, n int, lo, hi uint64) {
	*out = Bits{}
	done := 0
	if hasAVX2 && n >= 64 && f.Width > 0 {
		done = min(n, BlockDocs) &^ 63
		matchRangeAVX2(out, &f.Data[:done*f.Width][0], done/64, f.Width, lo, hi-lo)
	}
	f.matchRangePlain(out, done, n, lo, hi)
}

func (f Fixed) matchRangePlain(out *Bits, from, n int, lo, hi uint64) {
	for i := from; i < n; i++ {
		var match uint64
		if f.At(i)-lo <= hi-lo {
			match = 1
		}
		out[i>>6] |= match << (i & 63)
	}
}
