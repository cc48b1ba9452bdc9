package painless

import (
	"errors"

	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/table"
	"github.com/taut-search/taut/engine/values"
)

// errLeftToMachine is the failure with which a part of a Formula gives up.
var errLeftToMachine = errors.New("the script must be run on each document")

// score returns _score.
func (f *Formula) score() *vector {
	source := values.Computed(values.Doubles, values.Stateless(func(b *values.Batch) error {
		scores, out := f.batch.Scores(), b.OneEach()
		for i, score := range scores {
			out[i] = document.EncodeFloat64(float64(score))
		}
		if scores == nil {
			return errLeftToMachine
		}
		return nil
	}))
	return &vector{kindDouble, table.Input(table.Double, source), func() bounds.Range { return bounds.Between(0, float64(f.maxScore)) }}
}

// input returns the column of a field, which is read once however often it is named.
func (c *formulaBuilder) input(name string, source values.Source) *table.Column {
	if c.columns == nil {
		c.columns = map[string]*table.Column{}
	}
	switch {
	case c.columns[name] != nil:
	case source.Terms:
		c.columns[name] = table.Input(table.Keyword, source)
	case source.Encoding == document.Integer:
		c.columns[name] = table.Input(table.Long, source)
	default:
		c.columns[name] = table.Input(table.Double, source.AsDoubles())
	}
	return c.columns[name]
}

// column returns doc[name].value, or nil. It gives up unless each document that it is asked about has one value.
func (c *formulaBuilder) column(name string) *vector {
	source, ok := c.inputs.Numbers(name)
	if !ok {
		return nil
	}
	f, reader := c.Formula, source.NewReader(values.Options{})
	v := &vector{
		kindDouble, table.Required(c.input(name, source)), func() bounds.Range { return reader.Bounds(f.leaf, f.block, f.maxScore) },
	}
	if source.Encoding == document.Integer {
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
		source, ok = c.inputs.Strings(name)
	}
	if !ok {
		return c.eachDoc(kindInt, c.inputs.Property(name, "size"))
	}
	f, reader := c.Formula, source.NewReader(values.Options{})
	return &vector{kindInt, table.Size(c.input(name, source)), func() bounds.Range { return reader.CountBounds(f.leaf, f.block) }}
}

// contextCall returns a call whose arguments are all constant, or nil.
func (c *formulaBuilder) contextCall(e *functionCall) *vector {
	if args, ok := c.constants(e.arguments); ok {
		return c.eachDoc(kindDouble, c.inputs.Call(e.name, args))
	}
	return nil
}

func (c *formulaBuilder) constants(expressions []expression) (_ []Value, ok bool) {
	args := make([]Value, len(expressions))
	for i, argument := range expressions {
		args[i] = c.constant(argument)
		if args[i].IsNull() {
			return nil, false
		}
	}
	return args, true
}

// eachDoc returns nil if compute is. It gives up if a document that it is asked about has no result.
func (c *formulaBuilder) eachDoc(k kind, compute OfDoc) *vector {
	if compute == nil {
		return nil
	}
	f := &table.Function{Name: "of document", Type: table.Double, Row: func(r *table.Row) error {
		x, ok := compute(uint32(r.Int(0)) - c.batch.Leaf.Base)
		if !ok {
			return errLeftToMachine
		}
		return table.AddFinite(r, x)
	}}
	results := table.Call(table.Origin{}, f, c.input("", values.Docs()))
	return &vector{kind: k, expr: table.Convert(table.Origin{}, results, typeOf(k)), bounds: unbounded}
}
