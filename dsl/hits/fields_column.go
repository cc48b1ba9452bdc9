package hits

import (
	"cmp"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// docValueField is one of docvalue_fields.
type docValueField struct {
	name, field string
	kind        mapping.Kind
	print       func(dst []byte, n int64) []byte // nil for terms

	leaf   *search.Leaf // of the last document
	cursor *segment.Cursor
	terms  *segment.TermIterator
	json   []byte
}

func bindDocValues(s *Scope, requests []fieldRequest) (fields []*docValueField, err error) {
	for _, request := range requests {
		for _, name := range s.Mapping.Names(request.pattern) {
			field := s.Mapping.Field(name)
			column, err := field.Column()
			if err != nil && compat.IsPattern(request.pattern) {
				continue
			}
			f := &docValueField{name: name, field: field.Name, kind: column.Kind}
			if err == nil {
				f.print, err = numberPrinter(field, column, request.format)
			}
			if err != nil {
				return nil, err
			}
			fields = append(fields, f)
		}
		if limit := settings.MaxDocvalueFields.Get(s.Settings); len(fields) > limit {
			return nil, Exceeds(settings.MaxDocvalueFields, "Trying to retrieve too many docvalue_fields. Must be less than or equal to: [%d] but was [%d].", limit, len(fields))
		}
	}
	return fields, nil
}

func numberPrinter(f *mapping.Field, column mapping.Column, format string) (func(dst []byte, n int64) []byte, error) {
	if format == "use_field_mapping" {
		format = ""
	}
	encoding := column.Kind.Encoding()
	switch kind := column.Kind; {
	case kind.IsDate():
		column.DateFormat = cmp.Or(format, column.DateFormat)
		dates, err := column.Dates()
		return func(dst []byte, n int64) []byte { return column.AppendValue(dst, n, dates) }, err
	case format != "" && (kind.HasTerms() || kind == mapping.Boolean || kind == mapping.GeoPoint):
		return nil, compat.IllegalArgument("Field [%s] of type [%s] does not support custom formats", f.Name, f.Type)
	case format != "":
		return nil, compat.Unsupported("A [format] for the numbers of [%s]", f.Name)
	case kind.HasTerms():
		return nil, nil
	case kind == mapping.Float: // Elasticsearch reads every fraction as a double
		return func(dst []byte, n int64) []byte { return compat.AppendDouble(dst, encoding.Float(n)) }, nil
	}
	return func(dst []byte, n int64) []byte { return column.AppendValue(dst, n, nil) }, nil
}

func (f *docValueField) fetch(into fieldSet, s *Scope, doc uint32) {
	if f.field == mapping.IndexField {
		into.add(f.name, compat.AppendString(nil, s.Index))
		return
	}
	if leaf := &s.Reader.Leaves[s.Reader.LeafOf(doc)]; leaf != f.leaf {
		f.open(leaf)
	}
	for _, n := range f.cursor.Values(doc - f.leaf.Base) {
		if f.print != nil {
			f.json = f.print(f.json[:0], n)
		} else {
			f.terms.SeekOrdinal(int(n))
			f.json = compat.AppendString(f.json[:0], f.kind.TermText(f.terms.Term()))
		}
		into.add(f.name, f.json)
	}
}

func (f *docValueField) open(leaf *search.Leaf) {
	field := leaf.Segment.Field(f.field)
	if f.leaf, f.cursor = leaf, segment.NewCursor(field.Numbers()); f.print == nil && field.Ordinals() != nil {
		f.cursor, f.terms = segment.NewCursor(field.Ordinals()), field.Terms().Iterator()
	}
}
