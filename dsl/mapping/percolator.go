package mapping

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// QueryCheck refuses a query that cannot be stored in a percolator field of a mapping.
type QueryCheck func(m *Mapping, query []byte) error

var percolatorType = &fieldType{name: "percolator", parameters: []*parameter{meta},
	build: func(_ *definition, f *Field, _ *Mapping) (Values, error) {
		f.takesObjects, f.DocValues = true, false
		return Percolators{}, nil
	},
}

// Percolators is the Values of a field of queries. Each is a stored value, under the field's name.
type Percolators struct{ opaque }

func (Percolators) add(w *writer, f *Field, value parse.Scalar) error {
	if value.Kind != parse.Object {
		return compat.IllegalArgument("query malformed, must start with start_object")
	}
	if check := w.root().checkQuery; check != nil {
		if err := check(w.mapping, value.Bytes()); err != nil {
			return err
		}
	}
	w.doc.Begin(&f.engine)
	w.doc.Store(f.Name, value.Bytes())
	return w.requireSingleValue(f)
}
