package aggs

import "github.com/taut-search/taut/engine/values"

// WeightedMean sums numbers by their documents' weights. Its Partial has
// Weighted, unless there are none.
type WeightedMean struct{ Values, Weights values.Source }

// Weighted is the sum of numbers times their weights, and that of the weights.
type Weighted struct{ Products, Weights Total }

// Add merges other into w.
func (w *Weighted) Add(other *Weighted) {
	w.Products, w.Weights = w.Products.Merge(other.Products), w.Weights.Merge(other.Weights)
}

func (p *WeightedMean) bind(s scope) factory {
	numbers, weights := s.bindSource(p.Values), s.bindSource(p.Weights)
	return func() aggregator {
		w := &weigher{numbers: numbers.open(), weights: weights.open()}
		return &fold[Weighted]{
			run: s.Run, add: w.add, merge: always((*Weighted).Add),
			export: func(sums *Weighted) (Partial, error) { return Partial{Weighted: new(*sums)}, nil },
		}
	}
}

type weigher struct {
	numbers, weights *sourceReader
	list             values.List // of the numbers
}

func (w *weigher) add(b *docBatch, sums []Weighted) error {
	if err := w.numbers.readInto(b, &w.list); err != nil {
		return err
	}
	weights, err := w.weights.read(b)
	if err != nil {
		return err
	}
	at := 0
	for i, own := range weights.ByDoc(b.count) {
		for ; at < len(w.list.Values) && w.list.Owner(at) == i; at++ {
			if len(own) > 1 {
				return ValueError("Encountered more than one weight for a single document. " +
					"Use a script to combine multiple weights-per-doc into a single value.")
			} else if len(own) == 1 {
				sum, weight := &sums[b.ownerOf(i)], w.weights.Encoding.Float(own[0])
				sum.Products = sum.Products.Plus(float64(w.numbers.Encoding.Float(w.list.Values[at]) * weight))
				sum.Weights = sum.Weights.Plus(weight)
			}
		}
	}
	return nil
}
