package perdoc

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/engine/values"
	"github.com/taut-search/taut/engine/vector"
)

// docVectors is doc[name] for a dense_vector field. It shows the current document's vector.
type docVectors struct {
	*mapping.DenseVectors
	name     string
	document *document
	of       func(doc uint32) []byte // nil for a document that has none

	array    *painless.List // vectorValue, which is reused for the next document
	arrayDoc uint32
	scratch  []float32
}

// vectorsOf returns nil unless the field is a dense_vector.
func (d *document) vectorsOf(name string) *docVectors {
	for _, v := range d.vectors {
		if v.name == name {
			return v
		}
	}
	f := d.session.Mapping.Field(name)
	if f == nil {
		return nil
	}
	field, isVector := f.Values.(*mapping.DenseVectors)
	if !isVector {
		return nil
	}
	v := &docVectors{
		DenseVectors: field, name: strings.Clone(name), document: d, array: painless.NewArray("float", nil), arrayDoc: noDoc,
	}
	if u := d.session.unindexed; u != nil {
		v.of = func(uint32) []byte { return u.vector(f.Name) }
	} else {
		set, err := values.Vectors(d.leaf, f.Name)
		painless.Raise(err)
		v.of = set.Of
	}
	d.vectors = append(d.vectors, v)
	return v
}

func (v *docVectors) current() []byte { return v.of(v.document.doc) }

func (v *docVectors) required() []byte {
	stored := v.current()
	if stored == nil {
		throwMissingVector()
	}
	return stored
}

func throwMissingVector() {
	painless.Throw("IllegalArgumentException", "A document doesn't have a value for a vector field!")
}

func magnitude(s vector.Space, stored []byte) float32 { return float32(s.Length(stored)) }

func appendFloats(dst []painless.Value, numbers []float32) []painless.Value {
	dst = slices.Grow(dst, len(numbers))
	for _, number := range numbers {
		dst = append(dst, painless.Float(number))
	}
	return dst
}

func (v *docVectors) vectorValue(m *painless.Machine) *painless.List {
	if v.arrayDoc != v.document.doc {
		v.array.Values = appendFloats(v.array.Values[:0], v.Values(v.required(), &v.scratch))
		v.arrayDoc = v.document.doc
		m.Spend(v.array.Len())
	}
	return v.array
}

func (*docVectors) Class() *painless.Class { return docVectorsClass }
func (v *docVectors) Len() int             { return min(len(v.current()), 1) }

func (v *docVectors) Items(m *painless.Machine) []painless.Value {
	if v.Len() == 0 {
		return nil
	}
	return []painless.Value{refuseValue(m, nil)}
}

func (*docVectors) Lookup(m *painless.Machine, _ painless.Value) painless.Value {
	return refuseValue(m, nil)
}

func refuseValue(*painless.Machine, []painless.Value) painless.Value {
	painless.Throw("UnsupportedOperationException",
		"accessing a vector field's value through 'get' or 'value' is not supported, use 'vectorValue' or 'magnitude' instead.")
	return painless.Null
}

const vectorsPackage = "org.elasticsearch.script.field.vectors."

var docVectorsClass = painless.NewClass(vectorsPackage+"DenseVectorScriptDocValues", func() painless.Methods {
	return painless.Methods{
		"float[] getVectorValue()": painless.Run1(func(m *painless.Machine, v *docVectors) *painless.List { return v.vectorValue(m) }),
		"float getMagnitude()": painless.Run1(func(m *painless.Machine, v *docVectors) float32 {
			m.Spend(v.Size() / bytesPerStep)
			return magnitude(v.Space, v.required())
		}),
		"def getValue()": refuseValue,
		"def get(int)":   refuseValue,
	}
}, painless.Type("List"))

// denseVector is one document's vector, or its lack of one.
type denseVector struct {
	field  *mapping.DenseVectors
	stored []byte
}

func (v *docVectors) value() *denseVector { return &denseVector{v.DenseVectors, v.current()} }

func (v *denseVector) size() int { return min(len(v.stored), 1) }

func (v *denseVector) or(fallback painless.Value) painless.Value {
	if v.stored == nil {
		return fallback
	}
	return painless.Ref(v)
}

// required is called by each method that reads the vector, and counts that work.
func (v *denseVector) required(m *painless.Machine) []byte {
	if v.stored == nil {
		painless.Throw("IllegalArgumentException",
			"Dense vector value missing for a field, use isEmpty() to check for a missing vector value")
	}
	m.Spend(len(v.stored) / bytesPerStep)
	return v.stored
}

// compare reads its query on each call, as a script may change a list between two of them.
func (v *denseVector) compare(m *painless.Machine, function string, query painless.Value) float64 {
	stored := v.required(m)
	return measures[function](v.field, queryNumbers(m, v.field.Element, query))(stored)
}

func (*denseVector) Class() *painless.Class { return denseVectorClass }

var emptyVector = new(denseVector)

var denseVectorClass = painless.NewClass(vectorsPackage+"DenseVector", func() painless.Methods {
	methods := painless.Methods{
		"static def EMPTY":  func(*painless.Machine, []painless.Value) painless.Value { return painless.Ref(emptyVector) },
		"boolean isEmpty()": painless.Func1(func(v *denseVector) bool { return v.stored == nil }),
		"int size()":        painless.Func1((*denseVector).size),
		"int getDims()": painless.Run1(func(m *painless.Machine, v *denseVector) int {
			v.required(m)
			return int(v.field.Dims)
		}),
		"float getMagnitude()": painless.Run1(func(m *painless.Machine, v *denseVector) float32 {
			stored := v.required(m)
			return magnitude(v.field.Space, stored)
		}),
		"float[] getVector()": painless.Run1(func(m *painless.Machine, v *denseVector) *painless.List {
			stored := v.required(m)
			numbers := v.field.Values(stored, new([]float32))
			m.Allocate(len(numbers) * int(unsafe.Sizeof(painless.Null)))
			return painless.NewArray("float", appendFloats(nil, numbers))
		}),
		"int hamming(Object)": painless.Run2(func(m *painless.Machine, v *denseVector, query painless.Value) int {
			return int(v.compare(m, "hamming", query))
		}),
	}
	for _, name := range []string{"cosineSimilarity", "dotProduct", "l1Norm", "l2Norm"} {
		function := strings.Replace(name, "Norm", "norm", 1)
		methods["double "+name+"(Object)"] = painless.Run2(func(m *painless.Machine, v *denseVector, query painless.Value) float64 {
			return v.compare(m, function, query)
		})
	}
	return methods
})

// vectorField is what field(name) gives for a dense_vector.
type vectorField struct {
	name  string
	value *denseVector
}

func (*vectorField) Class() *painless.Class { return vectorFieldClass }

var vectorFieldClass = painless.NewClass(vectorsPackage+"DenseVectorDocValuesField", func() painless.Methods {
	return painless.Methods{
		"String getName()":  painless.Func1(func(f *vectorField) string { return f.name }),
		"boolean isEmpty()": painless.Func1(func(f *vectorField) bool { return f.value.stored == nil }),
		"int size()":        painless.Func1(func(f *vectorField) int { return f.value.size() }),
		"def get()":         painless.Func1(func(f *vectorField) *denseVector { return f.value }),
		"def get(def)":      painless.Func2(func(f *vectorField, fallback painless.Value) painless.Value { return f.value.or(fallback) }),
	}
})
