package searchrequest

import (
	"slices"

	"github.com/taut-search/taut/dsl/query"
)

// Ranking is a list of the best documents of all shards, which is made before the search itself.
// Top-level knn and the compound retrievers are built of rankings, and their hits are found by
// query.Ranked. A ranking is either a search or a fusion of earlier rankings.
type Ranking struct {
	Search *Request
	Fusion *Fusion
	// Size bounds the list, and MinScore, if not nil, cuts off its end.
	Size     int
	MinScore *float32
	// Round is the round of messages after which the list is known. It counts from 0.
	Round int
	// Queried is set if a query asks for the list, so that the shards must be told it.
	Queried bool
}

// Fusion scores a document by its places in several rankings.
type Fusion struct {
	Inputs []FusionInput
	// RankConstant is that of reciprocal rank fusion. If it is 0, the weighted scores are summed instead.
	RankConstant int
}

// FusionInput is one of the rankings that are fused.
type FusionInput struct {
	Ranking    int    // an index into Request.Rankings
	Name       string // of its retriever
	Weight     float32
	Normalizer Normalizer
}

// Normalizer is how the scores of a ranking are scaled before they are weighted.
type Normalizer uint8

// The normalizers, in the order of normalizerNames.
const (
	Unscaled Normalizer = iota
	MinMax
	L2Norm
)

var normalizerNames = []string{"none", "minmax", "l2_norm"}

func (n Normalizer) String() string { return normalizerNames[n] }

// Rounds returns how many rounds of messages the rankings take.
func (q *Request) Rounds() (rounds int) {
	for i := range q.Rankings {
		rounds = max(rounds, q.Rankings[i].Round+1)
	}
	return rounds
}

// addRanking returns the index of a new ranking.
func (q *Request) addRanking(r Ranking) int {
	q.Rankings = append(q.Rankings, r)
	return len(q.Rankings) - 1
}

// addSearch adds the ranking of a search's best hits. The search takes what all parts of the request share.
func (q *Request) addSearch(search *Request, size, round int) int {
	search.Size, search.CountUpTo, search.Explain = size, CountOff, q.Explain
	search.Clock, search.Runtime, search.Timeout = q.Clock, q.Runtime, q.Timeout
	return q.addRanking(Ranking{Search: search, Size: size, Round: round})
}

// ranked returns the query for the documents of a ranking. See query.Ranked for source.
func (q *Request) ranked(ranking int, source query.Query) query.Query {
	q.Rankings[ranking].Queried = true
	return query.Ranked(ranking, source)
}

// rankingQueries returns the queries of the searches among the rankings.
func (q *Request) rankingQueries() (queries []query.Query) {
	for _, r := range q.Rankings {
		if r.Search != nil {
			queries = slices.Concat(queries, r.Search.otherQueries(), []query.Query{r.Search.Query})
		}
	}
	return queries
}
