package reading

import (
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

// Document is a document whose terms are wanted. They come from analysing its source again.
// If the mapping keeps a field out of the source, they come from its stored values, and
// failing those, from the index, provided that the mapping asks for term vectors.
type Document struct {
	Source []byte
	Stored []byte
	// EachTerm reads a field's terms from the index. It is nil for a document that was only sent along with a request.
	EachTerm func(field string, visit search.TermVisitor) error
}

func (d *Document) lacks(m *mapping.Mapping, f *mapping.Field) bool {
	return d.EachTerm != nil && !m.InSource(f)
}

// OnlyIndexed reports whether a field's terms must come from EachTerm, and not from EachText.
func (d *Document) OnlyIndexed(m *mapping.Mapping, f *mapping.Field) bool {
	return d.lacks(m, f) && !f.Stored() && f.TermVector() != "no"
}

// EachText visits the values of a field.
func (d *Document) EachText(m *mapping.Mapping, f *mapping.Field, visit func(text string)) error {
	visitValue := func(value parse.Scalar) { visit(value.Text) }
	if d.lacks(m, f) && f.Stored() {
		document.EachStored(d.Stored, func(name, value []byte) {
			if string(name) == f.Name {
				_ = source.Values(value, "", visitValue) // taut wrote this JSON, so it is valid
			}
		})
		return nil
	}
	if len(d.Source) == 0 {
		return nil
	}
	for _, path := range m.SourcePaths(f) {
		if err := source.Values(d.Source, path, visitValue); err != nil {
			return err
		}
	}
	return nil
}

// Unsourced returns what is known of the fields that the source lacks, for more_like_this.
func (d *Document) Unsourced(m *mapping.Mapping) (all map[string]query.Unsourced, err error) {
	if m.KeepsWholeSource() {
		return nil, nil
	}
	all = map[string]query.Unsourced{}
	for _, f := range m.Fields("*") {
		var field query.Unsourced
		switch {
		case f.IndexAnalyzer() == nil || !d.lacks(m, f):
			continue
		case d.OnlyIndexed(m, f):
			field.Counts = map[string]int{}
			err = d.EachTerm(f.Name, func(term []byte, freq int, _ []uint32) { field.Counts[string(term)] = freq })
		default:
			err = d.EachText(m, f, func(text string) { field.Texts = append(field.Texts, text) })
		}
		if err != nil {
			return nil, err
		}
		all[f.Name] = field
	}
	return all, nil
}
