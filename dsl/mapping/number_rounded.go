package mapping

import (
	"math"
	"slices"
	"strconv"

	"github.com/x448/float16"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

// These types round as Elasticsearch's do, and keep the result as a float or a
// double. The column's compression gets back most of the room.
var (
	halfFloatType = &fieldType{name: "half_float", parameters: numberParameters, build: buildHalf}

	scalingFactor   = &parameter{name: "scaling_factor", read: readNumber}
	scaledFloatType = &fieldType{
		name: "scaled_float", parameters: slices.Concat(numberParameters, []*parameter{scalingFactor}), build: buildScaled,
	}
)

func buildHalf(d *definition, _ *Field, m *Mapping) (Values, error) {
	toHalf := func(f float64) float64 { return float64(float16.Fromfloat32(float32(f)).Float32()) }
	return rounded{floats{coerce: d.flagOr(coerce, m.settings.Coerce)}, toHalf}, nil
}

func buildScaled(d *definition, _ *Field, m *Mapping) (Values, error) {
	if err := d.require(scalingFactor); err != nil {
		return nil, err
	}
	factor, _ := strconv.ParseFloat(d.value(scalingFactor), 64)
	if factor <= 0 {
		return nil, parsingError("[scaling_factor] must be a positive number, got [%s]", d.text(scalingFactor))
	}
	toStep := func(f float64) float64 {
		return min(max(math.Floor(f*factor+0.5), math.MinInt64), math.MaxInt64) / factor
	}
	return rounded{floats{wide: true, coerce: d.flagOr(coerce, m.settings.Coerce)}, toStep}, nil
}

// rounded is the Values of a half_float or scaled_float field.
type rounded struct {
	floats
	round func(float64) float64
}

func (n rounded) encodeRounded(text string) (int64, error) {
	encoded, err := n.encodeFinite(text)
	f := n.round(n.column().Kind.Encoding().Float(encoded))
	switch {
	case math.IsInf(f, 0):
		return 0, compat.IllegalArgument("[half_float] supports only finite values, but got [%s]", text)
	case n.wide:
		return document.EncodeFloat64(f), err
	}
	return document.EncodeFloat32(float32(f)), err
}

func (n rounded) add(w *writer, f *Field, value parse.Scalar) error {
	if err := checkNumeric(value, n.coerce); err != nil {
		return err
	}
	encoded, err := n.encodeRounded(value.Text)
	if err == nil {
		w.addNumber(f, encoded)
	}
	return err
}

func (n rounded) appendStored(dst []byte, value parse.Scalar) []byte {
	encoded, _ := n.encodeRounded(value.Text)
	return n.column().AppendValue(dst, encoded, nil)
}

func (n rounded) Limit(b Bound) (int64, bool, error) {
	if encoded, err := n.encodeRounded(b.Value.Text); b.Exact && err == nil {
		return encoded, true, nil
	}
	return n.floats.Limit(b)
}
