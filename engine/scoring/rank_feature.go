package scoring

import (
	"math"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// FeatureFunction is how a RankFeature makes a score of a value.
type FeatureFunction uint8

// The functions, of a value x.
const (
	Saturation FeatureFunction = iota // x / (x + Pivot)
	Logarithm                         // ln(Scaling + x)
	Sigmoid                           // Saturation, with x and Pivot raised to Exponent
	Identity                          // x
)

// RankFeature matches the documents that have a value in a column of positive
// values.Floats, and scores them by it.
type RankFeature struct {
	Field                    string
	Function                 FeatureFunction
	Pivot, Exponent, Scaling float32
}

// Build returns the query.
func (q RankFeature) Build() search.Query {
	return scoreByValues("feature score", search.Exists{Field: q.Field}, values.Column(q.Field, values.Floats), q.score)
}

func (q *RankFeature) score(own []int64) float32 {
	value := document.DecodeFloat32(own[0])
	switch q.Function {
	case Identity:
		return value
	case Logarithm:
		return float32(math.Log(float64(q.Scaling + value)))
	case Sigmoid:
		raised := math.Pow(float64(q.Pivot), float64(q.Exponent))
		return float32(1 - raised/(math.Pow(float64(value), float64(q.Exponent))+raised))
	}
	return 1 - q.Pivot/(value+q.Pivot)
}

// DefaultPivot estimates the geometric mean of a feature as Lucene does: it averages
// the leading bits of the floats, which are close to their logarithms. Deleted
// documents count too. The reader may be nil.
func DefaultPivot(r *search.Reader, field string) float32 {
	const droppedBits = 15
	var sum, count int64
	feature := values.Column(field, values.Floats)
	for i := 0; r != nil && i < len(r.Leaves); i++ {
		cursor := feature.NewCursor(&r.Leaves[i])
		for doc := range uint32(r.Leaves[i].Segment.DocCount()) {
			for _, v := range cursor.Values(doc) {
				sum += v >> droppedBits
				count++
			}
		}
	}
	if count == 0 {
		return 1
	}
	return math.Float32frombits(uint32(float32(float64(sum)/float64(count))) << droppedBits)
}
