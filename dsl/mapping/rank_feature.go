package mapping

import (
	"math"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

var (
	positiveImpact = flag("positive_score_impact", true)

	rankFeatureType = &fieldType{name: "rank_feature", parameters: []*parameter{positiveImpact, nullValue, meta},
		build: func(d *definition, _ *Field, _ *Mapping) (Values, error) {
			return Feature{Positive: d.flag(positiveImpact)}, nil
		},
	}
	rankFeaturesType = &fieldType{name: "rank_features", parameters: []*parameter{positiveImpact, meta},
		build: func(d *definition, f *Field, _ *Mapping) (Values, error) {
			f.keys = &keys{
				owner: f, model: Field{Type: rankFeatureType.name, Values: Feature{Positive: d.flag(positiveImpact)}, Indexed: true},
			}
			f.takesObjects = true
			return features{}, nil
		},
	}
)

// Feature is the Values of a rank_feature field, or of a key of a rank_features
// field. It is a Float32 column of nine significant bits, as in Lucene, which
// holds the inverse of each value unless Positive.
type Feature struct {
	opaque
	Positive bool
}

func (v Feature) add(w *writer, f *Field, value parse.Scalar) error {
	wide, err := compat.ParseFloat(value.Text, 32)
	n := float32(wide)
	if !v.Positive {
		n = 1 / n
	}
	switch {
	case err != nil:
		return err
	case !(n >= 0x1p-126 && n <= math.MaxFloat32):
		return compat.IllegalArgument("featureValue must be a positive normal float, got: %s for feature %s", value.Text, f.Name)
	}
	w.addNumber(f, document.EncodeFloat32(math.Float32frombits(math.Float32bits(n)&^(1<<15-1))))
	if f.definition == nil { // the keys of one object are distinct
		return nil
	}
	return w.requireSingleValue(f)
}

func (Feature) appendStored(dst []byte, value parse.Scalar) []byte {
	return floats{}.appendStored(dst, value)
}

// features is the Values of a rank_features field.
type features struct{ opaque }

func (features) add(w *writer, f *Field, value parse.Scalar) error {
	if value.Kind != parse.Object {
		return compat.IllegalArgument("[rank_features] fields must be json objects, expected a START_OBJECT but got: %s", value.Kind)
	}
	w.doc.Begin(&f.engine)
	return readJSON(value, func(r *parse.Reader) error {
		return r.Object(func(key string) error {
			var number parse.Scalar
			switch err := r.Borrow(&number); {
			case strings.Contains(key, "."):
				return compat.IllegalArgument("[rank_features] fields do not support dots in feature names but found [%s]", key)
			case err != nil || !number.Given():
				return err
			}
			return f.keys.add(w, key, number)
		})
	})
}
