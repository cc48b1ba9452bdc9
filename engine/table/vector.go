package table

import "github.com/taut-search/taut/engine/codec"

// Vector is the cells of one column in a batch. Whoever made it reuses it for the next batch.
type Vector struct {
	// Values come in the order of their rows.
	Values []int64
	// Starts is empty if each row has exactly one value. Otherwise row i has Values[Starts[i]:Starts[i+1]].
	Starts []int32

	several bool       // some row has more than one value
	terms   dictionary // nil unless the Kind is Bytes; it may also be nil if there are no values
	// summary is shared by the accumulators of one batch. The aggregator resets summarized.
	summary    codec.Summary
	summarized bool
}

func (v *Vector) summarize() codec.Summary {
	if !v.summarized {
		v.summary, v.summarized = codec.Summarize(v.Values), true
	}
	return v.summary
}

// OneEach reports whether each row has exactly one value.
func (v *Vector) OneEach() bool { return len(v.Starts) == 0 }

// Span returns where in Values a row's values are.
func (v *Vector) Span(row int) (first, end int) {
	if v.OneEach() {
		return row, row + 1
	}
	return int(v.Starts[row]), int(v.Starts[row+1])
}

// count returns how many values a row has.
func (v *Vector) count(row int) int {
	first, end := v.Span(row)
	return end - first
}

// AppendTerms appends the term of each of the Values.
func (v *Vector) AppendTerms(dst []string) []string {
	if len(v.Values) == 0 {
		return dst
	}
	return v.terms.appendTerms(dst, v.Values)
}

// retention says how long a Builder's terms must stay valid, and so which it must copy.
type retention uint8

const (
	forBatch retention = iota // until the next batch: it copies none
	forShard                  // while the shard is open: it refers to lasting dictionaries
	forGood                   // it copies all
)

// Builder makes a Vector, row by row. The Vector is valid whenever a row has ended.
type Builder struct {
	Vector
	worker    *worker
	rows      int
	retention retention
	own       termList
	interned  *interned // if not nil, it takes the place of own
	spelled   []string  // the terms that are being copied
}

// reset empties the Builder, and keeps its memory.
func (b *Builder) reset() {
	b.Values, b.Starts, b.several, b.terms, b.rows = b.Values[:0], b.Starts[:0], false, nil, 0
	b.own.reset()
}

// footprint returns about how many bytes the rows take.
func (b *Builder) footprint() int {
	return 8*len(b.Values) + 4*len(b.Starts) + 16*len(b.own.terms) + b.own.bytes
}

// AddNumber gives the present row one more value.
func (b *Builder) AddNumber(n int64) {
	if len(b.Values) == cap(b.Values) {
		spare(b.worker, &b.Values, 1)
	}
	b.Values = append(b.Values, n)
}

// AddTerm is AddNumber for a term.
func (b *Builder) AddTerm(term string) { b.AddNumber(b.handleOf(term, b.retention != forBatch)) }

// AddBytes is AddTerm for bytes that the caller will change.
func (b *Builder) AddBytes(term []byte) { b.AddNumber(b.handleOf(stringOf(term), true)) }

// Add is AddTerm or AddNumber, as the Kind requires.
func (b *Builder) Add(kind Kind, v Value) {
	if kind == Bytes {
		b.AddTerm(v.Term)
	} else {
		b.AddNumber(v.Number)
	}
}

func (b *Builder) handleOf(term string, copied bool) int64 {
	if b.interned != nil {
		b.terms = b.interned
		return b.interned.add(b.worker, term)
	}
	b.terms = &b.own
	return b.own.add(b.worker, term, copied)
}

// EndRow ends the present row, which is null if it was given no value.
func (b *Builder) EndRow() {
	b.rows++
	if b.OneEach() {
		if len(b.Values) == b.rows {
			return
		}
		copy(sized(b.worker, &b.Starts, b.rows), b.worker.firstRows(b.rows))
	}
	spare(b.worker, &b.Starts, 1)
	b.several = b.several || len(b.Values)-int(b.Starts[b.rows-1]) > 1
	b.Starts = append(b.Starts, int32(len(b.Values)))
}

// oneEach stands in for building so many rows of one number each. It returns the slice to write them to.
func (b *Builder) oneEach(rows int) []int64 {
	b.reset()
	b.rows = rows
	return sized(b.worker, &b.Values, rows)
}

// repeatFirst makes so many rows of the first value.
func (b *Builder) repeatFirst(rows int) {
	first := b.Values[0]
	b.rows = rows
	for i := range sized(b.worker, &b.Values, rows) {
		b.Values[i] = first
	}
}

// appendRows adds chosen rows of a Vector, in any order.
func (b *Builder) appendRows(from *Vector, rows []int32) {
	first := len(b.Values)
	if from.OneEach() && b.OneEach() {
		spare(b.worker, &b.Values, len(rows))
		b.Values = b.Values[:first+len(rows)]
		gather(b.Values[first:], from.Values, rows)
		b.rows += len(rows)
	} else {
		for _, row := range rows {
			start, end := from.Span(int(row))
			for _, value := range from.Values[start:end] {
				b.AddNumber(value)
			}
			b.EndRow()
		}
	}
	b.adopt(from.terms, first)
}

func gather[T any](dst, from []T, positions []int32) {
	dst = dst[:len(positions)]
	for i, at := range positions {
		dst[i] = from[at]
	}
}

// take makes the Builder hold chosen rows of a Vector, and returns those.
func (b *Builder) take(from *Vector, rows []int32) *Vector {
	b.reset()
	b.appendRows(from, rows)
	return &b.Vector
}

// adopt sees to the handles from a position on, which came from a dictionary. If that cannot be the
// Builder's too, it copies the terms.
func (b *Builder) adopt(terms dictionary, first int) {
	if terms == nil || first == len(b.Values) {
		return
	}
	_, lasts := terms.(lasting)
	mayRefer := b.interned == nil && (b.retention == forBatch || b.retention == forShard && lasts)
	if mayRefer && (first == 0 || b.terms == terms) {
		b.terms = terms
		return
	}
	if first > 0 && b.interned == nil && b.terms != dictionary(&b.own) {
		b.copyTerms(b.terms, b.Values[:first])
	}
	b.copyTerms(terms, b.Values[first:])
}

// copyTerms replaces handles of a dictionary by the Builder's own.
func (b *Builder) copyTerms(from dictionary, handles []int64) {
	for len(handles) > 0 {
		part := handles[:min(len(handles), batchRows)]
		b.spelled = from.appendTerms(b.spelled[:0], part)
		for i, term := range b.spelled {
			part[i] = b.handleOf(term, b.retention != forBatch)
		}
		handles = handles[len(part):]
	}
	clear(b.spelled)
}
