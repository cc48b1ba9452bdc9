package rankeval

import (
	"math"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// metric scores the first k hits of a search.
type metric struct {
	name    string
	options []string // the names of its options, other than k
	// score takes each hit's rating, nil if it has none, and all ratings, the highest first.
	score func(m *metric, ranked []*int, all []int) (float64, details)

	k, threshold               int
	ignoreUnlabeled, normalize bool
	unknownRating, maxRating   *int
}

type details map[string]float64

var metrics = []metric{
	{name: "precision", options: []string{"relevant_rating_threshold", "ignore_unlabeled"}, score: (*metric).precision},
	{name: "recall", options: []string{"relevant_rating_threshold"}, score: (*metric).recall},
	{name: "mean_reciprocal_rank", options: []string{"relevant_rating_threshold"}, score: (*metric).reciprocalRank},
	{name: "dcg", options: []string{"normalize", "unknown_doc_rating"}, score: (*metric).discountedGain},
	{name: "expected_reciprocal_rank", options: []string{"maximum_relevance", "unknown_doc_rating"}, score: (*metric).expectedRank},
}

func parseMetric(r *parse.Reader, name string) (*metric, error) {
	i := slices.IndexFunc(metrics, func(m metric) bool { return m.name == name })
	if i < 0 {
		return nil, r.Unknown("metric", name)
	}
	m := metrics[i]
	m.k, m.threshold = 10, 1
	table := parse.Options{
		parse.Var("relevant_rating_threshold", r.Int, &m.threshold),
		parse.Var("ignore_unlabeled", r.Bool, &m.ignoreUnlabeled),
		parse.Var("normalize", r.Bool, &m.normalize),
		parse.Optional("maximum_relevance", r.Int, &m.maxRating),
		parse.Optional("unknown_doc_rating", r.Int, &m.unknownRating),
	}
	err := r.Options(name, table.Only(m.options...), parse.Options{parse.Var("k", r.Int, &m.k)})
	switch {
	case err != nil:
	case m.k <= 0 || m.threshold < 0:
		err = compat.IllegalArgument("Window size k must be positive, and the relevant rating threshold not negative.")
	case m.maxRating == nil && slices.Contains(m.options, "maximum_relevance"):
		err = compat.IllegalArgument("Required [maximum_relevance]")
	}
	return &m, err
}

func (m *metric) relevant(rating *int) bool { return rating != nil && *rating >= m.threshold }

func count[T any](items []T, is func(T) bool) (n float64) {
	for _, item := range items {
		if is(item) {
			n++
		}
	}
	return n
}

func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func (m *metric) precision(ranked []*int, _ []int) (float64, details) {
	good, judged := count(ranked, m.relevant), count(ranked, func(rating *int) bool { return rating != nil || !m.ignoreUnlabeled })
	return share(good, judged), details{"relevant_docs_retrieved": good, "docs_retrieved": judged}
}

func (m *metric) recall(ranked []*int, all []int) (float64, details) {
	good, existing := count(ranked, m.relevant), count(all, func(rating int) bool { return m.relevant(&rating) })
	return share(good, existing), details{"relevant_docs_retrieved": good, "relevant_docs": existing}
}

func (m *metric) reciprocalRank(ranked []*int, _ []int) (float64, details) {
	if rank := float64(slices.IndexFunc(ranked, m.relevant) + 1); rank > 0 {
		return 1 / rank, details{"first_relevant": rank}
	}
	return 0, details{"first_relevant": -1}
}

// gain is what a hit is worth. Ratings are capped where the sums would overflow.
func (m *metric) gain(rating *int) float64 {
	const highest = 512
	if rating == nil {
		rating = m.unknownRating
		if rating == nil {
			return 0
		}
	}
	return math.Exp2(float64(min(*rating, highest))) - 1
}

func unrated(ranked []*int) float64 {
	return count(ranked, func(rating *int) bool { return rating == nil })
}

func (m *metric) discountedGain(ranked []*int, all []int) (float64, details) {
	var sum, ideal float64
	for i, rating := range ranked {
		discount := math.Log2(float64(i + 2))
		sum += m.gain(rating) / discount
		if i < len(all) {
			ideal += m.gain(&all[i]) / discount
		}
	}
	why := details{"dcg": sum, "unrated_docs": unrated(ranked)}
	if !m.normalize {
		return sum, why
	}
	if ideal != 0 {
		why["ideal_dcg"], why["normalized_dcg"] = ideal, sum/ideal
	}
	return share(sum, ideal), why
}

// expectedRank is the expected reciprocal rank. It models a user who stops at the first hit that satisfies them.
func (m *metric) expectedRank(ranked []*int, _ []int) (score float64, _ details) {
	reading := 1.0
	for i, rating := range ranked {
		satisfied := min(1, max(0, share(m.gain(rating), m.gain(m.maxRating)+1)))
		score, reading = score+reading*satisfied/float64(i+1), reading*(1-satisfied)
	}
	return score, details{"unrated_docs": unrated(ranked)}
}
