package painless

import (
	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/values"
)

// score returns _score.
func (f *Formula) score() *vector {
	fill := func(out []float64) bool {
		scores := f.batch.Scores()
		for i, score := range scores {
			out[i] = float64(score)
		}
		return scores != nil
	}
	return &vector{kind: kindDouble, fill: fill, bounds: func() bounds.Range { return bounds.Between(0, float64(f.maxScore)) }}
}

// read puts the values of the batch's documents in f.list.
func (f *Formula) read(r *values.Reader) bool {
	return r.Read(f.batch.Leaf, f.batch.Block, f.batch.Rows, &f.list) == nil
}

// column returns doc[name].value, or nil. It gives up unless each document has one value.
func (c *formulaBuilder) column(name string) *vector {
	source, ok := c.inputs.Numbers(name)
	if !ok {
		return nil
	}
	f, reader, encoding := c.Formula, source.NewReader(values.Options{}), source.Encoding
	fill := func(out []float64) bool {
		if !f.read(reader) || !f.list.OneEach() {
			return false
		}
		for i, n := range f.list.Values {
			out[i] = encoding.Float(n)
		}
		return true
	}
	v := &vector{kind: kindDouble, fill: fill, bounds: func() bounds.Range { return reader.Bounds(f.leaf, f.block, f.maxScore) }}
	if encoding == document.Integer {
		v.kind = kindLong
	}
	return exact(v)
}

// size returns doc[name].size() for the expression doc[name], or nil.
func (c *formulaBuilder) size(of expression) *vector {
	name, ok := c.member(of, "doc")
	if !ok {
		return nil
	}
	source, ok := c.inputs.Numbers(name)
	if !ok {
		return c.eachDoc(kindInt, c.inputs.Property(name, "size"))
	}
	f, reader := c.Formula, source.NewReader(values.Options{})
	fill := func(out []float64) bool {
		ok := f.read(reader)
		clear(out)
		for at := range f.list.Values {
			out[f.list.Owner(at)]++
		}
		return ok
	}
	return &vector{kind: kindInt, fill: fill, bounds: func() bounds.Range { return reader.CountBounds(f.leaf, f.block) }}
}

// contextCall returns a call whose arguments are all constant, or nil.
func (c *formulaBuilder) contextCall(e *functionCall) *vector {
	args := make([]Value, len(e.arguments))
	for i, argument := range e.arguments {
		args[i] = c.constant(argument)
		if args[i].IsNull() {
			return nil
		}
	}
	return c.eachDoc(kindDouble, c.inputs.Call(e.name, args))
}

// eachDoc returns nil if compute is. It gives up if a document that is not skipped has no result.
func (f *Formula) eachDoc(k kind, compute OfDoc) *vector {
	if compute == nil {
		return nil
	}
	fill := func(out []float64) bool {
		clear(out)
		ok := true
		for i := 0; ok && i < len(out); i++ {
			if f.skipped == nil || !f.skipped[i] {
				out[i], ok = compute(f.batch.Doc(i))
			}
		}
		return ok
	}
	return &vector{kind: k, fill: fill, bounds: func() bounds.Range { return bounds.Unknown }}
}
