package segment

import (
	"math"
	"slices"

	"github.com/taut-search/taut/engine/codec"
)

// A column chooses a layout and a width for each block of 4,096 documents. A value is
// min + step * stored, in the fewest whole bytes that the block needs.
//
//	data   = (rows fixed{count} | nothing)*    nothing if counting: full, and row i stores i
//	rows   = nothing          full: every document has one value
//	       | word:u64{64}     marked: these documents have one value
//	       | row:u16{count}   listed: the document of each value; rare or repeated
//	blocks = (min:i64 max:i64 step:u64 offset:u64 count:u32 width:u8 layout:u8 sorted:u8 0:u8){blocks}
const blockEntryLength = 40

type layout uint8

const (
	listed layout = iota
	marked
	full
	counting // as sequence numbers mostly do
)

const markedLength = BlockDocs / 8

// ColumnWriter writes a column in document order.
type ColumnWriter struct {
	w      *Writer
	entry  *columnEntry
	block  int
	rows   []uint16
	values []int64
	data   []byte
	table  []byte
}

func (c *ColumnWriter) reset(w *Writer, entry *columnEntry) *ColumnWriter {
	c.w, c.entry, c.block, c.table = w, entry, 0, c.table[:0]
	entry.Min, entry.Max = math.MaxInt64, math.MinInt64
	return c
}

// Add appends a value. One document's values must ascend.
func (c *ColumnWriter) Add(doc uint32, value int64) {
	for int(doc/BlockDocs) > c.block {
		c.writeBlock()
	}
	c.rows, c.values = append(c.rows, uint16(doc%BlockDocs)), append(c.values, value)
}

// Close ends the column.
func (c *ColumnWriter) Close() {
	for c.block*BlockDocs < int(c.w.header.Docs) {
		c.writeBlock()
	}
	c.entry.Data = c.w.out.endSection()
	c.entry.Blocks = c.w.out.section(c.table)
}

func (c *ColumnWriter) writeBlock() {
	if len(c.values) == 0 {
		c.table = append(c.table, make([]byte, blockEntryLength)...)
	} else {
		c.writeValues()
	}
	c.block, c.rows, c.values = c.block+1, c.rows[:0], c.values[:0]
}

func (c *ColumnWriter) writeValues() {
	lo, hi := slices.Min(c.values), slices.Max(c.values)
	step := commonStep(c.values, lo)
	width := codec.FixedWidth(uint64(hi-lo) / step)
	shape := c.appendRows()
	if shape == full && countsUp(c.values, step) {
		shape = counting
	} else {
		c.appendValues(lo, step, width)
	}
	var sorted byte
	if slices.IsSorted(c.values) {
		sorted = 1
	}
	for _, v := range [...]uint64{uint64(lo), uint64(hi), step, c.w.out.offset()} {
		c.table = le.AppendUint64(c.table, v)
	}
	c.table = append(le.AppendUint32(c.table, uint32(len(c.values))), byte(width), byte(shape), sorted, 0)
	c.w.out.write(c.data)
	c.entry.Min, c.entry.Max = min(c.entry.Min, lo), max(c.entry.Max, hi)
	c.entry.Values += uint64(len(c.values))
}

func (c *ColumnWriter) appendValues(lo int64, step uint64, width int) {
	for _, v := range c.values {
		stored := uint64(v - lo)
		if step > 1 {
			stored /= step
		}
		c.data = codec.AppendFixed(c.data, stored, width)
	}
}

func countsUp(values []int64, step uint64) bool {
	for i := 1; i < len(values); i++ {
		if values[i] < values[i-1] || uint64(values[i]-values[i-1]) != step {
			return false
		}
	}
	return true
}

// appendRows starts the block's data with its rows in the smallest layout.
func (c *ColumnWriter) appendRows() layout {
	var set codec.Bits
	for _, row := range c.rows {
		set.Set(uint32(row))
	}
	c.data = c.data[:0]
	switch {
	case set.Count() < len(c.rows):
		c.entry.MultiValued = true
	case len(c.rows) == min(BlockDocs, int(c.w.header.Docs)-c.block*BlockDocs):
		return full
	case 2*len(c.rows) > markedLength:
		for _, word := range &set {
			c.data = le.AppendUint64(c.data, word)
		}
		return marked
	}
	for _, row := range c.rows {
		c.data = le.AppendUint16(c.data, row)
	}
	return listed
}

// commonStep returns the greatest common divisor of the values above lo.
func commonStep(values []int64, lo int64) uint64 {
	var step uint64
	for _, v := range values {
		for rest := uint64(v - lo); rest != 0; {
			step, rest = rest, step%rest
		}
		if step == 1 {
			break
		}
	}
	return max(step, 1)
}
