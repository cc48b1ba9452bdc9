package mapping

import (
	"bytes"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/vector"
)

const (
	maxDims = 4096 // eight times that of bits
	// leastDynamicDims is the shortest array of floats that is taken for a vector when it has no mapping.
	leastDynamicDims = 128
)

// The names are in the order of the engine's numbers.
var (
	elementNames    = []string{"float", "byte", "bit"}
	similarityNames = []string{"l2_norm", "cosine", "dot_product", "max_inner_product"}
)

var (
	vectorDims       = &parameter{name: "dims", fallback: "null", read: readCount, mayChange: onceOnly}
	vectorElement    = choice("element_type", `"float"`, elementNames...)
	vectorIndex      = flag("index", true).alwaysShown()
	vectorSimilarity = choice("similarity", "null", similarityNames...)

	denseVectorType = &fieldType{
		name:       "dense_vector",
		parameters: []*parameter{vectorElement, vectorDims, vectorIndex, vectorSimilarity, vectorIndexOptions, meta},
		settled:    vectorDims,
		complete:   completeVector,
		build:      buildVector,
	}
)

// completeVector writes out the defaults that depend on other parameters, as Elasticsearch shows them.
func completeVector(d *definition) error {
	if len(d.children) > 0 {
		return parsingError("Field [%s] of type [dense_vector] can't have multi-fields", d.path)
	}
	element := d.text(vectorElement)
	for _, p := range []*parameter{vectorSimilarity, vectorIndexOptions} {
		if !d.flag(vectorIndex) && d.value(p) != p.fallback {
			return parsingError("Field [%s] can only be specified for a field of type [dense_vector] when it is indexed", p.name)
		}
	}
	if !d.flag(vectorIndex) {
		return nil
	}
	if d.text(vectorSimilarity) == "" {
		d.values[vectorSimilarity] = `"cosine"`
		if element == "bit" {
			d.values[vectorSimilarity] = `"l2_norm"`
		}
	}
	if d.value(vectorIndexOptions) == vectorIndexOptions.fallback && element == "float" {
		d.values[vectorIndexOptions] = defaultIndexOptions
	}
	return nil
}

// DenseVectors is the Values of a dense_vector field.
type DenseVectors struct {
	opaque
	// Space has no Dims until a document has set them.
	vector.Space
	// Exhaustive is set by the flat kinds of index, in which a search compares every vector.
	Exhaustive bool
	indexed    bool
}

func buildVector(d *definition, f *Field, _ *Mapping) (Values, error) {
	v := &DenseVectors{indexed: d.flag(vectorIndex)}
	v.Element = vector.Element(slices.Index(elementNames, d.text(vectorElement)))
	v.Similarity = vector.Similarity(max(slices.Index(similarityNames, d.text(vectorSimilarity)), 0))
	if v.Element == vector.Bit && v.Similarity != vector.Euclidean {
		return nil, parsingError("The [l2_norm] similarity is the only supported similarity for bit vectors")
	}
	if d.value(vectorDims) != vectorDims.fallback {
		if err := v.setDims(d.count(vectorDims)); err != nil {
			return nil, err
		}
	}
	options := indexOptionsOf(d.value(vectorIndexOptions))
	if err := options.check(v.Space); err != nil {
		return nil, err
	}
	v.Exhaustive = strings.HasSuffix(options.Type, "flat")
	f.Indexed, f.DocValues, f.takesObjects = v.indexed, false, true
	f.engine.Vectors = &document.Vectors{Space: v.Space, Lists: v.indexed && options.Type != "flat" && v.Element != vector.Bit}
	return v, nil
}

func (v *DenseVectors) setDims(dims int) error {
	least, most := 1, maxDims
	if v.Element == vector.Bit {
		least, most = 8, 8*maxDims
	}
	switch {
	case dims < least || dims > most:
		return parsingError("The number of dimensions should be in the range [%d, %d] but was [%d]", least, most, dims)
	case dims%least != 0:
		return parsingError("The number of dimensions for should be a multiple of 8 but was [%d]", dims)
	}
	v.Dims = uint32(dims)
	return nil
}

// dimsOf returns the dimensions of a vector that is written as some numbers.
func (v *DenseVectors) dimsOf(values []float32) int {
	if v.Element == vector.Bit {
		return 8 * len(values)
	}
	return len(values)
}

// ReadVector reads a list of numbers, or bytes in hexadecimal. The list's spelling is kept if that is asked for.
func ReadVector(value parse.Scalar, into *vector.List, spell bool) error {
	if value.Kind == parse.Array && into.Parse(value.Bytes(), spell) {
		return nil
	}
	into.Values, into.Spelling = into.Values[:0], into.Spelling[:0]
	if value.Kind != parse.String {
		return compat.IllegalArgument("A vector must be an array of numbers, or a string of hexadecimal digits")
	}
	decoded, err := hex.DecodeString(value.Text)
	if err != nil {
		return compat.IllegalArgument("A vector that is a string must be pairs of hexadecimal digits")
	}
	for _, b := range decoded {
		into.Values = append(into.Values, float32(int8(b)))
	}
	return nil
}

func (v *DenseVectors) add(w *writer, f *Field, value parse.Scalar) error {
	if value.Kind == parse.String && v.Element == vector.Float {
		return compat.IllegalArgument("A vector of element_type [float] must be an array of numbers")
	}
	start, inSource := value.OffsetIn(w.root().source)
	if err := ReadVector(value, &w.list, inSource); err != nil {
		return err
	}
	values := w.list.Values
	switch dims := v.dimsOf(values); {
	case v.Dims == 0:
		return &unsettledError{value: strconv.Itoa(dims)}
	case dims != int(v.Dims):
		return compat.IllegalArgument("The [dense_vector] field [%s] in doc [document with id '%s'] has a different number of "+
			"dimensions [%d] than defined in the mapping [%d]", f.Name, w.id, dims, v.Dims)
	}
	if err := v.check(values); err != nil {
		return err
	}
	if err := w.requireSingleValue(f); err != nil {
		return err
	}
	w.doc.AddVector(&f.engine, values, w.list.Spelling, start, start+len(value.Text))
	return nil
}

// Target returns the target of a search, which is checked as a document's vector is.
func (v *DenseVectors) Target(values []float32) (*vector.Target, error) {
	if err := v.CheckDims(values); err != nil {
		return nil, err
	}
	if err := v.check(values); err != nil {
		return nil, err
	}
	return v.NewTarget(values), nil
}

// CheckDims refuses a query's vector if it has not the field's dimensions.
func (v *DenseVectors) CheckDims(values []float32) error {
	if dims := v.dimsOf(values); dims != int(v.Dims) {
		return compat.IllegalArgument("The query vector has a different number of dimensions [%d] than the document vectors [%d].",
			dims, v.Dims)
	}
	return nil
}

// check refuses values that the element type or the similarity cannot take.
func (v *DenseVectors) check(values []float32) error {
	squaredLength := float64(vector.Dot(values, values))
	isFinite := !math.IsInf(squaredLength, 0) && !math.IsNaN(squaredLength)
	if v.Element != vector.Float || !isFinite {
		if err := v.CheckElements(values); err != nil {
			return err
		}
	}
	const unitTolerance = 1e-3
	switch {
	case !v.indexed:
		return nil
	case !isFinite:
		return invalidVector(values, "NaN or Infinite magnitude detected, this usually means the vector values are too extreme to fit "+
			"within a float.")
	case v.Similarity == vector.Cosine && squaredLength == 0:
		return invalidVector(values, "The [cosine] similarity does not support vectors with zero magnitude.")
	case v.Similarity == vector.DotProduct && v.Element == vector.Float && math.Abs(squaredLength-1) > unitTolerance:
		return invalidVector(values, "The [dot_product] similarity can only be used with unit-length vectors.")
	}
	return nil
}

// CheckElements refuses values that the element type cannot hold.
func (v *DenseVectors) CheckElements(values []float32) error {
	for dim, value := range values {
		var takes string
		switch wide := float64(value); {
		case math.IsNaN(wide):
			takes = "do not support NaN values"
		case math.IsInf(wide, 0):
			takes = "do not support infinite values"
		case v.Element == vector.Float:
			continue
		case wide != math.Trunc(wide):
			takes = "only support non-decimal values"
		case value < math.MinInt8 || value > math.MaxInt8:
			takes = "only support integers between [-128, 127]"
		default:
			continue
		}
		return invalidVector(values, "element_type ["+elementNames[v.Element]+"] vectors "+takes+
			" but found ["+compat.FormatDouble(float64(value))+"] at dim ["+strconv.Itoa(dim)+"];")
	}
	return nil
}

func invalidVector(values []float32, problem string) error {
	const shown = 5
	preview := make([]string, 0, shown+1)
	for _, value := range values[:min(len(values), shown)] {
		preview = append(preview, strings.Trim(string(compat.AppendFloat(nil, value)), `"`))
	}
	if len(values) > shown {
		preview = append(preview, "...")
	}
	return compat.IllegalArgument("%s Preview of invalid vector: [%s]", problem, strings.Join(preview, ", "))
}

// isDynamicVector reports whether a flat array that has no mapping is enough floats to be a vector.
func isDynamicVector(array []byte) (dims int, is bool) {
	for number := range bytes.SplitSeq(array, []byte(",")) {
		dims++
		if !bytes.ContainsAny(number, ".eE") || bytes.ContainsAny(number, "tf") {
			return 0, false
		}
	}
	return dims, leastDynamicDims <= dims && dims <= maxDims
}

// fetch emits a vector as it was written, a number at a time.
func (*DenseVectors) fetch(raw []byte, emit func(json []byte, ignored bool)) {
	_ = parse.Read(raw, func(r *parse.Reader) error { // the source was read when it was indexed
		return r.OneOrMany(func() error {
			if r.Null() {
				return nil
			}
			var number []byte
			err := r.Raw(&number)
			emit(number, false)
			return err
		})
	})
}
