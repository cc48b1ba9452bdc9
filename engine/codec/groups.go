package codec

import "encoding/binary"

// groupSize is small enough that one large value widens few others.
const groupSize = 32

// AppendGroups appends any number of values in groups that each have their own
// bit width. A reader can pick single values out without decoding the rest.
//
//	groups = (width:u8 value:bits(width){32})*   the last group may be short
func AppendGroups(dst []byte, values []uint32) []byte {
	for len(values) > 0 {
		group := values[:min(groupSize, len(values))]
		values = values[len(group):]
		width := uint(Width(group))
		dst = append(dst, byte(width))
		var pending uint64
		var filled uint
		for _, v := range group {
			pending |= uint64(v) << (filled & 63)
			filled += width
			if filled >= 32 {
				dst = binary.LittleEndian.AppendUint32(dst, uint32(pending))
				pending >>= 32
				filled -= 32
			}
		}
		for range (filled + 7) / 8 {
			dst = append(dst, byte(pending))
			pending >>= 8
		}
	}
	return dst
}

// ReadGroups fills dst with all the values of one AppendGroups call, and returns
// the bytes that follow them.
func ReadGroups(dst []uint32, src []byte) []byte {
	for len(dst) > 0 {
		n, width := min(groupSize, len(dst)), int(src[0])
		readBits(dst[:n], src[1:], 0, width)
		dst, src = dst[n:], src[1+(n*width+7)/8:]
	}
	return src
}

// Groups reads chosen values of one AppendGroups call, front to back.
type Groups struct {
	src   []byte
	first int // the index of the first value in src
}

// NewGroups returns a reader at the first value.
func NewGroups(src []byte) Groups { return Groups{src: src} }

// Reaching returns a reader at the group of a value that is not before g's.
func (g Groups) Reaching(index int) Groups {
	for index >= g.first+groupSize {
		g = Groups{g.src[1+int(g.src[0])*groupSize/8:], g.first + groupSize}
	}
	return g
}

// At returns a value of the group that has been reached.
func (g Groups) At(index int) uint32 {
	width := uint(g.src[0])
	at := uint(index) % groupSize * width
	return uint32(binary.LittleEndian.Uint64(g.src[1+at>>3:]) >> (at & 7) & (1<<(width&63) - 1))
}

// Read fills dst with the values from index on. Indexes must not go back.
func (g *Groups) Read(dst []uint32, index int) {
	for len(dst) > 0 {
		*g = g.Reaching(index)
		n := min(len(dst), g.first+groupSize-index)
		readBits(dst[:n], g.src[1:], index-g.first, int(g.src[0]))
		dst, index = dst[n:], index+n
	}
}

func readBits(dst []uint32, src []byte, index, width int) {
	mask, at := uint32(uint64(1)<<(width&63)-1), uint(index*width)
	for i := range dst {
		dst[i] = uint32(binary.LittleEndian.Uint64(src[at>>3:])>>(at&7)) & mask
		at += uint(width)
	}
}
