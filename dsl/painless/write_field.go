package painless

import (
	"slices"
	"strings"
)

// WriteField is what field(path) gives a script that changes a document. A dotted path may
// stand for nested maps, for one key with dots, or for any mixture of the two.
type WriteField struct {
	Source *Map
	Path   string
}

// The classes that a context needs for a WriteField.
var (
	WriteFieldClass     *Class
	NestedDocumentClass *Class
)

func defineWriteFields() {
	WriteFieldClass = NewClass("org.elasticsearch.script.field.WriteField", writeFieldMethods, classes["Collection"])
	NestedDocumentClass = NewClass("org.elasticsearch.script.field.NestedDocument", nestedDocumentMethods)
}

func (*WriteField) Class() *Class { return WriteFieldClass }

// locate returns the map that has the field, or is to have it, and the rest of the path in that map.
func (f *WriteField) locate() (container *Map, key string) {
	container, key = f.Source, f.Path
	for dot := 0; dot < len(key); dot++ {
		if key[dot] != '.' {
			continue
		}
		if _, found := container.Get(key); found {
			break
		}
		if inner, _ := container.Get(key[:dot]); inner.Map() != nil {
			container, key, dot = inner.Map(), key[dot+1:], -1
		}
	}
	return container, key
}

func (f *WriteField) value() (_ Value, exists bool) {
	container, key := f.locate()
	return container.Get(key)
}

// Items returns the elements of a list, or else the one value, if the field exists.
func (f *WriteField) Items(*Machine) []Value {
	switch v, exists := f.value(); {
	case !exists:
		return nil
	case v.List() != nil:
		return v.List().Values
	default:
		return []Value{v}
	}
}

// Len returns the number of Items.
func (f *WriteField) Len() int { return len(f.Items(nil)) }

// Get returns one of the Items, or the fallback.
func (f *WriteField) Get(index int, fallback Value) Value {
	if items := f.Items(nil); index >= 0 && index < len(items) {
		return items[index]
	}
	return fallback
}

// set creates the maps that the path lacks.
func (f *WriteField) set(m *Machine, v Value) *WriteField {
	container, key := f.locate()
	_, exists := container.Get(key)
	for !exists && strings.Contains(key, ".") {
		var first string
		first, key, _ = strings.Cut(key, ".")
		if other, _ := container.Get(first); !other.IsNull() {
			Throw("IllegalArgumentException", "Segment [%s] of the path [%s] has a value of type [%s], and not a map",
				first, f.Path, other.TypeName())
		}
		inner := m.newMap(hashMapClass)
		container.put(m, String(first), Ref(inner))
		container = inner
	}
	container.put(m, String(key), v)
	return f
}

func (f *WriteField) add(m *Machine, v Value) bool {
	old, _ := f.value()
	switch {
	case old.List() != nil:
		old.List().add(m, v)
	case old.IsNull():
		f.set(m, Ref(NewList([]Value{v})))
	default:
		f.set(m, Ref(NewList([]Value{old, v})))
	}
	return true
}

func (f *WriteField) remove() Value {
	container, key := f.locate()
	v, _ := container.Remove(key)
	return v
}

// removeValues removes some of a list's elements, or else the field itself.
func (f *WriteField) removeValues(m *Machine, doomed func(i int, v Value) bool) *WriteField {
	if v, exists := f.value(); v.List() != nil {
		v.List().removeWhere(m, doomed)
	} else if exists && doomed(0, v) {
		f.remove()
	}
	return f
}

// moveTo takes a path or another field.
func (f *WriteField) moveTo(m *Machine, to Value, overwrite bool) *WriteField {
	target := WriteField{Source: f.Source, Path: to.Text()}
	if !to.IsString() {
		target = *reader[*WriteField]()(to)
	}
	if _, taken := target.value(); taken && !overwrite {
		Throw("IllegalArgumentException", "Cannot move to [%s] because it already exists", target.Path)
	}
	if _, exists := f.value(); exists {
		target.set(m, f.remove())
	} else {
		target.remove()
	}
	*f = target
	return f
}

func writeFieldMethods() Methods {
	return Methods{
		"String getName()":      Func1(func(f *WriteField) string { return f.Path }),
		"boolean exists()":      Func1(func(f *WriteField) bool { _, exists := f.value(); return exists }),
		"def get(def)":          Func2(func(f *WriteField, fallback Value) Value { return f.Get(0, fallback) }),
		"def get(int,def)":      Func3((*WriteField).Get),
		"def set(def)":          Run2(func(m *Machine, f *WriteField, v Value) *WriteField { return f.set(m, v) }),
		"def append(def)":       Run2(func(m *Machine, f *WriteField, v Value) *WriteField { f.add(m, v); return f }),
		"void remove()":         Func1(func(f *WriteField) Value { f.remove(); return Null }),
		"def move(Object)":      Run2(func(m *Machine, f *WriteField, to Value) *WriteField { return f.moveTo(m, to, false) }),
		"def overwrite(Object)": Run2(func(m *Machine, f *WriteField, to Value) *WriteField { return f.moveTo(m, to, true) }),
		"boolean hasValue(Predicate)": Run2(func(m *Machine, f *WriteField, test *closure) bool {
			return slices.ContainsFunc(m.visit(f), func(v Value) bool { return test.test(m, v) })
		}),
		"def transform(Function)": Run2(func(m *Machine, f *WriteField, change *closure) *WriteField {
			changed := m.mapped(f, func(v Value) Value { return change.call(m, v) })
			if v, _ := f.value(); v.List() != nil {
				v.List().replace(m, changed)
			} else if len(changed) == 1 {
				f.set(m, changed[0])
			}
			return f
		}),
		"def deduplicate()": Run1(func(m *Machine, f *WriteField) *WriteField {
			seen := m.newMap(hashMapClass)
			return f.removeValues(m, func(_ int, v Value) bool { return !seen.put(m, v, Bool(true)).IsNull() })
		}),
		"def removeValuesIf(Predicate)": Run2(func(m *Machine, f *WriteField, test *closure) *WriteField {
			return f.removeValues(m, func(_ int, v Value) bool { return test.test(m, v) })
		}),
		"def removeValue(int)": Run2(func(m *Machine, f *WriteField, index int) *WriteField {
			return f.removeValues(m, func(i int, _ Value) bool { return i == index })
		}),
		"def doc()": Run1(func(m *Machine, f *WriteField) nestedDocument {
			added := m.newMap(hashMapClass)
			f.add(m, Ref(added))
			return nestedDocument{f, added}
		}),
		"def doc(int)": Run2(func(m *Machine, f *WriteField, index int) nestedDocument {
			for f.Len() <= index {
				f.add(m, Ref(m.newMap(hashMapClass)))
			}
			return f.document(f.Items(m)[Position(Int(index), f.Len())])
		}),
		"List docs()": Run1(func(m *Machine, f *WriteField) *List {
			return NewList(m.mapped(f, func(v Value) Value { return Ref(f.document(v)) }))
		}),
	}
}

// nestedDocument is one of the maps that a field holds.
type nestedDocument struct {
	parent *WriteField
	source *Map
}

func (nestedDocument) Class() *Class { return NestedDocumentClass }

func (f *WriteField) document(v Value) nestedDocument {
	if v.Map() == nil {
		Throw("IllegalStateException", "Unexpected value of type [%s] at [%s], expected a map", v.TypeName(), f.Path)
	}
	return nestedDocument{f, v.Map()}
}

func nestedDocumentMethods() Methods {
	return Methods{
		"def field(String)": Func2(func(d nestedDocument, path string) *WriteField { return &WriteField{Source: d.source, Path: path} }),
		"int size()":        Func1(func(d nestedDocument) int { return d.source.Len() }),
		"boolean isEmpty()": Func1(func(d nestedDocument) bool { return d.source.Len() == 0 }),
		"void remove()": Run1(func(m *Machine, d nestedDocument) Value {
			d.parent.removeValues(m, func(_ int, v Value) bool { return v.Map() == d.source })
			return Null
		}),
	}
}
