package perdoc

import (
	"maps"
	"math"
	"slices"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/engine/search"
)

const noDoc = math.MaxUint32

// document is the value of the variable "doc" in a script.
type document struct {
	session *Session
	leaf    *search.Leaf
	doc     uint32
	chain   []string
	fields  []*docValues // those asked for so far, which are few
	vectors []*docVectors

	source    painless.Value
	sourceDoc uint32
	loader    *painless.JSONLoader
	stored    storedReader
}

var documentClass = painless.NewClass("org.elasticsearch.search.lookup.LeafDocLookup", func() painless.Methods {
	return painless.Methods{
		"def get(def)": painless.Run2(func(m *painless.Machine, d *document, name painless.Value) painless.Value {
			return d.Lookup(m, name)
		}),
		"boolean containsKey(def)": painless.Func2(func(d *document, name string) bool { return d.session.Mapping.Field(name) != nil }),
	}
})

func (*document) Class() *painless.Class { return documentClass }

func (d *document) Lookup(m *painless.Machine, name painless.Value) painless.Value {
	if v := d.values(m, name.Text()); v != nil {
		return painless.Ref(v)
	}
	vectors := d.vectorsOf(name.Text())
	if vectors == nil {
		painless.Throw("IllegalArgumentException", "No field found for [%s] in mapping", name.Text())
	}
	return painless.Ref(vectors)
}

// values returns nil for a field that is not mapped, or is a dense_vector.
func (d *document) values(m *painless.Machine, name string) *docValues {
	for _, v := range d.fields {
		if v.name == name {
			return v.load(m, d.doc)
		}
	}
	f := d.session.Mapping.Field(name)
	if f == nil || d.vectorsOf(name) != nil {
		return nil
	}
	v, err := d.openValues(name, f)
	painless.Check(err)
	d.fields = append(d.fields, v)
	return v.load(m, d.doc)
}

// special gives the parameters that every script on documents has.
func (d *document) special(m *painless.Machine, key string) painless.Value {
	switch key {
	case "doc", "_doc":
		return painless.Ref(d)
	case "_source":
		if d.source.IsNull() || d.sourceDoc != d.doc {
			if d.loader == nil {
				d.loader = new(painless.JSONLoader)
			}
			d.source, d.sourceDoc = painless.Ref(painless.NewMap()), d.doc
			painless.Check(d.stored.withSource(d.session, d.leaf.Base+d.doc, func(source []byte) error {
				d.source = d.loader.Load(m, source)
				return nil
			}))
		}
		return d.source
	case "_fields":
		return painless.Ref(&storedFields{document: d})
	}
	return painless.Null
}

// field is what field(name) gives.
type field struct {
	name  string
	items []painless.Value
}

func (d *document) items(m *painless.Machine, name string) []painless.Value {
	f := d.session.Mapping.Field(name)
	if f == nil {
		return nil
	}
	if _, isText := f.Values.(*mapping.Text); isText && !f.DocValues { // the only values are in the source
		found, _ := painless.ByPath(d.special(m, "_source"), d.session.Mapping.SourcePaths(f)[0])
		if list := found.List(); list != nil {
			return list.Values
		}
		return slices.DeleteFunc([]painless.Value{found}, painless.Value.IsNull)
	}
	values := d.values(m, name)
	if values.kind == mapping.Version {
		return asVersions(values.items)
	}
	return values.items
}

func (d *document) Field(m *painless.Machine, name string) painless.Value {
	if vectors := d.vectorsOf(name); vectors != nil {
		return painless.Ref(&vectorField{name, vectors.value()})
	}
	return painless.Ref(&field{name, d.items(m, name)})
}

func (d *document) First(m *painless.Machine, name string, fallback painless.Value) painless.Value {
	if vectors := d.vectorsOf(name); vectors != nil {
		return vectors.value().or(fallback)
	}
	return itemOr(d.items(m, name), 0, fallback)
}

func itemOr(items []painless.Value, i int, fallback painless.Value) painless.Value {
	if i >= 0 && i < len(items) {
		return items[i]
	}
	return fallback
}

var fieldClass = painless.NewClass("org.elasticsearch.script.field.Field", func() painless.Methods {
	methods := painless.Methods{
		"String getName()": painless.Func1(func(f *field) string { return f.name }),
		"def get(def)":     painless.Func2(func(f *field, fallback painless.Value) painless.Value { return itemOr(f.items, 0, fallback) }),
		"def get(int,def)": painless.Func3(func(f *field, i int, fallback painless.Value) painless.Value {
			return itemOr(f.items, i, fallback)
		}),
	}
	maps.Copy(methods, textMethods())
	return methods
}, painless.Type("Collection"))

func (*field) Class() *painless.Class                     { return fieldClass }
func (f *field) Len() int                                 { return len(f.items) }
func (f *field) Items(*painless.Machine) []painless.Value { return f.items }
