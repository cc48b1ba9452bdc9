package vector

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/taut-search/taut/engine/spelling/numeral"
)

// A vector arrives as text, such as [0.5, -0.012345678918063641]. Its spelling is what that text has beyond
// the values, so that the text can be given back byte for byte without being stored:
//
//	spelling = lead:text separator:text number* trail:text
//	number   = decimals:u8 | (withExcess+decimals):u8 excess:varint | verbatim:u8 text
//	text     = length:uvarint bytes
//
// A number is its value, rounded to some decimals. That holds for the shortest digits of a float32,
// and for all the digits that a client prints if it widens one first. Other digits have an excess over that.
const (
	mostDecimals = numeral.MostDecimals
	withExcess   = 32
	verbatim     = 255
)

// List is a list of numbers that was read from text. Its memory is reused.
type List struct {
	Values []float32
	// Spelling is empty if it was not asked for, or if the separators differ.
	Spelling []byte
}

// Parse reads numbers between brackets, and reports false for anything else. A number that is too large becomes infinite.
func (l *List) Parse(text []byte, spell bool) bool {
	l.Values, l.Spelling = l.Values[:0], l.Spelling[:0]
	if len(text) < 2 || text[0] != '[' || text[len(text)-1] != ']' {
		return false
	}
	at := skipSpace(text, 1)
	if at == len(text)-1 {
		return true
	}
	separator := separatorOf(text)
	if spell {
		l.Spelling = appendText(appendText(l.Spelling, text[1:at]), separator)
	}
	for {
		n, end := readDecimal(text, at)
		value, isExact := n.float()
		if !isExact {
			wide, err := strconv.ParseFloat(string(text[at:end]), 32)
			if err != nil && !math.IsInf(wide, 0) {
				return false
			}
			value = float32(wide)
		}
		l.Values = append(l.Values, value)
		if spell {
			l.Spelling = n.appendSpelling(l.Spelling, value, text[at:end])
		}
		comma := skipSpace(text, end)
		if text[comma] != ',' {
			l.Spelling = appendText(l.Spelling, text[end:comma])
			l.Spelling = l.Spelling[:len(l.Spelling)*oneIf(spell)]
			return comma == len(text)-1
		}
		at = skipSpace(text, comma+1)
		spell = spell && at-end == len(separator) && (len(separator) == 1 || bytes.Equal(text[end:at], separator))
	}
}

// skipSpace relies on the text's closing bracket to stop.
func skipSpace(text []byte, at int) int {
	for text[at] <= ' ' {
		at++
	}
	return at
}

// separatorOf returns the first comma, with the space around it.
func separatorOf(text []byte) []byte {
	comma := bytes.IndexByte(text, ',')
	if comma < 0 {
		return nil
	}
	start := comma
	for text[start-1] <= ' ' {
		start--
	}
	return text[start:skipSpace(text, comma+1)]
}

func appendText(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// decimal is ±digits / 10^decimals.
type decimal struct {
	digits   uint64
	decimals int
	sign     uint32 // as a float32 has it
	plain    bool   // printing the fields above gives the text back
}

// readDecimal reads the characters that a number can have.
func readDecimal(text []byte, at int) (n decimal, end int) {
	negative := oneIf(text[at] == '-')
	start := at + negative
	n.sign, n.plain = uint32(negative)<<31, true
	if text[start] == '0' {
		end = start + 1
	} else {
		end = n.readDigits(text, start)
	}
	n.plain = n.plain && end > start
	if text[end] == '.' {
		point := end
		end = n.readDigits(text, point+1)
		n.decimals = end - point - 1
		n.plain = n.plain && n.decimals > 0 && n.decimals <= mostDecimals
	}
	for c := text[end]; c != ',' && (c-'0' <= 9 || c|0x20 == 'e' || c == '+' || c == '-'); c = text[end] {
		n.plain = false
		end++
	}
	return n, end
}

// readDigits takes eight digits at a time, where the text is long enough.
func (n *decimal) readDigits(text []byte, at int) (end int) {
	const eachByte = 0x0101010101010101
	for count := 8; count == 8; at += count {
		var eight uint64
		if at+8 <= len(text) {
			eight = le.Uint64(text[at:])
		} else {
			var last [8]byte
			copy(last[:], text[at:])
			eight = le.Uint64(last[:])
		}
		eight ^= '0' * eachByte
		count = bits.TrailingZeros64(((eight+(0x80-10)*eachByte)|eight)&(0x80*eachByte)) / 8
		eight <<= 64 - 8*count
		eight = (eight*10 + eight>>8) & 0x00ff00ff00ff00ff
		eight = (eight*100 + eight>>16) & 0x0000ffff0000ffff
		overflow, shifted := bits.Mul64(n.digits, powersOfTen[count])
		n.digits = shifted + (eight*10000+eight>>32)&0xffffffff
		if overflow|shifted>>63 != 0 {
			n.plain = false
		}
	}
	return at
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

var powersOfTenth = func() (tenths [mostDecimals + 1]float64) {
	for i := range tenths {
		tenths[i] = math.Pow10(-i)
	}
	return tenths
}()

// float rounds twice, through a float64. That is right unless the first result is nearly halfway between two float32s.
func (n *decimal) float() (value float32, isExact bool) {
	const extraBits, doubt = 29, 16
	if !n.plain {
		return 0, false
	}
	wide := float64(n.digits) * powersOfTenth[n.decimals]
	extra := math.Float64bits(wide) & (1<<extraBits - 1)
	return math.Float32frombits(math.Float32bits(float32(wide)) | n.sign), extra-(1<<(extraBits-1)-doubt) > 2*doubt
}

func (n *decimal) appendSpelling(dst []byte, value float32, text []byte) []byte {
	if !n.plain || n.digits == 0 && n.sign != 0 { // a byte has no minus zero
		return appendText(append(dst, verbatim), text)
	}
	if excess := int64(n.digits - digitsOf(value, n.decimals)); excess != 0 {
		return binary.AppendVarint(append(dst, byte(withExcess+n.decimals)), excess)
	}
	return append(dst, byte(n.decimals))
}

// digitsOf returns |value| × 10^decimals, rounded. It uses integers, so that every processor agrees.
func digitsOf(value float32, decimals int) uint64 {
	const mantissaBits, bias = 23, 127
	all := math.Float32bits(value)
	high, low := bits.Mul64(uint64(all&(1<<mantissaBits-1)|1<<mantissaBits), numeral.PowersOfFive[decimals])
	switch shift := bias + mantissaBits - int(all>>mantissaBits&0xff) - decimals - 1; { // one bit is kept to round by
	case shift < 0:
		return low << (-shift - 1)
	case shift < 64:
		return ((high<<(64-shift) | low>>shift) + 1) >> 1
	default:
		return (high>>(shift-64) + 1) >> 1
	}
}

// AppendSpelled appends the text that Parse read some values and their spelling from.
func AppendSpelled(dst []byte, values []float32, spelling []byte) []byte {
	nextText := func() []byte {
		length, size := binary.Uvarint(spelling)
		text := spelling[size:][:length]
		spelling = spelling[size+len(text):]
		return text
	}
	dst = append(append(dst, '['), nextText()...)
	separator := nextText()
	for i, value := range values {
		if i > 0 {
			dst = append(dst, separator...)
		}
		kind := int(spelling[0])
		spelling = spelling[1:]
		switch {
		case kind == verbatim:
			dst = append(dst, nextText()...)
		case kind >= withExcess:
			excess, size := binary.Varint(spelling)
			spelling = spelling[size:]
			dst = numeral.Append(dst, value < 0, digitsOf(value, kind-withExcess)+uint64(excess), kind-withExcess)
		default:
			dst = numeral.Append(dst, value < 0, digitsOf(value, kind), kind)
		}
	}
	return append(append(dst, nextText()...), ']')
}
