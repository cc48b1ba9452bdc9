package codec

import (
	"math/bits"
	"slices"
	"unsafe"
)

// The engine filters, sorts and aggregates in blocks of BlockDocs documents:
// their bits fill eight cache lines, and a row number fits in two bytes.
const (
	BlockShift = 12
	BlockDocs  = 1 << BlockShift
	BlockWords = BlockDocs / 64
)

// Bits is a set of rows: documents counted from the start of their block.
type Bits [BlockWords]uint64

// Set adds a row. Higher bits are ignored, so a document number will do.
func (b *Bits) Set(row uint32) { b[row>>6%BlockWords] |= 1 << (row & 63) }

// Has tests a row. Higher bits are ignored, so a document number will do.
func (b *Bits) Has(row uint32) bool { return b[row>>6%BlockWords]>>(row&63)&1 != 0 }

// SetRange adds the rows in [lo, hi).
func (b *Bits) SetRange(lo, hi int) {
	if lo >= hi {
		return
	}
	first, last := lo>>6, (hi-1)>>6
	head, tail := ^uint64(0)<<(lo&63), ^uint64(0)>>(-hi&63)
	if first == last {
		b[first] |= head & tail
		return
	}
	b[first] |= head
	for i := first + 1; i < last; i++ {
		b[i] = ^uint64(0)
	}
	b[last] |= tail
}

// And keeps the rows that are also in other.
func (b *Bits) And(other *Bits) {
	if hasAVX2 {
		andAVX2(b, other)
		return
	}
	for i := range b {
		b[i] &= other[i]
	}
}

// AndNot removes the rows of other.
func (b *Bits) AndNot(other *Bits) {
	if hasAVX2 {
		andNotAVX2(b, other)
		return
	}
	for i := range b {
		b[i] &^= other[i]
	}
}

// Or adds the rows of other.
func (b *Bits) Or(other *Bits) {
	if hasAVX2 {
		orAVX2(b, other)
		return
	}
	for i := range b {
		b[i] |= other[i]
	}
}

// Empty reports whether no row is set.
func (b *Bits) Empty() bool { return *b == Bits{} }

// Count returns the number of rows.
func (b *Bits) Count() int {
	if hasAVX2 {
		return countAVX2(b)
	}
	n := 0
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// filledWords has a bit for each word that is not zero. Loops go by it, as a test of each word would keep being mispredicted.
func (b *Bits) filledWords() uint64 {
	if hasAVX2 {
		return filledWordsAVX2(b)
	}
	var filled uint64
	for i, word := range b {
		filled |= (word | -word) >> 63 << i
	}
	return filled
}

// AppendRows appends the rows in ascending order.
func (b *Bits) AppendRows(dst []uint16) []uint16 {
	for filled := b.filledWords(); filled != 0; filled &= filled - 1 {
		i := bits.TrailingZeros64(filled) % BlockWords
		word := b[i]
		if word == ^uint64(0) {
			dst = append(dst, allRows[i*64:i*64+64]...)
			continue
		} else if bits.OnesCount64(word) > 8 {
			dst = appendManyRows(dst, word, i*64)
			continue
		}
		for ; word != 0; word &= word - 1 {
			dst = append(dst, uint16(i<<6|bits.TrailingZeros64(word)))
		}
	}
	return dst
}

// AppendDocs appends base plus each row, in ascending order.
func (b *Bits) AppendDocs(dst []uint32, base uint32) []uint32 {
	for filled := b.filledWords(); filled != 0; filled &= filled - 1 {
		i := bits.TrailingZeros64(filled) % BlockWords
		for word := b[i]; word != 0; word &= word - 1 {
			dst = append(dst, base+uint32(i<<6|bits.TrailingZeros64(word)))
		}
	}
	return dst
}

// appendManyRows takes a word a byte at a time: it stores eight rows, and keeps those that count.
func appendManyRows(dst []uint16, word uint64, first int) []uint16 {
	const lanes = 0x0001_0001_0001_0001
	n, base := len(dst), uint64(first)*lanes
	dst = slices.Grow(dst, 64)[:n+64]
	for range 8 {
		rows := (*[2]uint64)(unsafe.Pointer(&rowsOfByte[byte(word)]))
		*(*[2]uint64)(unsafe.Pointer((*[8]uint16)(dst[n:]))) = [2]uint64{rows[0] + base, rows[1] + base}
		n, base, word = n+bits.OnesCount8(byte(word)), base+8*lanes, word>>8
	}
	return dst[:n]
}

var rowsOfByte = func() (rows [256][8]uint16) {
	for set := range rows {
		for rest, n := uint8(set), 0; rest != 0; rest, n = rest&(rest-1), n+1 {
			rows[set][n] = uint16(bits.TrailingZeros8(rest))
		}
	}
	return rows
}()

var allRows = func() (rows [BlockDocs]uint16) {
	for i := range rows {
		rows[i] = uint16(i)
	}
	return rows
}()

// Retain removes each row for which keep(base + row) is false.
func (b *Bits) Retain(base uint32, keep func(doc uint32) bool) {
	for filled := b.filledWords(); filled != 0; filled &= filled - 1 {
		i := bits.TrailingZeros64(filled) % BlockWords
		for word := b[i]; word != 0; word &= word - 1 {
			if !keep(base + uint32(i<<6|bits.TrailingZeros64(word))) {
				b[i] &^= word & -word
			}
		}
	}
}
