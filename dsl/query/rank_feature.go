package query

import (
	"cmp"
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

type rankFeature struct {
	common
	field, function          string
	pivot, exponent, scaling float32
}

func parseRankFeature(p *parser) (Query, error) {
	q := &rankFeature{common: plain}
	table := options{"field": into(p.String, &q.field)}
	for name, parameters := range map[string]options{
		"saturation": {"pivot": into(p.Float32, &q.pivot)}, "log": {"scaling_factor": into(p.Float32, &q.scaling)},
		"sigmoid": {"pivot": into(p.Float32, &q.pivot), "exponent": into(p.Float32, &q.exponent)}, "linear": {},
	} {
		table[name] = func() error {
			if q.function != "" {
				return compat.IllegalArgument("Can only specify one of [log], [saturation], [sigmoid] and [linear]")
			}
			q.function = name
			return p.fields(nil, parameters)
		}
	}
	err := p.fields(&q.common, table)
	if err == nil && (q.pivot < 0 || q.function == "log" && q.scaling < 1 || q.function == "sigmoid" && (q.pivot == 0 || q.exponent <= 0)) {
		err = compat.IllegalArgument("[rank_feature] needs a positive [pivot] and [exponent], and a [scaling_factor] of at least 1")
	}
	return q, p.requires(err, q.field != "", "field")
}

func (q *rankFeature) compile(c *Compiler) (search.Query, error) {
	f := c.Mapping.Field(q.field)
	if f == nil {
		return search.None{}, nil
	}
	feature, ok := f.Values.(mapping.Feature)
	switch {
	case !ok:
		return nil, compat.IllegalArgument(
			"[rank_feature] query only works on [rank_feature] fields and features of [rank_features] fields, not [%s]", f.Type)
	case q.function == "log" && !feature.Positive:
		return nil, compat.IllegalArgument(
			"Cannot use the [log] function with a field that has a negative score impact as it would trigger negative scores")
	}
	column, pivot := numbers{raw: c.rawNumbers(f)}, q.pivot
	if pivot == 0 && cmp.Or(q.function, "saturation") == "saturation" {
		pivot = geometricMean(c.Reader, column)
	}
	return scoreEach("feature score", search.Exists{Field: f.Name}, func(leaf *search.Leaf) func(uint32) float32 {
		valuesOf := column.raw(leaf)
		return func(doc uint32) float32 {
			if values := valuesOf(doc); len(values) > 0 {
				return q.score(document.DecodeFloat32(values[0]), pivot)
			}
			return 0
		}
	}), nil
}

func (q *rankFeature) score(value, pivot float32) float32 {
	switch q.function {
	case "linear":
		return value
	case "log":
		return float32(math.Log(float64(q.scaling + value)))
	case "sigmoid":
		raised := math.Pow(float64(pivot), float64(q.exponent))
		return float32(1 - raised/(math.Pow(float64(value), float64(q.exponent))+raised))
	}
	return 1 - pivot/(value+pivot)
}

// geometricMean is Lucene's estimate: the mean of the floats' leading bits, which
// are near their logarithms.
func geometricMean(r *search.Reader, feature numbers) float32 {
	const droppedBits = 15
	var sum, count int64
	for i := 0; r != nil && i < len(r.Leaves); i++ {
		valuesOf := feature.raw(&r.Leaves[i])
		for doc := range uint32(r.Leaves[i].Segment.DocCount()) {
			for _, v := range valuesOf(doc) {
				sum, count = sum+v>>droppedBits, count+1
			}
		}
	}
	if count == 0 {
		return 1
	}
	return math.Float32frombits(uint32(float32(float64(sum)/float64(count))) << droppedBits)
}
