package bulk

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/source"
)

// ReadChange reads the body of an update into the item, whose Change must not be nil.
func (it *Item) ReadChange(body []byte) error {
	c := it.Change
	c.DetectNoop = true
	err := parse.Read(body, func(r *parse.Reader) error {
		return r.Options("UpdateRequest", parse.Options{
			parse.Func("doc", func() error { return readDocument(r, "doc", &c.Doc) }),
			parse.Func("upsert", func() error { return readDocument(r, "upsert", &c.Upsert) }),
			parse.Var("doc_as_upsert", r.Bool, &c.DocAsUpsert),
			parse.Var("detect_noop", r.Bool, &c.DetectNoop),
			parse.Func("_source", func() error {
				c.Fetch = new(source.Filter)
				return c.Fetch.Parse(r)
			}),
			parse.Func("if_seq_no", func() error { return readOptional(r, &it.IfSeqNo) }),
			parse.Func("if_primary_term", func() error { return readOptional(r, &it.IfPrimaryTerm) }),
			parse.Var("scripted_upsert", r.Bool, &c.ScriptedUpsert),
			parse.Func("script", func() error { return script.Read(r, &c.Script) }),
		})
	})
	if c.DocAsUpsert && c.Doc == nil && c.Script != nil && err == nil {
		return compat.ValidationFailed("doc must be specified if doc_as_upsert is enabled")
	}
	if c.DocAsUpsert {
		c.Upsert = c.Doc
	}
	if c.Fetch != nil && c.Fetch.Disabled {
		c.Fetch = nil
	}
	return err
}

func readDocument(r *parse.Reader, key string, document *[]byte) error {
	if kind := r.Kind(); kind != parse.Object {
		return r.Errorf("[UpdateRequest] %s doesn't support values of type: %s", key, kind)
	}
	return r.Raw(document)
}

// Merge lays a partial document over a source, both valid JSON objects. Objects
// merge key by key, and any other value replaces. Values are copied as text, so
// no number loses digits.
func Merge(base, partial []byte) (merged []byte, changed bool) {
	return appendMerged(make([]byte, 0, len(base)+len(partial)), base, partial)
}

func appendMerged(dst, base, partial []byte) (_ []byte, changed bool) {
	old, updates := readObject(base), readObject(partial)
	dst = append(dst, '{')
	for _, key := range old.keys {
		dst = compat.AppendKey(dst, key)
		before, after := old.values[key], updates.values[key]
		switch {
		case after == nil:
			dst = append(dst, before...)
		case before.Type() == jx.Object && after.Type() == jx.Object:
			var inner bool
			dst, inner = appendMerged(dst, before, after)
			changed = changed || inner
		default:
			dst, changed = append(dst, after...), changed || !sameValue(before, after)
		}
	}
	for _, key := range updates.keys {
		if old.values[key] == nil {
			dst, changed = append(compat.AppendKey(dst, key), updates.values[key]...), true
		}
	}
	return append(dst, '}'), changed
}

type object struct {
	keys   []string
	values map[string]jx.Raw
}

// The readers below are given checked JSON, so they have no errors to report.

func readObject(text []byte) object {
	o := object{values: map[string]jx.Raw{}}
	_ = jx.DecodeBytes(text).Obj(func(d *jx.Decoder, key string) error {
		o.keys, o.values[key] = append(o.keys, key), readValue(d)
		return nil
	})
	return o
}

func readArray(text []byte) (items []jx.Raw) {
	_ = jx.DecodeBytes(text).Arr(func(d *jx.Decoder) error {
		items = append(items, readValue(d))
		return nil
	})
	return items
}

func readValue(d *jx.Decoder) jx.Raw {
	raw, _ := d.Raw()
	return bytes.TrimSpace(raw)
}

// sameValue compares JSON, ignoring spacing, escapes and the order of keys. As in
// Elasticsearch, 1.0 equals 1.00 but not 1.
func sameValue(a, b jx.Raw) bool {
	if bytes.Equal(a, b) || a.Type() != b.Type() {
		return bytes.Equal(a, b)
	}
	switch a.Type() {
	case jx.Object:
		x, y := readObject(a), readObject(b)
		return len(x.keys) == len(y.keys) &&
			!slices.ContainsFunc(x.keys, func(key string) bool { return !sameValue(x.values[key], y.values[key]) })
	case jx.Array:
		return slices.EqualFunc(readArray(a), readArray(b), sameValue)
	case jx.String:
		x, _ := jx.DecodeBytes(a).Str()
		y, _ := jx.DecodeBytes(b).Str()
		return x == y
	case jx.Number:
		x, _ := strconv.ParseFloat(string(a), 64)
		y, _ := strconv.ParseFloat(string(b), 64)
		return x == y && bytes.ContainsAny(a, ".eE") && bytes.ContainsAny(b, ".eE")
	default:
		return false
	}
}
