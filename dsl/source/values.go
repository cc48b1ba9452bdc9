package source

import (
	"strings"

	"github.com/taut-search/taut/dsl/parse"
)

// Values visits the scalars at a dotted path of a source, through arrays, and
// whether its keys hold dots or objects.
func Values(src []byte, path string, visit func(parse.Scalar)) error {
	return parse.Read(src, func(r *parse.Reader) error { return valuesAt(r, path, visit) })
}

func valuesAt(r *parse.Reader, path string, visit func(parse.Scalar)) error {
	switch kind := r.Kind(); {
	case kind == parse.Array:
		return r.Array(func() error { return valuesAt(r, path, visit) })
	case kind == parse.Object:
		return r.Object(func(key string) error {
			if rest, under := strings.CutPrefix(path, key); path != "" && under && (rest == "" || rest[0] == '.') {
				return valuesAt(r, strings.TrimPrefix(rest, "."), visit)
			}
			return r.Skip()
		})
	case path != "" || kind == parse.Null:
		return r.Skip()
	}
	var value parse.Scalar
	err := r.Scalar(&value)
	visit(value)
	return err
}

// EachValue is Values for many paths at once. The source is the object at a path, which is empty for the root.
// It calls into with the path of each scalar, and appends the scalar to the list that it gets, unless that is nil.
func EachValue(src []byte, path string, into func(path []byte) *[]parse.Scalar) error {
	w := &walker{path: []byte(path), into: into}
	return w.Read(src, w.value)
}

type walker struct {
	parse.Reader
	path []byte
	into func(path []byte) *[]parse.Scalar
}

func (w *walker) value() error {
	switch w.Kind() {
	case parse.Array:
		return w.Array(w.value)
	case parse.Object:
		return w.Members(w.member)
	}
	list := w.into(w.path)
	if list == nil || w.Kind() == parse.Null {
		return w.Skip()
	}
	*list = append(*list, parse.Scalar{})
	return w.Scalar(&(*list)[len(*list)-1])
}

func (w *walker) member(key []byte) error {
	parent := len(w.path)
	if parent > 0 {
		w.path = append(w.path, '.')
	}
	w.path = append(w.path, key...)
	err := w.value()
	w.path = w.path[:parent]
	return err
}
