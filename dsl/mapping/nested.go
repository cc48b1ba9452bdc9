package mapping

import (
	"encoding/binary"
	"strings"

	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

// NestedPathField marks each nested document with its path.
const NestedPathField = "_nested_path"

var (
	includeInParent = flag("include_in_parent", false)
	includeInRoot   = flag("include_in_root", false)

	nestedType = &fieldType{name: "nested", parameters: []*parameter{dynamic, objectEnabled, includeInParent, includeInRoot}}

	nestedPaths = metadataTerms(NestedPathField, false)
)

// Nested is an object of which each value is a document of its own. A nil
// *Nested stands for the root document.
type Nested struct {
	Path   string
	Parent *Nested

	inParent, inRoot bool // its fields are copied there
}

func newNested(d *definition, parent *Nested) *Nested {
	return &Nested{Path: d.path, Parent: parent, inParent: d.flag(includeInParent), inRoot: d.flag(includeInRoot)}
}

// HasNested reports whether any object is nested.
func (m *Mapping) HasNested() bool { return len(m.nested) > 0 }

// Nested returns the nested object at a path, or nil.
func (m *Mapping) Nested(path string) *Nested {
	if o := m.objects[path]; o != nil && o.kind == nestedType {
		return o.nested
	}
	return nil
}

// NestedOf returns the innermost nested object that a field or object lies in.
func (m *Mapping) NestedOf(name string) *Nested {
	for dot := strings.LastIndexByte(name, '.'); dot > 0; dot = strings.LastIndexByte(name[:dot], '.') {
		if o := m.objects[name[:dot]]; o != nil {
			return o.nested
		}
	}
	return nil
}

// Docs matches the object's documents.
func (n *Nested) Docs() search.Query {
	if n == nil {
		return search.Roots()
	}
	return search.ConstantScore{Query: search.Term{Field: NestedPathField, Term: []byte(n.Path)}}
}

// Within reports whether n is outer, or lies in it.
func (n *Nested) Within(outer *Nested) bool {
	return n == outer || n != nil && n.Parent.Within(outer)
}

// ReadableFrom reports whether the documents of a level hold the object's fields.
func (n *Nested) ReadableFrom(level *Nested) bool {
	return n == level || n == nil || n.inRoot && level == nil || n.inParent && n.Parent.ReadableFrom(level)
}

// IsIncluded reports whether the object's fields are copied to a level further out.
func (n *Nested) IsIncluded() bool { return n != nil && (n.inParent || n.inRoot) }

func (n *Nested) label() string {
	if n == nil {
		return "null"
	}
	return n.Path
}

// NestedStep says which value of a nested object a document is, or lies in.
type NestedStep struct {
	Path   string
	Offset int
}

// NestedIdentity reads the way from the root to a nested document out of its stored values.
func NestedIdentity(stored []byte) (steps []NestedStep) {
	document.EachStored(stored, func(field, value []byte) {
		if string(field) == NestedPathField {
			offset, size := binary.Uvarint(value)
			steps = append(steps, NestedStep{string(value[size:]), int(offset)})
		}
	})
	return steps
}

// nesting is a writer's place among the documents that are open.
type nesting struct {
	nested        *Nested
	offset        int
	parent, child *writer         // child is kept for reuse
	offsets       map[*Nested]int // the values so far of each nested object in this document
}

// open returns the writer of a nested object's next document.
func (w *writer) open(n *Nested) *writer {
	if w.child == nil {
		w.child, w.offsets = &writer{nesting: nesting{parent: w}}, map[*Nested]int{}
	}
	child := w.child
	child.reset(w.mapping, w.doc.AddChild())
	child.use(w.allowance)
	child.id, child.routing, child.nested, child.offset = w.id, w.routing, n, w.offsets[n]
	w.offsets[n]++
	child.scratch = append(child.scratch[:0], n.Path...)
	child.addTerm(nestedPaths, child.scratch)
	child.storeIdentity(child)
	return child
}

func (w *writer) storeIdentity(step *writer) {
	if step.nested != nil {
		w.storeIdentity(step.parent)
		w.scratch = append(binary.AppendUvarint(w.scratch[:0], uint64(step.offset)), step.nested.Path...)
		w.doc.Store(NestedPathField, w.scratch)
	}
}

// enclosing returns the writer of the open document of a nested object.
func (w *writer) enclosing(n *Nested) *writer {
	for w.nested != n && w.parent != nil {
		w = w.parent
	}
	return w
}

func (w *writer) root() *writer { return w.enclosing(nil) }

// writeIncluded is write, also to the documents further out that include w's fields.
func (w *writer) writeIncluded(f *Field, value parse.Scalar) (*Field, error) {
	for toRoot := false; ; w = w.parent {
		if failed, err := w.write(f, value); err != nil || w.nested == nil {
			return failed, err
		}
		toRoot = toRoot || w.nested.inRoot
		if !w.nested.inParent {
			if toRoot {
				return w.root().write(f, value)
			}
			return nil, nil
		}
	}
}
