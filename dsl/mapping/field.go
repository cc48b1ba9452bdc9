package mapping

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

// fieldType is a type that a mapping can name.
type fieldType struct {
	name       string
	parameters []*parameter
	// build makes a field's Values and fills in how it is indexed. It is nil for objects.
	build func(d *definition, f *Field, m *Mapping) (Values, error)
	// complete, if not nil, checks a definition that has been read, and adds the defaults that must be shown.
	complete func(d *definition) error
	// settled, if not nil, is a parameter that the first document sets if the mapping has not.
	settled *parameter
}

// types is filled in by init, since some of their builders refer back to it.
var types []*fieldType

func init() {
	types = []*fieldType{
		objectType, nestedType, passthroughType, flattenedType, joinType, aliasType,
		textType, matchOnlyTextType, searchAsYouTypeType, completionType, tokenCountType,
		collationType, versionType,
		keywordType, wildcardType, constantKeywordType, binaryType, booleanType, ipType, dateType, dateNanosType,
		byteType, shortType, integerType, longType, unsignedLongType, halfFloatType, floatType, doubleType, scaledFloatType,
		integerRangeType, longRangeType, floatRangeType, doubleRangeType, dateRangeType, ipRangeType,
		histogramType, aggregateMetricType, countedKeywordType,
		geoPointType, geoShapeType, rankFeatureType, rankFeaturesType, percolatorType, denseVectorType, sparseVectorType,
	}
	for _, t := range types {
		if t != aliasType {
			t.parameters = append(slices.Clip(t.parameters), sourceKeep)
		}
	}
}

// missingTypes are field types of Elasticsearch that taut lacks. They are refused by name.
var missingTypes = strings.Fields("murmur3 point rank_vectors semantic_text shape")

func (t *fieldType) parameter(name string) *parameter {
	if i := slices.IndexFunc(t.parameters, func(p *parameter) bool { return p.name == name }); i >= 0 {
		return t.parameters[i]
	}
	return nil
}

// Field is a field that holds values, as opposed to an object.
type Field struct {
	Name   string
	Type   string
	Values Values
	// Indexed and DocValues are what the mapping asks for. Either one makes the
	// field searchable; sorts and aggregations need DocValues.
	Indexed, DocValues bool
	Runtime            *Runtime // nil for a field that is indexed
	Scripted           *Field   // of an indexed field with a script: the runtime field that computes its values

	definition          *definition // nil for a field that another field's type creates
	engine              document.Field
	ordinal             int // among the mapping's fields
	stored              bool
	ignoreMalformed     bool
	ignoresScriptErrors bool
	unscored            bool
	isCategory          bool // of completions
	takesObjects        bool // a JSON object is one value
	nullValue           parse.Scalar
	similarity          search.Similarity
	nested              *Nested           // nil in the root document
	mappedKeys          map[string]*Field // the properties of a flattened field
	parent              *Field            // of a multi-field
	multiFields         []*Field
	copyTo              []string
	// add, if set, replaces Values.add in a field that is searched as keywords but written otherwise.
	add        func(w *writer, f *Field, value parse.Scalar) error
	keys       *keys           // if every key of an object is a field
	aggregated *Field          // if another field stands in for this one in aggregations
	termTotals *document.Field // of a counted_keyword
}

// Values is what a field's type does with its values. Most are also a Terms or
// a Numbers, which is all that queries need to know of them.
//
// To a field that takes objects, one comes as a Scalar that holds its JSON.
type Values interface {
	// add indexes one value, which is not null.
	add(w *writer, f *Field, value parse.Scalar) error
	// appendStored appends a value that add accepted, as stored_fields shows it.
	appendStored(dst []byte, value parse.Scalar) []byte
	// column is the zero Column if there can be none.
	column() Column
}

// Terms is the Values of a field that is searched by its terms.
type Terms interface {
	Values
	// Term returns the term that a query's value stands for, unanalysed.
	Term(value parse.Scalar) ([]byte, error)
}

// Numbers is the Values of a field that is searched by its numeric column.
type Numbers interface {
	Values
	// Limit returns the last column value that is inside a bound, or false if none is.
	Limit(b Bound) (limit int64, ok bool, err error)
}

// Bound is one end of a range.
type Bound struct {
	Value            parse.Scalar
	Upper, Exclusive bool
	Exact            bool // the value is a term query's, and is rounded as the field's are
	Dates            DateOptions
}

// DateOptions say how a request's dates are read.
type DateOptions struct {
	Clock  *Clock
	Zone   *time.Location   // nil for UTC
	Format *javatime.Format // nil for the field's own
}

// Searchable returns why the field cannot be queried, if it cannot.
func (f *Field) Searchable() error {
	if f == seriesIDs {
		return compat.IllegalArgument("[%s] is not searchable", f.Name)
	}
	switch f.Values.(type) {
	case Terms, Numbers, *Ranges:
	case *DenseVectors:
		return compat.IllegalArgument("Field [%s] of type [dense_vector] doesn't support term queries", f.Name)
	case *Histograms:
		return compat.IllegalArgument("[histogram] field do not support searching, use dedicated aggregations instead: [%s]", f.Name)
	default:
		return compat.IllegalArgument("Field [%s] of type [%s] does not support term-level or match queries", f.Name, f.Type)
	}
	switch {
	case f.Indexed || f.DocValues:
		return nil
	case f.Type == textType.name:
		return compat.IllegalArgument("Cannot search on field [%s] since it is not indexed.", f.Name)
	}
	return compat.IllegalArgument("Cannot search on field [%s] since it is not indexed nor has doc values.", f.Name)
}

// Scored reports whether a match on a term of the field is scored, rather than counting 1.
func (f *Field) Scored() bool { return f.Indexed && !f.unscored }

// Aggregated returns the field that aggregations read for this one.
func (f *Field) Aggregated() *Field { return cmp.Or(f.aggregated, f) }

// Meta returns the JSON object that the user attached to the field.
func (f *Field) Meta() []byte {
	if f.definition == nil {
		return []byte(meta.fallback)
	}
	return []byte(f.definition.value(meta))
}

// HasPositions reports whether phrases can be matched in the field.
func (f *Field) HasPositions() bool { return f.engine.Postings == document.Positions }

func (f *Field) countsDistinctTerms() bool {
	return f.engine.Norms && f.engine.Postings == document.Docs
}

// Column describes the field's values for a sort or an aggregation.
func (f *Field) Column() (Column, error) {
	switch {
	case f.DocValues && f.Values.column().Kind != Unmapped:
		return f.Values.column(), nil
	case f.Type == textType.name:
		return Column{}, compat.IllegalArgument("Fielddata is disabled on [%s]. Text fields are not optimised for operations "+
			"that require per-document field data like aggregations and sorting. Please use a keyword field instead.", f.Name)
	case f.Type == denseVectorType.name:
		return Column{}, compat.IllegalArgument("Field [%s] of type [dense_vector] doesn't support sort or aggregations", f.Name)
	case f.Type == histogramType.name:
		return Column{}, compat.IllegalArgument("Field [%s] of type [histogram] doesn't support sorting, scripts or doc values", f.Name)
	case f.Name == IDField:
		return Column{}, compat.IllegalArgument("Fielddata access on the _id field is disallowed, " +
			"you can re-enable it by updating the dynamic cluster setting: indices.id_field_data.enabled")
	}
	return Column{}, compat.IllegalArgument("Can't load fielddata on [%s] because fielddata is unsupported on fields of type [%s]. "+
		"Use doc values instead.", f.Name, f.Type)
}

// ColumnIfKept describes the column that the field would have with doc values.
func (f *Field) ColumnIfKept() Column { return f.Values.column() }

// indexTerms sets up a field whose values are single terms. The engine's
// column of terms is built from postings, so a field with doc values has those too.
func (f *Field) indexTerms(postings document.Postings) {
	f.engine.Postings, f.engine.Ordinals = postings, f.DocValues
}
