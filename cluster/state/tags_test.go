package state

import (
	"encoding/json"
	"reflect"
	"testing"
)

// Without a tag, renaming a field in Go would silently drop what is stored under its old name.
func TestStoredFieldsHaveTags(t *testing.T) {
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(stored reflect.Type) {
		if seen[stored] || reflect.PointerTo(stored).Implements(reflect.TypeFor[json.Marshaler]()) {
			return
		}
		seen[stored] = true
		switch stored.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			visit(stored.Elem())
		case reflect.Struct:
			for field := range stored.Fields() {
				tag := field.Tag.Get("json")
				if !field.IsExported() || tag == "-" {
					continue
				}
				if !field.Anonymous && (tag == "" || tag[0] == ',') {
					t.Errorf("%s.%s is stored, and has no name in a tag", stored, field.Name)
				}
				visit(field.Type)
			}
		}
	}
	for _, command := range commands {
		visit(reflect.TypeOf(command))
	}
	for _, stored := range []any{envelope{}, storedState{}, LocalIndex{}, Global{}} {
		visit(reflect.TypeOf(stored))
	}
}
