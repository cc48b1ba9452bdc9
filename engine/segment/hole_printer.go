package segment

import (
	"math"
	"slices"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/spelling"
)

// leftOut stands in a source for a value that its reader does not want.
const leftOut = "null"

// holePrinter prints the values of a sourceCodec's holes. Where neighbours need the same hole, it
// prints ever longer runs of them ahead. Their loads then overlap, and a template is filled by copying.
type holePrinter struct {
	codec   *sourceCodec
	skips   bool            // it prints leftOut
	printed []printedValues // by hole, as are cursors
	cursors []holeCursor
	values  [longestRun]int64
	last    uint32 // the document that was approached last
	touched byte   // keeps the loads of approach from being optimised away
}

const (
	longestRun = 128
	slotSize   = 32
	// A run grows while gaps are near, and ends at one that is far. A value in it costs about an eighth of a lone one.
	near, far = 8, 32
	tooLong   = 255
)

// printedValues has the values of one hole in the documents [first, first+count).
type printedValues struct {
	first, count uint32
	slots        [longestRun]textSlot
}

// textSlot is a length and so many bytes, or an entry of a termTable. It is empty for a document that has no value.
type textSlot [slotSize]byte

func (s *textSlot) isLong() bool  { return s[0] >= slotSize }
func (s *textSlot) bytes() []byte { return s[1:][:s[0]] }

type holeCursor struct {
	valueCursor
	printer spelling.Printer
	run     uint32 // how many values to print at once
}

func (p *holePrinter) reset(codec *sourceCodec) {
	p.codec, p.skips, p.last = codec, false, math.MaxInt32
	p.cursors = slices.Grow(p.cursors[:0], len(codec.holes))[:len(codec.holes)]
	p.printed = slices.Grow(p.printed[:0], len(codec.holes))[:len(codec.holes)]
	for i := range p.cursors {
		c := &p.cursors[i]
		c.column, c.index, c.run = codec.holes[i].values, -1, 0
		p.printed[i].first, p.printed[i].count = 0, 0
	}
}

// approach loads what a document's most common holes will need, unless it is near the last one. Each value takes up
// to three loads that depend on each other. Here the holes wait for each of those together, and not in turn.
func (p *holePrinter) approach(doc uint32) {
	const mostHoles = 16
	isNear := doc-p.last < near
	p.last = doc
	if isNear || p.skips {
		return
	}
	cursors, row := p.cursors[:min(len(p.cursors), mostHoles)], int(doc%BlockDocs)
	var touched byte
	for i := range cursors {
		if column := cursors[i].column; column != nil {
			entry := column.table[doc/BlockDocs*blockEntryLength:]
			touched += entry[0] + entry[blockEntryLength-1]
		}
	}
	for i := range cursors {
		if cursors[i].column != nil {
			cursors[i].seek(doc)
		}
	}
	for i := range cursors {
		if b := &cursors[i].block; cursors[i].column != nil && b.Full {
			touched += b.fixed.Data[row*b.fixed.Width]
		}
	}
	for i := range cursors {
		if b, table := &cursors[i].block, &p.codec.holes[i].table; cursors[i].column != nil && b.Full && table.entrySize > 0 {
			touched += table.data[int(b.Value(row))*table.entrySize]
		}
	}
	p.touched = touched
}

// append appends nothing if the document has no value for the hole.
func (p *holePrinter) append(dst []byte, hole int, doc uint32) []byte {
	printed := &p.printed[hole]
	if doc-printed.first >= printed.count {
		p.printRun(hole, doc)
	}
	s := &printed.slots[doc-printed.first]
	if s.isLong() {
		return append(dst, p.codec.holes[hole].table.long(s)...)
	}
	return append(dst, s.bytes()...)
}

func (p *holePrinter) printRun(hole int, doc uint32) {
	h, c, printed := &p.codec.holes[hole], &p.cursors[hole], &p.printed[hole]
	if p.skips {
		for i := printed.count; i < longestRun; i++ {
			printed.slots[i][0] = uint8(copy(printed.slots[i][1:], leftOut))
		}
		printed.first, printed.count = doc, longestRun
		return
	}
	switch gap := doc - (printed.first + printed.count); {
	case gap < near:
		c.run = min(max(4*c.run, 1), longestRun)
	case gap < far:
		c.run = max(c.run/2, 1)
	default:
		c.run = 1
	}
	values, missing := c.read(p.values[:c.run], doc, int(h.Nth))
	slots := printed.slots[:len(values)]
	if h.Terms != noTerms {
		h.table.print(slots, values)
	} else {
		printNumbers(slots, values, &c.printer, h.Number)
	}
	for i := range missing.all {
		slots[i][0] = 0
	}
	printed.first, printed.count = doc, uint32(len(values))
}

// runSet is a set of the documents of a run.
type runSet [longestRun / 64]uint64

func (s *runSet) all(yield func(int) bool) {
	for i := 0; *s != (runSet{}) && i < longestRun; i++ {
		if s[i/64]>>(i%64)&1 != 0 && !yield(i) {
			return
		}
	}
}

// read fills values with the nth of each document from first on, or with fewer where the block ends.
// It gives zero for a document that is missing one.
func (c *valueCursor) read(values []int64, first uint32, n int) (_ []int64, missing runSet) {
	c.seek(first)
	b, row := &c.block, int(first%BlockDocs)
	if b.Full && n == 0 {
		values = values[:min(len(values), b.Count-row)]
		codec.Fixed{Data: b.fixed.Data[row*b.fixed.Width:], Width: b.fixed.Width}.Widen(values, b.Min, int64(b.step))
		return values, missing
	}
	values = values[:min(len(values), BlockDocs-row)]
	for i := range values {
		var found bool
		values[i], found = c.nth(first+uint32(i), n)
		if !found {
			missing[i/64] |= 1 << (i % 64)
		}
	}
	return values, missing
}

// printNumbers leaves a slot empty if its number does not fit.
func printNumbers(slots []textSlot, numbers []int64, printer *spelling.Printer, form spelling.Form) {
	for i, number := range numbers {
		room := slots[i][1:]
		text := printer.Append(room[:0], form, number)
		slots[i][0] = uint8(len(text))
		switch {
		case len(text) > len(room):
			slots[i][0] = 0
		case cap(text) != len(room): // It needed more room on the way.
			copy(room, text)
		}
	}
}
