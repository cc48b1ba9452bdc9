package mapping

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/memory"
)

// printer appends a value that its field accepts, as JSON.
type printer func(dst []byte, value parse.Scalar) []byte

// formattable is the Values of a field that can be shown in several formats.
type formattable interface {
	printer(format string) (printer, error)
}

// Fetcher turns JSON from a document's source, which may be an array, into
// values as the "fields" option shows them. Those that were not indexed come as
// they were written. It is for one goroutine, and reuses the bytes that it emits.
type Fetcher func(raw []byte, emit func(json []byte, ignored bool))

// Stored reports whether the mapping has the field's values stored beside the source.
func (f *Field) Stored() bool { return f.stored }

// SourcePaths returns where in a document a field's values come from.
func (m *Mapping) SourcePaths(f *Field) []string {
	for f.parent != nil {
		f = f.parent
	}
	paths := []string{f.Name}
	for _, other := range m.copying {
		if slices.Contains(other.copyTo, f.Name) {
			paths = append(paths, other.Name)
		}
	}
	return paths
}

// InSource reports whether the source that is kept of a document holds all the values of a field.
func (m *Mapping) InSource(f *Field) bool {
	return !slices.ContainsFunc(m.SourcePaths(f), func(path string) bool { return !m.sourceFilter.Keeps(path) })
}

// KeepsWholeSource reports whether documents are kept as they were sent.
func (m *Mapping) KeepsWholeSource() bool {
	return m.SourceEnabled() && len(m.sourceFilter.Includes)+len(m.sourceFilter.Excludes) == 0
}

// Fetcher returns the field's Fetcher. The format may be empty.
func (f *Field) Fetcher(format string) (Fetcher, error) {
	show, err := f.printer(format)
	if err != nil {
		return nil, err
	}
	return func(raw []byte, emit func([]byte, bool)) {
		if vectors, ok := f.Values.(*DenseVectors); ok {
			vectors.fetch(raw, emit)
			return
		}
		s := fetchScratches.Get().(*fetchScratch)
		_ = s.reader.Read(raw, func() error { // the source was read when it was indexed
			return f.eachValue(&s.reader, func(value parse.Scalar) error {
				if value, ok := f.accepted(s.trial, value); ok {
					s.out = show(s.out[:0], value)
					if len(s.out) > 0 {
						emit(s.out, false)
					}
				} else if value.Given() {
					emit(value.AppendJSON(s.out[:0]), true)
				}
				return nil
			})
		})
		if len(raw) <= memory.Small {
			fetchScratches.Put(s)
		}
	}, nil
}

// fetchScratch is the working memory of a Fetcher, of which a request may have thousands.
type fetchScratch struct {
	reader parse.Reader
	out    []byte
	trial  *writer
}

var fetchScratches = sync.Pool{New: func() any { return &fetchScratch{trial: newTrialWriter()} }}

// accepted returns a value, or what stands in for it, if the field would index it.
func (f *Field) accepted(trialMapping *writer, value parse.Scalar) (parse.Scalar, bool) {
	if value.Kind == parse.Null && f.keys == nil {
		value = f.nullValue
	}
	switch _, isText := f.Values.(*Text); {
	case !value.Given() || isStructure(value) && !f.takesObjects:
		return value, false
	case isText || f.add != nil: // these fail the document rather than ignore a value
		return value, true
	}
	trialMapping.reset(nil, trialMapping.doc)
	err := f.Values.add(trialMapping, f, value)
	if errors.Is(err, errNull) {
		return f.nullValue, f.nullValue.Given()
	}
	return value, err == nil
}

func (f *Field) printer(format string) (printer, error) {
	if values, ok := f.Values.(formattable); ok {
		return values.printer(format)
	}
	k, isKeyword := f.Values.(Keywords)
	switch {
	case format != "":
		return nil, compat.IllegalArgument("Field [%s] of type [%s] doesn't support formats.", f.Name, f.Type)
	case isKeyword && f.keys != nil && k.ignoreAbove < math.MaxInt32:
		return func(dst []byte, value parse.Scalar) []byte {
			_ = readJSON(value, func(r *parse.Reader) error { dst = k.appendKept(dst, r); return nil })
			return dst
		}, nil
	case isKeyword && f.takesObjects:
		return appendAsWritten, nil
	}
	return f.Values.appendStored, nil
}

func appendAsWritten(dst []byte, value parse.Scalar) []byte { return value.AppendJSON(dst) }

// opaque is part of the Values of a field that has no column, and shows values as they were written.
type opaque struct{}

func (opaque) appendStored(dst []byte, value parse.Scalar) []byte { return appendAsWritten(dst, value) }

func (opaque) column() Column { return Column{} }
