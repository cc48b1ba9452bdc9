package mapping

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

var (
	constantValue = &parameter{name: "value", fallback: "null", read: readString, mayChange: onceOnly}

	// Every document gets the constant as a keyword, whether it holds the field or not.
	constantKeywordType = &fieldType{
		name: "constant_keyword", build: buildConstant, parameters: []*parameter{constantValue, meta}, settled: constantValue,
	}
)

func buildConstant(d *definition, f *Field, _ *Mapping) (Values, error) {
	f.indexTerms(document.Docs)
	f.unscored, f.add = true, checkConstant
	if len(d.text(constantValue)) > document.MaxTermLength {
		return nil, immenseTerm(f)
	}
	return plainKeywords, nil
}

// Constant returns the value of a constant_keyword field, once it has one.
func (f *Field) Constant() (value string, ok bool) {
	if f.definition == nil || f.definition.value(constantValue) == constantValue.fallback {
		return "", false
	}
	return unquote(f.definition.value(constantValue)), true
}

func checkConstant(_ *writer, f *Field, value parse.Scalar) error {
	switch constant, ok := f.Constant(); {
	case !ok && f.parent == nil:
		return &unsettledError{value: quote(value.Text)}
	case value.Text != constant:
		return compat.IllegalArgument("[constant_keyword] field [%s] only accepts values that are equal to the value "+
			"defined in the mappings [%s], but got [%s]", f.Name, constant, value.Text)
	}
	return nil
}

func (m *Mapping) placeConstants() {
	for _, f := range m.defined {
		if _, ok := f.Constant(); ok {
			o := m.root
			if f.nested != nil {
				o = m.objects[f.nested.Path]
			}
			o.constants = append(o.constants, f)
		}
	}
}
