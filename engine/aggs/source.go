package aggs

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/values"
)

// columns is a Source's column in each leaf, or nil where it has none.
type columns []*segment.Column

func columnsOf(r *search.Reader, source values.Source) columns {
	all := make(columns, len(r.Leaves))
	for i := range r.Leaves {
		all[i] = source.Column(&r.Leaves[i])
	}
	return all
}

func (c columns) any() bool {
	return slices.ContainsFunc(c, func(column *segment.Column) bool { return column != nil })
}

// block returns a batch's block, whose Count is 0 if it has no values.
func (c columns) block(b *docBatch) segment.Block {
	if column := c[b.leafIndex]; column != nil {
		return column.Block(b.block)
	}
	return segment.Block{}
}

// empty reports whether a batch's block has no values.
func (c columns) empty(b *docBatch) bool {
	if c[b.leafIndex] == nil {
		return true
	}
	_, _, count := c[b.leafIndex].Bounds(b.block)
	return count == 0
}

// boundSource is a values.Source bound to a reader. It adds what buckets need: a term
// has the same number in every leaf. Workers share it.
type boundSource struct {
	values.Source
	scope    scope
	columns  columns
	ordinals *ordinals // numbers stored terms, in their order
	interned *interned // numbers computed terms
	missing  *int64    // the value that stands for Source.Missing
}

func (s scope) bindSource(source values.Source) *boundSource {
	v := s.bindForCounting(source)
	if v.Terms && v.Stored() {
		v.ordinals = s.ordinalsOf(v.Field())
		if v.Missing != nil {
			*v.missing = v.ordinals.include(v.Missing.Term)
		}
	}
	return v
}

// bindForCounting is bindSource for a use that only counts values. It saves numbering
// stored terms across leaves.
func (s scope) bindForCounting(source values.Source) *boundSource {
	v := &boundSource{Source: source, scope: s, columns: columnsOf(s.reader, source)}
	if v.Missing != nil {
		v.missing = new(v.Missing.Number)
	}
	if v.Terms && !v.Stored() {
		v.interned = &interned{run: s.Run, ids: map[string]int64{}}
		if v.Missing != nil {
			*v.missing = v.interned.Add(v.Missing.Term)
		}
	}
	return v
}

// storedBlock returns the batch's block of the column, if that has all its values.
func (v *boundSource) storedBlock(b *docBatch) (segment.Block, bool) {
	if !v.Verbatim() {
		return segment.Block{}, false
	}
	block := v.columns.block(b)
	return block, block.Full || v.missing == nil
}

// fromStored turns a value of a storedBlock into one that a read would give.
func (v *boundSource) fromStored(leaf int, value int64) int64 {
	if v.ordinals != nil {
		return v.ordinals.fromLeaf(leaf, value)
	}
	return value
}

// bounds returns limits of all values, if they are known.
func (v *boundSource) bounds() (lo, hi int64, known bool) {
	if !v.Stored() {
		return 0, 0, false
	}
	if v.ordinals != nil {
		return 0, int64(max(v.ordinals.size(), 1)) - 1, true
	}
	var ends []int64
	for _, column := range v.columns {
		if column != nil {
			ends = append(ends, column.Min(), column.Max())
		}
	}
	v.FromColumn(ends)
	if v.missing != nil {
		ends = append(ends, *v.missing)
	}
	if len(ends) == 0 {
		return 0, 0, true
	}
	return slices.Min(ends), slices.Max(ends), true
}

func (v *boundSource) compare(a, b int64) int {
	if v.interned != nil && a != b {
		return bytes.Compare(v.interned.Term(a), v.interned.Term(b))
	}
	return cmp.Compare(a, b)
}

// exporter returns a function, for one goroutine, that makes a Key of a value.
func (v *boundSource) exporter() func(value int64) Key {
	switch {
	case v.ordinals != nil:
		return v.ordinals.exporter()
	case v.interned != nil:
		return func(id int64) Key { return Key{Term: v.interned.Term(id)} }
	}
	return func(n int64) Key { return Key{Number: n} }
}

// sourceReader reads a boundSource for one worker.
type sourceReader struct {
	*boundSource
	reader   *values.Reader
	docBatch *docBatch // that is being read
}

func (v *boundSource) open() *sourceReader {
	r := &sourceReader{boundSource: v}
	var options values.Options
	if !v.Stored() {
		scorer := &scorer{scope: v.scope}
		options.Scores = func() []float32 { return scorer.score(r.docBatch) }
		options.Bucket = func(i int) int { return int(r.docBatch.ownerOf(i)) }
		options.Reserve = v.scope.reserve
	}
	if v.interned != nil {
		options.Dictionary = v.interned
	}
	source := v.Source
	source.Missing = nil // it is filled in after terms have been renumbered
	r.reader = source.NewReader(options)
	return r
}

// read returns a batch's values, in its scratch.
func (r *sourceReader) read(b *docBatch) (*values.List, error) {
	out := &b.space().values
	return out, r.readInto(b, out)
}

func (r *sourceReader) readInto(b *docBatch, out *values.List) error {
	r.docBatch = b
	if r.Stored() && r.columns.empty(b) { // which saves listing the rows
		out.Reset()
	} else if b.bits == nil || !r.reader.ReadSet(b.leaf, b.block, b.bits, b.count, out) {
		if err := r.reader.Read(b.leaf, b.block, b.listRows(), out); err != nil {
			return err
		}
	}
	if r.ordinals != nil {
		r.ordinals.convert(b.leafIndex, out.Values)
	}
	if r.missing != nil {
		out.FillMissing(b.count, *r.missing, &b.space().spare)
	}
	if r.interned != nil {
		return r.interned.failure()
	}
	return nil
}

// ownersOf returns the owner of each value, or nil if the batch has a single one.
func (b *docBatch) ownersOf(l *values.List) []bucketID {
	if b.owners == nil || l.OneEach() {
		return b.owners
	}
	s := b.space()
	s.ids = slices.Grow(s.ids[:0], len(l.Owners)+1)
	for _, row := range l.Owners {
		s.ids = append(s.ids, b.owners[row])
	}
	return s.ids
}
