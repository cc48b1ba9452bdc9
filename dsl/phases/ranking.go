package phases

import (
	"cmp"
	"context"
	"math"
	"slices"
	"unsafe"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// Candidates are one shard's best hits for one ranking.
type Candidates struct {
	Hits      []search.Hit
	SortKinds []mapping.Kind
	GroupKind mapping.Kind
}

// candidateBytes is about what a hit takes on its way from a shard into a list, and back.
const candidateBytes = 3 * int(unsafe.Sizeof(search.Hit{}))

// Rank runs the searches of one round of rankings on a shard, which must have been given the lists so far.
func Rank(ctx context.Context, q *searchrequest.Request, s *reading.Shard, round int, account *memory.Account) (*ShardResult, error) {
	result := &ShardResult{Candidates: make([]Candidates, len(q.Rankings))}
	for i, ranking := range q.Rankings {
		if ranking.Search == nil || ranking.Round != round {
			continue
		}
		found, err := Query(ctx, ranking.Search, s, QueryOptions{Memory: account})
		if err == nil && account != nil {
			err = account.Reserve(candidateBytes * len(found.Hits))
		}
		if err != nil {
			return nil, err
		}
		result.Candidates[i] = Candidates{Hits: found.Hits, SortKinds: found.SortKinds, GroupKind: found.GroupKind}
		result.TimedOut = result.TimedOut || found.TimedOut
	}
	return result, nil
}

// rankAlone makes all rankings on a shard that has not been given their lists, because it is the
// search's only one. Its own k nearest are those of all shards, so top-level knn needs no list.
func rankAlone(ctx context.Context, q *searchrequest.Request, s *reading.Shard, account *memory.Account) (timedOut bool, err error) {
	if q.Rankings == nil || q.OnlyKNN || s.Ranked != nil {
		return false, nil
	}
	ranker := NewRanker(q)
	s.Ranked = ranker.ListsOf(0)
	for round := range q.Rounds() {
		result, err := Rank(ctx, q, s, round, account)
		if err == nil {
			err = ranker.Merge(round, []*ShardResult{result})
		}
		if err != nil {
			return false, err
		}
		s.Ranked = ranker.ListsOf(0)
	}
	return ranker.TimedOut, nil
}

// Ranker is the coordinator's side of a request's rankings. It is for one goroutine, apart from ListsOf.
type Ranker struct {
	TimedOut bool

	request *searchrequest.Request
	lists   [][]rankedHit // of each ranking, best first
}

// rankedHit is a document of any shard in a ranking.
type rankedHit struct {
	shard int
	query.RankedDoc
}

// NewRanker returns a Ranker whose lists are all empty.
func NewRanker(q *searchrequest.Request) *Ranker {
	return &Ranker{request: q, lists: make([][]rankedHit, len(q.Rankings))}
}

// Merge completes the rankings of a round from what Rank gave on each shard. A nil result is a shard that failed.
func (r *Ranker) Merge(round int, results []*ShardResult) (err error) {
	for _, result := range results {
		r.TimedOut = r.TimedOut || result != nil && result.TimedOut
	}
	for i, ranking := range r.request.Rankings {
		if ranking.Round != round {
			continue
		}
		var list []rankedHit
		if ranking.Fusion != nil {
			list = r.fuse(ranking.Fusion, ranking.Size)
		} else if list, err = mergeCandidates(ranking.Search, i, results); err != nil {
			return err
		}
		if ranking.MinScore != nil {
			list = slices.DeleteFunc(list, func(hit rankedHit) bool { return hit.Score < *ranking.MinScore })
		}
		if slices.ContainsFunc(list, func(hit rankedHit) bool { return hit.Score < 0 }) {
			return compat.IllegalArgument("The scores of a retriever must not be negative")
		}
		r.lists[i] = list
	}
	return nil
}

// mergeCandidates returns the best hits of all shards for the search of one ranking.
func mergeCandidates(q *searchrequest.Request, ranking int, results []*ShardResult) (list []rankedHit, err error) {
	own := make([]*ShardResult, len(results))
	for i, result := range results {
		if result != nil {
			c := &result.Candidates[ranking]
			own[i] = &ShardResult{Result: search.Result{Hits: c.Hits}, SortKinds: c.SortKinds, GroupKind: c.GroupKind}
		}
	}
	page := &Page{request: q, shards: make([]pageShard, len(results))}
	if err := page.pickHits(own); err != nil {
		return nil, err
	}
	for shard, hit := range page.eachHit {
		doc := query.RankedDoc{Doc: hit.Doc, Score: finite(q.ScoreOf(hit))}
		if q.Explain && q.Rescorers != nil {
			doc.Parts = rescoredParts(hit)
		}
		list = append(list, rankedHit{shard: shard, RankedDoc: doc})
	}
	return list, nil
}

// finite returns 0 for the score of a hit that was sorted without one, and caps a score that has overflowed.
func finite(score float32) float32 {
	if math.IsNaN(float64(score)) {
		return 0
	}
	return min(score, math.MaxFloat32)
}

// ListsOf returns a shard's part of each list that it needs, for reading.Shard.Ranked.
func (r *Ranker) ListsOf(shard int) [][]query.RankedDoc {
	lists := make([][]query.RankedDoc, len(r.lists))
	for i, list := range r.lists {
		if !r.request.Rankings[i].Queried && !r.request.Explain {
			continue
		}
		for _, hit := range list {
			if hit.shard == shard {
				lists[i] = append(lists[i], hit.RankedDoc)
			}
		}
		slices.SortFunc(lists[i], func(a, b query.RankedDoc) int { return cmp.Compare(a.Doc, b.Doc) })
	}
	return lists
}
