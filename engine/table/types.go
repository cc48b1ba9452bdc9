// Package table computes tables from the documents of shards. It knows no language: ES|QL and SQL
// both build a Plan from its parts, and scripts borrow its expressions.
//
// A Plan is a line of stages. Rows go through them in batches, with a Vector for each column. A
// cell holds any number of values, and one with none is null. As in engine/values, every value is
// an int64: a number in an encoding that keeps its order, or the handle of a term in a dictionary.
// So selecting, sorting and grouping are each written once, for all types.
//
// The stages up to the first that needs all rows run on each shard, on several workers. That
// stage then merges what they have found, and the rest runs where the answer is wanted. See Run.
//
// Inside the package, a failure that ends the query is raised with fault.Raise, and Run turns it
// back into an error. That is a refusal of memory, a cancellation, or a shard's own error. A
// failure of one row is no such thing: it makes the cell null, and is recorded as a Warning.
package table

import (
	"cmp"
	"strings"

	"github.com/taut-search/taut/engine/document"
)

// Kind is how values are held and computed with.
type Kind uint8

// The kinds. Those of numbers come in the order in which they widen.
const (
	Null Kind = iota // there are never any values
	Bool
	Int32
	Int64
	Uint64
	Float64
	Bytes // terms, which compare by their bytes
)

// Type is a Kind with the name that a language has for it. A date, for one, is a named Int64.
type Type struct {
	Name string
	Kind Kind
}

// The plain type of each Kind.
var (
	NullType = Type{"null", Null}
	Boolean  = Type{"boolean", Bool}
	Integer  = Type{"integer", Int32}
	Long     = Type{"long", Int64}
	Unsigned = Type{"unsigned_long", Uint64}
	Double   = Type{"double", Float64}
	Keyword  = Type{"keyword", Bytes}
)

func (t Type) String() string { return t.Name }

// Encoding returns how numbers of the Kind are held.
func (k Kind) Encoding() document.Encoding {
	switch k {
	case Uint64:
		return document.Unsigned
	case Float64:
		return document.Float64
	default:
		return document.Integer
	}
}

// Value is one value that depends on no dictionary: a Term if its Kind is Bytes, and else a Number.
type Value struct {
	Number int64
	Term   string
}

// IntValue returns the Value of an Int32 or an Int64.
func IntValue(n int64) Value { return Value{Number: n} }

// UintValue returns the Value of a Uint64.
func UintValue(n uint64) Value { return Value{Number: document.EncodeUnsigned(n)} }

// FloatValue returns the Value of a Float64.
func FloatValue(x float64) Value { return Value{Number: document.EncodeFloat64(x)} }

// BoolValue returns the Value of a Bool.
func BoolValue(b bool) Value { return Value{Number: oneIf(b)} }

// TermValue returns the Value of Bytes.
func TermValue(term string) Value { return Value{Term: term} }

// Uint reverses UintValue.
func (v Value) Uint() uint64 { return document.DecodeUnsigned(v.Number) }

// Float reverses FloatValue.
func (v Value) Float() float64 { return document.DecodeFloat64(v.Number) }

// Compare orders values of one Kind.
func (v Value) Compare(other Value) int {
	return cmp.Or(cmp.Compare(v.Number, other.Number), strings.Compare(v.Term, other.Term))
}

// oneIf compiles without a branch, which data would keep mispredicting.
func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
