package search

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/search"
)

const maxRescorers = 64

// rescorer scores a shard's best hits again, with a second query.
type rescorer struct {
	window         int
	query          query.Query
	weight, second float32
	mode           string
}

var rescoreModes = map[string]func(a, b float32) float32{
	"total":    func(a, b float32) float32 { return a + b },
	"multiply": func(a, b float32) float32 { return a * b },
	"avg":      func(a, b float32) float32 { return (a + b) / 2 },
	"max":      func(a, b float32) float32 { return max(a, b) },
	"min":      func(a, b float32) float32 { return min(a, b) },
}

func (q *Request) parseRescorer(r *parse.Reader) error {
	s := rescorer{window: defaultSize, weight: 1, second: 1, mode: "total"}
	err := r.Object(func(key string) error {
		switch key {
		case "window_size":
			return r.Int(&s.window)
		case "query":
			return r.Object(func(key string) error { return s.parseKey(r, key) })
		case "learning_to_rank", "script":
			return compat.Unsupported("The [%s] rescorer", key)
		}
		return r.Errorf("rescore doesn't support [%s]", key)
	})
	q.rescorers = append(q.rescorers, s)
	switch {
	case err != nil:
		return err
	case s.query == nil:
		return r.Errorf("missing rescore type, or its [rescore_query]")
	case rescoreModes[s.mode] == nil:
		return compat.IllegalArgument("illegal score_mode [%s]", s.mode)
	case s.window < 0 || len(q.rescorers) > maxRescorers:
		return compat.IllegalArgument("A search may have at most [%d] rescorers, and none with a negative [window_size]", maxRescorers)
	}
	return nil
}

func (s *rescorer) parseKey(r *parse.Reader, key string) (err error) {
	switch key {
	case "rescore_query":
		s.query, err = query.Parse(r)
		return err
	case "query_weight":
		return r.Float32(&s.weight)
	case "rescore_query_weight":
		return r.Float32(&s.second)
	case "score_mode":
		return r.String(&s.mode)
	}
	return r.Unknown("query", key)
}

// combine takes search.NoMatch as the second score of a hit that has none.
func (s *rescorer) combine(first, second float32) float32 {
	if second == search.NoMatch {
		return first * s.weight
	}
	return rescoreModes[s.mode](first*s.weight, second*s.second)
}

func (q *Request) widestWindow() (widest int) {
	for _, s := range q.rescorers {
		widest = max(widest, s.window)
	}
	return widest
}

func (r *run) compileRescorers() (queries []search.Query, err error) {
	for _, s := range r.rescorers {
		compiled, err := r.scope.Compile(s.query, nil)
		if err != nil {
			return nil, err
		}
		queries = append(queries, compiled.Query)
	}
	return queries, nil
}

// rescore ranks a result's hits anew. They have no sort values, so to explain
// them, each gets one for each rescorer, which is Null outside its window.
func (r *run) rescore(result *search.Result) error {
	queries, err := r.compileRescorers()
	if err != nil || len(result.Hits) == 0 {
		return err
	}
	for n, s := range r.rescorers {
		docs := make([]uint32, min(s.window, len(result.Hits)))
		for i := range docs {
			docs[i] = result.Hits[i].Doc
		}
		second := r.scope.Prepare(queries[n], true)
		scores := second.Scores(docs)
		if err := second.Err(); err != nil {
			return query.RunError(err)
		}
		for i := range result.Hits {
			hit, score := &result.Hits[i], search.NoMatch
			if i < len(scores) {
				score = scores[i]
			}
			hit.Score = s.combine(hit.Score, score)
			if r.Explain {
				hit.Values = append(hit.Values, search.Value{Null: i >= len(scores)})
			}
		}
		slices.SortFunc(result.Hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Doc, b.Doc)) })
	}
	result.Hits, result.MaxScore = result.Hits[:min(len(result.Hits), r.From+r.Size)], result.Hits[0].Score
	return nil
}

// explainer explains the final score of a hit of the main query.
func (r *run) explainer(main search.Query) (func(*Hit) *search.Explanation, error) {
	if r.scope.Boost != nil {
		main = search.Boost{Query: main, Factor: *r.scope.Boost}
	}
	queries, err := r.compileRescorers()
	first, seconds := r.scope.Prepare(main, true), make([]*search.Prepared, len(queries))
	for i, q := range queries {
		seconds[i] = r.scope.Prepare(q, true)
	}
	return func(hit *Hit) *search.Explanation {
		e := first.Explain(hit.Doc)
		for i, s := range r.rescorers {
			second := &search.Explanation{}
			if !hit.Values[i].Null {
				second = seconds[i].Explain(hit.Doc)
			}
			e = s.explain(e, second)
		}
		return e
	}, err
}

func (s *rescorer) explain(first, second *search.Explanation) *search.Explanation {
	weighted := func(e *search.Explanation, weight float32, name string) *search.Explanation {
		factor := &search.Explanation{Match: true, Value: weight, Description: name}
		return &search.Explanation{
			Match: true, Value: e.Value * weight, Description: "product of:", Details: []*search.Explanation{e, factor},
		}
	}
	primary := weighted(first, s.weight, "primaryWeight")
	if !second.Match {
		return primary
	}
	operation := cmp.Or(map[string]string{"total": "sum", "multiply": "product"}[s.mode], s.mode)
	return &search.Explanation{
		Match: true, Value: s.combine(first.Value, second.Value), Description: operation + " of:",
		Details: []*search.Explanation{primary, weighted(second, s.second, "secondaryWeight")},
	}
}
