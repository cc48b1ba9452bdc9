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
