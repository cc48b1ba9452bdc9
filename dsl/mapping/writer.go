package mapping

import (
	"errors"
	"slices"

	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/document"
)

// A type's add returns these for values that are no failure.
var (
	errIgnored = errors.New("the value is left out of the index")
	errNull    = errors.New("the value stands for null")
)

// writer puts values into a document.
type writer struct {
	doc       *document.Doc
	tokens    analysis.Tokens
	scratch   []byte
	positions []uint32 // where each field's next value starts, by ordinal
	advanced  []int    // the ordinals whose position is not zero
	ignored   []*Field
	seen      map[[2]uint32]struct{} // see addDistinct
}

func (w *writer) reset(doc *document.Doc, fields int) {
	for _, ordinal := range w.advanced {
		w.positions[ordinal] = 0
	}
	if len(w.positions) < fields {
		w.positions = make([]uint32, fields)
	}
	w.doc, w.advanced, w.ignored = doc, w.advanced[:0], w.ignored[:0]
	clear(w.seen)
	doc.Reset()
}

// write adds a value to a field and to its multi-fields. On an error it also
// returns the one that failed.
func (w *writer) write(f *Field, value parse.Scalar) (*Field, error) {
	if err := w.writeOne(f, value); err != nil {
		if !f.ignoreMalformed && !errors.Is(err, errIgnored) {
			return f, err
		}
		w.ignore(f)
	}
	for _, multi := range f.multiFields {
		if failed, err := w.write(multi, value); err != nil {
			return failed, err
		}
	}
	return nil, nil
}

func (w *writer) writeOne(f *Field, value parse.Scalar) error {
	if value.Kind == parse.Null {
		if value = f.nullValue; !value.Given() {
			return nil
		}
	}
	if err := f.Values.add(w, f, value); err != nil {
		if errors.Is(err, errNull) {
			return w.writeOne(f, parse.Scalar{Kind: parse.Null})
		}
		return err
	}
	if f.stored {
		w.scratch = f.Values.appendStored(w.scratch[:0], value)
		w.doc.Store(f.Name, w.scratch)
	}
	return nil
}

func (w *writer) ignore(f *Field) {
	if slices.Contains(w.ignored, f) {
		return
	}
	w.ignored = append(w.ignored, f)
	w.scratch = append(w.scratch[:0], f.Name[:min(len(f.Name), document.MaxTermLength)]...)
	w.doc.Store(IgnoredField, w.scratch)
	w.doc.Begin(&ignoredNames.engine)
	w.doc.AddTerm(w.scratch, 0)
}

// advance takes the next count positions of a field, and returns the first.
func (w *writer) advance(f *Field, count uint32) uint32 {
	first := w.positions[f.ordinal]
	if first == 0 {
		w.advanced = append(w.advanced, f.ordinal)
	}
	w.positions[f.ordinal] += count
	return first
}

// addDistinct adds a term to a field that has norms but no frequencies. Lucene
// counts only its distinct terms, and the engine counts positions, so a term
// takes a new position only the first time.
func (w *writer) addDistinct(f *Field, term []byte) {
	key := [2]uint32{uint32(f.ordinal), document.Hash(term)}
	if _, seen := w.seen[key]; !seen {
		if w.seen == nil {
			w.seen = map[[2]uint32]struct{}{}
		}
		w.seen[key] = struct{}{}
		w.advance(f, 1)
	}
	w.doc.AddTerm(term, w.positions[f.ordinal])
}

// addNumber adds to the column, which also serves queries.
func (w *writer) addNumber(f *Field, n int64) {
	if f.Indexed || f.DocValues {
		w.doc.Begin(&f.engine)
		w.doc.AddNumber(n)
	}
}
