package search

import (
	"math"
	"slices"
)

// firstFloor returns a score that size hits exceed, or noFloor.
//
// A DisMax scores its candidates twice, and skips little until it has met good hits by chance. Those
// are mostly the best documents of the rarest terms, which are quickly found and then scored by the
// whole plan. Sums of scores gain less from such a sample than it costs.
func (e *execution) firstFloor(size int) float32 {
	const largestSize, samplesPerHit, manyMatches = 100, 2, 2 * blockDocs
	_, isDisMax := e.plan.(*disMaxPlan)
	if !isDisMax || len(e.scoredTerms) == 0 || size > largestSize || e.plan.cost() < manyMatches {
		return noFloor
	}
	terms := slices.SortedFunc(slices.Values(e.scoredTerms), byCost)
	rarest, docs := 0, 0
	for ; rarest < len(terms) && docs < samplesPerHit*size; rarest++ {
		docs += terms[rarest].cost()
	}
	const worthIt = 64 // times as many matches as the sample is drawn from
	if worthIt*docs > e.plan.cost() {
		return noFloor
	}
	sample := &execution{control: e.control, reader: e.reader, plan: sumOfAny(terms[:rarest], 1)}
	var sampled []uint32
	for _, hit := range sample.rank(samplesPerHit*size, nil, false) {
		sampled = append(sampled, hit.Doc)
	}
	scores := (&Prepared{control: e.control, reader: e.reader, plan: e.plan}).Scores(sampled)
	slices.Sort(scores)
	if len(scores) < size || !(scores[len(scores)-size] > 0) {
		return noFloor
	}
	const rounding = 1 - 0x1p-16 // Ranking may add a document's scores up in another order.
	return min(scores[len(scores)-size]*rounding, math.Nextafter32(scores[len(scores)-size], noFloor))
}
