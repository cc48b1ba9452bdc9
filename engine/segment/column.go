package segment

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/taut-search/taut/engine/codec"
)

// Column holds any number of int64 values for each document.
type Column struct {
	entry *columnEntry
	data  []byte // the whole file
	table []byte

	window *window // if not nil, has the blocks in place of data and table
}

func (s *Segment) openColumn(entry *columnEntry) *Column {
	if entry.Values == 0 {
		return nil
	}
	return &Column{entry: entry, data: s.data, table: s.section(entry.Blocks)}
}

// Min returns the smallest value, of deleted documents too.
func (c *Column) Min() int64 { return c.entry.Min }

// Max returns the largest value, of deleted documents too.
func (c *Column) Max() int64 { return c.entry.Max }

// Len returns the number of values.
func (c *Column) Len() int { return int(c.entry.Values) }

// MultiValued reports whether any document has more than one value.
func (c *Column) MultiValued() bool { return c.entry.MultiValued }

// Bounds returns a block's Min, Max and Count, more cheaply than Block.
func (c *Column) Bounds(block int) (lo, hi int64, count int) {
	if c.window != nil {
		return c.window.bounds(block)
	}
	entry := (*[blockEntryLength]byte)(c.table[block*blockEntryLength:])
	return int64(le.Uint64(entry[:])), int64(le.Uint64(entry[8:])), int(le.Uint32(entry[32:]))
}

// Block returns the values of the documents from block*BlockDocs on. It decodes nothing.
func (c *Column) Block(block int) Block {
	if c.window != nil {
		return c.window.block(block)
	}
	entry := (*[blockEntryLength]byte)(c.table[block*blockEntryLength:])
	b := Block{step: le.Uint64(entry[16:]), layout: layout(entry[37]), Sorted: entry[38] != 0}
	b.Min, b.Max, b.Count = c.Bounds(block)
	data, rowsLength := c.data[le.Uint64(entry[24:]):], 0
	switch b.layout {
	case listed:
		rowsLength = 2 * b.Count
	case marked:
		rowsLength = markedLength
	case full:
		b.Full = true
	case counting:
		b.Full, b.layout, b.fixed = true, full, rowNumbers
		return b
	}
	b.rows, b.fixed = data[:rowsLength], codec.Fixed{Data: data[rowsLength:], Width: int(entry[36])}
	return b
}

// rowNumbers is what a counting block would have stored.
var rowNumbers = func() codec.Fixed {
	const width = 2
	data := make([]byte, BlockDocs*width+codec.Slack)
	for row := range BlockDocs {
		le.PutUint16(data[row*width:], uint16(row))
	}
	return codec.Fixed{Data: data, Width: width}
}()

// at returns a document's value in a column where each has exactly one.
func (c *Column) at(doc uint32) int64 {
	b := c.Block(int(doc / BlockDocs))
	return b.Value(int(doc % BlockDocs))
}

// AppendValues appends the values of one document. Loops should use Block.
func (c *Column) AppendValues(dst []int64, doc uint32) []int64 {
	b := c.Block(int(doc / BlockDocs))
	for i, end := b.valuesOf(int(doc % BlockDocs)); i < end; i++ {
		dst = append(dst, b.Value(i))
	}
	return dst
}

// Block is up to BlockDocs documents of a column. A row is a document's number
// within its block. Values are in row order, and one row's values ascend.
type Block struct {
	Min, Max int64 // meaningless if Count is 0
	Count    int   // of values
	Full     bool  // every document has exactly one value, so value i is row i's
	Sorted   bool  // all the values ascend

	layout layout
	rows   []byte
	step   uint64
	fixed  codec.Fixed
}

// Value returns the block's i-th value.
func (b *Block) Value(i int) int64 { return b.Min + int64(b.step*b.fixed.At(i)) }

func (b *Block) listedRow(i int) uint16  { return le.Uint16(b.rows[2*i:]) }
func (b *Block) markedWord(i int) uint64 { return le.Uint64(b.rows[8*i:]) }

// valuesOf returns the indexes [first, end) of a row's values.
func (b *Block) valuesOf(row int) (first, end int) {
	switch b.layout {
	case full:
		return row, row + 1
	case marked:
		for i := range row >> 6 {
			first += bits.OnesCount64(b.markedWord(i))
		}
		word := b.markedWord(row >> 6)
		first += bits.OnesCount64(word & (1<<(row&63) - 1))
		return first, first + int(word>>(row&63)&1)
	}
	first = sort.Search(b.Count, func(i int) bool { return int(b.listedRow(i)) >= row })
	for end = first; end < b.Count && int(b.listedRow(end)) == row; {
		end++
	}
	return first, end
}

// Values receives the values of chosen rows. Reuse one to avoid allocating.
type Values struct {
	Values []int64
	// Owners holds, for each value, the index of its row among the chosen ones.
	// It is empty for a Full block, where that is the value's own index.
	Owners []uint16
}

// Gather replaces out with the values of the given rows, which must ascend.
func (b *Block) Gather(rows []uint16, out *Values) {
	out.Values, out.Owners = out.Values[:0], out.Owners[:0]
	switch b.layout {
	case full:
		out.Values = slices.Grow(out.Values, len(rows))[:len(rows)]
		if n := len(rows); n > 0 && int(rows[n-1]-rows[0]) == n-1 {
			run := codec.Fixed{Data: b.fixed.Data[int(rows[0])*b.fixed.Width:], Width: b.fixed.Width}
			run.Widen(out.Values, b.Min, int64(b.step))
		} else {
			b.fixed.Gather(out.Values, rows, b.Min, int64(b.step))
		}
	case marked:
		b.gatherMarked(rows, out)
	case listed:
		b.gatherListed(rows, out)
	}
}

// Select is Gather for a set of so many rows, if it can be quicker than that. Otherwise it reports false.
func (b *Block) Select(set *codec.Bits, rows int, out *Values) bool {
	const rowsPerMember = 4 // the kernel passes about so many rows in the time that Gather takes for one
	if !b.Full || rows*rowsPerMember < b.Count {
		return false
	}
	out.Values, out.Owners = slices.Grow(out.Values[:0], rows+codec.SelectSlack), out.Owners[:0]
	if rows == b.Count {
		out.Values = out.Values[:rows]
		b.fixed.Widen(out.Values, b.Min, int64(b.step))
		return true
	}
	selected, ok := b.fixed.Select(out.Values, set, b.Count, b.Min, int64(b.step))
	if ok {
		out.Values = selected
	}
	return ok
}

func (b *Block) gatherMarked(rows []uint16, out *Values) {
	at, before := 0, 0 // the values before word at
	for owner, row := range rows {
		for ; at < int(row>>6); at++ {
			before += bits.OnesCount64(b.markedWord(at))
		}
		if word := b.markedWord(at); word>>(row&63)&1 != 0 {
			i := before + bits.OnesCount64(word&(1<<(row&63)-1))
			out.Values, out.Owners = append(out.Values, b.Value(i)), append(out.Owners, uint16(owner))
		}
	}
}

func (b *Block) gatherListed(rows []uint16, out *Values) {
	const stride = 32 // a cache line of rows
	i := 0
	for owner, row := range rows {
		for i+stride < b.Count && b.listedRow(i+stride) < row {
			i += stride
		}
		for ; i < b.Count && b.listedRow(i) <= row; i++ {
			if b.listedRow(i) == row {
				out.Values, out.Owners = append(out.Values, b.Value(i)), append(out.Owners, uint16(owner))
			}
		}
		if i == b.Count {
			return
		}
	}
}

// MatchRange makes out the rows that have a value in [lo, hi].
func (b *Block) MatchRange(out *codec.Bits, lo, hi int64) {
	*out = codec.Bits{}
	lo, hi = max(lo, b.Min), min(hi, b.Max)
	if b.Count == 0 || lo > hi {
		return
	}
	from, to := uint64(lo-b.Min)/b.step, uint64(hi-b.Min)/b.step
	if from*b.step < uint64(lo-b.Min) {
		from++
	}
	switch {
	case from > to:
	case b.Full && lo == b.Min && hi == b.Max:
		out.SetRange(0, b.Count)
	case b.Full && b.Sorted:
		first := sort.Search(b.Count, func(i int) bool { return b.fixed.At(i) >= from })
		out.SetRange(first, sort.Search(b.Count, func(i int) bool { return b.fixed.At(i) > to }))
	case b.Full:
		b.fixed.MatchRange(out, b.Count, from, to)
	case b.layout == marked:
		b.matchMarked(out, from, to)
	default:
		b.matchListed(out, from, to)
	}
}

// matchMarked scans the values, and then maps each result to the row that has the value.
func (b *Block) matchMarked(out *codec.Bits, from, to uint64) {
	var matches codec.Bits
	b.fixed.MatchRange(&matches, b.Count, from, to)
	var i uint32
	for at := range out {
		for word := b.markedWord(at); word != 0; word &= word - 1 {
			out[at] |= word & -word & -(matches[i>>6%codec.BlockWords] >> (i & 63) & 1)
			i++
		}
	}
}

func (b *Block) matchListed(out *codec.Bits, from, to uint64) {
	var matches codec.Bits
	for first := 0; first < b.Count; first += BlockDocs {
		part := codec.Fixed{Data: b.fixed.Data[first*b.fixed.Width:], Width: b.fixed.Width}
		part.MatchRange(&matches, min(BlockDocs, b.Count-first), from, to)
		for at, word := range &matches {
			for ; word != 0; word &= word - 1 {
				out.Set(uint32(b.listedRow(first + at<<6 + bits.TrailingZeros64(word))))
			}
		}
	}
}

// Cursor reads a column one document at a time, and keeps the last block at hand.
type Cursor struct {
	column *Column
	index  int
	block  Block
	values []int64
}

// NewCursor returns a Cursor on a column, which may be nil.
func NewCursor(c *Column) *Cursor { return &Cursor{column: c, index: -1} }

// Values returns a document's values, which are valid until the next call.
func (c *Cursor) Values(doc uint32) []int64 {
	if index := int(doc / BlockDocs); index != c.index && c.column != nil {
		c.index, c.block = index, c.column.Block(index)
	}
	c.values = c.values[:0]
	for i, end := c.block.valuesOf(int(doc % BlockDocs)); i < end; i++ {
		c.values = append(c.values, c.block.Value(i))
	}
	return c.values
}
