package query

import (
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/scoring"
	"github.com/taut-search/taut/engine/values"
)

// modifierNames is in the order of scoring.Modifier.
var modifierNames = []string{"none", "log", "log1p", "log2p", "ln", "ln1p", "ln2p", "square", "sqrt", "reciprocal"}

// numbers returns the values of a field that must not hold terms. Dates are in
// milliseconds, and an unmapped field has no values.
func (c *Compiler) numbers(name string) (source values.Source, column mapping.Column, err error) {
	f := c.Mapping.Field(name)
	if f == nil {
		return source, column, nil
	}
	column, err = f.Column()
	switch {
	case err != nil:
		return source, column, err
	case column.Kind.HasTerms() || column.Kind == mapping.GeoShape:
		return source, column, compat.IllegalArgument("Field [%s] of type [%s] is not numeric", name, f.Type)
	case column.Kind == mapping.DateNanos:
		return c.Scripts.ForQuery().Values(f).DividedBy(1e6), column, nil
	}
	return c.Scripts.ForQuery().Values(f), column, nil
}

type fieldValueFactor struct {
	field    string
	factor   float32
	modifier scoring.Modifier
	missing  *float64
}

func parseFieldValueFactor(p *parser, _ string) (scoreFunction, error) {
	f := fieldValueFactor{factor: 1}
	err := p.fields(nil, parse.Options{
		parse.Var("field", p.String, &f.field),
		parse.Var("factor", p.Float32, &f.factor),
		choice(p, "modifier", &f.modifier, modifierNames...),
		parse.Optional("missing", p.Float64, &f.missing),
	})
	return f.compile, p.requires(err, f.field != "", "field")
}

func (f *fieldValueFactor) compile(c *Compiler) (scoring.Function, error) {
	if c.Mapping.Field(f.field) == nil && f.missing == nil {
		return nil, compat.IllegalArgument("Unable to find a field mapper for field [%s]. No 'missing' value defined.", f.field)
	}
	source, _, err := c.numbers(f.field)
	return scoring.FieldValueFactor{Source: source, Name: f.field, Missing: f.missing, Factor: f.factor, Modifier: f.modifier}, err
}

// parseRandomScore hashes a seed with a field's value. Without a field that is the
// sequence number, so every copy of a shard agrees; without a seed, the request's time.
func parseRandomScore(p *parser, _ string) (scoreFunction, error) {
	var seed parse.Scalar
	name := seqNoField
	err := p.fields(nil, parse.Options{parse.Var("seed", p.Scalar, &seed), parse.Var("field", p.String, &name)})
	return func(c *Compiler) (scoring.Function, error) { return c.randomScore(seed, name) }, err
}

const seqNoField = "_seq_no"

func (c *Compiler) randomScore(seed parse.Scalar, name string) (scoring.Function, error) {
	random := scoring.Random{Source: values.SeqNos(), Salt: c.Index + "/" + strconv.Itoa(c.Shard) + "/" + seed.Text}
	if !seed.Given() {
		random.Salt += strconv.FormatInt(c.Clock.Now().UnixNano(), 10)
	}
	if f := c.Mapping.Field(name); f != nil {
		_, err := f.Column()
		random.Source = c.Scripts.ForQuery().Values(f)
		return random, err
	}
	if name != seqNoField {
		return nil, compat.IllegalArgument(
			"Field [%s] is not mapped on [%s] and cannot be used as a source of random numbers.", name, c.Index)
	}
	return random, nil
}
