package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/taut-search/taut/compat"
)

// Value is a setting as it was given. Numbers and booleans are kept as text,
// which is also how Elasticsearch prints them.
type Value struct {
	Text string
	List []string // not nil if the value was given as an array
	Null bool     // in a change: go back to the default
	// EmptyGroup prints as an object without members, for responses in which clients require one.
	EmptyGroup bool
}

// Text returns a plain value.
func Text(text string) Value { return Value{Text: text} }

// String joins a list with commas.
func (v Value) String() string {
	if v.List != nil {
		return strings.Join(v.List, ",")
	}
	return v.Text
}

// Values maps full dotted names to values. Treat it as immutable. It encodes as
// flat JSON, and decodes from flat or nested JSON.
type Values map[string]Value

// Names returns the names in order.
func (vs Values) Names() []string { return slices.Sorted(maps.Keys(vs)) }

// Equal reports whether both hold the same settings.
func (vs Values) Equal(other Values) bool {
	return maps.EqualFunc(vs, other, func(a, b Value) bool {
		return a.Text == b.Text && a.Null == b.Null && slices.Equal(a.List, b.List)
	})
}

// Merge returns vs with changes laid over it. A null removes its setting, or
// all that match if its name holds a wildcard.
func (vs Values) Merge(changes Values) Values {
	merged := make(Values, len(vs)+len(changes))
	maps.Copy(merged, vs)
	for pattern, change := range changes {
		if change.Null {
			maps.DeleteFunc(merged, func(name string, _ Value) bool { return compat.Match(pattern, name) })
		}
	}
	for name, change := range changes {
		if !change.Null {
			merged[name] = change
		}
	}
	return merged
}

// Filter returns the settings whose names pass keep.
func (vs Values) Filter(keep func(name string) bool) Values {
	kept := Values{}
	for name, value := range vs {
		if keep(name) {
			kept[name] = value
		}
	}
	return kept
}

// Prefixed adds prefix to the names that lack it: users may leave out "index.".
func (vs Values) Prefixed(prefix string) Values {
	prefixed := make(Values, len(vs))
	for _, name := range vs.Names() {
		prefixed[prefix+strings.TrimPrefix(name, prefix)] = vs[name]
	}
	return prefixed
}

// MarshalJSON writes one key per setting.
func (vs Values) MarshalJSON() ([]byte, error) { return vs.AppendJSON(nil, true), nil }

// UnmarshalJSON reads settings as they were stored. Unlike FromJSON it joins no numbered ones into
// a list, which would change how an existing index analyses its text.
func (vs *Values) UnmarshalJSON(data []byte) (err error) {
	if string(data) != "null" {
		*vs, err = flattenJSON(data)
	}
	return err
}

// AppendJSON appends an object with dotted keys if flat, else nested objects.
func (vs Values) AppendJSON(dst []byte, flat bool) []byte {
	var e jx.Encoder
	vs.encode(&e, vs.Names(), "", flat)
	return append(dst, e.Bytes()...)
}

// encode writes the sorted names, which all start with prefix. Where a name is
// also the parent of others, those keep their dots so that no key repeats.
func (vs Values) encode(e *jx.Encoder, names []string, prefix string, flat bool) {
	e.ObjStart()
	for len(names) > 0 {
		key := names[0][len(prefix):]
		parent, _, nested := strings.Cut(key, ".")
		if _, taken := vs[prefix+parent]; flat || !nested || taken {
			e.FieldStart(key)
			vs[names[0]].encode(e)
			names = names[1:]
			continue
		}
		inner, end := prefix+parent+".", 1
		for end < len(names) && strings.HasPrefix(names[end], inner) {
			end++
		}
		e.FieldStart(parent)
		vs.encode(e, names[:end], inner, flat)
		names = names[end:]
	}
	e.ObjEnd()
}

func (v Value) encode(e *jx.Encoder) {
	switch {
	case v.Null:
		e.Null()
	case v.EmptyGroup:
		e.ObjEmpty()
	case v.List != nil:
		e.ArrStart()
		for _, item := range v.List {
			e.Str(item)
		}
		e.ArrEnd()
	default:
		e.Str(v.Text)
	}
}
