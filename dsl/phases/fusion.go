package phases

import (
	"cmp"
	"math"
	"slices"

	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/searchrequest"
)

// fuse returns the best size documents of a fusion, which takes that many from each of its inputs.
// Scores are summed in float32 and in the order of the inputs, as Elasticsearch sums them.
func (r *Ranker) fuse(f *searchrequest.Fusion, size int) (fused []rankedHit) {
	type address struct {
		shard int
		doc   uint32
	}
	positions := map[address]int{}
	for i, input := range f.Inputs {
		list := r.lists[input.Ranking]
		list = list[:min(size, len(list))]
		normalize := normalizerOf(input.Normalizer, list)
		for rank, hit := range list {
			at, seen := positions[address{hit.shard, hit.Doc}]
			if !seen {
				at = len(fused)
				positions[address{hit.shard, hit.Doc}] = at
				fused = append(fused, rankedHit{shard: hit.shard, RankedDoc: query.RankedDoc{Doc: hit.Doc}})
			}
			sum, part := &fused[at], query.ScorePart{Rank: rank + 1, Score: normalize(hit.Score)}
			sum.Score = finite(sum.Score + contribution(f, i, part))
			if r.request.Explain {
				if !seen {
					sum.Parts = make([]query.ScorePart, len(f.Inputs))
				}
				sum.Parts[i] = part
			}
		}
	}
	slices.SortFunc(fused, func(a, b rankedHit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), a.shard-b.shard, cmp.Compare(a.Doc, b.Doc))
	})
	return fused[:min(size, len(fused))]
}

// contribution returns what a place in one input adds to a document's score.
func contribution(f *searchrequest.Fusion, input int, part query.ScorePart) float32 {
	if f.RankConstant > 0 {
		return 1 / float32(f.RankConstant+part.Rank)
	}
	return float32(f.Inputs[input].Weight * part.Score) // The conversion keeps the product from being fused with the sum.
}

// negligible is the spread or the norm below which scores are not divided by it.
const negligible = 1e-6

// normalizerOf returns the function that scales the scores of a list.
func normalizerOf(n searchrequest.Normalizer, list []rankedHit) func(float32) float32 {
	least, most, squares := float32(math.MaxFloat32), float32(0), 0.0
	for _, hit := range list {
		least, most = min(least, hit.Score), max(most, hit.Score)
		squares += float64(hit.Score) * float64(hit.Score)
	}
	switch norm := math.Sqrt(squares); {
	case n == searchrequest.MinMax && most-least < negligible:
		return func(float32) float32 { return 1 }
	case n == searchrequest.MinMax:
		return func(score float32) float32 { return (score - least) / (most - least) }
	case n == searchrequest.L2Norm && norm >= negligible:
		return func(score float32) float32 { return float32(float64(score) / norm) }
	}
	return func(score float32) float32 { return score }
}
