package document

import "math"

// A term of a Weighted field has a weight in place of a frequency: the leading bits of a positive
// float32, nine of which are significant, as in Lucene. Those bits order as the weights do.
const droppedWeightBits = 15

// MinWeight is the least weight that a term can have.
const MinWeight = 0x1p-126

// AddWeightedTerm adds a term to a Weighted field, with a finite weight of at least MinWeight.
// A term that a document has several times keeps its largest weight.
func (d *Doc) AddWeightedTerm(term []byte, weight float32) {
	d.AddTerm(term, math.Float32bits(weight)>>droppedWeightBits)
}

// WeightOf returns the weight that a frequency in a Weighted field stands for.
func WeightOf(freq uint32) float32 { return math.Float32frombits(freq << droppedWeightBits) }
