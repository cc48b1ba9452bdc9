package segment

import (
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/codec"
)

// window is the column of a key that shares its field with others: the shared
// column's ordinals within the key's run, counted from the start of that.
type window struct {
	field  *Field
	shared *Column
	blocks []blockBounds // those that have values, ascending
}

type blockBounds struct {
	block, count int
	lo, hi       int64
}

// add counts an ordinal, which is not below the earlier ones.
func (b *blockBounds) add(ordinal int64) {
	if b.count == 0 {
		b.lo = ordinal
	}
	b.hi = ordinal
	b.count++
}

// newWindow takes the bounds of all blocks.
func newWindow(f *Field, shared *Column, blocks []blockBounds) *window {
	w := &window{field: f, shared: shared}
	for i, bounds := range blocks {
		if bounds.count > 0 {
			bounds.block = i
			w.blocks = append(w.blocks, bounds)
		}
	}
	return w
}

func (w *window) bounds(block int) (lo, hi int64, count int) {
	at, found := slices.BinarySearchFunc(w.blocks, block, func(b blockBounds, block int) int { return b.block - block })
	if !found {
		return 0, 0, 0
	}
	return w.blocks[at].lo, w.blocks[at].hi, w.blocks[at].count
}

type windowScratch struct {
	rows   []uint16
	values Values
}

var windowScratches = sync.Pool{New: func() any { return new(windowScratch) }}

// block encodes the key's values anew.
func (w *window) block(block int) Block {
	b := Block{step: 1, layout: listed}
	b.Min, b.Max, b.Count = w.bounds(block)
	if b.Count == 0 {
		return b
	}
	s := windowScratches.Get().(*windowScratch)
	defer windowScratches.Put(s)
	lo, hi := int64(w.field.terms.first)+b.Min, int64(w.field.terms.first)+b.Max
	shared := w.shared.Block(block)
	var matches codec.Bits
	shared.MatchRange(&matches, lo, hi)
	s.rows = matches.AppendRows(s.rows[:0])
	shared.Gather(s.rows, &s.values)
	if b.Count == len(s.rows) && b.Count == w.field.segment.DocsInBlock(block) {
		b.layout, b.Full = full, true
	} else {
		b.rows = make([]byte, 0, 2*b.Count)
	}
	width := codec.FixedWidth(uint64(hi - lo))
	data := make([]byte, 0, b.Count*width+codec.Slack)
	for i, ordinal := range s.values.Values {
		if ordinal < lo || ordinal > hi {
			continue
		}
		data = codec.AppendFixed(data, uint64(ordinal-lo), width)
		if !shared.Full {
			i = int(s.values.Owners[i])
		}
		if !b.Full {
			b.rows = le.AppendUint16(b.rows, s.rows[i])
		}
	}
	b.fixed = codec.Fixed{Data: data[:cap(data)], Width: width}
	return b
}
