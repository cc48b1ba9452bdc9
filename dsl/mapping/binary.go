package mapping

import (
	"encoding/base64"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

var (
	optionalDocValues = flag("doc_values", false)

	binaryType = &fieldType{name: "binary", parameters: []*parameter{optionalDocValues, store, copyTo, meta},
		build: func(d *definition, f *Field, _ *Mapping) (Values, error) {
			f.Indexed, f.DocValues = false, d.flag(optionalDocValues)
			f.indexTerms(document.Docs)
			return binaries{}, nil
		},
	}
)

// binaries is the Values of a field of bytes, which are written in Base64.
type binaries struct{ opaque }

func decodeBase64(text string) ([]byte, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil, compat.IllegalArgument("Failed to decode the value as Base64: %v", err)
	}
	return data, nil
}

func (binaries) add(w *writer, f *Field, value parse.Scalar) error {
	if !f.DocValues && !f.stored {
		return nil
	}
	data, err := decodeBase64(value.Text)
	switch {
	case err != nil:
		return err
	case !f.DocValues:
		w.doc.Begin(&f.engine)
	case len(data) > document.MaxTermLength:
		return immenseTerm(f)
	default:
		w.addTerm(f, data)
	}
	return nil
}

func (binaries) column() Column { return Column{Kind: Binary} }
