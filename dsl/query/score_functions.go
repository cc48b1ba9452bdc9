package query

import (
	"encoding/binary"
	"math"
	"net/http"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bounds"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

var (
	modifierNames = []string{"none", "log", "log1p", "log2p", "ln", "ln1p", "ln2p", "square", "sqrt", "reciprocal"}
	modifiers     = []func(float64) float64{
		func(x float64) float64 { return x },
		math.Log10, func(x float64) float64 { return math.Log10(x + 1) }, func(x float64) float64 { return math.Log10(x + 2) },
		math.Log, math.Log1p, func(x float64) float64 { return math.Log1p(x + 1) },
		func(x float64) float64 { return x * x }, math.Sqrt, func(x float64) float64 { return 1 / x },
	}
)

type fieldValueFactor struct {
	field    string
	factor   float32
	modifier uint8
	missing  *float64
}

func parseFieldValueFactor(p *parser, _ string) (scoreFunction, error) {
	f := fieldValueFactor{factor: 1}
	err := p.fields(nil, options{
		"field": into(p.String, &f.field), "factor": into(p.Float32, &f.factor),
		"modifier": choice(p, "modifier", &f.modifier, modifierNames...), "missing": given(p.Float64, &f.missing),
	})
	return func(c *Compiler) (func(*search.Leaf) leafFunction, error) {
		if c.Mapping.Field(f.field) == nil && f.missing == nil {
			return nil, compat.IllegalArgument("Unable to find a field mapper for field [%s]. No 'missing' value defined.", f.field)
		}
		column, err := c.numbers(f.field)
		return func(leaf *search.Leaf) leafFunction { return f.open(column, leaf) }, err
	}, p.requires(err, f.field != "", "field")
}

func (f *fieldValueFactor) open(column numbers, leaf *search.Leaf) leafFunction {
	valuesOf := column.open(leaf)
	return leafFunction{
		values: func(docs []uint32, _ []float32, out []float64) (err error) {
			for i := 0; i < len(docs) && err == nil; i++ {
				out[i], err = f.of(valuesOf(docs[i]))
			}
			return err
		},
		within: func(block int, _ float32) bounds.Range {
			return column.within(leaf, block, f.missing).Through(f.modify).Padded()
		},
	}
}

func (f *fieldValueFactor) modify(value float64) float64 {
	return modifiers[f.modifier](value * float64(f.factor))
}

func (f *fieldValueFactor) of(values []float64) (float64, error) {
	var value float64
	switch {
	case len(values) > 0:
		value = values[0]
	case f.missing != nil:
		value = *f.missing
	default:
		return 0, compat.Errorf(http.StatusInternalServerError, "exception", "Missing value for field [%s]", f.field)
	}
	result := f.modify(value)
	if result < 0 {
		return 0, compat.IllegalArgument("field value function must not produce negative scores, but got: [%v] for field value: [%v]",
			result, value)
	}
	return result, nil
}

// parseRandomScore hashes a seed with a field's value. Without a field that is the
// sequence number, so every copy of a shard agrees; without a seed, the request's time.
func parseRandomScore(p *parser, _ string) (scoreFunction, error) {
	var seed parse.Scalar
	name := segment.SeqNoField
	err := p.fields(nil, options{"seed": into(p.Scalar, &seed), "field": into(p.String, &name)})
	return func(c *Compiler) (func(*search.Leaf) leafFunction, error) {
		salt, field := c.Index+"/"+strconv.Itoa(c.Shard)+"/"+seed.Text, name
		if !seed.Given() {
			salt += strconv.FormatInt(c.Clock.Now().UnixNano(), 10)
		}
		if f := c.Mapping.Field(name); f != nil {
			if f.Runtime != nil {
				return nil, compat.Unsupported("The runtime field [%s] in [random_score]", name)
			}
			if _, err := f.Column(); err != nil {
				return nil, err
			}
			field = f.Name
		} else if name != segment.SeqNoField {
			return nil, compat.IllegalArgument("Field [%s] is not mapped on [%s] and cannot be used as a source of random numbers.",
				name, c.Index)
		}
		return func(leaf *search.Leaf) leafFunction { return randomValues(leaf.Segment.Field(field), salt) }, nil
	}, err
}

func randomValues(f *segment.Field, salt string) leafFunction {
	column, key := segment.NewCursor(f.Numbers()), []byte(salt)
	var terms *segment.TermIterator
	if f.Ordinals() != nil {
		column, terms = segment.NewCursor(f.Ordinals()), f.Terms().Iterator()
	}
	return eachWithin(0, 1, func(doc uint32) float64 {
		switch values := column.Values(doc); {
		case len(values) == 0:
			key = key[:len(salt)]
		case terms == nil:
			key = binary.LittleEndian.AppendUint64(key[:len(salt)], uint64(values[0]))
		default:
			terms.SeekOrdinal(int(values[0]))
			key = append(key[:len(salt)], terms.Term()...)
		}
		const floatBits = 24
		return float64(xxhash.Sum64(key)>>(64-floatBits)) / (1 << floatBits)
	})
}
