package hits

import (
	"cmp"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
	"github.com/taut-search/taut/engine/vector"
)

// docValueField is one of docvalue_fields, or a runtime field among "fields".
type docValueField struct {
	name  string
	field *mapping.Field
	kind  mapping.Kind
	print func(dst []byte, n int64) []byte // nil for terms

	isVector bool
	numbers  []float32 // of the last vector

	leaf   *search.Leaf // of the last document
	cursor *values.Cursor
	// An indexed field with a script shows what that emits, and not what its column holds.
	rerunsScript bool
	emitted      values.OfDoc
	json         []byte
}

// newDocValueField prints points as "fields" does, if asFields.
func newDocValueField(name string, field *mapping.Field, format string, asFields bool) (*docValueField, error) {
	if _, isVector := field.Values.(*mapping.DenseVectors); isVector {
		return &docValueField{name: name, field: field, isVector: true}, nil
	}
	f := &docValueField{name: name, field: field, rerunsScript: asFields && field.Scripted != nil}
	if f.rerunsScript {
		field = field.Scripted
	}
	column, err := field.Column()
	f.kind = column.Kind
	switch {
	case err != nil:
	case column.Kind == mapping.GeoShape:
		err = compat.IllegalArgument("Field [%s] of type [geo_shape] has no doc values that can be shown; use [fields]", name)
	case asFields && column.Kind == mapping.GeoPoint:
		f.print, err = mapping.PointPrinter(format)
	default:
		f.print, err = numberPrinter(field, column, format)
	}
	return f, err
}

func showsDocValues(field *mapping.Field) bool {
	_, isVector := field.Values.(*mapping.DenseVectors)
	column, err := field.Column()
	return isVector || err == nil && column.Kind != mapping.GeoShape
}

func bindDocValues(s *reading.Session, requests []fieldRequest) (fields []*docValueField, err error) {
	for _, request := range requests {
		for _, name := range s.Mapping.Names(request.pattern) {
			field := s.Mapping.Field(name)
			if compat.IsPattern(request.pattern) && !showsDocValues(field) {
				continue
			}
			f, err := newDocValueField(name, field, request.format, false)
			if err != nil {
				return nil, err
			}
			fields = append(fields, f)
		}
		if limit := settings.MaxDocvalueFields.Get(s.Settings); len(fields) > limit {
			return nil, Exceeds(settings.MaxDocvalueFields,
				"Trying to retrieve too many docvalue_fields. Must be less than or equal to: [%d] but was [%d].", limit, len(fields))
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
		decimal, err := compat.ParseDecimalFormat(format)
		return func(dst []byte, n int64) []byte {
			if kind == mapping.Integer {
				return compat.AppendBytes(dst, decimal.AppendInt(nil, n))
			}
			return compat.AppendBytes(dst, decimal.Append(nil, encoding.Float(n)))
		}, err
	case kind.HasTerms():
		return nil, nil
	case kind == mapping.Float: // Elasticsearch reads every fraction as a double
		return func(dst []byte, n int64) []byte { return compat.AppendDouble(dst, encoding.Float(n)) }, nil
	}
	return func(dst []byte, n int64) []byte { return column.AppendValue(dst, n, nil) }, nil
}

// fetch leaves the failure of a runtime field to the scope, which has recorded it.
func (f *docValueField) fetch(into *fieldSet, s *reading.Session, doc uint32) error {
	if f.isVector {
		return f.fetchVector(into, s.Reader.LeafWith(doc), doc)
	}
	if f.rerunsScript {
		return f.fetchEmitted(into, s, doc)
	}
	if leaf := s.Reader.LeafWith(doc); leaf != f.leaf {
		f.leaf, f.cursor = leaf, s.Scripts().Values(f.field).NewCursor(leaf)
	}
	for _, value := range f.cursor.Values(doc - f.leaf.Base) {
		if f.print == nil {
			f.json = compat.AppendString(f.json[:0], f.kind.TermText(f.cursor.Term(value)))
		} else {
			f.json = f.print(f.json[:0], value)
		}
		into.add(f.name, f.json)
	}
	return nil
}

func (f *docValueField) fetchEmitted(into *fieldSet, s *reading.Session, doc uint32) error {
	if leaf := s.Reader.LeafWith(doc); leaf != f.leaf {
		f.leaf, f.emitted = leaf, s.Scripts().Emitted(f.field, leaf)
	}
	numbers, terms, err := f.emitted(doc - f.leaf.Base)
	for _, number := range numbers {
		f.json = f.print(f.json[:0], number)
		into.add(f.name, f.json)
	}
	for _, term := range terms {
		f.json = compat.AppendString(f.json[:0], f.kind.TermText([]byte(term)))
		into.add(f.name, f.json)
	}
	return err
}

// fetchVector adds a document's vector as one value, which is a list of numbers.
func (f *docValueField) fetchVector(into *fieldSet, leaf *search.Leaf, doc uint32) error {
	set, err := values.Vectors(leaf, f.field.Name)
	stored := set.Of(doc - leaf.Base)
	if stored == nil {
		return err
	}
	f.json = append(f.json[:0], '[')
	for _, number := range set.Values(stored, &f.numbers) {
		if set.Element == vector.Float {
			f.json = compat.AppendFloat(f.json, number)
		} else {
			f.json = strconv.AppendInt(f.json, int64(number), 10)
		}
		f.json = append(f.json, ',')
	}
	f.json[len(f.json)-1] = ']'
	into.add(f.name, f.json)
	return nil
}
