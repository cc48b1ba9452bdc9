// Package codec holds the integer encodings of a segment, its lz4 decoder, and the kernels that
// read them. Each AVX2 kernel has a plain Go twin, which other processors run
// and which the tests compare it with.
//
// Decoders read whole words, so their input must be followed by Slack bytes of
// anything.
package codec

import (
	"encoding/binary"
	"math/bits"
)

// Slack is how far past its data a decoder may read.
const Slack = 64

// PackSize is the number of values in a Pack.
const PackSize = 256

const lanes = 8

// Pack is a full block of values. On disk they are bit-packed in eight
// interleaved lanes of 32-bit words: value i lies in lane i%8, so one shift of
// a vector register unpacks eight neighbours.
type Pack [PackSize]uint32

// PackedLength returns the bytes that a Pack takes at the given width.
func PackedLength(width int) int { return width * PackSize / 8 }

// Width returns the bits that the largest value needs.
func Width(values []uint32) int {
	var all uint32
	for _, v := range values {
		all |= v
	}
	return bits.Len32(all)
}

// Append appends the low width bits of each value.
func (p *Pack) Append(dst []byte, width int) []byte {
	var words [PackSize + lanes]uint32
	mask := uint64(1)<<width - 1
	for row := range PackSize / lanes {
		at, shift := row*width/32*lanes, uint(row*width%32)
		low, high := (*[lanes]uint32)(words[at:]), (*[lanes]uint32)(words[at+lanes:])
		for lane, v := range (*[lanes]uint32)(p[row*lanes:]) {
			wide := uint64(v) & mask << shift
			low[lane] |= uint32(wide)
			high[lane] |= uint32(wide >> 32)
		}
	}
	for _, word := range words[:width*lanes] {
		dst = binary.LittleEndian.AppendUint32(dst, word)
	}
	return dst
}

// Unpack reverses Append.
func (p *Pack) Unpack(src []byte, width int) {
	src = src[:PackedLength(width)+Slack]
	if hasAVX2 {
		unpackAVX2(p, &src[0], width)
	} else {
		unpackPlain(p, src, width)
	}
}

func unpackPlain(p *Pack, src []byte, width int) {
	mask := uint32(uint64(1)<<width - 1)
	for row := range PackSize / lanes {
		words, shift := src[row*width/32*lanes*4:][:2*lanes*4], uint(row*width%32)
		for lane := range lanes {
			low, high := binary.LittleEndian.Uint32(words[lane*4:]), binary.LittleEndian.Uint32(words[(lanes+lane)*4:])
			p[row*lanes+lane] = uint32((uint64(high)<<32|uint64(low))>>shift) & mask
		}
	}
}

// Accumulate turns gaps into ascending numbers: each value becomes the one
// before it, plus one, plus its gap. The first follows previous.
func (p *Pack) Accumulate(previous uint32) {
	if hasAVX2 {
		accumulateAVX2(p, previous)
	} else {
		Accumulate(p[:], previous)
	}
}

// Accumulate is Pack.Accumulate for any number of values.
func Accumulate(gaps []uint32, previous uint32) {
	for i, gap := range gaps {
		previous += gap + 1
		gaps[i] = previous
	}
}

// AppendPatched appends a pack whose few large values are set aside, so that
// they do not widen the rest:
//
//	patched = width:u8 count:u8 packed (index:u8 highBits:uvarint){count}
func (p *Pack) AppendPatched(dst []byte) []byte {
	// A patch costs about two bytes and a bit of width 32, but each is a scalar step to decode.
	const maxPatches = 12
	var byWidth [33]int
	for _, v := range p {
		byWidth[bits.Len32(v)]++
	}
	width, patches := 32, 0
	for width > 0 && patches+byWidth[width] <= maxPatches {
		patches += byWidth[width]
		width--
	}
	dst = p.Append(append(dst, byte(width), byte(patches)), width)
	for i := 0; patches > 0; i++ {
		if high := p[i] >> width; high != 0 {
			dst = binary.AppendUvarint(append(dst, byte(i)), uint64(high))
			patches--
		}
	}
	return dst
}

// UnpackPatched reverses AppendPatched.
func (p *Pack) UnpackPatched(src []byte) {
	width, patches := int(src[0]), src[1]
	p.Unpack(src[2:], width)
	src = src[2+PackedLength(width):]
	for range patches {
		high, n := binary.Uvarint(src[1:])
		p[src[0]] |= uint32(high) << width
		src = src[1+n:]
	}
}
