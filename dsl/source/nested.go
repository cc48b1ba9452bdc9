package source

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// Below returns a dotted path relative to an object's path, and whether it lies inside that object.
func Below(object, path string) (rest string, inside bool) {
	rest, inside = strings.CutPrefix(path, object)
	if object == "" || !inside {
		return rest, inside
	}
	return strings.CutPrefix(rest, ".")
}

// Object returns the n-th object at a dotted path of a source, or nil.
func Object(src []byte, path string, n int) (found []byte, err error) {
	var visit func(r *parse.Reader, path string) error
	visit = func(r *parse.Reader, path string) error {
		switch kind := r.Kind(); {
		case kind == parse.Array:
			return r.Array(func() error { return visit(r, path) })
		case kind != parse.Object || n < 0:
			return r.Skip()
		case path == "":
			n--
			if n < 0 {
				return r.Raw(&found)
			}
			return r.Skip()
		}
		return r.Object(func(key string) error {
			if rest, inside := Below(key, path); key == path || inside {
				return visit(r, rest)
			}
			if inner, inside := Below(path, key); inside { // the key's dots stand for the object
				n--
				if n == -1 {
					err := r.Raw(&found)
					found = append(append(append(compat.AppendString([]byte("{"), inner), ':'), found...), '}')
					return err
				}
			}
			return r.Skip()
		})
	}
	err = parse.Read(src, func(r *parse.Reader) error { return visit(r, path) })
	return found, err
}
