package ingest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/mustache"
	"github.com/taut-search/taut/dsl/painless"
)

// The processors here add, move and remove fields.

func (o *options) givenValue() func(*Document) painless.Value {
	mediaType := o.choice("media_type", "application/json", mustache.PlainText, "application/x-www-form-urlencoded")
	return o.value(o.need("value"), mediaType)
}

func set(o *options) processor {
	field, from := o.template("field"), o.textOr("copy_from", "")
	overrides, ignoresEmpty := o.flag("override", true), o.flag("ignore_empty_value", false)
	value := func(d *Document) painless.Value { return d.m.Copy(d.get(from, ignoresEmpty)) }
	if from == "" {
		value = o.givenValue()
	} else if o.has("value") {
		o.fail("copy_from", "cannot set both `copy_from` and `value` in the same processor")
	}
	return func(d *Document) {
		path := d.render(field)
		if !overrides && !d.get(path, true).IsNull() {
			return
		}
		if v := value(d); !ignoresEmpty || !v.IsNull() && (!v.IsString() || v.Text() != "") {
			d.set(path, v)
		}
	}
}

func appendValues(o *options) processor {
	field, duplicates, value := o.template("field"), o.flag("allow_duplicates", true), o.givenValue()
	return func(d *Document) { d.appendTo(d.render(field), value(d), duplicates) }
}

func remove(o *options) processor {
	fields, kept, mayBeMissing := o.templates("field"), o.templates("keep"), o.flag("ignore_missing", false)
	if (fields == nil) == (kept == nil) {
		o.fail("keep", "and [field] cannot both be used, and one of them must be")
	}
	return func(d *Document) {
		for _, field := range fields {
			if path := d.render(field); !mayBeMissing || d.has(path) {
				d.remove(path)
			}
		}
		if kept != nil {
			paths := slices.Clone(MetadataKeys)
			for _, field := range kept {
				paths = append(paths, d.render(field))
			}
			keepOnly(d.ctx, "", paths)
		}
	}
}

func keepOnly(object *painless.Map, prefix string, paths []string) {
	for key, v := range object.All() {
		switch path := prefix + key; {
		case slices.Contains(paths, path):
		case !slices.ContainsFunc(paths, func(kept string) bool { return strings.HasPrefix(kept, path+".") }):
			object.Remove(key)
		case v.Map() != nil:
			keepOnly(v.Map(), path+".", paths)
		}
	}
}

func rename(o *options) processor {
	field, target := o.template("field"), o.template("target_field")
	mayBeMissing, overrides := o.flag("ignore_missing", false), o.flag("override", false)
	return func(d *Document) {
		from, to := d.render(field), d.render(target)
		switch {
		case !d.has(from) && mayBeMissing:
			return
		case !d.has(from):
			throw("field [%s] doesn't exist", from)
		case d.has(to) && !overrides:
			throw("field [%s] already exists", to)
		}
		v := d.get(from, false)
		d.remove(from) // This comes first, because the new path may lie inside the old one.
		if err := d.m.Try(func() { d.set(to, v) }); err != nil {
			d.set(from, v)
			painless.Raise(err)
		}
	}
}

func dotExpander(o *options) processor {
	field, path, overrides := o.text("field"), o.textOr("path", ""), o.flag("override", false)
	if field != "*" && (!strings.Contains(field, ".") || slices.Contains(strings.Split(field, "."), "")) {
		o.fail("field", "field must be a wildcard, or have dots that each stand between two names")
	}
	return func(d *Document) {
		object, prefix := d.ctx, ""
		if path != "" {
			object, prefix = cmp.Or(d.get(path, false).Map(), painless.NewMap()), path+"."
		}
		for key, v := range object.All() {
			if key != field && (field != "*" || !strings.Contains(key, ".")) {
				continue
			}
			if d.has(prefix+key) && !overrides {
				d.appendTo(prefix+key, v, true)
			} else {
				d.set(prefix+key, v)
			}
			object.Remove(key)
		}
	}
}

func sortValues(o *options) processor {
	in := input{field: o.text("field")}
	target, sign := o.textOr("target_field", in.field), map[string]int{"asc": 1, "desc": -1}[o.choice("order", "asc", "desc")]
	return in.each(func(d *Document, v painless.Value) {
		d.m.Allocate(32 * in.asList(d, v).Len())
		items := slices.Clone(v.List().Values)
		slices.SortStableFunc(items, func(a, b painless.Value) int { return sign * d.m.Compare(a, b) })
		d.set(target, painless.Ref(painless.NewList(items)))
	})
}
