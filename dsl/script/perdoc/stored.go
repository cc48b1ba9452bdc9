package perdoc

import (
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	enginedoc "github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

// storedFields is the value of params._fields: the fields of the current document that are mapped with store.
type storedFields struct{ document *document }

var storedFieldsClass = painless.NewClass("org.elasticsearch.search.lookup.LeafStoredFieldsLookup", func() painless.Methods {
	return painless.Methods{
		"def get(def)": painless.Run2(func(m *painless.Machine, s *storedFields, name painless.Value) painless.Value {
			return s.Lookup(m, name)
		}),
		"boolean containsKey(def)": painless.Func2(func(s *storedFields, name string) bool {
			return s.document.session.Mapping.Field(name) != nil
		}),
	}
})

func (*storedFields) Class() *painless.Class { return storedFieldsClass }

func (s *storedFields) Lookup(m *painless.Machine, name painless.Value) painless.Value {
	d := s.document
	f := d.session.Mapping.Field(name.Text())
	if f == nil {
		painless.Throw("IllegalArgumentException", "No field found for [%s] in mapping", name.Text())
	}
	found := new(storedField)
	painless.Check(d.stored.with(d.session, d.leaf.Base+d.doc, func(stored search.Stored) error {
		switch {
		case f.Name == mapping.IDField && len(stored.ID) > 0:
			found.items = append(found.items, painless.String(string(stored.ID)))
		case f.Name == mapping.RoutingField && len(stored.Routing) > 0:
			found.items = append(found.items, painless.String(string(stored.Routing)))
		case f.Stored():
			enginedoc.EachStored(stored.Fields, func(field, value []byte) {
				if string(field) == f.Name {
					found.items = append(found.items, painless.LoadJSON(m, string(value), parse.Tolerance{}))
				}
			})
		}
		return nil
	}))
	return painless.Ref(found)
}

// storedField is what params._fields has under one name.
type storedField struct{ items []painless.Value }

var storedFieldClass = painless.NewClass("org.elasticsearch.search.lookup.FieldLookup", func() painless.Methods {
	return painless.Methods{
		"def getValue()":    painless.Func1(func(f *storedField) painless.Value { return itemOr(f.items, 0, painless.Null) }),
		"List getValues()":  painless.Func1(func(f *storedField) painless.Value { return painless.Ref(painless.NewList(f.items)) }),
		"boolean isEmpty()": painless.Func1(func(f *storedField) bool { return len(f.items) == 0 }),
	}
})

func (*storedField) Class() *painless.Class { return storedFieldClass }

// storedReader reads the stored documents of a session, for one goroutine. It keeps the block that it decompressed last.
type storedReader struct {
	wants   func(field string) bool // if not nil, the values of other fields are not needed
	fetcher *search.Fetcher         // never closed, as nothing says when a script has run for the last time
}

// with calls use with what is stored of a document's root.
func (r *storedReader) with(s *Session, doc uint32, use func(search.Stored) error) error {
	if u := s.unindexed; u != nil {
		return use(search.Stored{Source: u.source, Fields: u.doc.Stored()})
	}
	if r.fetcher == nil {
		r.fetcher = s.Reader.Fetcher()
		r.fetcher.WantOnly(r.wants)
	}
	stored, err := r.fetcher.Stored(s.Reader.RootOf(doc))
	if err == nil {
		err = use(stored)
	}
	if len(stored.Source) > largeSource {
		r.fetcher.Close()
		r.fetcher = nil
	}
	return err
}

// largeSource is the size above which a block holds no other document, and is not worth keeping.
const largeSource = 64 << 10

// withSource calls use if the document's root has a source.
func (r *storedReader) withSource(s *Session, doc uint32, use func(source []byte) error) error {
	return r.with(s, doc, func(stored search.Stored) error {
		if len(stored.Source) == 0 {
			return nil
		}
		return use(stored.Source)
	})
}
