package mapping

import (
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

var (
	booleanType = &fieldType{name: "boolean", build: buildBoolean, parameters: []*parameter{
		index, docValues, store, nullValue, ignoreMalformed, copyTo, meta, indexScript, onScriptError, dimension,
	}}

	booleanTerms = [...][]byte{[]byte("F"), []byte("T")}
)

// booleans is the Values of a boolean field. It has terms, which are scored,
// and a column of 0 and 1.
type booleans struct{}

func buildBoolean(_ *definition, f *Field, _ *Mapping) (Values, error) {
	f.engine.Postings = document.Docs
	return booleans{}, nil
}

func (booleans) add(w *writer, f *Field, value parse.Scalar) error {
	var n int64
	if value.Text == "true" {
		n = 1
	} else if value.Text != "" {
		if _, err := compat.ParseBool(value.Text); err != nil {
			return err
		}
	}
	if f.Indexed || f.DocValues {
		w.addNumber(f, n)
		w.doc.AddTerm(booleanTerms[n], 0)
	}
	return nil
}

func (booleans) appendStored(dst []byte, value parse.Scalar) []byte {
	return strconv.AppendBool(dst, value.Text == "true")
}

func (booleans) column() Column { return Column{Kind: Boolean, Narrow: true} }

func (booleans) Term(value parse.Scalar) ([]byte, error) {
	switch value.Text {
	case "false":
		return booleanTerms[0], nil
	case "true":
		return booleanTerms[1], nil
	}
	return nil, compat.IllegalArgument("Can't parse boolean value [%s], expected [true] or [false]", value.Text)
}

// BooleanTerm returns the term that a boolean of a column is indexed as. It must not be changed.
func BooleanTerm(n int64) []byte { return booleanTerms[n] }
