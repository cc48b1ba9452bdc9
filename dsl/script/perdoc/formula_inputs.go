package perdoc

import (
	"slices"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/engine/values"
)

// formulaInputs is the painless.Inputs of a Runner's leaf.
type formulaInputs struct{ runner *Runner }

// Numbers offers the plain numbers that are stored.
func (in formulaInputs) Numbers(name string) (_ values.Source, ok bool) {
	return in.stored(name, mapping.Integer, mapping.Float, mapping.Double)
}

// Strings offers the keywords that are stored.
func (in formulaInputs) Strings(name string) (_ values.Source, ok bool) {
	return in.stored(name, mapping.Keyword)
}

func (in formulaInputs) stored(name string, kinds ...mapping.Kind) (_ values.Source, ok bool) {
	s := in.runner.session
	f := s.Mapping.Field(name)
	if f == nil {
		return values.Source{}, false
	}
	column, err := f.Column()
	if err != nil || !slices.Contains(kinds, column.Kind) || f.UsesFieldData() {
		return values.Source{}, false
	}
	source := s.Values(f)
	return source, source.Stored() && source.Missing == nil
}

// Property offers the size and the magnitude of dense vectors.
func (in formulaInputs) Property(name, property string) painless.OfDoc {
	var vectors *docVectors
	if err := painless.Guard(func(*painless.Machine) { vectors = in.runner.vectorsOf(name) }); err != nil || vectors == nil {
		return nil
	}
	switch property {
	case "size":
		return func(doc uint32) (float64, bool) { return float64(min(len(vectors.of(doc)), 1)), true }
	case "magnitude":
		return vectors.measured(func(stored []byte) float64 { return float64(magnitude(vectors.Space, stored)) })
	}
	return nil
}

// Call offers the vector functions. It leaves a bad query for the Machine to report.
func (in formulaInputs) Call(function string, args []painless.Value) (result painless.OfDoc) {
	if measures[function] == nil {
		return nil
	}
	_ = painless.Guard(func(m *painless.Machine) {
		call := in.runner.vectorCall(m, function, args[0], args[1].Text())
		result = call.vectors.measured(call.measure)
	})
	return result
}

// measured has no result for a document that has no vector.
func (v *docVectors) measured(by measure) painless.OfDoc {
	return func(doc uint32) (float64, bool) {
		stored := v.of(doc)
		if stored == nil {
			return 0, false
		}
		return by(stored), true
	}
}
