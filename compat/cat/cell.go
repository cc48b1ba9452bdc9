package cat

import (
	"cmp"
	"strconv"
	"time"

	"github.com/taut-search/taut/compat"
)

type kind uint8

const (
	null kind = iota
	text
	number
	decimal
	size
	duration
)

// Cell is one value of a table. The zero Cell has no value.
type Cell struct {
	kind   kind
	text   string
	number int64
}

// Text returns a cell that sorts alphabetically.
func Text(s string) Cell { return Cell{kind: text, text: s} }

// Int returns a cell that sorts by number.
func Int[N int | int64](n N) Cell { return Cell{kind: number, number: int64(n)} }

// Bytes returns a cell that obeys the bytes parameter.
func Bytes(n int64) Cell { return Cell{kind: size, number: n} }

// Duration returns a cell that obeys the time parameter.
func Duration(d time.Duration) Cell { return Cell{kind: duration, number: int64(d)} }

// Millis is Duration for a number of milliseconds.
func Millis(n int64) Cell { return Duration(time.Duration(n) * time.Millisecond) }

// Decimal returns a cell with two decimals, which sorts by number.
func Decimal(f float64) Cell {
	return Cell{kind: decimal, text: strconv.FormatFloat(f, 'f', 2, 64), number: int64(f * 100)}
}

// Bool returns a cell that says true or false.
func Bool(b bool) Cell { return Text(strconv.FormatBool(b)) }

func (c Cell) compare(other Cell) int {
	return cmp.Or(cmp.Compare(c.kind, other.kind), cmp.Compare(c.number, other.number), cmp.Compare(c.text, other.text))
}

func (c Cell) format(o *Options) string {
	switch {
	case c.kind == number:
		return strconv.FormatInt(c.number, 10)
	case c.kind == size && o.ByteUnit > 0:
		return strconv.FormatInt(c.number/o.ByteUnit, 10)
	case c.kind == size:
		return compat.FormatBytes(c.number)
	case c.kind == duration && o.TimeUnit > 0:
		return strconv.FormatInt(c.number/int64(o.TimeUnit), 10)
	case c.kind == duration:
		return compat.FormatDuration(time.Duration(c.number))
	default:
		return c.text
	}
}
