package hits

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
)

// sourceFields serves the "fields" option. One walk over a source finds the values of all requested fields.
type sourceFields struct {
	mapping   *mapping.Mapping
	byPath    map[string][]sourceField // by where in the source
	descend   map[string]bool          // the paths that lead to those
	constants []sourceField
	unmapped  []string // patterns
}

type sourceField struct {
	name   string
	nested *mapping.Nested
	fetch  mapping.Fetcher
}

func (s *sourceFields) add(name string, field *mapping.Field, format string) error {
	fetch, err := field.Fetcher(format)
	f := sourceField{name, s.mapping.NestedOf(name), fetch}
	if value, isConstant := field.Constant(); isConstant {
		f.fetch = func(_ []byte, emit func([]byte, bool)) { emit(compat.AppendString(nil, value), false) }
		s.constants = withField(s.constants, f)
		return err
	}
	for _, path := range s.mapping.SourcePaths(field) {
		s.byPath[path] = withField(s.byPath[path], f)
		for dot := strings.LastIndexByte(path, '.'); dot > 0; dot = strings.LastIndexByte(path[:dot], '.') {
			s.descend[path[:dot]] = true
		}
	}
	return err
}

// withField adds a field. If it was requested twice, the later request counts.
func withField(fields []sourceField, f sourceField) []sourceField {
	return append(slices.DeleteFunc(fields, func(other sourceField) bool { return other.name == f.name }), f)
}

// level gathers the values in one object that is a document: the root, or a nested one.
type level struct {
	*sourceFields
	nested         *mapping.Nested
	outer          *level // nil for the hit
	found, ignored fieldSet
}

func (s *sourceFields) fetch(d *hitDocument, ignored fieldSet) (fieldSet, error) {
	hit := &level{sourceFields: s, nested: s.mapping.Nested(d.path), found: fieldSet{}, ignored: ignored}
	hit.addConstants()
	if len(d.Source) == 0 {
		return hit.found, nil
	}
	err := parse.Read(d.Source, func(r *parse.Reader) error { return hit.members(r, d.path) })
	// A nested hit shows its fields as its root would, in an array with only this object.
	for hit.nested != nil && len(hit.found) > 0 {
		outer := &level{nested: hit.nested.Parent, found: fieldSet{}}
		outer.found.add(outer.relative(hit.nested.Path), hit.found.append(nil, "{"))
		hit = outer
	}
	return hit.found, err
}

func (l *level) addConstants() {
	for _, f := range l.constants {
		if f.nested == l.nested {
			l.take(f, nil)
		}
	}
}

func (l *level) relative(name string) string {
	if l.nested == nil {
		return name
	}
	return strings.TrimPrefix(name, l.nested.Path+".")
}

// take adds a value to the document that holds its field. With copy_to, that may be an outer one.
func (l *level) take(f sourceField, raw []byte) {
	for l != nil && l.nested != f.nested {
		l = l.outer
	}
	if l == nil {
		return
	}
	f.fetch(raw, func(json []byte, ignored bool) {
		if ignored {
			l.ignored.add(f.name, json)
		} else {
			l.found.add(l.relative(f.name), json)
		}
	})
}

func (l *level) members(r *parse.Reader, path string) error {
	return r.Object(func(name string) error { return l.member(r, path, name) })
}

// member reads the value of a key, in which each dot stands for an object.
func (l *level) member(r *parse.Reader, path, key string) error {
	first, rest, dotted := strings.Cut(key, ".")
	if path != "" {
		first = path + "." + first
	}
	switch nested := l.mapping.Nested(first); {
	case !dotted:
		return l.value(r, first)
	case nested != nil:
		return l.enter(nested, func(inner *level) error { return inner.member(r, first, rest) })
	}
	return l.member(r, first, rest)
}

func (l *level) value(r *parse.Reader, path string) error {
	fields := l.byPath[path]
	deeper := l.descend[path] || l.unmapped != nil && l.mapping.Field(path) == nil
	switch {
	case fields == nil && deeper:
		return l.inside(r, path)
	case fields == nil:
		return r.Skip()
	}
	var raw []byte
	if err := r.Raw(&raw); err != nil {
		return err
	}
	for _, f := range fields {
		l.take(f, raw)
	}
	if !deeper {
		return nil
	}
	return parse.Read(raw, func(r *parse.Reader) error { return l.inside(r, path) }) // keys of a flattened field
}

func (l *level) inside(r *parse.Reader, path string) error {
	switch kind, nested := r.Kind(), l.mapping.Nested(path); {
	case kind == parse.Array:
		return r.Array(func() error { return l.inside(r, path) })
	case kind == parse.Object && nested != nil:
		return l.enter(nested, func(inner *level) error { return inner.members(r, path) })
	case kind == parse.Object:
		return l.members(r, path)
	case kind == parse.Null || !compat.MatchAny(l.unmapped, path) || l.mapping.Field(path) != nil:
		return r.Skip()
	}
	var raw []byte
	err := r.Raw(&raw)
	l.found.add(l.relative(path), raw)
	return err
}

func (l *level) enter(nested *mapping.Nested, read func(inner *level) error) error {
	inner := &level{sourceFields: l.sourceFields, nested: nested, outer: l, found: fieldSet{}, ignored: l.ignored}
	inner.addConstants()
	err := read(inner)
	if len(inner.found) > 0 {
		l.found.add(l.relative(nested.Path), inner.found.append(nil, "{"))
	}
	return err
}
