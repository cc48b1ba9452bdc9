package scoring

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// Function gives each document a number, for a FunctionScore.
type Function interface {
	open(leaf *search.Leaf) leafFunction
}

// leafFunction is a Function on one leaf, for one goroutine.
type leafFunction interface {
	// evaluate fills out for ascending documents of one block, which have the given scores.
	evaluate(docs []uint32, scores []float32, out []float64) error
	// bounds holds the results of those documents of a block that score at most maxScore.
	bounds(block int, maxScore float32) bounds.Range
}

// input reads a Source in one leaf, and offers it the documents' scores.
type input struct {
	values.List // of the last read
	reader      *values.Reader
	leaf        *search.Leaf
	scores      []float32
}

func openInput(source values.Source, leaf *search.Leaf) *input {
	in := &input{leaf: leaf}
	in.reader = source.NewReader(values.Options{Scores: func() []float32 { return in.scores }})
	return in
}

func (in *input) read(docs []uint32, scores []float32) error {
	in.scores = scores
	return in.reader.ReadDocs(in.leaf, docs, &in.List)
}

func (in *input) bounds(block int, maxScore float32) bounds.Range {
	return in.reader.Bounds(in.leaf, block, maxScore)
}

// one is the function that is 1 for every document.
type one struct{}

func (one) bounds(int, float32) bounds.Range { return bounds.Exactly(1) }

func (one) evaluate(_ []uint32, _ []float32, out []float64) error {
	for i := range out {
		out[i] = 1
	}
	return nil
}

// Modifier is what a FieldValueFactor applies last.
type Modifier uint8

// The modifiers. Log is to base 10; the endings 1p and 2p first add 1 or 2.
const (
	Unmodified Modifier = iota
	Log
	Log1p
	Log2p
	Ln
	Ln1p
	Ln2p
	Square
	Sqrt
	Reciprocal
)

var modifiers = [...]func(float64) float64{
	Unmodified: func(x float64) float64 { return x },
	Log:        math.Log10,
	Log1p:      func(x float64) float64 { return math.Log10(x + 1) },
	Log2p:      func(x float64) float64 { return math.Log10(x + 2) },
	Ln:         math.Log,
	Ln1p:       math.Log1p,
	Ln2p:       func(x float64) float64 { return math.Log1p(x + 1) },
	Square:     func(x float64) float64 { return x * x },
	Sqrt:       math.Sqrt,
	Reciprocal: func(x float64) float64 { return 1 / x },
}

// FieldValueFactor is the Function that multiplies a document's least number by a
// factor, and modifies the product.
type FieldValueFactor struct {
	Source   values.Source
	Name     string   // of the field, for errors
	Missing  *float64 // for a document without a number; if it is nil, that fails the search
	Factor   float32
	Modifier Modifier
}

// MissingValueError reports a document without the number that a FieldValueFactor needs.
type MissingValueError struct{ Field string }

func (e *MissingValueError) Error() string {
	return fmt.Sprintf("Missing value for field [%s]", e.Field)
}

// NegativeFactorError reports a negative result of a FieldValueFactor.
type NegativeFactorError struct{ Result, Value float64 }

func (e *NegativeFactorError) Error() string {
	return fmt.Sprintf("field value function must not produce negative scores, but got: [%v] for field value: [%v]", e.Result, e.Value)
}

type leafFactor struct {
	FieldValueFactor
	in *input
}

func (f FieldValueFactor) open(leaf *search.Leaf) leafFunction {
	if f.Missing != nil {
		f.Source = f.Source.AsDoubles()
		f.Source.Missing = &values.Value{Number: document.EncodeFloat64(*f.Missing)}
	}
	return &leafFactor{FieldValueFactor: f, in: openInput(f.Source, leaf)}
}

func (f *leafFactor) modify(value float64) float64 {
	return modifiers[f.Modifier](value * float64(f.Factor))
}

func (f *leafFactor) bounds(block int, maxScore float32) bounds.Range {
	return f.in.bounds(block, maxScore).Through(f.modify).Padded()
}

func (f *leafFactor) evaluate(docs []uint32, scores []float32, out []float64) error {
	if err := f.in.read(docs, scores); err != nil {
		return err
	}
	for i, numbers := range f.in.ByDoc(len(docs)) {
		if len(numbers) == 0 {
			return &MissingValueError{Field: f.Name}
		}
		value := f.Source.Encoding.Float(numbers[0])
		out[i] = f.modify(value)
		if out[i] < 0 {
			return &NegativeFactorError{Result: out[i], Value: value}
		}
	}
	return nil
}

// Random is the Function that hashes a salt and a document's first value, or the salt
// alone if it has none, to a number from 0 up to 1.
type Random struct {
	Source values.Source
	Salt   string
}

type leafRandom struct {
	Random
	in  *input
	key []byte // starts with the salt
}

func (f Random) open(leaf *search.Leaf) leafFunction {
	return &leafRandom{Random: f, in: openInput(f.Source, leaf), key: []byte(f.Salt)}
}

func (f *leafRandom) bounds(int, float32) bounds.Range { return bounds.Between(0, 1) }

func (f *leafRandom) evaluate(docs []uint32, scores []float32, out []float64) error {
	if err := f.in.read(docs, scores); err != nil {
		return err
	}
	for i, own := range f.in.ByDoc(len(docs)) {
		f.key = f.key[:len(f.Salt)]
		switch {
		case len(own) == 0:
		case f.Source.Terms:
			f.key = append(f.key, f.in.reader.Term(own[0])...)
		default:
			f.key = binary.LittleEndian.AppendUint64(f.key, uint64(own[0]))
		}
		const floatBits = 24 // as many as a score holds
		out[i] = float64(xxhash.Sum64(f.key)>>(64-floatBits)) / (1 << floatBits)
	}
	return nil
}
