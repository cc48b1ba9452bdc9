package perdoc

import (
	"slices"

	"github.com/taut-search/taut/dsl/bounds"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// batch is the painless.Operands of documents in one block.
type batch struct {
	*document
	formula *painless.Formula // nil if the script is none
	block   int
	rows    []uint16
	scores  []float32
	most    float32 // no score is higher
	results []float64
	values  segment.Values
}

// batched returns the Runner's batch. Build says what its script gives, and is the same each time.
func (r *Runner) batched(build func(*painless.Program, *painless.Map, painless.Operands) *painless.Formula) *batch {
	if r.batch == nil {
		r.batch = &batch{document: r.document}
		r.batch.formula = build(r.program, r.Params, r.batch)
	}
	return r.batch
}

// Bounds returns the range of Doubles, for the documents of a block that score at most so much.
func (r *Runner) Bounds(block int, score float32) bounds.Range {
	b := r.batched((*painless.Program).Formula)
	b.block, b.most = block, score
	return b.formula.Bounds()
}

// Formula is Doubles, but reports false unless it can work on all documents at once.
func (r *Runner) Formula(docs []uint32, scores []float32) (_ []float64, ok bool) {
	b := r.batched((*painless.Program).Formula)
	b.rows, b.scores = b.rows[:0], scores
	for _, doc := range docs {
		b.block, b.rows = int(doc/segment.BlockDocs), append(b.rows, uint16(doc%segment.BlockDocs))
	}
	ok = b.run()
	return b.results, ok
}

// Doubles runs a script that gives numbers on ascending documents of one block,
// with their scores unless those are nil. The results are valid until the next call.
func (r *Runner) Doubles(docs []uint32, scores []float32) []float64 {
	results, ok := r.Formula(docs, scores)
	for i := 0; i < len(docs) && !ok; i++ {
		if scores != nil {
			r.SetScore(scores[i])
		}
		results[i] = r.On(docs[i]).Double()
	}
	return results
}

// Retain keeps the documents of a block for which a script that gives booleans holds.
func (r *Runner) Retain(block int, set *search.Bits) {
	b := r.batched((*painless.Program).Condition)
	b.block, b.rows = block, set.AppendRows(b.rows[:0])
	if !b.run() {
		set.Retain(uint32(block*segment.BlockDocs), func(doc uint32) bool { return r.On(doc).Bool() })
		return
	}
	*set = search.Bits{}
	for i, row := range b.rows {
		set[row/64] |= uint64(int64(b.results[i])) << (row % 64)
	}
}

func (b *batch) run() bool {
	b.results = slices.Grow(b.results[:0], len(b.rows))[:len(b.rows)]
	return len(b.rows) == 0 || b.formula.Run(b.results)
}

func (b *batch) Score() painless.Operand {
	fill := func(out []float64) bool {
		for i, score := range b.scores {
			out[i] = float64(score)
		}
		return b.scores != nil
	}
	return painless.Operand{Fill: fill, Range: func() bounds.Range { return bounds.Between(0, float64(b.most)) }}
}

// numbers returns a nil column unless a field has plain numbers in the leaf.
func (b *batch) numbers(name string) (*segment.Column, mapping.Kind) {
	f := b.session.Mapping.Field(name)
	if f == nil || f.Runtime != nil {
		return nil, mapping.Unmapped
	}
	described, err := f.Column()
	if err != nil || !slices.Contains([]mapping.Kind{mapping.Integer, mapping.Float, mapping.Double}, described.Kind) {
		return nil, mapping.Unmapped
	}
	return b.leaf.Segment.Field(f.Name).Numbers(), described.Kind
}

func (b *batch) Size(name string) *painless.Operand {
	column, _ := b.numbers(name)
	if column == nil {
		return nil
	}
	fill := func(out []float64) bool {
		clear(out)
		block := column.Block(b.block)
		block.Gather(b.rows, &b.values)
		for i := range b.values.Values {
			if !block.Full {
				i = int(b.values.Owners[i])
			}
			out[i]++
		}
		return true
	}
	return &painless.Operand{Fill: fill, Range: func() bounds.Range {
		if block := column.Block(b.block); !block.Full {
			return bounds.Between(0, float64(block.Count))
		}
		return bounds.Exactly(1)
	}}
}

func (b *batch) Column(name string) (_ *painless.Operand, isLong bool) {
	column, kind := b.numbers(name)
	if column == nil {
		return nil, false
	}
	encoding := kind.Encoding()
	fill := func(out []float64) bool {
		block := column.Block(b.block)
		if block.Count == 0 {
			return false
		}
		block.Gather(b.rows, &b.values)
		if !hasOneEach(&b.values, len(out)) {
			return false
		}
		for i, n := range b.values.Values {
			out[i] = encoding.Float(n)
		}
		return true
	}
	return &painless.Operand{Fill: fill, Range: func() bounds.Range {
		if block := column.Block(b.block); block.Full {
			return bounds.Between(encoding.Float(block.Min), encoding.Float(block.Max))
		}
		return bounds.Unknown // a document without a value is an error
	}}, kind == mapping.Integer
}

func hasOneEach(v *segment.Values, rows int) bool {
	for i, owner := range v.Owners {
		if int(owner) != i {
			return false
		}
	}
	return len(v.Values) == rows
}
