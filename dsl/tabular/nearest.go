package tabular

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/suggest"
)

// DidYouMean returns the end of a message about an unknown name, which suggests the nearest known ones. It is empty if none is near.
func DidYouMean(name string, known []string) string {
	const leastSimilarity, mostNames, longestName = 0.5, 5, 200
	similarity, typed := map[string]float32{}, []rune(strings.ToLower(name))
	var near []string
	for _, other := range known {
		if name != "" && len(name) <= longestName && len(other) <= 2*longestName {
			similarity[other] = suggest.Similarity(typed, []rune(strings.ToLower(other)))
		}
		if similarity[other] >= leastSimilarity {
			near = append(near, other)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(similarity[b], similarity[a]) })
	switch len(near) {
	case 0:
		return ""
	case 1:
		return ", did you mean [" + near[0] + "]?"
	}
	return ", did you mean any of [" + strings.Join(near[:min(len(near), mostNames)], ", ") + "]?"
}
