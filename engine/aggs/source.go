package aggs

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// Form is what values are: terms, or numbers in an encoding.
type Form struct {
	Terms    bool
	Encoding document.Encoding
}

// Source is where an aggregation gets each document's values.
type Source struct {
	Field  string // may be empty, or absent from the reader
	Stored Form   // of the field
	// Form is that of the values. Unless they are computed it is Stored, or
	// Float64 to convert numbers.
	Form
	// Compute, if not nil, makes the values, from the field's or from anything else.
	Compute Compute
	// Missing, if not nil, is the value of a document that has no other.
	Missing *Key

	input *Source // stands in for the field
}

// Column returns the Source of a field's values as they are stored.
func Column(field string, form Form) Source { return Source{Field: field, Stored: form, Form: form} }

// Map returns the Source of values that are computed from those of s.
func (s Source) Map(to Form, compute Compute) Source {
	if s.Compute != nil || s.Missing != nil || s.Form != s.Stored {
		s = Source{input: new(s)}
	}
	s.Form, s.Compute = to, compute
	return s
}

// opaque returns the Source for a use that only counts values, and so needs no
// numbering of terms across leaves.
func (s Source) opaque() Source {
	if s.Compute == nil {
		s.Form = Form{Encoding: s.Stored.Encoding}
	}
	return s
}

// columns is a field's column in each leaf.
type columns []*segment.Column

func columnsOf(r *search.Reader, field string, terms bool) columns {
	all := make(columns, len(r.Leaves))
	for i, leaf := range r.Leaves {
		if f := leaf.Segment.Field(field); terms {
			all[i] = f.Ordinals()
		} else {
			all[i] = f.Numbers()
		}
	}
	return all
}

func (c columns) any() bool {
	return slices.ContainsFunc(c, func(column *segment.Column) bool { return column != nil })
}

// block returns a batch's block, whose Count is 0 if it has no values.
func (c columns) block(b *batch) segment.Block {
	if column := c[b.leafIndex]; column != nil {
		return column.Block(b.block)
	}
	return segment.Block{}
}

func (c columns) gather(b *batch, out *valueList) {
	if block := c.block(b); block.Count == 0 {
		out.reset()
	} else {
		block.Gather(b.listRows(), (*segment.Values)(out))
	}
}

// valueList is the values of a batch's rows, in row order and ascending within
// a row. Owners has the index of each value's row, and is empty if every row
// has one value.
type valueList segment.Values

func (l *valueList) reset() { l.Values, l.Owners = l.Values[:0], l.Owners[:0] }

func (l *valueList) add(i int, value int64) {
	l.Values, l.Owners = append(l.Values, value), append(l.Owners, uint16(i))
}

func (l *valueList) oneEach() bool { return len(l.Owners) < len(l.Values) }

// row returns the index of the row that has the i-th value.
func (l *valueList) row(i int) int {
	if len(l.Owners) == 0 {
		return i
	}
	return int(l.Owners[i])
}

// byRow yields the index and values of each of so many rows, also of those with none.
func (l *valueList) byRow(count int) iter.Seq2[int, []int64] {
	return func(yield func(int, []int64) bool) {
		for i, end := 0, 0; i < count; i++ {
			first := end
			for end < len(l.Values) && l.row(end) == i {
				end++
			}
			if !yield(i, l.Values[first:end]) {
				return
			}
		}
	}
}

// simplify drops Owners if each of so many rows has one value.
func (l *valueList) simplify(count int) {
	if len(l.Owners) != count {
		return
	}
	for i, row := range l.Owners {
		if int(row) != i {
			return
		}
	}
	l.Owners = l.Owners[:0]
}

// dropRepeats leaves each row its distinct values.
func (l *valueList) dropRepeats() {
	if len(l.Owners) == 0 {
		return
	}
	values, rows, n := l.Values, l.Owners, 1
	for i := n; i < len(values); i++ {
		values[n], rows[n] = values[i], rows[i]
		if (values[n]^values[n-1])|int64(rows[n]^rows[n-1]) != 0 {
			n++
		}
	}
	l.Values, l.Owners = values[:n], rows[:n]
}

// values is a Source bound to a reader. Every value is an int64: a number in
// its encoding, or a term's number in ordinals or interned. Workers share it.
type values struct {
	Source
	scope    scope
	columns  columns
	ordinals *ordinals // of terms in a column
	interned *interned // of computed terms
	missing  *int64
	input    *values
}

func (s scope) bindValues(source Source) *values {
	v := &values{Source: source, scope: s, columns: columnsOf(s.reader, source.Field, source.Stored.Terms)}
	if source.input != nil {
		v.input = s.bindValues(*source.input)
	}
	if v.Missing != nil {
		v.missing = new(v.Missing.Number)
	}
	switch {
	case v.Terms && v.Compute == nil:
		v.ordinals = s.ordinalsOf(v.Field)
		if v.Missing != nil {
			*v.missing = v.ordinals.include(v.Missing.Term)
		}
	case v.Terms:
		v.interned = (&interned{run: s.Run, ids: map[string]int64{}})
		if v.Missing != nil {
			*v.missing = v.interned.add(v.Missing.Term)
		}
	}
	return v
}

// asStored reports whether values are the column's own, or ordered as those are.
func (v *values) asStored() bool { return v.Compute == nil && v.Encoding == v.Stored.Encoding }

// storedBlock returns the batch's block if that says all about its values.
func (v *values) storedBlock(b *batch) (segment.Block, bool) {
	if !v.asStored() {
		return segment.Block{}, false
	}
	block := v.columns.block(b)
	return block, block.Full || v.missing == nil
}

// fromStored turns a value of a storedBlock into the Source's.
func (v *values) fromStored(leaf int, value int64) int64 {
	if v.ordinals != nil {
		return v.ordinals.fromLeaf(leaf, value)
	}
	return value
}

// bounds returns limits of all values, if they are known.
func (v *values) bounds() (lo, hi int64, known bool) {
	if v.Compute != nil {
		return 0, 0, false
	} else if v.ordinals != nil {
		return 0, int64(max(v.ordinals.size(), 1)) - 1, true
	}
	var ends []int64
	for _, column := range v.columns {
		if column != nil {
			ends = append(ends, column.Min(), column.Max())
		}
	}
	v.convert(ends)
	if v.missing != nil {
		ends = append(ends, *v.missing)
	}
	if len(ends) == 0 {
		return 0, 0, true
	}
	return slices.Min(ends), slices.Max(ends), true
}

func (v *values) convert(stored []int64) {
	if from := v.Stored.Encoding; from != v.Encoding {
		for i, n := range stored {
			stored[i] = document.EncodeFloat64(from.Float(n))
		}
	}
}

func (v *values) compare(a, b int64) int {
	if v.interned != nil && a != b {
		return bytes.Compare(v.interned.term(a), v.interned.term(b))
	}
	return cmp.Compare(a, b)
}

// exporter returns a function, for one goroutine, that makes a Key of a value.
func (v *values) exporter() func(value int64) Key {
	switch {
	case v.ordinals != nil:
		return v.ordinals.exporter()
	case v.interned != nil:
		return func(id int64) Key { return Key{Term: v.interned.term(id)} }
	}
	return func(n int64) Key { return Key{Number: n} }
}

// valueReader reads values for one worker.
type valueReader struct {
	*values
	computer *computer // nil for a column
}

func (v *values) open() valueReader {
	if v.Compute == nil {
		return valueReader{values: v}
	}
	return valueReader{v, newComputer(v)}
}

// read returns a batch's values, in its scratch.
func (r valueReader) read(b *batch) (*valueList, error) {
	out := &b.space().values
	return out, r.readInto(b, out)
}

func (r valueReader) readInto(b *batch, out *valueList) error {
	switch {
	case r.computer != nil:
		if err := r.computer.compute(b, out); err != nil {
			return err
		}
	case r.ordinals != nil:
		r.columns.gather(b, out)
		r.ordinals.convert(b.leafIndex, out.Values)
	default:
		r.columns.gather(b, out)
		r.convert(out.Values)
	}
	if r.missing != nil && !out.oneEach() {
		r.fillMissing(b, out)
	}
	out.simplify(b.count)
	return nil
}

func (r valueReader) fillMissing(b *batch, out *valueList) {
	filled := &b.space().spare
	filled.reset()
	for i, values := range out.byRow(b.count) {
		if len(values) == 0 {
			filled.add(i, *r.missing)
		}
		for _, v := range values {
			filled.add(i, v)
		}
	}
	*out, *filled = *filled, *out
}

// ownersOf returns the owner of each value, or nil if the batch has a single one.
func (b *batch) ownersOf(l *valueList) []bucketID {
	if b.owners == nil || l.oneEach() {
		return b.owners
	}
	s := b.space()
	s.ids = slices.Grow(s.ids[:0], len(l.Owners)+1)
	for _, row := range l.Owners {
		s.ids = append(s.ids, b.owners[row])
	}
	return s.ids
}
