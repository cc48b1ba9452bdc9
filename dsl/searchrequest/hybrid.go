package searchrequest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
)

// maxRetrievers bounds the retrievers, knn searches and sub-searches of a request, each of which is a search of every shard.
const maxRetrievers = 128

// hybrid holds the parts of a body that find hits in place of its query, or beside it. Once the
// whole request is known, planHybrid turns them into its Query and its Rankings.
type hybrid struct {
	retriever   *retriever
	knn         []*query.KNNSearch
	knnFilters  []query.Query // of a _knn_search
	subSearches []query.Query
	rank        *fusionRetriever // the older spelling of an rrf retriever, without its children
	parts       int
}

func (h *hybrid) countPart() error {
	h.parts++
	if h.parts > maxRetrievers {
		return compat.IllegalArgument("A search may have at most [%d] retrievers, [knn] searches and [sub_searches]", maxRetrievers)
	}
	return nil
}

func (h *hybrid) parseRetriever(r *parse.Reader) (err error) {
	h.retriever, err = (&retrieverParser{Reader: r, hybrid: h}).retriever()
	return err
}

func (h *hybrid) parseKNN(r *parse.Reader) error {
	return r.OneOrMany(func() error {
		search, err := query.ParseKNNSearch(r, nil)
		if err != nil {
			return err
		}
		h.knn = append(h.knn, search)
		return h.countPart()
	})
}

func (h *hybrid) parseSubSearches(r *parse.Reader) error {
	return r.Array(func() error {
		var sub query.Query
		err := r.Options("sub_search_source_builder", parse.Options{parse.Func("query", func() (err error) {
			sub, err = query.Parse(r)
			return err
		})})
		if err != nil {
			return err
		}
		if sub == nil {
			return compat.IllegalArgument("Required [query]")
		}
		h.subSearches = append(h.subSearches, sub)
		return h.countPart()
	})
}

func (h *hybrid) parseRank(r *parse.Reader) error {
	return r.Options("rank", parse.Options{parse.Func("rrf", func() error {
		h.rank = newFusion(defaultRankConstant)
		return r.Options("rrf", parse.Options{
			parse.Var("rank_window_size", r.Int, &h.rank.size),
			parse.Var("window_size", r.Int, &h.rank.size),
			h.rank.rankConstantOption(r),
		})
	})})
}

// parseKNNEndpoint reads the body of a _knn_search, which is a search with one top-level knn and few other options.
func (q *Request) parseKNNEndpoint(r *parse.Reader) error {
	h := &q.hybrid
	own := parse.Options{
		parse.Func("knn", func() error {
			search, err := query.ParseKNNSearch(r, nil)
			h.knn = []*query.KNNSearch{search}
			return err
		}),
		parse.Func("filter", func() error { return query.ParseClauses(r, &h.knnFilters) }),
	}
	return r.Options("knn_search", own, q.ContentOptions(r))
}

// planHybrid sets the request's Query and Rankings from the parts that stand for them.
func (q *Request) planHybrid(params map[string]string) error {
	h := &q.hybrid
	switch {
	case h.knn == nil && q.Purpose == KNNSearch:
		return compat.IllegalArgument("missing required [knn] section in search body")
	case h.retriever != nil:
		if err := q.refuseBeside("retriever", "query", "knn", "search_after", "terminate_after", "sort", "rescore", "rank"); err != nil {
			return err
		}
		return q.planRetriever(h.retriever)
	case h.knn != nil && params["search_type"] != "":
		return compat.IllegalArgument(
			"cannot set [search_type] when using [knn] search, since the search type is determined automatically")
	case h.subSearches != nil && q.HasQuery():
		return compat.IllegalArgument("cannot specify field [query] and field [sub_searches]")
	case h.rank != nil:
		return q.planRank()
	case len(h.subSearches) > 1:
		return compat.ValidationFailed("[sub_searches] requires [rank]")
	case h.subSearches != nil:
		q.Query = h.subSearches[0]
	}
	return q.planKNN(h.knn, h.knnFilters)
}

// refuseBeside fails if the request has any of some keys, which its key owner excludes.
func (q *Request) refuseBeside(owner string, keys ...string) error {
	h := &q.hybrid
	given := map[string]bool{
		"query": q.HasQuery() || h.subSearches != nil, "knn": h.knn != nil, "rank": h.rank != nil, "sort": q.SortKeys() > 0,
		"search_after": q.SearchAfter != nil, "terminate_after": q.TerminateAfter != 0, "rescore": q.Rescorers != nil,
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return !given[key] })
	if len(keys) > 0 {
		return compat.ValidationFailed(fmt.Sprintf("cannot specify [%s] and [%s]", owner, strings.Join(keys, ", ")))
	}
	return nil
}

// planKNN makes the hits those of the query or of any of some knn searches, with the sum of their scores.
func (q *Request) planKNN(searches []*query.KNNSearch, filters []query.Query) error {
	if searches == nil {
		return nil
	}
	var either query.Clauses
	if q.HasQuery() {
		either.Should = []query.Query{q.Query}
	}
	q.OnlyKNN, q.GlobalScores = true, q.HasQuery() || q.Rescorers != nil
	for _, search := range searches {
		nearest, k, err := search.Nearest(q.Size, filters)
		if err != nil {
			return err
		}
		if q.Purpose == KNNSearch {
			q.Size = k
		}
		ranking := q.addSearch(&Request{Purpose: RankNearest, Query: nearest}, k, 0)
		either.Should = append(either.Should, query.Labelled(q.ranked(ranking, nearest), search.Name, search.Boost))
	}
	q.Query = either.Bool()
	return nil
}

// planRank treats the queries and knn searches of a request with "rank" as the children of an rrf retriever.
func (q *Request) planRank() error {
	h := &q.hybrid
	if err := q.refuseBeside("rank", "search_after", "sort", "rescore"); err != nil {
		return err
	}
	queries := h.subSearches
	if q.HasQuery() {
		queries = []query.Query{q.Query}
	}
	for _, sub := range queries {
		h.rank.add(&retriever{kind: &standardRetriever{Request{Query: sub, TerminateAfter: q.TerminateAfter}}})
	}
	for _, search := range h.knn {
		h.rank.add(&retriever{kind: &knnRetriever{search}, name: search.Name})
	}
	if len(h.rank.children) < 2 {
		return compat.ValidationFailed(
			"[rank] requires a minimum of [2] result sets using a combination of sub searches and/or knn searches")
	}
	return q.planRetriever(&retriever{kind: h.rank, label: "rrf"})
}
