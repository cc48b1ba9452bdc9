package scoring

import (
	"math"

	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// Distance measures how far values are from an origin.
type Distance struct {
	Source values.Source
	// Point, if not nil, is the origin of encoded points, and distances are in metres.
	// Otherwise the values are numbers, and their origin is Number.
	Point  *geo.Point
	Number float64
}

func (d *Distance) of(value int64) float64 {
	if d.Point != nil {
		return d.Point.Distance(geo.Decode(value))
	}
	return math.Abs(d.Source.Encoding.Float(value) - d.Number)
}

// Curve is the shape of a Decay.
type Curve uint8

// The curves.
const (
	Linear Curve = iota
	Exponential
	Gaussian
)

// Decay is the Function that is 1 up to Offset from the origin, and has fallen to
// AtScale one Scale beyond that. It is 1 for a document without a value.
type Decay struct {
	Distance
	Curve                  Curve
	Offset, Scale, AtScale float64
	// Mode combines the distances of a document's several values.
	Mode Combination
}

type leafDecay struct {
	Decay
	in    *input
	rate  float64 // of the Exponential and Gaussian curves
	reach float64 // where the Linear curve comes to 0
}

func (f Decay) open(leaf *search.Leaf) leafFunction {
	return &leafDecay{Decay: f, in: openInput(f.Source, leaf), rate: math.Log(f.AtScale) / f.Scale, reach: f.Scale / (1 - f.AtScale)}
}

func (f *leafDecay) bounds(int, float32) bounds.Range { return bounds.Between(0, 1) }

func (f *leafDecay) evaluate(docs []uint32, scores []float32, out []float64) error {
	if err := f.in.read(docs, scores); err != nil {
		return err
	}
	for i, own := range f.in.ByDoc(len(docs)) {
		distance := f.beyondOffset(own)
		switch f.Curve {
		case Gaussian:
			out[i] = math.Exp(f.rate / f.Scale * distance * distance)
		case Exponential:
			out[i] = math.Exp(f.rate * distance)
		default:
			out[i] = max(0, (f.reach-distance)/f.reach)
		}
	}
	return nil
}

// beyondOffset returns how far a document's values lie past the offset.
func (f *leafDecay) beyondOffset(own []int64) (total float64) {
	for i, value := range own {
		distance := max(0, f.of(value)-f.Offset)
		if i > 0 {
			distance = f.Mode.of(total, distance)
		}
		total = distance
	}
	if f.Mode == Average && len(own) > 1 {
		return total / float64(len(own))
	}
	return total
}

// DistanceFeature scores the matches of a query by pivot / (pivot + distance), with
// the distance of a document's nearest value. A document without one scores 0.
type DistanceFeature struct {
	Query search.Query
	Distance
	Pivot float64
}

// Build returns the query.
func (q DistanceFeature) Build() search.Query {
	return scoreByValues("distance score", q.Query, q.Source, func(own []int64) float32 {
		nearest := math.Inf(1)
		for _, value := range own {
			nearest = min(nearest, q.of(value))
		}
		return float32(q.Pivot / (q.Pivot + nearest))
	})
}

// scoreByValues scores a query's matches by their values alone. A match without any scores 0.
func scoreByValues(name string, matches search.Query, source values.Source, score func(own []int64) float32) search.Query {
	open := func(leaf *search.Leaf) search.ScoreFunc {
		in := openInput(source, leaf)
		return func(docs []uint32, scores []float32, _ []search.Bits) error {
			if err := in.read(docs, nil); err != nil {
				return err
			}
			for i, own := range in.ByDoc(len(docs)) {
				scores[i] = 0
				if len(own) > 0 {
					scores[i] = score(own)
				}
			}
			return nil
		}
	}
	return search.Rescored{Name: name, Query: search.ConstantScore{Query: matches}, Open: open}
}
