// Package numeral prints decimal digits, eight at a time.
package numeral

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// MostDecimals is how many digits a number can have after its point: 5²⁷ fits in 64 bits.
const MostDecimals = 27

// PowersOfFive has one for each number of decimals.
var PowersOfFive = func() (fives [MostDecimals + 1]uint64) {
	for i, five := 0, uint64(1); i <= MostDecimals; i, five = i+1, five*5 {
		fives[i] = five
	}
	return fives
}()

var le = binary.LittleEndian

const zeros = 0x3030303030303030

// Scaled returns |value| × 10^decimals, rounded, or anything if that does not fit. It uses integers, so that every processor agrees.
func Scaled(value float64, decimals int) uint64 {
	const mantissaBits, bias = 52, 1023
	all := math.Float64bits(value)
	high, low := bits.Mul64(all&(1<<mantissaBits-1)|1<<mantissaBits, PowersOfFive[decimals])
	switch shift := bias + mantissaBits - int(all>>mantissaBits&0x7ff) - decimals - 1; { // one bit is kept to round by
	case shift < 0:
		return low << (-shift - 1)
	case shift < 64:
		return ((high<<(64-shift) | low>>shift) + 1) >> 1
	default:
		return (high>>(shift-64) + 1) >> 1
	}
}

// Append appends ±digits / 10^decimals, with exactly that many decimals.
func Append(dst []byte, negative bool, digits uint64, decimals int) []byte {
	sign := 0
	if negative { // Written so, it needs no branch, which the signs of a vector would defeat.
		sign = 1
	}
	dst = append(dst, '-')
	dst = dst[:len(dst)-1+sign]
	var text [32]byte
	le.PutUint64(text[:], zeros)
	le.PutUint64(text[8:], Eight(digits/1e16))
	le.PutUint64(text[16:], Eight(digits/1e8%1e8))
	le.PutUint64(text[24:], Eight(digits%1e8))
	point := len(text) - decimals
	if decimals < 20 && digits>>decimals >= PowersOfFive[decimals] { // it is 1 or more
		dst = append(dst, bytes.TrimLeft(text[:point], "0")...)
	} else {
		dst = append(dst, '0')
	}
	if decimals == 0 {
		return dst
	}
	return append(append(dst, '.'), text[point:]...)
}

// AppendShort is Append, but several times faster for a positive number of up to eight digits.
func AppendShort(dst []byte, negative bool, digits uint64, decimals int) []byte {
	if negative || digits >= 1e8 || decimals >= 8 {
		return Append(dst, negative, digits, decimals)
	}
	text, point := Eight(digits), 8-decimals
	leading := min(bits.TrailingZeros64(text^zeros)/8, point-1)
	dst = le.AppendUint64(dst, text>>(8*leading&63))[:len(dst)+point-leading]
	if decimals == 0 {
		return dst
	}
	return le.AppendUint64(dst, text>>(8*point&63)<<8|'.')[:len(dst)+1+decimals]
}

// Eight prints a number below 10⁸. It splits it into halves, and those twice more, all in one word.
func Eight(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	high := fours * 10486 >> 20 & 0x0000007f0000007f // each over 100
	return Pairs(high | (fours-100*high)<<16)
}

// Pairs prints four numbers below 100, which have 16 bits each.
func Pairs(twos uint64) uint64 {
	high := twos * 103 >> 10 & 0x000f000f000f000f // each over 10
	return high | (twos-10*high)<<8 | zeros
}
