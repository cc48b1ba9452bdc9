package mapping

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taut-search/taut/compat"
)

// definition is a field or object as the mapping's JSON describes it.
type definition struct {
	path     string // empty for the root
	kind     *fieldType
	values   map[*parameter]string  // those given, as canonical JSON
	children map[string]*definition // the properties of an object or a flattened field, or a field's multi-fields
	untyped  bool                   // an object that was not called one, and so may be nested
}

func newDefinition(path string, kind *fieldType) *definition {
	return &definition{path: path, kind: kind, values: map[*parameter]string{}, children: map[string]*definition{}}
}

func (d *definition) isObject() bool { return d.kind.build == nil }

// isFlat reports whether dots in the names of an object's fields make no further objects.
func (d *definition) isFlat() bool {
	return d.kind == passthroughType || d.value(subobjects) == "false"
}

// label names the definition in errors.
func (d *definition) label() string { return cmp.Or(d.path, rootType.name) }

func (d *definition) childPath(name string) string { return joinPath(d.path, name) }

func joinPath(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

// names returns the children's names in order, so that errors and JSON do not
// depend on map order.
func (d *definition) names() []string {
	if len(d.children) == 0 {
		return nil
	}
	names := slices.AppendSeq(make([]string, 0, len(d.children)), maps.Keys(d.children))
	slices.Sort(names)
	return names
}

// value returns a parameter as JSON, or its default.
func (d *definition) value(p *parameter) string {
	if v, given := d.values[p]; given {
		return v
	}
	return p.fallback
}

func (d *definition) appendJSON(dst []byte) []byte {
	dst = append(dst, '{')
	if d.kind != rootType && (d.kind != objectType || len(d.children) == 0) {
		dst = compat.AppendString(compat.AppendKey(dst, "type"), d.kind.name)
	}
	for _, p := range d.kind.parameters {
		if v := d.value(p); v != p.fallback || p.shown {
			dst = append(compat.AppendKey(dst, p.name), v...)
		}
	}
	if len(d.children) > 0 {
		dst = append(compat.AppendKey(dst, d.childrenKey()), '{')
		for _, name := range d.names() {
			dst = d.children[name].appendJSON(compat.AppendKey(dst, name))
		}
		dst = append(dst, '}')
	}
	return append(dst, '}')
}

func (d *definition) childrenKey() string {
	if d.isObject() || d.kind.mapsKeys() {
		return "properties"
	}
	return "fields"
}
