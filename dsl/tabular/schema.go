package tabular

import (
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/table"
)

// Schema is the fields of some indices, taken together. It is plain data.
type Schema struct {
	Indices []string
	Fields  []*Field // by name
	Joined  *Joined  `json:",omitempty"`
}

// Field is a field of a Schema.
type Field struct {
	Name string
	// Type is what ES|QL reads it as. That is Unsupported if the indices disagree.
	Type table.Type
	// Variants has an entry for each type that the field has in a mapping.
	Variants []Variant
	// Nested is the path of the nested object that it lies in, if any.
	Nested string `json:",omitempty"`
	// Multi is set for a multi-field, and Normalized for a keyword whose values are changed when they are indexed.
	Multi      bool `json:",omitempty"`
	Normalized bool `json:",omitempty"`
}

// Variant is a field as some of the indices have it.
type Variant struct {
	Mapped  string // the type in their mappings
	Type    table.Type
	Indices []int // positions in Schema.Indices
}

// Types returns the different types that the field is read as, by name.
func (f *Field) Types() (types []table.Type) {
	for _, v := range f.Variants {
		types = append(types, v.Type)
	}
	slices.SortFunc(types, func(a, b table.Type) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(types)
}

// Field returns the field with a name, or nil.
func (s *Schema) Field(name string) *Field {
	at, found := slices.BinarySearchFunc(s.Fields, name, func(f *Field, name string) int { return strings.Compare(f.Name, name) })
	if !found {
		return nil
	}
	return s.Fields[at]
}

// readAs gives the types of mappings that can be read. Narrow numbers are widened.
var readAs = map[string]table.Type{
	"boolean": table.Boolean, "byte": table.Integer, "short": table.Integer, "integer": table.Integer, "token_count": table.Integer,
	"long": table.Long, "unsigned_long": table.Unsigned,
	"half_float": table.Double, "float": table.Double, "double": table.Double, "scaled_float": table.Double,
	"keyword": table.Keyword, "constant_keyword": table.Keyword, "wildcard": table.Keyword, "counted_keyword": table.Keyword,
	"text": Text, "match_only_text": Text,
	"date": Date, "date_nanos": DateNanos, "ip": IP, "version": Version, "geo_point": GeoPoint, "geo_shape": GeoShape,
}

var counters = map[table.Type]table.Type{table.Integer: CounterInteger, table.Long: CounterLong, table.Double: CounterDouble}

// TypeOf returns what ES|QL reads a field of a mapping as.
func TypeOf(m *mapping.Mapping, f *mapping.Field) table.Type {
	t, known := readAs[f.Type]
	if !known {
		return Unsupported
	}
	if counter, is := counters[t]; is && m.IsCounter(f) {
		return counter
	}
	return t
}

// NewSchema returns the Schema of some indices, each with its mapping.
func NewSchema(indices []string, mappings []*mapping.Mapping) *Schema {
	// The indices of a data stream mostly have one mapping, which is then gone through once.
	sharing, order := map[string][]int{}, []int(nil)
	for i, m := range mappings {
		if sharing[string(m.JSON())] == nil {
			order = append(order, i)
		}
		sharing[string(m.JSON())] = append(sharing[string(m.JSON())], i)
	}
	fields := map[string]*Field{}
	for _, first := range order {
		m := mappings[first]
		indices := slices.Clip(sharing[string(m.JSON())])
		for _, d := range m.Describe([]string{"*"}) {
			if d.Metadata || d.Name == mapping.SeriesField {
				continue
			}
			if fields[d.Name] == nil {
				fields[d.Name] = &Field{Name: d.Name}
			}
			fields[d.Name].add(m, &d, indices)
		}
	}
	byName := func(a, b *Field) int { return strings.Compare(a.Name, b.Name) }
	return &Schema{Indices: indices, Fields: slices.SortedFunc(maps.Values(fields), byName)}
}

func (f *Field) add(m *mapping.Mapping, d *mapping.Description, indices []int) {
	mapped := m.Field(d.Name)
	v := Variant{Mapped: mapped.Type, Type: TypeOf(m, mapped), Indices: indices}
	if len(f.Variants) == 0 {
		f.Type = v.Type
	} else if f.Type != v.Type {
		f.Type = Unsupported
	}
	if d.Nested {
		f.Nested = m.NestedOf(mapped.Name).Path
	}
	f.Multi, f.Normalized = f.Multi || d.Multi, f.Normalized || v.Type == table.Keyword && mapped.HasNormalizer()
	at := slices.IndexFunc(f.Variants, func(other Variant) bool { return other.Mapped == v.Mapped && other.Type == v.Type })
	if at < 0 {
		f.Variants = append(f.Variants, v)
	} else {
		f.Variants[at].Indices = append(f.Variants[at].Indices, indices...)
	}
}
