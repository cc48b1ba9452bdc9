package segment

import (
	"math/bits"
	"net/netip"
	"sort"

	"github.com/taut-search/taut/engine/spelling"
)

// hole is a place in templates for a value that a column holds.
type hole struct {
	path  string // where the value is in the source
	field string
	holeFormat
}

// holeFormat is the part of a hole that has a fixed size.
type holeFormat struct {
	Nth    uint8 // of the document's values, which ascend
	Terms  termForm
	Number spelling.Form // unless there is a form of Terms
}

// termForm says how a term is written in a source. These numbers are stored.
type termForm uint8

const (
	noTerms termForm = iota
	verbatim
	address // the term is the 16 bytes of an IP address
)

func (f termForm) append(dst, term []byte) []byte {
	if f == verbatim {
		return append(dst, term...)
	}
	ip, _ := netip.AddrFromSlice(term) // Any other term prints as nothing.
	return ip.Unmap().AppendTo(dst)
}

func (h *hole) column(s *Segment) *Column {
	if h.Terms == noTerms {
		return s.byName[h.field].Numbers()
	}
	return s.byName[h.field].StoredOrdinals()
}

// valueCursor finds single values of a column. In a block that is not full, it goes on from the last row that it was asked for.
type valueCursor struct {
	column *Column
	index  int // of block, or -1
	block  Block
	row    int
	before int // the values before row if they are listed, or before its word if they are marked
}

func (c *valueCursor) seek(doc uint32) {
	if index := int(doc / BlockDocs); index != c.index {
		c.index, c.block, c.row, c.before = index, c.column.Block(index), 0, 0
	} else if int(doc%BlockDocs) < c.row {
		c.row, c.before = 0, 0
	}
}

func (c *valueCursor) nth(doc uint32, n int) (value int64, found bool) {
	c.seek(doc)
	b, row := &c.block, int(doc%BlockDocs)
	i := row
	switch b.layout {
	case full:
		found = n == 0
	case marked:
		for word := c.row >> 6; word < row>>6; word++ {
			c.before += bits.OnesCount64(b.markedWord(word))
		}
		word := b.markedWord(row >> 6)
		i, found = c.before+bits.OnesCount64(word&(1<<(row&63)-1)), n == 0 && word>>(row&63)&1 != 0
	default:
		c.before = b.firstListed(row, c.before)
		i = c.before + n
		found = i < b.Count && int(b.listedRow(i)) == row
	}
	c.row = row
	if !found {
		return 0, false
	}
	return b.Value(i), true
}

// firstListed returns the index of the first value that is not before a row. It is not below from.
func (b *Block) firstListed(row, from int) int {
	const near = 8
	for end := min(from+near, b.Count); from < end; from++ {
		if int(b.listedRow(from)) >= row {
			return from
		}
	}
	return from + sort.Search(b.Count-from, func(i int) bool { return int(b.listedRow(from+i)) >= row })
}
