package hits

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
)

// sourceFields serves the "fields" option. One walk over a source finds the values of all requested fields.
type sourceFields struct {
	mapping   *mapping.Mapping
	byPath    map[string]*sourcePath
	constants []sourceField
	unmapped  []string // patterns
	reader    parse.Reader
}

// sourcePath is a place in the source that has requested fields, or leads to one.
type sourcePath struct {
	path    string
	fields  []sourceField
	descend bool
}

func (s *sourceFields) at(path string) *sourcePath {
	if s.byPath[path] == nil {
		s.byPath[path] = &sourcePath{path: path}
	}
	return s.byPath[path]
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
		s.at(path).fields = withField(s.at(path).fields, f)
		for dot := strings.LastIndexByte(path, '.'); dot > 0; dot = strings.LastIndexByte(path[:dot], '.') {
			s.at(path[:dot]).descend = true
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
	found, ignored *fieldSet

	// emit adds a value of the field that is being taken. It is made once, and not for each value.
	emit   func(json []byte, ignored bool)
	taking string
}

func (s *sourceFields) newLevel(nested *mapping.Nested, outer *level, found, ignored *fieldSet) *level {
	l := &level{sourceFields: s, nested: nested, outer: outer, found: found, ignored: ignored}
	l.emit = func(json []byte, ignored bool) {
		if ignored {
			l.ignored.add(l.taking, json)
		} else {
			l.found.add(l.relative(l.taking), json)
		}
	}
	l.addConstants()
	return l
}

func (s *sourceFields) fetch(d *hitDocument, found, ignored *fieldSet) error {
	nested, own := s.mapping.Nested(d.path), found
	if nested != nil && len(d.Source) > 0 {
		own = new(fieldSet)
	}
	hit := s.newLevel(nested, nil, own, ignored)
	if len(d.Source) == 0 {
		return nil
	}
	err := s.reader.Read(d.Source, func() error { return hit.members(&s.reader, d.path) })
	// A nested hit shows its fields as its root would, in an array with only this object.
	for hit.nested != nil && !hit.found.empty() {
		outer := &level{nested: hit.nested.Parent, found: found}
		if outer.nested != nil {
			outer.found = new(fieldSet)
		}
		outer.found.add(outer.relative(hit.nested.Path), hit.found.append(nil, "{"))
		hit = outer
	}
	return err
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
	l.taking = f.name
	f.fetch(raw, l.emit)
}

func (l *level) members(r *parse.Reader, path string) error {
	prefix := []byte(path)
	if path != "" {
		prefix = append(prefix, '.')
	}
	full := prefix
	return r.Members(func(key []byte) error {
		full = append(full[:len(prefix)], key...)
		if known := l.byPath[string(full)]; known != nil && bytes.IndexByte(key, '.') < 0 {
			return l.value(r, known)
		}
		return l.member(r, path, string(key))
	})
}

// member reads the value of a key, in which each dot stands for an object.
func (l *level) member(r *parse.Reader, path, key string) error {
	first, rest, dotted := strings.Cut(key, ".")
	if path != "" {
		first = path + "." + first
	}
	switch nested := l.mapping.Nested(first); {
	case !dotted:
		return l.value(r, cmp.Or(l.byPath[first], &sourcePath{path: first}))
	case nested != nil:
		return l.enter(nested, func(inner *level) error { return inner.member(r, first, rest) })
	}
	return l.member(r, first, rest)
}

func (l *level) value(r *parse.Reader, at *sourcePath) error {
	path, fields := at.path, at.fields
	deeper := at.descend || l.unmapped != nil && l.mapping.Field(path) == nil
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
	inner := l.newLevel(nested, l, new(fieldSet), l.ignored)
	err := read(inner)
	if !inner.found.empty() {
		l.found.add(l.relative(nested.Path), inner.found.append(nil, "{"))
	}
	return err
}
