package perdoc

import (
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	enginedoc "github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/values"
)

// docValues is doc[name]. It is reused for the next document.
type docValues struct {
	name   string
	kind   mapping.Kind
	cursor *values.Cursor
	shapes *shapeCursor // nil unless the field is a geo_shape
	doc    uint32
	items  []painless.Value
}

// maxChain is how many runtime fields may depend on each other in a row.
const maxChain = 5

func (d *document) openValues(name string, f *mapping.Field) (*docValues, error) {
	path := strings.Join(slices.Concat(d.chain, []string{f.Name}), " -> ")
	switch {
	case slices.Contains(d.chain, f.Name):
		return nil, compat.IllegalArgument("Cyclic dependency detected resolving runtime fields: %s", path)
	case len(d.chain) > maxChain:
		return nil, compat.IllegalArgument("Field requires resolving too many dependent fields: %s", path)
	}
	column, err := f.Column()
	if err != nil {
		return nil, err
	}
	cursor := d.session.values(f, d.chain).NewCursor(d.leaf)
	v := &docValues{name: strings.Clone(name), kind: column.Kind, cursor: cursor, doc: noDoc}
	if shapes, ok := f.Values.(*mapping.GeoShapes); ok {
		v.shapes = newShapeCursor(shapes.Columns, d.leaf)
	}
	return v, nil
}

// load leaves the failure of a runtime field to the session, which has recorded it.
func (v *docValues) load(m *painless.Machine, doc uint32) *docValues {
	if v.doc == doc {
		return v
	}
	v.doc, v.items = doc, v.items[:0]
	switch {
	case v.shapes != nil:
		for _, centroid := range v.cursor.Values(doc) {
			v.items = append(v.items, v.shapes.value(doc, centroid))
		}
	case v.kind.HasTerms():
		for _, term := range v.cursor.Values(doc) {
			v.items = append(v.items, TermValue(v.kind, v.cursor.Text(term)))
		}
	default:
		for _, n := range v.cursor.Values(doc) {
			v.items = append(v.items, NumberValue(v.kind, n))
		}
	}
	m.Spend(len(v.items))
	return v
}

// TermValue is how scripts see a term of a column.
func TermValue(kind mapping.Kind, term string) painless.Value {
	switch kind {
	case mapping.Binary:
		return painless.Ref(bytesRef(term))
	case mapping.IP, mapping.Version:
		term = kind.TermText([]byte(term))
	}
	return painless.String(term)
}

// NumberValue is how scripts see a number of a column.
func NumberValue(kind mapping.Kind, n int64) painless.Value {
	switch kind {
	case mapping.Float, mapping.Double:
		return painless.Double(kind.Encoding().Float(n))
	case mapping.Boolean:
		return painless.Bool(n != 0)
	case mapping.Date:
		return painless.Time(time.UnixMilli(n).UTC())
	case mapping.DateNanos:
		return painless.Time(time.Unix(0, n).UTC())
	case mapping.Unsigned:
		return painless.Long(int64(enginedoc.DecodeUnsigned(n)))
	case mapping.GeoPoint:
		return painless.Ref(point(geo.Decode(n)))
	}
	return painless.Long(n)
}

func (*docValues) Class() *painless.Class                     { return valuesClass }
func (v *docValues) Len() int                                 { return len(v.items) }
func (v *docValues) Items(*painless.Machine) []painless.Value { return v.items }

func (v *docValues) Lookup(_ *painless.Machine, key painless.Value) painless.Value {
	v.first()
	return v.items[painless.Position(key, len(v.items))]
}

func (v *docValues) first() painless.Value {
	if len(v.items) == 0 {
		painless.Throw("IllegalStateException",
			"A document doesn't have a value for a field! Use doc[<field>].size()==0 to check if a document is missing a field!")
	}
	return v.items[0]
}

var valuesClass = painless.NewClass("org.elasticsearch.index.fielddata.ScriptDocValues", func() painless.Methods {
	methods := geoMethods()
	addShapeMethods(methods)
	methods["def getValue()"] = func(_ *painless.Machine, args []painless.Value) painless.Value {
		return args[0].Object().(*docValues).first()
	}
	methods["def get(int)"] = painless.Run2(func(m *painless.Machine, v *docValues, i painless.Value) painless.Value {
		return v.Lookup(m, i)
	})
	return methods
}, painless.Type("List"))

type bytesRef string

var bytesRefClass = painless.NewClass("org.apache.lucene.util.BytesRef", func() painless.Methods {
	return painless.Methods{
		"String utf8ToString()": painless.Func1(func(b bytesRef) string { return strings.ToValidUTF8(string(b), "\uFFFD") }),
		"byte[] getBytes()": painless.Run1(func(m *painless.Machine, b bytesRef) painless.Value {
			return painless.Bytes(m, []byte(b))
		}),
		"int getLength()": painless.Func1(func(b bytesRef) int { return len(b) }),
		"int getOffset()": painless.Func1(func(bytesRef) int { return 0 }),
	}
})

func (bytesRef) Class() *painless.Class { return bytesRefClass }

func (b bytesRef) AppendJSON(dst []byte) []byte {
	return compat.AppendString(dst, mapping.Binary.TermText([]byte(b)))
}
