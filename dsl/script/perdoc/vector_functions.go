package perdoc

import (
	"encoding/hex"
	"slices"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/engine/vector"
)

// measure compares a document's vector with a query's.
type measure func(stored []byte) float64

// measureBuilder checks a query's numbers against a field. It throws if they do not fit.
type measureBuilder func(field *mapping.DenseVectors, query []float32) measure

// measures are the vector functions of the score context, by name.
var measures = map[string]measureBuilder{
	"cosineSimilarity": cosineSimilarity,
	"dotProduct":       dotProduct,
	"hamming":          hamming,
	"l1norm":           pairwise(vector.Space.Manhattan),
	"l2norm":           pairwise(vector.Space.Distance),
}

// encodeQuery returns a query in the form in which the field stores its vectors.
func encodeQuery(field *mapping.DenseVectors, query []float32) []byte {
	painless.Check(field.CheckDims(query))
	painless.Check(field.CheckElements(query))
	return field.Append(nil, query)
}

func pairwise(compare func(s vector.Space, a, b []byte) float64) measureBuilder {
	return func(field *mapping.DenseVectors, query []float32) measure {
		target := encodeQuery(field, query)
		return func(stored []byte) float64 { return compare(field.Space, target, stored) }
	}
}

func cosineSimilarity(field *mapping.DenseVectors, query []float32) measure {
	if field.Element == vector.Bit {
		painless.Throw("IllegalArgumentException", "cosineSimilarity is not supported for bit vectors.")
	}
	target := encodeQuery(field, query)
	length := field.Length(target)
	return func(stored []byte) float64 { return field.Product(target, stored) / (length * field.Length(stored)) }
}

// dotProduct also takes a query that has a number for each bit of a field of bits.
func dotProduct(field *mapping.DenseVectors, query []float32) measure {
	if field.Element == vector.Bit && len(query) == int(field.Dims) {
		painless.Check(new(mapping.DenseVectors).CheckElements(query)) // as floats
		return func(stored []byte) float64 { return vector.MaskedSum(query, stored) }
	}
	return pairwise(vector.Space.Product)(field, query)
}

func hamming(field *mapping.DenseVectors, query []float32) measure {
	if field.Element == vector.Float {
		painless.Throw("IllegalArgumentException", "hamming distance is only supported for byte or bit vectors")
	}
	target := encodeQuery(field, query)
	return func(stored []byte) float64 { return float64(vector.Hamming(target, stored)) }
}

// queryNumbers reads a list or an array of numbers, or bytes in hexadecimal.
func queryNumbers(m *painless.Machine, element vector.Element, query painless.Value) []float32 {
	if query.IsString() && element != vector.Float {
		m.Allocate(3 * len(query.Text()))
		decoded := must(hex.DecodeString(query.Text()))
		return vector.Space{Element: vector.Byte}.Values(decoded, new([]float32))
	}
	list := query.List()
	if list == nil {
		kind := "byte"
		if element == vector.Float {
			kind = "float"
		}
		painless.Throw("IllegalArgumentException", "Unsupported input object for %s vectors: %s", kind, query.TypeName())
	}
	m.Spend(list.Len())
	numbers := make([]float32, list.Len())
	for i, item := range list.Values {
		if !item.IsNumber() {
			painless.Throw("ClassCastException", "class %s cannot be cast to class java.lang.Number", item.TypeName())
		}
		numbers[i] = float32(item.Double())
	}
	return numbers
}

// vectorCall is a call of a vector function, whose query has been converted and checked.
type vectorCall struct {
	function string
	query    painless.Value
	vectors  *docVectors
	measure  measure
}

// vectorCall remembers the latest calls, as a query is nearly always the same object for all documents.
func (r *Runner) vectorCall(m *painless.Machine, function string, query painless.Value, name string) *vectorCall {
	const kept = 64
	for _, call := range r.vectorCalls {
		if call.query == query && call.function == function && call.vectors.name == name {
			return call
		}
	}
	vectors := r.vectorsOf(name)
	if vectors == nil {
		r.Lookup(m, painless.String(name)) // which throws if the field is not mapped
		painless.Throw("ClassCastException", "field [%s] is not of type [dense_vector]", name)
	}
	if vectors.Dims == 0 { // no document has had one
		throwMissingVector()
	}
	call := &vectorCall{function: function, query: query, vectors: vectors}
	call.measure = measures[function](vectors.DenseVectors, queryNumbers(m, vectors.Element, query))
	if len(r.vectorCalls) == kept {
		r.vectorCalls = slices.Delete(r.vectorCalls, 0, 1)
	}
	r.vectorCalls = append(r.vectorCalls, call)
	return call
}

// bytesPerStep is about how much of a vector is compared in the time of one step of a script.
const bytesPerStep = 64

func vectorFunctions() painless.Methods {
	functions := painless.Methods{}
	for name := range measures {
		functions["double "+name+"(Object,String)"] = func(m *painless.Machine, args []painless.Value) painless.Value {
			call := m.Host.(*Runner).vectorCall(m, name, args[0], args[1].Text())
			stored := call.vectors.required()
			m.Spend(len(stored) / bytesPerStep)
			return painless.Double(call.measure(stored))
		}
	}
	return functions
}
