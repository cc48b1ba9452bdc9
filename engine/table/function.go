package table

import (
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/search"
)

// Takes says what a Function is given of the cells of a row.
type Takes uint8

const (
	// OneValue is one value of each argument. If a cell is null, so is the result. If it has
	// several values, the function fails with ErrSeveralValues.
	OneValue Takes = iota
	// EachValue is each value of the first argument in turn, with the others, which must be
	// constants. The results make one cell, and a failure drops only its own.
	EachValue
	// WholeCells is all the values of each argument, however many.
	WholeCells
)

// Function computes a cell from those of its arguments. Its result must follow from its name and
// arguments alone, and its code must be safe for concurrent use.
//
// If all its arguments but one are constants, and that one is a field's terms, it is called once
// for each distinct term.
type Function struct {
	Name  string
	Type  Type
	Takes Takes
	// Row defines the function. If it adds no value, the result is null.
	Row func(r *Row) error
	// Block, if not nil, does the same faster, for rows that have one number in each argument and
	// get one. It reports false to leave them to Row, as it must if any would fail.
	Block func(out []int64, arguments [][]int64) bool
	// Ascending promises that a greater first argument never gives a lesser result, if the others are
	// constants. A comparison of the result is then a range of the argument. It needs Block.
	Ascending bool
	// Test, if not nil, says for which values of its first argument the function is true. It is false for all others.
	Test *Test
}

// Test describes some values, so that an index can find them.
type Test struct {
	// Numbers are ranges of encoded numbers.
	Numbers []Range
	// Terms returns the query for the terms.
	Terms func(field string) search.Query
	// OneOf, if not nil, lists the terms.
	OneOf []string
	// Parts are texts that each of the terms contains.
	Parts []string
	// Touches, if not nil, is a box that each of the terms, which are geometries, has a point in.
	Touches *geo.Box
}

// Range is the numbers from First to Last, and none if Last is the lesser.
type Range struct{ First, Last int64 }

// Row is the arguments of one call of a Function, by their positions, and takes its results.
type Row struct {
	// Buffer is the function's to use, and State to keep between the calls of one worker.
	Buffer []byte
	State  any

	arguments []argument
	out       *Builder
}

type argument struct {
	*Vector
	kind       Kind
	first, end int      // of the present row's values
	spelled    []string // the terms of all Values; empty until one is needed
	reserved   int
}

// Len returns the number of arguments.
func (r *Row) Len() int { return len(r.arguments) }

// Kind returns that of an argument.
func (r *Row) Kind(arg int) Kind { return r.arguments[arg].kind }

// Count returns how many values an argument has.
func (r *Row) Count(arg int) int { return r.arguments[arg].end - r.arguments[arg].first }

// Numbers returns the encoded numbers of an argument. The caller must not change them.
func (r *Row) Numbers(arg int) []int64 {
	a := &r.arguments[arg]
	return a.Values[a.first:a.end]
}

// Terms returns the terms of an argument. The caller must not change the slice.
func (r *Row) Terms(arg int) []string {
	a := &r.arguments[arg]
	if len(a.spelled) < a.end {
		a.spell(r.out.worker)
	}
	return a.spelled[a.first:a.end]
}

func (a *argument) spell(w *worker) {
	spare(w, &a.spelled, len(a.Values))
	a.spelled = a.AppendTerms(a.spelled)
	if _, onDisk := a.terms.(*storedTerms); onDisk {
		bytes := 0
		for _, term := range a.spelled {
			bytes += len(term)
		}
		w.reserve(max(bytes-a.reserved, 0))
		a.reserved = max(a.reserved, bytes)
	}
}

// Value returns the i-th value of an argument.
func (r *Row) Value(arg, i int) Value {
	if r.Kind(arg) == Bytes {
		return Value{Term: r.Terms(arg)[i]}
	}
	return Value{Number: r.Numbers(arg)[i]}
}

// Int returns the first value of an Int32 or Int64 argument.
func (r *Row) Int(arg int) int64 {
	a := &r.arguments[arg]
	return a.Values[a.first]
}

// Uint returns the first value of a Uint64 argument.
func (r *Row) Uint(arg int) uint64 { return document.DecodeUnsigned(r.Int(arg)) }

// Float returns the first value of an argument with any kind of number.
func (r *Row) Float(arg int) float64 { return r.Kind(arg).Encoding().Float(r.Int(arg)) }

// Bool returns the first value of a Bool argument.
func (r *Row) Bool(arg int) bool { return r.Int(arg) != 0 }

// Text returns the first value of a Bytes argument.
func (r *Row) Text(arg int) string { return r.Terms(arg)[0] }

// Add adds a value of a kind to the result. It and the other Add methods return nil, so that a function can end with them.
func (r *Row) Add(kind Kind, v Value) error {
	r.out.Add(kind, v)
	return nil
}

// AddInt adds an Int32, an Int64, or a number that is already encoded.
func (r *Row) AddInt(n int64) error {
	r.out.AddNumber(n)
	return nil
}

// AddUint adds a Uint64.
func (r *Row) AddUint(n uint64) error { return r.AddInt(document.EncodeUnsigned(n)) }

// AddFloat adds a Float64.
func (r *Row) AddFloat(x float64) error { return r.AddInt(document.EncodeFloat64(x)) }

// AddBool adds a Bool.
func (r *Row) AddBool(b bool) error { return r.AddInt(oneIf(b)) }

// AddText adds a term.
func (r *Row) AddText(term string) error {
	r.out.AddTerm(term)
	return nil
}

// AddBuffer adds a copy of bytes as a term, and keeps their memory as the empty Buffer.
func (r *Row) AddBuffer(term []byte) error {
	r.out.AddBytes(term)
	r.Buffer = term[:0]
	return nil
}
