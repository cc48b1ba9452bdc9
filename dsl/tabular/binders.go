package tabular

import (
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/table"
	"github.com/taut-search/taut/engine/values"
)

// Mapped is the Binder of a field. It is null in an index that lacks the field, or reads it as another type.
type Mapped struct {
	Name string
	Type table.Type // as TypeOf gives it
}

func (m Mapped) Bind(s *Shard, c *table.Column) (table.Binding, error) {
	f := s.Mapping.Field(m.Name)
	if f == nil || TypeOf(s.Mapping, f) != m.Type || !s.Mapping.NestedOf(f.Name).ReadableFrom(nil) {
		return table.Binding{}, nil
	}
	if f.Type == "constant_keyword" {
		if value, ok := f.Constant(); ok {
			return constant(table.TermValue(value)), nil
		}
		return table.Binding{}, nil
	}
	switch {
	case m.Type == Text:
		return s.bindText(f, c), nil
	case IsSpatial(m.Type):
		return s.bindGeometry(f, c)
	case !f.DocValues:
		return s.bindFetched(f, c)
	}
	source := s.Scripts().Values(f)
	if m.Type.Kind == table.Float64 {
		source = source.AsDoubles()
	}
	return table.Binding{Values: &source}, nil
}

func constant(v table.Value) table.Binding { return table.Binding{Constant: []table.Value{v}} }

// Metadata is the Binder of a field that every document has.
type Metadata string

// MetadataTypes gives the type of each Metadata.
var MetadataTypes = map[Metadata]table.Type{
	mapping.IDField: table.Keyword, mapping.IndexField: table.Keyword, mapping.IgnoredField: table.Keyword,
	"_index_mode": table.Keyword, "_version": table.Long, "_source": Source,
}

func (m Metadata) Bind(s *Shard, c *table.Column) (table.Binding, error) {
	switch m {
	case mapping.IndexField:
		return constant(table.TermValue(s.Index)), nil
	case "_index_mode":
		return constant(table.TermValue(settings.IndexMode.Get(s.Settings))), nil
	case "_version":
		return table.Binding{Values: new(values.Versions())}, nil
	case mapping.IgnoredField:
		return table.Binding{Values: new(values.Column(mapping.IgnoredField, values.Terms))}, nil
	case mapping.IDField:
		binding := s.BindCut(c, &Cut{NoSource: true, Whole: func(doc *search.Stored, out *table.Builder) { out.AddBytes(doc.ID) }})
		binding.Exists, binding.Candidates = search.All{}, s.idCandidates
		return binding, nil
	}
	return s.BindCut(c, &Cut{Whole: func(doc *search.Stored, out *table.Builder) {
		if len(doc.Source) > 0 {
			out.AddBytes(doc.Source)
		}
	}}), nil
}

// Matching is the Binder of a Bool that says whether the document matches a query.
type Matching struct{ Query query.Query }

func (m Matching) Bind(s *Shard, _ *table.Column) (table.Binding, error) {
	compiled, err := s.Compile(m.Query, nil)
	return table.Binding{Query: compiled.Query}, err
}

// Score is the Binder of a document's score. A language adds to it until the Plan is complete.
type Score struct {
	// Of are columns that are Matching.
	Of []*table.Column
	// Otherwise is the score if there are none.
	Otherwise float64
}

func (score *Score) Bind(*Shard, *table.Column) (table.Binding, error) {
	if len(score.Of) == 0 {
		return constant(table.FloatValue(score.Otherwise)), nil
	}
	return table.Binding{Scores: score.Of}, nil
}
