package mapping

import (
	"sync"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

var (
	depthLimit    = &parameter{name: "depth_limit", fallback: "20", read: readCount, mayChange: freely}
	dimensionKeys = &parameter{name: "time_series_dimensions", fallback: "[]", read: readStrings}

	// Each value in the object is a keyword of the field itself, and of the field "name.key",
	// unless its key is among the properties.
	flattenedType = &fieldType{name: "flattened", build: buildFlattened, parameters: []*parameter{
		index, docValues, depthLimit, nullValue, eagerOrdinals, ignoreAbove, keywordOptions, similarity, splitQueries, meta,
		dimensionKeys,
	}}
)

// mapsKeys reports whether a type has properties although it is no object.
func (t *fieldType) mapsKeys() bool { return t.name == "flattened" }

func buildFlattened(d *definition, f *Field, m *Mapping) (Values, error) {
	for _, name := range d.names() {
		if child := d.children[name]; child.isObject() || child.kind == aliasType || child.kind == joinType || child.kind.mapsKeys() {
			return nil, parsingError("Type [%s] cannot be used in the properties of the flattened field [%s]", child.kind.name, f.Name)
		}
	}
	values, err := buildKeyword(d, f, m)
	if err != nil {
		return nil, err
	}
	f.keys = &keys{owner: f, model: *f}
	f.keys.model.Values, f.keys.model.definition = values, nil
	f.keys.shared = sync.OnceValue(f.keys.describeShared)
	f.takesObjects, f.add, f.mappedKeys = true, addFlattened, map[string]*Field{}
	return values, nil
}

func addFlattened(w *writer, f *Field, value parse.Scalar) error {
	if value.Kind != parse.Object {
		return compat.IllegalArgument("Failed to parse object: expecting token of type [START_OBJECT] but found [%s]", value.Kind)
	}
	limit := f.definition.count(depthLimit)
	return readJSON(value, func(r *parse.Reader) error {
		var visit func(path string, depth int) error
		visit = func(path string, depth int) error {
			switch kind := r.Kind(); {
			case kind == parse.Array:
				return r.Array(func() error { return visit(path, depth) })
			case kind != parse.Object:
				return addLeaf(w, f, path, r)
			case depth > limit:
				return compat.IllegalArgument("The provided [flattened] field [%s] exceeds the maximum depth limit of [%d].", f.Name, limit)
			}
			return r.Object(func(key string) error { return visit(joinPath(path, key), depth+1) })
		}
		return visit("", 1)
	})
}

func addLeaf(w *writer, f *Field, key string, r *parse.Reader) error {
	var leaf parse.Scalar
	if err := r.Borrow(&leaf); err != nil {
		return err
	}
	if own := f.mappedKeys[key]; own != nil {
		_, err := w.write(own, leaf)
		return err
	}
	if leaf.Kind == parse.Null {
		leaf = f.nullValue
	}
	if !leaf.Given() || f.Values.(Keywords).ignores(leaf.Text) {
		return nil
	}
	if err := f.Values.add(w, f, leaf); err != nil {
		return err
	}
	return f.keys.addKeyword(w, key, leaf)
}

// appendKept appends the next value without the texts that are too long, and
// nothing if that leaves none.
func (k Keywords) appendKept(dst []byte, r *parse.Reader) []byte {
	start, kept := len(dst), 0
	element := func(prefix string) error {
		before := len(dst)
		dst = k.appendKept(append(dst, prefix...), r)
		if len(dst) == before+len(prefix) {
			dst = dst[:before]
		} else {
			dst, kept = append(dst, ','), kept+1
		}
		return nil
	}
	var closer byte
	var leaf parse.Scalar
	switch r.Kind() { // the JSON has been indexed, so reading it cannot fail
	case parse.Object:
		dst, closer = append(dst, '{'), '}'
		_ = r.Object(func(key string) error { return element(quote(key) + ":") })
	case parse.Array:
		dst, closer = append(dst, '['), ']'
		_ = r.Array(func() error { return element("") })
		if kept == 1 {
			return append(dst[:start], dst[start+1:len(dst)-1]...)
		}
	default:
		_ = r.Borrow(&leaf)
		if !k.ignores(leaf.Text) {
			dst = leaf.AppendJSON(dst)
		}
		return dst
	}
	if kept == 0 {
		return dst[:start]
	}
	dst[len(dst)-1] = closer
	return dst
}
